"""Choosing the objects that a page shows whole, and drawing their heat maps."""

from dataclasses import fields, replace
from itertools import zip_longest

import numpy as np

from ..analysis.checks import CHECKS
from ..analysis.checks.check import Check
from ..analysis.checks.position import POSITION, SCREEN
from ..analysis.checks.uv import UV
from ..analysis.figures import Figures, ObjectFigures
from ..analysis.report import Report
from ..analysis.secondlife.weight import DownloadLevel
from ..analysis.totals import Totals
from ..analysis.verify import Analysis
from ..gpu_draw import colors
from ..gpu_draw.picture import Marks
from ..model.arrays import Floats, Ints, length
from ..model.camera import Camera
from ..model.job import Job, Progress
from ..model.options.view import Framing
from ..reports.html.pictures import HeatMap
from ..views.levels import AT_SWITCH
from ..views.mode import Inputs
from ..views.modes import MODES
from ..views.options import ViewOptions
from ..views.picking import worst_vertex
from .rendering import draw, overview, world_points

_MOST = 4
_SIZE = (400, 360)
_PAIR_SIZE = (800, 520)
_LEGEND = 0.5  # the room that is kept for it under an object, beside that object's height


def heat_maps(analysis: Analysis) -> Job[list[HeatMap]]:
    worst, drawn = _worst(analysis.report), []
    for done, (figures, check) in enumerate(worst):
        yield Progress("Drawing", done, len(worst))
        drawn.append(_heat_map(analysis, figures, check))
    return drawn


def viewer_levels(analysis: Analysis) -> Job[dict[DownloadLevel, Ints]]:
    """Each of Second Life's lower levels where it looks worst, unless it is the same mesh as a finer one."""
    firsts = {(own.object, own.triangles): own for own in reversed(analysis.report.totals.download_levels)}
    levels = [own for own in reversed(firsts.values()) if own.level]
    placements, drawn = {part.packed.part.key: part.packed.part for part in analysis.parts}, {}
    for done, level in enumerate(levels):
        yield Progress("Drawing levels", done, len(levels))
        inputs = Inputs(analysis, placements, ViewOptions(level=level.level), subject=level.object)
        drawn[level] = draw(AT_SWITCH.picture(inputs), None, Framing(size=_PAIR_SIZE))
    return drawn


def _worst(report: Report) -> list[tuple[ObjectFigures, Check]]:
    """Those furthest over a limit, then the worst in position and UV by turns. No geometry shows twice."""

    def ranked(check: Check) -> list[tuple[ObjectFigures, Check]]:
        erring = (figures for figures in report.objects if figures.of(check))
        return [(figures, check) for figures in sorted(erring, key=lambda f: -(f.of(check) or 0))]

    by_name = {figures.name: figures for figures in report.objects}
    failing = [(by_name[p.object], CHECKS[p.check]) for p in report.problems if p.object and p.check in CHECKS]
    turns = [chosen for turn in zip_longest(ranked(POSITION), ranked(UV)) for chosen in turn if chosen]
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

    totals = Totals(**{own.name: getattr(figures, own.name) for own in fields(Figures)})  # the legend reads these
    alone = replace(analysis, parts=parts, report=replace(analysis.report, totals=totals))
    levels = (level for part in parts for level in part.levels if check in level.judged)
    worst_level = max(levels, key=lambda level: level.judged[check].severity)
    # An object is framed alone, so pixels from that view would not be those that were measured.
    view = ViewOptions(mode=(POSITION if check is SCREEN else check).mode, level=worst_level.packed.part.level)
    picture = MODES[view.mode].picture(Inputs(alone, placements, view))
    camera = _above_the_legend(_bulk(world_points(picture.items)))
    drawn = {item.part.key: item.part for item in picture.items}
    if (found := worst_vertex(alone, check, figures.name)) and found[0].key in drawn:
        position, _ = found[0].locate(drawn[found[0].key])
        picture = replace(picture, dots=(*picture.dots, Marks(position[None], colors.WHITE)))
    judged = worst_level.judged[check]
    return HeatMap(figures.name, check, judged.value, judged.limit, draw(picture, camera, Framing()))


def _above_the_legend(points: Floats) -> Camera:
    up = overview(points, _SIZE).matrix[:3, 1]
    return overview(np.vstack([points, points - _LEGEND * np.ptp(points @ up) * up]), _SIZE)


def _bulk(points: Floats) -> Floats:
    """Without the strays, which would leave the rest a speck."""
    distances = length(points - np.median(points, axis=0))
    return points[distances <= 4 * np.quantile(distances, 0.9)]
