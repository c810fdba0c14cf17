"""Searching among points or triangles of the world, whose float64 coordinates may lie far from the origin."""

from typing import NamedTuple

import numpy as np

from ...model.arrays import Floats, Ints, bounds
from ...model.mesh import Mesh
from ...surface.cells import cover
from ...surface.matching import Matching, Pair
from ...surface.nearest import Nearest, Surface
from .rows import least_of_each

_RUN = 8  # points that start from one guess


class Near(NamedTuple):
    """Pairs of a point that was asked about and an item near it."""

    asking: Ints
    found: Ints
    distances: Floats


class Triangles:
    def __init__(self, positions: Floats, triangles: Ints) -> None:
        self._origin = np.mean(bounds(positions), axis=0)
        self._surface = Surface([positions - self._origin], [triangles])

    def nearest(self, points: Floats) -> tuple[Ints, Floats]:
        """For each of (n, 3) points, the nearest item and how far it is."""
        return self._surface.nearest(self._columns(points))

    def nearby(self, points: Floats) -> tuple[Ints, Floats]:
        """As `nearest`, but some may be wrong. It is several times as fast where points follow their neighbours."""
        columns = self._columns(points)
        starts = self._surface.guess(np.ascontiguousarray(columns[:, ::_RUN]), 0).repeat(_RUN)
        return self._surface.walk(columns, starts[: len(points)])

    def within(self, points: Floats, radii: Floats) -> Near:
        batches = self._surface.within(self._columns(points), np.zeros(len(points), int), radii.astype(np.float32))
        return Near(*map(np.concatenate, zip(*((asking, *found) for asking, found in batches), strict=True)))

    def around(self, points: Floats, nearest: tuple[Ints, Floats], slack: Floats | float = 0) -> Near:
        """The `nearest` of each point, and all that are no more than `slack` further."""
        near = self.within(points, nearest[1] + slack)
        others = near.found != nearest[0].take(near.asking)
        firsts = np.arange(len(points)), *nearest
        return Near(*(np.concatenate([first, own[others]]) for first, own in zip(firsts, near, strict=True)))

    def blend(self, points: Floats, triangles: Ints) -> tuple[Ints, Floats]:
        """(n, 3) the vertices of each triangle, and their weights where it is nearest to its point."""
        weights = self._surface.project(self._columns(points), triangles).weights.T.astype(np.float64)
        return self._surface.triangles.take(triangles, axis=1).T, weights / weights.sum(axis=1, keepdims=True)

    def _columns(self, points: Floats) -> Floats:
        return np.ascontiguousarray((points - self._origin).T, np.float32)


class Cloud(Triangles):
    """Of points."""

    def __init__(self, points: Floats) -> None:
        super().__init__(points, np.arange(len(points)).repeat(3).reshape(-1, 3))

    def nearest(self, points: Floats) -> tuple[Ints, Floats]:
        """Points have no neighbours to walk to."""
        surface, columns = self._surface, self._columns(points)
        guesses = surface.guess(columns, 0)
        return surface.search(columns, Nearest(guesses, np.sqrt(surface.project(columns, guesses).squared)))


class Side(NamedTuple):
    positions: Floats
    triangles: Ints
    chosen: Ints  # of those
    groups: Ints  # of the chosen ones
    near: Ints  # for each of them, a triangle of the other side


def furthest_points(first: Side, second: Side, floors_m: Floats) -> tuple[Floats, Floats]:
    """By side and chosen triangle: 0, but for the one in each group that gets furthest from the other side.

    That one has its distance, if it is over the group's floor. No point of the group is much further.
    """
    origin = np.mean(bounds(first.positions), axis=0)
    meshes = [
        Mesh("", own.positions - origin, own.positions, None, own.triangles, np.zeros(0, int))
        for own in (first, second)
    ]
    groups = np.concatenate([first.groups, second.groups]).astype(np.int32)
    matching = Matching([Pair(meshes[0], meshes[1])] * len(floors_m))
    matching.reached[:] = floors_m
    own = np.concatenate([first.chosen, second.chosen + len(first.triangles)]).astype(np.int32)
    centres = matching.surface.corners(own).mean(axis=1)
    starts = np.concatenate([first.near + len(first.triangles), second.near])
    ceilings = np.zeros(len(first.triangles) + len(second.triangles), np.float32)
    for cells, cell_bounds in cover(matching, matching.matched(centres, own, groups, starts)):
        np.maximum.at(ceilings, cells.centres.own, cell_bounds)
    distances_m, worst = np.zeros(len(own), np.float32), least_of_each(groups, -ceilings.take(own))
    reached = matching.reached.take(groups.take(worst))
    distances_m[worst] = reached * (reached > floors_m.take(groups.take(worst)))
    return distances_m[: len(first.chosen)], distances_m[len(first.chosen) :]
