"""Copies of the user's objects for the glTF exporter, which changes modes, poses and meshes as it works."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import bmesh
import bpy
import numpy as np

from ...model.arrays import Floats
from ...model.messages import Notice
from ..copies import copy_together
from ..read.morphs import shape_keys
from ..scratch import Scratch


@dataclass(frozen=True, eq=False)
class StandIn:
    original: Any
    copy: Any
    matrix: Floats  # (4, 4) where the viewport shows the original
    group: dict[Any, Any]  # original -> copy, for all that were copied with it


class StandIns:
    def __init__(self, scratch: Scratch, depsgraph: Any) -> None:
        self.scratch, self.depsgraph = scratch, depsgraph
        self.names: dict[str, str] = {}  # by tag
        self.of_owner: dict[Any, list[StandIn]] = {}  # an object's own first, then those of the collection it instances
        self.astray: dict[StandIn, Floats] = {}  # where those stand that are not with their originals
        self._blank = self.own(bpy.data.meshes.new(""))
        self._uses: dict[Any, set[Any]] = {}
        for used, users in bpy.data.user_map(key_types={"OBJECT"}, value_types={"OBJECT", "KEY", "ARMATURE"}).items():
            for user in users:
                self._uses.setdefault(user, set()).add(used)

    def own(self, block: Any) -> Any:
        self.scratch.owned.append(block)
        return block

    def tag(self, block: Any, name: str) -> Any:
        """Blender would rename a copy, and the exporter goes by names."""
        block.name = f"VertPack-{len(self.names):08}"
        self.names[block.name] = name
        return block

    def link(self, obj: Any, name: str) -> Any:
        self.scratch.scene.collection.objects.link(self.own(self.tag(obj, name)))
        return obj

    def add(self, owners: Sequence[Any]) -> None:
        for stand_in in self._copies(owners, None, np.eye(4)):
            self.of_owner[stand_in.original] = self._expanded(stand_in)

    def settle(self, frame: float) -> Iterator[Notice]:
        """A copy knows nothing of physics, or of changes not yet keyed, and so may stand elsewhere than its original.

        Where no clip moves it, its meshes make up the difference. Where one does, the keys count.
        """
        worlds = self._worlds(frame)
        for stand_in in (stand_in for group in self.of_owner.values() for stand_in in group):
            world = worlds[stand_in.copy]
            if np.allclose(world, stand_in.matrix, rtol=0, atol=1e-5 * np.abs(world).max()):
                continue
            if _is_keyed(stand_in.copy):
                message = "is written where its keys put it, which is not where it is shown"
                yield Notice("pose-left-out", stand_in.original.name_full, message)
            else:
                self.astray[stand_in] = world

    def at_rest(self, frame: float) -> dict[Any, Floats]:
        """Where each copy stands while no armature is posed, as in the exporter's nodes."""
        armatures = [obj.data for obj in self.scratch.scene.objects if obj.type == "ARMATURE"]
        for armature in armatures:
            armature.pose_position = "REST"
        worlds = self._worlds(frame)
        for armature in armatures:
            armature.pose_position = "POSE"
        return worlds

    def _worlds(self, frame: float) -> dict[Any, Floats]:
        depsgraph = self.scratch.evaluate(frame)
        return {obj: np.array(obj.evaluated_get(depsgraph).matrix_world) for obj in self.scratch.scene.objects}

    def _expanded(self, instancer: StandIn) -> list[StandIn]:
        """Objects in an instanced collection get copies of their own, so that their rigs and actions work."""
        original = instancer.original
        collection = original.instance_collection if original.instance_type == "COLLECTION" else None
        if not collection:
            return [instancer]
        holder = self.link(bpy.data.objects.new("", None), collection.name)
        holder.parent, holder.location = instancer.copy, -collection.instance_offset
        inner = self._copies(list(collection.all_objects), holder, instancer.matrix @ np.array(holder.matrix_basis))
        return [instancer, *(nested for stand_in in inner for nested in self._expanded(stand_in))]

    def _copies(self, objects: Sequence[Any], holder: Any, space: Floats) -> list[StandIn]:
        members = self._with_dependencies(objects)
        copies = copy_together(members, "")
        # Constraints and vertex parents can depend on a mesh's shape.
        shaped = {getattr(constraint, "target", None) for obj in members for constraint in _constraints(obj)}
        shaped |= {obj.parent for obj in members if obj.parent_type.startswith("VERTEX")}
        for original, copy in copies.items():
            self.link(copy, original.name)
            copy.hide_viewport, copy.instance_type = False, "NONE"
            for modifier in list(copy.modifiers):
                if original not in shaped or modifier.type == "ARMATURE":
                    copy.modifiers.remove(modifier)
            if copy.parent is None or copy.parent_type == "ARMATURE":
                inverse = copy.matrix_parent_inverse.copy() if copy.parent else np.eye(4)
                copy.parent, copy.parent_type, copy.matrix_parent_inverse = copy.parent or holder, "OBJECT", inverse
            if copy.data != original.data:
                self.own(copy.data)
            if copy.type == "MESH" and original not in shaped and not shape_keys(original):
                copy.data = self._blank
            elif copy.data and copy.data == original.data:
                copy.data = self.own(original.data.copy())
            if shape_keys(original) and not (original in shaped and original.data.polygons):
                _give_a_face(copy.data, keep=original in shaped)
            if copy.material_slots:
                copy.data.materials.clear()
        return [
            StandIn(obj, copies[obj], space @ np.array(obj.evaluated_get(self.depsgraph).matrix_world), copies)
            for obj in objects
        ]

    def _with_dependencies(self, objects: Iterable[Any]) -> list[Any]:
        """Evaluating an original at other frames would move it, so none may be left that a copy points at."""
        found, waiting = set(), list(objects)
        while waiting:
            if (obj := waiting.pop()) not in found:
                found.add(obj)
                for user in (obj, obj.data, getattr(obj.data, "shape_keys", None)):
                    waiting += self._uses.get(user, ())
        return sorted(found, key=lambda obj: obj.name_full)


def has_clips(block: Any) -> bool:
    animation = block and block.animation_data
    return bool(animation and (animation.action or animation.nla_tracks))


def _is_keyed(obj: Any) -> bool:
    return obj is not None and (has_clips(obj) or _is_keyed(obj.parent))


def _give_a_face(data: Any, keep: bool) -> None:
    """The exporter writes the weights of shape keys only for a mesh with faces. One is enough, and quick."""
    mesh: Any = bmesh.new()
    if keep:
        mesh.from_mesh(data)
    mesh.faces.new([mesh.verts.new(corner) for corner in np.eye(3)])
    mesh.to_mesh(data)
    mesh.free()


def _constraints(obj: Any) -> list[Any]:
    return [constraint for owner in (obj, *(obj.pose.bones if obj.pose else ())) for constraint in owner.constraints]
