"""Cutting a sequence of triangles wherever a batch is full: at `limit` triangles, or at `limit` distinct vertices."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...model.arrays import Bools, Ints
from .. import runs

_BLOCK = 4096  # triangles at a time, where each takes a column of `limit` bytes


def uses(triangles: Ints) -> tuple[Ints, Ints]:
    """(3 * T,) the vertex and the number of each corner, sorted by both."""
    keys = triangles.ravel().astype(np.int64) << 32
    keys |= np.arange(len(keys))
    keys.sort()
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def ages_of(vertices: Ints, corners: Ints, limit: int) -> Ints:
    """(3, T) from `uses`: how many triangles ago each corner's vertex was last used, up to `limit`."""
    ages = np.empty(len(corners), np.uint8)
    ages[corners[0]] = limit
    ages[corners[1:]] = np.where(vertices[1:] == vertices[:-1], np.minimum(np.diff(corners // 3), limit), limit)
    return np.ascontiguousarray(ages.reshape(-1, 3).T)


def vertex_counts(ages: Ints, counts: Ints) -> Ints:
    """Of batches with these triangle `counts`. A corner adds a vertex if its age reaches back beyond their start."""
    new = (ages > runs.spread(0 * counts, counts).astype(np.uint8)).sum(axis=0, dtype=np.uint8)
    return np.add.reduceat(new, runs.starts(counts), dtype=np.int64)


def greedy_cuts(ages: Ints, begins: Bools, limit: int) -> Bools:
    """`begins`, with a further batch begun wherever the one before is full."""
    count = len(begins)
    windows = sliding_window_view(np.hstack([ages, np.zeros((3, limit - 1), np.uint8)]), count, axis=1)
    sizes = np.arange(limit, dtype=np.uint8)[:, None]
    room = np.empty(count, np.uint8)  # how many triangles a batch could take that began at each one
    for start in range(0, count, _BLOCK):
        a, b, c = (windows[:, :, start : start + _BLOCK] > sizes).view(np.uint8)
        used = a + b + c
        for doubling in range((limit - 1).bit_length()):  # a running sum, which `cumsum` does column by column
            reach = 1 << doubling
            used[reach:] = used[reach:] + used[:-reach]
        room[start : start + _BLOCK] = (used <= limit).sum(axis=0, dtype=np.uint8)
    stretches = runs.lengths(np.cumsum(begins))
    following = np.arange(count) + room
    following = np.append(np.where(following < np.repeat(np.cumsum(stretches), stretches), following, count), count)
    # Pointer doubling: each round finds as many batches again.
    found = np.flatnonzero(begins)
    while len(further := (ahead := following[found])[ahead < count]):
        found, following = np.concatenate([found, further]), following.take(following)
    return np.bincount(found, minlength=count) > 0
