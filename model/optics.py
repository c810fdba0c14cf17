"""What a camera or a lamp adds to its node, in glTF's terms. Each points along its node's -Z, with +Y up.

Lengths are metres in the world: a node's scale does not change them.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

LAMP_KINDS = ("point", "spot", "directional", "area")
_LUMENS_PER_WATT = 683  # as Blender's glTF add-on converts


@dataclass(frozen=True)
class Lens:
    name: str
    orthographic: bool
    height: float  # the vertical field of view in radians, or the view's height if orthographic
    aspect: float  # width over height; 0 for that of the engine's viewport
    near_m: float
    far_m: float  # 0 for no far plane
    properties: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Lamp:
    name: str
    kind: str  # one of LAMP_KINDS
    color: tuple[float, ...]  # linear
    intensity: float  # candela along its axis; lux for a directional one
    range_m: float = 0  # 0 for no limit
    inner_angle: float = 0  # radians from its axis, at which a spot or an area lamp begins to fade
    outer_angle: float = 0  # and at which it is dark
    size_m: tuple[float, ...] = (0, 0)  # of an area lamp, along X and Y
    properties: Mapping[str, Any] = field(default_factory=dict)


def intensity_per_watt(kind: str, outer_angle: float, metres_per_unit: float) -> float:
    """Of a Blender lamp's power. Blender's light fades with the square of the distance in the scene's units."""
    if kind == "directional":
        return _LUMENS_PER_WATT
    share = 1 / (4 * math.pi)  # a spot is a point lamp behind a mask
    if kind == "area":
        angle = min(max(outer_angle, 1e-3), math.pi / 2)
        share = math.tan(angle) / (math.tan(angle) - angle) / math.pi  # a narrow spread gathers the same power
    return _LUMENS_PER_WATT * share * metres_per_unit**2
