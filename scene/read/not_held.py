"""What materials, cameras and lamps show in Blender, but no file can hold."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import bpy

from ...model.messages import Notice, counted, listed
from ..animation.actions import animation_curves, has_clips
from ..animation.relations import with_carriers
from ..node_trees import shader_tree, used_nodes
from .optics import lamp_nodes
from .shader_graphs import lost_nodes
from .survey import Use, holds, owner_of

# The properties of a camera's or a lamp's data that a file has one value for.
_OPTICS = {
    *("lens", "ortho_scale", "sensor_width", "sensor_height", "shift_x", "shift_y", "clip_start", "clip_end"),
    *("energy", "color", "exposure", "temperature", "spot_size", "spot_blend", "spread", "cutoff_distance"),
}
_WITHOUT_NODES = {"diffuse_color", "metallic", "roughness"}  # what shows of a material that has none
_SET_IN_ENGINE = "Remove those keys or drivers, and animate it in the engine"


def of_materials(on_faces: Mapping[Use, Sequence[Any]]) -> Iterator[Notice]:
    """Each material is told of once, at the first object that has it."""
    users: dict[Any, set[str]] = {}
    for use, materials in on_faces.items():
        for material in materials:
            users.setdefault(material, set()).add(use.owner.name_full)
    for material, names in users.items():
        first, *others = sorted(names)
        shared = f", like {counted(len(others), 'other object')}" if others else ""
        has, tree = f'has the material "{material.name_full}"{shared}', shader_tree(material)
        if lost := lost_nodes(tree):
            nodes = ", ".join(f'"{node}" into {name}' for node, name in lost)
            remedy = "Bake that to an image on a UV map, and plug the image into a Principled BSDF"
            yield Notice("nodes-left-out", first, f"{has}, with nodes that no file can hold: {nodes}. {remedy}")
        keyed = _animated_nodes(used_nodes(tree)) if tree else sorted(_changing_paths(material) & _WITHOUT_NODES)
        if keyed:
            what = f"whose animation no file can hold: {listed(keyed)}"
            yield Notice("animation-left-out", first, f"{has}, {what}. {_SET_IN_ENGINE}")


def of_optics(depsgraph: Any, names: Collection[str] | None) -> Iterator[Notice]:
    """Of the cameras and lamps that the objects with these `names`, or all, are or instance."""
    instances = depsgraph.object_instances if bpy.data.cameras or bpy.data.lights else ()
    shown = dict.fromkeys((owner_of(i), i.object.original) for i in instances if i.object.type in ("CAMERA", "LIGHT"))
    for owner, obj in shown:
        if (names is not None and owner.name_full not in names) or (obj.type == "LIGHT" and obj.hide_render):
            continue
        if not holds(owner, obj):
            message = f'scatters "{obj.name_full}", which no file can hold. Apply Make Instances Real'
            yield Notice("optics-left-out", owner.name_full, message)
        yield from _of_camera(obj) if obj.type == "CAMERA" else _of_lamp(obj, depsgraph.scene)
        if paths := sorted(_changing_paths(obj.data) & _OPTICS):
            labels = listed(obj.data.bl_rna.properties[path].name for path in paths)
            message = f"has animation that no file can hold: {labels}. {_SET_IN_ENGINE}"
            yield Notice("animation-left-out", obj.name_full, message)


def _of_camera(obj: Any) -> Iterator[Notice]:
    if obj.data.type not in ("PERSP", "ORTHO"):
        message = "has a panoramic or custom lens, which no file can hold. Make it Perspective, or hide it"
        yield Notice("optics-left-out", obj.name_full, message)
    elif obj.data.shift_x or obj.data.shift_y:
        message = "has a shifted lens, which no file can hold. Set Shift to 0 and turn the camera, or hide it"
        yield Notice("optics-left-out", obj.name_full, message)


def _of_lamp(obj: Any, scene: Any) -> Iterator[Notice]:
    if obj.data.energy < 0:
        message = "has a negative power, which engines do not take. Paint or bake that shade, and hide the lamp"
        yield Notice("optics-left-out", obj.name_full, message)
    if names := [node.name for node in lamp_nodes(obj.data, scene) if node.type != "EMISSION"]:
        message = f"has nodes that no file can hold: {listed(names)}. Use the lamp's own colour and power, or hide it"
        yield Notice("optics-left-out", obj.name_full, message)


def _animated_nodes(nodes: Sequence[Any]) -> list[str]:
    """The names of those that have a value which changes over time. A linked input's own value has no effect."""
    paths = {tree: _changing_paths(tree) for tree in {node.id_data for node in nodes}}

    def changes(node: Any) -> bool:
        own = {path for path in paths[node.id_data] if path.startswith(node.path_from_id())}
        return bool(own and own - {f"{each.path_from_id()}.default_value" for each in node.inputs if each.is_linked})

    return [node.name for node in nodes if changes(node)]


def _changing_paths(block: Any) -> set[str]:
    return {curve.data_path for curve in animation_curves(block) if not curve.mute and _changes(curve)}


def _changes(curve: Any) -> bool:
    if not curve.driver:
        return len({key.co.y for key in curve.keyframe_points}) > 1 or any(m.type != "CYCLES" for m in curve.modifiers)
    targets = [target for variable in curve.driver.variables for target in variable.targets]
    texts = [curve.driver.expression, *(target.data_path for target in targets)]
    blocks = {target.id for target in targets if target.id}
    blocks |= with_carriers(block for block in blocks if block.id_type == "OBJECT")
    is_keyed = any(has_clips(block) for block in blocks if hasattr(block, "animation_data"))
    return is_keyed or any(re.search(r"\bframe(_current|_float)?\b", text) for text in texts)
