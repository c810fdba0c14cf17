"""Affine matrices, and the translation, rotation and scale that engines keep in their place.

A *transform* is (..., 10): a translation, a unit quaternion with w last, and a scale. It cannot hold a shear.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Bools, Floats, Ints, dot, normalized

PATHS = {"translation": slice(0, 3), "rotation": slice(3, 7), "scale": slice(7, 10)}
IDENTITY = np.array([0.0, 0, 0, 0, 0, 0, 1, 1, 1, 1])
_NOISE = 4e-6  # relative, of matrices that have been through float32 a few times
_SLIGHT_BEND = 1e-4  # the cosine between two axes
_WELL_CONDITIONED = 1e-5  # the least determinant of a matrix whose largest entry is 1


def compose(transforms: Floats) -> Floats:
    """(..., 4, 4)."""
    x, y, z, w = np.moveaxis(normalized(transforms[..., PATHS["rotation"]]), -1, 0)
    halves = [
        [0.5 - y * y - z * z, x * y - z * w, x * z + y * w],
        [x * y + z * w, 0.5 - x * x - z * z, y * z - x * w],
        [x * z - y * w, y * z + x * w, 0.5 - x * x - y * y],
    ]
    matrices = np.zeros((*transforms.shape[:-1], 4, 4))
    matrices[..., :3, :3] = np.moveaxis(np.array(halves), (0, 1), (-2, -1)) * 2 * transforms[..., None, PATHS["scale"]]
    matrices[..., :3, 3], matrices[..., 3, 3] = transforms[..., PATHS["translation"]], 1
    return matrices


def decompose(matrices: Floats) -> Floats:
    """The transforms of (N, 4, 4) matrices, without any shear. A mirror makes all three scales negative."""
    linear = _planes(matrices[:, :3, :3])
    sizes = np.sqrt(np.square(linear).sum(axis=1)) * np.where(_determinants(linear) < 0, -1, 1)
    turns = linear / np.where(sizes, sizes, 1)[:, None]
    bends = np.abs(_cosines(turns) - np.eye(3)[..., None]).max(axis=(0, 1))
    # A slight bend is taken out by one step of Newton and Schulz, which leaves about its square.
    if (slight := (bends > _NOISE) & (bends <= _SLIGHT_BEND)).any():
        bent = turns[..., slight]
        turns[..., slight] = 1.5 * bent - 0.5 * np.einsum("abn,ain->bin", _cosines(bent), bent)
    if (strong := bends > _SLIGHT_BEND).any():
        outer, _, inner = _proper_svd(turns[..., strong].T)
        turns[..., strong] = (outer @ inner).T
    return np.hstack([matrices[:, :3, 3], _quaternions(turns.T), (turns * linear).sum(axis=1).T])


def decompose_motion(matrices: Floats) -> Floats:
    """For the frames of one motion: each rotation is the nearer way round from the one before."""
    transforms = decompose(matrices)
    # A line or a point has no rotation to speak of, so it keeps that of the nearest frame that has.
    solid = np.flatnonzero(np.count_nonzero(transforms[:, PATHS["scale"]], axis=1) > 1)
    if 0 < len(solid) < len(transforms):
        nearest = solid[np.interp(np.arange(len(transforms)), solid, np.arange(len(solid))).round().astype(int)]
        kept = transforms.copy()
        kept[:, PATHS["rotation"]] = transforms[nearest, PATHS["rotation"]]
        transforms = np.where(alike(compose(kept), matrices)[:, None], kept, transforms)
    turns = transforms[:, PATHS["rotation"]]
    turns[1:] *= np.cumprod(np.where(dot(turns[1:], turns[:-1]) < 0, -1, 1))[:, None]
    return transforms


def decompose_motions(motions: Sequence[Floats]) -> list[Floats]:
    """As `decompose_motion` of each, but for the sign of its rotations; and far faster for the many bones of a clip."""
    joined = np.split(decompose_motion(np.concatenate(motions)), np.cumsum([len(motion) for motion in motions[:-1]]))
    # A frame without size must not take its rotation from another motion.
    return [
        own if own[:, PATHS["scale"]].all() else decompose_motion(m) for own, m in zip(joined, motions, strict=True)
    ]


def unsheared(matrices: Floats) -> tuple[Floats, Floats]:
    """Outer and inner transforms that make up (N, 4, 4) matrices exactly. The inner is IDENTITY but for a shear."""
    outer, inner = decompose(matrices), np.tile(IDENTITY, (len(matrices), 1))
    if (sheared := ~alike(compose(outer), matrices)).any():
        left, scales, right = _proper_svd(matrices[sheared, :3, :3])
        outer[sheared, PATHS["rotation"]], outer[sheared, PATHS["scale"]] = _quaternions(left), scales
        inner[sheared, PATHS["rotation"]] = _quaternions(right)
    return outer, inner


def chained(matrices: Floats, parents: Ints) -> Floats:
    """(N, ..., 4, 4), each after all those above it. One generation is done at a time."""
    matrices, is_done = matrices.copy(), np.append(parents < 0, False)
    while len(ready := np.flatnonzero(~is_done[:-1] & is_done[parents])):
        matrices[ready] = matrices[parents[ready]] @ matrices[ready]
        is_done[ready] = True
    return matrices


def relative(above: Floats, worlds: Floats, guess: Floats) -> Floats:
    """The (N, 4, 4) matrices that give `worlds` under `above`.

    `guess` is taken where it does, since it is free of their rounding; and along any axis that `above` flattens.
    """
    guess = np.array(np.broadcast_to(guess, worlds.shape), np.float64)
    above = np.broadcast_to(above, worlds.shape)
    guessed = above @ guess
    if (wrong := ~alike(guessed, worlds)).any():
        guess[wrong, :3] += inverted(above[wrong])[:, :3, :3] @ (worlds[wrong, :3] - guessed[wrong, :3])
    return guess


def inverted(matrices: Floats) -> Floats:
    """Of (N, 4, 4) affine matrices; along an axis that one flattens, zero. numpy's own way is several times slower."""
    linear, inverses = _planes(matrices[:, :3, :3]), np.tile(np.eye(4), (len(matrices), 1, 1))
    determinants = _determinants(linear)
    is_flat = np.abs(determinants) <= _WELL_CONDITIONED * np.abs(linear).max(axis=(0, 1)) ** 3
    adjugates = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]], axis=1)
    inverses[:, :3, :3] = (adjugates / np.where(is_flat, 1, determinants)).transpose(2, 0, 1)
    if is_flat.any():
        inverses[is_flat, :3, :3] = np.linalg.pinv(linear[..., is_flat].T, 1e-7)
    inverses[:, :3, 3:] = -inverses[:, :3, :3] @ matrices[:, :3, 3:]
    return inverses


