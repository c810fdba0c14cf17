"""The camera and the sun, frame by frame."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ....model.animation.crowd import REFERENCE_FIELD_DEG, REFERENCE_RESOLUTION, Group
from ....model.arrays import Floats, bounds, transformed
from ....model.camera import Camera, looking
from ....model.messages import InputError, Notice
from ...read.cameras import read_camera
from ...read.lights import brightest_sun
from ...scratch import Scratch

_DEFAULT_DISTANCE_M = 10.0
_DOWN = (0.0, 0.0, -1.0)


class Viewpoint:
    def __init__(self, scratch: Scratch, scene: Any, scene_frames: Floats) -> None:
        self._scene = scene
        active = _active_cameras(scene, scene_frames)
        self.cuts = np.array([False, *(a != b for a, b in pairwise(active))])
        # A hidden camera still films, but Blender does not move it.
        copies = {camera: scratch.copy(camera) for camera in set(active) if camera and camera.type == "CAMERA"}
        for copy in copies.values():
            copy.hide_viewport = False
        self._active = [copies.get(camera) for camera in active]
        sun = brightest_sun(scene)
        self._sun = sun and scratch.link(sun)
        self.cameras: list[Camera | None] = []
        self.sun = np.tile(_DOWN, (len(active), 1))

    def record(self, depsgraph: Any, frame: int) -> None:
        obj = self._active[frame]
        camera = read_camera(obj and obj.evaluated_get(depsgraph), self._scene)
        if camera and not np.isfinite(camera.matrix).all():
            raise InputError("the camera has a NaN or infinite transform")
        self.cameras.append(camera)
        if self._sun:
            self.sun[frame] = -self._sun.evaluated_get(depsgraph).matrix_world.col[2].xyz.normalized()


def default_camera(groups: Sequence[Group]) -> tuple[Camera, Notice]:
    """In front of the avatars as they first appear: further than usual only where they would not fit."""
    placed = [transformed(group.matrices[0], _corners(group)) for group in groups]
    low, high = bounds(np.concatenate(placed or [np.zeros((1, 3))]))
    half_extent = math.tan(math.radians(REFERENCE_FIELD_DEG) / 2)
    (width, height), size = REFERENCE_RESOLUTION, high - low
    distance_m = max(_DEFAULT_DISTANCE_M, max(size[0] * height / width, size[2]) / 2 / half_extent)
    position = (low + high) / 2 - (0, size[1] / 2 + distance_m, 0)
    message = (
        f"the scene has no camera, so distances and pixels are from one {distance_m:.0f} m in front of the avatars, "
        f"looking along +Y ({REFERENCE_FIELD_DEG:g} degrees vertical, {width} x {height})"
    )
    camera = Camera(looking(position, np.array([0.0, 1.0, 0.0])), REFERENCE_RESOLUTION, half_extent)
    return camera, Notice("default-camera", None, message)


def _corners(group: Group) -> Floats:
    return np.stack(np.meshgrid(*np.transpose(group.mesh.box)), axis=-1).reshape(-1, 3)


def _active_cameras(scene: Any, scene_frames: Floats) -> list[Any]:
    """As Blender switches: to the latest marker's camera, or the first marker's before there is one."""
    by_frame: dict[int, Any] = {}
    for marker in scene.timeline_markers:
        if marker.camera and not marker.camera.hide_render:
            by_frame.setdefault(marker.frame, marker.camera)
    if not by_frame:
        return [scene.camera] * len(scene_frames)
    frames = sorted(by_frame)
    return [by_frame[frames[max(i - 1, 0)]] for i in np.searchsorted(frames, scene_frames, side="right")]
