"""Box trees, and the pairs of their leaves that overlap. Many trees are built, and walked, in each numpy call."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..model.arrays import Bools, Floats, Ints, dot, product
from ..model.lbvh import radix_trees

ALONE = -1  # the label of a leaf that may meet any other, and of a node whose leaves' labels differ
_BATCH = 32768  # pairs at a time: the temporaries then stay in the cache
_TO_CENTRE_AND_HALF = np.kron([[-0.5, 0.5], [0.5, 0.5]], np.eye(3)).astype(np.float32)


@dataclass
class Allowance:
    """What a search may still spend. Surfaces piled on one another would otherwise take quadratic time and memory."""

    tests: int  # of two boxes
    records: int = 0  # of contacts to keep, some 60 bytes each

    @property
    def spent(self) -> bool:
        return self.tests < 0 or self.records < 0


@dataclass(frozen=True, eq=False)
class Forest:
    """N nodes, of which the first L are the leaves in the order that they were given."""

    boxes: Floats  # (N, 2, 3) float32 centre and half size
    labels: Ints  # (N,) two nodes of one label are known not to meet
    children: Ints  # (N - L, 2) of each node that is no leaf
    roots: Ints  # by tree

    @property
    def leaves(self) -> int:
        return len(self.boxes) - len(self.children)


def grow(low: Floats, high: Floats, labels: Ints, counts: Ints) -> Forest:
    """`low` and `high` are (3, L). The leaves come tree by tree, `counts` in each."""
    trees = radix_trees(low + high, counts)
    leaves, nodes = len(labels), trees.nodes
    ends = np.empty((nodes, 2, 3), np.float32)  # the low corner negated, so that one maximum joins two boxes
    ends[:leaves, 0], ends[:leaves, 1] = -low.T, high.T
    labels = np.resize(labels, nodes)
    for parents in trees.rounds:
        left, right = trees.children_of(parents)
        np.maximum(ends.take(left, axis=0), ends.take(right, axis=0), out=ends[parents])
        label = labels.take(left)
        labels[parents] = np.where(label == labels.take(right), label, ALONE)
    rows = ends.reshape(nodes, 6)
    for start in range(0, nodes, _BATCH):
        rows[start : start + _BATCH] = product(rows[start : start + _BATCH], _TO_CENTRE_AND_HALF)
    return Forest(ends, labels, trees.children, trees.roots)


def pairs_within(forest: Forest, allowance: Allowance) -> Iterator[Ints]:
    """Batches of (2, n) leaves of one tree whose boxes overlap, and that share no label."""
    mixed = np.flatnonzero(forest.labels[forest.leaves :] == ALONE)
    return _descend(forest, forest.children.take(mixed, axis=0).T, None, allowance)


def pairs_between(
    forest: Forest, trees: Ints, placements: Floats, slabs: Floats, allowance: Allowance
) -> Iterator[Ints]:
    """Batches of (3, n): a leaf of each of two trees whose boxes overlap, and which of the (2, M) `trees` those are.

    `placements` are (M, 3, 4), from the second tree's space to the first's. Each leaf lies in its row of the (L, 5)
    `slabs`: a unit normal, the distance of the middle along it, and half the thickness. That spares most pairs of a
    small object on a large sloping triangle, if the triangle is in the first tree.
    """
    start = np.vstack([forest.roots[trees], np.arange(len(placements))]).astype(np.int32)
    return _descend(forest, start, (placements.astype(np.float32), slabs), allowance)


def _descend(
    forest: Forest, start: Ints, between: tuple[Floats, Floats] | None, allowance: Allowance
) -> Iterator[Ints]:
    """Split the larger node of each overlapping pair. Depth first by the batch, so that few pairs wait in memory."""
    waiting, found, count = [start], [], 0
    while waiting and not allowance.spent:
        pairs = _next_batch(waiting)
        allowance.tests -= pairs.shape[1]
        first, second = (forest.boxes.take(nodes, axis=0) for nodes in pairs[:2])
        is_leaf = pairs[:2] < forest.leaves
        if between is None:
            label = forest.labels.take(pairs[0])
            meet = _overlap(first, second) & ((label == ALONE) | (label != forest.labels.take(pairs[1])))
        else:
            placements, slabs = between
            second = placed_boxes(second, placements.take(pairs[2], axis=0))
            meet = _overlap(first, second)
            flat = np.flatnonzero(meet & is_leaf[0])
            meet[flat] = _in_slabs(second.take(flat, axis=0), slabs.take(pairs[0].take(flat), axis=0))
        done = is_leaf[0] & is_leaf[1]
        split_first = is_leaf[1] | ~is_leaf[0] & (_size(first) > _size(second))
        for side, chosen in enumerate((split_first, ~split_first)):
            parents = pairs.compress(meet & ~done & chosen, axis=1)
            if parents.size:
                halves = parents.repeat(2, axis=1)
                halves[side] = forest.children.take(parents[side] - forest.leaves, axis=0).ravel()
                waiting.append(halves)
        found.append(pairs.compress(meet & done, axis=1))
        count += found[-1].shape[1]
        if count >= _BATCH:
            yield np.hstack(found)
            found, count = [], 0
    if count:
        yield np.hstack(found)


def _next_batch(waiting: list[Ints]) -> Ints:
    taken, room = [], _BATCH
    while waiting and room > 0:
        last = waiting.pop()
        if last.shape[1] > room:
            waiting.append(last[:, room:])
        taken.append(last[:, :room])
        room -= last.shape[1]
    return np.hstack(taken)


def placed_boxes(boxes: Floats, matrices: Floats) -> Floats:
    """The (n, 2, 3) boxes around `boxes` after each has gone through its (3, 4) matrix."""
    placed = np.empty_like(boxes)
    for axis in range(3):
        x, y, z, shift = matrices[:, axis].T
        placed[:, 0, axis] = x * boxes[:, 0, 0] + y * boxes[:, 0, 1] + z * boxes[:, 0, 2] + shift
        placed[:, 1, axis] = abs(x) * boxes[:, 1, 0] + abs(y) * boxes[:, 1, 1] + abs(z) * boxes[:, 1, 2]
    return placed


def _overlap(first: Floats, second: Floats) -> Bools:
    x, y, z = (abs(first[:, 0, i] - second[:, 0, i]) <= first[:, 1, i] + second[:, 1, i] for i in range(3))
    return x & y & z


def _in_slabs(boxes: Floats, slabs: Floats) -> Bools:
    normals, middle, half = slabs[:, :3], slabs[:, 3], slabs[:, 4]
    return abs(dot(normals, boxes[:, 0]) - middle) <= dot(abs(normals), boxes[:, 1]) + half


def _size(boxes: Floats) -> Floats:
    return boxes[:, 1, 0] + boxes[:, 1, 1] + boxes[:, 1, 2]
