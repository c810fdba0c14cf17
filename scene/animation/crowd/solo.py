"""The poses of armatures that only play one clip: the same bits as playing the scene gives, for far less work.

Such a pose depends on nothing but the moment of the clip. So one copy of the armature is posed on its own, once for
each moment that any of its kind reaches, and without the curves that never change, which are most of an imported
clip and cost Blender as much as the others. Whatever else could move a bone leaves the armature to the plain way.
"""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from ....model.arrays import Floats
from ....model.job import Job, Progress
from ...bulk import read
from ...scratch import Scratch, scratch_scene
from ..actions import SlotAction

_CHANNELS = {"location": 3, "rotation_quaternion": 4, "rotation_euler": 3, "rotation_axis_angle": 4, "scale": 3}
_BEZIER = 2  # the last of the interpolations that stay between their keys and handles
_COMPARED_FRAMES = 3
_MOMENTS_A_STEP = 50


class _Player(NamedTuple):
    armature: Any
    moments: Floats  # (F,) float32, the frame of the clip in each simulated frame


def solo_poses(scene: Any, armatures: Collection[Any], scene_frames: Floats) -> Job[dict[str, Floats]]:
    """By name, for those of `armatures` that allow it: (F, J * 16), each bone's matrix column by column."""
    if scene.render.frame_map_old != scene.render.frame_map_new:
        return {}
    times = np.add(*np.divmod(scene_frames, 1), dtype=np.float32)  # frame and subframe, as Blender adds them
    by_clip: dict[tuple[Any, SlotAction], list[_Player]] = {}
    for armature in filter(_is_self_contained, armatures):
        if playing := _playing(armature.animation_data, times):
            by_clip.setdefault((armature.data, playing[0]), []).append(_Player(armature, playing[1]))

    poses: dict[str, Floats] = {}
    for done, ((_, clip), players) in enumerate(by_clip.items()):
        for alike in _alike(clip, players):
            moments, places = np.unique(np.concatenate([player.moments for player in alike]), return_inverse=True)
            found = yield from _play(scene, alike[0].armature, clip, moments, Progress("Posing", done, len(by_clip)))
            for player, own in zip(alike, places.reshape(len(alike), -1), strict=True):
                poses[player.armature.name_full] = found[own]
    for name in _differing(scene, [a for a in armatures if a.name_full in poses], poses, scene_frames):
        del poses[name]
    return poses


def _is_self_contained(armature: Any) -> bool:
    animation, data = armature.animation_data, armature.data
    if not animation or animation.drivers or animation.use_tweak_mode or data.animation_data or data.is_editmode:
        return False
    return not any(bone.constraints for bone in armature.pose.bones)


def _playing(animation: Any, times: Floats) -> tuple[SlotAction, Floats] | None:
    """The clip and its moments, where one action or one strip plays alone and at full strength."""
    tracks = list(animation.nla_tracks) if animation.use_nla else []
    moments: Floats | None
    if animation.action and not tracks:
        player, moments = animation, times
    elif not animation.action and len(tracks) == 1 and not tracks[0].mute and len(tracks[0].strips) == 1:
        player = tracks[0].strips[0]
        moments = _strip_moments(player, times)
    else:
        return None
    if moments is None or moments.min() < 0:  # a negative moment does not split exactly into frame and subframe
        return None
    return SlotAction.of(player), moments


def _strip_moments(strip: Any, times: Floats) -> Floats | None:
    """In Blender's own float32 steps. None unless the strip is a plain one that covers all `times`."""
    blends = strip.blend_in or strip.blend_out or strip.use_animated_influence or strip.blend_type != "REPLACE"
    warps = strip.use_animated_time or strip.use_reverse or strip.modifiers
    if strip.type != "CLIP" or not strip.action or strip.mute or blends or warps:
        return None
    start, end, scale = np.array([strip.frame_start, strip.frame_end, strip.scale], np.float32)
    first, last = np.array([strip.action_frame_start, strip.action_frame_end], np.float32)
    if not (start <= times[0] and times[-1] < end - 1e-6 and first < last):
        return None
    return first + np.fmod(times - start, (last - first) * scale) / scale


