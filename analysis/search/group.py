"""One mesh in a search: which of its candidates it has for each attribute, and what it may lose."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from ...encoding.format import Candidates, Request
from ...encoding.parts import Fitted, PackedMesh, PackedPart
from ...model.asset import Asset
from ...model.job import Job, Progress
from ...model.options.view import ALL_BITS
from ...targets.formats import FORMATS
from ..checks import CHECKS
from ..checks.check import Check
from ..checks.findings import Errors
from ..plan import choosing
from ..settings import Settings
from .bisection import first_passing
from .limits import ErrorRatio, Limits, Reading, error_ratios, give_way, harm, reading, worst
from .trials import Trials, known_trials

Ranks = Mapping[str, int]  # by the name of some candidates: the place of one of them. It is 0 where there is none
Trial = Callable[[Candidates, Ranks], Job[ErrorRatio]]  # of a change in one attribute, among other meshes
NEAR_BEST = 1.01  # a fit that cannot keep a limit stays within this much of the best figure
WORTHWHILE = 1.5  # the least factor by which a change that does not cure must lower an error
_USUAL = "usual"  # in place of a candidate: what the format does when it is told nothing


def heeding(candidates: Candidates) -> list[Check]:
    """The checks whose findings they can change."""
    return [check for check in CHECKS.values() if set(check.reads) & set(candidates.moves)]


class MeshGroup:
    """All that is drawn from one buffer: each of its users has a request, settings and limits of its own.

    A group that is not fitted is only kept safe. It starts from the usual encoding, and is offered nothing smaller.
    """

    def __init__(
        self,
        requests: Sequence[Request],
        settings: Sequence[Settings],
        limits: Sequence[Limits],
        is_fitted: bool,
        asset: Asset,
    ) -> None:
        self._settings = settings
        self.requests, self.is_fitted, self._limits, self._asset = requests, is_fitted, limits, asset
        self._format = FORMATS[requests[0].options.format]
        self.ranks: dict[str, int] = {}
        self._held_by: dict[str, Check | None] = {}

    @cached_property
    def offered(self) -> list[Candidates]:
        request = self.requests[0]
        free = [own for own in self._format.candidates(request) if own.option not in request.options.named]
        return free if self.is_fitted else [replace(own, encodings=(_USUAL, *own.cures)) for own in free if own.cures]

    def rank(self, candidates: Candidates) -> int:
        return self.ranks.get(candidates.name, 0)

    def choice(self, ranks: Ranks) -> dict[str, object]:
        if not ranks:
            return {}
        chosen = {own.name: own.encodings[ranks.get(own.name, 0)] for own in self.offered}
        return {name: encoding for name, encoding in chosen.items() if encoding is not _USUAL}

    def chosen(self) -> tuple[Fitted, ...]:
        """What it has in place of the usual encoding."""
        choice, part, found = self.choice(self.ranks), self.requests[0].part, []
        for own in (own for own in self.offered if own.name in choice) if choice else ():
            check = self._held_by.get(own.name) if self.rank(own) else None
            words = own.words(choice[own.name])
            found.append(Fitted(part.mesh.name, part.level, own.moves[0], words, check.key if check else None))
        return tuple(found)

    def search_alone(self, checks: Collection[Check]) -> Job[None]:
        """As if no other mesh were there. It varies the attributes that these `checks` read."""
        varied = [own for own in self.offered if not set(checks).isdisjoint(heeding(own))]
        self.ranks |= {own.name: len(own.encodings) - 1 for own in varied}
        for candidates in varied:
            if not (yield from self._lower(candidates, len(candidates.encodings))):
                yield from self._settle_for_best(candidates)
                yield from self._lower(candidates, self.rank(candidates) + 1)
        yield from self.loosen()

    def loosen(self, among_others: Trial | None = None) -> Job[bool]:
        """Until no attribute passes with its next smaller candidate. Says whether anything changed."""
        first, before = dict(self.ranks), None
        while before != self.ranks:
            before = dict(self.ranks)
            for candidates in self.offered:
                smaller = self.rank(candidates) - 1
                if smaller >= 0 and (yield from self._tried(candidates, smaller, among_others)) <= 1:
                    self.ranks[candidates.name] = smaller
                    yield from self._lower(candidates, smaller, among_others)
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
        best = min(found, key=lambda rank: harm(self._ratios(found[rank])))
        self.ranks[candidates.name] = best
        for limits, figures in zip(self._limits, found[best], strict=True):
            give_way(limits, figures, NEAR_BEST if self.is_fitted else WORTHWHILE)

    def _tried(self, candidates: Candidates, rank: int, among_others: Trial | None) -> Job[float]:
        ranks = self.ranks | {candidates.name: rank}
        ratio = worst(self._ratios((yield from self._measured(candidates, ranks))))
        if ratio.times <= 1 and among_others:
            ratio = worst([ratio, (yield from among_others(candidates, ranks))])
        if ratio.times > 1:
            self._held_by[candidates.name] = ratio.check
        return ratio.times

    def _ratios(self, by_user: Sequence[Mapping[Check, Reading]]) -> list[ErrorRatio]:
        pairs = zip(by_user, self._limits, strict=True)
        return [ratio for figures, limits in pairs for ratio in error_ratios(figures, limits)]

    @cached_property
    def _figures(self) -> Trials:
        return known_trials(self.requests, self._asset)

    def _measured(self, candidates: Candidates, ranks: Ranks) -> Job[list[dict[Check, Reading]]]:
        """For each user, the figures that these candidates have a part in, and other meshes have not."""
        choice = self.choice(ranks)

        def read_by(check: Check) -> list[tuple[str, object]]:
            names = {own.name for own in self.offered if set(own.moves) & set(check.reads)}
            return [(name, encoding) for name, encoding in choice.items() if name in names]

        keys = {
            check: (check, self._judged_by(check), *read_by(check))
            for check in heeding(candidates)
            if check.domain != "pair" and any(check in limits for limits in self._limits)
        }
        if new := [check for check, key in keys.items() if key not in self._figures]:
            verb = "Fitting" if self.is_fitted else "Curing"
            yield (progress := Progress(f"{verb} {self.requests[0].part.object}", 0, 1))
            parts = self._packed(choice, new)
            for check in new:
                yield progress
                self._figures[keys[check]] = list(self._readings(check, parts))
        return [
            {check: figure for check, key in keys.items() if (figure := self._figures[key][user]) is not None}
            for user in range(len(self.requests))
        ]

    def _judged_by(self, check: Check) -> Hashable:
        """All that the settings add to a finding. A fit's budget only decides that the plain figure counts."""
        budgets = (own.budget(check) is None if own.is_fitted else (own.budget(check),) for own in self._settings)
        return *budgets, *(own.verdict.pixel_m for own in self._settings if check.on_surface)

    def _readings(self, check: Check, parts: Sequence[PackedPart]) -> Iterator[Reading | None]:
        for packed, own, found in zip(parts, self._settings, check.run(parts, self._asset), strict=True):
            if isinstance(found, Errors):
                yield reading(check, found, check.seen(packed, found, self._asset, own.verdict.pixel_m), own)
            else:
                yield None

    def _packed(self, choice: Mapping[str, object], checks: Sequence[Check]) -> list[PackedPart]:
        requests = [choosing(request, choice) for request in self.requests]
        mesh, specs = requests[0].part.mesh, [None] * len(requests)
        if self._format.quantize:
            largest = max(requests, key=lambda request: request.part.most_stretch)  # a precision holds for that one
            encoded = {None: self._format.quantize(largest, {name for check in checks for name in check.reads})}
        else:
            specs, _ = self._format.plan(requests, ALL_BITS)
            encoded = {spec: self._format.encode(mesh, spec) for spec in set(specs)}
        meshes = {spec: PackedMesh.of(mesh, own) for spec, own in encoded.items()}
        return [
            PackedPart(request.part, meshes[spec], self._format, spec, mesh)
            for request, spec in zip(requests, specs, strict=True)
        ]
