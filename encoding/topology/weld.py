"""Face corners to distinct vertices."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Bools, Ints
from ...model.mesh import Mesh, cached_on_mesh

Rows = NDArray[Any]  # (N, columns) of a 4-byte type
_FEW = 1024  # rows, which a dict tells apart in less time than numpy's calls take
_BLOCK = 16384  # corners at a time: the temporaries then stay in the cache
_WORTH_SKIPPING = 0.8  # the share of new rows below which gathering them pays
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # odd, so that hashes which differ still do


def weld(corner_vertices: Ints, per_vertex: Sequence[Rows], per_corner: Sequence[Rows]) -> tuple[Ints, Ints]:
    """Merge the corners that agree in everything. Returns one corner for each vertex, and each corner's vertex.

    Nearly every corner of a smooth mesh equals the other corners of its Blender vertex, so each is compared with
    one of those first, and only what remains is hashed.
    """
    if len(corner_vertices) <= _FEW:
        return distinct([*(rows.take(corner_vertices, axis=0) for rows in per_vertex), *per_corner])
    corners = np.arange(len(corner_vertices), dtype=np.int32)
    leaders = np.empty(len(per_vertex[0]), np.int32)
    leaders[corner_vertices[::-1]] = corners[::-1]
    leader = np.empty_like(corners)
    for start in range(0, len(corners), _BLOCK):
        block = slice(start, start + _BLOCK)
        first = leaders.take(corner_vertices[block])
        differs = _differ((rows[block], rows.take(first, axis=0)) for rows in per_corner)
        leader[block] = np.where(differs, corners[block], first)

    candidates = np.flatnonzero(leader == corners)
    if len(candidates) > _WORTH_SKIPPING * len(corners):  # as where faces are flat
        return distinct([*(rows.take(corner_vertices, axis=0) for rows in per_vertex), *per_corner])
    vertices = corner_vertices.take(candidates)
    kept, merged = distinct(
        [*(rows.take(vertices, axis=0) for rows in per_vertex), *(rows.take(candidates, axis=0) for rows in per_corner)]
    )
    vertex_of = np.empty_like(corners)
    vertex_of[candidates] = merged
    return candidates[kept], vertex_of.take(leader)


def distinct(arrays: Sequence[Rows]) -> tuple[Ints, Ints]:
    """The first of each distinct row across `arrays`, in order, and which of those each row equals."""
    first = (_firsts_of_few if len(arrays[0]) <= _FEW else _firsts_by_hash)(arrays)
    is_first = first == np.arange(len(first))
    return np.flatnonzero(is_first), (is_first.cumsum(dtype=np.int32) - 1).take(first)


def once_for_repeats(function: Callable[[Rows], Rows], rows: Rows) -> Rows:
    """`function(rows)`, where that goes row by row. A row that equals the one before it is not computed again.

    The vertices of a flat-shaded face follow one another, and have one normal.
    """
    if len(rows) > _FEW:
        is_new = np.append(True, reduce(np.logical_or, (column[1:] != column[:-1] for column in rows.T)))
        if np.count_nonzero(is_new) < _WORTH_SKIPPING * len(rows):
            return function(rows[np.flatnonzero(is_new)]).take(np.cumsum(is_new, dtype=np.int32) - 1, axis=0)
    return function(rows)


@cached_on_mesh
def without_tangents(mesh: Mesh) -> Mesh:
    """With the vertices merged that only they told apart. A mesh always gives the same object, which caches rely on."""
    skin = [mesh.skin.joints, mesh.skin.weights] if mesh.skin else []
    morphs = [*mesh.morphs.positions, *mesh.morphs.normals] if mesh.morphs else []
    layers = [*mesh.uvs.values(), *mesh.colors.values(), *mesh.attributes.values()]
    kept, merged = distinct([mesh.positions, mesh.normals, *layers, *skin, *morphs])
    return replace(mesh, tangents=None).take(kept, merged.take(mesh.triangles))


def _firsts_of_few(arrays: Sequence[Rows]) -> Ints:
    words = np.concatenate([_words(rows) for rows in arrays], axis=1)
    keys = words.ravel().view(f"V{4 * words.shape[1]}").tolist()
    seen: dict[bytes, int] = {}
    return np.fromiter(map(seen.setdefault, keys, range(len(keys))), np.int32)


def _firsts_by_hash(arrays: Sequence[Rows]) -> Ints:
    hashes = np.zeros(len(arrays[0]), np.uint64)
    for salt, rows in enumerate(arrays):
        multipliers = _multipliers(salt, rows.shape[1])
        for start in range(0, len(hashes), _BLOCK):
            hashes[start : start + _BLOCK] += _words(rows[start : start + _BLOCK]) @ multipliers
    first = _firsts_in_table(hashes)
    repeats = np.flatnonzero(first != np.arange(len(first), dtype=np.int32))
    earlier = first.take(repeats)
    # A hash collision must not merge rows.
    collided = repeats[_differ((rows.take(repeats, axis=0), rows.take(earlier, axis=0)) for rows in arrays)]
    first[collided] = collided
    return first


def _firsts_in_table(hashes: NDArray[Any]) -> Ints:
    """The first that has each hash. Those that find another hash in their place go on to a smaller table."""
    bits = len(hashes).bit_length() + 1
    places, table = (hashes >> np.uint64(64 - bits)).view(np.int64), np.empty(1 << bits, np.int32)
    table[places[::-1]] = np.arange(len(hashes), dtype=np.int32)[::-1]
    first = table.take(places)
    if len(left := np.flatnonzero(hashes.take(first) != hashes)):
        first[left] = left.take(_firsts_in_table(hashes.take(left) * _SCRAMBLE))
    return first


def _words(rows: Rows) -> NDArray[Any]:
    return (rows + 0).view(np.uint32)  # adding zero turns -0.0 into 0.0


@cache
def _multipliers(salt: int, count: int) -> NDArray[Any]:
    return np.random.default_rng(salt).integers(2**64, size=count, dtype=np.uint64) | np.uint64(1)


def _differ(pairs: Iterable[tuple[Rows, Rows]]) -> Bools:
    """Column by column, since `any` is slow along a short axis."""
    return reduce(np.logical_or, (column for these, those in pairs for column in (these != those).T))
