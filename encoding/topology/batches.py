"""Cutting a sequence of triangles wherever a batch is full: at `limit` triangles, or at `limit` distinct vertices."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...model.arrays import Bools, Ints
from .. import runs

_BLOCK = 4096  # triangles at a time, where each takes a column of `limit` bytes


def ages_of(triangles: Ints, limit: int) -> Ints:
    """(3, T) how many triangles ago each corner's vertex was last used, up to `limit`."""
    keys = triangles.ravel().astype(np.int64) << 32
    keys |= np.arange(len(keys))
    keys.sort()
    vertices, corners = (keys >> 32).astype(np.int32), keys.astype(np.int32)
    ages = np.empty(len(corners), np.uint8)
    ages[corners[0]] = limit
    ages[corners[1:]] = np.where(vertices[1:] == vertices[:-1], np.minimum(np.diff(corners // 3), limit), limit)
    return np.ascontiguousarray(ages.reshape(-1, 3).T)


def first_uses(triangles: Ints, counts: Ints) -> Ints:
    """(3 * T,) for each corner, the first that has its vertex in its batch. Batches have these triangle `counts`.

    Most vertices are in one batch or two, which a table finds. Only the corners that are left then are sorted.
    """
    vertices, table = triangles.ravel(), np.empty(triangles.max() + 1, np.int32)
    corners = np.arange(len(vertices), dtype=np.int32)
    begins = np.repeat(3 * runs.starts(counts).astype(np.int32), 3 * counts)
    table[vertices[::-1]] = corners[::-1]
    firsts = table[vertices]  # `take` would first widen the indices
    left = np.flatnonzero(firsts < begins)
    table[vertices.take(left[::-1])] = left[::-1]
    firsts[left] = found = table.take(vertices.take(left))
    left = left[found < begins.take(left)]
    keys = begins.take(left).astype(np.int64) << 32 | vertices.take(left)
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    firsts[left] = left.take(first.take(same))
    return firsts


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
        used = (a + b + c).astype(np.min_scalar_type(3 * limit), copy=False)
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
