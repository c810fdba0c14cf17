"""Arrays that hold runs of unequal length end to end, such as the vertices of clusters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.arrays import Floats, Ints


def starts(counts: Ints) -> Ints:
    return np.cumsum(counts) - counts


def joined(runs: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """A single one is not copied."""
    return runs[0] if len(runs) == 1 else np.concatenate(runs)


def bounds(points: NDArray[Any], counts: Ints) -> tuple[Floats, Floats]:
    """(runs, columns) the least and the greatest values of each, as float64. None may be empty."""
    columns, firsts = np.ascontiguousarray(points.T), starts(counts)
    low, high = (extreme.reduceat(columns, firsts, axis=1).T.astype(np.float64) for extreme in (np.minimum, np.maximum))
    return low, high


def spread(firsts: Ints, counts: Ints, strides: Ints | int = 1) -> Ints:
    """`first, first + stride, ...`, `count` of them, for each run in turn."""
    steps = strides if isinstance(strides, int) else np.repeat(strides, counts)
    return np.repeat(firsts - starts(counts) * strides, counts) + np.arange(counts.sum()) * steps


def owners(counts: Ints) -> Ints:
    """The run of each item, as int64 on Windows too: it often becomes the high half of a key."""
    return np.repeat(np.arange(len(counts), dtype=np.int64), counts)


def lengths(labels: Ints) -> Ints:
    """The lengths of the runs of equal labels."""
    edges = np.concatenate([[0], np.flatnonzero(labels[1:] != labels[:-1]) + 1, [len(labels)]])
    return edges[1:] - edges[:-1]
