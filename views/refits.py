"""What each refit mode shows of one simulated frame."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ..analysis.report import Analysis
from ..gpu_draw import colors
from ..gpu_draw.picture import Item, Legend, Marks, Picture
from ..model.arrays import Floats, bounds, length, transformed
from ..model.motion import Group
from ..model.options.view import ViewOptions
from ..model.units import DISTANCE, NUMBER, PIXELS, figure
from ..refit.importance import Tier
from ..refit.statistics import Simulation
from .packing import Placements

_TIERS = {
    Tier.OWN: (colors.OVER, "The player's own"),
    Tier.PINNED: (colors.PURPLE, "Pinned"),
    Tier.NEAR: (colors.YELLOW, "Near"),
    Tier.LARGE: (colors.ORANGE, "Large on screen"),
    Tier.SHADOW: (colors.VERMILION, "Shadow in view"),
    Tier.MID: (colors.GREEN, "Mid range"),
    Tier.FAR: (colors.BLUE, "Far"),
}
_MOST_SWATCHES = 6


def refit_picture(
    analysis: Analysis, placements: Placements, options: ViewOptions, simulation: Simulation, scene_frame: float
) -> Picture:
    """Depends on the frame alone, not on how it was reached. What is not a group is drawn grey, as it stands."""
    frame = simulation.motion.frame_at(scene_frame)
    standing = [
        Item(part, measured.packed.mesh, plain=True)
        for measured in analysis.parts
        if (part := placements.get(measured.packed.part.key))
    ]
    items = simulated_items(standing, options.mode, simulation, frame)
    legend = _legend(options, simulation, frame)
    lines = tuple(_bands(simulation, frame)) if options.mode == "importance" else ()
    return Picture(items, options, replace(legend, notes=(*legend.notes, frame_note(simulation, frame))), lines=lines)


def simulated_items(items: Iterable[Item], mode: str, simulation: Simulation, frame: int) -> tuple[Item, ...]:
    """With an item for each group, as the simulation has it in this frame."""
    groups: dict[tuple[str, str], list[int]] = {}
    for index, group in enumerate(simulation.motion.groups):
        groups.setdefault((group.object, group.rig.object), []).append(index)
    simulated: list[Item] = []
    for item in items:
        indices = groups.get((item.part.object, item.part.rig.object)) if item.part.rig else None
        simulated.extend(_group_items(item, indices, mode, simulation, frame) if indices else [item])
    return tuple(simulated)


def frame_note(simulation: Simulation, frame: int) -> str:
    return f"Engine frame {frame}: {simulation.frames.refits[frame]} of {simulation.totals.groups} groups refitted"


def group_sphere(group: Group, frame: int) -> tuple[Floats, float]:
    """The centre and radius, in world metres, of a sphere about the group as it is posed."""
    assert group.mesh.skin
    low, high = bounds(
        transformed(group.matrices[frame], group.mesh.skin.deform(group.mesh.positions, group.palette(frame)))
    )
    return (low + high) / 2, float(length(high - low)) / 2


def _group_items(item: Item, indices: list[int], mode: str, simulation: Simulation, frame: int) -> Iterator[Item]:
    schedule = simulation.schedule
    for index in indices:
        group, staleness = simulation.motion.groups[index], int(schedule.staleness[frame, index])
        tints = {
            "staleness": colors.ramp(staleness / _oldest(simulation)),
            "importance": _TIERS[Tier(schedule.tiers[frame, index])][0],
        }
        if group.visible[frame]:
            yield replace(
                item,
                part=replace(item.part, matrices=group.matrices[frame, None], palette=group.palette(frame)),
                plain=item.plain and mode != "stale-error",
                tint=tints.get(mode),
                snapshot=group.palette(frame - staleness),
                pixels_per_metre=float(schedule.pixels_per_metre[frame, index]),
            )


def _legend(options: ViewOptions, simulation: Simulation, frame: int) -> Legend:
    totals, oldest = simulation.totals, _oldest(simulation)
    if options.mode == "staleness":
        if oldest >= _MOST_SWATCHES:
            return Legend("Frames behind", oldest, NUMBER)
        labels = ["Refitted in this frame", *(f"{age} behind" for age in range(1, oldest + 1))]
        return Legend("Staleness", swatches=tuple((colors.ramp(age / oldest), text) for age, text in enumerate(labels)))
    if options.mode == "stale-ghost":
        notes = (f"Lag drawn {figure(options.exaggeration)} times larger",) if options.exaggeration != 1 else ()
        swatches = ((colors.GREY, "Current pose"), (colors.PURPLE, "The snapshot that rays see"))
        return Legend("Stale ghost", swatches=swatches, notes=notes)
    if options.mode == "stale-error":
        if options.scale == "budget" and simulation.options.max_error_px:
            return Legend(
                "Stale error, up to the pixel limit", simulation.options.max_error_px, PIXELS, shows_over=True
            )
        return Legend("Stale error", totals.max_error_px or totals.max_bound_px or 0.0, PIXELS)
    present = np.unique(simulation.schedule.tiers[frame]).tolist()
    bands = f"Bands at {DISTANCE.show(simulation.options.near_m)} and {DISTANCE.show(simulation.options.far_m)}"
    return Legend("Importance", swatches=tuple(_TIERS[Tier(tier)] for tier in present), notes=(bands,))


def _oldest(simulation: Simulation) -> int:
    return max(simulation.totals.max_staleness_frames, 1)


def _bands(simulation: Simulation, frame: int) -> Iterator[Marks]:
    """Circles around the camera, at the level of the lowest avatar."""
    motion = simulation.motion
    ground = min((group.matrices[frame, 2, 3] for group in motion.groups), default=0.0)
    centre = (*motion.cameras[frame].position[:2], ground)
    angles = np.linspace(0, 2 * np.pi, 257).repeat(2)[1:-1]
    circle = np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)])
    for radius, tier in ((simulation.options.near_m, Tier.NEAR), (simulation.options.far_m, Tier.MID)):
        yield Marks(centre + radius * circle, _TIERS[tier][0])
