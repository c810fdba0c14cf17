"""Skin weights as integers that sum exactly to one."""

import numpy as np

from ...model.animation.skin import Skin
from ...model.arrays import Ints
from .codec import Codec, Kind


def quantized(skin: Skin, codec: Codec, influences: int) -> Skin:
    """With that many influences a vertex, and weights that `codec` stores exactly."""
    if codec.kind == Kind.FLOAT:
        return skin.strongest(influences)
    full = 2 ** codec.bits[-1] - 1
    joints, codes = apportioned(skin, full, influences)
    return Skin(joints, codes / full)


def apportioned(skin: Skin, full: int, influences: int) -> tuple[Ints, Ints]:
    """(V, influences) joints, and weights that sum to `full`.

    The codes that are left over after rounding down go to the largest remainders.
    """
    strongest = skin.strongest(influences)
    exact = strongest.weights.astype(np.float64)
    exact *= full / exact.sum(axis=1, keepdims=True)
    codes = exact.astype(np.int32)
    rank = np.argsort(np.argsort(codes - exact, axis=1, kind="stable"), axis=1)
    codes += rank < full - codes.sum(axis=1, keepdims=True)
    return np.where(codes > 0, strongest.joints, 0), codes
