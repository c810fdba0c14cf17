"""Running every check on every level of detail."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..encoding.parts import PackedMesh, PackedPart
from ..model.asset import Asset
from ..model.job import Job, Progress
from ..model.messages import Notice
from .checks import CHECKS
from .checks.check import Check, Finding, Skipped, worse, worst_of
from .checks.findings import Errors, Judged
from .checks.morph import MORPH
from .checks.nearby import contacts_among
from .checks.posed import POSED
from .lods import Lod, lods_of, nearest_m
from .secondlife.lower_levels import from_afar
from .settings import OPTIONS, Settings


@dataclass(frozen=True, eq=False)
class MeasuredPart:
    packed: PackedPart
    findings: Mapping[Check, Finding]
    settings: Settings  # as they hold for it. A lower level is under the rules for the drawn one too
    on_surface: Mapping[Check, Judged]  # of the checks whose limits depend on the material, or on what is in sight
    lod: Lod
    nearest_m: float = 0  # a lower level is only drawn from this far
    lower: tuple["MeasuredPart", ...] = ()
    played: Errors | None = None  # what playing its file showed, which counts as posed error
    # These are of a file that another tool made.
    symptoms: Mapping[Check, str] = field(default_factory=dict)  # that say more than a check's own
    as_drawn: Callable[[], PackedMesh] | None = None  # for pictures, if the file has other triangles
    summed: dict[Hashable, Any] = field(default_factory=dict, init=False)  # what was last made of its object or block

    @property
    def levels(self) -> tuple["MeasuredPart", ...]:
        return (self, *self.lower)

    @cached_property
    def errors(self) -> dict[Check, Errors]:
        errors = {check: found for check, found in self.findings.items() if isinstance(found, Errors)}
        if self.played:
            errors[POSED] = worst_of([errors.get(POSED, self.played), self.played])
        return errors

    @cached_property
    def seen(self) -> dict[Check, Judged]:
        """Each finding beside what an eye could notice. Under a budget, every level counts as seen from close by."""
        pixel_m = self.settings.verdict.pixel_m
        found = {own: self.on_surface.get(own) or own.evenly(errors, pixel_m) for own, errors in self.errors.items()}
        closest_views = self.nearest_m / self.settings.verdict.closest_view_m
        return {
            check: judged.seen_from(closest_views) if self.settings.budget(check) is None else judged
            for check, judged in found.items()
            if judged
        }

    @cached_property
    def judged(self) -> dict[Check, Judged]:
        """Each finding that has a limit, beside it: its budget, or else what an eye could notice."""
        found = {}
        for check, errors in self.errors.items():
            if (budget := self.settings.budget(check)) is not None:
                found[check] = Judged(errors, fixed=budget, budget=check.budget)
            elif check in self.seen:
                found[check] = self.seen[check]
        return found

    @cached_property
    def stopped_early(self) -> bool:
        return any(errors.partly for level in self.levels for errors in level.errors.values())

    def over_limit(self) -> dict[Check, Judged]:
        return {check: judged for check, judged in self.judged.items() if judged.is_over}


def measure(
    parts: Sequence[PackedPart],
    asset: Asset,
    settings: Settings,
    earlier: Sequence[MeasuredPart] = (),
    checks: Collection[Check] | None = None,
) -> Job[list[MeasuredPart]]:
    """What was found `earlier` on the same asset is taken over for the meshes that are still packed alike."""
    known = {(level.packed.part.key, level.packed.mesh): level for part in earlier for level in part.levels}
    before = {p: known.get((p.part.key, p.mesh)) for packed in parts for p in packed.levels}
    findings: dict[PackedPart, dict[Check, Finding]] = {level: {} for level in before}
    for check in CHECKS.values() if checks is None else checks:
        taken = {p: old.findings[check] for p, old in before.items() if old and check in old.findings}
        if check.domain == "pair" and len(taken) < len(findings):
            taken = {}  # any level that has changed may damage any neighbour
        for levels in _to_measure(parts, check, taken.keys()):
            if check.domain == "pair":
                yield from contacts_among(levels, asset)
            yield Progress(f"Running the {check.label} check", 0, len(levels))
            for done, (packed, found) in enumerate(zip(levels, check.run(levels, asset), strict=True)):
                taken[packed] = worse(taken.get(packed), found)  # a last level meets several of its neighbours'
                if found:
                    yield Progress(f"Running the {check.label} check", done, len(levels))
        for packed, own in findings.items():
            own[check] = taken[packed]
    measured: list[MeasuredPart] = []
    for packed in parts:
        yield Progress("Judging", len(measured), len(parts))
        judged = []
        posed_m = {level: _posed_m(findings[level]) for level in packed.levels}
        lods = lods_of(packed, settings, posed_m)
        for level, lod, nearest in zip(packed.levels, lods, nearest_m(packed, settings), strict=True):
            its = settings.for_object(*packed.part.names, *level.part.names)
            on_surface = dict(_on_surface(level, findings[level], asset, its, before[level]))
            if level is not packed and its.pack.target.is_second_life:
                on_surface |= from_afar(level, packed, findings[level], its.verdict.pixel_m)
            judged.append(MeasuredPart(level, findings[level], its, on_surface, lod, nearest))
        measured.append(replace(judged[0], lower=tuple(judged[1:])))
    return measured


def _posed_m(findings: Mapping[Check, Finding]) -> float:
    return max(
        (found.figure for check in (POSED, MORPH) if isinstance(found := findings.get(check), Errors)), default=0
    )


def _on_surface(
    packed: PackedPart, findings: Mapping[Check, Finding], asset: Asset, settings: Settings, old: MeasuredPart | None
) -> Iterator[tuple[Check, Judged]]:
    pixel_m = settings.verdict.pixel_m
    for check, found in findings.items():
        if not (check.on_surface and isinstance(found, Errors)):
            continue
        if old and old.findings.get(check) is found and old.settings.verdict.pixel_m == pixel_m:
            yield check, old.on_surface[check]
        else:
            yield check, check.on_surface(packed, found, asset, pixel_m)


def by_depth(parts: Sequence[PackedPart]) -> Iterator[list[PackedPart]]:
    """Level by level. Among parts that have dropped to a level, those without it stay at their last."""
    for depth in range(max((len(packed.levels) for packed in parts), default=0)):
        yield [packed.levels[min(depth, len(packed.lower))] for packed in parts]


def _to_measure(parts: Sequence[PackedPart], check: Check, done: Collection[PackedPart]) -> list[list[PackedPart]]:
    """A level is measured once, unless its finding depends on its neighbours."""
    scenes = (
        [
            level
            for packed, level in zip(parts, levels, strict=True)
            if (check.domain == "pair" or depth <= len(packed.lower)) and level not in done
        ]
        for depth, levels in enumerate(by_depth(parts))
    )
    return list(filter(None, scenes))


def measuring_notices(parts: Sequence[MeasuredPart]) -> Iterator[Notice]:
    """Of the checks that stopped early, and of the budgets that therefore say nothing."""
    for level in (level for part in parts for level in part.levels):
        for check, found in level.findings.items():
            partly = found.partly if isinstance(found, Errors) else None
            reason = found.reason if isinstance(found, Skipped) else partly and partly.message
            if partly:
                yield partly
            if reason and level.settings.budget(check) is not None:
                message = f"{OPTIONS[check.budget].key} could not be checked: {reason}"
                yield Notice("budget-not-checked", partly.object if partly else None, message)
