"""Choosing the objects that a page shows, and drawing them."""

from dataclasses import replace
from itertools import zip_longest

from ..analysis.checks.measures import CRACK, POSITION, SCREEN, UV, Measure
from ..analysis.figures import ObjectFigures
from ..analysis.report import Analysis, Report
from ..analysis.settings import Settings
from ..model.job import Job, Progress
from ..model.options.view import Framing, ViewOptions
from ..reports.html.report import HeatMap
from ..views.packing import HEAT_MEASURES, packing_picture
from .rendering import draw

_MOST = 6
_SIZE = (480, 400)
# An object is framed alone, so pixels from that view would not be those that were measured.
_MODES = {measure: mode for mode, measure in HEAT_MEASURES.items() if measure is not SCREEN}
_SHOWN_BY = {
    **{f"max_{measure.key}": measure for measure in (*_MODES, CRACK)},
    **dict.fromkeys(("max_screen_error_px", "max_posed_error_m"), POSITION),
}


def heat_maps(analysis: Analysis, settings: Settings) -> Job[list[HeatMap]]:
    worst, drawn = _worst(analysis.report), []
    for done, (figures, measure) in enumerate(worst):
        yield Progress("Drawing", done, len(worst))
        drawn.append(_heat_map(analysis, settings, figures, measure))
    return drawn


def _worst(report: Report) -> list[tuple[ObjectFigures, Measure]]:
    """Those furthest over a budget, then the worst in position, UV and cracks by turns. No geometry shows twice."""

    def ranked(measure: Measure) -> list[tuple[ObjectFigures, Measure]]:
        erring = (figures for figures in report.objects if _largest(figures, measure))
        return [(figures, measure) for figures in sorted(erring, key=lambda f: -_largest(f, measure))]

    by_name = {figures.name: figures for figures in report.objects}
    excesses = sorted(report.over_budget, key=lambda excess: excess.limit / excess.value)
    failing = [(by_name[e.object], _SHOWN_BY[e.budget]) for e in excesses if e.object and e.budget in _SHOWN_BY]
    turns = [
        chosen for turn in zip_longest(ranked(POSITION), ranked(UV), ranked(CRACK)[:1]) for chosen in turn if chosen
    ]
    distinct: dict[object, tuple[ObjectFigures, Measure]] = {}
    for figures, measure in (*failing, *turns):
        distinct.setdefault((figures.shares_geometry_with or figures.name, measure), (figures, measure))
    return list(distinct.values())[:_MOST]


def _heat_map(analysis: Analysis, settings: Settings, figures: ObjectFigures, measure: Measure) -> HeatMap:
    parts = tuple(part for part in analysis.parts if part.packed.part.object == figures.name)
    placements = {}
    for measured in parts:
        part, errors = measured.packed.part, measured.errors.get(measure)
        placements[part.key] = replace(part, matrices=part.matrices[errors.instance if errors else 0, None])
    if len(parts) > 1 and any(len(measured.packed.part.matrices) > 1 for measured in parts):
        # One instance of each mesh of a scatter would be specks far apart.
        worst = max(parts, key=lambda p: p.errors[measure].values.max() if measure in p.errors else -1).packed.part.key
        placements = {worst: placements[worst]}

    over = any((e.object, e.budget) == (figures.name, f"max_{measure.key}") for e in analysis.report.over_budget)
    alone = replace(analysis, parts=parts, report=replace(analysis.report, totals=figures))  # the legend reads these
    view = ViewOptions(mode=_MODES.get(measure, "cracks"))
    picture = packing_picture(alone, placements, view, settings.budgets)
    pixels = draw(picture, None, Framing(size=_SIZE))
    return HeatMap(figures.name, measure, _largest(figures, measure), over, pixels)


def _largest(figures: ObjectFigures, measure: Measure) -> float:
    return getattr(figures, f"max_{measure.key}") or 0.0
