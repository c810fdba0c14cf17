"""Cutting a mesh into clusters: one material's triangles, at most 64 of them on at most 64 vertices.

Each connected island is bisected into patches of 64 triangles. What the islands have left over is lined up through
space and cut wherever a cluster is full, as are the patches that turn out to have too many vertices.
"""

from dataclasses import dataclass

import numpy as np

from ...model.arrays import Bools, Floats, Ints, bounds
from .. import runs
from . import batches, bisection
from .connected import components

LIMIT = 64  # of the cluster format, on triangles and on vertices


@dataclass(frozen=True, eq=False)
class Clustering:
    """Every array runs cluster by cluster, and the clusters are sorted by material."""

    triangle_counts: Ints  # (C,)
    vertex_counts: Ints  # (C,)
    triangles: Ints  # (T,) the mesh's triangles
    vertices: Ints  # (stored vertices,) the mesh's vertices, in each cluster's order of first use
    indices: Ints  # (T, 3) into the cluster's own vertices

    def boxes(self, points: Ints) -> tuple[Ints, Ints]:
        """(C, 3) the least and the greatest of the mesh's (V, 3) `points` in each cluster."""
        stored, firsts = points.take(self.vertices, axis=0), runs.starts(self.vertex_counts)
        return np.minimum.reduceat(stored, firsts), np.maximum.reduceat(stored, firsts)


def split(
    positions: Floats, triangles: Ints, materials: Ints, limit: int = LIMIT, in_order: Bools | None = None
) -> Clustering:
    """Every triangle is kept, with its corners in their order.

    `in_order` marks the triangles of the materials that are not reordered, but only cut wherever a cluster is full.
    """
    if len(triangles) <= limit and len(positions) <= limit:
        order: Ints = np.argsort(materials, kind="stable")
        return _indexed(order, runs.lengths(materials[order]), triangles)
    order, patches = _patches(positions, triangles, materials, limit)
    in_order = np.zeros(len(order), bool) if in_order is None else in_order
    unmoved = np.flatnonzero(in_order)
    order[in_order.take(order)] = unmoved[np.argsort(materials[unmoved], kind="stable")]
    corners = triangles.take(order, axis=0)
    firsts = batches.first_uses(corners, patches)
    over = (patches > limit) | (_stored(firsts, patches)[1] > limit) | in_order[order[runs.starts(patches)]]
    if not over.any():
        return _numbered(order, patches, corners, firsts)
    # Patches that fit stay, and each stretch of the others is cut greedily.
    starts, begins = runs.starts(patches), np.zeros(len(order), bool)
    begins[starts] = True
    begins[starts[1:][over[1:] & over[:-1] & (np.diff(materials[order[starts]]) == 0)]] = False
    places = runs.spread(starts[over], patches[over])
    recut, recut_corners = corners.take(places, axis=0), runs.spread(3 * starts[over], 3 * patches[over])
    begins[places] = cuts = batches.greedy_cuts(batches.ages_of(recut, limit), begins[places], limit)
    firsts[recut_corners] = recut_corners.take(batches.first_uses(recut, _lengths(cuts)))
    return _numbered(order, _lengths(begins), corners, firsts)


