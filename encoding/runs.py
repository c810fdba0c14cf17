"""Arrays that hold runs of unequal length end to end, such as the vertices of clusters."""

import numpy as np

from ..model.arrays import Ints


def starts(counts: Ints) -> Ints:
    return np.cumsum(counts) - counts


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
