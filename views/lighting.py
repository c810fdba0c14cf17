"""What the shadow, probe and ray modes show."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..analysis.memory.account import blas_part
from ..analysis.report import Analysis
from ..analysis.settings import Settings
from ..gpu_draw.lighting import DARKER, LIGHTER
from ..gpu_draw.picture import Item, Picture, Setting
from ..model.arrays import Floats, bounds, length
from ..model.lights import Lights
from ..model.messages import counted
from ..model.options.view import RAY_MODES, ViewOptions
from ..refit.bvh import box_corners, placed_corners
from ..refit.statistics import Simulation
from .packing import Placements, packing_picture
from .refits import frame_note, simulated_items

_TITLES = {
    "shadow": "Shadow map from packed data",
    "probe": "Probe captured from packed data",
    "ray-shadow": "Ray-traced shadows",
    "ray-reflection": "Ray-traced reflections",
}
_LOWEST = 16  # instances whose vertices are searched for the floor


def lighting_picture(
    analysis: Analysis,
    placements: Placements,
    options: ViewOptions,
    lights: Lights,
    settings: Settings,
    simulation: Simulation | None,
    scene_frame: float,
) -> Picture:
    """`settings` choose the level of detail that rays see. Without a simulation, they see every pose as it is."""
    picture = packing_picture(analysis, placements, options, settings.budgets)
    items, notes = picture.items, [*picture.legend.notes, *_light_notes(options, lights)]
    if options.mode in RAY_MODES:
        levels = {measured.packed.part.key: blas_part(measured.packed, settings) for measured in analysis.parts}
        items = tuple(replace(item, traced=levels[item.part.key]) for item in items)
        if lower := sum(item.traced_mesh is not item.mesh for item in items):
            notes.append(f"Rays see a lower level of {counted(lower, 'mesh', 'meshes')}")
        if simulation and simulation.groups and not options.cluster_boxes:
            first, last = simulation.motion.scene_frames[[0, -1]]
            if first <= scene_frame < last + 1:
                frame = simulation.motion.frame_at(scene_frame)
                items = simulated_items(items, options.mode, simulation, frame)
                notes.append(frame_note(simulation, frame))
            else:
                notes.append("Nothing lags outside the simulated frames")
        elif any(item.part.palette is not None for item in items):
            notes.append("Nothing lags until you press Simulate, under Refits")

    baseline = "every-frame refits" if options.mode in RAY_MODES else "the source"
    shown = {"baseline": f"Showing the baseline: {baseline}", "split": f"Left of the line: {baseline}"}
    notes += [shown[options.ab]] if options.ab in shown else []
    swatches = ((DARKER, f"Darker than with {baseline}"), (LIGHTER, "Lighter")) if options.ab == "difference" else ()
    legend = replace(picture.legend, title=_TITLES[options.mode], swatches=swatches, notes=tuple(notes))
    lights = replace(lights, probe=options.probe_position or lights.probe)
    return Picture(items, options, legend, setting=_setting(items, options, lights) if items else None)


def _light_notes(options: ViewOptions, lights: Lights) -> Iterator[str]:
    yield f"Sun: {lights.sun_object or 'a default one'}"
    if options.mode == "probe":
        place = "the given position" if options.probe_position else lights.probe_object or "the 3D cursor"
        yield f"Captured at {place}"


def _setting(items: Sequence[Item], options: ViewOptions, lights: Lights) -> Setting:
    low, high = bounds(np.concatenate([_posed_corners(item, options.exaggeration).reshape(-1, 3) for item in items]))
    floor = (*(low + high)[:2] / 2, _lowest_m(items), float(length(high - low))) if options.floor else None
    return Setting(lights, box_corners(np.array([low, high])), floor)


def _posed_corners(item: Item, exaggeration: float) -> Floats:
    """(instances, 8, 3). A skinned vertex is a blend of where the joints would put it, so it lies in their boxes."""
    box = np.array(bounds(item.mesh.decoded.positions))
    if exaggeration != 1:
        box += exaggeration * np.abs(item.mesh.displacement).max() * np.array([[-1], [1]])
    if item.part.palette is not None:
        box = np.array(bounds(placed_corners(box, item.part.palette).reshape(-1, 3)))
    return placed_corners(box, item.part.matrices)


def _lowest_m(items: Sequence[Item]) -> float:
    """In bind pose, so that the floor does not jump with a dancer. The lowest boxes say where to look."""
    candidates = []
    for item in items:
        positions, matrices = item.mesh.decoded.positions, item.part.matrices
        bottoms = placed_corners(np.array(bounds(positions)), matrices)[..., 2].min(axis=1)
        candidates += [(bottoms[i], positions, matrices[i, 2]) for i in np.argsort(bottoms)[:_LOWEST]]
    candidates.sort(key=lambda candidate: candidate[0])
    return min(float((positions @ row[:3]).min() + row[3]) for _, positions, row in candidates[:_LOWEST])
