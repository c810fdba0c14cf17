"""How a picture is framed, and which bits it does without."""

from dataclasses import dataclass

from .option import Options, option


@dataclass(frozen=True, kw_only=True)
class Framing(Options):
    """The camera of a rendered picture."""

    size: tuple[int, ...] | None = option(
        None, "Size", "Width and height in pixels, if not the scene's", range=(16, 4096), suggested=(1280, 720)
    )
    overview: bool = option(False, "Overview", "Fit everything in view, as is done where the scene has no camera")


@dataclass(frozen=True, kw_only=True)
class WhatIf(Options):
    """Fewer bits than the formats store. For previews only: never exported."""

    position_bits: int = option(16, "Position Bits", "What if positions had only this many bits", range=(2, 16))
    uv_bits: int = option(16, "UV Bits", "What if 16-bit UVs had only this many bits", range=(2, 16))
    normal_bits: int = option(16, "Normal Bits", "What if normals had only this many bits", range=(3, 16))
    tangent_bits: int = option(16, "Tangent Bits", "What if tangents had only this many bits", range=(3, 16))


ALL_BITS = WhatIf()
