"""Making the .glb that a packed asset gives, and adding what playing it shows to the findings."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..encoding.flex.engines import Engine
from ..encoding.parts import PackedPart
from ..gltf.assembly import Assembly
from ..gltf.container import Glb
from ..gltf.levels import LevelPlan
from ..gltf.motion.player import Player
from ..gltf.packing import GLTF
from ..gltf.packing.precision import FLOATS
from ..gltf.secondlife import named_after_nodes, without_lower
from ..gltf.written import Written
from ..model.arrays import FLOAT32_EPSILON
from ..model.asset import Asset, Part
from ..model.job import Job, Progress
from ..model.messages import Notice
from ..model.options.view import ALL_BITS
from .checks.morph import MORPH
from .checks.posed import POSED
from .checks.position import POSITION
from .measuring import MeasuredPart
from .plan import Packer, Packing, choosing, pack, plan_requests, requests_of
from .playback import Replay
from .settings import Settings
from .totals import ContentBytes


@dataclass(frozen=True, kw_only=True)
class Playback:
    """The furthest that a vertex of the file was from Blender's, when it was played. Field names are the JSON keys."""

    max_distance_m: float
    object: str
    clip: str | None  # None with no clip playing
    frame: float | None
    frames: int  # that were played, of all the clips


@dataclass(frozen=True, eq=False)
class PlayedGlb:
    glb: Glb
    sizes: ContentBytes
    draw_calls: int
    playback: Playback
    notices: tuple[Notice, ...]
    stored: Sequence[PackedPart]  # as the file holds them, or those beside it


def play_glb(
    parts: Sequence[MeasuredPart], asset: Asset, settings: Settings, packer: Packer
) -> Job[tuple[list[MeasuredPart], PlayedGlb]]:
    """Without a material table the file has no materials, which changes nothing that is measured."""
    stored: Sequence[PackedPart] = [part.packed for part in parts]
    notices: Sequence[Notice] = ()
    engine = settings.pack.target.engine
    if engine:  # what has been measured is what its importer will make of these floats
        choices = {level.packed.part.key: _floats_for(engine, level) for part in parts for level in part.levels}
        floats = yield from pack_as_floats(asset.parts, settings, packer, choices)
        stored, notices = floats.parts, floats.notices

    yield Progress("Putting the file together", 0, 1)
    distances = {part.packed.part.key: [level.lod.switch_distance_m for level in part.levels] for part in parts}
    level_plan = LevelPlan(distances, in_scene=bool(engine and engine.draws_every_node), share_vertices=not engine)
    levels_apart = settings.pack.target.is_second_life  # in files of their own
    held = [without_lower(packed) for packed in stored] if levels_apart else stored
    assembly = Assembly(asset, settings.pack.compress and not engine, level_plan)
    yield from assembly.add_meshes(held)
    levels = [level for part in parts for level in (part.levels[:1] if levels_apart else part.levels)]
    thinner = assembly.thinner(_room_for_clips_m(levels), settings.fits) if asset.clips else None
    for done, clip in enumerate(asset.clips):
        yield Progress("Storing clips", done, len(asset.clips))
        assembly.add_clip(clip, thinner if settings.fits or clip.between else None)
    yield Progress("Putting the file together", 0, 1)
    glb, sizes = assembly.finish()
    glb = named_after_nodes(glb) if levels_apart else glb

    yield (playing := Progress("Playing the file back", 0, 1))
    replay = Replay(Player(Glb.parse(replace(glb, images=()).content(), *glb.buffers[1:])), asset, assembly.written)
    yield playing
    replay.at_rest()
    yield playing
    for done, clip in enumerate(asset.clips):
        yield Progress("Playing the file back", done, len(asset.clips))
        replay.in_clip(clip)
        if clip.between:
            replay.in_clip(clip.between)
    worst, errors = max(replay.errors.items(), key=lambda item: item[1].figure)
    playback = Playback(
        max_distance_m=errors.figure,
        object=worst.packed.part.object,
        clip=errors.clip,
        frame=errors.frame,
        frames=sum(len(own.frames) for clip in asset.clips for own in (clip, clip.between) if own),
    )
    played = {own: _with_playback(own, each, replay) for own, each in zip(levels, assembly.written, strict=True)}
    parts = [
        replace(played[own], lower=tuple(played.get(level, level) for level in own.lower)) if own.lower else played[own]
        for own in parts
    ]
    by_content = ContentBytes(**sizes | {"other": glb.size - sum(sizes.values())})
    return parts, PlayedGlb(glb, by_content, _draw_calls(glb, assembly.written), playback, tuple(notices), stored)


