"""The skin-weight stream of vertex20: four influences whose weights sum exactly to one."""

import numpy as np

from ...model.arrays import Ints, Records
from ...model.skin import Skin

INFLUENCES = 4
MAX_TABLE_JOINTS = 256
LAYOUTS = {
    16: np.dtype([("joints", "<u2", INFLUENCES), ("weights", "<u2", INFLUENCES)]),
    8: np.dtype([("joints", "u1", INFLUENCES), ("weights", "u1", INFLUENCES)]),
}


def quantize(skin: Skin, size: int) -> tuple[Ints, Ints]:
    """(V, 4) joints and integer weights. The codes left over after rounding down go to the largest remainders."""
    full = np.iinfo(LAYOUTS[size]["weights"].base).max
    strongest = skin.strongest(INFLUENCES)
    exact = strongest.weights.astype(np.float64)
    exact *= full / exact.sum(axis=1, keepdims=True)
    codes = exact.astype(np.int32)
    rank = np.argsort(np.argsort(codes - exact, axis=1, kind="stable"), axis=1)
    codes += rank < full - codes.sum(axis=1, keepdims=True)
    return np.where(codes > 0, strongest.joints, 0), codes


def joint_table(joints: Ints, codes: Ints) -> Ints:
    return np.unique(joints[codes > 0]).astype("<u2")


def encode(joints: Ints, codes: Ints, size: int) -> tuple[Records, Ints]:
    """One slot's stream, and its joint table, which is empty at 16 bytes."""
    table = joint_table(joints, codes) if size == 8 else np.empty(0, "<u2")
    stream = np.empty(len(joints), LAYOUTS[size])
    stream["joints"] = np.searchsorted(table, joints) if size == 8 else joints
    stream["weights"] = codes
    return stream, table


def decode(stream: Records, table: Ints, table_offsets: Ints) -> Skin:
    """`table_offsets` gives, for each vertex, where its slot's part of `table` starts."""
    codes = stream["weights"]
    joints = table[table_offsets[:, None] + stream["joints"]] if len(table) else stream["joints"]
    return Skin(np.where(codes > 0, joints, 0).astype(np.int32), codes / np.float32(np.iinfo(codes.dtype).max))
