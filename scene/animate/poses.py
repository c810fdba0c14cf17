"""Skinned objects as Blender itself deforms them, at frames spread over the scene's range."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...model.job import Job, Progress
from ...model.skin import Pose, Rig
from ..bulk import read_positions
from ..lookup import depsgraph_of, objects_by_name
from ..rigs import read_palette
from ..scratch import scratch_scene

SAMPLED_FRAMES = 8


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
                poses[rig.object].append(Pose(frame, palette, positions))

    sample(depsgraph_of(scene), scene.frame_float, {rig: objects[rig.object] for rig in rigs})
    with scratch_scene(scene) as scratch:
        played = {rig: scratch.playable(objects[rig.object]) for rig in rigs}
        if unposed := {rig: obj for rig, obj in played.items() if not poses[rig.object]}:
            sample(scratch.evaluate(scene.frame_float), scene.frame_float, unposed)
        for frame in sampled_frames(scene):
            sample(scratch.evaluate(frame), frame, played)
    return poses


def sampled_frames(scene: Any) -> list[float]:
    return np.unique(np.linspace(scene.frame_start, scene.frame_end, SAMPLED_FRAMES).round()).tolist()


def _is_deformed(obj: Any, armature: Any) -> bool:
    """Edit Mode, of either of the two, shows the mesh in bind pose."""
    shown = (modifier.show_in_editmode for modifier in obj.modifiers if modifier.type == "ARMATURE")
    return not armature.data.is_editmode and (not obj.data.is_editmode or any(shown))
