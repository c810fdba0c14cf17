"""Ordering points so that each run of a given length is a compact patch. All cuts of one level are made together."""

import itertools
from collections.abc import Callable

import numpy as np

from ...model.arrays import Floats, Ints, normalized
from .. import runs

# Item numbers -> (3 axes, 3 corners, ...) the corners of those triangles.
Corners = Callable[[Ints], Floats]

_SAMPLES = 32  # points from which a part's direction is chosen
_BLOCK = 1 << 16  # points at a time: the temporaries then stay in the cache
_LAST_RANK = 65535  # numpy sorts 16-bit keys by radix, several times faster than wider ones
_THICKNESS = 0.01  # of triangles, relative to their size: the normal of a flat part must not score 0 / 0
_LATTICE = [step for step in itertools.product(range(-2, 3), repeat=3) if step > (0, 0, 0) and np.gcd.reduce(step) == 1]
_DIRECTIONS = normalized(np.array(sorted(_LATTICE, key=np.count_nonzero), np.float32))  # the axes first, to win ties
_ROWS, _COLUMNS = np.triu_indices(3)
_FORMS = (_DIRECTIONS[:, _ROWS] * _DIRECTIONS[:, _COLUMNS] * np.where(_ROWS == _COLUMNS, 1, 2)).T.astype(np.float32)


def order(points: Floats, counts: Ints, leaf: int, corners: Corners | None = None) -> Ints:
    """A permutation of (3, N) `points` within each of the runs `counts`, from halving them at multiples of `leaf`.

    The points are float32 and about the unit box. With `corners`, they are the centres of those triangles.
    """
    # A point and its number move together in one aligned read, and each part's stay side by side in memory.
    rows = np.zeros((points.shape[1] + int(counts.max()), 4), np.int32)
    x, y, z, numbers = rows[: points.shape[1]].T
    x[:], y[:], z[:], numbers[:] = *points.view(np.int32), np.arange(len(numbers))
    firsts = runs.starts(counts)
    for level in reversed(range(int((counts.max() - 1) // leaf).bit_length())):
        # Only parts within a factor of two in size are cut together, since they are padded to rows of one length.
        large = counts > leaf << level
        cut_firsts, cut_counts = firsts[large], counts[large]
        step = max(_BLOCK // int(cut_counts.max()), 1)
        for at in range(0, len(cut_firsts), step):
            _sort(rows, cut_firsts[at : at + step], cut_counts[at : at + step, None], corners)
        before = -(-cut_counts // leaf) // 2 * leaf
        firsts = np.concatenate([firsts[~large], np.column_stack([cut_firsts, cut_firsts + before]).ravel()])
        counts = np.concatenate([counts[~large], np.column_stack([before, cut_counts - before]).ravel()])
    return numbers.astype(np.int64)


def _sort(rows: Ints, firsts: Ints, counts: Ints, corners: Corners | None) -> None:
    """Sort each of these parts of `rows`, which are (S, 1) `counts` long, along its own best direction."""
    shortest, longest = int(counts.min()), int(counts.max())
    samples = min(_SAMPLES, longest)
    sample = rows.take(firsts[:, None] + (2 * np.arange(samples) + 1) * counts // (2 * samples), axis=0)
    sample = np.ascontiguousarray(sample.transpose(2, 0, 1))
    x, y, z = _directions(sample[:3].view(np.float32), corners(sample[3]) if corners else None).T[:, :, None]

    # `windows[i]` is the `longest` rows from row i on. What follows a shorter part there is padding, which sorts last.
    windows: Ints = np.ndarray((len(rows) - longest + 1, longest, 4), rows.dtype, rows, strides=(16, 16, 4))
    points, padding = windows[firsts].view(np.float32), np.arange(shortest, longest) >= counts
    along = points[..., 0] * x + points[..., 1] * y + points[..., 2] * z
    np.copyto(along[:, shortest:], along[:, :1], where=padding)
    along -= along.min(axis=1, keepdims=True)
    along *= _LAST_RANK / (along.max(axis=1, keepdims=True) + np.float32(1e-30))
    ranks = along.astype(np.uint16)
    ranks[:, shortest:][padding] = _LAST_RANK
    places = np.argsort(ranks, axis=1, kind="stable")
    places += firsts[:, None]
    parts, columns = np.nonzero(~padding)
    ends = rows.take(places[parts, shortest + columns], axis=0)
    windows[firsts, :shortest] = rows.take(places[:, :shortest], axis=0)
    rows[firsts[parts] + shortest + columns] = ends


def _directions(points: Floats, corners: Floats | None) -> Floats:
    """(S, 3) for (3, S, K) samples: where each part is longest, counted in triangles if it has `corners`.

    A cut across that direction meets the fewest edges, even where triangles are long and thin.
    """
    scores = _squares(points - points.mean(axis=2, keepdims=True))
    if corners is not None:
        sizes = _squares(corners - points[:, None])
        scores /= sizes + _THICKNESS * sizes.max(axis=1, keepdims=True) + np.float32(1e-30)
    return _DIRECTIONS[np.argmax(scores, axis=1)]


def _squares(vectors: Floats) -> Floats:
    """(S, directions) the sums of squares of (3, ..., S, K) vectors along each direction."""
    vectors = vectors.reshape(3, -1, *vectors.shape[-2:])
    return np.einsum("ms,md->sd", np.einsum("icsk,jcsk->ijs", vectors, vectors)[_ROWS, _COLUMNS], _FORMS)
