"""Levels of detail as objects, named and grouped as Unity and Unreal expect them in an FBX file.

Unity takes siblings whose names end in `_LOD0`, `_LOD1` and so on. Unreal takes the children of a LodGroup, in order.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import bpy

from ...model.arrays import digest_of
from ...model.asset import Part
from ...model.job import Job, Progress
from ...model.levels import RANGE, family_name, level_name, ranges_m
from ..bulk import read_positions
from ..lookup import materials_by_name, objects_by_name
from .building import build_object

_AS_MADE = "vertpack_as_made"  # on a level that VertPack made: a digest of its vertices then
_FBX_TYPE, _LOD_GROUP = "fbx_type", "LodGroup"  # Blender's FBX exporter gives an Empty the type in this property
_CHANNELS = (
    *("location", "rotation_mode", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"),
    *("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale"),
)
_LONGEST_NAME = 63  # in bytes, before Blender 5


def is_as_made(obj: Any) -> bool:
    """Whether VertPack made this level and nobody has reshaped it, so that making it anew loses nothing."""
    return _AS_MADE in obj and not obj.children and obj[_AS_MADE] == _digest(obj)


def why_not(part: Part, replaced: Sequence[str], objects: Mapping[str, Any]) -> str | None:
    """What keeps a part's levels from becoming objects. Those named `replaced` will go."""
    obj = objects[part.object]
    family = {objects[name] for name in (*replaced, *(level.object for level in part.levels))}
    if part.inner or part.scattered or obj.type != "MESH" or obj.instance_type != "NONE" or len(part.matrices) > 1:
        return "it is no plain mesh object. Use Convert > Mesh, or Apply > Make Instances Real"
    if not all(own.is_editable and not own.override_library for own in family):
        return "it is linked from another file. Add the LODs there"
    if obj.parent and (obj.parent_type in ("ARMATURE", "LATTICE") or obj.parent.instance_type in ("VERTS", "FACES")):
        return "its parent deforms or instances it. Use a modifier for that"
    for name in (level_name(obj.name, level.level) for level in part.levels):
        if len(name.encode()) > _LONGEST_NAME:
            return f'the name "{name}" would be too long. Shorten it'
        if name in objects and objects[name] not in family:
            return f'another object is named "{name}"'
    return None


