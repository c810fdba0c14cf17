"""Armatures: which one deforms an object, its weights and its pose."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..model.animation.skin import Binding, Rig, Skin, palette_of
from ..model.arrays import Floats
from ..model.messages import InputError
from .bulk import read_matrices

_LEAST_WEIGHT = 1e-4  # Blender leaves a vertex alone whose weights sum to no more than this


def armature_of(obj: Any) -> Any:
    """The armature object that deforms `obj` in the viewport, or None."""
    if obj.type != "MESH":
        return None
    if obj.parent and obj.parent_type == "ARMATURE":  # deforms without any modifier
        candidates = [obj.parent]
    elif not obj.modifiers:
        return None
    else:
        candidates = [m.object for m in obj.modifiers if m.type == "ARMATURE" and m.show_viewport]
    return next((armature for armature in candidates if armature and armature.type == "ARMATURE"), None)


def character_of(obj: Any) -> Any:
    """The armature that `obj` is, or is deformed by; or None."""
    return obj and (obj if obj.type == "ARMATURE" else armature_of(obj))


def read_rig(armature: Any) -> Rig:
    """As its own `object`. The meshes that it deforms share its arrays."""
    bones = [pose_bone.bone for pose_bone in armature.pose.bones]
    index = {bone.name: joint for joint, bone in enumerate(bones)}
    return Rig(
        armature=armature.name_full,
        object=armature.name_full,
        bones=tuple(index),
        parents=np.array([index[bone.parent.name] if bone.parent else -1 for bone in bones], np.int32),
        rest=np.array([bone.matrix_local for bone in bones]).reshape(-1, 4, 4),
    )


def read_palette(rig: Rig, evaluated: Any, evaluated_armature: Any) -> Floats:
    deformations = read_matrices(evaluated_armature.pose.bones, "matrix") @ rig.from_rest
    if not np.isfinite(deformations).all():
        raise InputError(f'"{rig.armature}" has a NaN or infinite pose')
    mesh_to_armature = np.linalg.pinv(np.array(evaluated_armature.matrix_world)) @ np.array(evaluated.matrix_world)
    return palette_of(deformations, mesh_to_armature)


def read_skin(data: Any, obj: Any, armature: Any) -> Skin:
    """Every influence of a deforming bone on each of Blender's vertices."""
    bones = armature.pose.bones
    joint_of_bone = {bone.name: joint for joint, bone in enumerate(bones) if bone.bone.use_deform}
    joint_of_group = {i: joint_of_bone[g.name] for i, g in enumerate(obj.vertex_groups) if g.name in joint_of_bone}
    # Blender has no bulk access to weights.
    influences = [
        (vertex, joint_of_group[element.group], element.weight)
        for vertex, point in enumerate(data.vertices)
        for element in point.groups
        if element.group in joint_of_group
    ]
    table = np.array(influences).reshape(-1, 3)
    table = table[table[:, 2] > 0]
    table = table[np.lexsort((table[:, 1], -table[:, 2], table[:, 0]))]
    vertices = table[:, 0].astype(np.int64)
    ranks = np.arange(len(table)) - np.searchsorted(vertices, vertices)

    shape = (len(data.vertices), ranks.max(initial=0) + 1)
    joints, weights = np.zeros(shape, np.int32), np.zeros(shape)
    joints[vertices, ranks], weights[vertices, ranks] = table[:, 1], table[:, 2]
    unweighted = weights.sum(axis=1) <= _LEAST_WEIGHT
    joints[unweighted], weights[unweighted] = 0, 0
    joints[unweighted, 0], weights[unweighted, 0] = len(bones), 1
    return Skin(joints, (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32))


def read_binding(evaluated: Any, evaluated_armature: Any) -> Binding:
    bones = evaluated_armature.pose.bones
    return Binding(
        mesh_to_armature=np.linalg.pinv(np.array(evaluated_armature.matrix_world)) @ np.array(evaluated.matrix_world),
        pose=read_matrices(bones, "matrix"),
        lengths=np.array([pose_bone.bone.length for pose_bone in bones]),
    )


def nonlinear_causes(obj: Any) -> Iterator[str]:
    """What may make Blender show a skinned object otherwise than an engine would."""
    modifiers = [modifier for modifier in obj.modifiers if modifier.show_viewport]
    skinning = [modifier for modifier in modifiers if modifier.type == "ARMATURE"]
    known = {
        "shape keys": obj.data.shape_keys and obj.data.shape_keys.animation_data,
        "B-Bones": any(bone.use_deform and bone.bbone_segments > 1 for bone in armature_of(obj).data.bones),
        "Preserve Volume": any(modifier.use_deform_preserve_volume for modifier in skinning),
        "bone envelopes": any(modifier.use_bone_envelopes for modifier in skinning),
        "a masked Armature modifier": any(modifier.vertex_group for modifier in skinning),
        "Vertex Groups turned off": not all(modifier.use_vertex_groups for modifier in skinning),
        "several Armature modifiers": len(skinning) + bool(obj.parent and obj.parent_type == "ARMATURE") > 1,
    }
    yield from (cause for cause, present in known.items() if present)
    yield from (f'modifier "{modifier.name}"' for modifier in modifiers if modifier.type != "ARMATURE")
