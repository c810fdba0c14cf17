"""What each packing mode shows of an analysis."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..analysis.checks.measures import NORMAL, POSITION, SCREEN, TANGENT, UV
from ..analysis.figures import MeasuredPart
from ..analysis.report import Analysis
from ..encoding.cluster.format import Clusters
from ..encoding.options import ALL_BITS, Budgets
from ..gpu_draw import colors
from ..gpu_draw.picture import Item, Legend, Marks, Picture, View
from ..model.arrays import Floats, length, transformed
from ..model.messages import counted
from ..model.options.view import ViewOptions
from ..model.stage import Part
from ..model.units import LENGTH, NUMBER, figure

HEAT_MEASURES = {
    "position-error": POSITION,
    "screen-error": SCREEN,
    "normal-error": NORMAL,
    "tangent-error": TANGENT,
    "uv-error": UV,
}
FORMAT_OF_MODE = {"slots": "vertex20", "clusters": "cluster", "cluster-bits": "cluster"}
_DAMAGE_COLORS = (colors.VERMILION, colors.YELLOW, colors.SKY)  # cracks, collapsed, flipped
_MOST_DOTS = 50_000  # of a kind
_PROBES = 4096

Placements = Mapping[Hashable, Part]


def packing_picture(analysis: Analysis, placements: Placements, options: ViewOptions, budgets: Budgets) -> Picture:
    """`placements` say where the analysis's parts stand now; one that has none is not drawn."""
    # Cracks and boxes are found in bind pose, so that is the pose to show them on.
    unposed = options.mode == "cracks" or options.cluster_boxes
    items = tuple(
        Item(
            replace(part, palette=None) if unposed else part, measured.packed.mesh, not _applies(options.mode, measured)
        )
        for measured in analysis.parts
        if (part := placements.get(measured.packed.part.key))
    )
    legend = _legend(analysis, options, budgets)
    notes = [*legend.notes]
    if options.exaggerates_packing:
        notes.append(f"Errors drawn {figure(options.exaggeration)} times larger")
    if options.mode != "cracks" and any(item.plain for item in items):
        notes.append(f"Grey: {_why_grey(options.mode)}")
    bits = analysis.parts[0].packed.recipe.bits if analysis.parts else ALL_BITS
    fewer = [f"{n}-bit {name.removesuffix('_bits')}s".replace("uvs", "UVs") for name, n in vars(bits).items() if n < 16]
    caution = f"What-if, not what is exported: {', '.join(fewer)}" if fewer else None
    dots = _damage(analysis) if options.mode == "cracks" else ()
    probes = _probes(items) if options.mode == "screen-error" and legend.top is None else None
    return Picture(items, options, replace(legend, notes=tuple(notes), caution=caution), dots, probes=probes)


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


def _applies(mode: str, measured: MeasuredPart) -> bool:
    if mode in FORMAT_OF_MODE:
        return measured.packed.recipe.options.format == FORMAT_OF_MODE[mode]
    return mode != "cracks" and (mode not in ("tangent-error", "uv-error") or HEAT_MEASURES[mode] in measured.errors)


def _why_grey(mode: str) -> str:
    if mode in FORMAT_OF_MODE:
        return f"not in the {FORMAT_OF_MODE[mode]} format"
    return "no UV map" if mode == "uv-error" else "clusters store no tangents"


def _legend(analysis: Analysis, options: ViewOptions, budgets: Budgets) -> Legend:
    totals, mode = analysis.report.totals, options.mode
    if measure := HEAT_MEASURES.get(mode):
        title = "Position error on screen" if measure is SCREEN else f"{measure.label} error"
        limit = getattr(budgets, f"max_{measure.key}") if options.scale == "budget" else None
        if limit:
            return Legend(f"{title}, up to the budget", limit, measure.unit, shows_over=True)
        if measure is SCREEN:
            return Legend(title, None, measure.unit, shows_over=True)
        return Legend(title, getattr(totals, f"max_{measure.key}") or 0.0, measure.unit)
    if mode == "cracks":
        cracks = f"Cracks, up to {LENGTH.show(totals.max_crack_m)} wide" if totals.max_crack_m else "No cracks"
        labels = (
            cracks,
            counted(totals.collapsed_triangles, "collapsed triangle"),
            counted(totals.flipped_triangles, "flipped triangle"),
        )
        return Legend("Cracks and damaged triangles", swatches=tuple(zip(_DAMAGE_COLORS, labels, strict=True)))
    if mode == "cluster-bits":
        meshes = (part.packed.mesh.packed for part in analysis.parts)
        top = max((mesh.fields.vertex_bits.max() for mesh in meshes if isinstance(mesh, Clusters)), default=48)
        return Legend("Bits a position (vertex20: 48)", float(top), NUMBER)
    titles = {
        "slots": counted(totals.slots or 0, "slot"),
        "clusters": counted(totals.clusters or 0, "cluster"),
        "difference": f"Difference from the source, amplified {figure(options.gain)} times",
    }
    return Legend(titles.get(mode, "Decoded from packed data"))


def _damage(analysis: Analysis) -> tuple[Marks, ...]:
    cracks = analysis.cracks
    kinds = [[cracks.positions_m[np.argsort(-cracks.widths_m)]], [], []]
    for measured in analysis.parts:
        mesh, matrices = measured.packed.mesh, measured.packed.part.matrices
        for points, triangles in zip(kinds[1:], mesh.damaged[:2], strict=True):
            centres = mesh.decoded.positions[mesh.decoded.triangles[triangles]].mean(axis=1)
            if len(centres):
                points += [transformed(matrix, centres) for matrix in matrices[: 1 + _MOST_DOTS // len(centres)]]
    every = (np.concatenate([np.empty((0, 3)), *points])[:_MOST_DOTS] for points in kinds)
    return tuple(map(Marks, every, _DAMAGE_COLORS))[::-1]


def _probes(items: Sequence[Item]) -> tuple[Floats, Floats]:
    """(N, 3) world positions and (N,) their errors."""
    positions, errors = [np.empty((0, 3))], [np.empty(0)]
    for item in items:
        matrices = item.part.matrices[:: -(-len(item.part.matrices) // 16)]
        every = max(len(item.mesh.positions) * len(items) * len(matrices) // _PROBES, 1)
        positions += [transformed(matrix, item.mesh.positions[::every]) for matrix in matrices]
        errors += [length(item.mesh.displacement[::every] @ matrix[:3, :3].T) for matrix in matrices]
    return np.concatenate(positions), np.concatenate(errors)
