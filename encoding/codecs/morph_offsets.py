"""One morph target as 16-bit offsets, for only the vertices that it moves or turns."""

import numpy as np

from ...model.arrays import Floats, Records

OFFSET = np.dtype([("vertex", "<u4"), ("position", "<i2", 3), ("normal", "<i2", 3)])
_CODES = 32767
_NORMAL_STEP = 2 / _CODES  # two unit vectors differ by at most 2


def encode(moves: Floats, turns: Floats) -> tuple[float, Records]:
    """From the (V, 3) offsets of positions and normals: the step of the positions, and the records."""
    step = float(np.float32(np.abs(moves).max() / _CODES))
    vertices = np.flatnonzero(moves.any(axis=1) | turns.any(axis=1))
    codes = np.rint(np.hstack([moves[vertices] / (step or 1), turns[vertices] / _NORMAL_STEP])).clip(-_CODES, _CODES)
    offsets = np.zeros(len(vertices), OFFSET)
    offsets["vertex"], offsets["position"], offsets["normal"] = vertices, codes[:, :3], codes[:, 3:]
    return step, offsets[codes.any(axis=1)]


def decode(step: float, offsets: Records, vertex_count: int) -> Floats:
    """(2, V, 3) float32: the offsets of the positions, and those of the normals."""
    decoded = np.zeros((2, vertex_count, 3), np.float32)
    decoded[:, offsets["vertex"]] = offsets["position"] * np.float32(step), offsets["normal"] * np.float32(_NORMAL_STEP)
    return decoded
