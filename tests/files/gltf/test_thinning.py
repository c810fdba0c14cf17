"""The keys that thinning keeps, beside the plain recursion of Douglas and Peucker."""

import numpy as np

from vertpack.gltf.motion.thinning import _needed_keys


def cuts(values, seconds, allowed, first, last):
    if last - first < 2:
        return []
    line = np.column_stack([np.interp(seconds, seconds[[first, last]], own[[first, last]]) for own in values.T])
    gaps = np.linalg.norm(line - values, axis=1)
    worst = first + 1 + int(gaps[first + 1 : last].argmax())
    if gaps[worst] <= allowed:
        return []
    return [*cuts(values, seconds, allowed, first, worst), worst, *cuts(values, seconds, allowed, worst, last)]


def test_all_channels_at_once_keep_the_keys_that_each_would_alone():
    rng = np.random.default_rng(0)
    values, seconds = rng.normal(size=(6, 80, 3)).cumsum(axis=1), rng.uniform(0.01, 0.1, 80).cumsum()
    allowed = np.array([0.1, 3, 1000, 1, 6, 0])
    kept = _needed_keys(values, seconds, allowed[:, None], "translation", stepped=False)
    expected = [[0, *cuts(own, seconds, limit, 0, 79), 79] for own, limit in zip(values, allowed, strict=True)]
    expected[2] = [0]  # it never strays that far from its first key
    assert [np.flatnonzero(own).tolist() for own in kept] == expected
