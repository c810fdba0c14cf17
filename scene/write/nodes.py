"""Making objects and bones of a file's nodes, and hanging them on each other."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...model.animation.hierarchy import Properties
from ...model.animation.matrices import alike, compose, unsheared
from ...model.arrays import Bools, Floats
from ...model.messages import InputError
from ...model.unpacked import Skeleton, UnpackedClip, UnpackedNode
from ..lookup import view_layer_of
from .building import add_bones

_NOISE = 4e-6  # in radians, between axes that have been through float32 a few times
Posed = list[tuple[Any, Floats]]  # objects or pose bones, each with its (F, 4, 4) basis matrices


class Bone(NamedTuple):
    armature: int  # its node
    pose_bone: Any
    to_basis: Floats  # (4, 4) from its parent's space to its own at rest


class Nodes:
    def __init__(
        self, scene: Any, collection: Any, nodes: Sequence[UnpackedNode], clips: Sequence[UnpackedClip]
    ) -> None:
        self._scene, self._collection, self._nodes = scene, collection, nodes
        self._to_scene = np.diag([*[1 / scene.unit_settings.scale_length] * 3, 1])
        self._moved = {node for clip in clips for node in clip.locals}
        # Location, rotation and scale cannot hold a shear, so these nodes need more.
        self._sheared = {node for clip in clips for node, motion in clip.locals.items() if _shears(motion).any()}
        self._sheared |= set(np.flatnonzero(_shears(self.locals)).tolist())
        self.objects: dict[int, Any] = {}  # by node
        self.bone_names: dict[Skeleton, list[str]] = {}  # by joint, as Blender has named them
        self._bones: dict[int, Bone] = {}
        self._outer: dict[int, Any] = {}  # the empties that share a moving shear with a node's object
        self._rests: dict[Hashable, tuple[Any, list[str]]] = {}
        self._origin: Any = None

    @property
    def locals(self) -> Floats:
        return np.array([node.local for node in self._nodes]).reshape(-1, 4, 4)

    def is_free(self, node: int) -> bool:
        """Whether it has yet to become an object or a bone."""
        return node not in self.objects and node not in self._bones

    def add_object(self, number: int, data: Any) -> None:
        self.objects[number] = self._linked(self._nodes[number].name, data)

    def add_armatures(self) -> None:
        for number, node in enumerate(self._nodes):
            if skeleton := node.skeleton:
                bones = range(number + 1, number + len(skeleton.bones))
                unscaled = tuple(joint for joint, bone in enumerate(bones) if bone in self._sheared)
                self.objects[number] = obj = self.armature(node.name, skeleton, unscaled)
                to_bases = np.linalg.pinv(_local(skeleton, skeleton.rest))
                for bone, name, to_basis in zip(bones, self.bone_names[skeleton], to_bases, strict=False):
                    if name:
                        self._bones[bone] = Bone(number, obj.pose.bones[name], to_basis)

    def armature(self, name: str, skeleton: Skeleton, unscaled: tuple[int, ...] = ()) -> Any:
        """In the skeleton's pose. The `unscaled` joints do not inherit scale, which is what makes a bone's shear."""
        # Characters share a bind mesh only where they share their bones too.
        key = (skeleton.bones, skeleton.parents.tobytes(), skeleton.rest.tobytes(), unscaled)
        data, names = self._rests.get(key) or (bpy.data.armatures.new(name), None)
        obj, view_layer = self._linked(name, data), view_layer_of(self._scene)
        if names:
            view_layer.update()  # gives it its pose bones
        else:
            names = add_bones(obj, skeleton, self._scene, view_layer)
            for bone in filter(None, (names[joint] for joint in unscaled)):
                data.bones[bone].inherit_scale = "NONE"
        self._rests[key], self.bone_names[skeleton] = (data, names), names
        bases = np.linalg.pinv(_local(skeleton, skeleton.rest)) @ _local(skeleton, skeleton.pose)
        for bone, basis in zip(names, bases, strict=True):
            if bone:
                obj.pose.bones[bone].matrix_basis = basis.T.tolist()
        return obj

    def finish(self) -> None:
        """Make empties of the nodes that are still free, and put all in their places."""
        for number, node in enumerate(self._nodes):
            if self.is_free(number):
                self.add_object(number, None)
            if number in self._bones:
                set_properties(self._bones[number].pose_bone, node.properties)
            else:
                set_properties(self.objects[number], node.properties)
                self._place(number, node)
        for number in sorted(self._sheared & self._bones.keys() | self._outer.keys()):
            for target, bases in self.posed(number, {}):
                target.matrix_basis = bases[0].T.tolist()

    def hang(self, obj: Any, parent: int, local: Floats) -> None:
        """From a node, or for -1 in world metres. It will not be animated."""
        local = self._to_scene @ local if parent < 0 else local
        obj.rotation_mode = "QUATERNION"  # Euler angles lose precision near their poles
        obj.matrix_basis = local.T.tolist()
        inverse = np.eye(4)
        if not alike(np.array(obj.matrix_basis), local):  # a parent's inverse can hold a shear
            obj.matrix_basis, inverse = inverse.tolist(), local
            if parent < 0:
                obj.parent = self._origin = self._origin or self._linked(f"{self._collection.name} Origin", None)
        if bone := self._bones.get(parent):
            obj.parent, obj.parent_type, obj.parent_bone = self.objects[bone.armature], "BONE", bone.pose_bone.name
            inverse = inverse - np.outer([0, bone.pose_bone.bone.length, 0, 0], [0, 0, 0, 1])  # it hangs from the tail
        elif parent >= 0:
            obj.parent = self.objects[parent]
        obj.matrix_parent_inverse = inverse.T.tolist()

    def posed(self, number: int, locals_: Mapping[int, Floats]) -> Posed:
        """What puts a node where `locals_` have it. A node that they lack is where the file has it."""
        node, local = self._nodes[number], self._local(number, locals_)
        if bone := self._bones.get(number):
            bases = self._unscaled(number, locals_) if number in self._sheared else bone.to_basis @ local
            return [(bone.pose_bone, bases)]
        local = self._to_scene @ local if node.parent < 0 else local
        if number not in self._outer:
            return [(self.objects[number], local)]
        outer, inner = unsheared(local)
        return [(self._outer[number], compose(outer)), (self.objects[number], compose(inner))]

    def _place(self, number: int, node: UnpackedNode) -> None:
        obj = self.objects[number]
        if number in self._sheared and number in self._moved:
            obj.parent = self._outer[number] = self._linked(f"{node.name} Shear", None)
            obj.rotation_mode = "QUATERNION"
            self.hang(obj.parent, node.parent, np.eye(4))
        else:
            self.hang(obj, node.parent, node.local)

    def _local(self, number: int, locals_: Mapping[int, Floats]) -> Floats:
        return locals_.get(number, self._nodes[number].local[None])

    def _unscaled(self, number: int, locals_: Mapping[int, Floats]) -> Floats:
        """The bases of a bone that inherits no scale, by Blender's own arithmetic."""
        armature, bone = self._bones[number].armature, self._bones[number].pose_bone.bone
        above, at = np.eye(4)[None], self._nodes[number].parent
        while at != armature:
            above, at = self._local(at, locals_) @ above, self._nodes[at].parent
        poses = above @ self._local(number, locals_)
        rests = {"matrix_local": bone.matrix_local, "parent_matrix_local": (bone.parent or bone).matrix_local}
        return np.array(
            [
                bone.convert_local_to_pose(
                    pose.T.tolist(),
                    parent_matrix=parent.T.tolist() if bone.parent else bone.matrix_local,
                    invert=True,
                    **rests,
                )
                for pose, parent in zip(poses, np.broadcast_to(above, poses.shape), strict=True)
            ]
        )

    def _linked(self, name: str, data: Any) -> Any:
        obj = bpy.data.objects.new(name, data)
        self._collection.objects.link(obj)
        return obj


def set_properties(owner: Any, properties: Properties) -> None:
    for name, value in properties.items():
        try:
            owner[name] = value
        except (TypeError, OverflowError, KeyError, ValueError) as error:
            raise InputError(f'Blender cannot hold the custom property "{name}" of "{owner.name}": {error}') from None


def _shears(matrices: Floats) -> Bools:
    """Whether the axes of each are not at right angles."""
    products = matrices[:, :3, :3].swapaxes(1, 2) @ matrices[:, :3, :3]
    sizes = np.sqrt(products.diagonal(axis1=1, axis2=2))
    return (np.abs(np.triu(products, 1)) > _NOISE * sizes[:, None] * sizes[:, :, None]).any(axis=(1, 2))


def _local(skeleton: Skeleton, matrices: Floats) -> Floats:
    """From the joints' (J, 4, 4) matrices in the armature's space, those in their parents'."""
    return np.linalg.pinv(np.concatenate([matrices, np.eye(4)[None]])[skeleton.parents]) @ matrices
