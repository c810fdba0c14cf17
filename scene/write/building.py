"""Making Blender's meshes and armatures from plain arrays."""

from collections.abc import Callable, Sequence
from typing import Any

import bpy
import numpy as np

from ...encoding import runs
from ...encoding.topology.weld import distinct
from ...model.animation.skin import Skin
from ...model.arrays import Bools, Floats, Ints
from ...model.mesh import Mesh, Morphs, Weights
from ...model.unpacked import Skeleton
from ..bulk import read

_LAYERS = {1: ("FLOAT", "value"), 2: ("FLOAT2", "vector"), 3: ("FLOAT_VECTOR", "vector"), 4: ("FLOAT_COLOR", "color")}
_SHORTEST_BONE = 1e-4  # Blender deletes a bone without length


def fill_triangles(data: Any, positions: Floats, triangles: Ints) -> None:
    """`data` is an empty mesh."""
    data.vertices.add(len(positions))
    data.loops.add(triangles.size)
    data.polygons.add(len(triangles))
    data.attributes["position"].data.foreach_set("vector", positions.astype(np.float32).ravel())
    data.loops.foreach_set("vertex_index", triangles.astype(np.int32).ravel())
    data.polygons.foreach_set("loop_start", np.arange(0, triangles.size, 3, dtype=np.int32))
    data.update(calc_edges=True)


def add_layer(data: Any, name: str, domain: str, values: Floats) -> None:
    kind, field = _LAYERS[values.shape[1]]
    data.attributes.new(name, kind, domain).data.foreach_set(field, values.astype(np.float32).ravel())


def build_object(name: str, mesh: Mesh, bones: Sequence[str], weights: Weights, applied: Weights) -> Any:
    """An unlinked object with a mesh of its own, joined up again across seams, slots and clusters.

    Its shape keys get the `weights`. The mesh's positions already have them `applied`.
    """
    corners = mesh.triangles.ravel()
    vertices, triangles = _joined(mesh)
    data: Any = bpy.data.meshes.new(mesh.name)
    fill_triangles(data, mesh.positions[vertices], triangles)
    data.attributes.new("material_index", "INT", "FACE").data.foreach_set("value", mesh.materials.astype(np.int32))
    if bpy.app.version >= (4, 5) and not (mesh.skin or mesh.morphs):  # exact, but they do not turn as it deforms
        add_layer(data, "custom_normal", "CORNER", mesh.normals[corners])
    else:
        # Across a smooth edge, Blender would average normals that lie within a degree of each other.
        mark_hard_edges(data, triangles, distinct([mesh.normals])[1][mesh.triangles], np.not_equal)
        data.normals_split_custom_set(mesh.normals[corners])
    for layer, values in {**mesh.uvs, **mesh.colors, **mesh.attributes}.items():
        if layer not in data.attributes:  # a mapping may carry one of Blender's own, such as the position
            add_layer(data, layer, "CORNER", values[corners])
    set_render_uv_map(data, mesh)
    if data.color_attributes:
        data.color_attributes.active_color_index = data.color_attributes.render_color_index = 0

    obj = bpy.data.objects.new(name, data)
    if mesh.skin:
        _add_weights(obj, mesh.skin.take(vertices), bones)
    if mesh.morphs:
        _add_shape_keys(obj, mesh.positions[vertices], mesh.morphs.take(vertices), weights, applied)
    return obj


def set_render_uv_map(data: Any, mesh: Mesh) -> None:
    if data.uv_layers:
        index = max(data.uv_layers.find(mesh.uv_map_for("")), 0)
        data.uv_layers.active_index, data.uv_layers[index].active_render = index, True


