"""What Blender's glTF exporter wrote, and the geometry that belongs in it.

The exporter is given *stand-ins* for objects, from which it writes nodes, skins and clips, and one-triangle
*swatches*, from which it writes materials. Each has a *tag*, a unique name that finds it in the file.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from ...analysis.packed import PackedPart
from ...model.arrays import Floats
from ...model.messages import Notice


@dataclass(frozen=True, eq=False)
class Placement:
    """One instance of a part. Matrices are (4, 4), in Blender's axes and units."""

    tag: str  # the stand-in that carries it
    local: Floats  # mesh to that stand-in
    world: Floats  # mesh to world, with every armature at rest
    armature: str | None  # the stand-in whose bones deform it


@dataclass(frozen=True, eq=False)
class Piece:
    packed: PackedPart
    swatches: tuple[str, ...]  # the tag of each of its dresses
    placements: tuple[Placement, ...]


@dataclass(frozen=True, eq=False)
class Outline:
    glb: bytes
    names: Mapping[str, str]  # tag -> the name of what it stands for
    markers: frozenset[str]  # the stand-ins that are wanted though they carry no mesh: empties and armatures
    pieces: tuple[Piece, ...]
    metres_per_unit: float
    notices: tuple[Notice, ...]
