"""The modes that show levels of detail."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from ..analysis.checks.check import PIXEL_M
from ..analysis.checks.departure import SURFACE
from ..analysis.measuring import MeasuredPart
from ..analysis.secondlife.uploads import Upload
from ..analysis.secondlife.viewer import LEVELS
from ..gpu_draw import colors
from ..gpu_draw.picture import FromAfar, Item, Legend, Look, Picture, View
from ..model.arrays import Ints, bounds, length, transformed
from ..model.asset import Part
from ..model.levels import ranges_m
from ..model.messages import counted
from ..model.units import DISTANCE, LENGTH
from .mode import Inputs, Mode
from .packing import shaded

LEVEL_COLORS = (colors.GREY, colors.GREEN, colors.YELLOW, colors.PURPLE)  # by level
_NO_LEVELS = "No mesh has LODs: set Make Levels, or name some objects X_LOD1 and so on"


def subject_of(parts: Sequence[MeasuredPart], name: str | None) -> MeasuredPart | None:
    """Of the parts with levels, that of the object with this name, or else the one with the most triangles."""

    def rank(part: MeasuredPart) -> tuple[bool, int]:
        return any(level.packed.part.object == name for level in part.levels), part.lod.triangles

    return max((part for part in parts if part.lower), key=rank, default=None)


def _drawn(inputs: Inputs) -> list[tuple[MeasuredPart, Part]]:
    """Each part, and where it stands now."""
    pairs = ((measured, inputs.placements.get(measured.packed.part.key)) for measured in inputs.analysis.parts)
    return [(measured, placed) for measured, placed in pairs if placed]


def _item(measured: MeasuredPart, placed: Part, level: int, instances: Any = slice(None), **more: Any) -> Item:
    """A part with fewer levels stays at its last."""
    level = min(level, len(measured.lower))
    part = replace(
        placed.levels[level], object=placed.object, matrices=placed.matrices[instances], weights=placed.weights
    )
    return Item(part, measured.levels[level].packed.mesh, measured.settings.memory.preskin_bytes, **more)


def _without_levels(inputs: Inputs) -> Picture:
    picture = shaded(inputs)
    return replace(picture, legend=replace(picture.legend, notes=(*picture.legend.notes, _NO_LEVELS)))


def _triangles(items: Sequence[Item]) -> str:
    return counted(sum(len(item.part.matrices) * len(item.mesh.source.triangles) for item in items), "triangle")


def _picked_level(inputs: Inputs) -> int:
    return min(inputs.options.level, max((len(part.lower) for part in inputs.analysis.parts), default=0))


def _one_level(inputs: Inputs) -> Picture:
    if not any(part.lower for part in inputs.analysis.parts):
        return _without_levels(inputs)
    level = _picked_level(inputs)
    items = tuple(_item(measured, placed, level) for measured, placed in _drawn(inputs))
    return inputs.of_packing(items, Legend(f"LOD {level}: {_triangles(items)}"))


def side_by_side(measured: MeasuredPart) -> Picture:
    """The levels of a part's first instance in a row along X, with what each costs and from where it can be used."""
    part, items, notes = measured.packed.part, [], []
    width_m = 1.2 * np.ptp(transformed(part.matrices[0], part.mesh.positions)[:, 0])
    for number, lod in enumerate(level.lod for level in measured.levels):
        matrices = part.matrices[:1].copy()
        matrices[:, 0, 3] += number * width_m
        items.append(_item(measured, replace(part, matrices=matrices), number))
        error = f"up to {LENGTH.show(lod.max_distance_m)} off, from {DISTANCE.show(lod.switch_distance_m)}"
        notes.append(f"LOD {number}: {counted(lod.triangles, 'triangle')}" + (f", {error}" if number else ""))
    return Picture(tuple(items), Look(), Legend(f"The LODs of {part.object}", notes=tuple(notes)))


def _surface_distance(inputs: Inputs) -> Picture:
    items = []
    for measured, placed in _drawn(inputs):
        level = min(inputs.options.level, len(measured.lower))
        errors = measured.levels[level].errors.get(SURFACE)
        items.append(_item(measured, placed, level, values=errors and errors.values, plain=not errors))
    worst = max((float(item.values.max()) for item in items if item.values is not None), default=None)
    budget = getattr(inputs.analysis.settings.budgets, SURFACE.budget) if inputs.options.scale != "auto" else None
    title = f"Distance of LOD {_picked_level(inputs)} from the source" + (", up to the budget" if budget else "")
    legend = Legend(title, budget or worst, LENGTH, shows_over=bool(budget))
    return inputs.of_packing(tuple(items), legend, "it has the source's own triangles", shading="values")


