"""Rough stand-ins for a mesh, in fewer bytes than its seams and holes would allow. They keep no limit."""

from dataclasses import replace

import numpy as np

from ..encoding.topology.frames import unit_normals, unit_tangents
from ..encoding.topology.weld import distinct
from ..model.arrays import Ints, length
from ..model.mesh import Mesh, cached_on_mesh

_CELLS = (5, 4, 3, 2)


@cached_on_mesh
def seamless(mesh: Mesh) -> Mesh:
    """With one vertex at each position of a material. It has the mean normal, and the UVs of one side of a seam."""
    corners = mesh.triangles.ravel()
    firsts, numbers = distinct([mesh.positions[corners], mesh.materials.repeat(3).astype(np.int32)[:, None]])
    merged = _of_corners(mesh, corners[firsts][numbers].reshape(-1, 3), np.arange(len(mesh.triangles)))
    sums = np.zeros_like(merged.normals)
    np.add.at(sums, merged.triangles.ravel(), mesh.normals[corners])
    normals, _ = unit_normals(sums, merged.positions, merged.triangles)
    if (tangents := merged.tangents) is not None:
        tangents = np.column_stack([unit_tangents(tangents[:, :3], normals), tangents[:, 3]])
    return replace(merged, normals=normals, tangents=tangents)


@cached_on_mesh
def boxlike(mesh: Mesh) -> list[Mesh]:
    """Some with a few dozen triangles or less, whatever its shape. The last has one."""
    meshes = [own for cells in _CELLS if (own := _clustered(mesh, cells))]
    return [*meshes, _largest_triangle(meshes[-1] if meshes else mesh)]


def _clustered(mesh: Mesh, cells: int) -> Mesh | None:
    """Rossignac and Borrel's vertex clustering, with so many cells along the longest side. None if nothing is left.

    A cell keeps the vertex that is furthest from the middle, so that the shape does not shrink.
    """
    low, high = mesh.box
    shares = (mesh.positions - low) / np.where(high > low, high - low, 1)
    counts = np.maximum(np.rint(cells * (high - low) / ((high - low).max() or 1)), 2)
    outermost_first = np.argsort(-length(shares - 0.5), kind="stable")
    firsts, numbers = distinct([np.minimum(shares * counts, counts - 1).astype(np.int32)[outermost_first]])
    kept = np.empty(len(shares), np.int32)
    kept[outermost_first] = outermost_first[firsts][numbers]

    corners = kept[mesh.triangles]
    faces = np.flatnonzero((corners != np.roll(corners, 1, axis=1)).all(axis=1))
    if not len(faces):
        return None
    # Two triangles on the same corners are one, unless they face opposite ways.
    from_least = (corners[faces].argmin(axis=1)[:, None] + np.arange(3)) % 3
    faces = faces[distinct([np.take_along_axis(corners[faces], from_least, axis=1)])[0]]
    return _of_corners(mesh, corners[faces], faces)


def _largest_triangle(mesh: Mesh) -> Mesh:
    a, b, c = mesh.positions[mesh.triangles.T]
    face = length(np.cross(b - a, c - a)).argmax(keepdims=True)
    return _of_corners(mesh, mesh.triangles[face], face)


def _of_corners(mesh: Mesh, corners: Ints, faces: Ints) -> Mesh:
    """(T, 3) of its vertices, with the materials of these (T,) of its triangles."""
    vertices, numbers = np.unique(corners, return_inverse=True)
    taken = mesh.take(vertices, numbers.reshape(-1, 3).astype(np.int32))
    return replace(
        taken, materials=mesh.materials[faces], corner_vertices=mesh.blender_vertices[corners], reference=None
    )
