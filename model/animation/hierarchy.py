"""A scene's objects and bones as a tree of nodes, as Blender evaluates them.

Matrices are (4, 4), in Blender's axes and units. They may shear.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NamedTuple

from ..arrays import Floats, Ints
from ..optics import Lamp, Lens

Properties = Mapping[str, Any]  # the user's custom properties, as JSON can hold them


@dataclass(frozen=True, eq=False)
class Source:
    """An object or a bone, with no clip playing.

    That is how the scene shows it now, except that the bones which are animated just now are at rest.
    """

    name: str
    object: str | None  # the object's full name; None for a bone, and for a node that only places others
    local: Floats  # to its parent
    world: Floats  # to the scene, or to the instanced collection that holds it
    shown: Floats  # to its parent, with the armatures posed as the viewport has them
    is_bone: bool = False
    length: float = 0  # of a bone
    rest: Floats | None = None  # of a bone, to its parent
    parent_inverse: Floats | None = None  # the part of `local` that Blender applies after the object's own transform
    properties: Properties = field(default_factory=dict)
    weights: Mapping[str, float] = field(default_factory=dict)  # of its shape keys, by name
    optics: Lens | Lamp | None = None  # of a camera or a lamp


class Node(NamedTuple):
    """A source has a node in each instance of its collection. An armature's bones follow it, in the rig's order."""

    source: Source
    parent: int  # an earlier node; -1 for a root
    space: int  # the node in whose axes the source's `world` is; -1 for the scene's


@dataclass(frozen=True, eq=False)
class Placements:
    """Where the instances of a part hang, in the order of its matrices."""

    nodes: Ints  # (N,)
    locals: Floats  # (N, 4, 4) mesh to node: the identity, but for what nodes, particles or physics place
    armatures: Ints | None  # (N,) the nodes whose bones deform them
    to_armature: Floats | None  # from the mesh, at rest
    properties: Properties  # the mesh's

    @property
    def carriers(self) -> Ints:
        """(N,) the nodes that move the instances as a whole."""
        return self.nodes if self.armatures is None else self.armatures


def bones_of(nodes: Sequence[Node], armature: int) -> list[Node]:
    following = (nodes[index] for index in range(armature + 1, len(nodes)))
    return list(takewhile(lambda node: node.source.is_bone, following))
