"""Unit vectors as three signed integers, as glTF stores normals and tangents."""

import numpy as np

from ...model.arrays import Floats, Ints, length

_LENGTH_TOLERANCE = 0.0067  # Khronos's validator refuses a normal whose length is further from 1
_BLOCK = 4096  # vectors at a time: the temporaries then stay in the cache


def encode(vectors: Floats, bits: int, scalar: str) -> Ints:
    """Of the eight codes around each unit vector, the nearest in angle that is about unit length.

    Fewer `bits` than `scalar` has take whichever codes are nearest. A fourth component is a sign.
    """
    full = np.iinfo(scalar).max
    steps = min(2 ** (bits - 1) - 1, full)
    codes = [_nearest(vectors[at : at + _BLOCK, :3], steps, steps == full) for at in range(0, len(vectors), _BLOCK)]
    return np.hstack([np.rint(np.concatenate(codes) * (full / steps)), vectors[:, 3:] * full]).astype(scalar)


def unit(directions: Floats) -> Floats:
    """Decoded normals or tangents at unit length. A fourth component is the bitangent's sign."""
    sizes = length(directions[:, :3])[:, None]
    signs = np.where(directions[:, 3:] < 0, np.float32(-1), np.float32(1))
    return np.hstack([directions[:, :3] / np.where(sizes > 0, sizes, 1), signs])


def _nearest(vectors: Floats, steps: int, unit_length: bool) -> Floats:
    exact = vectors.T.astype(np.float64, order="C")
    sides = (np.floor(exact * steps) + np.arange(2)[:, None, None]).clip(-steps, steps)  # below and above, by axis

    def summed(terms: Floats) -> Floats:
        """(8, N) over the three axes, for each choice of sides."""
        return ((terms[:, None, None, 0] + terms[:, None, 1]) + terms[:, 2]).reshape(8, -1)

    sizes = np.sqrt(np.maximum(summed(sides * sides), 0.25))
    cosines = summed(sides * exact) / sizes
    if unit_length:
        cosines[np.abs(sizes - steps) >= _LENGTH_TOLERANCE * steps] = -1
    above = cosines.argmax(axis=0) >> np.array([[2], [1], [0]]) & 1
    return np.where(above, sides[1], sides[0]).T
