"""Ordering triangles so that they compress well, as do their vertices once numbered in order of first use.

Rings of vertices spread from one vertex of each island, and the band of triangles between two rings is a strip. Bands
are walked one after another, turning round each time. Each triangle then shares an edge with the one before, and adds
either a new vertex, one edge away from the last, or the next vertex back along the inner ring.
"""

import numpy as np

from ...model.arrays import Bools, Ints
from .. import runs
from .connected import components
from .edges import twins

_SMALL_ISLAND = 64  # triangles, on average: below that, the steps from one island to the next count


def order(triangles: Ints, points: Ints) -> Ints:
    """(T,) a permutation. `points` (V,) is the same number for vertices that are split by a seam but stand together."""
    islands = _islands(triangles)
    if np.count_nonzero(islands == np.arange(len(islands))) * _SMALL_ISLAND < len(triangles):
        return _walk(triangles, islands)
    welded = points[triangles]
    rough = _walk(welded, _islands(welded))
    return rough[_walk(triangles[rough], _islands(triangles[rough]))]


def _islands(triangles: Ints) -> Ints:
    """(T,) for each, the first triangle that it is connected to."""
    labels = components(triangles, int(triangles.max()) + 1)[triangles[:, 0]]
    firsts = np.empty(labels.max() + 1, np.int32)
    firsts[labels[::-1]] = np.arange(len(labels))[::-1]
    return firsts[labels]


def _walk(triangles: Ints, islands: Ints) -> Ints:
    numbers = np.arange(len(triangles), dtype=np.int32)
    seeds = triangles[islands == numbers, 0]
    rings, reached = _spread(triangles, seeds)
    a, b, c = rings.take(triangles.T)
    bands = np.minimum(np.minimum(a, b), c)
    rises = np.stack([b - a, c - b, a - c])
    in_band = rises.any(axis=0)
    across = twins(triangles).reshape(-1, 3) // 3

    # A triangle of a band has one side that runs outwards and one that runs inwards, and is entered by one of them.
    before = across[numbers, (rises * (1 - 2 * (bands % 2))).argmax(axis=0)]
    before = np.where(in_band & (before >= 0), before, numbers)
    keys = reached.take(triangles.T).min(axis=0) << 32 | numbers
    strips, steps = _chains(_opened(before, keys, int(np.bincount(bands).max())))

    inner = across[numbers, ((rises == 0) & (np.stack([a, b, c]) == bands)).argmax(axis=0)]
    rests = in_band & (inner >= 0) & (bands[inner] < bands) & (a + b + c == 3 * bands + 1)
    limbs, _ = _chains(_continued(strips, strips[rests], strips[inner[rests]]))

    heads = np.flatnonzero(in_band & (steps == 0))
    heads = heads[np.lexsort([bands[heads], keys[limbs[heads]], islands[heads]])]
    firsts = np.zeros(len(numbers), np.int32)
    firsts[heads] = runs.starts(np.bincount(strips)[heads])
    walked = np.empty(np.count_nonzero(in_band), np.int32)
    walked[(firsts[strips] + steps)[in_band]] = numbers[in_band]
    return _with_the_rest(triangles, walked, ~in_band)


def _spread(triangles: Ints, seeds: Ints) -> tuple[Ints, Ints]:
    """For each vertex: how many edges it is from a seed, and its place in the order in which they were reached."""
    corners = triangles.ravel()
    by_vertex = np.argsort(corners.astype(np.min_scalar_type(corners.max())), kind="stable")
    neighbours = triangles[:, [1, 2, 2, 0, 0, 1]].reshape(-1, 2).take(by_vertex, axis=0).ravel()
    counts = 2 * np.bincount(corners)
    firsts = runs.starts(counts)
    rings, reached = np.full(len(counts), -1, np.int32), np.zeros(len(counts), np.int64)
    front, ring, seen = seeds, 0, 0
    while len(front):
        rings[front], reached[front] = ring, np.arange(seen, seen + len(front))
        ring, seen = ring + 1, seen + len(front)
        near = neighbours.take(runs.spread(firsts[front], counts[front]))
        near = near[rings.take(near) < 0]
        turns = np.arange(len(near))
        reached[near[::-1]] = turns[::-1]
        front = near[reached.take(near) == turns]
    return rings, reached


def _opened(before: Ints, keys: Ints, longest: int) -> Ints:
    """Links to each item's predecessor, or to itself, with every loop cut at its least key.

    Keys that follow the order of reaching put the cuts of successive bands side by side.
    """
    least, far = keys, before
    for _ in range(longest.bit_length()):
        least, far = np.minimum(least, least.take(far)), far.take(far)
    return np.where((before.take(far) != far) & (least == keys), np.arange(len(before), dtype=before.dtype), before)


def _chains(before: Ints) -> tuple[Ints, Ints]:
    """For each item, the first of its chain and how far from that it is. Each round doubles the reach of the links."""
    steps = (before != np.arange(len(before))).astype(np.int32)
    while (further := steps.take(before)).any():
        steps, before = steps + further, before.take(before)
    return before, steps


def _continued(strips: Ints, outer: Ints, inner: Ints) -> Ints:
    """Links from strips to those that they rest on, one to each and the longest first, so that a limb is walked to its
    end before the next begins. `outer` and `inner` list the strips that touch.
    """
    before = np.arange(len(strips), dtype=np.int32)
    sizes = np.bincount(strips, minlength=len(strips))

    def longest(owners: Ints, candidates: Ints) -> tuple[Ints, Ints]:
        best = np.zeros(len(strips), np.int64)
        np.maximum.at(best, owners, sizes[candidates] << 32 | candidates)
        return np.flatnonzero(best), best[best > 0] & 0xFFFFFFFF

    outer, inner = longest(outer, inner)
    inner, outer = longest(inner, outer)
    before[outer] = inner
    return before


def _with_the_rest(triangles: Ints, walked: Ints, within_ring: Bools) -> Ints:
    """A triangle with all its corners on one ring follows the one that brings the last of them."""
    brought = np.full(triangles.max() + 1, len(walked) - 1)
    brought[triangles.take(walked[::-1], axis=0)] = np.arange(len(walked))[::-1, None]
    rest = np.flatnonzero(within_ring)
    rest = rest[np.argsort(-brought[triangles[rest]].min(axis=1), kind="stable")]
    return np.insert(walked, brought[triangles[rest]].max(axis=1) + 1, rest)
