"""Making every vertex's normal and tangent a valid frame, which Blender's are not always."""

import numpy as np

from ...model.arrays import Floats, Ints, dot, length, normalized

_TOLERANCE = 1e-3


def unit_normals(normals: Floats, positions: Floats, triangles: Ints) -> tuple[Floats, int]:
    """Normalised, and how many had no direction. Those take the normal of one of their triangles, or +Z."""
    sizes = length(normals)
    broken = ~((sizes > _TOLERANCE) & (sizes < np.inf))
    if broken.any():
        touching = triangles[broken[triangles].any(axis=1)]
        a, b, c = positions[touching].astype(np.float64).transpose(1, 0, 2)
        faces = np.cross(b - a, c - a)
        faces[~faces.any(axis=1)] = (0, 0, 1)
        replacements = np.empty_like(normals)
        replacements[touching] = normalized(faces)[:, None]
        normals, sizes = np.where(broken[:, None], replacements, normals), np.where(broken, 1, sizes)
    return normals / sizes[:, None], np.count_nonzero(broken)


def unit_tangents(tangents: Floats, normals: Floats) -> Floats:
    """Unit and at right angles to the normals. A missing tangent, or one along its normal, gets any such direction."""
    tangents, normals = np.asfortranarray(tangents), np.asfortranarray(normals)  # numpy is slow on rows of three
    tangents = np.where(np.isfinite(tangents), tangents, 0)
    tangents = tangents - normals * dot(tangents, normals)[:, None]
    missing = np.flatnonzero(length(tangents) < 10 * _TOLERANCE)
    if len(missing):
        tangents[missing] = _across(normals[missing])
    return normalized(tangents)


def arbitrary_tangents(normals: Floats) -> Floats:
    """(V, 4) for a mesh without UVs."""
    tangents = np.ones((len(normals), 4), np.float32)
    tangents[:, :3] = normalized(_across(normals))
    return tangents


def _across(normals: Floats) -> Floats:
    """The axis that is furthest from each normal, less its part along the normal."""
    normals = np.asfortranarray(normals)
    x, y, z = np.abs(normals.T)
    is_x = (x <= y) & (x <= z)
    axis = np.array([is_x, ~is_x & (y <= z), ~is_x & (y > z)], np.float32).T
    return axis - normals * dot(axis, normals)[:, None]
