"""Blender's cameras."""

from typing import Any

import numpy as np

from ...model.camera import Camera


def read_camera(obj: Any, scene: Any) -> Camera | None:
    """The evaluated camera object `obj` at the scene's output resolution. Blender lets any object be the camera."""
    if obj is None or obj.type != "CAMERA":
        return None
    data, render, metres = obj.data, scene.render, scene.unit_settings.scale_length
    matrix = np.array(obj.matrix_world.normalized())
    matrix[:3, 3] *= metres
    sensor = data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width
    orthographic = data.type == "ORTHO"
    share = render.resolution_percentage / 100
    return Camera(
        matrix=matrix,
        resolution=(max(int(render.resolution_x * share), 1), max(int(render.resolution_y * share), 1)),
        half_extent=(data.ortho_scale * metres if orthographic else sensor / data.lens) / 2,
        fit=data.sensor_fit,
        orthographic=orthographic,
        clip_m=(data.clip_start * metres, data.clip_end * metres),
        shift=(data.shift_x, data.shift_y),
    )
