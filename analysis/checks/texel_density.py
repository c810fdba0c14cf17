"""How many texels lie in one unit of length, which tells how far a shift of the UVs moves a texture on the screen."""

from typing import NamedTuple

import numpy as np

from ...encoding.parts import PackedPart
from ...model.arrays import Floats, length, weighted_quantile
from ...model.materials import Material
from ...model.mesh import Mesh, cached_on_mesh
from .surface import slowest_change

_STREAK_PX = 8  # a triangle that stretches its texture is a mere streak until it is this wide


class _Densities(NamedTuple):
    """(T,) each."""

    own: Floats  # in the direction where the texels are fewest
    unstretched: Floats  # the lower of its material's median, and the most that it or a neighbour has
    widths: Floats  # of the triangles, across their longest edges


def texels_per_uv(mesh: Mesh, materials: tuple[Material, ...], uv_map: str) -> Floats:
    """(slots, 2)."""
    return np.array([material.texels_per_uv(mesh, uv_map) for material in materials], np.float32)


def texel_densities(packed: PackedPart, uv_map: str, shifts: Floats) -> Floats:
    """(T,) under these (V,) shifts in texels, which would fling a texture far across a streak.

    Such a triangle gets the density at which its shift is a pixel long from where it is `_STREAK_PX` wide.
    """
    own, unstretched, widths = _densities(packed.mesh.source, packed.part.materials)[uv_map]
    largest = shifts.take(packed.mesh.decoded_corners.T).max(axis=0)
    return np.maximum(own, np.minimum(unstretched, _STREAK_PX * largest / np.maximum(widths, 1e-20)))


@cached_on_mesh
def _densities(mesh: Mesh, materials: tuple[Material, ...]) -> dict[str, _Densities]:
    return {uv_map: _on_map(mesh, materials, uv_map) for uv_map in mesh.uvs}


def _on_map(mesh: Mesh, materials: tuple[Material, ...], uv_map: str) -> _Densities:
    uvs, scales = mesh.uvs[uv_map], texels_per_uv(mesh, materials, uv_map).take(mesh.materials, axis=0)
    own, corners = slowest_change(mesh, uvs, scales), mesh.positions.take(mesh.triangles.T, axis=0)
    areas = length(np.cross(corners[1] - corners[0], corners[2] - corners[0])) / 2
    longest = np.maximum(_longest_edges(corners), 1e-20)
    lengthwise = _longest_edges(uvs.take(mesh.triangles.T, axis=0) * scales) / longest
    at_vertices = np.zeros(len(uvs), lengthwise.dtype)
    np.maximum.at(at_vertices, mesh.triangles.ravel(), lengthwise.repeat(3))
    nearby = at_vertices.take(mesh.triangles.T).max(axis=0)
    return _Densities(own, np.minimum(nearby, _medians(own, areas, mesh)), 2 * areas / longest)


def _longest_edges(corners: Floats) -> Floats:
    """Of (3, T, n) corners."""
    return length(corners - np.roll(corners, 1, axis=0)).max(axis=0)


def _medians(values: Floats, areas: Floats, mesh: Mesh) -> Floats:
    """(T,) the value that half of the area of each triangle's material is under."""
    medians = np.empty_like(values)
    for slot in mesh.material_slots:
        own = np.flatnonzero(mesh.materials == slot)
        medians[own] = weighted_quantile(values[own], areas[own], 0.5)
    return medians
