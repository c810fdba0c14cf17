"""The modes that show what the checks found."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..analysis.checks.check import Check
from ..analysis.checks.cracks import CRACK
from ..analysis.checks.findings import common_limit
from ..analysis.checks.position import POSITION, SCREEN
from ..analysis.left_out import missed
from ..analysis.measuring import MeasuredPart
from ..gpu_draw import colors
from ..gpu_draw.picture import Item, Legend, Marks, Picture, View
from ..model.arrays import Floats, length, transformed
from ..model.messages import counted
from ..model.units import LENGTH, NUMBER, TRIANGLES
from .mode import Inputs, Mode

# These two are worked out in the shader, for each instance and from each view. Any other shows the check's own values.
_SHADINGS = {POSITION: "displacement", SCREEN: "screen"}
_MOST_DOTS = 50_000  # of a kind
_PROBES = 4096
_LISTED = 3
_UNMEASURED = "nothing of this kind to measure"


def heat_map(check: Check) -> Mode:
    return Mode(
        name=check.mode,
        help=check.help,
        group="Damage",
        picture=partial(_marked if check.unit is TRIANGLES else _heat_map, check),
        controls=("exaggeration",) if check.unit is TRIANGLES else ("scale", "exaggeration"),
        check=check,
    )


def scaled_to_view(picture: Picture, view: View) -> Picture:
    """Screen error depends on the view, so its automatic scale comes from a fixed sample of the vertices in sight."""
    if picture.probes is None:
        return picture
    positions, errors = picture.probes
    clip = np.pad(positions, ((0, 0), (0, 1)), constant_values=1) @ (view.projection @ view.matrix).T
    seen = (np.abs(clip[:, :3]) < clip[:, 3:]).all(axis=1)
    eye = view.eye
    worst = (errors[seen] * view.focal_px / length(eye[:3] - positions[seen] * eye[3])).max(initial=0) or 1
    decade = 10 ** math.floor(math.log10(worst))
    top = next(step * decade for step in (2, 5, 10, 20) if step * decade >= 1.2 * worst)  # steady while orbiting
    return replace(picture, legend=replace(picture.legend, top=top))


def _heat_map(check: Check, inputs: Inputs) -> Picture:
    title = "Position error on screen" if check is SCREEN else f"{check.label} error"
    judged = [part.judged[check] for part in inputs.analysis.parts if check in part.judged]
    by_limit = inputs.options.scale == "limit" and bool(judged)
    is_whole = all(
        part.judged[check].errors is part.errors[check] for part in inputs.analysis.parts if check in part.judged
    )
    if by_limit and all(own.limit for own in judged) and not (is_whole and common_limit(judged)):
        items = inputs.items(partial(_ratios, check))
        legend = Legend(f"{title}, in multiples of its limit at each place", 1, NUMBER, shows_over=True)
        return inputs.of_packing(items, legend, _UNMEASURED, shading="values")
    items = inputs.items() if check in _SHADINGS else inputs.items(partial(_values, check))
    if by_limit and (limit := min((own.limit for own in judged if own.limit), default=None)):
        legend = Legend(f"{title}, up to its limit", limit, check.unit, shows_over=True)
    elif inputs.options.scale == "budget" and (limit := getattr(inputs.analysis.settings.budgets, check.budget)):
        legend = Legend(f"{title}, up to the budget", limit, check.unit, shows_over=True)
    elif check is SCREEN:
        legend = Legend(title, None, check.unit, shows_over=True)
    else:
        found = (part.errors[check].figure for part in inputs.analysis.parts if check in part.errors)
        legend = Legend(title, max(found, default=0.0), check.unit)
    picture = inputs.of_packing(items, legend, _UNMEASURED, shading=_SHADINGS.get(check, "values"))
    return replace(picture, probes=_probes(items) if legend.top is None else None)


def _values(check: Check, part: MeasuredPart) -> dict[str, Any]:
    return {"values": part.errors[check].values} if check in part.errors else {"plain": True}


def _ratios(check: Check, part: MeasuredPart) -> dict[str, Any]:
    return {"values": part.judged[check].ratios} if check in part.judged else {"plain": True}


def _marked(check: Check, inputs: Inputs) -> Picture:
    count = check.unit.show(inputs.analysis.report.totals.of(check) or 0)
    legend = Legend(check.label, proxies=((colors.VERMILION, count),))
    picture = inputs.of_packing(inputs.items(partial(_values, check)), legend, shading="marked")
    return replace(picture, dots=(_dots(_marks(inputs.analysis.parts, check), colors.VERMILION),))


def _damage(inputs: Inputs) -> Picture:
    def over(part: MeasuredPart) -> dict[str, Any]:
        marked = np.zeros(len(part.packed.mesh.positions), bool)
        for judged in part.over_limit().values():
            marked |= judged.over
        # What is left out is missing everywhere.
        return {"values": marked, "tint": colors.ORANGE if missed(part) and not marked.any() else None}

    items, problems = inputs.items(over), inputs.analysis.report.problems
    proxies = [(colors.VERMILION, "Over its limit")] * any(
        item.values is not None and item.values.any() for item in items
    )
    proxies += [(colors.ORANGE, "Lacks data that it uses")] * any(item.tint for item in items)
    more = [f"and {counted(len(problems) - _LISTED, 'more problem')}"] * (len(problems) > _LISTED)
    notes = (*(problem.message for problem in problems[:_LISTED]), *more)
    legend = Legend("Damage" if problems else "Nothing is over its limit", proxies=tuple(proxies), notes=notes)
    places = (
        place for part in inputs.analysis.parts if part.packed.part.key in inputs.placements for place in _worst(part)
    )
    return replace(inputs.of_packing(items, legend, shading="marked"), dots=(_dots(places, colors.VERMILION),))


def _worst(part: MeasuredPart) -> Iterator[Floats]:
    """Damage between two parts can be too small or too well hidden to see, so its worst place gets a dot."""
    for judged in part.over_limit().values():
        if judged.errors.marks_m is not None:
            yield judged.errors.marks_m[:1]


def _cracks(inputs: Inputs) -> Picture:
    """Cracks are found in bind pose, so that is the pose to show them on."""
    totals, parts = inputs.analysis.report.totals, inputs.analysis.parts
    widest = totals.of(CRACK)
    kinds = {
        colors.VERMILION: (
            f"Cracks, up to {LENGTH.show(widest)} wide" if widest else "No cracks",
            _marks(parts, CRACK),
        ),
        colors.YELLOW: (counted(totals.collapsed_triangles, "collapsed triangle"), _damaged(parts, 0)),
        colors.SKY: (counted(totals.flipped_triangles, "flipped triangle"), _damaged(parts, 1)),
    }
    legend = Legend("Cracks and damaged triangles", proxies=tuple((color, text) for color, (text, _) in kinds.items()))
    picture = inputs.of_packing(inputs.items(lambda _: {"plain": True}, posed=False), legend)
    return replace(picture, dots=tuple(_dots(places, color) for color, (_, places) in reversed(kinds.items())))


def _marks(parts: Sequence[MeasuredPart], check: Check) -> Iterator[Floats]:
    found = sorted((part.errors[check] for part in parts if check in part.errors), key=lambda errors: -errors.figure)
    return (errors.marks_m for errors in found if errors.marks_m is not None)


def _damaged(parts: Sequence[MeasuredPart], kind: int) -> Iterator[Floats]:
    for part in parts:
        mesh, matrices = part.packed.mesh, part.packed.part.matrices
        if len(centres := mesh.decoded.positions[mesh.decoded.triangles[mesh.damaged[kind]]].mean(axis=1)):
            yield from (transformed(matrix, centres) for matrix in matrices[: 1 + _MOST_DOTS // len(centres)])


def _dots(places: Iterable[Floats], color: colors.Color) -> Marks:
    return Marks(np.concatenate([np.empty((0, 3)), *places])[:_MOST_DOTS], color)


def _probes(items: Sequence[Item]) -> tuple[Floats, Floats]:
    """(N, 3) world positions and (N,) their errors."""
    positions, errors = [np.empty((0, 3))], [np.empty(0)]
    for item in items:
        matrices = item.part.matrices[:: -(-len(item.part.matrices) // 16)]
        every = max(len(item.mesh.positions) * len(items) * len(matrices) // _PROBES, 1)
        positions += [transformed(matrix, item.mesh.positions[::every]) for matrix in matrices]
        errors += [length(item.mesh.displacement[::every] @ matrix[:3, :3].T) for matrix in matrices]
    return np.concatenate(positions), np.concatenate(errors)


CRACKS = replace(heat_map(CRACK), picture=_cracks, controls=("exaggeration",), covers_source=False)
DAMAGE = Mode(name="damage", help="All that is over its limit, on a neutral surface", group="Damage", picture=_damage)
