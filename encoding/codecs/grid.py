"""The lattices that 16-bit positions and UVs are rounded to."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...model.arrays import Floats, bounds


@dataclass(frozen=True, eq=False)
class Grid:
    """`offset + scale * code` on each axis. Both are float32, as a slot stores them.

    They may have a row for each of the values to be encoded.
    """

    offset: Floats
    scale: Floats
    anchored: bool = False  # whether it is part of a lattice through the origin

    @classmethod
    def spanning(cls, low: Floats, high: Floats, bits: int) -> "Grid":
        return cls(low.astype(np.float32), ((high - low) / (2**bits - 1)).astype(np.float32))

    @classmethod
    def stepping(cls, low: Floats, step: float) -> "Grid":
        return cls((np.rint(low / step) * step).astype(np.float32), np.full(len(low), step, np.float32), anchored=True)

    def encode(self, values: Floats) -> Floats:
        """How many steps along the grid each value lies, as float64. An axis without extent gets code 0."""
        scale = np.where(self.scale != 0, self.scale, np.inf)
        offset, scale = (np.atleast_2d(own).T.astype(np.float64, order="C") for own in (self.offset, scale))
        columns = values.T.astype(np.float64, order="C")  # numpy is slow on rows of three
        if self.anchored:
            # Ties go to the even step counted from the origin, so that two meshes round a common vertex alike.
            return (np.rint(columns / scale) - offset / scale).T
        columns -= offset
        columns /= scale
        return columns.T

    def decode(self, steps: Floats) -> Floats:
        return self.offset + self.scale * steps


def shared_step(all_positions: Iterable[Floats], bits: int) -> float:
    """The finest power-of-two step with which every one of these meshes fits its codes."""
    low, high = np.array([bounds(positions) for positions in all_positions]).transpose(1, 0, 2)
    codes = 2**bits - 1
    step = 2.0 ** math.ceil(math.log2(max((high - low).max() / codes, 2.0**-100)))
    return step if (np.rint(high / step) - np.rint(low / step)).max() <= codes else 2 * step
