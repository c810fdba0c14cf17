"""How far a pose has drifted from a snapshot, from the two palettes alone: what an engine can afford every frame.

A skinned vertex moves by a weighted mean of what its joints would each do to it, so by no more than the largest of
those. One joint moves points by an affine map, whose length over a box is greatest at a corner.

refit.h does the same float32 operations in the same order, and so gets the same bits: otherwise a rounding would
sooner or later tip a decision, and every later one would differ. That rules out `@`, `einsum` and `sum` here.
The last axis of every array counts N bones, of whichever groups and frames. Matrices are (columns, rows, N).
"""

from typing import NamedTuple

import numpy as np

from ..model.arrays import Floats, Ints, Records
from ..model.columns import dot

_ROUNDING = np.float32(1.0001)  # keeps the bound above the true error, although both are computed in float32
_EVEN = 1e-5  # a scale counts as even where its axes differ by less than this, which `_ROUNDING` covers


class Shapes(NamedTuple):
    """Of N bones in bind pose."""

    centres: Floats  # (2, 3, N) of each bone's two boxes
    halves: Floats  # (2, 3, N) half their sides
    heads: Floats  # (3, N)

    @classmethod
    def of(cls, bones: Records, heads: Floats) -> "Shapes":
        """From N of `BONE`, and (N, 3) heads."""
        low, high = np.ascontiguousarray(bones["boxes"].transpose(2, 1, 3, 0))
        return cls((low + high) / 2, (high - low) / 2, np.ascontiguousarray(heads.T, np.float32))

    def take(self, bones: Ints) -> "Shapes":
        return Shapes(*(values.take(bones, axis=-1) for values in self))


def split_scale(matrices: Floats) -> tuple[Floats, Floats | None]:
    """(M, 4, 4) instance matrices as (M,) factors and (3, 3, M) linear maps, which together change lengths alike.

    A rotation changes no length, so an evenly scaled instance needs no map. That is None where none does.
    """
    columns = matrices[:, :3, :3].T.astype(np.float32)
    exact = columns.astype(np.float64)
    products = np.array([[dot(a, b) for a in exact] for b in exact])
    square = (products[0, 0] + products[1, 1] + products[2, 2]) / 3
    identity = np.eye(3, dtype=np.float32)[..., None]
    is_even = (np.abs(products - identity * square) <= _EVEN * square).all(axis=(0, 1))
    factors = np.where(is_even, np.sqrt(square), 1).astype(np.float32)
    return factors, None if is_even.all() else np.where(is_even, identity, columns)


def mapped(linear: Floats | None, matrices: Floats) -> Floats:
    """(4, 3, N) through (3, 3, N)."""
    if linear is None:
        return matrices
    return linear[0] * matrices[:, :1] + linear[1] * matrices[:, 1:2] + linear[2] * matrices[:, 2:]


def furthest_squared(change: Floats, shapes: Shapes) -> Floats:
    """(N,) how far the difference of two matrices moves a corner of the bone's boxes."""
    x, y, z, _ = change
    xx, yy, zz, xy, xz, yz = dot(x, x), dot(y, y), dot(z, z), dot(x, y), dot(x, z), dot(y, z)
    squares = []
    for centre, (i, j, k) in zip(shapes.centres, shapes.halves, strict=True):
        # A corner moves by p +- i x +- j y +- k z. In the square of that, only the mixed products depend on the signs,
        # and opposite corners differ only in the sign of a + b + c.
        p = _applied(change, centre)
        a, b, c = dot(x, p) * i, dot(y, p) * j, dot(z, p) * k
        d, e, f = xy * i * j, xz * i * k, yz * j * k
        mixed = np.maximum(_either(a + b, c, e + f) + d, _either(a - b, c, e - f) - d)
        squares.append(dot(p, p) + xx * i * i + yy * j * j + zz * k * k + (mixed + mixed))
    return np.maximum(*squares)


def head_squared(change: Floats, shapes: Shapes) -> Floats:
    """(N,) how far it moves the bone's head."""
    move = _applied(change, shapes.heads)
    return dot(move, move)


def turn_squared(change: Floats, then: Floats) -> Floats:
    """(N,) the size of the change beside that of the matrix, without translation. Scaling counts as turning."""
    difference, size = (dot(x, x) + dot(y, y) + dot(z, z) for x, y, z, _ in (change, then))
    return difference / np.maximum(size, np.float32(1e-12))


def bound_m(furthest: Floats, factors: Floats) -> Floats:
    """From the greatest `furthest_squared` of a group."""
    return np.sqrt(furthest) * factors * _ROUNDING


def turn_deg(turn: Floats) -> Floats:
    """From `turn_squared`. Rotations an angle apart differ by sqrt(8) sin(angle / 2), and have length sqrt(3)."""
    sine = np.minimum(np.sqrt(3 / 8 * turn.astype(np.float64)), 1)
    return np.degrees(2 * np.arcsin(sine)).astype(np.float32)


def posed_box(poses: Floats, shapes: Shapes) -> tuple[Floats, Floats]:
    """(3, N) the least and the greatest corner around each bone's posed boxes."""
    x, y, z = np.abs(poses[:3])
    centres = np.array([_applied(poses, centre) for centre in shapes.centres])
    reaches = np.array([x * i + y * j + z * k for i, j, k in shapes.halves])
    return np.minimum(*(centres - reaches)), np.maximum(*(centres + reaches))


def ahead(now: Floats, before: Floats, leads: Floats) -> Floats:
    """Palettes in any layout, carried on by so many frames at the speed of the last one."""
    return now + (now - before) * leads


def _applied(matrices: Floats, points: Floats) -> Floats:
    return matrices[3] + matrices[0] * points[0] + matrices[1] * points[1] + matrices[2] * points[2]


def _either(a: Floats, b: Floats, c: Floats) -> Floats:
    return np.maximum(np.abs(a + b) + c, np.abs(a - b) - c)
