"""Asking whether a size is meant. Every limit on a length follows from the closest view, so a wrong unit misleads."""

from collections.abc import Iterator

import numpy as np

from ..model.arrays import Floats, bounds
from ..model.asset import Asset, Part
from ..model.messages import Notice
from ..model.units import DISTANCE, LENGTH
from .settings import Settings

# In closest views. A dog whose centimetres were taken for metres is over the first, and the second is a few pixels.
_LARGE, _TINY = 30, 0.01


def unlikely_scales(asset: Asset, settings: Settings) -> Iterator[Notice]:
    """A level may have any size. Only a character is too large, or a lone object that is no terrain."""
    if not asset.parts:
        return
    sizes = {part: _size_m(part) for part in asset.parts}
    by_size = sorted(sizes, key=lambda part: -sizes[part].max())
    views_m = {part: settings.for_object(*part.names).verdict.closest_view_m for part in by_size}
    largest, is_alone = by_size[0], len(by_size) == 1
    suspects = [part for part in by_size if part.rig and sizes[part].max() > _LARGE * views_m[part]]
    is_flat = sizes[largest][2] < sizes[largest].max() / 2
    if is_alone and not is_flat and sizes[largest].min() > _LARGE * views_m[largest]:
        suspects.append(largest)
    if 0 < sizes[largest].max() < _TINY * views_m[largest]:
        suspects.append(largest)
    for part in suspects[:1]:
        message = (
            f"is {LENGTH.show(sizes[part].max())} long, and is judged from {DISTANCE.show(views_m[part])} away. "
            "Is that scale meant? If so, set the closest view to suit it. If not, correct it or the scene's unit"
        )
        yield Notice("unlikely-scale", part.object, message)


def _size_m(part: Part) -> Floats:
    """(3,) along the world's axes, in its largest instance."""
    low, high = bounds(part.mesh.positions)
    return (np.abs(part.matrices[:, :3, :3]) @ (high - low)).max(axis=0)
