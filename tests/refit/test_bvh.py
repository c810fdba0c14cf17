import numpy as np
import pytest

from vertpack.refit import bvh

RNG = np.random.default_rng(3)
CENTRES = {
    "one": np.zeros((1, 3)),
    "cloud": RNG.normal(size=(500, 3)),
    "all in one place": np.ones((70, 3)),
    "a line": np.outer(np.arange(99), (0, 1, 0)),
    "a prop in a landscape": np.vstack([RNG.normal(size=(200, 3)) * 1e-3, RNG.normal(size=(9, 3)) * 1e4]),
}


def walk(tree):
    """The leaves, as a ray that meets every box comes to them."""
    node, leaves = 0, []
    while True:
        leaves += [] if tree.children[node] else [node]
        if (node := tree.children[node] or tree.skips[node]) < 0:
            return leaves


def items_of(tree, node):
    return tree.order[tree.firsts[node] :][: tree.counts[node]]


@pytest.mark.parametrize("leaf_size", [1, 4])
@pytest.mark.parametrize("centres", CENTRES.values(), ids=CENTRES)
def test_a_walk_meets_each_item_once_and_refitted_boxes_are_tight(centres, leaf_size):
    tree = bvh.build(centres - 0.1, centres + 0.1, leaf_size)
    leaves = [items_of(tree, node) for node in walk(tree)]
    assert sorted(np.concatenate(leaves)) == list(range(len(centres)))
    assert max(map(len, leaves)) <= leaf_size

    lows = np.random.default_rng(1).normal(size=centres.shape)
    highs = lows + np.random.default_rng(2).random(centres.shape)
    for node, (low, high) in enumerate(tree.fit(lows, highs)):
        assert (low == lows[items_of(tree, node)].min(axis=0)).all()
        assert (high == highs[items_of(tree, node)].max(axis=0)).all()


def test_a_shuffled_lattice_falls_into_cubes():
    cells = np.random.default_rng(0).permutation(np.indices((16, 16, 16)).reshape(3, -1).T).astype(float)
    tree = bvh.build(cells, cells + 1, 8)
    boxes = tree.fit(cells, cells + 1)[tree.leaves]
    assert (boxes[:, 1] - boxes[:, 0] == 2).all()


def test_a_lattice_still_falls_into_cubes_beside_an_item_far_away():
    cells = np.random.default_rng(0).permutation(np.indices((16, 16, 16)).reshape(3, -1).T).astype(float)
    cells = np.vstack([cells, np.full(3, 2**20 - 1)])
    tree = bvh.build(cells, cells + 1, 8)
    boxes = tree.fit(cells, cells + 1)[tree.leaves]
    assert (boxes[:, 1] - boxes[:, 0] <= 2).all()
