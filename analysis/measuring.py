"""Running every check on every level of detail."""

import math
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..encoding.parts import PackedPart
from ..model.asset import Asset
from ..model.job import Job, Progress
from ..model.messages import Notice
from .checks import CHECKS
from .checks.check import Check, Errors, Finding, Skipped, worse, worst_of
from .checks.posed import POSED
from .settings import OPTIONS, Settings


@dataclass(frozen=True, eq=False)
class MeasuredPart:
    packed: PackedPart
    findings: Mapping[Check, Finding]
    settings: Settings  # as they hold for it. A lower level is under the rules for the drawn one too
    lower: tuple["MeasuredPart", ...] = ()
    played: Errors | None = None  # what playing its file showed, which counts as posed error
    summed: dict[Hashable, Any] = field(default_factory=dict, init=False)  # the figures last made of its object

    @property
    def levels(self) -> tuple["MeasuredPart", ...]:
        return (self, *self.lower)

    @cached_property
    def errors(self) -> dict[Check, Errors]:
        errors = {check: found for check, found in self.findings.items() if isinstance(found, Errors)}
        if self.played:
            errors[POSED] = worst_of([errors.get(POSED, self.played), self.played])
        return errors

    def error_ratio(self, check: Check) -> tuple[float, float]:
        """For finding the worst: how many times its limit the figure is, and the figure."""
        figure, limit = self.errors[check].figure, self.settings.limit(check)
        return 0 if limit is None or not figure else figure / limit if limit else math.inf, figure

    def over_limit(self) -> dict[Check, Errors]:
        limits = ((check, errors, self.settings.limit(check)) for check, errors in self.errors.items())
        return {check: errors for check, errors, limit in limits if limit is not None and errors.figure > limit}


def measure(
    parts: Sequence[PackedPart],
    asset: Asset,
    settings: Settings,
    earlier: Sequence[MeasuredPart] = (),
    checks: Collection[Check] | None = None,
) -> Job[list[MeasuredPart]]:
    """What was found `earlier` on the same asset is taken over for the meshes that are still packed alike."""
    known = {(level.packed.part.key, level.packed.mesh): level.findings for part in earlier for level in part.levels}
    findings: dict[PackedPart, dict[Check, Finding]] = {level: {} for packed in parts for level in packed.levels}
    for check in CHECKS.values() if checks is None else checks:
        taken = {p: known[p.part.key, p.mesh][check] for p in findings if check in known.get((p.part.key, p.mesh), ())}
        if check.domain == "pair" and len(taken) < len(findings):
            taken = {}  # any level that has changed may damage any neighbour
        for levels in _to_measure(parts, check, taken.keys()):
            yield Progress(f"Running the {check.label} check", 0, len(levels))
            for done, (packed, found) in enumerate(zip(levels, check.run(levels, asset), strict=True)):
                taken[packed] = worse(taken.get(packed), found)  # a last level meets several of its neighbours'
                if found:
                    yield Progress(f"Running the {check.label} check", done, len(levels))
        for packed, own in findings.items():
            own[check] = taken[packed]
    measured = []
    for packed in parts:
        drawn, *lower = (
            MeasuredPart(level, findings[level], settings.for_object(*packed.part.names, *level.part.names))
            for level in packed.levels
        )
        measured.append(replace(drawn, lower=tuple(lower)))
    return measured


def _to_measure(parts: Sequence[PackedPart], check: Check, done: Collection[PackedPart]) -> list[list[PackedPart]]:
    """Level by level. Among parts that have dropped to a level, those without it stay at their last."""
    scenes = (
        [
            level
            for packed in parts
            if check.domain == "pair" or depth <= len(packed.lower)
            if (level := packed.levels[min(depth, len(packed.lower))]) not in done
        ]
        for depth in range(max((len(packed.levels) for packed in parts), default=0))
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
            if reason and getattr(level.settings.budgets, check.budget) is not None:
                message = f"{OPTIONS[check.budget].key} could not be checked: {reason}"
                yield Notice("budget-not-checked", partly.object if partly else None, message)
