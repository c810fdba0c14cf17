"""One mesh under a fit: where it stands on each of its ladders, and what it may lose."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ...encoding.format import Ladder, Request
from ...encoding.formats import FORMATS
from ...model.job import Job, Progress
from ...model.options.view import ALL_BITS
from ...model.stage import Stage
from ..checks import CHECKS
from ..checks.check import Check, Errors
from ..packed import Fitted, PackedMesh, PackedPart
from ..plan import choosing
from .bisection import first_passing
from .trials import known_trials

Limits = dict[Check, float]
Rungs = Mapping[str, int]  # by ladder
_NEAR_BEST = 1.01  # a limit that cannot be kept gives way to this much of the best figure


class Excess(NamedTuple):
    times: float  # its limit, so up to 1 passes
    check: Check | None = None


Trial = Callable[[Ladder, Rungs], Job[Excess]]  # of a change on one ladder


def worst(excesses: Iterable[Excess]) -> Excess:
    return max(excesses, key=lambda excess: excess.times, default=Excess(0))


def excesses(figures: Mapping[Check, float], limits: Limits) -> list[Excess]:
    held = ((figure, limits[check], check) for check, figure in figures.items() if check in limits)
    return [
        Excess(figure / limit if limit else figure and 1 + max(figure, 1e-9), check) for figure, limit, check in held
    ]


def harm(found: Iterable[Excess]) -> tuple[int, float]:
    """For telling the better of two results that both fail."""
    over = [excess.times for excess in found if excess.times > 1]
    return len(over), sum(over)


def give_way(limits: Limits, figures: Mapping[Check, float]) -> None:
    limits |= {check: _NEAR_BEST * figure for check, figure in figures.items() if figure > limits.get(check, figure)}


def heeding(ladder: Ladder) -> list[Check]:
    """The checks whose findings it can change."""
    return [check for check in CHECKS.values() if set(check.reads) & set(ladder.moves)]


class Subject:
    """All that is drawn from one buffer: each of its users has a request, and limits of its own."""

    def __init__(self, requests: Sequence[Request], stage: Stage) -> None:
        self.requests, self._stage = requests, stage
        self._format = FORMATS[requests[0].options.format]
        self.ladders = tuple(self._format.ladders(requests[0]))
        self.limits: list[Limits] = []
        self.rungs: dict[str, int] = {}
        self._held_by: dict[str, Check | None] = {}
        self._figures = known_trials(requests, stage)

    def choice(self, rungs: Rungs) -> dict[str, object]:
        return {ladder.name: ladder.rungs[rungs[ladder.name]] for ladder in self.ladders}

    def fitted(self) -> tuple[Fitted, ...]:
        choice, part = self.choice(self.rungs), self.requests[0].part
        holders = (self._held_by.get(ladder.name) if self.rungs[ladder.name] else None for ladder in self.ladders)
        return tuple(
            Fitted(
                part.mesh.name,
                part.level,
                ladder.moves[0],
                ladder.words(choice[ladder.name]),
                check.key if check else None,
            )
            for ladder, check in zip(self.ladders, holders, strict=True)
        )

    def fit_alone(self, limits: list[Limits]) -> Job[None]:
        """As if no other mesh were there."""
        self.limits, self.rungs = limits, {ladder.name: len(ladder.rungs) - 1 for ladder in self.ladders}
        for ladder in self.ladders:
            if not (yield from self._lower(ladder, len(ladder.rungs))):
                yield from self._settle_for_best(ladder)
                yield from self._lower(ladder, self.rungs[ladder.name] + 1)
        yield from self.loosen()

    def loosen(self, among_others: Trial | None = None) -> Job[bool]:
        """Until no ladder's next smaller rung passes. Says whether anything changed."""
        first, before = dict(self.rungs), None
        while before != self.rungs:
            before = dict(self.rungs)
            for ladder in self.ladders:
                if (rung := self.rungs[ladder.name]) and (yield from self._tried(ladder, rung - 1, among_others)) <= 1:
                    self.rungs[ladder.name] = rung - 1
                    yield from self._lower(ladder, rung - 1, among_others)
        return first != self.rungs

    def _lower(self, ladder: Ladder, end: int, among_others: Trial | None = None) -> Job[bool]:
        """To the first rung before `end` that passes, if there is one."""
        rung = yield from first_passing(end, lambda rung: self._tried(ladder, rung, among_others), ladder.short)
        if rung < end:
            self.rungs[ladder.name] = rung
        return rung < end

    def _settle_for_best(self, ladder: Ladder) -> Job[None]:
        found = {}
        for rung in range(len(ladder.rungs))[0 if ladder.short else -1 :]:
            found[rung] = yield from self._measured(ladder, self.rungs | {ladder.name: rung})
        best = min(found, key=lambda rung: harm(self._excesses(found[rung])))
        self.rungs[ladder.name] = best
        for limits, figures in zip(self.limits, found[best], strict=True):
            give_way(limits, figures)

    def _tried(self, ladder: Ladder, rung: int, among_others: Trial | None) -> Job[float]:
        rungs = self.rungs | {ladder.name: rung}
        excess = worst(self._excesses((yield from self._measured(ladder, rungs))))
        if excess.times <= 1 and among_others:
            excess = worst([excess, (yield from among_others(ladder, rungs))])
        if excess.times > 1:
            self._held_by[ladder.name] = excess.check
        return excess.times

    def _excesses(self, by_user: Sequence[Mapping[Check, float]]) -> list[Excess]:
        return [
            each for figures, limits in zip(by_user, self.limits, strict=True) for each in excesses(figures, limits)
        ]

    def _measured(self, ladder: Ladder, rungs: Rungs) -> Job[list[dict[Check, float]]]:
        """For each user, the figures that this ladder has a part in, and other meshes have not."""
        keys = {
            check: (check, *(rungs[other.name] for other in self.ladders if set(other.moves) & set(check.reads)))
            for check in heeding(ladder)
            if check.domain != "pair" and any(check in limits for limits in self.limits)
        }
        if new := [check for check, key in keys.items() if key not in self._figures]:
            yield Progress(f"Fitting {self.requests[0].part.object}", 0, 1)
            parts = self._packed(rungs, new)
            for check in new:
                findings = check.measure(parts, self._stage)
                self._figures[keys[check]] = [each.figure if isinstance(each, Errors) else None for each in findings]
        return [
            {check: figure for check, key in keys.items() if (figure := self._figures[key][user]) is not None}
            for user in range(len(self.requests))
        ]

    def _packed(self, rungs: Rungs, checks: Sequence[Check]) -> list[PackedPart]:
        requests = [choosing(request, self.choice(rungs)) for request in self.requests]
        mesh, specs = requests[0].part.mesh, [None] * len(requests)
        if self._format.rehearse:
            encoded = {None: self._format.rehearse(requests[0], {name for check in checks for name in check.reads})}
        else:
            specs, _ = self._format.plan(requests, ALL_BITS)
            encoded = {spec: self._format.encode(mesh, spec) for spec in set(specs)}
        meshes = {spec: PackedMesh(mesh, own) for spec, own in encoded.items()}
        return [
            PackedPart(request.part, meshes[spec], self._format, spec, mesh)
            for request, spec in zip(requests, specs, strict=True)
        ]
