"""A rough look at pairs of one mesh's triangles, in float32 and in the mesh's own space.

Where strips or leaves cross each other, nearly all pairs whose boxes overlap neither touch nor lie over one another.
Whatever is in doubt is let through.
"""

import math

import numpy as np

from ...model.arrays import Bools, Floats, Ints
from ...model.columns import cross, dot, unit
from .instance_pairs import InstancePairs
from .layers import PARALLEL_DEG
from .surfaces import Surfaces

_BLOCK = 16384  # triangles at a time: the temporaries then stay in the cache
_SLACK = 4  # times the rounding: for that of float32 here, and for a vertex that is just outside two edges


class Sieve:
    def __init__(self, surfaces: Surfaces, instance_pairs: InstancePairs, reach_m: Floats) -> None:
        """The `instance_pairs` are of meshes with themselves, and layers are at most `reach_m` apart in each."""
        most, _, least = np.linalg.svd(instance_pairs.frames[0, :, :, :3], compute_uv=False).T
        rounding = _SLACK * instance_pairs.rounding_m / least
        # An uneven scale changes the tangent of half an angle by no more than its own ratio.
        widest = 2 * np.arctan(most / least * math.tan(math.radians(PARALLEL_DEG) / 2))
        self._limits = np.array([rounding, reach_m / least + rounding, np.cos(widest) - 1e-4], np.float32)
        self._points, self._triangles = surfaces.points, surfaces.triangles
        self._planes = np.ascontiguousarray(surfaces.planes.T)
        self._edges = np.empty((4, *self._triangles.shape), np.float32)  # a plane through each, facing in
        for start in range(0, self._triangles.shape[1], _BLOCK):
            block = slice(start, start + _BLOCK)
            corners = surfaces.corners(block)
            inward = unit(cross(self._planes[:3, None, block], np.roll(corners, -1, axis=1) - corners))
            self._edges[:3, :, block], self._edges[3, :, block] = inward, dot(inward, corners)

    def sift(self, triangles: Ints, which: Ints) -> tuple[Bools, Bools]:
        """Of (2, n) triangles in these instance pairs: those that may be layers, and those that may touch."""
        rounding, reach, parallel = self._limits.take(which, axis=1)
        points = [self._triangles.take(own, axis=1) for own in triangles]
        planes = [self._planes.take(own, axis=1) for own in triangles]
        differ, touching = points[0][:, None] != points[1], np.zeros(len(which), bool)
        for own, other in ((1, 0), (0, 1)):
            corners = self._points.take(points[own], axis=1)
            heights = _over(planes[other][:, None], corners)
            in_plane = np.flatnonzero((np.abs(heights) <= rounding) & differ.all(axis=other))
            pair = in_plane % len(which)
            edges = self._edges.take(triangles[other].take(pair), axis=2)
            inside = _over(edges, corners.reshape(3, -1).take(in_plane, axis=1)).min(axis=0)
            touching[pair[inside >= -rounding.take(pair)]] = True
        near = (heights.min(axis=0) < reach) & (heights.max(axis=0) > -reach)  # the first's, over the second
        return near & (dot(*planes) > parallel), touching


def _over(planes: Floats, points: Floats) -> Floats:
    return dot(planes, points) - planes[3]
