"""The nearest point of one triangle, for many pairs of a point and a triangle. Vectors are columns, (3, n).

Each triangle has axes of its own, with its longest side on x. Both angles at that side are acute, so a point is
nearest to that side or to the one that is on its side of the apex. No case divides by an area, so slivers are exact.
"""

from functools import cached_property

import numpy as np

from ..model.arrays import TURNS, Floats, Ints
from ..model.columns import cross, dot, length, unit

INSIDE = -1
_TINY = np.float32(1e-36)


def longest_side_first(corners: Floats) -> Ints:
    """(3, T) the order of the (3 axes, 3 corners, T) `corners` that begins with the longest side. It keeps winding."""
    sides = corners[:, [1, 2, 0]] - corners
    first, second, third = dot(sides, sides)
    start = np.where(first >= np.maximum(second, third), 0, 1 + (third > second))
    return TURNS.take(start, axis=1)


def frames_of(corners: Floats) -> Floats:
    """(T, 15) for `corners` in that order: the first corner, three axes, the base's length, and the apex's x and y."""
    origin, base, to_apex = corners[:, 0], corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    x_axis = unit(base)
    x_axis[0] += ~x_axis.any(axis=0)
    z_axis = unit(cross(x_axis, to_apex))
    if len(lines := np.flatnonzero(~(abs(dot(z_axis, x_axis)) < 1e-5) | ~z_axis.any(axis=0))):
        z_axis[:, lines] = _across(x_axis[:, lines], z_axis[:, lines])
    y_axis = cross(z_axis, x_axis)
    sizes = length(base), dot(to_apex, x_axis), np.maximum(dot(to_apex, y_axis), 0)
    return np.ascontiguousarray(np.vstack([origin, x_axis, y_axis, z_axis, *sizes]).T, np.float32)


def normals_of(frames: Floats) -> Floats:
    """(3, T)."""
    return frames[:, 9:12].T


def heights_of(frames: Floats) -> Floats:
    """(T,) over the longest side."""
    return frames[:, 14]


def _across(axis: Floats, wanted: Floats) -> Floats:
    """At right angles to `axis`: near to what is `wanted`, unless that is only noise."""
    across = wanted - axis * dot(wanted, axis)
    any_other = cross(axis, np.eye(3, dtype=axis.dtype)[:, abs(axis).argmin(axis=0)])
    return unit(np.where(dot(across, across) > 0.25, across, any_other))


class Projection:
    """Of (3, ..., n) points on the triangles of (n, 15) `frames`."""

    def __init__(self, points: Floats, frames: Floats) -> None:
        frame = frames.T
        offset = [points[axis] - frame[axis] for axis in range(3)]
        self.x, self.y, self.height = (dot(offset, frame[axis : axis + 3]) for axis in (3, 6, 9))  # type: ignore[arg-type]
        self._base, self._apex_x, self._apex_y = frame[12:]
        # From here on, what is right of the apex is mirrored, so that its side starts at the origin too.
        past_apex = self.x - self._apex_x
        self._is_right = past_apex > 0
        self._run = run = self._apex_x + self._is_right * (self._base - 2 * self._apex_x)
        x, y, rise = run - abs(past_apex), np.maximum(self.y, 0), self._apex_y
        self._along = along = np.minimum(np.maximum((x * run + y * rise) / (run * run + rise * rise + _TINY), 0), 1)
        self._is_over = run * y >= rise * x
        to_x, to_y, below = x - along * run, y - along * rise, self.y - y
        self._mirrored_x = x
        self.squared: Floats = self._is_over * (to_x * to_x + to_y * to_y) + below * below + self.height**2

    @property
    def sides(self) -> Ints:
        """A side beyond which each point lies, or INSIDE. Side i starts at corner i."""
        return (self.y >= 0) * (self._is_over * (3 - self._is_right.view(np.int8)) - np.int8(1))

    @cached_property
    def weights(self) -> Floats:
        """(3, ..., n) of the three corners, at the nearest point."""
        rising = np.minimum(np.maximum(self.y, 0), self._apex_y) / (self._apex_y + _TINY)
        apex = np.where(self._is_over, self._along, rising)
        across = np.minimum(np.maximum(self._mirrored_x - apex * self._run, 0), self._base * (1 - apex))
        far = ~self._is_over * across / (self._base + _TINY)
        first = far + ~self._is_right * (1 - apex - 2 * far)
        return np.array([first, 1 - apex - first, apex])

    def blended(self, corners: Floats) -> Floats:
        """(..., n) at the nearest points, from (..., 3, n) values at the corners."""
        first, second, third = self.weights
        return first * corners[..., 0, :] + second * corners[..., 1, :] + third * corners[..., 2, :]

    def beyond(self, sides: Ints) -> Floats:
        """How far outside one side of its triangle each point is, seen along the normal."""
        run = np.where(sides == 1, self._base - self._apex_x, self._apex_x)
        x = np.where(sides == 1, self._base - self.x, self.x)
        over = (run * self.y - self._apex_y * x) / np.sqrt(run * run + self._apex_y * self._apex_y + _TINY)
        return np.where(sides == 0, -self.y, over)

    def highest_over(self) -> Floats:
        """For the (3, 2, n) ends of segments: how far each gets from its triangle while it is right over that."""
        first, last = np.zeros_like(self._base), np.ones_like(self._base)  # the shares at which it enters and leaves
        rises = self._apex_y * self.x
        to_right = (self._base - self._apex_x) * self.y + rises - self._apex_y * self._base
        for start, end in (-self.y, self._apex_x * self.y - rises, to_right):
            crossing = start / np.copysign(np.maximum(abs(start - end), abs(start) / 2 + _TINY), start - end)
            first, last = np.maximum(first, crossing * (start > 0)), np.minimum(last, np.where(end > 0, crossing, 1))
        start, rise = self.height[0], self.height[1] - self.height[0]
        return np.maximum(abs(start + first * rise), abs(start + last * rise)) * (first < last)
