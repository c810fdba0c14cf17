"""Making actions of a file's clips. Each waits on a muted NLA track, so the scene keeps the pose that was exported."""

from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np

from ...model.animation.matrices import decompose_motions
from ...model.arrays import Floats
from ...model.job import Job, Progress
from ...model.unpacked import UnpackedClip
from ..animation.actions import SlotAction, add_strip
from ..animation.keys import CONSTANT, LINEAR
from .nodes import Nodes, set_properties

# By path: Blender's property, and its numbers in a transform. Blender has a quaternion's w first.
_PROPERTIES = {
    "translation": ("location", [0, 1, 2]),
    "rotation": ("rotation_quaternion", [6, 3, 4, 5]),
    "scale": ("scale", [7, 8, 9]),
}
_SLIVER = 2e-4  # of a frame: a key that is this near a whole one was on it
_NOISE = 1e-6

# By the object or shape keys that play them, then by data path: the (F or 1, width) values, and whether they jump.
Curves = dict[Any, dict[str, tuple[Floats, bool]]]


def add_actions(
    scene: Any, clips: Sequence[UnpackedClip], nodes: Nodes, keys: Mapping[int, Sequence[Any]]
) -> Job[None]:
    """`keys` has, by node, the shape keys of the meshes that hang there."""
    # An action leaves alone what it has no curve for. So that one clip leaves nothing of itself behind in the next,
    # each sets all that any of them sets in the same object.
    moved, weighed = {node for clip in clips for node in clip.locals}, {key for clip in clips for key in clip.weights}
    own = _curves(UnpackedClip("", np.zeros(1), 1, {}, {}, set(), {}), sorted(moved), sorted(weighed), nodes, keys)
    for done, clip in enumerate(clips):
        yield Progress("Making clips", done, len(clips))
        frames = clip.seconds * scene.render.fps / scene.render.fps_base
        frames = np.where(np.abs(frames - frames.round()) < _SLIVER, frames.round(), frames)
        action = None
        for player, curves in _curves(clip, sorted(clip.locals), list(clip.weights), nodes, keys).items():
            if not action or bpy.app.version < (4, 4):  # before that, an action has only one player
                action = bpy.data.actions.new(clip.name)
                action.use_frame_range, action.frame_start, action.frame_end = True, frames[0], frames[-1]
                set_properties(action, clip.properties)
            slot, fcurves = add_slot(action, player.id_type, player.name)
            for path, (values, stepped) in (own[player] | curves).items():
                _add_curves(fcurves, path, frames, values, stepped)
            track = player.animation_data_create().nla_tracks.new()
            track.name, track.mute = clip.name, True
            add_strip(track, SlotAction(action, slot), frames[0])


def _curves(
    clip: UnpackedClip,
    moved: Sequence[int],
    weighed: Sequence[tuple[int, str]],
    nodes: Nodes,
    keys: Mapping[int, Sequence[Any]],
) -> Curves:
    curves: Curves = {}
    posed = [(node, *each) for node in moved for each in nodes.posed(node, clip.locals)]
    motions = decompose_motions([bases for _, _, bases in posed]) if posed else []
    for (node, target, _), transforms in zip(posed, motions, strict=True):
        own, changes = curves.setdefault(target.id_data, {}), np.ptp(transforms, axis=0) > _NOISE
        for path, (name, columns) in _PROPERTIES.items():
            values = transforms[: None if changes[columns].any() else 1, columns]
            own[target.path_from_id(name)] = values, (node, path) in clip.stepped
    for node, name in weighed:
        for block in filter(None, (each.key_blocks.get(name) for each in keys.get(node, ()))):
            values = clip.weights.get((node, name), np.array([block.value]))
            block.slider_min, block.slider_max = (
                min(block.slider_min, values.min()),
                max(block.slider_max, values.max()),
            )
            own = curves.setdefault(block.id_data, {})
            own[block.path_from_id("value")] = values[:, None], (node, "weight") in clip.stepped
    return curves


def add_slot(action: Any, id_type: str, name: str) -> tuple[Any, Any]:
    """A player's slot in the action, and its curves."""
    if bpy.app.version < (4, 4):
        action.id_root = id_type
        return None, action.fcurves
    if not action.layers:
        action.layers.new("Layer").strips.new(type="KEYFRAME")
    slot = action.slots.new(id_type, name)
    return slot, action.layers[0].strips[0].channelbags.new(slot).fcurves


def _add_curves(fcurves: Any, path: str, frames: Floats, values: Floats, stepped: bool) -> None:
    points = np.empty((len(values), 2), np.float32)
    points[:, 0] = frames[: len(values)]
    kinds = np.full(len(values), CONSTANT if stepped else LINEAR, np.int32)
    for index, points[:, 1] in enumerate(values.T):
        keys = fcurves.new(path, index=index).keyframe_points
        keys.add(len(points))
        keys.foreach_set("co", points.ravel())
        keys.foreach_set("interpolation", kinds)
        keys.handles_recalc()  # the curve's update() would also merge the two keys of a jump
