"""What an exported file is told, besides how its meshes are packed."""

from dataclasses import dataclass
from typing import ClassVar

from .option import Options, option


@dataclass(frozen=True, kw_only=True)
class VpackOptions(Options):
    scope: ClassVar = {"file": ".vpack"}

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
class ClipOptions(Options):
    """Only the clips that are written are measured."""

    animations: bool = option(True, "Animations", "Write the objects' actions into the file as clips")
    export_clips: tuple[str, ...] = option(
        (), "Clips", "The clips to write and to measure, such as Idle, Run*. If none is named, all are"
    )

    @property
    def wanted(self) -> tuple[str, ...] | None:
        """The names or patterns of the clips: empty for all of them, and None for none."""
        return self.export_clips if self.animations else None
