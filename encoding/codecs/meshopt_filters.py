"""The filters of `EXT_meshopt_compression`, after appendix B of its specification.

A filter turns small whole numbers, which compress well, into an accessor's values once they are decompressed.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model import columns
from ...model.arrays import Floats, Ints, dot, length
from ..topology.weld import once_for_repeats
from .octahedral import on_octahedron

_MOST_MANTISSA = 2**23 - 1
_MOST_EXPONENT = 100
_FEW = 0.02
_BLOCK = 4096  # vectors at a time: the temporaries then stay in the cache
_CORNERS = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])[..., None]
_NEAR_SEAM = 0.25  # of a step


@dataclass(frozen=True, eq=False)
class Filtered:
    name: str
    codes: NDArray[Any]  # what is compressed
    values: NDArray[Any]  # what the filter makes of them

    def __getitem__(self, rows: Any) -> "Filtered":
        return Filtered(self.name, self.codes[rows], self.values[rows])


def octahedral(vectors: Floats, bits: int, scalar: str) -> Filtered:
    """(N, 3) of unit length, or (N, 4) with a sign, as points on an unfolded octahedron with `bits` for each axis.

    Of the four codes around each, it takes the one that comes back nearest.
    """
    one, full = 2 ** (bits - 1) - 1, np.iinfo(scalar).max
    nearest = once_for_repeats(partial(_nearest_on_octahedron, one, full), vectors[:, :3])
    codes, values = np.zeros((len(vectors), 4), scalar), np.zeros(vectors.shape, scalar)
    codes[:, :2], values[:, :3] = nearest[:, :2], nearest[:, 2:]
    codes[:, 2] = one
    # The least code means -1 too, and wraps round to the greatest in a single step.
    values[:, 3:] = codes[:, 3 : vectors.shape[1]] = np.where(vectors[:, 3:] < 0, -full - 1, full)
    return Filtered("OCTAHEDRAL", codes, values)


def _nearest_on_octahedron(one: int, full: int, vectors: Floats) -> Floats:
    """(N, 5) two codes, and the three values that they decode to."""
    nearest = np.empty((5, len(vectors)))
    for start in range(0, len(vectors), _BLOCK):
        exact = vectors[start : start + _BLOCK].T.astype(np.float64, order="C")
        flat = exact[:2] / np.abs(exact).sum(axis=0)
        # Where the lower half is cut open, noise must not throw neighbours to opposite sides of the square.
        folded = np.where(flat * one < -_NEAR_SEAM, -1, 1) * (1 - np.abs(flat[::-1]))
        tried = (np.floor(np.where(exact[2] < 0, folded, flat) * one)[:, None] + _CORNERS).clip(-one, one)
        back = np.rint(full * columns.unit(np.array(on_octahedron(tried.T, one))))
        best = (columns.dot(back, exact) / columns.length(back)).argmax(axis=0)
        nearest[:, start : start + _BLOCK] = np.vstack([tried, back])[:, best, np.arange(len(best))]
    return nearest.T


def quaternions(rotations: Floats, bits: Ints) -> Filtered:
    """(..., 4) of unit length, as their three least components with 4 to 16 `bits` each; these broadcast."""
    largest = np.abs(rotations).argmax(axis=-1, keepdims=True)
    turned = np.take_along_axis(rotations, (largest + np.arange(1, 5)) % 4, axis=-1)
    one = 2 ** (bits - 1) - 1
    least = np.rint(turned[..., :3] * np.sign(turned[..., 3:]) * 2**0.5 * one).clip(-one, one)
    codes = np.concatenate([least, one & ~3 | largest], axis=-1).astype("<i2")
    return Filtered("QUATERNION", codes, from_quaternion_codes(codes))


def from_quaternion_codes(codes: Ints) -> Ints:
    """(..., 4) int16. The fourth code holds the one that stands for 1, and which component was left out."""
    least = codes[..., :3] / (codes[..., 3:] | 3) / 2**0.5
    turned = np.concatenate([least, np.sqrt(np.maximum(1 - dot(least, least), 0))[..., None]], axis=-1)
    values = np.take_along_axis(turned, (np.arange(-1, 3) - (codes[..., 3:] & 3)) % 4, axis=-1)
    return np.rint(values.clip(-1, 1) * 32767).astype("<i2")


def exponentials_like(points: Floats, step: float) -> Filtered:
    """(N, width), no further off than on a grid of `step`, which need not be a power of two.

    The next coarser power serves if only a few points, which cost several bytes each, need the finer one.
    """
    coarse = 2.0 ** np.ceil(np.log2(step))
    too_far = length(points - np.rint(points / coarse) * coarse) > step / 2 * points.shape[1] ** 0.5
    return exponentials(points, np.where((too_far | (too_far.mean() > _FEW))[:, None], coarse / 2, coarse))


def exponentials(values: Floats, steps: Floats) -> Filtered:
    """Floats as multiples of a power of two: the largest within `steps`, which broadcast, that 24 bits allow."""
    needed = np.frexp(np.abs(values) / _MOST_MANTISSA)[1] - _MOST_EXPONENT * (values == 0)
    exponents = np.maximum(np.frexp(steps)[1] - 1, needed).clip(-_MOST_EXPONENT, _MOST_EXPONENT)
    mantissas = np.rint(np.ldexp(values, -exponents)).astype(np.int32)
    codes = (exponents.astype(np.int32) << 24 | mantissas & 0xFFFFFF).astype("<i4")
    return Filtered("EXPONENTIAL", codes, np.ldexp(mantissas, exponents).astype("<f4"))
