"""The two formats side by side."""

from dataclasses import replace

from ..model.job import Job
from ..model.messages import Notice
from ..model.units import BYTES
from .plan import Packer
from .report import Analysis, FormatFigures, Poses, Report, analyze_stage
from .settings import OPTIONS, Settings


def compared(analysis: Analysis, poses: Poses, settings: Settings, packer: Packer) -> Job[Report]:
    """The analysis's report with a comparison, and a warning for each object that its clusters make larger."""
    report, comparison = analysis.report, {}
    for name in OPTIONS["format"].choices or ():
        own = report
        if any(figures.format != name for figures in report.objects):
            own = (yield from analyze_stage(analysis.stage, poses, settings.updated(format=name), packer)).report
        by_name = {figures.name: figures for figures in own.objects}
        comparison[name] = FormatFigures(tuple(by_name[figures.name] for figures in report.objects), own.totals)

    larger = (
        Notice(
            "larger-than-vertex20",
            ours.name,
            f"{BYTES.show(ours.packed_bytes)} as clusters, larger than {BYTES.show(theirs.packed_bytes)} as vertex20",
        )
        for ours, theirs in zip(report.objects, comparison["vertex20"].objects, strict=True)
        if ours.format == "cluster" and ours.packed_bytes > theirs.packed_bytes
    )
    return replace(report, comparison=comparison, warnings=(*report.warnings, *larger))
