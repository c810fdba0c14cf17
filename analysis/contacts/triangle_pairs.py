"""Pairs of close triangles, placed in metres and measured against each other."""

from dataclasses import dataclass, fields

import numpy as np

from ...model.arrays import Bools, Floats, Ints
from ...model.columns import cross, dot, length
from .instance_pairs import InstancePairs
from .surfaces import Surfaces


@dataclass(frozen=True, eq=False)
class TrianglePairs:
    """n pairs, along the last axis of every array. An axis of two is the two triangles."""

    triangles: Ints  # (2, n) of the surfaces
    instance_pair: Ints
    flipped: Bools  # whether the first triangle is on the instance pair's second mesh
    corners: Floats  # (2, 3 axes, 3 corners, n)
    normals: Floats  # (2, 3, n) unit, toward the front
    heights: Floats  # (2, 3 corners, n) over the other triangle's plane
    rounding_m: Floats

    def only(self, chosen: Bools) -> "TrianglePairs":
        kept = np.flatnonzero(chosen)
        return TrianglePairs(*(getattr(self, field.name).take(kept, axis=-1) for field in fields(self)))

    def turned(self) -> "TrianglePairs":
        """With the second triangle first."""
        corners, normals, heights = self.corners[::-1], self.normals[::-1], self.heights[::-1]
        return TrianglePairs(
            self.triangles[::-1], self.instance_pair, ~self.flipped, corners, normals, heights, self.rounding_m
        )

    def over_second(self) -> tuple[Floats, Floats]:
        """The first triangle's corners as (3 weights, 3 corners, n) of the second's, and the second's (3, n) altitudes.

        A weight times its altitude is the distance inside the edge that lies opposite that corner.
        """
        face, normal = self.corners[1], self.normals[1]
        following = np.roll(face, -1, axis=1)
        inward = cross(normal[:, None], np.roll(face, -2, axis=1) - following)
        area = dot(inward[:, 0], face[:, 0] - following[:, 0])  # twice it, and negative in a mirrored instance
        weights = dot(inward[:, :, None], self.corners[0][:, None] - following[:, :, None]) / area
        return weights, np.abs(area) / length(inward)


def measured(surfaces: Surfaces, instance_pairs: InstancePairs, triangles: Ints, which: Ints) -> TrianglePairs:
    """(2, n) `triangles`, placed as in the instance pairs `which`. Those without area are left out."""
    corners, normals = np.empty((2, 3, 3, len(which))), np.empty((2, 3, len(which)))
    rounding, has_area = instance_pairs.rounding_m.take(which), np.ones(len(which), bool)
    for side in range(2):
        frames = np.ascontiguousarray(instance_pairs.frames[side].take(which, axis=0).transpose(1, 2, 0))
        local = surfaces.corners(triangles[side]).astype(np.float64)
        for axis in range(3):
            corners[side, axis] = dot(frames[axis, :3], local) + frames[axis, 3]
        u, v = (corners[side, :, end] - corners[side, :, 0] for end in (1, 2))
        facing = cross(u, v)
        area = length(facing)
        has_area &= area > rounding * np.sqrt(np.maximum(dot(u, u), dot(v, v)))
        handedness = np.sign(dot(frames[0, :3], cross(frames[1, :3], frames[2, :3])))
        normals[side] = facing * (handedness / np.maximum(area, 1e-300))
    heights = np.array([dot(corners[a] - corners[1 - a, :, :1], normals[1 - a, :, None]) for a in range(2)])
    pairs = TrianglePairs(triangles, which, np.zeros(len(which), bool), corners, normals, heights, rounding)
    return pairs if has_area.all() else pairs.only(has_area)
