"""For each point of a mesh, the point of another mesh that stands for it."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..encoding import runs
from ..model.arrays import Floats, Ints
from ..model.columns import dot
from ..model.job import Job, Progress
from ..model.mesh import Mesh
from .motion import Motion
from .nearest import BLOCK, Nearest, Surface, blocks
from .projection import Projection

COMPARING = Progress("Comparing surfaces", 0, 1)
_AT_A_STEP, _SEARCHED_AT_A_STEP = 1 << 16, 1 << 12  # points
_FEW = 256  # items, which cost less than another search would
_LOOKS, _WIDER = 3, 4  # searches for a triangle that moves alike, each so many times wider than the last


class Pair(NamedTuple):
    mesh: Mesh
    reference: Mesh
    motion: Motion | None = None  # of both


class Points(NamedTuple):
    """On one mesh of a pair, each with a triangle of the other mesh."""

    positions: Floats  # (3, n)
    own: Ints  # (n,) the triangle that each is on
    pairs: Ints  # (n,)
    match: Nearest

    def take(self, some: Ints | slice) -> "Points":
        match = Nearest(self.match.triangles[some], self.match.distances[some])
        return Points(self.positions[:, some], self.own[some], self.pairs[some], match)


class Matching:
    """Between the two meshes of each of many pairs. All of them have a motion with as many key poses, or none has.

    A point's match is the nearest point. Where meshes move, a distance is the largest at rest and in the key poses,
    and the match is the point that stays nearest: lips that touch each find their own surface.
    """

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.pairs = pairs
        # Each mesh is listed once for each reference and motion, since those decide its key poses.
        sides = {(mesh, pair.reference, pair.motion): None for pair in pairs for mesh in pair[:2]}
        numbers = {side: number for number, side in enumerate(sides)}
        self.meshes = [mesh for mesh, _, _ in sides]
        self.sides = np.array([[numbers[mesh, pair.reference, pair.motion] for mesh in pair[:2]] for pair in pairs])
        self.surface = Surface([mesh.positions for mesh in self.meshes], [mesh.triangles for mesh in self.meshes])
        self.rounding = self.surface.rounding.take(self.sides).max(axis=1)  # by pair
        self.reached = np.zeros(len(pairs), np.float32)  # by pair: the largest distance of a point that is known
        self.sampled = np.zeros(len(self.surface.frames), np.float32)  # the same by triangle, except of references
        extremes = {(own, motion): motion.extremes(own) for mesh, own, motion in sides if motion and mesh is own}
        poses = [motion.key_poses(mesh, extremes[own, motion]) for mesh, own, motion in sides if motion]
        self._poses = np.concatenate(poses, axis=2) if poses else None

    def centres(self) -> Job[Points]:
        """Of all triangles of both meshes of each pair, `matched`."""
        surface, counts = self.surface, self.surface.counts.take(self.sides.ravel())
        own = runs.spread(surface.first_triangles.take(self.sides.ravel()), counts).astype(np.int32)
        positions = surface.corners(slice(None)).mean(axis=1).take(own, axis=1)
        others, pairs = self.sides[:, ::-1].ravel().repeat(counts), (runs.owners(counts) // 2).astype(np.int32)
        points = Points(positions, own, pairs, Nearest(np.empty_like(own), np.empty(len(own), np.float32)))
        for block in blocks(len(own), _AT_A_STEP):
            yield COMPARING
            starts = surface.guess(positions[:, block], others[block])
            walked = self._walked(positions[:, block], own[block], pairs[block], starts)
            points.match.triangles[block], points.match.distances[block] = walked.match
        for some in worth_measuring(self.reached, points.match.distances, pairs):
            for block in blocks(len(some), _SEARCHED_AT_A_STEP):
                yield COMPARING
                self._improve(points, some[block])
            np.maximum.at(self.reached, pairs.take(some), points.match.distances.take(some))
        np.maximum.at(self.sampled, self.on_the_mesh(points), points.match.distances)
        return points

    def matched(self, positions: Floats, own: Ints, pairs: Ints, starts: Ints) -> Points:
        """A match need not be the best one, unless it is further than all that was `reached`, which it then raises."""
        points = self._walked(positions, own, pairs, starts)
        raise_largest(self.reached, points.match.distances, pairs, lambda some: self._improve(points, some))
        np.maximum.at(self.sampled, self.on_the_mesh(points), points.match.distances)
        return points

    def _walked(self, positions: Floats, own: Ints, pairs: Ints, starts: Ints) -> Points:
        points = Points(positions, own, pairs, self.surface.walk(positions, starts))
        if self._poses is not None:
            points.match.distances[:] = self._parting(points)
        return points

    def squared(self, positions: Floats, own: Ints, triangles: Ints) -> Floats:
        """(..., n) squared distances of (3, ..., n) points of their `own` triangles from those other `triangles`."""
        found = np.empty(positions.shape[1:], np.float32)
        for block in blocks(len(own), BLOCK // 2):
            points = positions[..., block]
            found[..., block] = (theirs := self.surface.project(points, triangles[block])).squared
            if self._poses is not None:
                sides = (self.surface.project(points, own[block]), own[block]), (theirs, triangles[block])
                ours, others = (self._posed(*side) for side in sides)
                found[..., block] = np.maximum(found[..., block], dot(ours - others, ours - others).max(axis=0))
        return found

    def on_the_mesh(self, points: Points) -> Ints:
        """Of each point's own triangle and its match, the one that is not the reference's."""
        is_own = self.surface.meshes.take(points.own) == self.sides[:, 0].take(points.pairs)
        return np.where(is_own, points.own, points.match.triangles)

    def by_vertex(self, pair: int, by_triangle: Floats) -> Floats:
        """For the mesh of a pair, the largest figure of the triangles around each vertex."""
        mesh, first = self.pairs[pair].mesh, self.surface.first_triangles[self.sides[pair, 0]]
        largest = np.zeros(len(mesh.positions), np.float32)
        np.maximum.at(largest, mesh.triangles.ravel(), by_triangle[first : first + len(mesh.triangles)].repeat(3))
        return largest

    def likest(self, points: Points, radii: Floats, unlike: Callable[[Points], Floats]) -> Nearest:
        """Of the triangles within a radius, the one that is least `unlike` each point, with that as its distance."""
        best, least = points.match.triangles.copy(), unlike(points)
        meshes = self.surface.meshes.take(best)
        for asking, found in self.surface.within(points.positions, meshes, radii):
            figures = unlike(points.take(asking)._replace(match=found))
            np.minimum.at(least, asking, figures)
            won = np.flatnonzero(figures == least.take(asking))
            best[asking[won]] = found.triangles[won]
        return Nearest(best, least)

    def _improve(self, points: Points, some: Ints) -> Floats:
        if self._poses is None:
            asking = points.take(some)
            points.match.triangles[some], points.match.distances[some] = self.surface.search(
                asking.positions, asking.match
            )
            return points.match.distances[some]
        # No triangle is better that is further away at rest than the match is in a pose. That may be very far.
        left, radii = some, points.match.distances[some] / _WIDER**_LOOKS
        for _ in range(_LOOKS):
            asking, radii = points.take(left), _WIDER * radii
            found = self.likest(asking, np.minimum(radii, asking.match.distances), self._parting)
            points.match.triangles[left], points.match.distances[left] = found
            goes_on = found.distances > np.maximum(radii, self.reached.take(asking.pairs))
            if not len(left := left[goes_on]):
                break
            radii = radii[goes_on]
        return points.match.distances[some]

    def _parting(self, points: Points) -> Floats:
        return np.sqrt(self.squared(points.positions, points.own, points.match.triangles))

    def _posed(self, projection: Projection, triangles: Ints) -> Floats:
        """(3, P, ..., n)."""
        assert self._poses is not None
        corners = self._poses.take(self.surface.triangles.take(triangles, axis=1), axis=2)
        return projection.blended(corners if projection.squared.ndim == 1 else corners[:, :, None])


def raise_largest(largest: Floats, ceilings: Floats, groups: Ints, exactly: Callable[[Ints], Floats]) -> None:
    """Raise the `largest` figure of each group by items of which only `ceilings` are known, measuring few `exactly`."""
    for some in worth_measuring(largest, ceilings, groups):
        np.maximum.at(largest, groups.take(some), exactly(some))


def worth_measuring(largest: Floats, ceilings: Floats, groups: Ints) -> Iterator[Ints]:
    """The highest of those items, and then what is left of them once the caller has raised `largest`."""
    left = np.flatnonzero(ceilings > largest.take(groups))
    for share in (0.75, 0) if len(left) > _FEW else (0,):
        if not len(left):
            return
        own, tops = groups.take(left), np.zeros_like(largest)
        np.maximum.at(tops, own, ceilings.take(left))
        is_high = ceilings.take(left) >= share * tops.take(own)
        yield left[is_high]
        left = left[~is_high & (ceilings.take(left) > largest.take(own))]
