"""A linear BVH laid out for tracing rays. Its tree is built once, and its boxes are fitted again and again."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from ..model.arrays import Floats, Ints
from ..model.lbvh import radix_trees


@dataclass(frozen=True, eq=False)
class Tree:
    """N nodes, level by level from the root. A walk needs no stack: it goes to a node's child, or to its skip."""

    order: Ints  # the items, leaf after leaf
    firsts: Ints  # (N,) where in `order` a node's items begin
    counts: Ints  # (N,) how many it has
    children: Ints  # (N,) the first of two that stand side by side; 0 for a leaf
    skips: Ints  # (N,) the next node after all that lie under this one; -1 after the last
    inner: tuple[Ints, ...]  # by level, the nodes that have children

    @cached_property
    def leaves(self) -> Ints:
        return np.flatnonzero(self.children == 0)

    def fit(self, lows: Floats, highs: Floats) -> Floats:
        """(N, 2, 3) the least and greatest corner of each node, from those of the items, (items, 3) each."""
        boxes = np.empty((2, len(self.children), 3), lows.dtype)
        extremes: tuple[np.ufunc, ...] = (np.minimum, np.maximum)
        for corners, of_items, extreme in zip(boxes, (lows, highs), extremes, strict=True):
            corners[self.leaves] = extreme.reduce(of_items.take(self._leaf_items, axis=0))
            for nodes in reversed(self.inner):
                first = self.children[nodes]
                corners[nodes] = extreme(corners.take(first, axis=0), corners.take(first + 1, axis=0))
        return boxes.swapaxes(0, 1)

    @cached_property
    def _leaf_items(self) -> Ints:
        """(most items of a leaf, leaves); a smaller leaf repeats its last."""
        firsts, counts = self.firsts[self.leaves], self.counts[self.leaves]
        return self.order[firsts + np.minimum(np.arange(counts.max())[:, None], counts - 1)]


def build(lows: Floats, highs: Floats, leaf_size: int) -> Tree:
    """Over the boxes of one or more items."""
    radix = radix_trees((lows + highs).T, np.array([len(lows)]))
    sizes = np.ones(radix.nodes, int)  # the items under each node
    for run in radix.rounds:
        sizes[run] = sizes[radix.children_of(run)].sum(axis=0)

    levels, inner, total = [], [], 0
    nodes, firsts, skips = radix.roots, np.array([0]), np.array([-1])
    while len(nodes):
        parents = np.flatnonzero(sizes[nodes] > leaf_size)
        inner.append(total + parents)
        total += len(nodes)
        children = np.zeros_like(firsts)
        children[parents] = total + 2 * np.arange(len(parents))
        levels.append((firsts, sizes[nodes], children, skips))
        nodes = radix.children[nodes[parents] - len(lows)].ravel()
        firsts = np.column_stack([firsts[parents], firsts[parents] + sizes[nodes[::2]]]).ravel()
        skips = np.column_stack([children[parents] + 1, skips[parents]]).ravel()
    firsts, counts, children, skips = (np.concatenate(column) for column in zip(*levels, strict=True))
    return Tree(radix.order, firsts, counts, children, skips, tuple(inner))


def triangle_boxes(positions: Floats, triangles: Ints) -> tuple[Floats, Floats]:
    """(T, 3) least and (T, 3) greatest corners."""
    corners = positions.take(triangles.T, axis=0)
    return corners.min(axis=0), corners.max(axis=0)


def box_corners(box: Floats) -> Floats:
    """(8, 3) from the (2, 3) least and greatest."""
    return np.array(list(product(*box.T)))


def placed_corners(box: Floats, matrices: Floats) -> Floats:
    """(N, 8, 3) a box's corners through each of N affine matrices."""
    return box_corners(box) @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3]
