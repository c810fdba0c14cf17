"""Pairing the triangles that the scene and the file both have, in whatever order and mesh, and however rounded.

That tells a decal from the wall that it has sunk into, which the nearest point of a surface cannot.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...model.arrays import TURNS, Bools, Floats, Ints, dot, length
from ...surface.nearest import blocks
from .grid import Grid
from .rows import grouped, least_of_each, spread_over
from .soup import Soup

_SAMPLES = 64  # triangles of each of the file's meshes, from which its rounding is guessed
_TYPICAL, _LARGEST = 0.6, 3.0  # rounding moves no vertex more than three times as far as it moves most
SLIGHT = 0.05  # of a triangle's height: a corner that is this near to a vertex of the scene is that vertex
_CROWD = 2.0  # in triangles' lengths: a search that went further would meet too many
_RIVALS = 6  # and so would one that meets more than this many for each triangle
_WHOLE = 0.9  # of a submesh's area. With fewer twins than that it has been remeshed, and loose likenesses are chance
_NEARLY = 1.0  # of a cost: layers cannot make up for more
_ROUNDS = 8
OTHER_NAME = 0.25  # what it costs, beside 1 for being as far off as is allowed


class Pairs(NamedTuple):
    source: Ints  # triangles
    shipped: Ints
    corners: Ints  # (n, 3) the file's vertex at each of the source's corners
    distances_m: Floats  # of the corner that is furthest off
    costs: Floats

    def take(self, rows: Ints | Bools) -> "Pairs":
        columns: list[Any] = [own[rows] for own in self]
        return Pairs(*columns)


@dataclass(frozen=True, eq=False)
class Twins:
    pairs: Pairs  # no triangle is in two
    lone_source: Ints  # the triangles that are in none
    lone_shipped: Ints  # likewise, but for those that only double another
    copies: Pairs  # those, each with the triangle of the scene that it is most like
    doubles: Bools  # by source triangle: whether the file has one like it, which may be another's twin
    rounding_m: Floats  # by source triangle: the furthest that a twin in its submesh is off


def candidates(source: Soup, shipped: Soup, pixel_m: float) -> Pairs:
    """All pairs whose corners are as close as the file's rounding allows."""
    sizes_m = source.shapes(spread_over(len(source.triangles), 16 * _SAMPLES))[1]
    spacing_m = float(np.quantile(sizes_m, 0.2)) / 2
    grid, centres = Grid(_centres(source), spacing_m), _centres(shipped)
    counts = zip(shipped.first_triangles, np.diff(shipped.first_triangles), strict=False)
    samples = np.concatenate([first + spread_over(count, _SAMPLES) for first, count in counts])
    tolerances_m = np.minimum(
        _rounding_m(Grid(source.positions, spacing_m), shipped, samples, pixel_m), _CROWD * sizes_m.mean()
    )
    tolerances_m = _uncrowded(grid, centres[samples], shipped.mesh_of[samples], tolerances_m)
    radii = (tolerances_m + 2 * shipped.noise_m).take(shipped.mesh_of)
    theirs, ours, _ = grid.within(centres, radii)
    found = [
        _compared(source, shipped, ours[own], theirs[own], radii[theirs[own]]) for own in blocks(max(len(ours), 1))
    ]
    pairs = Pairs(*map(np.concatenate, zip(*found, strict=True)))
    return pairs._replace(costs=pairs.costs + OTHER_NAME * source.names_differing(pairs.source, shipped, pairs.shipped))


def choose(source: Soup, shipped: Soup, pairs: Pairs, pixel_m: float, unlike: Callable[[Pairs], Floats]) -> Twins:
    """Where a triangle has several candidates, what their layers are `unlike` adds to the cost."""
    near = pairs.take(_nearly_best(pairs.source, pairs.costs) | _nearly_best(pairs.shipped, pairs.costs))
    has_rival = np.bincount(near.source).take(near.source) + np.bincount(near.shipped).take(near.shipped) > 2
    near.costs[has_rival] += unlike(near.take(has_rival))
    chosen = near.take(_one_to_one(near))

    is_loose = pairs.distances_m > pixel_m / 2
    if is_loose.any():
        _, longest, heights = source.shapes(np.arange(len(source.triangles)))
        areas, submeshes = longest * heights, source.submeshes
        paired = np.bincount(submeshes, areas * _among(pairs.source, source))
        paired = np.minimum(paired, 2 * np.bincount(submeshes, areas * _among(chosen.source, source)))
        is_remeshed = (paired < _WHOLE * np.bincount(submeshes, areas)).take(submeshes)
        pairs = pairs.take(~(is_loose & is_remeshed.take(pairs.source)))
        chosen = chosen.take(~((chosen.distances_m > pixel_m / 2) & is_remeshed.take(chosen.source)))
    rounding_m = np.zeros(source.submeshes.max() + 1, chosen.distances_m.dtype)
    np.maximum.at(rounding_m, source.submeshes.take(chosen.source), chosen.distances_m)
    copies = pairs.take(~_among(chosen.shipped, shipped).take(pairs.shipped))
    return Twins(
        chosen,
        np.flatnonzero(~_among(chosen.source, source)),
        np.flatnonzero(~_among(pairs.shipped, shipped)),
        copies.take(least_of_each(copies.shipped, copies.costs)),
        _among(pairs.source, source),
        rounding_m.take(source.submeshes) + source.noise_m.take(source.mesh_of),
    )


