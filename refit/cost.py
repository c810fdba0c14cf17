"""Milliseconds for a schedule: estimates, from a card's measurements or from the user's own figure."""

from dataclasses import dataclass

import numpy as np

from ..model.arrays import Floats, Ints
from ..model.hardware import Hardware


@dataclass(frozen=True, eq=False)
class Times:
    card: str | None  # None where the user gave the time
    by_frame: Floats  # (F,)
    by_group: Floats | None  # (G,) the mean of the frames after the first, if they show anything
    every_frame: float  # to refit all groups


def estimate(triangles: Ints, refitted: Ints, shown: Ints, hardware: Hardware, every_frame_ms: float | None) -> Times:
    """`triangles` is (G,). `refitted` and `shown` are (F, G): a group's triangles, or 0."""
    all_shown = shown[1:].sum()
    if every_frame_ms is not None:
        by_frame = every_frame_ms * refitted.sum(axis=1) / np.maximum(shown.sum(axis=1), 1)
        by_group = every_frame_ms * refitted[1:].sum(axis=0) / all_shown if all_shown else None
        return Times(None, by_frame, by_group, every_frame_ms)
    ms, every_frame = hardware.refit_ms.by_group(refitted), float(hardware.refit_ms.by_group(triangles).sum())
    return Times(hardware.card, ms.sum(axis=1), ms[1:].mean(axis=0) if all_shown else None, every_frame)
