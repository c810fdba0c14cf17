"""A Blender mesh's UV maps, colours and other attributes, corner by corner."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.messages import InputError
from ..bulk import read

# Attribute type -> the property that holds it, its dtype and its width.
_TYPES = {
    "FLOAT": ("value", np.float32, 1),
    "INT": ("value", np.int32, 1),
    "INT8": ("value", np.int8, 1),
    "BOOLEAN": ("value", np.bool_, 1),
    "FLOAT2": ("vector", np.float32, 2),
    "INT32_2D": ("value", np.int32, 2),
    "FLOAT_VECTOR": ("vector", np.float32, 3),
    "FLOAT_COLOR": ("color", np.float32, 4),
    "BYTE_COLOR": ("color", np.float32, 4),
    "QUATERNION": ("value", np.float32, 4),
}
# Blender's own modelling data, which nobody expects in an engine.
_BUILT_IN = ("position", "material_index", "custom_normal", "rest_position", "uv_seam", "id")
_LARGEST = 1e18  # only uninitialised memory holds more, and its square would overflow a float32
BAKED_PREFIX = "vertpack_"
_BUILT_IN_PREFIXES = (BAKED_PREFIX, ".", "sharp_", "crease_", "bevel_weight_", "freestyle_")


def uv_names(mesh: Any, sampled: Iterable[str] = ()) -> list[str]:
    """Its UV maps, and then the vector attributes among the names that images are `sampled` by."""
    names: list[str] = mesh.uv_layers.keys()
    for name in dict.fromkeys(sampled):
        attribute = mesh.attributes.get(name) if name not in (*names, *_BUILT_IN) else None
        if attribute and attribute.data_type in ("FLOAT2", "FLOAT_VECTOR") and attribute.domain != "EDGE":
            names.append(name)
    return names


def render_uv_name(mesh: Any) -> str:
    """The map that an image samples unless it is given another, whichever is being edited."""
    return next((layer.name for layer in mesh.uv_layers if layer.active_render), "")


def color_names(mesh: Any) -> list[str]:
    colors = mesh.color_attributes
    return sorted(colors.keys(), key=lambda name: name != colors.default_color_name)


def is_custom(name: str) -> bool:
    """Whether an attribute is the user's own, unless it is a UV map or a colour."""
    return name not in _BUILT_IN and not name.startswith(_BUILT_IN_PREFIXES)


def read_layer(mesh: Any, name: str, owner: str, corner_vertices: Ints) -> Floats:
    """(corners, width) float32."""
    attribute = mesh.attributes[name]
    if attribute.data_type not in _TYPES or attribute.domain == "EDGE":
        kind = f"{attribute.domain} {attribute.data_type}".lower()
        raise InputError(f'"{owner}": attribute "{name}" ({kind}) cannot be stored on vertices')
    values = read(attribute.data, *_TYPES[attribute.data_type]).astype(np.float32, copy=False)
    if attribute.domain == "POINT":
        values = values.take(corner_vertices, axis=0)
    elif attribute.domain == "FACE":
        values = np.repeat(values, read(mesh.polygons, "loop_total", np.int32), axis=0)
    require_finite(values, f'value in "{name}"', owner, corner_vertices)
    return values


def require_finite(corner_values: Floats, what: str, owner: str, corner_vertices: Ints) -> None:
    if not (usable := np.abs(corner_values) < _LARGEST).all():
        corner, column = np.argwhere(~usable)[0]
        value = corner_values[corner, column]
        fault = f"an absurd {what}: {value:.3g}" if np.isfinite(value) else f"a NaN or infinite {what}"
        raise InputError(f'"{owner}": vertex {corner_vertices[corner]} has {fault}')