def pack_as_floats(
    parts: Sequence[Part], settings: Settings, packer: Packer, choices: Mapping[Hashable, dict[str, Any]] = {}
) -> Job[Packing]:
    """For an engine's .glb. `choices` take the place of `FLOATS`, by the key of a level."""
    as_gltf = settings.updated(format=GLTF.name)
    if settings.pack.target.is_second_life:  # which rebuilds a mesh without tangents, and so loses its box
        as_gltf = as_gltf.updated(tangents="always")
    asked = [
        [choosing(own, choices.get(own.part.key, FLOATS)) for own in levels] for levels in requests_of(parts, as_gltf)
    ]
    return (yield from pack(plan_requests(asked, as_gltf, ALL_BITS), packer))


def _draw_calls(glb: Glb, written: Sequence[Written]) -> int:
    """One for each primitive on each node of the finest level of detail. Joined parts and instances share a node."""
    nodes = {node for each in written if not each.packed.part.level for node in each.nodes}
    return sum(len(glb.json["meshes"][glb.json["nodes"][node]["mesh"]]["primitives"]) for node in nodes)


def _floats_for(engine: Engine, level: MeasuredPart) -> dict[str, Any]:
    """An importer drops the influences that it has no room for. A plain loader would leave their weight missing."""
    skin = level.packed.mesh.decoded.skin
    return FLOATS if engine.packs or not skin else FLOATS | {"influences": skin.joints.shape[1]}


def _room_for_clips_m(parts: Sequence[MeasuredPart]) -> float:
    """What the vertices' own errors leave of the posed limit. Where they are over it anyway, its usual share."""
    rooms = []
    for part in parts:
        if part.packed.part.moves or part.packed.part.animated_keys:
            limit = part.settings.limit(POSED) or 0
            used = max(part.errors[check].figure for check in (POSITION, MORPH, POSED) if check in part.errors)
            between_keys = 2 * gap.distance_m if (gap := part.packed.part.key_gap) else 0  # probes miss half a kink
            rooms.append(max(limit - used - between_keys, 0) if used < limit else limit * GLTF.clips_share)
    return min(rooms, default=0)


def _with_playback(part: MeasuredPart, written: Written, replay: Replay) -> MeasuredPart:
    """What never moves has no posed error, unless it is misplaced."""
    played = replay.errors[written]
    rounding = 2 * FLOAT32_EPSILON * np.abs(part.packed.reach_m).max()  # which Blender's scene has too
    in_place = played.figure <= max(part.errors[POSITION].figure, part.settings.limit(POSED) or 0) + rounding
    if in_place and POSED not in part.errors and written not in replay.moved:
        return part
    if part.packed.mesh is not written.packed.mesh:  # an engine's layout has other vertices than the file
        # Even their sources differ, where only one of them has tangents, so they go by Blender's vertices.
        ours, in_file = part.packed.mesh, written.packed.mesh
        by_vertex = np.zeros(in_file.source.blender_vertices.max() + 1, np.float32)
        by_vertex[in_file.original(in_file.source.blender_vertices)] = played.values
        played = replace(played, values=by_vertex[ours.original(ours.source.blender_vertices)])
    return replace(part, played=played)
