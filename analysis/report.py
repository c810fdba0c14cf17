"""From an asset to its report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ..encoding.parts import PackedPart
from ..model.asset import Asset
from ..model.job import Job, Progress
from ..model.messages import Notice, counted
from ..model.options.view import ALL_BITS, WhatIf
from .advice import Advice
from .budgets import Excess
from .checks.position import POSITION
from .edited import alike, remeasure
from .figures import Figures, ObjectFigures, Tally
from .measuring import MeasuredPart, measure, measuring_notices
from .memory.account import Memory
from .plan import Packer
from .search import pack_asset
from .settings import Settings
from .verdict import SAFE, Problem, by_object, excesses, find_problems, incomplete, judge, object_verdicts, safe_from_m


@dataclass(frozen=True)
class FormatFigures:
    """The figures with every object in one format."""

    objects: tuple[ObjectFigures, ...]
    totals: Figures
    verdict: str
    verdict_message: str


@dataclass(frozen=True, kw_only=True)
class Report:
    """What packing a scene costs and saves. Field names are the JSON keys."""

    schema: int = 1
    verdict: str
    verdict_message: str
    safe_from_m: float | None = None  # None where distance would not hide what is wrong
    objects: tuple[ObjectFigures, ...]  # worst first
    totals: Figures
    problems: tuple[Problem, ...]  # worst first
    over_budget: tuple[Excess, ...]
    warnings: tuple[Notice, ...]
    advice: tuple[Advice, ...] = ()
    comparison: Mapping[str, FormatFigures] | None = None  # by format
    memory: Memory | None = None

    def warned(self, *notices: Notice) -> "Report":
        """With further warnings, which may make it incomplete."""
        warnings = tuple(dict.fromkeys((*self.warnings, *notices)))
        verdict, message = incomplete(warnings) or (self.verdict, self.verdict_message)
        return replace(self, warnings=warnings, verdict=verdict, verdict_message=message)


@dataclass(frozen=True, eq=False)
class Analysis:
    """A report, and the arrays behind it."""

    asset: Asset
    settings: Settings
    bits: WhatIf
    parts: tuple[MeasuredPart, ...]
    report: Report


def analyze_asset(
    asset: Asset, settings: Settings, packer: Packer, bits: WhatIf = ALL_BITS, earlier: Analysis | None = None
) -> Job[Analysis]:
    """An `earlier` analysis of the scene spares the work on what has not been edited since."""
    packing = yield from pack_asset(asset, settings, packer, bits)
    if earlier and not packing.measured and earlier.settings == settings and alike(earlier.asset.camera, asset.camera):
        parts = yield from remeasure(packing.parts, asset, settings, earlier.parts)
    else:
        parts = yield from measure(packing.parts, asset, settings, packing.measured)
    report = yield from summed_up(parts, asset, settings, packing.notices)
    return Analysis(asset, settings, bits, tuple(parts), report)


def summed_up(
    parts: Sequence[MeasuredPart], asset: Asset, settings: Settings, notices: Sequence[Notice]
) -> Job[Report]:
    """`notices` are those of packing."""
    own = (*measuring_notices(parts), *_notices([part.packed for part in parts]))
    warnings = tuple(dict.fromkeys((*asset.notices, *notices, *own)))
    problems, tally = find_problems(parts, settings), Tally(parts, asset.camera)
    verdicts = object_verdicts(problems, warnings)
    objects: list[ObjectFigures] = []
    for name, of_object in by_object(parts).items():
        yield Progress("Summing up", len(objects), len(parts))
        objects.append(tally.of_object(of_object, verdicts.get(name, SAFE)))
    ranks = {problem.object: rank for rank, problem in reversed(list(enumerate(problems)))}
    objects.sort(key=lambda of: (ranks.get(of.name, len(problems)), -(of.of(POSITION) or 0)))
    verdict = judge(parts, problems, warnings)
    return Report(
        verdict=verdict.name,
        verdict_message=verdict.message,
        safe_from_m=safe_from_m(parts, problems),
        objects=tuple(objects),
        totals=tally.total(parts),
        problems=tuple(problems),
        over_budget=tuple(excesses(problems, settings)),
        warnings=warnings,
    )


def _notices(parts: Sequence[PackedPart]) -> Iterator[Notice]:
    if not parts:
        yield Notice("nothing-to-pack", None, "there is nothing to pack: no visible object has faces")
    for packed in parts:
        if flat := packed.mesh.damaged[2]:
            message = f"{counted(flat, 'triangle')} without area in the source"
            yield Notice("zero-area-triangles", packed.part.mesh.name, message)
