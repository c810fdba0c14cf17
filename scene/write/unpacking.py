"""Adding what a packed file holds to a scene."""

from collections.abc import Hashable, Sequence
from typing import Any

import bpy
import numpy as np

from ...model.arrays import Floats
from ...model.job import Job, Progress
from ...model.stage import Material
from ...model.unpacked import Skeleton, UnpackedLevel, UnpackedObject
from ..lookup import view_layer_of
from ..settings import saved
from .building import add_bones, build_object

_MADE = ("objects", "meshes", "armatures", "materials", "collections")


def add_unpacked(scene: Any, name: str, objects: Sequence[UnpackedObject]) -> Job[Any]:
    """Returns the new collection that holds them. Stopped or failing, it leaves nothing behind."""
    before = {data for kind in _MADE for data in getattr(bpy.data, kind)}
    try:
        builder = _Builder(scene, name)
        for done, obj in enumerate(objects):
            yield Progress("Making objects", done, len(objects))
            builder.add(obj)
    except BaseException:
        bpy.data.batch_remove({data for kind in _MADE for data in getattr(bpy.data, kind)} - before)
        raise
    return builder.collection


class _Builder:
    def __init__(self, scene: Any, name: str) -> None:
        self._scene = scene
        self.collection: Any = bpy.data.collections.new(name)
        scene.collection.children.link(self.collection)
        self._meshes: dict[Hashable, Any] = {}
        self._materials: dict[Material, Any] = {}
        self._bones: dict[Skeleton, list[str]] = {}
        self._rests: dict[Hashable, tuple[Any, list[str]]] = {}
        self._armatures: dict[Skeleton, list[tuple[Floats, Any]]] = {}
        self._origin: Any = None

    def add(self, unpacked: UnpackedObject) -> None:
        matrices = unpacked.matrices.copy()
        matrices[:, :3] /= self._scene.unit_settings.scale_length
        finest = unpacked.levels[0].name
        for index, level in enumerate(unpacked.levels):
            name = f"{finest}_LOD{index}" if index and level.name == finest else level.name
            objects = [self._instance(name, level, matrix) for matrix in matrices]
            for obj in objects:
                obj.hide_viewport = obj.hide_render = index > 0
            _remember(objects, level)

    def _instance(self, name: str, level: UnpackedLevel, matrix: Floats) -> Any:
        if not level.skeleton:
            obj = self._object(name, level, [])
            self._place(obj, matrix)
            return obj
        assert level.skeleton_to_mesh is not None
        armature = self._armature(level.skeleton, matrix @ level.skeleton_to_mesh)
        obj = self._object(name, level, self._bones[level.skeleton])
        obj.parent, obj.matrix_parent_inverse = armature, np.linalg.pinv(level.skeleton_to_mesh).T.tolist()
        obj.modifiers.new("Armature", "ARMATURE").object = armature
        return obj

    def _object(self, name: str, level: UnpackedLevel, bones: Sequence[str]) -> Any:
        materials = [self._material(material) for material in level.materials]
        key = (level.mesh, len(materials), *bones)
        if key in self._meshes:
            obj = bpy.data.objects.new(name, self._meshes[key])
            for slot, material in zip(obj.material_slots, materials, strict=False):
                if slot.material != material:
                    slot.link, slot.material = "OBJECT", material
        else:
            obj = build_object(name, level.mesh, bones)
            self._meshes[key] = obj.data
            for material in materials if materials != [None] else ():
                obj.data.materials.append(material)
        self.collection.objects.link(obj)
        return obj

    def _material(self, material: Material) -> Any:
        """A file holds little more than names, so a material that is already there under that name is taken."""
        if material.name and material not in self._materials:
            self._materials[material] = bpy.data.materials.get(material.name) or _plain(material)
        return self._materials.get(material)

    def _armature(self, skeleton: Skeleton, matrix: Floats) -> Any:
        """One object for each place where the skeleton stands."""
        standing = self._armatures.setdefault(skeleton, [])
        if found := next((obj for place, obj in standing if _alike(place, matrix)), None):
            return found
        # Characters share a bind mesh only where they share their bones too.
        bones = (skeleton.bones, skeleton.parents.tobytes(), skeleton.rest.tobytes())
        data, names = self._rests.get(bones) or (bpy.data.armatures.new(skeleton.name), None)
        obj = bpy.data.objects.new(skeleton.name, data)
        self.collection.objects.link(obj)
        view_layer = view_layer_of(self._scene)
        if names:
            view_layer.update()  # gives it its pose bones
        else:
            names = add_bones(obj, skeleton, self._scene, view_layer)
        self._rests[bones], self._bones[skeleton] = (data, names), names
        _pose(obj, skeleton, names)
        self._place(obj, matrix)
        standing.append((matrix, obj))
        return obj

    def _place(self, obj: Any, matrix: Floats) -> None:
        obj.rotation_mode = "QUATERNION"  # Euler angles lose precision near their poles
        obj.matrix_basis = matrix.T.tolist()
        if not _alike(np.array(obj.matrix_basis), matrix):
            # Location, rotation and scale cannot hold a shear. A parent's inverse can.
            if not self._origin:
                self._origin = bpy.data.objects.new(f"{self.collection.name} Origin", None)
                self.collection.objects.link(self._origin)
            obj.parent, obj.matrix_basis, obj.matrix_parent_inverse = (
                self._origin,
                np.eye(4).tolist(),
                matrix.T.tolist(),
            )


def _alike(a: Floats, b: Floats) -> bool:
    """To float32 rounding, column by column."""
    return bool((np.abs(a - b) <= 2e-6 * np.abs(b).max(axis=0)).all())


def _plain(material: Material) -> Any:
    made: Any = bpy.data.materials.new(material.name)
    made.diffuse_color = (*material.color, 1)
    for node in made.node_tree.nodes if made.node_tree else ():
        if node.type == "BSDF_PRINCIPLED":
            node.inputs["Base Color"].default_value = made.diffuse_color
    return made


def _pose(obj: Any, skeleton: Skeleton, bones: Sequence[str]) -> None:
    deformations = skeleton.pose @ np.linalg.pinv(skeleton.rest)
    inherited = np.where((skeleton.parents >= 0)[:, None, None], deformations[skeleton.parents], np.eye(4))
    for name, basis in zip(bones, np.linalg.pinv(inherited @ skeleton.rest) @ skeleton.pose, strict=True):
        if pose_bone := obj.pose.bones.get(name):
            pose_bone.matrix_basis = basis.T.tolist()


def _remember(objects: Sequence[Any], level: UnpackedLevel) -> None:
    """The overrides stay in the objects when the add-on is not enabled, and `saved_settings` finds them."""
    enabled = hasattr(bpy.types.Object, "vertpack")
    if not enabled:
        saved.register()
    try:
        saved.override(objects, level.options)
    finally:
        if not enabled:
            saved.unregister()
