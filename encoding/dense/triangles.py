"""A cluster's triangles as strips, in three flags each and a vertex's number for about every second one.

Vertices are numbered in their order of first use, so a corner that is *new* needs no number: it is the next vertex.
A triangle is decoded on its own by counting flags, as in Kuth et al., "Towards Practical Meshlet Compression", 2024.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...model.arrays import Bools, Ints
from .. import runs
from ..topology.clustering import Clustering

GROUP = 32  # triangles whose flags share three words. A strip ends with its group
REFERENCE_BITS = 7


@dataclass(frozen=True, eq=False)
class Strips:
    """The T triangles of all clusters."""

    counts: Ints  # (C,)
    starts: Bools  # (T,) it begins a strip, and so gives all three corners
    sides: Bools  # (T,) of a start: its first two corners are new. Else: it keeps the second corner, not the first
    news: Bools  # (T,) its third corner is new
    references: Ints  # the corners that are given and not new, in order

    @classmethod
    def unpack(cls, flags: Ints, references: Ints, counts: Ints) -> "Strips":
        """From the (groups, 3) uint32 `flags`."""
        bits = np.unpackbits(np.ascontiguousarray(flags.T).view(np.uint8), axis=1, bitorder="little")
        starts, sides, news = bits.view(bool).take(_flag_places(counts), axis=1)
        return cls(counts, starts, sides, news, references)

    def pack(self) -> Ints:
        bits = np.zeros((3, GROUP * groups(self.counts).sum()), bool)
        bits[:, _flag_places(self.counts)] = self.starts, self.sides, self.news
        return np.packbits(bits, axis=1, bitorder="little").view("<u4").T

    @property
    def new_counts(self) -> Ints:
        """(C,)"""
        return self._sums(self.news) + 2 * self._sums(self.starts & self.sides)

    @property
    def reference_counts(self) -> Ints:
        """(C,)"""
        return self.counts + 2 * self._sums(self.starts) - self.new_counts

    def decode(self) -> Ints:
        """(T, 3) int32, into each cluster's own vertices."""
        given = 1 + 2 * self.starts.view(np.uint8)
        thirds = np.cumsum(given, dtype=np.int32) - 1  # places among the corners that are given
        is_new = np.repeat(self.sides, given)
        is_new[thirds] = self.news
        corners, new_counts = np.empty(len(is_new), np.int32), self.new_counts
        corners[np.flatnonzero(is_new)] = runs.spread(0 * new_counts, new_counts)
        corners[np.flatnonzero(~is_new)] = self.references
        # Going on with a strip puts the third corner before in the place of the corner that is not kept.
        firsts = np.maximum.accumulate((thirds - 1 - self.starts) * (self.starts | self.sides))
        seconds = np.maximum.accumulate((thirds - 1) * (self.starts | ~self.sides))
        return corners.take(np.column_stack([firsts, seconds, thirds]))

    def _sums(self, flags: Bools) -> Ints:
        return np.add.reduceat(flags.view(np.uint8), runs.starts(self.counts), dtype=np.uint8).astype(np.int64)


def groups(counts: Ints) -> Ints:
    return (counts + GROUP - 1) // GROUP


def group_starts(counts: Ints) -> Ints:
    """The first triangle of each group."""
    return runs.spread(runs.starts(counts), groups(counts), GROUP)


def encode(clusters: Clustering) -> tuple[Clustering, Strips]:
    """The clusters with their vertices numbered as the strips need. Triangles stay as they are ordered and turned."""
    counts, vertex_counts = clusters.triangle_counts, clusters.vertex_counts
    corners = clusters.indices + np.repeat(runs.starts(vertex_counts).astype(np.int32), counts)[:, None]
    a, b, c = corners.T
    keeps_first = np.append(False, (a[1:] == a[:-1]) & (b[1:] == c[:-1]))
    sides = np.append(False, (a[1:] == c[:-1]) & (b[1:] == b[:-1]))
    starts = ~(keeps_first | sides)
    starts[group_starts(counts)] = True

    given = 1 + 2 * starts.view(np.uint8)
    thirds = np.cumsum(given, dtype=np.int32) - 1
    firsts = thirds[starts] - 2
    stream = np.repeat(a, given)
    stream[thirds], stream[firsts + 1] = c, b[starts]
    places = np.arange(len(stream), dtype=np.int32)
    first_uses = np.empty(len(clusters.vertices), np.int32)
    first_uses[stream[::-1]] = places[::-1]
    sides[starts] = fresh = (first_uses[a[starts]] == firsts) & (first_uses[b[starts]] == firsts + 1)

    # A start that is not fresh refers to its first two corners, though one of them may only become new later, or never.
    may_be_new = np.ones(len(stream), bool)
    may_be_new[firsts] = may_be_new[firsts + 1] = fresh
    candidates = np.flatnonzero(may_be_new)[::-1]
    turns = np.full(len(first_uses), len(stream))
    turns[stream.take(candidates)] = candidates
    is_new = turns.take(stream) == places
    order = np.argsort(runs.owners(vertex_counts) << 32 | turns, kind="stable")
    numbers = np.empty(len(order), np.uint8)
    numbers[order] = runs.spread(0 * counts, vertex_counts)
    numbered = replace(clusters, vertices=clusters.vertices.take(order), indices=numbers.take(corners))
    return numbered, Strips(counts, starts, sides, is_new.take(thirds), numbers.take(stream[~is_new]))


def _flag_places(counts: Ints) -> Ints:
    return runs.spread(GROUP * runs.starts(groups(counts)), counts)
