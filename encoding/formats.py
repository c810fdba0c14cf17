"""The table of formats. A .blend stores a format's position in it, so a new one goes last."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..model.asset import Material, MaterialBinding, Part
from ..model.mesh import Mesh
from ..model.options.view import ALL_BITS, WhatIf
from .cluster.format import CLUSTER
from .dense.format import DENSE
from .flex.format import FLEX
from .format import Format, Request
from .indexed.gltf import GLTF
from .indexed.vertex20 import VERTEX20
from .packed import Encoded

if TYPE_CHECKING:
    from .options import PackOptions

FORMATS: dict[str, Format[Any]] = {entry.name: entry for entry in (VERTEX20, CLUSTER, GLTF, DENSE, FLEX)}


def encode_alone(mesh: Mesh, options: PackOptions, bits: WhatIf = ALL_BITS) -> Encoded[Any]:
    """As if the mesh were a whole scene, one unit to the metre, without textures."""
    slots, colors = range(int(mesh.materials.max()) + 1), tuple((index, index) for index in range(len(mesh.colors)))
    material_bindings = tuple(
        MaterialBinding(slot, None, ((0, 0),) * len(mesh.uvs), frozenset(), colors)
        for slot in np.unique(mesh.materials).tolist()
    )
    part = Part(mesh.name, mesh, (Material(),) * len(slots), np.eye(4)[None], material_bindings=material_bindings)
    chosen = FORMATS[options.format]
    [spec], _ = chosen.plan([Request(part, options)], bits)
    return chosen.encode(mesh, spec)
