"""The scene's sun and its reflection probe."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...model.lights import Lights
from ...model.messages import InputError
from ..animation.crowd.avatars import shown_objects


def read_lights(scene: Any, depsgraph: Any) -> Lights:
    """The probe is the active sphere probe, or else the first by name, or else the 3D cursor."""
    probes = [obj for obj in shown_objects(scene) if obj.type == "LIGHT_PROBE" and obj.data.type == "SPHERE"]
    active = depsgraph.view_layer.objects.active
    probe = min(probes, key=lambda obj: (obj != active, obj.name_full), default=None)
    place = _matrix(probe, depsgraph).translation if probe else scene.cursor.location
    lights = Lights(probe=tuple(place * scene.unit_settings.scale_length), probe_object=probe and probe.name_full)
    sun = brightest_sun(scene)
    if sun and (direction := _matrix(sun, depsgraph).col[2].xyz).length:
        return replace(lights, sun=tuple(direction.normalized()), sun_object=sun.name_full)
    return lights


def brightest_sun(scene: Any) -> Any:
    suns = (obj for obj in shown_objects(scene) if obj.type == "LIGHT" and obj.data.type == "SUN")
    return max(suns, key=lambda sun: sun.data.energy, default=None)


def _matrix(obj: Any, depsgraph: Any) -> Any:
    matrix = obj.evaluated_get(depsgraph).matrix_world
    if not np.isfinite(matrix).all():
        raise InputError(f'"{obj.name_full}" has a NaN or infinite transform')
    return matrix
