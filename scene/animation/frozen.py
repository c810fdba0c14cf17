"""What changes an object over time in a way that a file, with its nodes, bones and morph weights, cannot play."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import bpy
import numpy as np

from ...model.arrays import Floats
from ...model.messages import Notice, listed
from ..bulk import read, read_positions
from ..copies import unposed
from ..rigs import armature_of
from ..scratch import scratch_scene
from .actions import animated_paths
from .poses import sampled_frames

_TIMED = {"BUILD", "CLOTH", "EXPLODE", "FLUID", "SOFT_BODY", "WAVE"}
_CACHES = {"MESH_CACHE", "MESH_SEQUENCE_CACHE"}
_TOLERANCE = 1e-4  # of the largest coordinate: well above the rounding of moving transforms
_MOST_INSTANCES = 2000  # that are watched
_REMEDY = "Bake that to shape keys or keyframes, or apply it. To export a still, turn Animations off"


def frozen_motion(scene: Any, objects: Iterable[Any]) -> list[Notice]:
    found, watched, is_timed = [], [], _has_motion()
    for obj in objects:
        if obj.rigid_body and obj.rigid_body.type == "ACTIVE" and not obj.rigid_body.kinematic:
            found.append((obj, "is a rigid body, which no clip can play. Use Object > Rigid Body > Bake to Keyframes"))
        modifiers = [modifier for modifier in obj.modifiers if modifier.type != "ARMATURE"]
        paths = animated_paths(obj) if modifiers else set()
        if moving := listed(modifier.name for modifier in modifiers if _moves(modifier, paths)):
            found.append((obj, f"changes over time through {moving}, which no clip can play. {_REMEDY}"))
        elif any(modifier.type in _CACHES for modifier in modifiers) or (is_timed and (modifiers or _is_curve(obj))):
            watched.append(obj)
    message = f"changes over time by other means than bones and shape keys, which no clip can play. {_REMEDY}"
    found += [(obj, message) for obj in _changing(scene, watched)] if watched else []
    return [Notice("motion-left-out", obj.name_full, why) for obj, why in found]


def _has_motion() -> bool:
    """Whether anything in the file depends on time."""
    data = bpy.data
    driven = any(own.animation_data for own in (*data.objects, *data.node_groups, *data.textures, *data.curves))
    clocked = any(node.bl_idname == "GeometryNodeInputSceneTime" for tree in data.node_groups for node in tree.nodes)
    return bool(data.actions or data.cache_files or driven or clocked)


def _is_curve(obj: Any) -> bool:
    return obj.type in ("CURVE", "SURFACE", "FONT", "META")


def _moves(modifier: Any, paths: set[str]) -> bool:
    """What playing a few frames would miss, or must not start."""
    if any(path.startswith(modifier.path_from_id()) for path in paths):
        return True
    simulated = _simulates(getattr(modifier, "node_group", None))
    emits = modifier.type == "PARTICLE_SYSTEM" and _emits(modifier.particle_system.settings)
    return modifier.show_viewport and (modifier.type in _TIMED or simulated or emits)


def _emits(settings: Any) -> bool:
    """Whether particles that are objects appear or move."""
    is_still = settings.physics_type == "NO" and settings.frame_start == settings.frame_end
    return settings.type == "EMITTER" and settings.render_type in ("OBJECT", "COLLECTION") and not is_still


def _simulates(tree: Any) -> bool:
    nodes = tree.nodes if tree else ()
    return any(node.type == "SIMULATION_OUTPUT" or _simulates(getattr(node, "node_tree", None)) for node in nodes)


def _changing(scene: Any, objects: Sequence[Any]) -> list[Any]:
    """Time reaches a shape through nodes, textures, targets and their parents, so they are played and watched."""
    with scratch_scene(scene) as scratch:
        made: dict[Any, Any] = {}
        still = {obj: unposed(scratch, obj, made) if armature_of(obj) else scratch.copy(obj) for obj in objects}
        for copy in still.values():
            copy.hide_viewport = False
            if copy.type == "MESH":
                copy.show_only_shape_key, copy.active_shape_key_index = True, 0
            for modifier in copy.modifiers:
                modifier.show_viewport &= modifier.type != "PARTICLE_SYSTEM"
        firsts: dict[Any, Floats] = {}
        for depsgraph in map(scratch.evaluate, sampled_frames(scene)):
            instances = _instances(depsgraph)
            for obj, copy in list(still.items()):
                if (evaluated := copy.evaluated_get(depsgraph)).hide_viewport:
                    continue
                shape = np.concatenate([_shape(evaluated), *instances.get(copy, ())], axis=None)
                first = firsts.setdefault(obj, shape)
                tolerance = _TOLERANCE * np.abs(first).max(initial=0)
                if len(shape) != len(first) or (np.abs(shape - first) > tolerance).any():
                    del still[obj]
    return [obj for obj in objects if obj not in still]


def _instances(depsgraph: Any) -> dict[Any, list[Floats]]:
    """By the object whose nodes place them, their matrices in its space."""
    found: dict[Any, list[Floats]] = {}
    for instance in islice((own for own in depsgraph.object_instances if own.is_instance), _MOST_INSTANCES):
        if (parent := instance.parent).modifiers:
            matrix = parent.matrix_world.inverted_safe() @ instance.matrix_world
            found.setdefault(parent.original, []).append(np.array(matrix))
    return found


def _shape(evaluated: Any) -> Floats:
    if not (mesh := evaluated.to_mesh()):
        return np.empty(0)
    uvs = (read(layer.uv, "vector", np.float32, 2) for layer in mesh.uv_layers)
    shape = np.concatenate([read_positions(mesh), *uvs], axis=None)
    evaluated.to_mesh_clear()
    return shape
