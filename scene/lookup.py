"""Finding things in the open file, and those that the sidebar is about."""

from typing import Any

import bpy

from ..model.messages import InputError, listed


def objects_by_name() -> dict[str, Any]:
    """By full name, which tells a linked object from a local one of the same name."""
    return {obj.name_full: obj for obj in bpy.data.objects}


def materials_by_name() -> dict[str, Any]:
    return {material.name_full: material for material in bpy.data.materials}


def scene_named(name: str) -> Any:
    scenes = {scene.name_full: scene for scene in bpy.data.scenes}
    if name not in scenes:
        raise InputError(f'the file has no scene "{name}"; its scenes: {listed(scenes)}')
    return scenes[name]


def scenes_with_other_meshes(scene: Any) -> list[str]:
    own = set(scene.objects)
    return [s.name_full for s in bpy.data.scenes if any(obj.type == "MESH" and obj not in own for obj in s.objects)]


def view_layer_of(scene: Any) -> Any:
    return bpy.context.view_layer if scene == bpy.context.scene else scene.view_layers[0]


def depsgraph_of(scene: Any) -> Any:
    """The user's own dependency graph, up to date."""
    view_layer = view_layer_of(scene)
    view_layer.update()
    return view_layer.depsgraph


def rendered_objects(collection: Any) -> set[Any]:
    """Those in it that are not disabled in renders, by themselves or by all the collections that hold them."""
    inner = (rendered_objects(child) for child in collection.children if not child.hide_render)
    return {obj for obj in collection.objects if not obj.hide_render}.union(*inner)


def selected_uids(scene: Any) -> set[int]:
    return {obj.session_uid for obj in view_layer_of(scene).objects.selected}


def names_in_scope(scene: Any, selection: set[int]) -> set[str] | None:
    """None for the whole scene. A selected armature stands for what is parented to it."""
    saved = scene.vertpack if scene.is_property_set("vertpack") else None
    if not saved or saved.scope == "SCENE":
        return None
    if saved.scope == "COLLECTION":
        if not saved.collection:
            raise InputError("Choose a collection")
        return {obj.name_full for obj in saved.collection.all_objects} & {obj.name_full for obj in scene.objects}
    chosen = [obj for obj in scene.objects if obj.session_uid in selection]
    if not chosen:
        raise InputError("Select some objects, then press Analyze")
    carried = {child for obj in chosen if obj.type == "ARMATURE" for child in obj.children_recursive}
    return {obj.name_full for obj in scene.objects if obj.session_uid in selection or obj in carried}
