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
    tangents = np.where(np.isfinite(tangents), tangents, 0)
    tangents = tangents - normals * dot(tangents, normals)[:, None]
    missing = np.flatnonzero(length(tangents) < 10 * _TOLERANCE)
    if len(missing):
        theirs = normals[missing]
        axis = np.eye(3, dtype=np.float32)[np.argmin(np.abs(theirs), axis=1)]
        tangents[missing] = axis - theirs * dot(axis, theirs)[:, None]
    return normalized(tangents)
