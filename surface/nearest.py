"""The triangle that is nearest to a point, for many points and many meshes in each numpy call."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..encoding import runs
from ..encoding.topology.edges import twins
from ..encoding.topology.weld import distinct
from ..model.arrays import FLOAT32_EPSILON, Floats, Ints
from ..model.columns import dot
from .projection import Projection, frames_of, longest_side_first
from .trees import ALONE, Forest, grow

BLOCK = 16384  # points, or pairs of a point and a triangle, at a time: the temporaries then stay in the cache
_STEPS = 12  # of a walk. Further than that, the tree is quicker


class Nearest(NamedTuple):
    triangles: Ints  # (n,)
    distances: Floats  # (n,)


def blocks(count: int, size: int = BLOCK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


class Surface:
    """Meshes end to end, each with at least one triangle. Points are columns, (3, n) float32, and ask about one mesh.

    Triangles keep their numbers, but each begins at its longest side.
    """

    def __init__(self, positions: Sequence[Floats], triangles: Sequence[Ints]) -> None:
        self.counts = np.array([len(own) for own in triangles])  # of each mesh's triangles
        self.first_triangles = runs.starts(self.counts)
        self.first_vertices = runs.starts(np.array([len(own) for own in positions]))
        self.positions: Floats = np.ascontiguousarray(np.concatenate(positions).T, np.float32)  # (3, V)
        numbered = zip(triangles, self.first_vertices.tolist(), strict=True)
        self.triangles: Ints = np.concatenate([own + first for own, first in numbered]).T.astype(np.int32, order="C")
        self.frames: Floats = np.empty((self.triangles.shape[1], 15), np.float32)
        for block in blocks(len(self.frames)):
            order = longest_side_first(self.corners(block))
            self.triangles[:, block] = np.take_along_axis(self.triangles[:, block], order, axis=0)
            self.frames[block] = frames_of(self.corners(block))

    def corners(self, triangles: Ints | slice) -> Floats:
        """(3 axes, 3 corners, n)."""
        return self.positions.take(self.triangles[:, triangles], axis=1)

    @cached_property
    def meshes(self) -> Ints:
        """(T,) the mesh of each triangle."""
        return runs.owners(self.counts).astype(np.int32)

    @cached_property
    def rounding(self) -> Floats:
        """By mesh: how far float32 may put a distance off."""
        return 8 * FLOAT32_EPSILON * np.maximum.reduceat(abs(self.positions).max(axis=0), self.first_vertices)

    def project(self, points: Floats, triangles: Ints) -> Projection:
        return Projection(points, self.frames.take(triangles, axis=0))

    def interpolate(self, values: NDArray[Any], points: Floats, triangles: Ints) -> Floats:
        """(..., n) the (..., V) `values` of the vertices, where each of these triangles is nearest to its point."""
        return self.project(points, triangles).blended(values.take(self.triangles.take(triangles, axis=1), axis=-1))

    def nearest(self, points: Floats, meshes: Ints | int = 0) -> Nearest:
        """Exactly. `meshes` is the one that each point asks about."""
        return self.search(points, self.walk(points, self.guess(points, meshes)))

    def guess(self, points: Floats, meshes: Ints | int) -> Ints:
        """A triangle that is near, by going down the tree into the nearer box."""
        forest = self._forest
        found = forest.roots.take(np.broadcast_to(meshes, points.shape[1]))
        for block in blocks(len(found)):
            nodes, own = found[block], points[:, block]
            going = np.flatnonzero(nodes >= forest.leaves)
            while len(going):
                children = forest.children.take(nodes.take(going) - forest.leaves, axis=0).T
                at = own.take(going, axis=1)
                left, right = (_to_boxes(at, forest.boxes.take(side, axis=0), softly=True) for side in children)
                nodes[going] = chosen = children[0] + (right < left) * (children[1] - children[0])
                going = going.compress(chosen >= forest.leaves)
        return found

    def walk(self, points: Floats, starts: Ints) -> Nearest:
        """From triangle to triangle towards each point. It is quick and usually right, but may end too far away."""
        found = Nearest(starts.astype(np.int32), np.full(len(starts), np.inf, np.float32))
        for block in blocks(len(starts)):
            best, squared, own = found.triangles[block], found.distances[block], points[:, block]
            going, at, before = np.arange(len(best)), best.copy(), best.copy()
            for _ in range(_STEPS):
                projection = self.project(own, at)
                nearer = np.flatnonzero(projection.squared < squared.take(going))
                improved = going.take(nearer)
                best[improved], squared[improved] = at.take(nearer), projection.squared.take(nearer)
                following = self._neighbours.take(4 * at + projection.sides + 1)
                if not len(on := np.flatnonzero((following >= 0) & (following != before))):
                    break
                going, own, at, before = going.take(on), own.take(on, axis=1), following.take(on), at.take(on)
            np.sqrt(squared, out=squared)
        return found

    def search(self, points: Floats, known: Nearest) -> Nearest:
        """The nearest of all in the mesh of a `known` triangle."""
        triangles, distances = known.triangles.copy(), known.distances.copy()
        for asking, found in self.within(points, self.meshes.take(triangles), distances.copy(), shrinking=True):
            np.minimum.at(distances, asking, found.distances)
            best = np.flatnonzero(found.distances == distances.take(asking))
            triangles[asking.take(best)] = found.triangles.take(best)
        return Nearest(triangles, distances)

    def within(
        self, points: Floats, meshes: Ints, radii: Floats, shrinking: bool = False
    ) -> Iterator[tuple[Ints, Nearest]]:
        """Batches of a point's number and a triangle within its radius. `shrinking` ones skip what is not nearest."""
        forest, slack = self._forest, self.rounding.take(meshes)
        points = np.ascontiguousarray(points)  # or each `take` would copy them all
        waiting = [np.array([np.arange(len(meshes)), forest.roots.take(meshes)], np.int32)]
        leaves: list[Ints] = []
        while waiting:
            pairs = waiting.pop()
            if pairs.shape[1] > BLOCK:
                waiting += np.array_split(pairs, 2, axis=1)
                continue
            asking, nodes = pairs
            at, boxes = points.take(asking, axis=1), forest.boxes.take(nodes, axis=0)
            if shrinking:
                to_surface = at - self._on_surface.take(nodes, axis=1)
                np.minimum.at(radii, asking, np.sqrt(dot(to_surface, to_surface)))
            near = _to_boxes(at, boxes) <= (radii.take(asking) + slack.take(asking)) ** 2
            is_leaf = nodes < forest.leaves
            leaves.append(pairs.compress(near & is_leaf, axis=1))
            if (parents := pairs.compress(near & ~is_leaf, axis=1)).size:
                children = forest.children.take(parents[1] - forest.leaves, axis=0)
                waiting.append(np.array([parents[0].repeat(2), children.ravel()]))
            if not waiting or sum(own.shape[1] for own in leaves) >= BLOCK:
                (asking, triangles), leaves = np.hstack(leaves), []
                distances = np.sqrt(self.project(points.take(asking, axis=1), triangles).squared)
                near = distances <= radii.take(asking) + slack.take(asking)
                yield asking.compress(near), Nearest(triangles.compress(near), distances.compress(near))

    @cached_property
    def _neighbours(self) -> Ints:
        """(4 T,) for each triangle -1, and then the one across each of its sides, or -1. Seams are no obstacle."""
        meshes = runs.owners(np.diff(self.first_vertices, append=self.positions.shape[1])).astype(np.int32)
        _, places = distinct([np.ascontiguousarray(self.positions.T), meshes[:, None]])
        across = twins(places.take(self.triangles.T)).reshape(-1, 3) // 3
        return np.pad(across, ((0, 0), (1, 0)), constant_values=-1).ravel()

    @cached_property
    def _forest(self) -> Forest:
        corners = self.corners(slice(None))
        return grow(corners.min(axis=1), corners.max(axis=1), np.full(len(self.frames), ALONE, np.int8), self.counts)

    @cached_property
    def _on_surface(self) -> Floats:
        """(3, N) a point of the surface in each node of the trees."""
        forest = self._forest
        below = np.concatenate([np.arange(forest.leaves, dtype=np.int32), forest.children[:, 0]])
        while below.max() >= forest.leaves:
            below = below.take(below)
        return self.positions.take(self.triangles[2].take(below), axis=1)


def _to_boxes(points: Floats, boxes: Floats, softly: bool = False) -> Floats:
    """Squared distances to (n, 2, 3) boxes. Measured `softly`, they still grow a little from a box's centre on."""
    centres, halves = boxes[:, 0].T, boxes[:, 1].T
    offsets = abs(points - centres)
    outside = np.maximum(offsets - halves, offsets / 16 if softly else 0)
    return dot(outside, outside)
