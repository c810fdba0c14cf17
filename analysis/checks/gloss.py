"""How far a normal may turn before its reflections show it."""

import numpy as np

from ...model.arrays import Floats
from ...model.materials import Material
from ...model.mesh import Mesh, cached_on_mesh
from ...surface.appearance import OF_TANGENT
from .surface import slowest_change

MIRROR_DEG = 0.05  # a reflection turns by twice as much, which is a pixel and a half
MATTE_DEG = 2.0
_PER_ALPHA_DEG = 3.0  # a reflection's blur goes with the square of the roughness
_PER_ROUGHNESS_DEG = 1.0  # at the least: its long tails soften the edges in a glossy one too
TANGENT_DEG = 0.5  # at the least: where a map tilts normals, its own detail breaks up a reflection


@cached_on_mesh
def blur_deg(mesh: Mesh, materials: tuple[Material, ...]) -> Floats:
    """(T,) the turn that the roughness of each triangle hides, by the glossiest layer of its material."""
    roughness = np.array([material.finish.roughness for material in materials], np.float32).take(mesh.materials)
    for slot, material in enumerate(materials):
        for image in material.finish.roughness_maps:
            own = np.flatnonzero(mesh.materials == slot)
            corners = mesh.uvs.get(mesh.uv_map_for(image.uv_map), mesh.uv).take(mesh.triangles[own].T, axis=0)
            roughness[own] = np.minimum(roughness[own], image.lowest(corners))
    return np.clip(np.maximum(_PER_ALPHA_DEG * roughness**2, _PER_ROUGHNESS_DEG * roughness), MIRROR_DEG, MATTE_DEG)


def tangent_blur_deg(normals_deg: Floats | float) -> Floats:
    """The turn of a tangent that is hidden where a normal's is this."""
    return np.maximum(normals_deg / OF_TANGENT, TANGENT_DEG)


@cached_on_mesh
def curvature_deg(mesh: Mesh) -> Floats:
    """(T,) how far the normal turns over one unit of length, in the direction where that is least."""
    return np.degrees(slowest_change(mesh, mesh.normals))
