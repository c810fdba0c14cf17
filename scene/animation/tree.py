"""Laying out the nodes: an object's ancestors come before it, and an instanced collection is repeated beneath it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ...model.animation.hierarchy import Node, Placements, Source
from ...model.animation.matrices import alike, relative
from ...model.arrays import Floats
from ...model.asset import Part
from ..read.properties import custom_properties
from .relations import keys_of
from .sampling import CARRIER, Member, Samples, parent_inverse, parent_of, rest_of

_STILL = np.eye(4)[None]


def instanced_by(obj: Any) -> Any:
    return obj.instance_collection if obj.instance_type == "COLLECTION" else None


def shown_in(collection: Any) -> list[Any]:
    return sorted((obj for obj in collection.all_objects if not obj.hide_viewport), key=lambda obj: obj.name_full)


def read_sources(
    objects: Iterable[Any], at_rest: Mapping[Member, Samples], shown: Mapping[Member, Samples]
) -> dict[Member, Source]:
    sources: dict[Member, Source] = {}
    for obj in objects:
        locals_, worlds, weights = at_rest[obj, None]
        sources[obj, None] = Source(
            name=obj.name,
            object=obj.name_full,
            local=locals_[0],
            world=worlds[0],
            shown=shown[obj, None].locals[0],
            parent_inverse=parent_inverse(obj) if obj.parent else None,
            properties=custom_properties(obj),
            weights=dict(zip(keys_of(obj).key_blocks.keys(), weights[0].tolist(), strict=True)) if keys_of(obj) else {},
        )
        if (obj, CARRIER) in at_rest:
            own, name = at_rest[obj, CARRIER], f"{obj.name}_transform"
            moves = own.locals[0], own.worlds[0], shown[obj, CARRIER].locals[0]
            sources[obj, CARRIER] = Source(name, None, *moves, parent_inverse=sources[obj, None].parent_inverse)
            sources[obj, None] = replace(sources[obj, None], parent_inverse=None)
        for bone, rest in zip(obj.pose.bones, rest_of(obj)[1], strict=True) if obj.pose else ():
            sources[obj, bone.name] = Source(
                name=bone.name,
                object=None,
                local=at_rest[obj, bone.name].locals[0],
                world=at_rest[obj, bone.name].worlds[0],
                shown=shown[obj, bone.name].locals[0],
                is_bone=True,
                length=bone.bone.length,
                rest=rest,
                properties=custom_properties(bone.bone, bone),
            )
    return sources


class Tree:
    def __init__(self, sources: Mapping[Member, Source], shown: Mapping[Member, Samples]) -> None:
        self.nodes: list[Node] = []
        self._sources, self._shown = sources, shown
        self._numbers: dict[tuple[Member, int], int] = {}  # by member and space
        self._drawing: dict[Any, list[tuple[Any, int, Floats]]] = {}  # by owner: objects, nodes and where they show
        self._contents = cache(self._of_collection)

    def add(self, owner: Any) -> None:
        self._drawing[owner] = self._expanded(owner, -1, _STILL[0])

    def placements(self, part: Part, objects: Mapping[str, Any], metres_per_unit: float) -> Placements:
        """Each instance hangs from the node of the object that has its geometry, or else from its instancer's."""
        drawing, sources = self._drawing[objects[part.object]], [objects[name] for name in part.inner or part.names]
        own = [(node, matrix) for obj, node, matrix in drawing if obj in sources]
        properties = custom_properties(sources[0].data) if sources[0].data else {}
        matrices = part.matrices / np.array([[metres_per_unit]] * 3 + [[1]]) if metres_per_unit != 1 else part.matrices
        # An object that simply shows its own mesh is by far the commonest case.
        if not part.rig and len(own) == len(matrices) == 1 and matrices.tobytes() == own[0][1].tobytes():
            return Placements(np.array([own[0][0]]), _STILL, None, None, properties)
        nodes, places = map(np.array, zip(*own or [drawing[0][1:]], strict=True))
        chosen = _nearest(matrices, places)
        nodes, armatures, to_armature = nodes[chosen], None, None
        if part.rig and not part.scattered:
            armature = objects[part.rig.armature]
            armatures = np.array([self._node((armature, None), self.nodes[node].space) for node in nodes])
            to_armature = self._between(nodes[0], armatures[0])
        locals_ = relative(places[chosen], matrices, np.eye(4))
        return Placements(nodes, locals_, armatures, to_armature, properties)

    def _expanded(self, obj: Any, space: int, above: Floats) -> list[tuple[Any, int, Floats]]:
        node, matrix = (
            self._node((obj, None), space),
            above @ self._shown.get((obj, CARRIER), self._shown[obj, None]).worlds[0],
        )
        found = [(obj, node, matrix)]
        if collection := instanced_by(obj):
            holder, members = self._contents(collection)
            if holder:
                self.nodes.append(Node(holder, node, node))
                node, matrix = len(self.nodes) - 1, matrix @ holder.local
            found += [each for member in members for each in self._expanded(member, node, matrix)]
        return found

    def _of_collection(self, collection: Any) -> tuple[Source | None, list[Any]]:
        shift = np.eye(4)
        shift[:3, 3] = -collection.instance_offset
        return Source(collection.name, None, shift, shift, shift) if shift[:3, 3].any() else None, shown_in(collection)

    def _node(self, member: Member, space: int) -> int:
        if (member, space) not in self._numbers:
            obj = member[0]
            parent = parent_of(obj)
            if parent and not parent[1] and (parent[0], CARRIER) in self._sources:
                parent = parent[0], CARRIER
            above = self._node(parent, space) if parent else space
            if (obj, CARRIER) in self._sources:
                self._append((obj, CARRIER), above, space)
                above = len(self.nodes) - 1
            self._append((obj, None), above, space)
            for bone in obj.pose.bones if obj.pose else ():
                self._append((obj, bone.name), self._numbers[(obj, bone.parent and bone.parent.name), space], space)
        return self._numbers[member, space]

    def _append(self, member: Member, parent: int, space: int) -> None:
        self._numbers[member, space] = len(self.nodes)
        self.nodes.append(Node(self._sources[member], parent, space))

    def _between(self, node: int, armature: int) -> Floats:
        """Through their common ancestors, which may have no size just now."""
        chain, at = np.eye(4), node
        while at not in (armature, -1):
            chain, at = self.nodes[at].source.local @ chain, self.nodes[at].parent
        above, world = (self.nodes[each].source.world[None] for each in (armature, node))
        return relative(above, world, chain if at == armature else np.eye(4))[0]


def _nearest(matrices: Floats, places: Floats) -> Any:
    """(N,) into `places`, for (N, 4, 4) `matrices`. Blender mostly lists instances in the order of the places."""
    if len(places) == 1:
        return np.zeros(len(matrices), int)
    if len(places) == len(matrices) and alike(matrices, places).all():
        return np.arange(len(places))
    return np.array([np.abs(places - matrix).sum(axis=(1, 2)).argmin() for matrix in matrices])
