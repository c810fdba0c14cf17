"""Unit vectors as two signed integers on an unfolded octahedron, each from `-one` to `one`.

Follows Cigolle et al., "A Survey of Efficient Representations for Independent Unit Vectors", JCGT 3(2), 2014.
"""

import numpy as np

from ...model.arrays import Floats, Ints
from ..topology.weld import once_for_repeats

_SNORM16 = 32767
_BLOCK = 8192  # vectors at a time: the temporaries then stay in the cache


def encode(vectors: Floats, one: int = _SNORM16, stride: int = 1) -> Ints:
    """(N, 3) -> (N, 2) int16, as `nearest`."""

    def codes(some: Floats) -> Ints:
        return np.stack([*nearest(some, one, stride).astype(np.int16)], axis=1)

    return once_for_repeats(codes, vectors)


def nearest(vectors: Floats, one: int, stride: int = 1) -> Ints:
    """(2, N) int32: the best of the four neighbouring codes, among `one` and the multiples of `stride`."""
    codes = np.empty((2, len(vectors)), np.int32)
    for start in range(0, len(vectors), _BLOCK):
        block = slice(start, start + _BLOCK)
        codes[:, block] = _best_codes(vectors[block], one, stride)
    return codes


def decode(codes: Ints | Floats, one: int = _SNORM16) -> Floats:
    """(N, 2) -> (N, 3) float32, unit."""
    vectors = np.empty((len(codes), 3), np.float32)
    for start in range(0, len(codes), 2 * _BLOCK):
        block = slice(start, start + 2 * _BLOCK)
        x, y, z = on_octahedron(codes[block].astype(np.float32, order="F", copy=False), one)
        size = np.sqrt(x * x + y * y + z * z)
        vectors[block, 0], vectors[block, 1], vectors[block, 2] = x / size, y / size, z / size
    return vectors


def on_octahedron(codes: Floats, one: int) -> tuple[Floats, Floats, Floats]:
    """The x, y and z of the points that (N, 2) codes stand for. Their sizes sum to `one`."""
    u, v = codes.T
    x, y, z = _lifted(np.abs(u), np.abs(v), one)
    return np.copysign(x, u) + 0, np.copysign(y, v) + 0, z  # adding zero makes -0.0 positive


def _best_codes(vectors: Floats, one: int, stride: int) -> Floats:
    """(2, N). The map is symmetric, so the search runs in the first quadrant and the signs are put back."""
    signed = vectors.T.astype(np.float64, order="C")  # the candidates' cosines differ only in the tenth digit
    sizes = np.abs(signed)
    x, y, z = sizes[0], sizes[1], signed[2]
    unfolded = (sizes[:2] + np.maximum(-z, 0)) * (one / stride / (x + y + sizes[2]))
    low, high = candidates = np.minimum(np.add.outer((0.0, 1.0), np.floor(unfolded)) * stride, one)
    cx, cy, cz = _lifted(candidates[:, None, 0], candidates[None, :, 1], one)
    scores = np.square(cx * x + cy * y + cz * z) / (cx * cx + cy * cy + cz * cz)  # by u's choice, then v's
    best, v_wins = np.maximum(scores[:, 0], scores[:, 1]), scores[:, 1] > scores[:, 0]
    u_high = best[1] > best[0]
    v_high = (u_high & v_wins[1]) | (~u_high & v_wins[0])
    return np.copysign(low + (high - low) * (u_high, v_high), signed[:2] + 0)  # adding zero makes -0.0 positive


def _lifted(u: Floats, v: Floats, one: int) -> tuple[Floats, Floats, Floats]:
    """From the square's first quadrant to the octahedron. Past the diagonal, x is `1 - v` and y is `1 - u`."""
    z = one - u - v
    fold = np.minimum(z, 0)
    return u + fold, v + fold, z
