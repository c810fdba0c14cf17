"""Making Blender's cameras and lamps."""

from typing import Any

import bpy
import numpy as np

from ...model.optics import Lamp, Lens, intensity_per_watt
from ..read.optics import ASPECT, LAMP_TYPES, NO_FAR_PLANE


def build_optics(optics: Lens | Lamp, world_m: Any, metres_per_unit: float) -> Any:
    """The data for an object whose (4, 4) matrix, to world metres, is `world_m`."""
    if isinstance(optics, Lens):
        return _camera(optics, metres_per_unit)
    return _lamp(optics, world_m, metres_per_unit)


def _camera(lens: Lens, metres: float) -> Any:
    data: Any = bpy.data.cameras.new(lens.name)
    data.sensor_fit, data[ASPECT] = "VERTICAL", lens.aspect
    if lens.orthographic:
        data.type, data.ortho_scale = "ORTHO", lens.height / metres
    else:
        data.angle_y = lens.height
    data.clip_start, data.clip_end = lens.near_m / metres, lens.far_m / metres or NO_FAR_PLANE
    return data


def _lamp(lamp: Lamp, world_m: Any, metres: float) -> Any:
    blender_type: Any = next(name for name, kind in LAMP_TYPES.items() if kind == lamp.kind)
    data: Any = bpy.data.lights.new(lamp.name, blender_type)
    data.color, data.energy = lamp.color, lamp.intensity / intensity_per_watt(lamp.kind, lamp.outer_angle, metres)
    if lamp.range_m:
        data.use_custom_distance, data.cutoff_distance = True, lamp.range_m / metres
    if lamp.kind == "spot":
        data.spot_size, data.spot_blend = 2 * lamp.outer_angle, 1 - lamp.inner_angle / (lamp.outer_angle or 1)
    elif lamp.kind == "area":
        scales = np.linalg.norm(world_m[:3, :2], axis=0)
        data.shape, data.spread = "RECTANGLE", 2 * lamp.outer_angle
        data.size, data.size_y = lamp.size_m / np.where(scales > 0, scales, 1)
    return data
