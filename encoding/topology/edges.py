"""Which triangles meet along an edge. Side `3 * t + i` runs from corner `i` of triangle `t` to its next corner."""

import numpy as np

from ...model.arrays import Ints
from .. import runs


def twins(triangles: Ints) -> Ints:
    """(3 * T,) the side that runs against each side, or -1."""
    along, against = meeting_sides(triangles)
    found = np.full(triangles.size, -1, np.int32)
    found[along], found[against] = against, along
    return found


def meeting_sides(triangles: Ints) -> tuple[Ints, Ints]:
    """The pairs of sides that run along one edge, each against the other.

    Where more than two triangles meet, the n-th that runs along the edge is paired with the n-th that runs against it.
    """
    start, end = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    keys = (np.minimum(start, end).astype(np.int64) << 31 | np.maximum(start, end)) << 1 | (start > end)
    order = np.argsort(keys, kind="stable").astype(np.int32)
    keys = keys[order]
    counts = runs.lengths(keys)
    firsts = runs.starts(counts)
    met = np.flatnonzero(keys[firsts[:-1]] ^ 1 == keys[firsts[1:]])
    pairs = np.minimum(counts[met], counts[met + 1])
    return order[runs.spread(firsts[met], pairs)], order[runs.spread(firsts[met + 1], pairs)]
