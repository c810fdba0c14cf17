"""MikkTSpace tangents, as Blender computes them, for the meshes on which its own routine will not do.

Follows Mikkelsen, "Simulation of Wrinkled Surfaces Revisited", 2008. A tangent is the direction in which U grows,
averaged by angle over a fan of triangles. Nearly every vertex of a smooth mesh has one closed fan, so all are first
summed as if they had, and only the others are looked at edge by edge.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...model.arrays import Bools, Floats, Ints, length
from ...model.columns import dot
from .fans import fans
from .weld import distinct

_BLOCK = 4096  # triangles at a time: the temporaries then stay in the cache
_TINY = np.finfo(np.float32).tiny
_SCRAMBLE = np.int32(0x61C88647)
_NEXT, _PREVIOUS = [1, 2, 0], [2, 0, 1]
_NO_TANGENT = (1, 0, 0, -1)  # Blender's, for a corner in no fan
_ARCCOSINE = (-0.02164095, 0.077980478, -0.213300989, 1.5707963267)  # Blender's fit of acos(x) / sqrt(1 - x)


class _Shares(NamedTuple):
    """What triangles add to the tangents at their corners."""

    directions: Floats  # (3 axes, 3 corners, T) each as long as the corner's angle
    angles: Floats  # (3, T)
    uv_areas: Floats  # (T,) signed
    mapped: Bools  # (T,) whether U and V have a direction on it
    collapsed: Bools  # (T,) whether two of its corners coincide


class _Around(NamedTuple):
    """The triangles at the vertices that are looked at edge by edge, without those that have collapsed."""

    corners: Ints  # (3, T)
    directions: Floats  # as in `_Shares`
    upright: Bools
    mapped: Bools


def tangents(
    positions: Floats, normals: Floats, uv: Floats, vertex_of: Ints, sizes: Ints, triangles: Ints
) -> tuple[Floats, Ints, Ints]:
    """Split distinct vertices wherever their corners need different tangents.

    `vertex_of` gives each face corner's vertex, `sizes` the faces' corner counts, and `triangles` their corners, face
    by face. Returns the (V', 4) tangents and signs, the (V',) vertex that each came from, and the new `vertex_of`.
    """
    count = len(positions)
    columns = np.empty((8, count), np.float32)
    columns[:3], columns[3:6], columns[6:] = positions.T, normals.T, uv.T
    corners, quads = _quads_split(columns, vertex_of, sizes, triangles)
    vertices = vertex_of.take(corners)

    sums, turns = np.zeros((3, count), np.float32), np.zeros(count, np.float32)
    loose_ends = np.zeros(count, np.int32)
    uv_areas, (mapped, collapsed) = np.empty(len(triangles), np.float32), np.empty((2, len(triangles)), bool)
    directions = np.empty((3, 3, len(triangles)), np.float32)
    for start in range(0, len(triangles), _BLOCK):
        block = slice(start, start + _BLOCK)
        own = vertices[:, block].astype(np.intp)
        directions[..., block], angles, uv_areas[block], mapped[block], collapsed[block] = _shares(columns, own)
        # In a closed fan every neighbour comes once before and once after. Scrambled, no others cancel by chance.
        marks = vertices[:, block] * _SCRAMBLE
        marks = np.square(marks ^ marks >> 15)
        terms = (*directions[..., block], angles, marks[_NEXT] - marks[_PREVIOUS])
        for total, term in zip((*sums, turns, loose_ends), terms, strict=True):
            np.add.at(total, own.ravel(), term.ravel())

    upright = _upright(uv_areas, mapped, quads[~(collapsed[quads] | collapsed[quads + 1])])
    mirrored = np.zeros(count, bool)
    mirrored[vertices[:, ~upright]] = True
    odd = (loose_ends != 0) | (turns > 3 * np.pi)  # a closed fan is one turn
    odd[vertices[:, collapsed | ~mapped]] = True
    if mirrored.any():
        mixed = vertices[:, upright]
        odd[mixed[mirrored[mixed]]] = True
    result = np.column_stack([*_unit(sums), np.where(mirrored, np.float32(-1), np.float32(1))])
    if not odd.any():
        return result, np.arange(count), vertex_of

    is_odd = odd[vertex_of]
    near = is_odd[corners].any(axis=0)
    whole = np.flatnonzero(near & ~collapsed)
    odd_corners = np.flatnonzero(is_odd)
    directions = directions.take(whole, axis=2)
    around = _Around(corners.take(whole, axis=1), directions, upright[whole], mapped[whole])
    by_corner = _by_fans(columns, vertex_of, around, corners[:, collapsed], odd_corners)

    kept, merged = distinct([vertex_of[odd_corners, None], by_corner])
    owners = vertex_of[odd_corners[kept]]
    is_further = np.ones(len(kept), bool)
    is_further[distinct([owners[:, None]])[0]] = False
    numbers = np.where(is_further, count + np.cumsum(is_further) - 1, owners)
    result = np.concatenate([result, by_corner[kept[is_further]]])
    result[numbers] = by_corner.take(kept, axis=0)
    vertex_of = vertex_of.copy()
    vertex_of[odd_corners] = numbers[merged]
    return result, np.append(np.arange(count), owners[is_further]), vertex_of


def _quads_split(columns: Floats, vertex_of: Ints, sizes: Ints, triangles: Ints) -> tuple[Ints, Ints]:
    """(3, T) corners with each quad cut along its shorter diagonal in UV, or else in space; and its first triangle."""
    corners = np.ascontiguousarray(triangles.T)
    is_quad = sizes == 4
    first = (np.cumsum(sizes, dtype=np.int32) - sizes)[is_quad]
    quads = first - 2 * np.flatnonzero(is_quad)

    def excess(rows: Floats, starts: Ints) -> Floats:
        a, b, c, d = (rows.take(vertex_of.take(starts + corner), axis=1) for corner in range(4))
        return np.square(c - a).sum(axis=0) - np.square(d - b).sum(axis=0)

    longer = excess(columns[6:], first)
    ties = np.flatnonzero(longer == 0)
    longer[ties] = excess(columns[:3], first[ties])
    turned = longer > 0
    corners[0, quads], corners[1, quads], corners[2, quads] = first, first + 1, first + 2 + turned
    corners[0, quads + 1], corners[1, quads + 1], corners[2, quads + 1] = first + turned, first + 2, first + 3
    return corners, quads


def _shares(columns: Floats, vertices: Ints) -> _Shares:
    positions, normals, uv = np.split(columns.take(vertices, axis=1), [3, 6])
    out = positions.take(_NEXT, axis=1) - positions
    back = -out.take(_PREVIOUS, axis=1)
    (du1, du2), (dv1, dv2) = uv[:, 1:] - uv[:, :1]
    uv_areas = du1 * dv2 - dv1 * du2
    along_u, along_v = dv2 * out[:, 0] - dv1 * back[:, 0], du1 * back[:, 0] - du2 * out[:, 0]
    mapped = (np.abs(uv_areas) > _TINY) & (dot(along_u, along_u) > _TINY) & (dot(along_v, along_v) > _TINY)
    collapsed = ~out.any(axis=0).all(axis=0)

    def flattened(vectors: Floats) -> Floats:
        return _unit(vectors - normals * dot(normals, vectors))

    cosines = dot(flattened(out), flattened(back))
    size = np.minimum(np.abs(cosines), 1)
    a, b, c, d = _ARCCOSINE
    angles = np.sqrt(1 - size) * (((a * size + b) * size + c) * size + d)
    angles = np.where(cosines < 0, np.float32(np.pi) - angles, angles)
    directions = flattened(_unit(along_u)[:, None])
    directions *= angles * (np.sign(uv_areas) * mapped)
    return _Shares(directions, angles, uv_areas, mapped, collapsed)


def _upright(uv_areas: Floats, mapped: Bools, quads: Ints) -> Bools:
    """(T,) whether each triangle is unmirrored in UV. A folded quad goes by its larger half."""
    upright = uv_areas > 0
    quads = quads[upright[quads] != upright[quads + 1]]
    second_wins = mapped[quads + 1] & (np.abs(uv_areas[quads + 1]) > np.abs(uv_areas[quads]))
    upright[quads] = upright[quads + 1] = upright[quads + second_wins]
    return upright


def _by_fans(columns: Floats, vertex_of: Ints, around: _Around, collapsed: Ints, wanted: Ints) -> Floats:
    """(wanted corners, 4). `collapsed` has the (3, T) corners of such triangles."""
    result = np.zeros((len(wanted) + 1, 4), np.float32)  # the last row takes the corners that are not wanted
    row_of = np.full(len(vertex_of), len(wanted), np.int32)
    row_of[wanted] = np.arange(len(wanted))
    whole, in_order = around.corners, around.corners.T.ravel()
    if whole.size:
        labels, upright = fans(vertex_of.take(in_order).reshape(-1, 3), around.upright, around.mapped)
        joined = np.flatnonzero(labels >= 0)
        labels, rows = labels.take(joined), row_of.take(in_order.take(joined)).astype(np.intp)
        of_fans = _unit(_summed(labels, (axis.T.ravel()[joined] for axis in around.directions)))
        # A corner on a quad's diagonal is in two triangles, and so can be in two fans.
        sums = _summed(rows, (axis.take(labels) for axis in of_fans), len(result))
        np.divide(sums, np.maximum(length(sums.T), _TINY), out=result[:, :3].T)
        result[rows, 3] = np.where(upright.take(joined // 3), 1, -1)
    result[result[:, 3] == 0] = _NO_TANGENT
    if not collapsed.size:
        return result[:-1]

    # A corner of collapsed triangles alone borrows: from its twin in the same quad, or else from its vertex.
    lent = np.zeros(len(vertex_of), bool)
    lent[whole] = True
    lenders = np.full(columns.shape[1], len(wanted), np.int32)
    lenders[vertex_of[in_order[::-1]]] = row_of[in_order[::-1]]
    alone = collapsed[~lent[collapsed] & (lenders[vertex_of[collapsed]] < len(wanted))]
    result[row_of[alone]] = result[lenders[vertex_of[alone]]]
    for twins in (collapsed[_NEXT], collapsed[_PREVIOUS]):
        coincide = (columns[:3, vertex_of[twins]] == columns[:3, vertex_of[collapsed]]).all(axis=0)
        borrows = coincide & lent[twins] & ~lent[collapsed]
        result[row_of[collapsed[borrows]]] = result[row_of[twins[borrows]]]
    return result[:-1]


def _summed(bins: Ints, axes: Iterable[Floats], count: int = 0) -> Floats:
    """(3, bins) float32. Only one axis at a time is held as float64."""
    return np.array([np.bincount(bins, axis, count).astype(np.float32) for axis in axes])


def _unit(vectors: Floats) -> Floats:
    """Along the first axis. Zero stays zero."""
    return vectors * (1 / np.sqrt(np.maximum(dot(vectors, vectors), _TINY)))
