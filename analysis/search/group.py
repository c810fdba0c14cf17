"""One mesh under a fit: where it stands on each of its ladders, and what it may lose."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ...encoding.format import Candidates, Request
from ...encoding.parts import Fitted, PackedMesh, PackedPart
from ...model.asset import Asset
from ...model.job import Job, Progress
from ...model.options.view import ALL_BITS
from ...targets.formats import FORMATS
from ..checks import CHECKS
from ..checks.check import Check, Errors
from ..plan import choosing
from .bisection import first_passing
from .trials import known_trials

Limits = dict[Check, float]
Ranks = Mapping[str, int]  # by candidates
_NEAR_BEST = 1.01  # a limit that cannot be kept gives way to this much of the best figure


class ErrorRatio(NamedTuple):
    times: float  # its limit, so up to 1 passes
    check: Check | None = None


Trial = Callable[[Candidates, Ranks], Job[ErrorRatio]]  # of a change on one candidates


def worst(excesses: Iterable[ErrorRatio]) -> ErrorRatio:
    return max(excesses, key=lambda excess: excess.times, default=ErrorRatio(0))


def excesses(figures: Mapping[Check, float], limits: Limits) -> list[ErrorRatio]:
    held = ((figure, limits[check], check) for check, figure in figures.items() if check in limits)
    return [
        ErrorRatio(figure / limit if limit else figure and 1 + max(figure, 1e-9), check)
        for figure, limit, check in held
    ]


def harm(found: Iterable[ErrorRatio]) -> tuple[int, float]:
    """For telling the better of two results that both fail."""
    over = [excess.times for excess in found if excess.times > 1]
    return len(over), sum(over)


def give_way(limits: Limits, figures: Mapping[Check, float]) -> None:
    limits |= {check: _NEAR_BEST * figure for check, figure in figures.items() if figure > limits.get(check, figure)}


def heeding(candidates: Candidates) -> list[Check]:
    """The checks whose findings it can change."""
    return [check for check in CHECKS.values() if set(check.reads) & set(candidates.moves)]


class MeshGroup:
    """All that is drawn from one buffer: each of its users has a request, and limits of its own."""

    def __init__(self, requests: Sequence[Request], asset: Asset) -> None:
        self.requests, self._asset = requests, asset
        self._format = FORMATS[requests[0].options.format]
        self.offered = tuple(self._format.candidates(requests[0]))
        self.limits: list[Limits] = []
        self.ranks: dict[str, int] = {}
        self._held_by: dict[str, Check | None] = {}
        self._figures = known_trials(requests, asset)

    def choice(self, ranks: Ranks) -> dict[str, object]:
        return {candidates.name: candidates.encodings[ranks[candidates.name]] for candidates in self.offered}

    def fitted(self) -> tuple[Fitted, ...]:
        choice, part = self.choice(self.ranks), self.requests[0].part
        holders = (
            self._held_by.get(candidates.name) if self.ranks[candidates.name] else None for candidates in self.offered
        )
        return tuple(
            Fitted(
                part.mesh.name,
                part.level,
                candidates.moves[0],
                candidates.words(choice[candidates.name]),
                check.key if check else None,
            )
            for candidates, check in zip(self.offered, holders, strict=True)
        )

    def fit_alone(self, limits: list[Limits]) -> Job[None]:
        """As if no other mesh were there."""
        self.limits, self.ranks = (
            limits,
            {candidates.name: len(candidates.encodings) - 1 for candidates in self.offered},
        )
        for candidates in self.offered:
            if not (yield from self._lower(candidates, len(candidates.encodings))):
                yield from self._settle_for_best(candidates)
                yield from self._lower(candidates, self.ranks[candidates.name] + 1)
        yield from self.loosen()

    def loosen(self, among_others: Trial | None = None) -> Job[bool]:
        """Until no candidates's next smaller rank passes. Says whether anything changed."""
        first, before = dict(self.ranks), None
        while before != self.ranks:
            before = dict(self.ranks)
            for candidates in self.offered:
                if (rank := self.ranks[candidates.name]) and (
                    yield from self._tried(candidates, rank - 1, among_others)
                ) <= 1:
                    self.ranks[candidates.name] = rank - 1
                    yield from self._lower(candidates, rank - 1, among_others)
        return first != self.ranks

    def _lower(self, candidates: Candidates, end: int, among_others: Trial | None = None) -> Job[bool]:
        """To the first rank before `end` that passes, if there is one."""
        rank = yield from first_passing(end, lambda rank: self._tried(candidates, rank, among_others), candidates.short)
        if rank < end:
            self.ranks[candidates.name] = rank
        return rank < end

    def _settle_for_best(self, candidates: Candidates) -> Job[None]:
        found = {}
        for rank in range(len(candidates.encodings))[0 if candidates.short else -1 :]:
            found[rank] = yield from self._measured(candidates, self.ranks | {candidates.name: rank})
        best = min(found, key=lambda rank: harm(self._excesses(found[rank])))
        self.ranks[candidates.name] = best
        for limits, figures in zip(self.limits, found[best], strict=True):
            give_way(limits, figures)

    def _tried(self, candidates: Candidates, rank: int, among_others: Trial | None) -> Job[float]:
        ranks = self.ranks | {candidates.name: rank}
        excess = worst(self._excesses((yield from self._measured(candidates, ranks))))
        if excess.times <= 1 and among_others:
            excess = worst([excess, (yield from among_others(candidates, ranks))])
        if excess.times > 1:
            self._held_by[candidates.name] = excess.check
        return excess.times

    def _excesses(self, by_user: Sequence[Mapping[Check, float]]) -> list[ErrorRatio]:
        return [
            each for figures, limits in zip(by_user, self.limits, strict=True) for each in excesses(figures, limits)
        ]

    def _measured(self, candidates: Candidates, ranks: Ranks) -> Job[list[dict[Check, float]]]:
        """For each user, the figures that this candidates has a part in, and other meshes have not."""
        keys = {
            check: (check, *(ranks[other.name] for other in self.offered if set(other.moves) & set(check.reads)))
            for check in heeding(candidates)
            if check.domain != "pair" and any(check in limits for limits in self.limits)
        }
        if new := [check for check, key in keys.items() if key not in self._figures]:
            yield Progress(f"Fitting {self.requests[0].part.object}", 0, 1)
            parts = self._packed(ranks, new)
            for check in new:
                findings = check.measure(parts, self._asset)
                self._figures[keys[check]] = [each.figure if isinstance(each, Errors) else None for each in findings]
        return [
            {check: figure for check, key in keys.items() if (figure := self._figures[key][user]) is not None}
            for user in range(len(self.requests))
        ]

    def _packed(self, ranks: Ranks, checks: Sequence[Check]) -> list[PackedPart]:
        requests = [choosing(request, self.choice(ranks)) for request in self.requests]
        mesh, specs = requests[0].part.mesh, [None] * len(requests)
        if self._format.quantize:
            encoded = {None: self._format.quantize(requests[0], {name for check in checks for name in check.reads})}
        else:
            specs, _ = self._format.plan(requests, ALL_BITS)
            encoded = {spec: self._format.encode(mesh, spec) for spec in set(specs)}
        meshes = {spec: PackedMesh(mesh, own) for spec, own in encoded.items()}
        return [
            PackedPart(request.part, meshes[spec], self._format, spec, mesh)
            for request, spec in zip(requests, specs, strict=True)
        ]