def narrowed(
    clusters: Clustering, codes: Ints, triangles: Ints, extent: int, in_order: Bools | None = None
) -> Clustering:
    """With every cluster halved until its (V, 3) `codes` span at most `extent`, as each triangle's must."""
    low, high = clusters.boxes(codes)
    if (high - low).max() <= extent:
        return clusters
    order, counts = clusters.triangles.copy(), clusters.triangle_counts
    a, b, c = codes.take(triangles.T, axis=0)
    lows, highs = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    firsts, begins = runs.starts(counts), np.zeros(len(order), bool)
    begins[firsts] = True
    while (wide := (high - low).max(axis=1) > extent).any():
        firsts, counts, axes = firsts[wide], counts[wide], np.argmax(high - low, axis=1)[wide]
        places = runs.spread(firsts, counts)
        chosen = order[places], np.repeat(axes, counts)
        # Each end of the box is reached by a triangle whose own box is centred on that side of the middle.
        beyond = lows[chosen] + highs[chosen] > np.repeat((low + high)[wide, axes], counts)
        if in_order is not None:
            later = runs.spread(0 * counts, counts) >= np.repeat(counts // 2, counts)
            beyond = np.where(in_order[chosen[0]], later, beyond)
        halves = 2 * np.repeat(np.arange(len(counts)), counts) + beyond
        order[places] = members = chosen[0][np.argsort(halves, kind="stable")]
        counts = np.bincount(halves)
        within = runs.starts(counts)
        low, high = np.minimum.reduceat(lows[members], within), np.maximum.reduceat(highs[members], within)
        firsts = places[within]
        begins[firsts] = True
    return _indexed(order, _lengths(begins), triangles)


def _patches(positions: Floats, triangles: Ints, materials: Ints, limit: int) -> tuple[Ints, Ints]:
    """An order of the triangles, and the lengths of its runs: for each material, full patches, then its leftovers."""
    low, high = bounds(positions)
    unit = np.zeros((len(positions), 4), np.float32)  # a point is then gathered in one aligned read
    unit.T[:3] = (positions.T - (low + high)[:, None] / 2) / ((high - low).max() or 1)
    islands = materials.astype(np.int64) << 32 | components(triangles, len(positions)).take(triangles[:, 0])
    by_island = np.argsort(islands, kind="stable")
    counts = runs.lengths(islands.take(by_island))
    corners = triangles.take(by_island, axis=0)
    centres = unit.take(corners[:, 0], axis=0)
    for corner in (1, 2):
        centres += unit.take(corners[:, corner], axis=0)
    centres /= 3

    def corners_of(some: Ints) -> Floats:
        return np.ascontiguousarray(unit.take(corners.take(some, axis=0), axis=0).transpose(3, 2, 0, 1)[:3])

    order = bisection.order(centres.T[:3], counts, limit, corners_of)

    firsts, left = runs.starts(counts), counts % limit
    full = order.take(runs.spread(firsts, counts - left))
    if left.any():
        firsts, left = (firsts + counts - left)[left > 0], left[left > 0]
        spare = order.take(runs.spread(firsts, left))
        columns = np.ascontiguousarray(centres.take(spare, axis=0).T[:3])
        middles = np.add.reduceat(columns, runs.starts(left), axis=1) / left.astype(np.float32)
        vertex_count = np.count_nonzero(np.bincount(corners.take(spare, axis=0).ravel()))
        to_a_cluster = len(left) * limit / max(vertex_count, len(spare))
        line = bisection.order(middles, runs.lengths(materials[by_island[firsts]]), max(int(to_a_cluster), 1))
        order = np.concatenate([full, order.take(runs.spread(firsts[line], left[line]))])
    order = by_island.take(order)
    patches = materials.take(order).astype(np.int64) << 32 | np.arange(len(order)).clip(0, len(full)) // limit
    by_material = np.argsort(patches, kind="stable")
    return order.take(by_material), runs.lengths(patches.take(by_material))


def _lengths(begins: Bools) -> Ints:
    return np.diff(np.flatnonzero(begins), append=len(begins))


def _indexed(order: Ints, counts: Ints, triangles: Ints) -> Clustering:
    corners = triangles.take(order, axis=0)
    return _numbered(order, counts, corners, batches.first_uses(corners, counts))


def _stored(firsts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """From `batches.first_uses`: the corners that bring a vertex into their cluster, and how many each cluster has."""
    stored = np.flatnonzero(firsts == np.arange(len(firsts), dtype=np.int32))
    return stored, np.diff(np.searchsorted(stored, 3 * runs.starts(counts)), append=len(stored))


def _numbered(order: Ints, counts: Ints, corners: Ints, firsts: Ints) -> Clustering:
    stored, vertex_counts = _stored(firsts, counts)
    local = np.empty(len(firsts), np.uint8)
    local[stored] = runs.spread(0 * counts, vertex_counts)
    return Clustering(counts, vertex_counts, order, corners.take(stored), local[firsts].reshape(-1, 3))
