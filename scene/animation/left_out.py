"""The motion of a scene that no clip can hold, and what the artist can do about it."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from ...model.animation.clips import node_worlds
from ...model.arrays import length
from ...model.asset import Asset, Part
from ...model.messages import Notice
from ..lookup import objects_by_name
from .frozen import frozen_motion
from .visibility import can_vanish, shown_later, switches_of

_TOLERANCE = 1e-4  # of a mesh's size


def motion_left_out(scene: Any, asset: Asset, names: Collection[str] | None) -> Iterator[Notice]:
    objects = objects_by_name()
    yield from frozen_motion(scene, dict.fromkeys(objects[name] for part in asset.parts for name in part.names))
    for part in (part for part in asset.parts if part.rig):
        obj = objects[part.deformed_object]
        if switches_of(obj) and not can_vanish(obj):
            message = "is hidden and shown by keys, but no clip can hide a skinned mesh. Scale its bones to 0 instead"
            yield Notice("motion-left-out", part.object, message)
        if clip := _leaves_its_armature(part, asset):
            message = f'moves apart from its armature in "{clip}", but in a clip only bones move it. Parent it to that'
            yield Notice("motion-left-out", part.object, message)
    for obj in shown_later(scene):
        if obj.instance_type != "NONE" and (names is None or obj.name_full in names):
            message = "is hidden just now, so its instances cannot be read. Go to a frame that shows it"
            yield Notice("motion-left-out", obj.name_full, message)


def _leaves_its_armature(part: Part, asset: Asset) -> str | None:
    """The first clip in which it does."""
    placed = asset.placements[part.key]
    if placed.armatures is None or placed.to_armature is None:
        return None
    nodes, reach = np.array([placed.nodes[0], placed.armatures[0]]), np.abs(part.mesh.box).max()
    for clip in asset.clips:
        own, armature = node_worlds(asset.nodes, nodes, clip)
        gaps = np.abs(own - armature @ placed.to_armature)[:, :3] @ np.array([reach, reach, reach, 1])
        if gaps.max() > _TOLERANCE * (reach * length(own[:, :3, :3]).max() + np.abs(own[:, :3, 3]).max() / 10):
            return clip.name
    return None
