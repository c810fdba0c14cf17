"""What the limits that depend on a surface have in common: from a value for each triangle to one for each vertex."""

import numpy as np

from ...encoding.parts import PackedMesh
from ...model.arrays import Floats, dot
from ...model.mesh import Mesh

# Below this share of a limit, no verdict or fit depends on whether the limit is higher still.
NEGLIGIBLE = 0.25
_BLOCK = 16384  # triangles at a time: the temporaries then stay in the cache


def least_around(mesh: PackedMesh, by_triangle: Floats) -> Floats | float:
    """(V,) for each decoded vertex, the least value of its source triangles. One number, if they all have it."""
    if by_triangle.min() == by_triangle.max():
        return float(by_triangle[0])
    least = np.full(len(mesh.positions), np.inf, by_triangle.dtype)
    np.minimum.at(least, mesh.decoded.triangles.ravel(), by_triangle.take(mesh.encoded.source_triangles).repeat(3))
    return least


def slowest_change(mesh: Mesh, values: Floats, scales: Floats | None = None) -> Floats:
    """(T,) how much the (V, n) `values` change over one unit of length, in the direction where that is least.

    An error below that, times a pixel's length, moves what the values show by less than a pixel. `scales` are (T, n).
    A triangle without area shows nothing, and gets a huge rate.
    """
    rates = np.empty(len(mesh.triangles), np.float32)
    for start in range(0, len(rates), _BLOCK):
        block = slice(start, start + _BLOCK)
        corners = mesh.triangles[block].T
        a, b, c = _gram(mesh.positions.take(corners, axis=0))
        p, q, r = _gram(values.take(corners, axis=0) * (1 if scales is None else scales[block]))
        # The smaller root of det(values' Gram matrix - x positions') = 0, in a form that bears flat triangles.
        area, mixed, spread = a * c - b * b, a * r + c * p - 2 * b * q, np.maximum(p * r - q * q, 0)
        divisor = mixed + np.sqrt(np.maximum(mixed**2 - 4 * area * spread, 0))
        squared = np.divide(2 * spread, divisor, out=np.zeros_like(spread), where=divisor > 0)
        rates[block] = np.where(area > 1e-14 * a * c, np.sqrt(squared), 1e20)
    return rates


def _gram(corners: Floats) -> tuple[Floats, Floats, Floats]:
    """The dot products of two edges, from (3, T, n) values at the corners."""
    first, second = corners[1:].astype(np.float64) - corners[0]
    return dot(first, first), dot(first, second), dot(second, second)
