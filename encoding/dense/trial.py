"""What a mesh would decode to, without cutting or packing it: a fit asks this for every candidate that it tries."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from ...model.arrays import Floats
from ...model.mesh import Mesh, cached_on_mesh
from ...model.options.view import ALL_BITS
from ..codecs import octahedral, tangent_angles
from ..format import Attribute, Request
from ..packed import Encoded, as_decoded
from . import attributes as stored
from .encoder import layers_of
from .steps import plan


def quantize(request: Request, attributes: Collection[Attribute]) -> Encoded[Any]:
    """The other attributes are the source's."""
    mesh, ([spec], _) = request.part.mesh, plan([request], ALL_BITS)
    layers, rounded = layers_of(mesh, spec), dict[str, Any]()
    if "position" in attributes:
        rounded["positions"] = _snapped(mesh.positions, spec.position_step)
    if "normal" in attributes or "tangent" in attributes:
        rounded["normals"] = normals = _normals(mesh, spec.normal_scale)
        if "tangent" in attributes and mesh.tangents is not None:
            codes = tangent_angles.encode(mesh.tangents, normals, spec.tangent_scale)
            rounded["tangents"] = tangent_angles.decode(codes, normals, spec.tangent_scale)
    by_kind: dict[str, Any] = {"uvs": {}, "colors": {}, "attributes": {}}
    for (channel, layer), step in zip(layers.items(), spec.layer_steps, strict=True):
        values = layer.values(mesh)
        if layer.kind == "uvs" and "uv" in attributes:
            values = stored.decode_lattice(stored.encode_uvs(mesh, layer.name, step, spec.palettes), step)
        elif layer.kind == "colors" and "color" in attributes:
            values = stored.decode_colors(stored.encode_colors(values, step), step)
        by_kind[layer.kind][channel] = values
    if "weights" in attributes and mesh.skin:
        rounded["skin"] = stored.decode_skin(*stored.encode_skin(mesh.skin, spec.weight_scale), spec.weight_scale)
    if "morph" in attributes and mesh.morphs:
        offsets = np.array([_snapped(each, spec.morph_step) for each in mesh.morphs.positions])
        rounded["morphs"] = replace(mesh.morphs, positions=offsets)
    return as_decoded(replace(mesh, **rounded | by_kind), layers)


def _snapped(values: Floats, step: float) -> Floats:
    return stored.decode_lattice(stored.encode_lattice(values, step), step)


@cached_on_mesh
def _normals(mesh: Mesh, scale: int) -> Floats:
    """Every candidate for the tangents needs them again."""
    return octahedral.decode(octahedral.nearest(mesh.normals, scale).T, scale)
