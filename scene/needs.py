"""The datablocks that some objects' shape, place, motion and materials are made from."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import bpy

from .lookup import rendered_objects
from .node_trees import shader_tree, unlinked_values, used_nodes
from .outside_files import modifier_inputs

_WITHOUT_GEOMETRY = ("EMPTY", "ARMATURE", "LATTICE", "CAMERA", "LIGHT", "LIGHT_PROBE", "SPEAKER")
_PHYSICS = ("CLOTH", "SOFT_BODY", "PARTICLE_SYSTEM", "FLUID", "DYNAMIC_PAINT")


def in_scope(depsgraph: Any, names: Collection[str] | None, renderable_only: bool) -> Iterator[Any]:
    """The objects with these `names`, or all, that may draw geometry; and the missing collections that may hold more.

    What a missing object or collection would have drawn is not known, so it counts wherever it would be visible.
    """
    view_layer = depsgraph.view_layer
    rendered = rendered_objects(depsgraph.scene.collection) if renderable_only else None
    for obj in view_layer.objects:
        is_chosen = (names is None or obj.name_full in names) and (rendered is None or obj in rendered)
        if is_chosen and _may_draw(obj) and (obj.visible_get(view_layer=view_layer) or _is_shown_by_driver(obj)):
            yield obj

    def missing_under(layer: Any, is_chosen: bool) -> Iterator[Any]:
        for child in layer.children:
            collection = child.collection
            is_hidden = child.exclude or child.hide_viewport or collection.hide_viewport
            if is_hidden or (renderable_only and collection.hide_render):
                continue
            if collection.is_missing and is_chosen:
                yield collection
            # To export a collection is to name all of its objects.
            is_named = not is_chosen and {obj.name_full for obj in collection.all_objects} == set(names or ())
            yield from missing_under(child, is_chosen or is_named)

    yield from missing_under(view_layer.layer_collection, names is None)


def needed_by(scene: Any, datablocks: Iterable[Any]) -> set[Any]:
    """These and all that they depend on. A material counts only if it is given, and then without its images."""
    referred = defaultdict(set)
    for data, users in bpy.data.user_map().items():
        for user in users:
            referred[user].add(data)
    needed, waiting = set(), list(datablocks)
    while waiting:
        if (data := waiting.pop()) not in needed:
            needed.add(data)
            found = _dependencies(data, referred[data], scene)
            waiting += (each for each in found if each and not isinstance(each, bpy.types.Material))
    if any(isinstance(data, bpy.types.Armature) for data in needed):  # any action may be one of its clips
        needed.update(action for action in bpy.data.actions if action.is_missing)
    return needed


def drivers_of(data: Any) -> list[Any]:
    """The F-curves of those that are not muted."""
    return [curve for curve in getattr(getattr(data, "animation_data", None), "drivers", ()) if not curve.mute]


def _may_draw(obj: Any) -> bool:
    return obj.is_missing or obj.type not in _WITHOUT_GEOMETRY or obj.instance_type == "COLLECTION"


def _is_shown_by_driver(obj: Any) -> bool:
    return any(curve.data_path == "hide_viewport" for curve in drivers_of(obj))


def _dependencies(data: Any, referred: set[Any], scene: Any) -> Iterable[Any]:
    """`referred` is all that it points to, whether or not that has any effect."""
    match data:
        case bpy.types.Object():
            return _of_object(data, referred, scene)
        case bpy.types.Material():
            groups = (node.node_tree for node in used_nodes(shader_tree(data)) if node.type == "GROUP")
            return [shader_tree(data), *groups]
        case bpy.types.GeometryNodeTree():
            values = (value for node in used_nodes(data) for value in unlinked_values(node))
            return [*_datablocks(values), *_of_animation(data, referred)]
        case bpy.types.ShaderNodeTree() | bpy.types.Scene():
            return _of_animation(data, referred)
        case _:
            return referred


def _of_object(obj: Any, referred: set[Any], scene: Any) -> set[Any]:
    bones = obj.pose.bones if obj.pose else ()
    constraints = [constraint for owner in (obj, *bones) for constraint in owner.constraints]
    on = [each for each in obj.modifiers if each.show_viewport] + [each for each in constraints if each.enabled]
    found = {obj.data, obj.parent, *_targets(on), *_of_animation(obj, referred)}
    found.update(system.settings for system in obj.particle_systems)
    if obj.instance_type == "COLLECTION" and obj.instance_collection:
        found.update(_instanced(obj.instance_collection))
    elif obj.instance_type in ("VERTS", "FACES"):
        found.update(obj.children)
    if obj.rigid_body or any(each.type in _PHYSICS for each in on):
        found.update(other for other in scene.objects if _acts_in_physics(other))
    return found | {scene} if obj.rigid_body else found  # which has their cache


def _instanced(collection: Any) -> Iterator[Any]:
    if collection.is_missing:
        yield collection
    yield from (obj for obj in collection.objects if _may_draw(obj) and not obj.hide_viewport)
    for child in collection.children:
        if not child.hide_viewport:
            yield from _instanced(child)


def _acts_in_physics(obj: Any) -> bool:
    is_force = obj.field and obj.field.type != "NONE"
    return bool(is_force or obj.rigid_body or any(each.type in ("COLLISION", "FLUID") for each in obj.modifiers))


def _targets(settings: Iterable[Any]) -> Iterator[Any]:
    """Of modifiers and constraints."""
    for each in settings:
        pointers = (field.identifier for field in each.bl_rna.properties if field.type == "POINTER")
        yield from _datablocks(getattr(each, name) for name in pointers)
        if each.type == "NODES":
            yield from modifier_inputs(each, (bpy.types.ID,))
        yield from (target.target for target in getattr(each, "targets", ()))  # of an Armature constraint


def _of_animation(data: Any, referred: set[Any]) -> list[Any]:
    variables = (variable for curve in drivers_of(data) for variable in curve.driver.variables)
    actions = (each for each in referred if isinstance(each, bpy.types.Action))
    return [*actions, *(target.id for variable in variables for target in variable.targets)]


def _datablocks(values: Iterable[Any]) -> Iterator[Any]:
    return (value for value in values if isinstance(value, bpy.types.ID))
