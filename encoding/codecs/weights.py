"""Skin weights as integers that sum exactly to one."""

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.skin import Skin
from .codec import Codec


def quantized(skin: Skin, codec: Codec, influences: int) -> dict[str, Floats]:
    """The (V, influences) values of the fields `joints` and `weights`, which `codec` then stores exactly."""
    full = np.iinfo(codec.scalar).max
    joints, codes = apportioned(skin, full, influences)
    return {"joints": joints.astype(np.float32), "weights": codes / full}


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
