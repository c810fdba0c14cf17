"""Adding what a packed file holds to a scene."""

from collections.abc import Hashable, Sequence
from typing import Any

import bpy
import numpy as np

from ...model.animation.matrices import alike, chained
from ...model.arrays import Floats
from ...model.job import Job, Progress
from ...model.materials import Material, MaterialDetails
from ...model.unpacked import Skeleton, Unpacked, UnpackedLevel, UnpackedObject
from ..read.materials import STAND_IN
from ..settings import saved
from .actions import add_actions
from .building import build_object
from .nodes import Nodes, set_properties
from .optics import build_optics

_MADE = ("objects", "meshes", "armatures", "cameras", "lights", "materials", "actions", "collections")


def add_unpacked(scene: Any, name: str, unpacked: Unpacked) -> Job[Any]:
    """Returns the new collection that holds it. Stopped or failing, it leaves nothing behind."""
    before = {data for kind in _MADE for data in getattr(bpy.data, kind)}
    try:
        builder = _Builder(scene, name, unpacked)
        for done, obj in enumerate(unpacked.objects):
            yield Progress("Making objects", done, len(unpacked.objects))
            builder.add(obj)
        builder.finish()
        yield from add_actions(scene, unpacked.clips, builder.nodes, builder.shape_keys)
    except BaseException:
        bpy.data.batch_remove({data for kind in _MADE for data in getattr(bpy.data, kind)} - before)
        raise
    return builder.collection


def adopt(scene: Any, unpacked: Unpacked) -> None:
    """Give a scene that will hold nothing else the frame rate and the properties of the file's own."""
    set_properties(scene, unpacked.properties)
    if unpacked.clips:
        rate = unpacked.clips[0].frames_per_second
        scene.render.fps = min(max(round(rate), 1), 32767)
        scene.render.fps_base = scene.render.fps / rate


class _Builder:
    def __init__(self, scene: Any, name: str, unpacked: Unpacked) -> None:
        self._unpacked = unpacked
        self.collection: Any = bpy.data.collections.new(name)
        scene.collection.children.link(self.collection)
        set_properties(self.collection, unpacked.properties)
        self.nodes = Nodes(scene, self.collection, unpacked.nodes, unpacked.clips)
        self.nodes.add_armatures()
        self.shape_keys: dict[int, list[Any]] = {}  # by node
        self._worlds = chained(self.nodes.locals, np.array([node.parent for node in unpacked.nodes], int))
        for number, optics in unpacked.optics.items():
            if self.nodes.is_free(number):
                data = build_optics(optics, self._worlds[number], scene.unit_settings.scale_length)
                set_properties(data, optics.properties)
                self.nodes.add_object(number, data)
        self._loose: list[tuple[Any, int, Floats]] = []  # objects that are no node, where they hang, and how
        self._meshes: dict[Hashable, Any] = {}
        self._materials: dict[Material, Any] = {}
        self._armatures: dict[Skeleton, list[tuple[Floats, Any]]] = {}

    def add(self, unpacked: UnpackedObject) -> None:
        instances = [self._instance(unpacked, index) for index in range(len(unpacked.matrices))]
        for level, objects in zip(unpacked.levels, zip(*instances, strict=True), strict=True):
            _remember(objects, level)

    def finish(self) -> None:
        self.nodes.finish()
        for obj, parent, local in self._loose:
            self.nodes.hang(obj, parent, local)

    def _instance(self, unpacked: UnpackedObject, index: int) -> list[Any]:
        """An object for each level. The first is its node's own, unless that has one already."""
        number, armature, matrix = int(unpacked.nodes[index]), int(unpacked.armatures[index]), unpacked.matrices[index]
        node = self._unpacked.nodes[number] if unpacked.at_nodes[index] and self.nodes.is_free(number) else None
        first = unpacked.levels[0].name
        objects = []
        for rank, level in enumerate(unpacked.levels):
            name = (node.name if node else first) + f"_LOD{rank}" * (rank > 0) if level.name == first else level.name
            if level.skeleton and armature < 0:
                obj = self._with_own_armature(name, level, matrix)
            else:
                obj = self._object(name, level, self.nodes.objects.get(armature))
                if node and not rank:
                    self.nodes.objects[number] = obj
                else:
                    self._loose.append((obj, *((node.parent, node.local) if node else self._beneath(number, matrix))))
            obj.hide_viewport = obj.hide_render = rank > 0
            if obj.data.shape_keys:
                self.shape_keys.setdefault(number, []).append(obj.data.shape_keys)
            objects.append(obj)
        return objects

    def _beneath(self, node: int, matrix: Floats) -> tuple[int, Floats]:
        return node, matrix if node < 0 else np.linalg.pinv(self._worlds[node]) @ matrix

    def _with_own_armature(self, name: str, level: UnpackedLevel, matrix: Floats) -> Any:
        """For a skinned mesh that no node's bones move: one armature for each place where its skeleton stands."""
        assert level.skeleton
        assert level.skeleton_to_mesh is not None
        standing, place = self._armatures.setdefault(level.skeleton, []), matrix @ level.skeleton_to_mesh
        if not (armature := next((obj for other, obj in standing if alike(other, place)), None)):
            armature = self.nodes.armature(level.skeleton.name, level.skeleton)
            self.nodes.hang(armature, -1, place)
            standing.append((place, armature))
        obj = self._object(name, level, armature)
        obj.parent, obj.matrix_parent_inverse = armature, np.linalg.pinv(level.skeleton_to_mesh).T.tolist()
        return obj

    def _object(self, name: str, level: UnpackedLevel, armature: Any) -> Any:
        materials = [self._material(material) for material in level.materials]
        bones = self.nodes.bone_names[level.skeleton] if level.skeleton else []
        key = (level.mesh, len(materials), *bones)
        if key in self._meshes:
            obj = bpy.data.objects.new(name, self._meshes[key])
            for slot, material in zip(obj.material_slots, materials, strict=False):
                if slot.material != material:
                    slot.link, slot.material = "OBJECT", material
        else:
            obj = build_object(name, level.mesh, bones, level.weights, level.applied)
            set_properties(obj.data, level.properties)
            self._meshes[key] = obj.data
            for material in materials if materials != [None] else ():
                obj.data.materials.append(material)
        if level.skeleton:
            modifier: Any = obj.modifiers.new("Armature", "ARMATURE")
            modifier.object = armature
        self.collection.objects.link(obj)
        return obj

    def _material(self, material: Material) -> Any:
        """A file holds little more than names, so a material that is already there under that name is taken."""
        if material.name and material not in self._materials:
            known = bpy.data.materials.get(material.name)
            self._materials[material] = known or _plain(material, self._unpacked.materials[material.name])
        return self._materials.get(material)


def _plain(material: Material, details: MaterialDetails) -> Any:
    """The file has no pixels, so each image is an empty node that bears its name."""
    made: Any = bpy.data.materials.new(material.name)
    made.diffuse_color = (*material.color, 1)
    set_properties(made, details.properties)
    if details.images and not made.node_tree:
        made.use_nodes = True
    for node in made.node_tree.nodes if made.node_tree else ():
        if node.type == "BSDF_PRINCIPLED":
            node.inputs["Base Color"].default_value = made.diffuse_color
    for row, image in enumerate(details.images):
        node = made.node_tree.nodes.new("ShaderNodeTexImage")
        node.label, node.location, node[STAND_IN] = image.name, (-600, 300 - 200 * row), list(image)
    return made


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