def alike(a: Floats, b: Floats) -> Bools:
    """Whether (..., 4, 4) matrices differ by no more than rounding."""
    (turned_by, moved_by), (size, place) = _largest_entries(a - b), _largest_entries(b)
    return (turned_by <= _NOISE * size) & (moved_by <= _NOISE * size + _NOISE / 16 * place)


def _largest_entries(matrices: Floats) -> tuple[Floats, Floats]:
    """Of the linear part, and of the translation."""
    by_column = np.abs(_planes(matrices[..., :3, :])).max(axis=1)
    return by_column[:3].max(axis=0).T, by_column[3].T


def _planes(matrices: Floats) -> Floats:
    """By column, row and matrix. numpy is slow along a short last axis."""
    return np.array(matrices.T, np.float64, order="C")


def _determinants(planes: Floats) -> Floats:
    (a, b, c), (d, e, f), (g, h, i) = planes
    return a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g)


def _cosines(planes: Floats) -> Floats:
    """(3, 3, N) the dot products of the columns."""
    return np.einsum("ain,bin->abn", planes, planes)


def _proper_svd(linear: Floats) -> tuple[Floats, Floats, Floats]:
    """With two rotations, and any mirror in the least of the scales."""
    left, scales, right = np.linalg.svd(linear)
    left_signs, right_signs = np.sign(np.linalg.det(left)), np.sign(np.linalg.det(right))
    left[:, :, 2] *= left_signs[:, None]
    right[:, 2] *= right_signs[:, None]
    scales[:, 2] *= left_signs * right_signs
    return left, scales, right


def _quaternions(turns: Floats) -> Floats:
    """Each row of a (4, 4) matrix is the quaternion times one of its components; the longest is the most accurate."""
    traces, mirrored = np.trace(turns, axis1=1, axis2=2), turns.swapaxes(1, 2)
    rows = np.empty((len(turns), 4, 4))
    rows[:, :3, :3] = turns + mirrored + (1 - traces)[:, None, None] * np.eye(3)
    rows[:, 3, :3] = rows[:, :3, 3] = (turns - mirrored)[:, [2, 0, 1], [1, 2, 0]]
    rows[:, 3, 3] = 1 + traces
    longest = rows[np.arange(len(rows)), rows.diagonal(axis1=1, axis2=2).argmax(axis=1)]
    return normalized(longest) * np.where(longest[:, 3:] < 0, -1, 1)
