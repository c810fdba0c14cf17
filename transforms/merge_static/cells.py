"""Keeping what is drawn at once small enough to be culled."""

import numpy as np

from ...model.animation.probes import box_corners
from ...model.arrays import Bools, Floats
from ...model.asset import Part

LONGEST_M = 64.0  # a 16-bit grid across it has steps of a millimetre


def boxes_m(part: Part) -> Floats:
    """(N, 2, 3) in the world, around each instance."""
    corners = (part.matrices @ box_corners(*part.mesh.box))[:, :3]
    return np.stack([corners.min(axis=2), corners.max(axis=2)], axis=1)


def is_compact(boxes: Floats, longest_m: float = LONGEST_M) -> bool:
    """Of (N, 2, 3) boxes together."""
    return bool((boxes[:, 1].max(axis=0) - boxes[:, 0].min(axis=0)).max() <= longest_m)


def first_half(boxes: Floats) -> Bools:
    """(N,) of two or more boxes: those before the middle of the longest side. Neither half is empty."""
    centres = boxes.mean(axis=1)
    along = centres[:, np.ptp(centres, axis=0).argmax()]
    before = along < (along.min() + along.max()) / 2
    return before if before.any() else np.arange(len(along)) < len(along) // 2
