"""What an exported file is told, besides how its meshes are packed."""

from dataclasses import dataclass

from ..units import TEXELS
from .option import Options, option


@dataclass(frozen=True, kw_only=True)
class VpackOptions(Options):
    axes: str = option(
        "z-up",
        "Axes",
        "The axes of the world that the instances stand in",
        choices={
            "z-up": "Right-handed with Z up, as in Blender",
            "y-up": "Right-handed with Y up, as in glTF and Godot",
            "y-up-left": "Left-handed with Y up, as in Unity",
            "z-up-left": "Left-handed with Z up, as in Unreal",
        },
    )
    units: str = option(
        "metres",
        "Units",
        "The unit of length of the world that the instances stand in",
        choices={"metres": "One unit is a metre", "centimetres": "One unit is a centimetre"},
    )
    dxr2: bool = option(False, "DXR2 Blocks", "Also store each cluster's positions as a DXR2 COMPRESSED1 block")


@dataclass(frozen=True, kw_only=True)
class GltfOptions(Options):
    normal_bits: int = option(
        8,
        "Normal Bits",
        "Bits for each component of a normal or tangent in a .glb",
        choices={8: "20 bytes a vertex, about a third of a degree off", 16: "28 bytes a vertex, for glossy surfaces"},
    )
    uv_precision_texels: float = option(
        0.5, "UV Precision", "UVs that 16 bits could move further than this stay floats in a .glb", unit=TEXELS
    )
    animations: bool = option(True, "Animations", "Write the objects' actions into a .glb as clips")
