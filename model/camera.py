"""A camera, and how large things look through it."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, digest_of, normalized


@dataclass(frozen=True, eq=False)
class Camera:
    """Looks along its own -Z with +Y up, as Blender's do. Lengths are metres."""

    matrix: Floats  # (4, 4) camera to world, without scale
    resolution: tuple[int, int]
    half_extent: float  # of the fitted side: the tangent of half the field of view, or metres if orthographic
    fit: str = "VERTICAL"  # which side `half_extent` spans: HORIZONTAL, VERTICAL or AUTO (the longer)
    orthographic: bool = False
    clip_m: tuple[float, float] = (0.1, 1000.0)
    shift: tuple[float, float] = (0.0, 0.0)  # in lengths of the fitted side

    @property
    def digest(self) -> bytes:
        """Equal for cameras that give the same picture."""
        return digest_of(self.matrix, self.projection, self.resolution)

    @property
    def position(self) -> Floats:
        return self.matrix[:3, 3]

    @property
    def focal_px(self) -> float:
        """Pixels that a metre covers: at a distance of one metre, or at any distance if orthographic."""
        width, height = self.resolution
        return {"HORIZONTAL": width, "VERTICAL": height, "AUTO": max(width, height)}[self.fit] / 2 / self.half_extent

    def pixels_per_metre(self, distance_m: Floats) -> Floats:
        """Nothing counts as nearer than the near clipping plane."""
        if self.orthographic:
            return np.full_like(distance_m, self.focal_px)
        return self.focal_px / np.maximum(distance_m, self.clip_m[0])

    @property
    def projection(self) -> Floats:
        """(4, 4) camera space to OpenGL's clip space."""
        x, y = 2 * self.focal_px / np.array(self.resolution)
        dx, dy = 2 * self.half_extent * np.array(self.shift) * (x, y)
        near, far = self.clip_m
        depth = near - far
        if self.orthographic:
            return np.array([[x, 0, 0, -dx], [0, y, 0, -dy], [0, 0, 2 / depth, (far + near) / depth], [0, 0, 0, 1]])
        return np.array(
            [[x, 0, dx, 0], [0, y, dy, 0], [0, 0, (far + near) / depth, 2 * far * near / depth], [0, 0, -1, 0]]
        )


def looking(position: Floats, direction: Floats) -> Floats:
    """(4, 4) matrix of an upright camera at `position`."""
    back = normalized(-np.asarray(direction, np.float64))
    right = normalized(np.cross((0.0, 0.0, 1.0), back))
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([right, np.cross(back, right), back, position])
    return matrix
