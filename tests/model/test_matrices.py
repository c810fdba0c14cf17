"""The quick ways with many small matrices, beside LAPACK's."""

import numpy as np
import pytest

from vertpack.model.animation.matrices import PATHS, compose, decompose, inverted
from vertpack.model.animation.probes import furthest_corner


def random_matrices(count=200):
    rng = np.random.default_rng(0)
    return compose(np.hstack([rng.normal(size=(count, 7)), rng.uniform(0.01, 5, (count, 3))]))


@pytest.mark.parametrize("scales", [(1, 1, 1), (-1e-4, 1e-4, 1e-4), (1, 1e-3, 1e-3), (1, 0, 1), (0, 0, 0)])
def test_an_inverse_is_the_pseudoinverse(scales):
    matrices = random_matrices() @ np.diag([*scales, 1])
    inverses, expected = inverted(matrices), np.linalg.pinv(matrices[:, :3, :3], 1e-7)
    assert np.abs(inverses[:, :3, :3] - expected).max() <= 1e-9 * np.abs(expected).max()
    origins = (inverses @ matrices)[:, :3, 3]
    assert np.abs(origins).max() < 1e-6


@pytest.mark.parametrize("shear", [2e-5, 9e-5, 1e-2])
def test_a_sheared_matrix_gets_the_nearest_rotation(shear):
    turns = random_matrices()
    turns[:, :3, :3] /= np.linalg.norm(turns[:, :3, :3], axis=1, keepdims=True)
    matrices = turns @ (np.eye(4) + shear * np.eye(4, k=1))
    axes = matrices[:, :3, :3]
    left, _, right = np.linalg.svd(axes / np.linalg.norm(axes, axis=1, keepdims=True))
    transforms = decompose(matrices)
    transforms[:, PATHS["scale"]] = 1
    assert np.abs(compose(transforms)[:, :3, :3] - left @ right).max() < 2e-8


def test_the_furthest_corner_of_each_box_in_each_frame():
    matrices, corners = random_matrices(15)[:, :3].reshape(3, 5, 3, 4), np.random.default_rng(1).normal(size=(3, 4, 8))
    expected = [
        [np.linalg.norm(matrix @ box, axis=0).max() for matrix in frames]
        for frames, box in zip(matrices, corners, strict=True)
    ]
    assert furthest_corner(matrices, corners) == pytest.approx(np.array(expected))
