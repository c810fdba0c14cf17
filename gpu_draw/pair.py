"""A description of a close-up: the source and the packed triangles around one spot, which is their origin."""

import math
from dataclasses import dataclass
from typing import Literal

from ..model.arrays import Floats
from ..model.materials import Texture

Lighting = Literal["plain", "edges", "stripes", "backlit", "grid", "colors"]  # see `shaders/pair.frag.glsl`


@dataclass(frozen=True, eq=False)
class Patch:
    """Triangles that are painted alike. Each array has three rows for each."""

    positions: Floats  # in metres
    colors: Floats  # linear RGB; in the light "colors" sRGB, which may lie beyond black and white
    # The source's, then its own. Thin lines mark where the source has its stripes or its grid.
    normals: tuple[Floats, Floats] | None = None
    uvs: tuple[Floats, Floats] | None = None  # in the image
    texture: Texture | None = None  # multiplies the colours


@dataclass(frozen=True)
class Light:
    kind: Lighting
    normal: tuple[float, ...] = (0, 0, 1)  # at the spot on the source, for stripes
    across: tuple[float, ...] = (1, 0, 0)  # the direction in which they alternate
    period: float = 1.0  # of the stripes, in radians
    cell: tuple[float, ...] = (0, 0)  # of the grid on the patches that have UVs; 0 for none


@dataclass(frozen=True, eq=False)
class Aim:
    """How the spot is looked at."""

    spot_m: Floats  # in the world
    back: Floats  # unit, towards the eye
    radius_m: float  # of what a picture must take in
    distance_m: float  # of the eye. The picture is a crop, as through a long lens
    front_m: float  # whatever lies further in front of the spot is cut away
    behind_m: float = math.inf  # likewise
    coarse_depth: bool = False  # whether it is drawn with a game's depth buffer, in which close layers flicker
    zoom: float = 1.0  # beside the view that it is drawn in, which cannot come as close


@dataclass(frozen=True, eq=False)
class Pair:
    source: tuple[Patch, ...]
    packed: tuple[Patch, ...]
    light: Light
    aim: Aim
