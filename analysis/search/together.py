"""Fitting meshes to each other. What each can afford alone may still crack or flicker where two of them meet."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from ...encoding.format import Candidates, Request
from ...model.arrays import Bools, Floats, bounds, transformed
from ...model.asset import Asset
from ...model.job import Job
from ...model.options.view import ALL_BITS, WhatIf
from ..checks.check import Check, Errors
from ..measuring import MeasuredPart, measure
from ..plan import Packer, Plan, choosing, pack, plan_requests
from ..settings import Settings
from .group import ErrorRatio, Limits, MeshGroup, Ranks, excesses, give_way, harm, heeding, worst

Place = tuple[int, int]  # of a request: its part and its level of detail
_REACH_M = 0.02  # meshes further apart than this cannot damage each other


class SceneSearch:
    """Every result here comes from packing for real and decoding the bytes."""

    def __init__(
        self, asked: Sequence[Sequence[Request]], users: dict[MeshGroup, list[Place]], asset: Asset, settings: Settings
    ) -> None:
        self._asked, self._users, self._asset, self._settings = asked, users, asset, settings
        self._group_of = {place: group for group, places in users.items() for place in places}
        self._limits: dict[Place, Limits] = {}
        self.measured: list[MeasuredPart] = []

    def plan(self, bits: WhatIf = ALL_BITS, trial: dict[MeshGroup, Ranks] | None = None) -> Plan:
        asked = [list(levels) for levels in self._asked]
        for group, places in self._users.items():
            choice = group.choice((trial or {}).get(group, group.ranks))
            for part, level in places:
                asked[part][level] = choosing(asked[part][level], choice)
        return plan_requests(asked, self._settings, bits)

    def fit(self, limits: dict[Place, Limits], packer: Packer) -> Job[None]:
        self._limits = limits
        for group, places in self._users.items():
            yield from group.fit_alone([limits[place] for place in places])
        yield from self._measure(packer)
        if tightened := (yield from self._tighten(packer)):
            safe = {group: dict(group.ranks) for group in tightened}
            yield from self._loosen(tightened, packer)
            yield from self._measure(packer)
            if any(self._failures()):  # which only a look at the whole scene shows, such as a count that adds up
                yield from self._return_to(safe, packer)

    def _measure(self, packer: Packer) -> Job[None]:
        packing = yield from pack(self.plan(), packer)
        self.measured = yield from measure(packing.parts, self._asset, self._settings, self.measured)

    def _return_to(self, ranks: dict[MeshGroup, dict[str, int]], packer: Packer) -> Job[None]:
        for group, own in ranks.items():
            group.ranks = own
        yield from self._measure(packer)

    def _tighten(self, packer: Packer) -> Job[list[MeshGroup]]:
        """Climb until all passes. Where nothing does, keep the best and let its limits give way. Gives who climbed."""
        tried: dict[MeshGroup, list[tuple[tuple[int, float], dict[str, int]]]] = {}
        while blamed := self._blamed():
            for group, found in blamed.items():
                tried.setdefault(group, []).append((harm(found), dict(group.ranks)))
            if not sum(_climb(group, found, [own for _, own in tried[group]]) for group, found in blamed.items()):
                best = {group: min(tried[group], key=lambda each: each[0])[1] for group in blamed}
                yield from self._return_to(best, packer)
                break
            yield from self._measure(packer)
        for place, level in _levels(self.measured):
            give_way(self._limits[place], _figures(level))
        return list(tried)

    def _loosen(self, groups: Sequence[MeshGroup], packer: Packer) -> Job[None]:
        """Climbing overshoots, and takes innocent neighbours along. The largest mesh comes down first."""
        waiting = sorted(groups, key=lambda group: len(group.requests[0].part.mesh.positions))
        while waiting:
            group = waiting.pop()
            near = self._near(np.concatenate([self._boxes[part] for part, _ in self._users[group]]))
            if (yield from group.loosen(partial(self._tried_among, near, packer, group))):
                affected = {self._group_of.get((part, at)) for part in near for at in range(len(self._asked[part]))}
                waiting[:0] = [other for other in groups if other in affected - {group, *waiting}]

    def _tried_among(
        self, near: list[int], packer: Packer, group: MeshGroup, candidates: Candidates, ranks: Ranks
    ) -> Job[ErrorRatio]:
        planned = self.plan(trial={group: ranks})
        packing = yield from pack(Plan(tuple(planned.parts[part] for part in near), ()), packer.scratch())
        earlier = [self.measured[part] for part in near]
        measured = yield from measure(packing.parts, self._asset, self._settings, earlier, heeding(candidates))
        return worst(
            excess
            for (index, at), level in _levels(measured)
            for excess in excesses(_figures(level), self._limits[near[index], at])
        )

    def _failures(self) -> Iterator[tuple[Place, MeasuredPart, ErrorRatio]]:
        for place, level in _levels(self.measured):
            found = excesses(_figures(level), self._limits[place])
            yield from ((place, level, excess) for excess in found if excess.times > 1)

    def _blamed(self) -> dict[MeshGroup, list[ErrorRatio]]:
        """Damage between meshes is blamed on all that are there."""
        blamed: dict[MeshGroup, list[ErrorRatio]] = {}
        for (part, at), level, excess in self._failures():
            assert excess.check
            places = [(part, at)]
            if excess.check.domain == "pair":
                places += self._met((part, at), self._near(_damaged_box(level, level.errors[excess.check])))
            for group in filter(None, dict.fromkeys(map(self._group_of.get, places))):
                blamed.setdefault(group, []).append(excess)
        return blamed

    def _met(self, place: Place, parts: Sequence[int]) -> Iterator[Place]:
        """The levels of these parts that are drawn beside this one. A last level stays while others drop further."""
        part, at = place
        for other in parts:
            last = len(self._asked[other]) - 1
            lowest = last if at == len(self._asked[part]) - 1 else min(at, last)
            yield from ((other, level) for level in range(min(at, last), lowest + 1))

    @cached_property
    def _boxes(self) -> list[Floats]:
        """For each part, (N, 2, 3) the least and greatest corner of each instance in the world."""
        boxes = []
        for levels in self._asked:
            part = levels[0].part
            low, high = bounds(np.vstack([bounds(request.part.mesh.positions) for request in levels]))
            centres = part.matrices[:, :3, :3] @ (low + high) / 2 + part.matrices[:, :3, 3]
            reaches = np.abs(part.matrices[:, :3, :3]) @ (high - low) / 2 + _REACH_M
            boxes.append(np.stack([centres - reaches, centres + reaches], axis=1))
        return boxes

    @cached_property
    def _all_boxes(self) -> tuple[Floats, Floats]:
        return np.concatenate(self._boxes), np.repeat(np.arange(len(self._boxes)), [len(own) for own in self._boxes])

    def _near(self, boxes: Floats) -> list[int]:
        """The parts that reach into the box around all these."""
        every, parts = self._all_boxes
        inside: Bools = (every[:, 0] <= boxes[:, 1].max(axis=0)) & (every[:, 1] >= boxes[:, 0].min(axis=0))
        return np.unique(parts[inside.all(axis=1)]).tolist()


def _climb(group: MeshGroup, found: Collection[ErrorRatio], tried: Sequence[Ranks]) -> bool:
    """On each candidates that could help: to another rank of a short one, and in growing strides up a long one."""
    before, checks = dict(group.ranks), {excess.check for excess in found}
    for candidates in (candidates for candidates in group.offered if checks & set(heeding(candidates))):
        rank, last = before[candidates.name], len(candidates.encodings) - 1
        untried = (other for other in range(last + 1) if all(ranks[candidates.name] != other for ranks in tried))
        group.ranks[candidates.name] = next(untried, rank) if candidates.short else min(rank + 2 ** len(tried), last)
    return before != group.ranks


def _levels(parts: Sequence[MeasuredPart]) -> Iterator[tuple[Place, MeasuredPart]]:
    return (((index, at), level) for index, part in enumerate(parts) for at, level in enumerate(part.levels))


def _figures(level: MeasuredPart) -> dict[Check, float]:
    return {check: errors.figure for check, errors in level.errors.items()}


def _damaged_box(level: MeasuredPart, errors: Errors) -> Floats:
    """(1, 2, 3) around the vertices that are at least half as bad as the worst."""
    points = level.packed.mesh.positions[errors.values >= errors.values.max() / 2]
    return np.array([bounds(transformed(level.packed.part.matrices[errors.instance], points))])
