"""Skin weights as integers that sum exactly to one."""

import numpy as np

from ...model.arrays import Floats
from ...model.skin import Skin
from .codec import Codec


def quantized(skin: Skin, codec: Codec, influences: int) -> dict[str, Floats]:
    """The (V, influences) values of the fields `joints` and `weights`, which `codec` then stores exactly.

    The codes that are left over after rounding down go to the largest remainders.
    """
    full = np.iinfo(codec.scalar).max
    strongest = skin.strongest(influences)
    exact = strongest.weights.astype(np.float64)
    exact *= full / exact.sum(axis=1, keepdims=True)
    codes = exact.astype(np.int32)
    rank = np.argsort(np.argsort(codes - exact, axis=1, kind="stable"), axis=1)
    codes += rank < full - codes.sum(axis=1, keepdims=True)
    return {"joints": np.where(codes > 0, strongest.joints, 0).astype(np.float32), "weights": codes / full}
