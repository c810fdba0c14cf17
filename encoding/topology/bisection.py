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
    result = np.arange(points.shape[1])
    firsts = runs.starts(counts)
    rows = np.zeros((len(result), 4), np.float32)  # a point is then gathered in one aligned read
    rows[:, :3] = points.T
    for level in reversed(range(int((counts.max() - 1) // leaf).bit_length())):
        # Only parts within a factor of two in size are cut together, since they are padded to rows of one length.
        large = counts > leaf << level
        cut_firsts, cut_counts = firsts[large], counts[large]
        step = max(_BLOCK // int(cut_counts.max()), 1)
        for at in range(0, len(cut_firsts), step):
            _sort(result, cut_firsts[at : at + step, None], cut_counts[at : at + step, None], rows, corners)
        before = -(-cut_counts // leaf) // 2 * leaf
        firsts = np.concatenate([firsts[~large], np.column_stack([cut_firsts, cut_firsts + before]).ravel()])
        counts = np.concatenate([counts[~large], np.column_stack([before, cut_counts - before]).ravel()])
    return result


def _sort(result: Ints, firsts: Ints, counts: Ints, rows: Floats, corners: Corners | None) -> None:
    """Sort each of these (S, 1) parts of `result` along its own best direction."""
    columns = np.arange(counts.max())
    samples = min(_SAMPLES, len(columns))
    sample = result.take(firsts + (2 * np.arange(samples) + 1) * counts // (2 * samples))
    points = np.ascontiguousarray(rows.take(sample, axis=0).transpose(2, 0, 1)[:3])
    x, y, z = _directions(points, corners(sample) if corners else None).T[:, :, None]

    places, real = firsts + np.minimum(columns, counts - 1), columns < counts
    points = rows.take(result.take(places), axis=0)
    along = points[..., 0] * x + points[..., 1] * y + points[..., 2] * z
    along -= along.min(axis=1, keepdims=True)
    along *= _LAST_RANK / (along.max(axis=1, keepdims=True) + np.float32(1e-30))
    ranks = np.where(real, along.astype(np.uint16), np.uint16(_LAST_RANK))
    result[places[real]] = result.take((firsts + np.argsort(ranks, axis=1, kind="stable"))[real])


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
