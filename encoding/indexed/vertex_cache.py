"""Ordering a slot's triangles so that the GPU shades fewer vertices twice.

The model is that of meshoptimizer's `analyzeVertexCache(32, 32, 32)`, after NVIDIA's hardware: triangles are taken in
batches of at most 32, on at most 32 vertices, and nothing is reused between batches. So the best order is a clustering.
"""

import numpy as np

from ...model.arrays import Floats, Ints
from .. import runs
from ..topology import batches, clustering
from .slots import Slot

_BATCH = 32


def shaded_vertices(triangles: Ints) -> int:
    ages = batches.ages_of(triangles, _BATCH)
    begins = batches.greedy_cuts(ages, np.arange(len(triangles)) == 0, _BATCH)
    return int(batches.vertex_counts(ages, runs.lengths(np.cumsum(begins))).sum())


def reordered(slot: Slot, positions: Floats) -> Slot:
    """With its vertices in their order of first use. Triangles stay as they are if they must."""
    indices = slot.indices.astype(np.int32)
    order = np.arange(len(indices)) if slot.in_order else _best_order(positions.take(slot.vertices, axis=0), indices)
    indices = indices.take(order, axis=0)

    first_uses = np.empty(len(slot.vertices), np.int32)
    first_uses[indices.ravel()[::-1]] = np.arange(indices.size)[::-1]
    vertices = np.argsort(first_uses)
    numbers = np.empty(len(vertices), slot.indices.dtype)
    numbers[vertices] = np.arange(len(vertices))
    triangles = slot.triangles.take(order)
    return Slot(slot.material, triangles, slot.vertices.take(vertices), numbers.take(indices), slot.in_order)


def _best_order(positions: Floats, indices: Ints) -> Ints:
    """Their own, if that shades no more."""
    clusters = clustering.split(positions, indices, np.zeros(len(indices), int), _BATCH)
    # A short cluster would take in the start of the next, and put every later batch out of step: so those come last.
    is_short = np.repeat(clusters.triangle_counts < _BATCH, clusters.triangle_counts)
    order = clusters.triangles.take(np.argsort(is_short, kind="stable"))
    # Each full cluster is then one batch, so only the short ones need counting.
    shaded = clusters.vertex_counts[clusters.triangle_counts == _BATCH].sum()
    shaded += shaded_vertices(indices.take(clusters.triangles[is_short], axis=0)) if is_short.any() else 0
    return order if shaded < shaded_vertices(indices) else np.arange(len(indices))