def add_bones(obj: Any, skeleton: Skeleton, scene: Any, view_layer: Any) -> list[str]:
    """Fill an empty armature that is in the scene. Returns the name that Blender gave each joint's bone, or ""."""
    view_layer.objects.active = obj
    with bpy.context.temp_override(scene=scene, view_layer=view_layer, active_object=obj, object=obj, edit_object=obj):
        bpy.ops.object.mode_set(mode="EDIT")
        bones = [obj.data.edit_bones.new(name) if name else None for name in skeleton.bones]
        for bone, parent, rest, length in zip(bones, skeleton.parents, skeleton.rest, skeleton.lengths, strict=True):
            if bone:
                bone.tail = (0, max(length, _SHORTEST_BONE), 0)
                bone.matrix, bone.parent = rest.T.tolist(), bones[parent] if parent >= 0 else None
        names = [bone.name if bone else "" for bone in bones]
        bpy.ops.object.mode_set(mode="OBJECT")
    return names


def _joined(mesh: Mesh) -> tuple[Ints, Ints]:
    """The vertices that differ in position, weights or morphs, and the triangles between them."""
    skin = [mesh.skin.joints, mesh.skin.weights] if mesh.skin else []
    vertices, merged = distinct([mesh.positions, *skin, *(mesh.morphs.positions if mesh.morphs else [])])
    triangles = merged[mesh.triangles]
    # Blender allows no face that uses a vertex twice, so a collapsed triangle gets three of its own.
    collapsed = (triangles == np.roll(triangles, 1, axis=1)).any(axis=1)
    own = mesh.triangles[collapsed].ravel()
    triangles[collapsed] = len(vertices) + np.arange(len(own)).reshape(-1, 3)
    used = np.bincount(triangles.ravel()) > 0
    return np.concatenate([vertices, own])[np.flatnonzero(used)], (np.cumsum(used) - 1)[triangles]


def mark_hard_edges(data: Any, triangles: Ints, by_corner: Any, differ: Callable[[Any, Any], Bools]) -> None:
    """Those at either end of which the faces' corners `differ`. `by_corner` is (T, 3, ...)."""
    edges = read(data.attributes[".corner_edge"].data, "value", np.int32).reshape(-1, 3)
    ends = np.stack([by_corner, np.roll(by_corner, -1, axis=1)], axis=2)
    falling = triangles >= np.roll(triangles, -1, axis=1)
    ends[falling] = ends[falling][:, ::-1]
    of_one_face = np.empty((len(data.edges), *ends.shape[2:]), ends.dtype)
    of_one_face[edges] = ends
    hard = np.zeros(len(data.edges), bool)
    hard[edges[differ(ends, of_one_face[edges]).any(axis=2)]] = True
    data.attributes.new("sharp_edge", "BOOLEAN", "EDGE").data.foreach_set("value", hard)


def _add_weights(obj: Any, skin: Skin, bones: Sequence[str]) -> None:
    """Blender has no bulk access to weights: the most it takes is all of a group's vertices of one weight."""
    groups = [obj.vertex_groups.new(name=bone) if bone else None for bone in bones]
    vertices = np.nonzero(skin.weights > 0)[0]
    joints, weights = skin.joints[skin.weights > 0], skin.weights[skin.weights > 0]
    order = np.lexsort((weights, joints))
    counts = runs.lengths(joints[order].astype(np.int64) << 32 | weights[order].view(np.int32))
    by_run = vertices[order].tolist()
    for start, count in zip(runs.starts(counts).tolist(), counts.tolist(), strict=True):
        if count and (group := groups[joints[order[start]]]):
            group.add(by_run[start : start + count], weights[order[start]], "ADD")


def _add_shape_keys(obj: Any, positions: Floats, morphs: Morphs, weights: Weights, applied: Weights) -> None:
    basis = positions - morphs.mixed(applied)[0]
    obj.data.attributes["position"].data.foreach_set("vector", basis.ravel())
    obj.shape_key_add(name="Basis" if "Basis" not in morphs.names else "At rest")
    for name, moves in zip(morphs.names, morphs.positions, strict=True):
        key = obj.shape_key_add(name=name, from_mix=False)
        key.points.foreach_set("co", (basis + moves).ravel())
        key.slider_min, key.slider_max, key.value = min(weights[name], 0), max(weights[name], 1), weights[name]
