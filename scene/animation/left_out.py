"""The motion of a scene that is in none of its clips."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...model.asset import Asset
from ...model.messages import Notice
from ..lookup import objects_by_name
from .actions import has_clips
from .frozen import frozen_motion


def motion_left_out(scene: Any, asset: Asset) -> Iterator[Notice]:
    objects = objects_by_name()
    played = {source.object for clip in asset.clips for source in clip.tracks}
    sources = {part: objects[part.names[-1]] for part in asset.parts}
    yield from frozen_motion(scene, dict.fromkeys(sources.values()))
    for part, source in sources.items():
        if np.abs(asset.placements[part.key].locals - np.eye(4)).max() > 1e-5:
            message = "what its nodes, particles or physics place is written where it is now"
            yield Notice("motion-left-out", part.object, message)
        keys = part.morphed and part.morphed.morphs and source.data.shape_keys
        if source.name_full not in played and (source.constraints or _is_driven(source) or _is_driven(keys)):
            message = "has constraints or drivers that no clip moves, so they are applied at the current frame only"
            yield Notice("motion-left-out", source.name_full, message)
        if part.rig and objects[part.rig.armature].animation_data and (not source.parent or has_clips(source)):
            message = "is skinned but does not simply follow its armature as a child; in a clip only bones move it"
            yield Notice("motion-left-out", source.name_full, message)


def _is_driven(block: Any) -> bool:
    return bool(block and block.animation_data and block.animation_data.drivers)
