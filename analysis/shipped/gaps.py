"""The triangles that have no twin: how far they are from the other side, and whether anything stands for them."""

from dataclasses import dataclass

import numpy as np

from ...model.arrays import Bools, Floats, Ints, dot
from ...surface.matching import raise_largest
from .nearness import Side, Triangles, furthest_points
from .rows import least_of_each, looked_up
from .soup import Soup
from .twins import Twins

_SLIVER = 2.0  # times the rounding of its submesh: a triangle that is no higher may have collapsed and been dropped
_REVERSED = -0.9  # a cosine
_FLOOR, _FAR_OFF = 1 / 4, 4.0  # in pixels: between these, the worst point of a mesh is searched for


@dataclass(frozen=True, eq=False)
class Gaps:
    """Arrays are by the scene's triangle, but for the last two."""

    distances_m: Floats  # the furthest that it is from the file's surface, or a lone triangle there from it
    is_sliver: Bools  # it has no twin, and that is harmless
    is_missing: Bools  # nothing stands for it
    is_reversed: Bools  # what stands for it faces the other way
    is_added_to: Bools  # its distance is that of a triangle of the file which stands for nothing
    added: Ints  # the file's triangles that have no twin
    owners: Ints  # the scene's nearest to each


def find_gaps(source: Soup, shipped: Soup, twins: Twins, pixel_m: float, whole_scene: bool) -> Gaps:
    """Unless the `whole_scene` is compared, the file may hold other things too."""
    distances_m = np.zeros(len(source.triangles), np.float32)
    is_sliver, is_missing, is_reversed, is_added_to = np.zeros((4, len(distances_m)), bool)
    added, owners, added_m = _added(source, shipped, twins, pixel_m)
    nearest = np.zeros(len(distances_m), np.int32)  # of the file's, for the scene's lone triangles
    is_lone = np.bincount(twins.lone_source, minlength=len(distances_m)) > 0
    is_extra = ~is_lone[owners] | (added_m > source.shapes(owners)[1] + shipped.shapes(added)[1])
    owners = _gathered(shipped, added, owners, added_m, is_extra)
    if not whole_scene:
        added, owners, added_m, is_extra = added[~is_extra], owners[~is_extra], added_m[~is_extra], is_extra[~is_extra]

    lone = twins.lone_source
    normals, longest, heights = source.shapes(lone)
    is_sliver[lone] = twins.doubles[lone] | (heights <= _SLIVER * twins.rounding_m[lone])
    lone, normals, longest, heights = (own[~is_sliver[lone]] for own in (lone, normals, longest, heights))
    if len(lone):
        centres = source.corners(lone).mean(axis=0)
        is_added = np.bincount(added, minlength=len(shipped.triangles)) > 0
        nearest[lone], distances_m[lone] = _nearest(shipped, centres, source.mesh_of[lone], is_added, pixel_m)
        slack_m = 2 * distances_m[lone] + twins.rounding_m[lone] + longest
        doubtful = np.flatnonzero(~is_added[nearest[lone]])
        is_missing[lone[doubtful]] = _to_added(shipped, added, centres[doubtful]) > slack_m[doubtful]
        is_there = distances_m[lone] <= twins.rounding_m[lone] + _FLOOR * pixel_m
        is_there &= _faces_away(source, shipped, added, owners).take(nearest[lone])
        is_reversed[lone] = _reversed(source, shipped, lone, normals, heights, nearest[lone], is_there)
        is_gone = _without_any(source, [twins.doubles.nonzero()[0], owners[~is_extra]])[lone]
        is_missing[lone[is_gone]] = True
        is_reversed &= ~is_missing
        # A patch that is gone shows by its size, however near another surface is.
        shows = (is_missing | is_reversed)[lone]
        distances_m[lone[shows]] = np.maximum(distances_m[lone], _patch_sizes(source, lone, longest * heights * shows))[
            shows
        ]

    if len(added):
        vertices, corners = np.unique(shipped.triangles[added], return_inverse=True)
        at_corners = source.surface.nearest(shipped.positions[vertices])[1][corners.reshape(-1, 3)]
        added_m = np.maximum(added_m, at_corners.max(axis=1))
    # Corners and middles may miss the worst point. That matters only where they are not far off already.
    sampled_m = np.zeros(len(source.meshes), np.float32)
    np.maximum.at(
        sampled_m, source.mesh_of[np.concatenate([lone, owners])], np.concatenate([distances_m[lone], added_m])
    )
    np.maximum.at(sampled_m, source.mesh_of[lone], twins.rounding_m[lone])
    is_open = sampled_m <= _FAR_OFF * pixel_m
    ours, theirs = lone[~is_missing[lone] & is_open[source.mesh_of[lone]]], is_open[source.mesh_of[owners]]
    if len(ours) or theirs.any():
        ours_m, theirs_m = furthest_points(
            Side(source.positions, source.triangles, ours, source.mesh_of[ours], nearest[ours]),
            Side(shipped.positions, shipped.triangles, added[theirs], source.mesh_of[owners[theirs]], owners[theirs]),
            np.maximum(sampled_m, _FLOOR * pixel_m),
        )
        distances_m[ours], added_m[theirs] = (
            np.maximum(distances_m[ours], ours_m),
            np.maximum(added_m[theirs], theirs_m),
        )
    worst = least_of_each(owners, -added_m)
    worst = worst[added_m[worst] > distances_m[owners[worst]]]
    distances_m[owners[worst]], is_added_to[owners[worst]] = added_m[worst], is_extra[worst]
    return Gaps(distances_m, is_sliver, is_missing, is_reversed, is_added_to, added, owners)