def _at_switch(inputs: Inputs) -> Picture:
    placed_by_part = dict(_drawn(inputs))
    if not (measured := subject_of(list(placed_by_part), inputs.subject)):
        return _without_levels(inputs)
    placed, level = placed_by_part[measured], min(inputs.options.level, len(measured.lower))
    largest, lod = placed.stretch.argmax(keepdims=True), measured.levels[level].lod
    source = _item(measured, placed, 0, largest)
    points = transformed(source.part.matrices[0], source.mesh.source.posed(placed.palette, placed.weights))
    centre_m = np.mean(bounds(points), axis=0)
    radius_m = max(float(length(points - centre_m).max()), 1e-6)
    nearest_m = lod.switch_distance_m if level else measured.settings.verdict.closest_view_m
    name, distance_m, shown_m = f"LOD {level}", nearest_m + radius_m, nearest_m
    if level and measured.settings.pack.target.is_second_life:  # whose viewer decides, and measures to the centre
        upload = Upload(placed)
        name = LEVELS[upload.levels.index(level)]
        distance_m = shown_m = float(upload.begins_m[largest[0], level])
    legend = Legend(
        f"{placed.object}, {name}, from {DISTANCE.show(shown_m)} away",
        notes=(
            f"{lod.triangles:,} of {counted(measured.lod.triangles, 'triangle')}",
            "In the pixels of a 1080-line screen",
        ),
    )
    afar = FromAfar(source, centre_m, radius_m, distance_m, 1 / PIXEL_M)
    look = Look(split=0.5, sides=("Source", name))
    return Picture((_item(measured, placed, level, largest),), look, legend, from_afar=afar)


def _by_distance(inputs: Inputs) -> Picture:
    if not any(part.lower for part in inputs.analysis.parts):
        return _without_levels(inputs)
    drawn, tinted = _drawn(inputs), inputs.options.level_colors
    switches = [_Switches(measured, placed) for measured, placed in drawn]

    @lru_cache(maxsize=1)  # most moves of the camera change no level, and then nothing is uploaded
    def picture(chosen: tuple[bytes, ...]) -> Picture:
        by_level: dict[int, list[Item]] = {}
        for (measured, placed), levels in zip(drawn, (np.frombuffer(own, np.uint8) for own in chosen), strict=True):
            for level in np.unique(levels).tolist():
                item = _item(measured, placed, level, levels == level, tint=LEVEL_COLORS[level] if tinted else None)
                by_level.setdefault(level, []).append(item)
        items = tuple(item for own in by_level.values() for item in own)
        rows = {
            LEVEL_COLORS[
                level
            ]: f"LOD {level}: {counted(sum(len(item.part.matrices) for item in own), 'mesh', 'meshes')}"
            for level, own in sorted(by_level.items())
        }
        title = f"{_triangles(items)} from here, of {inputs.analysis.report.totals.triangles:,}"
        legend = Legend(title, proxies=tuple(rows.items())) if tinted else Legend(title, notes=tuple(rows.values()))
        return inputs.of_packing(items, legend)

    return replace(shaded(inputs), by_view=lambda view: picture(tuple(own.levels(view).tobytes() for own in switches)))


class _Switches:
    """Where the instances of a part change level, as an exported file tells an engine."""

    def __init__(self, measured: MeasuredPart, placed: Part) -> None:
        distances_m = [level.lod.switch_distance_m for level in measured.levels]
        by_viewer = measured.settings.pack.target.is_second_life
        self._begins_m = Upload(placed).begins_m[:, 1:] if by_viewer else ranges_m(placed, distances_m)[:, 1:, 0]
        self._centres_m = placed.matrices[:, :3] @ np.append(np.mean(placed.mesh.box, axis=0), 1)

    def levels(self, view: View) -> Ints:
        """(N,) uint8. An orthographic view counts as the distance from which things are as large."""
        eye = view.eye
        distances_m = length(self._centres_m - eye[:3])[:, None] if eye[3] else 1 / (PIXEL_M * view.focal_px)
        return (distances_m >= self._begins_m).sum(axis=1, dtype=np.uint8)


LEVEL = Mode(
    name="lod",
    title="One LOD",
    help="Every mesh at one level of detail, however close you come",
    group="Levels of Detail",
    picture=_one_level,
    controls=("level",),
    covers_source=False,
)
SURFACE_DISTANCE = replace(
    LEVEL,
    name=SURFACE.mode,
    title=None,
    help=SURFACE.help,
    picture=_surface_distance,
    controls=("level", "scale"),
    check=SURFACE,
)
AT_SWITCH = replace(
    LEVEL,
    name="lod-at-switch",
    title="LOD Beside Source",
    help="A level of detail beside its source, both as a game shows them at the distance where it takes over",
    picture=_at_switch,
)
BY_DISTANCE = replace(
    LEVEL,
    name="lods-by-distance",
    title="LODs by Distance",
    help="Each mesh at the level of detail that an engine would draw from where you stand",
    picture=_by_distance,
    controls=("level_colors",),
)
LEVEL_MODES = (LEVEL, SURFACE_DISTANCE, AT_SWITCH, BY_DISTANCE)
