"""Where the camera and some objects are over the scene's frame range."""

from collections.abc import Collection
from typing import Any

import bpy
import numpy as np

from ....model.asset import CameraPath
from ....model.job import Job, Progress
from ...lookup import objects_by_name
from ...scratch import scratch_scene
from .viewpoint import Viewpoint

MOST_SAMPLES = 300  # a longer range is sampled evenly


def sample_path(scene: Any, names: Collection[str]) -> Job[CameraPath | None]:
    """With the moves of the objects of these `names`. None without a camera."""
    count = min(scene.frame_end + 1 - scene.frame_start, MOST_SAMPLES)
    frames = np.linspace(scene.frame_start, scene.frame_end, count).round()
    objects = objects_by_name()
    moving = {name: objects[name] for name in names if _may_move(objects[name])}
    now = np.array([obj.matrix_world for obj in moving.values()]).reshape(-1, 1, 4, 4)
    matrices = np.empty((len(moving), count, 4, 4))

    with scratch_scene(scene) as scratch:
        viewpoint = Viewpoint(scratch, scene, frames)
        empty = bpy.data.meshes.new(".VertPack")
        scratch.owned.append(empty)
        copies = [scratch.copy(obj) for obj in moving.values()]
        for copy in copies:  # only its transform is wanted
            copy.hide_viewport, copy.instance_type = False, "NONE"
            copy.modifiers.clear()
            if copy.type == "MESH":
                copy.data = empty
        for index, frame in enumerate(frames.tolist()):
            yield Progress("Following the camera", index, count)
            depsgraph = scratch.evaluate(frame)
            viewpoint.record(depsgraph, index)
            if not viewpoint.cameras[-1]:
                return None
            for track, copy in zip(matrices, copies, strict=True):
                track[index] = copy.evaluated_get(depsgraph).matrix_world

    moves = np.nan_to_num(matrices) @ np.linalg.pinv(now)
    moves[..., :3, 3] *= scene.unit_settings.scale_length
    return CameraPath(tuple(filter(None, viewpoint.cameras)), dict(zip(moving, moves, strict=True)))


def _may_move(obj: Any) -> bool:
    return bool(obj.animation_data or obj.constraints or (obj.parent and _may_move(obj.parent)))