def _added(source: Soup, shipped: Soup, twins: Twins, pixel_m: float) -> tuple[Ints, Ints, Floats]:
    """The file's lone triangles that have an area, the scene's nearest to each, and how far that is.

    Where surfaces run through each other the nearest may be another's. So of those that are about as near, it stands
    for one that is lone too, has its names and faces its way.
    """
    added = twins.lone_shipped
    added = added[shipped.shapes(added)[2] > shipped.noise_m[shipped.mesh_of[added]]]
    if not len(added):
        return added, added, np.zeros(0, np.float32)
    centres = shipped.corners(added).mean(axis=0)
    nearest, distances_m = source.surface.nearest(centres)
    slack_m = np.minimum(pixel_m, source.shapes(nearest)[1])
    asking, found, apart_m = source.surface.around(centres, (nearest, distances_m), slack_m)
    further = (apart_m - distances_m[asking]) / np.maximum(slack_m[asking], 1e-30)
    facing = dot(shipped.shapes(added)[0][asking], source.shapes(found)[0])
    differing = source.names_differing(found, shipped, added[asking])
    best = least_of_each(asking, 8.0 * ~np.isin(found, twins.lone_source) + differing - facing + further / 4)
    return added, found[best], distances_m


def _nearest(shipped: Soup, points: Floats, meshes: Ints, is_added: Bools, pixel_m: float) -> tuple[Ints, Floats]:
    """Exactly, but for points within a pixel of a lone triangle that cannot be the furthest of their mesh."""
    triangles, distances_m = shipped.surface.nearby(points)

    def exactly(some: Ints) -> Floats:
        triangles[some], distances_m[some] = shipped.surface.nearest(points[some])
        return distances_m[some]

    furthest_m = np.zeros(meshes.max() + 1, np.float32)
    if len(doubtful := np.flatnonzero((distances_m > pixel_m) | ~is_added[triangles])):
        np.maximum.at(furthest_m, meshes[doubtful], exactly(doubtful))
    raise_largest(furthest_m, distances_m, meshes, exactly)
    return triangles, distances_m


def _to_added(shipped: Soup, added: Ints, points: Floats) -> Floats:
    if not (len(added) and len(points)):
        return np.full(len(points), np.inf)
    return Triangles(shipped.positions, shipped.triangles[added]).nearest(points)[1]


def _gathered(shipped: Soup, added: Ints, owners: Ints, added_m: Floats, is_extra: Bools) -> Ints:
    """The `owners`, with one for all that is extra in a submesh of the file, so that it is one problem."""
    rows, owners = np.flatnonzero(is_extra), owners.copy()
    submeshes = shipped.submeshes[added[rows]]
    nearest = least_of_each(submeshes, added_m[rows])
    owners[rows] = looked_up(submeshes[nearest], owners[rows[nearest]], submeshes)
    return owners


def _faces_away(source: Soup, shipped: Soup, added: Ints, owners: Ints) -> Bools:
    """By the file's triangle: from what it stands for. A wall is not reversed because a rope that lay on it is gone."""
    found = np.zeros(len(shipped.triangles), bool)
    found[added] = dot(shipped.shapes(added)[0], source.shapes(owners)[0]) < _REVERSED
    return found


def _reversed(
    source: Soup, shipped: Soup, lone: Ints, normals: Floats, heights: Floats, nearest: Ints, is_there: Bools
) -> Bools:
    """Whether the file's surface `is_there`, and all of it nearby faces the other way. A thin wall has both."""
    met, which = np.unique(nearest, return_inverse=True)
    found = is_there & (dot(normals, shipped.shapes(met)[0].take(which, axis=0)) < _REVERSED)
    if len(doubtful := np.flatnonzero(found)):
        asking, near, _ = shipped.surface.within(source.corners(lone[doubtful]).mean(axis=0), heights[doubtful] / 2)
        found[doubtful[asking[dot(normals[doubtful[asking]], shipped.shapes(near)[0]) > -_REVERSED]]] = False
    return found


def _without_any(source: Soup, represented: list[Ints]) -> Bools:
    """(T,) of the submeshes that have none of these triangles."""
    counts = np.bincount(source.submeshes[np.concatenate(represented)], minlength=source.submeshes.max() + 1)
    return counts[source.submeshes] == 0


def _patch_sizes(source: Soup, triangles: Ints, doubled_areas: Floats) -> Floats:
    """For each, the side of a square as large as all of them in its submesh."""
    submeshes = source.submeshes[triangles]
    return np.sqrt(np.bincount(submeshes, doubled_areas) / 2)[submeshes]
