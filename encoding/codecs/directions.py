"""Unit vectors as three signed integers, as glTF stores normals and tangents."""

from functools import partial

import numpy as np

from ...model.arrays import Floats, Ints, length
from ..topology.weld import once_for_repeats

_LENGTH_TOLERANCE = 0.0067  # Khronos's validator refuses a normal whose length is further from 1
_BLOCK = 4096  # vectors at a time: the temporaries then stay in the cache


def encode(vectors: Floats, bits: int, scalar: str) -> Ints:
    """Of the eight codes around each unit vector, the nearest in angle that is about unit length.

    Fewer `bits` than `scalar` has take whichever codes are nearest. A fourth component is a sign.
    """
    full = np.iinfo(scalar).max
    steps = min(2 ** (bits - 1) - 1, full)
    codes = once_for_repeats(partial(_nearest, steps, steps == full), vectors[:, :3])
    return np.hstack([np.rint(codes * (full / steps)), vectors[:, 3:] * full]).astype(scalar)


def unit(directions: Floats) -> Floats:
    """Decoded normals or tangents at unit length. A fourth component is the bitangent's sign."""
    sizes = length(directions[:, :3])[:, None]
    signs = np.where(directions[:, 3:] < 0, np.float32(-1), np.float32(1))
    return np.hstack([directions[:, :3] / np.where(sizes > 0, sizes, 1), signs])


def _nearest(steps: int, unit_length: bool, vectors: Floats) -> Floats:
    blocks = np.array_split(vectors, -(-len(vectors) // _BLOCK))
    return np.hstack([_nearest_in_block(steps, unit_length, block.T.copy()) for block in blocks]).T


def _nearest_in_block(steps: int, unit_length: bool, exact: Floats) -> Floats:
    """Of (3, N). Angles come from each code's offset from the exact place, which float32 holds well enough."""
    places = exact.astype(np.float64) * steps
    below = np.floor(places).clip(-steps, steps - 1)
    offsets = (below - places).astype(np.float32) + np.arange(2, dtype=np.float32)[:, None, None]

    def summed(terms: Floats) -> Floats:
        """(8, N) over the three axes, for each choice of sides."""
        return ((terms[:, None, None, 0] + terms[:, None, 1]) + terms[:, 2]).reshape(8, -1)

    squares, along = summed(offsets * offsets), summed(offsets * exact.astype(np.float32))
    across, ahead = np.abs(squares - along * along), np.square(along + np.float32(steps))
    # Of the angles, squared. Where two codes point the same way, the longer one wins.
    tangents = (across + np.float32(1e-6)) / np.maximum(ahead, np.float32(1e-12))
    if unit_length:
        tangents += np.abs(np.sqrt(ahead + across) - np.float32(steps)) >= _LENGTH_TOLERANCE * steps
    # Floats above 0 sort as their bits do. With the choice in the last three, a minimum replaces a slow argmin.
    best = (tangents.view(np.int32) & ~7 | np.arange(8, dtype=np.int32)[:, None]).min(axis=0)
    return below + (best >> np.array([[2], [1], [0]]) & 1)
