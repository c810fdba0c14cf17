"""How meshes are packed, and what that may cost."""

import math
from dataclasses import dataclass
from typing import ClassVar

from ..model.messages import InputError
from ..model.options.option import Options, option
from ..model.units import BYTES, DEGREES, LENGTH, PIXELS, TEXELS

_ANY = (-math.inf, math.inf)
CHANNELS = ("uv0", "uv1", "uv2", "color0", "color1", "color2")


@dataclass(frozen=True, kw_only=True)
class PackOptions(Options):
    scope: ClassVar = {"per_object": True}

    format: str = option(
        "vertex20",
        "Format",
        "The packed format",
        choices={
            "vertex20": "20-byte vertices with 16-bit indices",
            "cluster": "Clusters of up to 64 triangles with variable-width positions",
        },
    )
    grid: str = option(
        "mesh",
        "Grid",
        "What the 16-bit positions of vertex20 are spread over",
        choices={
            "mesh": "The mesh's box: material borders cannot crack",
            "slot": "Each slot's own box: finer, but may crack",
            "shared": "One power-of-two step for all meshes: adjoining pieces stay closed",
        },
    )
    weight_bytes: int = option(
        16,
        "Weights",
        "Bytes of skin weights a vertex in vertex20",
        choices={16: "Four 16-bit joints and weights", 8: "Four 8-bit joints and weights, with a joint table a slot"},
    )
    reorder: bool = option(
        False,
        "Reorder Triangles",
        "Order the triangles of vertex20 for the GPU's vertex cache. Slower to pack, and it changes which of two "
        "see-through faces is drawn first",
    )
    box: tuple[float, ...] | None = option(
        None,
        "Box",
        "The position box of a mesh that already lies on a 16-bit lattice, in its own units: least x, y, z, "
        "then greatest. Takes the place of the grid",
        range=_ANY,
        suggested=(-0.5, -0.5, -0.5, 0.5, 0.5, 0.5),
    )
    uv_box: tuple[float, ...] | None = option(
        None,
        "UV Box",
        "The UV range of a mesh that already lies on a 16-bit lattice: least u, v, then greatest",
        range=_ANY,
        suggested=(0.0, 0.0, 1.0, 1.0),
    )
    precision_m: float = option(
        1e-4, "Precision", "The largest position error of the cluster format", unit=LENGTH, range=(1e-9, 1e3)
    )
    attributes: tuple[str, ...] = option(
        (),
        "Attributes",
        "Mesh attributes to carry in spare channels of the cluster format, such as wind=uv1, wear=color0",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for key, box in (("box", self.box), ("uv-box", self.uv_box)):
            if box and any(low > high for low, high in zip(box, box[len(box) // 2 :], strict=False)):
                raise InputError(f"{key}: give the least values first, then the greatest")
        if len(self.channels) < len(self.attributes) or not set(self.channels) <= set(CHANNELS):
            raise InputError(f"attributes: write NAME=CHANNEL, each with its own channel out of {', '.join(CHANNELS)}")

    @property
    def channels(self) -> dict[str, str]:
        """Channel -> the attribute that travels in it."""
        pairs = (mapping.rpartition("=") for mapping in self.attributes)
        return {channel.strip().lower(): name.strip() for name, _, channel in pairs if name.strip()}


@dataclass(frozen=True, kw_only=True)
class Budgets(Options):
    """Limits on a report's figures. None is no limit."""

    scope: ClassVar = {"per_object": True}

    max_position_error_m: float | None = option(
        None, "Position", "The largest position error allowed", unit=LENGTH, suggested=5e-4
    )
    max_screen_error_px: float | None = option(
        None, "On Screen", "The largest position error allowed from the scene camera", unit=PIXELS, suggested=0.5
    )
    max_posed_error_m: float | None = option(
        None, "Posed", "The largest error allowed on a posed mesh", unit=LENGTH, suggested=1e-3
    )
    max_normal_error_deg: float | None = option(
        None, "Normal", "The largest normal error allowed", unit=DEGREES, suggested=0.01
    )
    max_tangent_error_deg: float | None = option(
        None, "Tangent", "The largest tangent error allowed", unit=DEGREES, suggested=0.01
    )
    max_uv_error_texels: float | None = option(None, "UV", "The largest UV error allowed", unit=TEXELS, suggested=0.5)
    max_crack_m: float | None = option(None, "Crack", "The widest crack allowed", unit=LENGTH, suggested=0.0)
    max_object_bytes: float | None = option(
        None, "Object Size", "The most packed bytes allowed for one object", unit=BYTES, suggested=2e6
    )
    max_bytes: float | None = option(
        None,
        "Total Size",
        "The most packed bytes allowed for all objects together",
        unit=BYTES,
        suggested=2e7,
        per_object=False,
    )


@dataclass(frozen=True, kw_only=True)
class WhatIf(Options):
    """Fewer bits than the formats store. For previews only: never exported."""

    position_bits: int = option(16, "Position Bits", "What if positions had only this many bits", range=(2, 16))
    uv_bits: int = option(16, "UV Bits", "What if the UVs of vertex20 had only this many bits", range=(2, 16))
    normal_bits: int = option(16, "Normal Bits", "What if normals had only this many bits", range=(3, 16))
    tangent_bits: int = option(16, "Tangent Bits", "What if tangents had only this many bits", range=(3, 16))


ALL_BITS = WhatIf()
