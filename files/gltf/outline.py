"""What Blender's glTF exporter wrote, and the geometry that belongs in it.

The exporter is given *stand-ins* for objects, from which it writes nodes, skins and clips, and one-triangle
*swatches*, from which it writes materials. Each has a *tag*, a unique name that finds it in the file.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from ...model.arrays import Floats, Ints
from ...model.messages import Notice
from ...model.stage import Part

# A swatch's UVs and colours are marks, which show what the exporter did with each layer.
SWATCH_UV = 0.5  # within its tile
SWATCH_COLOR_STEP = 1 / 256  # colour layer i holds (i + 1) steps


@dataclass(frozen=True, eq=False)
class Morphs:
    """Shape keys, as offsets from the vertices of a mesh that has none of them applied."""

    names: tuple[str, ...]  # (K,)
    positions: Floats  # (K, V, 3)
    normals: Floats  # (K, V, 3)


@dataclass(frozen=True)
class Swatch:
    tag: str
    slot: int  # the material slot that it stands for
    tile: tuple[int, int]  # the UDIM tile; (0, 0) for any other material


@dataclass(frozen=True, eq=False)
class Placement:
    """One instance of a part. Matrices are (4, 4), in Blender's axes and units."""

    tag: str  # the stand-in that carries it
    local: Floats  # mesh to that stand-in
    world: Floats  # mesh to world, with every armature at rest
    armature: str | None  # the stand-in whose bones deform it


@dataclass(frozen=True, eq=False)
class Piece:
    part: Part
    swatches: tuple[Swatch, ...]
    triangle_swatches: Ints  # (T,) into `swatches`
    placements: tuple[Placement, ...]
    morphs: Morphs | None
    to_armature: Floats  # (3, 3) from the mesh's axes; the identity without one


@dataclass(frozen=True, eq=False)
class Outline:
    glb: bytes
    names: Mapping[str, str]  # tag -> the name of what it stands for
    markers: frozenset[str]  # the stand-ins that are wanted though they carry no mesh: empties and armatures
    pieces: tuple[Piece, ...]
    metres_per_unit: float
    notices: tuple[Notice, ...]
