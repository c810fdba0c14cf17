"""Integer codes as offsets from the least of their run, in as few bits as that run needs.

A *field* is the word that says so for one component of one run: the least code in its high 27 bits, the width below.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...model.arrays import Ints
from .. import bitstream, runs

MAX_CODE = 2**24  # float32 holds every integer up to here
MAX_WIDTH = 26


@dataclass(frozen=True, eq=False)
class Fields:
    """K components of R runs. In a run, all offsets of one component come before those of the next."""

    counts: Ints  # (R,) the length of each run
    lows: Ints  # (K, R) int32
    widths: Ints  # (K, R) int32

    @classmethod
    def fitting(cls, codes: Ints, counts: Ints) -> "Fields":
        """For (K, N) int32 `codes`."""
        lows = np.minimum.reduceat(codes, runs.starts(counts), axis=1)
        spans = np.maximum.reduceat(codes, runs.starts(counts), axis=1) - lows
        return cls(counts, lows, np.frexp(spans)[1])

    @classmethod
    def unpack(cls, words: Ints, counts: Ints) -> "Fields":
        """From (R, K) uint32."""
        signed = words.T.astype(np.int32, order="C")
        return cls(counts, signed >> 5, signed & 31)

    def pack(self) -> Ints:
        return (self.lows << 5 | self.widths).T.astype("<u4")

    @cached_property
    def bits(self) -> Ints:
        """(K, R) the length of each component's offsets."""
        return self.widths * self.counts

    @property
    def words(self) -> Ints:
        """(R,) the length of each run's offsets, where they begin a word."""
        return self.bits.sum(axis=0) + 31 >> 5

    def offsets(self, codes: Ints, first_bits: Ints) -> Iterator[tuple[Ints, Ints]]:
        """For `bitstream.pack`, with runs that begin at the (R,) `first_bits`."""
        for component, at, _ in self._places(first_bits):
            yield at, codes[component] - np.repeat(self.lows[component], self.counts)

    def read(self, data: Ints, first_bits: Ints) -> Ints:
        """(K, N) int32 codes."""
        codes = np.repeat(self.lows, self.counts, axis=1)
        for component, at, widths in self._places(first_bits):
            codes[component] += bitstream.read(data, at, widths)
        return codes

    def _places(self, first_bits: Ints) -> Iterator[tuple[int, Ints, Ints]]:
        """For each component that takes any bits: the bit at which each offset begins, and its width."""
        within = runs.spread(0 * self.counts, self.counts)
        starts = first_bits + np.cumsum(self.bits, axis=0) - self.bits
        for component in np.flatnonzero(self.widths.any(axis=1)).tolist():
            widths = np.repeat(self.widths[component], self.counts)
            yield component, np.repeat(starts[component], self.counts) + within * widths, widths
