"""The cameras and lamps that an export holds."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...model.animation.hierarchy import Source
from ...model.optics import Lamp, Lens, intensity_per_watt
from ..node_trees import shader_tree, used_nodes
from .properties import custom_properties

ASPECT = "vertpack_aspect"  # the property of an imported camera that has the aspect ratio of its file
NO_FAR_PLANE = 1e12  # the clip end that stands for none, as in Blender's glTF importer
LAMP_TYPES = {"POINT": "point", "SPOT": "spot", "SUN": "directional", "AREA": "area"}


def with_optics(sources: Mapping[Any, Source], objects: Iterable[Any], depsgraph: Any) -> dict[Any, Source]:
    """`sources`, by object and bone, with the lenses and lamps of these `objects`."""
    found = {obj: optics for obj in objects if (optics := _read_optics(obj, depsgraph))}
    return {**sources, **{(obj, None): replace(sources[obj, None], optics=own) for obj, own in found.items()}}


def _read_optics(obj: Any, depsgraph: Any) -> Lens | Lamp | None:
    if obj.type == "CAMERA" and obj.data.type in ("PERSP", "ORTHO"):
        return _read_lens(obj.evaluated_get(depsgraph).data, depsgraph.scene)
    if obj.type == "LIGHT" and not obj.hide_render:
        return _read_lamp(obj.evaluated_get(depsgraph), depsgraph.scene)
    return None


def _read_lens(data: Any, scene: Any) -> Lens:
    render, metres = scene.render, scene.unit_settings.scale_length
    rendered = render.resolution_x * render.pixel_aspect_x / (render.resolution_y * render.pixel_aspect_y)
    aspect = data.original.get(ASPECT, rendered)
    is_wide = (aspect or rendered) > 1
    fits_width = data.sensor_fit == "HORIZONTAL" or (data.sensor_fit == "AUTO" and is_wide)
    to_height = 1 / (aspect or rendered) if fits_width else 1
    if data.type == "ORTHO":
        height, aspect = data.ortho_scale * to_height * metres, aspect or rendered
    else:
        sensor = data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width
        height = 2 * math.atan(sensor * to_height / data.lens / 2)
    near = data.clip_start * metres
    is_endless = data.type == "PERSP" and data.clip_end >= np.float32(NO_FAR_PLANE)
    far = 0 if is_endless else max(data.clip_end * metres, near * 1.001)  # Blender lets the two planes cross
    return Lens(data.name, data.type == "ORTHO", height, aspect, near, far, custom_properties(data.original))


def _read_lamp(obj: Any, scene: Any) -> Lamp:
    data, metres = obj.data, scene.unit_settings.scale_length
    kind, inner, outer, size = LAMP_TYPES[data.type], 0.0, 0.0, np.zeros(2)
    if kind == "spot":
        outer = data.spot_size / 2
        inner = outer * (1 - data.spot_blend)
    elif kind == "area":
        outer = data.spread / 2
        sides = data.size, data.size_y if data.shape in ("RECTANGLE", "ELLIPSE") else data.size
        size = np.abs(obj.matrix_world.to_scale()[:2]) * sides * metres
    emitted = _emitted(obj, scene)
    brightest = max(emitted.max(), 1)  # glTF's colours end at 1
    watts = data.energy * 2 ** getattr(data, "exposure", 0) * brightest
    if not getattr(data, "normalize", True):
        watts *= data.area(matrix_world=obj.matrix_world)
    return Lamp(
        name=data.name,
        kind=kind,
        color=tuple((emitted / brightest).tolist()),
        intensity=float(watts * intensity_per_watt(kind, outer, metres)),
        range_m=data.cutoff_distance * metres if data.use_custom_distance and kind != "directional" else 0,
        inner_angle=inner,
        outer_angle=outer,
        size_m=tuple(size.tolist()),
        properties=custom_properties(data.original),
    )


def lamp_nodes(data: Any, scene: Any) -> list[Any]:
    """Those that have an effect. Only Cycles heeds a lamp's nodes."""
    return used_nodes(shader_tree(data)) if scene.render.engine == "CYCLES" else []


def _emitted(obj: Any, scene: Any) -> Any:
    """(3,) what multiplies the lamp's power."""
    data = obj.data
    color = np.array(data.color)
    if getattr(data, "use_temperature", False):
        color *= data.temperature_color
    for node in lamp_nodes(data, scene):
        if node.type == "EMISSION":
            color *= np.multiply(node.inputs["Color"].default_value[:3], node.inputs["Strength"].default_value)
    return color.clip(0)
