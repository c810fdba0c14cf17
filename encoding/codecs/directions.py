"""Unit vectors as three signed integers, as glTF stores normals and tangents."""

import itertools

import numpy as np

from ...model.arrays import Floats, Ints, dot, length

_LENGTH_TOLERANCE = 0.0067  # Khronos's validator refuses a normal whose length is further from 1


def encode(vectors: Floats, bits: int, scalar: str) -> Ints:
    """Of the eight codes around each unit vector, the nearest in angle that is about unit length.

    Fewer `bits` than `scalar` has take whichever codes are nearest. A fourth component is a sign.
    """
    full = np.iinfo(scalar).max
    steps = min(2 ** (bits - 1) - 1, full)
    exact = vectors[:, :3].astype(np.float64)
    below = np.floor(exact * steps)
    best, best_cosine = below.copy(), np.full(len(exact), -1.0)
    for corner in itertools.product((0, 1), repeat=3):
        codes = np.clip(below + corner, -steps, steps)
        size = np.maximum(length(codes), 0.5)
        cosine = dot(codes, exact) / size
        if steps == full:
            cosine[np.abs(size / full - 1) >= _LENGTH_TOLERANCE] = -1
        np.copyto(best, codes, where=(cosine > best_cosine)[:, None])
        np.maximum(best_cosine, cosine, out=best_cosine)
    return np.hstack([np.rint(best * (full / steps)), vectors[:, 3:] * full]).astype(scalar)
