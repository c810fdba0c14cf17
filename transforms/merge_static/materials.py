"""Giving each part the first of the materials that differ only in their names."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...model.asset import Part
from ...model.cache import Cache
from ...model.materials import Material
from ...model.mesh import Mesh


def share_materials(part: Part, first_equal: Mapping[str, Material], cache: Cache) -> Part:
    """Slots that then have the same material become one."""
    materials = tuple(first_equal.get(own.name, own) for own in part.materials)
    slots = list(range(len(materials)))
    first_slots: dict[str, int] = {}
    for slot in part.mesh.material_slots:
        slots[slot] = first_slots.setdefault(materials[slot].name, slot)

    def in_fewer_slots(mesh: Mesh) -> Mesh:
        if slots == list(range(len(materials))):
            return mesh
        key = "fewer slots", mesh.name, mesh.digest, mesh.usage, *slots
        return cache.get(key, lambda: replace(mesh, materials=np.array(slots, mesh.materials.dtype)[mesh.materials]))

    return replace(
        part,
        materials=materials,
        mesh=in_fewer_slots(part.mesh),
        morphed=part.morphed and in_fewer_slots(part.morphed),
        lower=tuple(share_materials(level, first_equal, cache) for level in part.lower),
    )