def _alike(clip: SlotAction, players: Sequence[_Player]) -> list[list[_Player]]:
    """Those that agree in all that the clip leaves unkeyed. None do if it moves more than bones."""
    curves, places = clip.curves, _places(players[0].armature)
    if not curves or not all(map(_is_plain, curves)):
        return []
    keyed = [places[key] for curve in curves if (key := (curve.data_path, curve.array_index)) in places]
    alike: dict[object, list[_Player]] = {}
    for player in players:
        unkeyed = np.delete(_values(player.armature), keyed).tobytes()
        bones = tuple((bone.name, bone.rotation_mode) for bone in player.armature.pose.bones)
        alike.setdefault((unkeyed, bones), []).append(player)
    return list(alike.values())


def _is_plain(curve: Any) -> bool:
    moves_bone = curve.data_path.startswith("pose.bones[") and curve.data_path.rpartition(".")[2] in _CHANNELS
    return moves_bone and len(curve.keyframe_points) > 0 and not (curve.mute or (curve.group and curve.group.mute))


def _places(armature: Any) -> dict[tuple[str, int], int]:
    """For each curve's path and index, where its value is in `_values`."""
    paths = [bone.path_from_id() for bone in armature.pose.bones]
    keys = ((f"{path}.{name}", i) for name, width in _CHANNELS.items() for path in paths for i in range(width))
    return {key: place for place, key in enumerate(keys)}


def _values(armature: Any) -> Floats:
    bones = armature.pose.bones
    return np.concatenate([read(bones, name, np.float32, width).ravel() for name, width in _CHANNELS.items()])


def _play(scene: Any, armature: Any, clip: SlotAction, moments: Floats, progress: Progress) -> Job[Floats]:
    poses = np.zeros((len(moments), 16 * len(armature.pose.bones)), np.float32)
    with scratch_scene(scene) as scratch:
        copy, action = _alone(scratch, armature), clip.action.copy()
        scratch.owned.append(action)
        copy.animation_data_clear()
        animation = copy.animation_data_create()
        animation.action = action
        if clip.slot:
            animation.action_slot = action.slots[clip.slot.identifier]
        _settle_constants(copy, SlotAction(action, clip.slot and animation.action_slot).curves)
        for index, moment in enumerate(moments.tolist()):
            if index % _MOMENTS_A_STEP == 0:
                yield progress
            copy.evaluated_get(scratch.evaluate(moment)).pose.bones.foreach_get("matrix", poses[index])
    return poses


def _alone(scratch: Scratch, armature: Any) -> Any:
    copy = scratch.copy(armature)
    copy.parent, copy.hide_viewport = None, False
    copy.constraints.clear()
    return copy


def _settle_constants(armature: Any, curves: Any) -> None:
    """Removes the curves that never change, and leaves their values in the bones."""
    places, values = _places(armature), _values(armature)
    for curve in list(curves):
        place = places.get((curve.data_path, curve.array_index))
        if place is not None and _is_constant(curve):
            values[place] = curve.keyframe_points[0].co.y
            curves.remove(curve)
    bones = armature.pose.bones
    ends = len(bones) * np.cumsum(list(_CHANNELS.values()))
    for name, own in zip(_CHANNELS, np.split(values, ends[:-1]), strict=True):
        bones.foreach_set(name, own)


def _is_constant(curve: Any) -> bool:
    keys = curve.keyframe_points
    heights = (read(keys, name, np.float32, 2)[:, 1] for name in ("co", "handle_left", "handle_right"))
    level = keys[0].co.y
    is_level = not curve.modifiers and all((of == level).all() for of in heights)
    return is_level and read(keys, "interpolation", np.int32).max() <= _BEZIER


def _differing(scene: Any, armatures: Sequence[Any], poses: dict[str, Floats], scene_frames: Floats) -> set[str]:
    """Those that Blender poses otherwise in a few frames, as it does where it fills in a half-keyed rotation."""
    differing = set()
    with scratch_scene(scene) as scratch:
        copies = {armature.name_full: _alone(scratch, armature) for armature in armatures}
        for frame in np.linspace(0, len(scene_frames) - 1, _COMPARED_FRAMES).astype(int).tolist() if copies else ():
            depsgraph = scratch.evaluate(float(scene_frames[frame]))
            for name, copy in copies.items():
                plain = read(copy.evaluated_get(depsgraph).pose.bones, "matrix", np.float32, 16)
                if not np.array_equal(plain.ravel(), poses[name][frame]):
                    differing.add(name)
    return differing
