"""Packing one mesh outside any scene."""

from typing import Any

import numpy as np

from ..encoding.format import Request
from ..encoding.packed import Encoded
from ..model.asset import Part
from ..model.materials import Material, MaterialBinding
from ..model.mesh import Mesh
from ..model.options.view import ALL_BITS, WhatIf
from .formats import FORMATS
from .options import PackOptions


def encode_alone(mesh: Mesh, options: PackOptions, bits: WhatIf = ALL_BITS) -> Encoded[Any]:
    """As if the mesh were a whole scene, one unit to the metre, without textures."""
    slots, colors = range(int(mesh.materials.max()) + 1), tuple((index, index) for index in range(len(mesh.colors)))
    material_bindings = tuple(
        MaterialBinding(slot, None, ((0, 0),) * len(mesh.uvs), frozenset(), colors)
        for slot in np.unique(mesh.materials).tolist()
    )
    part = Part(mesh.name, mesh, (Material(),) * len(slots), np.eye(4)[None], material_bindings=material_bindings)
    chosen = FORMATS[options.encoding.format]
    [spec], _ = chosen.plan([Request(part, options.encoding)], bits)
    return chosen.encode(mesh, spec)
