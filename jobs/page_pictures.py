"""Choosing the objects that a page shows, and drawing them."""

from dataclasses import replace
from itertools import zip_longest

from ..analysis.checks import CHECKS
from ..analysis.checks.check import Check
from ..analysis.checks.cracks import CRACK
from ..analysis.checks.position import POSITION, SCREEN
from ..analysis.checks.uv import UV
from ..analysis.figures import ObjectFigures
from ..analysis.report import Analysis, Report
from ..model.job import Job, Progress
from ..model.options.view import Framing
from ..reports.html.report import HeatMap
from ..views.mode import Inputs
from ..views.modes import MODES
from ..views.options import ViewOptions
from .rendering import draw

_MOST = 6
_SIZE = (480, 400)


def heat_maps(analysis: Analysis) -> Job[list[HeatMap]]:
    worst, drawn = _worst(analysis.report), []
    for done, (figures, check) in enumerate(worst):
        yield Progress("Drawing", done, len(worst))
        drawn.append(_heat_map(analysis, figures, check))
    return drawn


def _worst(report: Report) -> list[tuple[ObjectFigures, Check]]:
    """Those furthest over a limit, then the worst in position, UV and cracks by turns. No geometry shows twice."""

    def ranked(check: Check) -> list[tuple[ObjectFigures, Check]]:
        erring = (figures for figures in report.objects if figures.of(check))
        return [(figures, check) for figures in sorted(erring, key=lambda f: -(f.of(check) or 0))]

    by_name = {figures.name: figures for figures in report.objects}
    failing = [(by_name[p.object], CHECKS[p.check]) for p in report.problems if p.object and p.check in CHECKS]
    turns = [
        chosen for turn in zip_longest(ranked(POSITION), ranked(UV), ranked(CRACK)[:1]) for chosen in turn if chosen
    ]
    distinct: dict[object, tuple[ObjectFigures, Check]] = {}
    for figures, check in (*failing, *turns):
        distinct.setdefault((figures.shares_geometry_with or figures.name, check), (figures, check))
    return list(distinct.values())[:_MOST]


def _heat_map(analysis: Analysis, figures: ObjectFigures, check: Check) -> HeatMap:
    parts = tuple(part for part in analysis.parts if part.packed.part.object == figures.name)
    placements = {}
    for measured in parts:
        part, errors = measured.packed.part, measured.errors.get(check)
        placements[part.key] = replace(part, matrices=part.matrices[errors.instance if errors else 0, None])
    if len(parts) > 1 and any(len(measured.packed.part.matrices) > 1 for measured in parts):
        # One instance of each mesh of a scatter would be specks far apart.
        worst = max(parts, key=lambda p: p.errors[check].values.max() if check in p.errors else -1).packed.part.key
        placements = {worst: placements[worst]}

    over = any((p.object, p.check) == (figures.name, check.key) for p in analysis.report.problems)
    alone = replace(analysis, parts=parts, report=replace(analysis.report, totals=figures))  # the legend reads these
    # An object is framed alone, so pixels from that view would not be those that were measured.
    view = ViewOptions(mode=(POSITION if check is SCREEN else check).mode)
    pixels = draw(MODES[view.mode].picture(Inputs(alone, placements, view)), None, Framing(size=_SIZE))
    return HeatMap(figures.name, check, figures.of(check) or 0.0, over, pixels)
