"""How far UVs have moved, on every map, in texels of the textures that use that map."""

import numpy as np

from ...encoding.parts import PackedPart
from ...model.arrays import length
from ...model.asset import Asset
from ...model.units import TEXELS
from .check import Check, each
from .findings import Errors


def _moved(packed: PackedPart, _asset: Asset) -> Errors | None:
    mesh, by_map = packed.mesh, []
    for name, source, decoded in mesh.layers("uvs"):
        sizes = np.array([material.texels_per_uv(mesh.source, name) for material in packed.part.materials], np.float32)
        by_map.append(length((decoded - source) * (sizes.take(mesh.materials, axis=0) if len(sizes) > 1 else sizes)))
    return Errors(np.max(by_map, axis=0)) if by_map else None


UV = Check(
    key="uv_error_texels",
    label="UV",
    unit=TEXELS,
    mode="uv-error",
    help="How far each UV has moved, in texels",
    symptom="textures shift by up to {}",
    budget_help="The largest UV error allowed",
    suggested=0.5,
    noticeable=lambda _: 0.25,
    measure=each(_moved),
    reads=("uv",),
)
