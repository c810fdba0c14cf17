"""What a packed file gives back, ready to become Blender objects."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from .animation.hierarchy import Properties
from .arrays import Bools, Floats, Ints
from .materials import Material, MaterialDetails
from .mesh import Mesh, Weights
from .optics import Lamp, Lens


@dataclass(frozen=True, eq=False)
class Skeleton:
    name: str
    bones: tuple[str, ...]  # (J,) a joint without a name is no bone: it holds vertices still
    parents: Ints  # (J,) -1 for a root; a parent comes before its children
    rest: Floats  # (J, 4, 4) bone to armature space
    pose: Floats  # (J, 4, 4) likewise
    lengths: Floats  # (J,)


@dataclass(frozen=True, eq=False)
class UnpackedLevel:
    name: str
    mesh: Mesh
    materials: tuple[Material, ...]  # by material slot; one without a name is an empty slot
    options: Mapping[str, Any]  # by name, those that pack the mesh to the same codes again
    weights: Weights  # of its morph targets
    applied: Weights  # those at which the mesh's positions already have them
    properties: Properties  # the mesh's
    skeleton: Skeleton | None = None
    skeleton_to_mesh: Floats | None = None  # (4, 4)


@dataclass(frozen=True, eq=False)
class UnpackedObject:
    levels: tuple[UnpackedLevel, ...]  # the most detailed first
    matrices: Floats  # (N, 4, 4) mesh space to world metres, one an instance
    nodes: Ints  # (N,) those that they hang from; -1 for none
    at_nodes: Bools  # (N,) whether they stand exactly there
    armatures: Ints  # (N,) the nodes whose bones deform them; -1 for none


class UnpackedNode(NamedTuple):
    name: str
    parent: int  # an earlier node; -1 for a root
    local: Floats  # (4, 4) to its parent, or to world metres
    skeleton: Skeleton | None  # of an armature. The nodes that follow are its joints, all but the last
    properties: Properties


@dataclass(frozen=True, eq=False)
class UnpackedClip:
    name: str
    seconds: Floats  # (F,) on the timeline that it came from
    frames_per_second: float
    locals: Mapping[int, Floats]  # by node: (F or 1, 4, 4)
    weights: Mapping[tuple[int, str], Floats]  # by node and morph target: (F or 1,)
    stepped: set[tuple[int, str]]  # the nodes and paths that jump from key to key
    properties: Properties


@dataclass(frozen=True, eq=False)
class Unpacked:
    objects: tuple[UnpackedObject, ...]
    nodes: tuple[UnpackedNode, ...]
    optics: Mapping[int, Lens | Lamp]  # by node
    clips: tuple[UnpackedClip, ...]
    materials: Mapping[str, MaterialDetails]  # by name
    properties: Properties  # the scene's
