"""Asking whether a size is meant. Every limit on a length follows from the closest view, so a wrong unit misleads."""

from collections.abc import Iterator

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

    def view_m(part: Part) -> float:
        return settings.for_object(*part.names).verdict.closest_view_m

    characters = sorted((part for part in asset.parts if part.rig), key=_length_m, reverse=True)
    suspects = [part for part in characters if _length_m(part) > _LARGE * view_m(part)]
    first, is_alone = asset.parts[0], len(asset.parts) == 1
    is_flat = first.size_m[2] < _length_m(first) / 2
    if is_alone and not is_flat and min(first.size_m) > _LARGE * view_m(first):
        suspects.append(first)
    tiny_m = _TINY * max(own.verdict.closest_view_m for own in settings.variants)
    if all(_length_m(part) < tiny_m for part in asset.parts):  # which seldom looks beyond the first
        largest = max(asset.parts, key=_length_m)
        if 0 < _length_m(largest) < _TINY * view_m(largest):
            suspects.append(largest)
    for part in suspects[:1]:
        message = (
            f"is {LENGTH.show(_length_m(part))} long, and is judged from {DISTANCE.show(view_m(part))} away. "
            "Is that scale meant? If so, set the closest view to suit it. If not, correct it or the scene's unit"
        )
        yield Notice("unlikely-scale", part.object, message)


def _length_m(part: Part) -> float:
    return max(part.size_m)
