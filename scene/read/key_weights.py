"""How much of each shape key Blender shows: by its value, by the pin, or by the time of absolute keys."""

from typing import Any

import numpy as np

from ...model.arrays import Floats
from ..bulk import read


def _cardinal(tension: float) -> Floats:
    tangents = np.array([[-1, 0, 1, 0], [0, -1, 0, 1]]) * tension
    hermite = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [-3, 3, -2, -1], [2, -2, 1, 1]])
    return hermite @ np.vstack([np.eye(4)[1:3], tangents])


# By a key's interpolation: from 1, t, t^2 and t^3 to the weights of the four keys around that time.
_SPLINES = {
    "KEY_LINEAR": np.array([[0, 1, 0, 0], [0, -1, 1, 0], [0, 0, 0, 0], [0, 0, 0, 0]]),
    "KEY_CARDINAL": _cardinal(0.71),
    "KEY_CATMULL_ROM": _cardinal(0.5),
    "KEY_BSPLINE": np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6,
}


def read_weights(obj: Any, depsgraph: Any) -> dict[str, float]:
    """By name, for each of the object's shape keys but the basis."""
    if not (keys := getattr(obj.data, "shape_keys", None)):
        return {}
    return dict(zip(keys.key_blocks.keys()[1:], key_weights(obj, depsgraph)[1:].tolist(), strict=True))


def key_weights(obj: Any, depsgraph: Any) -> Floats:
    """(K,) float32, for all its shape keys."""
    keys = obj.data.shape_keys.evaluated_get(depsgraph)
    if obj.show_only_shape_key:
        return _pinned(keys, obj.active_shape_key_index)
    return read(keys.key_blocks, "value", np.float32) if keys.use_relative else _at_their_time(keys)


def _pinned(keys: Any, index: int) -> Floats:
    """The pin shows a key's own shape, which includes that of the key that it is relative to."""
    weights = np.zeros(len(keys.key_blocks), np.float32)
    if index < len(weights) and not keys.key_blocks[index].mute:
        while index and not weights[index]:
            weights[index] = 1
            index = keys.key_blocks.find(keys.key_blocks[index].relative_key.name) if keys.use_relative else 0
    return weights


def _at_their_time(keys: Any) -> Floats:
    """Absolute keys lie along a spline. Between two of different interpolation, it fades from one to the other."""
    frames = read(keys.key_blocks, "frame", np.float32)
    time = np.clip(keys.eval_time, frames[0], frames[-1])
    before = max(int(np.searchsorted(frames, time)) - 1, 0)
    around = np.arange(before - 1, before + 3).clip(0, len(frames) - 1).tolist()
    start, end = frames[around[1:3]]
    share = (time - start) / (end - start) if end > start else 0.0
    first, second = (_SPLINES[keys.key_blocks[index].interpolation] for index in around[1:3])
    weights = share ** np.arange(4) @ ((1 - share) * first + share * second)
    return np.bincount(around, weights, len(frames)).astype(np.float32)
