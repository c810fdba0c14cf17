"""How levels of detail are named, and from where each is drawn."""

import re
from collections.abc import Sequence

import numpy as np

from .arrays import Floats, length
from .asset import Part

RANGE = "vertpack_lod_range_m"  # an object's custom property, or a key of a node's extras: its level's `ranges_m`
_SUFFIX = re.compile(r"_LOD\d+(?=$|\.\d| \[)", re.IGNORECASE)  # Blender's ".001" and " [library]" may follow


def family_name(name: str) -> str:
    return _SUFFIX.sub("", name)


def level_name(name: str, level: int) -> str:
    """From that of any level of the same mesh: "Rock.001" gives "Rock.001_LOD2"."""
    return f"{family_name(name)}_LOD{level}"


def instance_distances_m(part: Part, switch_distances_m: Sequence[float]) -> Floats:
    """(N, L) the switch distances of each instance, from those of the largest: an error shrinks with its mesh."""
    return np.outer(_stretches(part) / (part.most_stretch or 1), switch_distances_m)


def ranges_m(part: Part, switch_distances_m: Sequence[float]) -> Floats:
    """(N, L, 2) from and to which distance each level of each instance is drawn. The last ends at 0, which is never.

    Engines measure to the centre of a mesh's box, so these are longer than the switch distances by its radius.
    """
    low, high = part.mesh.box
    begins = instance_distances_m(part, switch_distances_m) + _stretches(part)[:, None] * length(high - low) / 2
    begins[:, 0] = 0
    return np.stack([begins, np.roll(begins, -1, axis=1)], axis=-1)


def _stretches(part: Part) -> Floats:
    """(N,). Where a clip makes it grow, any instance may become the largest."""
    return np.full(len(part.matrices), part.most_stretch) if part.growths else part.stretch
