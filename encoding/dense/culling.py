"""What lets an engine skip a cluster: its box, and the cone of its triangles' normals.

The cone and its test are those that meshoptimizer documents for `meshopt_computeClusterBounds`, without an apex.
"""

import numpy as np

from ...model.arrays import Floats, Ints, length
from .. import runs
from .fields import Fields

_ONE = 127
_ROUNDING = 1e-4  # covers float32, here and in a shader


def reach(codes: Ints, fields: Fields) -> Ints:
    """(3, C) for the header, from the (3, N) `codes` of the positions."""
    spans = np.maximum.reduceat(codes, runs.starts(fields.counts), axis=1) - fields.lows[:3]
    return np.maximum(-(-16 * spans.astype(np.int64) >> fields.widths[:3]) - 9, 0)


def boxes(fields: Fields, reach: Ints) -> Ints:
    """(C, 2, 3) the least and the greatest corner, as codes."""
    return np.stack([fields.lows[:3].T, (fields.lows[:3] + (reach + 9 << fields.widths[:3] >> 4)).T], axis=1)


def cones(codes: Ints, triangles: Ints, counts: Ints) -> Ints:
    """(C, 4) int8: an axis, and the sine of the widest angle from it; 127 where a cluster never faces away whole."""
    (ax, bx, cx), (ay, by, cy), (az, bz, cz) = (axis.take(triangles.T) for axis in codes)
    # Products of offsets are exact in float64, so even a sliver's normal is right.
    ux, uy, uz, vx, vy, vz = (d.astype(np.float64) for d in (bx - ax, by - ay, bz - az, cx - ax, cy - ay, cz - az))
    normals = np.array([uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx], np.float32)
    sizes = np.sqrt(np.einsum("it,it->t", normals, normals))
    normals /= np.maximum(sizes, 1)
    firsts = runs.starts(counts)
    axes = np.rint(_ONE * _directions(np.add.reduceat(normals, firsts, axis=1).T))
    cosines = np.einsum("it,it->t", normals, np.repeat(_directions(axes).T, counts, axis=1))
    least = np.minimum.reduceat(np.where(sizes > 0, cosines, 1), firsts) - _ROUNDING
    sines = np.ceil(_ONE * np.sqrt(1 - np.clip(least, 0, 1) ** 2))
    return np.column_stack([axes, sines]).astype(np.int8)


def _directions(vectors: Floats) -> Floats:
    """Unit; +Z for a vector too short to have one."""
    sizes = length(vectors)[:, None]
    return np.where(sizes > _ROUNDING, vectors / np.maximum(sizes, _ROUNDING), np.array([0, 0, 1], np.float32))
