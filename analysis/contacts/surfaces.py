"""Source meshes laid end to end, with what a search for close triangles needs to know of their topology."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...encoding.runs import starts
from ...encoding.topology.connected import components
from ...encoding.topology.weld import distinct
from ...model.arrays import FLOAT32_EPSILON, Bools, Floats, Ints, pair_keys
from ...model.columns import cross, dot, length, unit
from ...model.mesh import Mesh
from ...surface.trees import ALONE, Forest, grow

ROUNDING = 8 * FLOAT32_EPSILON  # of a mesh's largest coordinate: what snapping, a transform or six decimals leave
_BLOCK = 16384  # triangles at a time: the temporaries then stay in the cache
# Toward the corners of a tetrahedron, turned so that no modelled face lies between two of them.
_SIDES = np.array(
    [[0.1826, 0.3651, 0.9129], [0.7824, -0.5434, -0.3043], [-0.8477, -0.5266, 0.0636], [-0.1173, 0.7049, -0.6722]],
    np.float32,
)


@dataclass(frozen=True, eq=False)
class Surfaces:
    """T triangles on P points. A *point* stands for all of a mesh's vertices at one position."""

    points: Floats  # (3, P) float32, each in its mesh's own space
    triangles: Ints  # (3, T) points
    counts: Ints  # triangles, by mesh

    @classmethod
    def of(cls, meshes: Sequence[Mesh]) -> "Surfaces":
        counts = np.array([len(mesh.triangles) for mesh in meshes])
        vertices = np.array([len(mesh.positions) for mesh in meshes])
        positions = np.concatenate([mesh.positions for mesh in meshes])
        kept, points = distinct([positions, np.repeat(np.arange(len(meshes), dtype=np.int32), vertices)[:, None]])
        triangles = np.hstack(
            [mesh.triangles.T + at for mesh, at in zip(meshes, starts(vertices).tolist(), strict=True)]
        )
        return cls(np.ascontiguousarray(positions.take(kept, axis=0).T), points.take(triangles), counts)

    @cached_property
    def firsts(self) -> Ints:
        """Each mesh's first triangle."""
        return starts(self.counts)

    @cached_property
    def magnitudes(self) -> Floats:
        """Each mesh's largest coordinate, which decides how finely float32 holds it."""
        firsts = np.minimum.reduceat(self.triangles.min(axis=0), self.firsts)
        return np.maximum.reduceat(np.abs(self.points).max(axis=0), firsts).astype(np.float64)

    def corners(self, triangles: Ints | slice) -> Floats:
        """(3 axes, 3 corners, n)."""
        return self.points.take(self.triangles[:, triangles], axis=1)

    @cached_property
    def at_border(self) -> Bools:
        """(T,) whether a triangle has a point on an open edge.

        Around any other point each neighbour is once the next corner and once the last, so random numbers cancel.
        """
        marks = np.random.default_rng(0).integers(2**32, size=self.points.shape[1], dtype=np.uint32)
        sums, corners = np.zeros_like(marks), marks.take(self.triangles)
        for corner in range(3):
            np.add.at(sums, self.triangles[corner], corners[corner - 2] - corners[corner - 1])
        return (sums != 0).take(self.triangles).any(axis=0)

    @cached_property
    def open_edges(self) -> Bools:
        """(3, T) whether the edge from each corner to the next belongs to no other triangle."""
        starts_at = self.triangles[:, self.at_border].astype(np.int64)
        ends_at = np.roll(starts_at, -1, axis=0)
        keys = pair_keys(np.minimum(starts_at, ends_at), np.maximum(starts_at, ends_at))
        _, edges, uses = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
        is_open = np.zeros(self.triangles.shape, bool)
        is_open[:, self.at_border] = (uses[edges] == 1).reshape(3, -1)
        return is_open

    @cached_property
    def stitched(self) -> Bools:
        """(P,) the corners of triangles without area. Such a triangle closes a T-junction, however its corners move."""
        stitched, rounding = np.zeros(self.points.shape[1], bool), np.repeat(ROUNDING * self.magnitudes, self.counts)
        for start in range(0, len(rounding), _BLOCK):
            block = slice(start, start + _BLOCK)
            corners = self.corners(block).astype(np.float64)
            edges = corners - np.roll(corners, 1, axis=1)
            sizes = length(edges)
            thin = length(cross(edges[:, 0], edges[:, 1])) <= rounding[block] * sizes.max(axis=0)
            stitched[self.triangles[:, block][:, thin & sizes.all(axis=0)]] = True
        return stitched

    def forest(self, margins: Floats) -> Forest:
        """A tree for each mesh, over its triangles' boxes grown by its margin. Their labels are their sheets."""
        low, high = np.empty((2, *self.triangles.shape), np.float32)
        sides = np.empty(self.triangles.shape[1], np.int32)
        for start in range(0, len(sides), _BLOCK):
            block = slice(start, start + _BLOCK)
            corners = self.corners(block)
            low[:, block], high[:, block] = corners.min(axis=1), corners.max(axis=1)
            a, b, c, d = _SIDES @ cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
            sides[block] = np.where(np.maximum(a, b) > np.maximum(c, d), b > a, 2 + (d > c))
        by_triangle = np.repeat(margins.astype(np.float32), self.counts)
        low -= by_triangle
        high += by_triangle
        return grow(low, high, self._sheets(sides), self.counts)

    @cached_property
    def planes(self) -> Floats:
        """(T, 4) each triangle's unit normal, and its distance along that."""
        planes = np.empty((self.triangles.shape[1], 4), np.float32)
        for start in range(0, len(planes), _BLOCK):
            block = slice(start, start + _BLOCK)
            first, second, third = self.corners(block).astype(np.float64).swapaxes(0, 1)
            normals = unit(cross(second - first, third - first))
            planes[block, :3], planes[block, 3] = normals.T, dot(normals, first)
        return planes

    def slabs(self, margins: Floats) -> Floats:
        """(T, 5) each triangle's plane, and its mesh's margin."""
        return np.column_stack([self.planes, np.repeat(margins.astype(np.float32), self.counts)])

    def _sheets(self, sides: Ints) -> Ints:
        """A *sheet* is a connected run of triangles that all face one side. It cannot lie on itself, so the search
        skips nearly all neighbours on a smooth mesh (after Volino and Magnenat-Thalmann, "Efficient self-collision
        detection on smoothly discretized surface animations using geometrical shape regularity", 1994).

        Triangles at a border are in no sheet: there a flat surface has its T-junctions, and a road may cross itself.
        """
        joints = self.triangles + sides * self.points.shape[1]
        used = np.zeros(len(_SIDES) * self.points.shape[1], bool)
        used[joints] = True
        joints = (used.cumsum(dtype=np.int32) - 1).take(joints)
        sheets = components(joints.compress(~self.at_border, axis=1).T, int(joints.max()) + 1)
        return np.where(self.at_border, ALONE, sheets.take(joints[0]))
