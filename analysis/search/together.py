"""Fitting meshes to each other. What each can afford alone may still crack or flicker where two of them meet."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from ...encoding.format import Ladder, Request
from ...model.arrays import Bools, Floats, bounds, transformed
from ...model.job import Job
from ...model.options.view import ALL_BITS, WhatIf
from ...model.stage import Stage
from ..checks.check import Check, Errors
from ..measuring import MeasuredPart, measure
from ..plan import Packer, Plan, choosing, pack, plan_requests
from ..settings import Settings
from .subject import Excess, Limits, Rungs, Subject, excesses, give_way, harm, heeding, worst

Place = tuple[int, int]  # of a request: its part and its level of detail
_REACH_M = 0.02  # meshes further apart than this cannot damage each other


class Scene:
    """Every result here comes from packing for real and decoding the bytes."""

    def __init__(
        self, asked: Sequence[Sequence[Request]], users: dict[Subject, list[Place]], stage: Stage, settings: Settings
    ) -> None:
        self._asked, self._users, self._stage, self._settings = asked, users, stage, settings
        self._subject_of = {place: subject for subject, places in users.items() for place in places}
        self._limits: dict[Place, Limits] = {}
        self.measured: list[MeasuredPart] = []

    def plan(self, bits: WhatIf = ALL_BITS, trial: dict[Subject, Rungs] | None = None) -> Plan:
        asked = [list(levels) for levels in self._asked]
        for subject, places in self._users.items():
            choice = subject.choice((trial or {}).get(subject, subject.rungs))
            for part, level in places:
                asked[part][level] = choosing(asked[part][level], choice)
        return plan_requests(asked, self._settings, bits)

    def fit(self, limits: dict[Place, Limits], packer: Packer) -> Job[None]:
        self._limits = limits
        for subject, places in self._users.items():
            yield from subject.fit_alone([limits[place] for place in places])
        yield from self._measure(packer)
        if tightened := (yield from self._tighten(packer)):
            safe = {subject: dict(subject.rungs) for subject in tightened}
            yield from self._loosen(tightened, packer)
            yield from self._measure(packer)
            if any(self._failures()):  # which only a look at the whole scene shows, such as a count that adds up
                yield from self._return_to(safe, packer)

    def _measure(self, packer: Packer) -> Job[None]:
        packing = yield from pack(self.plan(), packer)
        self.measured = yield from measure(packing.parts, self._stage, self._settings, self.measured)

    def _return_to(self, rungs: dict[Subject, dict[str, int]], packer: Packer) -> Job[None]:
        for subject, own in rungs.items():
            subject.rungs = own
        yield from self._measure(packer)

    def _tighten(self, packer: Packer) -> Job[list[Subject]]:
        """Climb until all passes. Where nothing does, keep the best and let its limits give way. Gives who climbed."""
        tried: dict[Subject, list[tuple[tuple[int, float], dict[str, int]]]] = {}
        while blamed := self._blamed():
            for subject, found in blamed.items():
                tried.setdefault(subject, []).append((harm(found), dict(subject.rungs)))
            if not sum(_climb(subject, found, [own for _, own in tried[subject]]) for subject, found in blamed.items()):
                best = {subject: min(tried[subject], key=lambda each: each[0])[1] for subject in blamed}
                yield from self._return_to(best, packer)
                break
            yield from self._measure(packer)
        for place, level in _levels(self.measured):
            give_way(self._limits[place], _figures(level))
        return list(tried)

    def _loosen(self, subjects: Sequence[Subject], packer: Packer) -> Job[None]:
        """Climbing overshoots, and takes innocent neighbours along. The largest mesh comes down first."""
        waiting = sorted(subjects, key=lambda subject: len(subject.requests[0].part.mesh.positions))
        while waiting:
            subject = waiting.pop()
            near = self._near(np.concatenate([self._boxes[part] for part, _ in self._users[subject]]))
            if (yield from subject.loosen(partial(self._tried_among, near, packer, subject))):
                affected = {self._subject_of.get((part, at)) for part in near for at in range(len(self._asked[part]))}
                waiting[:0] = [other for other in subjects if other in affected - {subject, *waiting}]

    def _tried_among(
        self, near: list[int], packer: Packer, subject: Subject, ladder: Ladder, rungs: Rungs
    ) -> Job[Excess]:
        planned = self.plan(trial={subject: rungs})
        packing = yield from pack(Plan(tuple(planned.parts[part] for part in near), ()), packer.scratch())
        earlier = [self.measured[part] for part in near]
        measured = yield from measure(packing.parts, self._stage, self._settings, earlier, heeding(ladder))
        return worst(
            excess
            for (index, at), level in _levels(measured)
            for excess in excesses(_figures(level), self._limits[near[index], at])
        )

    def _failures(self) -> Iterator[tuple[Place, MeasuredPart, Excess]]:
        for place, level in _levels(self.measured):
            found = excesses(_figures(level), self._limits[place])
            yield from ((place, level, excess) for excess in found if excess.times > 1)

    def _blamed(self) -> dict[Subject, list[Excess]]:
        """Damage between meshes is blamed on all that are there."""
        blamed: dict[Subject, list[Excess]] = {}
        for (part, at), level, excess in self._failures():
            assert excess.check
            places = [(part, at)]
            if excess.check.domain == "pair":
                places += self._met((part, at), self._near(_damaged_box(level, level.errors[excess.check])))
            for subject in filter(None, dict.fromkeys(map(self._subject_of.get, places))):
                blamed.setdefault(subject, []).append(excess)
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


def _climb(subject: Subject, found: Collection[Excess], tried: Sequence[Rungs]) -> bool:
    """On each ladder that could help: to another rung of a short one, and in growing strides up a long one."""
    before, checks = dict(subject.rungs), {excess.check for excess in found}
    for ladder in (ladder for ladder in subject.ladders if checks & set(heeding(ladder))):
        rung, last = before[ladder.name], len(ladder.rungs) - 1
        untried = (other for other in range(last + 1) if all(rungs[ladder.name] != other for rungs in tried))
        subject.rungs[ladder.name] = next(untried, rung) if ladder.short else min(rung + 2 ** len(tried), last)
    return before != subject.rungs


def _levels(parts: Sequence[MeasuredPart]) -> Iterator[tuple[Place, MeasuredPart]]:
    return (((index, at), level) for index, part in enumerate(parts) for at, level in enumerate(part.levels))


def _figures(level: MeasuredPart) -> dict[Check, float]:
    return {check: errors.figure for check, errors in level.errors.items()}


def _damaged_box(level: MeasuredPart, errors: Errors) -> Floats:
    """(1, 2, 3) around the vertices that are at least half as bad as the worst."""
    points = level.packed.mesh.positions[errors.values >= errors.values.max() / 2]
    return np.array([bounds(transformed(level.packed.part.matrices[errors.instance], points))])
