"""Characters in motion: as Blender deforms them over the scene's range, and their bones in each of their clips."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...model.animation.skin import Clip, Pose, Rig
from ...model.job import Job, Progress
from ...model.messages import InputError
from ..bulk import read_matrices, read_positions
from ..lookup import depsgraph_of, objects_by_name
from ..read.morphs import read_weights
from ..rigs import read_palette
from ..scratch import scratch_scene
from .actions import clear_tracks, clips_of

SAMPLED_FRAMES = 8
_MOST_CLIP_FRAMES = 2000  # a longer clip is sampled evenly
_AT_REST = {"location": (0, 0, 0), "rotation_quaternion": (1, 0, 0, 0), "rotation_euler": (0, 0, 0), "scale": (1, 1, 1)}


def sample_poses(scene: Any, rigs: Sequence[Rig]) -> Job[dict[str, list[Pose]]]:
    """By object name: the pose on show, which may not be keyed, then up to `SAMPLED_FRAMES` others."""
    poses: dict[str, list[Pose]] = {rig.object: [] for rig in rigs}
    if not rigs:
        return poses

    yield Progress("Sampling poses", 0, 1)
    objects = objects_by_name()

    def sample(depsgraph: Any, frame: float, played: Mapping[Rig, Any]) -> None:
        for rig, obj in played.items():
            evaluated, armature = obj.evaluated_get(depsgraph), objects[rig.armature]
            if not evaluated.hide_viewport and _is_deformed(obj, armature):  # Blender leaves what is hidden alone
                positions = read_positions(evaluated.to_mesh())
                evaluated.to_mesh_clear()
                palette = read_palette(rig, evaluated, armature.evaluated_get(depsgraph))
                poses[rig.object].append(Pose(frame, palette, positions, read_weights(obj, depsgraph)))

    sample(depsgraph_of(scene), scene.frame_float, {rig: objects[rig.object] for rig in rigs})
    with scratch_scene(scene) as scratch:
        played = {rig: scratch.playable(objects[rig.object]) for rig in rigs}
        if unposed := {rig: obj for rig, obj in played.items() if not poses[rig.object]}:
            sample(scratch.evaluate(scene.frame_float), scene.frame_float, unposed)
        for frame in sampled_frames(scene):
            sample(scratch.evaluate(frame), frame, played)
    return poses


def sample_clips(scene: Any, armatures: Sequence[str]) -> Job[dict[str, list[Clip]]]:
    """By armature. Those that share their bones, as in a crowd, share one list."""
    objects, by_bones = objects_by_name(), dict[Any, list[Clip]]()
    for armature in (objects[name] for name in armatures):
        if armature.data not in by_bones:
            by_bones[armature.data] = yield from _clips(scene, armature)
    return {name: by_bones[objects[name].data] for name in armatures}


def _clips(scene: Any, armature: Any) -> Job[list[Clip]]:
    """As an engine plays them: a bone that a clip does not move is at rest."""
    actions, clips = clips_of(armature), list[Clip]()
    with scratch_scene(scene) as scratch:
        copy = scratch.copy(armature)
        copy.hide_viewport, animation = False, clear_tracks(copy)
        for path, value in _AT_REST.items():
            copy.pose.bones.foreach_set(path, value * len(copy.pose.bones))
        for name, (action, slot) in actions.items():
            yield Progress("Playing clips", len(clips), len(actions))
            animation.action = action
            if slot:
                animation.action_slot = slot
            start, end = action.frame_range
            frames = np.unique(np.linspace(start, end, min(round(end - start) + 1, _MOST_CLIP_FRAMES)).round())
            poses = [
                read_matrices(copy.evaluated_get(scratch.evaluate(frame)).pose.bones, "matrix")
                for frame in frames.tolist()
            ]
            if not np.isfinite(poses).all():
                raise InputError(f'"{armature.name_full}" has a NaN or infinite pose in "{name}"')
            clips.append(Clip(name, frames, np.array(poses)))
    return clips


def sampled_frames(scene: Any) -> list[float]:
    return np.unique(np.linspace(scene.frame_start, scene.frame_end, SAMPLED_FRAMES).round()).tolist()


def _is_deformed(obj: Any, armature: Any) -> bool:
    """Edit Mode, of either of the two, shows the mesh in bind pose."""
    shown = (modifier.show_in_editmode for modifier in obj.modifiers if modifier.type == "ARMATURE")
    return not armature.data.is_editmode and (not obj.data.is_editmode or any(shown))
