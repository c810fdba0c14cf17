from itertools import product

import numpy as np
import pytest
from support import unit_vectors

from vertpack.encoding.codecs import octahedral
from vertpack.encoding.codecs.codec import OCTAHEDRAL16


def slow_decode(u, v):
    x, y = max(u / 32767, -1), max(v / 32767, -1)
    z = 1 - abs(x) - abs(y)
    if z < 0:
        x, y = (1 - abs(y)) * (1 if x >= 0 else -1), (1 - abs(x)) * (1 if y >= 0 else -1)
    return np.array([x, y, z]) / np.linalg.norm([x, y, z])


def degrees(a, b):
    a, b = np.asarray(a, float), np.asarray(b, float)
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1)))


def test_decoding_follows_the_definition():
    codes = np.int16([*product((-32768, -32767, -20000, 0, 1, 16384, 32767), repeat=2)])
    assert np.abs(OCTAHEDRAL16.decode(codes) - [slow_decode(*map(int, code)) for code in codes]).max() < 2e-7


@pytest.mark.parametrize("seed", range(3))
def test_random_directions_are_within_the_bound(seed):
    vectors = unit_vectors(np.random.default_rng(seed), 300_000)
    assert degrees(octahedral.decode(octahedral.encode(vectors)), vectors).max() <= 0.0025


def test_axes_and_folds_are_within_the_bound():
    circle = np.linspace(0, 2 * np.pi, 2001)
    rings = [
        np.roll([np.cos(circle), np.sin(circle), 0 * circle + off], axis, 0).T
        for axis in range(3)
        for off in (0.0, -0.0, 1e-6, -1e-6)
    ]
    vectors = np.vstack([np.eye(3), -np.eye(3), *rings]).astype(np.float32)
    errors = degrees(octahedral.decode(octahedral.encode(vectors)), vectors)
    assert errors[:6].max() == 0
    assert errors.max() <= 0.0025
