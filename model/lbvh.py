"""The shape of linear BVHs, without their boxes. Many trees are built in each numpy call.

A tree is the radix tree of its leaves' Morton codes (Lauterbach et al., "Fast BVH Construction on GPUs", 2009), built
from the leaves up (Apetrei, "Fast and Simple Agglomerative LBVH Construction", 2014).
"""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints

_CODE_BITS = 62  # so that no two codes differ by _NEVER
_NEVER = np.iinfo(np.int64).max
_TABLED_BITS = 10  # half of the most that an axis gets
_TABLED = np.arange(2**_TABLED_BITS, dtype=np.int64)  # on Windows, the default has 32 bits before numpy 2
_SPREAD = np.sum([(_TABLED >> bit & 1) << 3 * bit for bit in range(_TABLED_BITS)], axis=0)  # two zeros after each bit


@dataclass(frozen=True, eq=False)
class RadixTrees:
    """N nodes, of which the first L are the leaves in the order that they were given."""

    order: Ints  # (L,) the leaves from left to right
    children: Ints  # (N - L, 2) of each node that is no leaf
    roots: Ints  # by tree
    rounds: tuple[slice, ...]  # the nodes that are no leaves, in runs whose children all lie before the run

    @property
    def nodes(self) -> int:
        return len(self.order) + len(self.children)

    def children_of(self, run: slice) -> Ints:
        """(2, n) the left and the right ones."""
        return self.children[run.start - len(self.order) : run.stop - len(self.order)].T


def radix_trees(centres: Floats, counts: Ints) -> RadixTrees:
    """`centres` are (3, L). The leaves come tree by tree, `counts` in each."""
    leaves = centres.shape[1]
    codes = _morton_codes(centres, counts)
    order = np.argsort(codes).astype(np.int32)
    codes, places = codes.take(order), np.arange(leaves)
    # How far up the tree each leaf parts from the next. Equal codes part by their places, which keeps them balanced.
    parting = np.where(codes[1:] == codes[:-1], (places[1:] ^ places[:-1]) - 2 * leaves, codes[1:] ^ codes[:-1])
    parting[np.cumsum(counts)[:-1] - 1] = _NEVER
    parting = np.concatenate([[_NEVER], parting, [_NEVER]])

    children, rounds = np.empty((leaves - len(counts), 2), np.int32), []
    tops, made = order.copy(), 0  # the nodes that have no parent yet, and the count of parents
    while made < len(children):
        joined = np.flatnonzero((parting[1:-1] < parting[:-2]) & (parting[1:-1] < parting[2:]))
        end = made + len(joined)
        children[made:end, 0], children[made:end, 1] = tops.take(joined), tops.take(joined + 1)
        tops[joined] = leaves + np.arange(made, end)
        rounds.append(slice(leaves + made, leaves + end))
        stays = np.ones(len(parting), bool)
        stays[joined + 1] = False
        kept = np.flatnonzero(stays)
        tops, parting, made = tops.take(kept[:-1]), parting.take(kept), end
    return RadixTrees(order, children, tops, tuple(rounds))


def _morton_codes(centres: Floats, counts: Ints) -> Ints:
    """The tree's number, and in the bits that this leaves, the cell of a grid over that tree's centres."""
    bits = (_CODE_BITS - len(counts).bit_length()) // 3
    firsts = np.cumsum(counts) - counts
    least = np.minimum.reduceat(centres, firsts, axis=1)
    extent = (np.maximum.reduceat(centres, firsts, axis=1) - least).max(axis=0)
    scale = np.repeat((2**bits - 1) / np.maximum(extent, 1e-30), counts)
    codes = np.repeat(np.arange(len(counts), dtype=np.int64) << 3 * bits, counts)
    for axis in range(3):
        cells = ((centres[axis] - np.repeat(least[axis], counts)) * scale).astype(np.intp)
        codes |= (_SPREAD << axis).take(cells & 2**_TABLED_BITS - 1)
        codes |= (_SPREAD << axis + 3 * _TABLED_BITS).take(cells >> _TABLED_BITS)
    return codes