class LevelWriter:
    def __init__(self, scene: Any) -> None:
        self._scene, self._objects, self._materials = scene, objects_by_name(), materials_by_name()
        self._meshes: dict[Hashable, Any] = {}  # objects that share a mesh share its levels
        self._finished: set[Any] = set()
        self._collections: dict[Any, list[Any]] = {}  # by object: `users_collection` would look through all for each
        for collection in (*bpy.data.collections, *(own.collection for own in bpy.data.scenes)):
            for obj in collection.objects:
                self._collections.setdefault(obj, []).append(collection)

    def prepare(self, parts: Sequence[Part]) -> Job[None]:
        """Makes the meshes, which takes most of the time and changes nothing in the scene. Stopped, it leaves none."""
        carriers = []
        try:
            for done, part in enumerate(parts):
                finest = self._objects[part.object]
                for level in (own for own in part.lower if own.object == part.object):
                    if (key := _mesh_key(level, finest)) not in self._meshes:
                        yield Progress("Making meshes", done, len(parts))
                        carriers.append(build_object("Level", level.shaped, _bones(level), level.weights, {}))
                        self._meshes[key] = carriers[-1].data
        except BaseException:
            carriers += self._meshes.values()
            raise
        finally:
            bpy.data.batch_remove(carriers)  # one by one, each would take as long as all

    def remove(self, names: Sequence[str]) -> None:
        objects = [self._objects[name] for name in names]
        meshes = {obj.data for obj in objects}
        bpy.data.batch_remove(objects)
        bpy.data.batch_remove([mesh for mesh in meshes if not mesh.users])

    def add(self, part: Part, switch_distances_m: Sequence[float]) -> list[Any]:
        """Returns the object of each level. Those that the scene has already are only renamed and grouped."""
        finest = self._objects[part.object]
        lower = [
            self._new(own, finest) if own.object == part.object else self._objects[own.object] for own in part.lower
        ]
        levels, name = [finest, *lower], family_name(finest.name)
        for obj in levels:
            obj.name = "Level"  # which frees the name that another may need
        for number, (obj, distances) in enumerate(zip(levels, ranges_m(part, switch_distances_m)[0], strict=True)):
            obj.name, obj[RANGE] = level_name(name, number), distances.tolist()
        if not (finest.parent and finest.parent.get(_FBX_TYPE) == _LOD_GROUP):
            self._group(finest, name)
        for obj in lower:
            _copy_place(finest, obj)
            self._link_beside(obj, finest)
            # The FBX exporter takes an object that the eye hides, and marks a disabled one as invisible.
            obj.hide_viewport, obj.hide_render = False, True
        return levels

    def hide(self, objects: Sequence[Any]) -> None:
        for view_layer in self._scene.view_layers:
            view_layer.update()
            present = set(view_layer.objects)
            for obj in (obj for obj in objects if obj in present):
                obj.hide_set(True, view_layer=view_layer)

    def _new(self, level: Part, finest: Any) -> Any:
        """A copy moves as the original does, and has its custom properties."""
        obj = finest.copy()
        obj.data = self._mesh(level, finest)
        for modifier in [own for own in obj.modifiers if own.type != "ARMATURE"]:  # the mesh has those applied
            obj.modifiers.remove(modifier)
        for slot in obj.material_slots:
            slot.link = "DATA"
        obj[_AS_MADE] = _digest(obj)
        return obj

    def _mesh(self, level: Part, finest: Any) -> Any:
        if (data := self._meshes[_mesh_key(level, finest)]) not in self._finished:
            self._finished.add(data)
            data.name = level_name(finest.data.name, level.level)
            for material in level.materials if finest.material_slots or level.materials[0].name else ():
                data.materials.append(self._materials.get(material.name))
            if data.shape_keys:
                _follow_keys(data.shape_keys, finest.data.shape_keys)
        return data

    def _group(self, finest: Any, name: str) -> None:
        """The group stands where the object does, whose own channels stay as they are, and so its animation."""
        group: Any = bpy.data.objects.new(name, None)
        group[_FBX_TYPE], group.empty_display_size = _LOD_GROUP, 0.1
        _copy_place(finest, group)
        if not group.matrix_basis.determinant():
            group.scale = group.delta_scale = (1, 1, 1)
        finest.parent, finest.parent_type, finest.parent_bone = group, "OBJECT", ""
        finest.matrix_parent_inverse = group.matrix_basis.inverted()
        self._link_beside(group, finest)

    def _link_beside(self, obj: Any, finest: Any) -> None:
        """At the end of its collections, since an exporter may go by that order. No level joins a simulation."""
        physics = self._scene.rigidbody_world
        for collection in self._collections.get(obj, ()):
            collection.objects.unlink(obj)
        for collection in self._collections[finest]:
            if not (physics and collection == physics.collection):
                collection.objects.link(obj)


def _bones(level: Part) -> tuple[str, ...]:
    return (*level.rig.bones, "") if level.rig else ()  # the last joint holds vertices still


def _mesh_key(level: Part, finest: Any) -> Hashable:
    return level.mesh, level.materials, _bones(level), finest.data


def _copy_place(source: Any, obj: Any) -> None:
    for name in ("parent", "parent_type", "parent_bone", "parent_vertices", "matrix_parent_inverse", *_CHANNELS):
        setattr(obj, name, getattr(source, name))


def _follow_keys(keys: Any, leader: Any) -> None:
    """A driver without an expression runs even where scripts are not allowed to."""
    for key in keys.key_blocks[1:]:
        led = leader.key_blocks[key.name]
        key.slider_min, key.slider_max = min(key.slider_min, led.slider_min), max(key.slider_max, led.slider_max)
        if leader.use_relative and not led.mute:
            driver = key.driver_add("value").driver
            driver.type, target = "AVERAGE", driver.variables.new().targets[0]
            target.id_type, target.id, target.data_path = "KEY", leader, led.path_from_id("value")


def _digest(obj: Any) -> str:
    return digest_of(read_positions(obj.data), len(obj.data.polygons)).hex()
