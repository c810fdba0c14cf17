"""Vector arithmetic with the three axes first, (3, ...), which numpy does several times faster than rows of three."""

import numpy as np

from .arrays import Floats


def dot(a: Floats, b: Floats) -> Floats:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Floats, b: Floats) -> Floats:
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    """Zero stays zero."""
    return vectors / np.maximum(length(vectors), np.finfo(vectors.dtype).tiny)


def inverse(linear: Floats) -> Floats:
    """Of one (3, 3) matrix. That of numpy 1 wakes OpenBLAS's threads, which then spin for far longer than it takes."""
    adjugate = cross(linear[[1, 2, 0]].T, linear[[2, 0, 1]].T)
    return adjugate / dot(linear[0], adjugate[:, 0])
