"""Array types, and the row-wise arithmetic that numpy's general routines do slowly on three columns."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Records = NDArray[Any]  # of a structured dtype

FLOAT32_EPSILON = 2.0**-23
_ROWS = 4096
TURNS = np.array([[0, 1, 2], [1, 2, 0], [2, 0, 1]])  # a triangle's corners from each one on, by row and by column


def dot(a: Floats, b: Floats) -> Floats:
    """Dot products along the last axis."""
    return np.einsum("...i,...i->...", a, b)


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def normalized(vectors: Floats) -> Floats:
    return vectors / length(vectors)[..., None]


def bounds(points: NDArray[Any]) -> tuple[Floats, Floats]:
    """The least and the greatest value of each column, as float64. Transposing first is ten times faster."""
    columns = np.ascontiguousarray(points.T)
    return columns.min(axis=1).astype(np.float64), columns.max(axis=1).astype(np.float64)


def product(rows: Floats, matrix: Floats) -> Floats:
    """`rows @ matrix` for a small matrix. Many rows at once would wake OpenBLAS's threads, which then only spin."""
    if len(rows) <= _ROWS:
        return rows @ matrix
    whole = np.empty((*matrix.shape[:-2], len(rows), matrix.shape[-1]), np.result_type(rows, matrix))
    for start in range(0, len(rows), _ROWS):
        np.matmul(rows[start : start + _ROWS], matrix, out=whole[..., start : start + _ROWS, :])
    return whole


def transformed(matrix: Floats, points: Floats) -> Floats:
    """(N, 3) points through one affine matrix, (3, 4) or (4, 4)."""
    return product(points, matrix[:3, :3].T) + matrix[:3, 3]


def angle_deg(a: Floats, b: Floats) -> Floats:
    """Angles between unit vectors, from the chord: an arccosine has no precision left at a thousandth of a degree."""
    return np.degrees(2 * np.arcsin(np.minimum(length(a - b) / 2, 1)))


def weighted_quantile(values: Floats, weights: Floats, share: float) -> float:
    """The least of the `values` that this share of the weight is within."""
    order = np.argsort(values)
    covered = np.cumsum(weights.take(order), dtype=np.float64)
    return float(values[order[covered.searchsorted(share * covered[-1])]])


def pair_keys(high: Ints, low: Ints) -> Ints:
    """One sortable number for each pair of indices. On Windows, numpy 1 would shift them within 32 bits."""
    return high.astype(np.int64, copy=False) << 32 | low


def digest_of(*items: Any) -> bytes:
    """Equal for equal content. Whatever is no array counts by its `repr`."""
    digest = hashlib.sha256()
    for item in items:
        if isinstance(item, np.ndarray):
            digest.update(repr(item.shape).encode())
            digest.update(np.ascontiguousarray(item).data)
        else:
            digest.update(repr(item).encode())
    return digest.digest()


def golden_samples(count: int, samples: int) -> Ints:
    """Of `count` rows, by the golden ratio: an even stride could fall in step with a pattern. Some may repeat."""
    return (np.arange(samples) * (5**0.5 - 1) / 2 % 1 * count).astype(np.intp)
