"""A matrix as a node's pose: a translation, a rotation, and a matrix of scales and shears that is applied first.

Blender's parent inverses and its ways of inheriting scale make shears, which an engine's usual three parts would lose.
"""

import numpy as np

from ....model.animation.matrices import IDENTITY, compose, decompose, decompose_motions
from ....model.arrays import Floats
from .records import POSE

_ROWS, _COLUMNS = np.nonzero(1 - np.eye(3))  # of the six shears
_NOISE = 4e-6  # relative, of matrices that have been through float32 a few times


def encode(matrices: Floats) -> Floats:
    """(N, 16) from (N, 4, 4)."""
    return _with_shears(decompose(matrices), matrices)


def encode_motions(matrices: Floats) -> Floats:
    """(N, F, 16) from (N, F, 4, 4). Each rotation is the nearer way round from that of the frame before."""
    unsheared = np.concatenate(decompose_motions(list(matrices)))
    return _with_shears(unsheared, matrices.reshape(-1, 4, 4)).reshape(*matrices.shape[:2], -1)


def decode(poses: Floats) -> Floats:
    """(..., 4, 4) from (..., 16)."""
    matrices = compose(poses[..., : POSE["shear"].start].astype(np.float64))
    sheared = poses[..., POSE["shear"]].any(axis=-1)
    shears = np.zeros((np.count_nonzero(sheared), 3, 3))
    shears[:, _ROWS, _COLUMNS] = poses[sheared][:, POSE["shear"]]
    matrices[sheared, :3, :3] += _turns(poses[sheared]) @ shears
    return matrices


def _with_shears(unsheared: Floats, matrices: Floats) -> Floats:
    stretches = _turns(unsheared).swapaxes(-1, -2) @ matrices[:, :3, :3]
    shears, sizes = stretches[:, _ROWS, _COLUMNS], np.abs(stretches).max(axis=1)[:, _COLUMNS]
    return np.hstack([unsheared, shears * (np.abs(shears) > _NOISE * sizes).any(axis=1, keepdims=True)])


def _turns(poses: Floats) -> Floats:
    unscaled = np.tile(IDENTITY, (len(poses), 1))
    unscaled[:, POSE["rotation"]] = poses[:, POSE["rotation"]]
    return compose(unscaled)[:, :3, :3]
