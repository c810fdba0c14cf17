"""The few changes that VertPack makes to the user's meshes, each on request."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ...model.arrays import Bools, Floats


def leave_edit_mode() -> None:
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


def has_vertices(obj: Any, count: int) -> bool:
    """Whether `obj` has a mesh that can be edited, and its modifiers leave it with these vertices."""
    return obj.type == "MESH" and obj.data.is_editable and len(obj.data.vertices) == count


def select_only(objects: list[Any]) -> None:
    view_layer: Any = bpy.context.view_layer
    for obj in list(view_layer.objects.selected):
        obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
        view_layer.objects.active = obj


def edit_selected(vertices: Mapping[Any, Bools]) -> None:
    if not vertices:
        return
    for obj, selected in vertices.items():
        for elements in (obj.data.edges, obj.data.polygons):
            elements.foreach_set("select", np.zeros(len(elements), bool))
        obj.data.vertices.foreach_set("select", selected)
    select_only(list(vertices))
    scene: Any = bpy.context.scene
    scene.tool_settings.mesh_select_mode = (True, False, False)  # not the context's own: see context.py
    bpy.ops.object.mode_set(mode="EDIT")


def write_attribute(obj: Any, name: str, values: Floats) -> None:
    attributes = obj.data.attributes
    if name in attributes:
        attributes.remove(attributes[name])
    attributes.new(name, "FLOAT", "POINT").data.foreach_set("value", values)
    obj.data.update()
