"""A rough look at pairs of one mesh's triangles, in float32 and in the mesh's own space.

Where strips or leaves cross each other, nearly all pairs whose boxes overlap neither touch nor lie over one another.
Whatever is in doubt is let through.
"""

import math

import numpy as np

from ...model.arrays import Bools, Floats, Ints
from ...model.columns import dot
from .instance_pairs import InstancePairs
from .layers import PARALLEL_DEG
from .surfaces import Surfaces

_SLACK = 4  # times the rounding: for that of float32 here, and for a vertex that is just outside two edges


class Sieve:
    def __init__(self, surfaces: Surfaces, instance_pairs: InstancePairs, reach_m: Floats) -> None:
        """The `instance_pairs` are of meshes with themselves, and layers are at most `reach_m` apart in each."""
        most, _, least = np.linalg.svd(instance_pairs.frames[0, :, :, :3], compute_uv=False).T
        rounding = _SLACK * instance_pairs.rounding_m / least
        # An uneven scale changes the tangent of half an angle by no more than its own ratio.
        widest = 2 * np.arctan(most / least * math.tan(math.radians(PARALLEL_DEG) / 2))
        self._limits = np.array([rounding, reach_m / least + rounding, np.cos(widest) - 1e-4], np.float32)
        self._points = surfaces.triangles
        self._corners = surfaces.corners(slice(None))
        self._boxes = np.array([self._corners.min(axis=1), self._corners.max(axis=1)])
        self._planes = np.ascontiguousarray(surfaces.planes.T)

    def sift(self, triangles: Ints, which: Ints) -> tuple[Bools, Bools]:
        """Of (2, n) triangles in these instance pairs: those that may be layers, and those that may touch."""
        rounding, reach, parallel = self._limits.take(which, axis=1)
        corners = [self._corners.take(own, axis=2) for own in triangles]
        planes = [self._planes.take(own, axis=1) for own in triangles]
        touching = np.zeros(len(which), bool)
        for own, other in ((1, 0), (0, 1)):
            heights = dot(corners[own], planes[other][:3, None]) - planes[other][3]
            corner, pair = np.divmod(np.flatnonzero(np.abs(heights) <= rounding), len(which))
            vertices, faces = corners[own][:, corner, pair], triangles[other].take(pair)
            low, high = self._boxes.take(faces, axis=2)
            in_box = (np.maximum(low - vertices, vertices - high) <= rounding.take(pair)).all(axis=0)
            is_shared = (self._points[corner, triangles[own].take(pair)] == self._points.take(faces, axis=1)).any(
                axis=0
            )
            touching[pair[in_box & ~is_shared]] = True
        near = (heights.min(axis=0) < reach) & (heights.max(axis=0) > -reach)
        return near & (dot(planes[0][:3], planes[1][:3]) > parallel), touching