def _nearly_best(triangles: Ints, costs: Floats) -> Bools:
    least = np.full(triangles.max(initial=-1) + 1, np.inf)
    np.minimum.at(least, triangles, costs)
    return costs <= least.take(triangles) + _NEARLY


def _among(triangles: Ints, soup: Soup) -> Bools:
    return np.bincount(triangles, minlength=len(soup.triangles)) > 0


def _centres(soup: Soup) -> Floats:
    centres = np.empty((len(soup.triangles), 3))
    for block in blocks(len(centres)):
        a, b, c = soup.corners(block)
        centres[block] = (a + b + c) / 3
    return centres


def _rounding_m(vertices: Grid, shipped: Soup, samples: Ints, pixel_m: float) -> Floats:
    """By the file's mesh: how far rounding may have moved a corner, going by these of its triangles."""
    distances = vertices.distances(shipped.corners(samples).reshape(-1, 3)).reshape(3, -1).max(axis=0)
    slight = distances * (distances < SLIGHT * shipped.shapes(samples)[2])
    found = []
    for own in grouped(shipped.mesh_of[samples]):
        ordered = np.sort(distances[own])
        found.append(
            max(_LARGEST * ordered[int(_TYPICAL * len(own))], min(2 * ordered[-1], pixel_m), 2 * slight[own].max())
        )
    return np.array(found, float)


def _uncrowded(grid: Grid, centres: Floats, meshes: Ints, tolerances_m: Floats) -> Floats:
    """By mesh, less where these centres of its triangles would have too many rivals."""
    asking, _, apart_m = grid.within(centres, tolerances_m[meshes])
    tolerances_m, most = tolerances_m.copy(), _RIVALS * np.bincount(meshes)
    for own in grouped(meshes[asking]):
        if len(own) > most[mesh := meshes[asking[own[0]]]]:
            tolerances_m[mesh] = np.sort(apart_m[own])[most[mesh]]
    return tolerances_m


def _compared(source: Soup, shipped: Soup, ours: Ints, theirs: Ints, tolerances_m: Floats) -> Pairs:
    """Those that are within their tolerance, each from the corner that fits best."""
    vertices, corners = source.triangles.take(ours, axis=0), shipped.triangles.take(theirs, axis=0)
    points, normals = source.positions.take(vertices, axis=0), source.normals.take(vertices, axis=0)
    their_points = shipped.positions.take(corners, axis=0)
    found = []
    for turn in TURNS:
        gaps = points - their_points.take(turn, axis=1)
        a, b, c = dot(gaps, gaps).T
        squared = np.maximum(np.maximum(a, b), c)
        near = np.flatnonzero(squared <= tolerances_m**2)
        turned = corners.take(near, axis=0).take(turn, axis=1)
        chords = length((normals.take(near, axis=0) - shipped.normals.take(turned, axis=0)).reshape(-1, 9))
        costs = (a + b + c).take(near) / (3 * tolerances_m.take(near) ** 2 + 1e-60) + 4 * np.minimum(chords, 1)
        found.append(Pairs(ours.take(near), theirs.take(near), turned, np.sqrt(squared.take(near)), costs))
    return Pairs(*map(np.concatenate, zip(*found, strict=True)))


def _one_to_one(pairs: Pairs) -> Ints:
    """The rows in which each is the other's best; and again among what those leave."""
    left, chosen = np.arange(len(pairs.costs)), [np.zeros(0, int)]
    for _ in range(_ROUNDS):
        if not len(left):
            break
        ours, theirs, costs = pairs.source.take(left), pairs.shipped.take(left), pairs.costs.take(left)
        votes = np.bincount(
            np.concatenate([least_of_each(ours, costs), least_of_each(theirs, costs)]), minlength=len(left)
        )
        won = np.flatnonzero(votes == 2)
        chosen.append(left.take(won))
        left = left[~np.isin(ours, ours.take(won)) & ~np.isin(theirs, theirs.take(won))]
    return np.concatenate(chosen)
