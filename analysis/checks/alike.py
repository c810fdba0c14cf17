"""Whether two layers look alike, so that it does not matter which of them is drawn."""

import numpy as np

from ...model.arrays import Bools, Floats, Records, angle_deg, length
from ...model.asset import Part
from .color import levels
from .gloss import blur_deg

_TEXELS, _LEVELS = 0.5, 2.0  # by which they may differ


def look_alike(sides: tuple[Part, Part], linear: Floats, probes: Records) -> Bools:
    """(n,) at each probe. `linear` is (2 sides, n, 3, 3), from each mesh to the world."""
    meshes = [part.mesh for part in sides]
    corners = [mesh.triangles[probes["triangles"][:, side]] for side, mesh in enumerate(meshes)]
    slots = [mesh.materials[probes["triangles"][:, side]] for side, mesh in enumerate(meshes)]

    def at(side: int, values: Floats) -> Floats:
        return np.einsum("nc,nci->ni", probes["weights"][:, side], values[corners[side]])

    # An engine may put anything in place of a material, so only one and the same is known to look alike.
    same = np.array(
        [[own.finish.is_plain and own == other for other in sides[1].materials] for own in sides[0].materials]
    )
    alike = same[slots[0], slots[1]]
    if not alike.any():
        return alike
    normals = [_in_world(at(side, mesh.normals), linear[side]) for side, mesh in enumerate(meshes)]
    alike &= angle_deg(*normals) < blur_deg(meshes[0], sides[0].materials)[probes["triangles"][:, 0]]
    for slot in np.unique(slots[0][alike]):
        material, differs = sides[0].materials[slot], np.zeros(len(probes), bool)
        for texture in material.textures:
            upper, lower = (
                at(side, mesh.uvs.get(mesh.uv_map_for(texture.uv_map), mesh.uv)) for side, mesh in enumerate(meshes)
            )
            differs |= length((upper - lower) * np.multiply(texture.size, texture.tiling)) > _TEXELS
        for name in material.layers:
            colors = [mesh.colors.get(name or next(iter(mesh.colors), "")) for mesh in meshes]
            if colors[0] is not None and colors[1] is not None:
                differs |= np.abs(levels(at(0, colors[0])) - levels(at(1, colors[1]))).max(axis=1) > _LEVELS
            elif colors[0] is not colors[1]:
                differs[:] = True
        alike &= (slots[0] != slot) | ~(differs | material.finish.reads_unseen_uvs | (not material.finish.opaque))
    return alike


def _in_world(normals: Floats, linear: Floats) -> Floats:
    turned = np.einsum("ni,nij->nj", normals, np.linalg.pinv(linear))
    return turned / np.maximum(length(turned), 1e-30)[:, None]
