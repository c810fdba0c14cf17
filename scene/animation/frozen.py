"""What changes an object over time in a way that glTF, with its nodes, bones and morph weights, cannot play."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...model.arrays import Floats
from ...model.messages import Notice, listed
from ..bulk import read, read_positions
from ..copies import unposed
from ..rigs import armature_of
from ..scratch import scratch_scene
from .actions import animated_paths, has_clips
from .poses import sampled_frames

_TIMED = {"BUILD", "CLOTH", "EXPLODE", "FLUID", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "OCEAN", "SOFT_BODY", "WAVE"}
_TOLERANCE = 1e-4  # of the largest coordinate: well above the rounding of moving transforms


def frozen_motion(scene: Any, objects: Iterable[Any]) -> list[Notice]:
    found, watched = [], []
    for obj in objects:
        paths = animated_paths(obj)
        if paths & {"hide_viewport", "hide_render"}:
            found.append((obj, "has animated visibility, but is shown throughout"))
        if obj.rigid_body and obj.rigid_body.type == "ACTIVE" and not obj.rigid_body.kinematic:
            found.append((obj, "is a rigid body, which moves in no clip until it is baked to keyframes"))
        modifiers = [modifier for modifier in obj.modifiers if modifier.type != "ARMATURE"]
        if moving := listed(modifier.name for modifier in modifiers if _moves(modifier, paths)):
            found.append((obj, f"no clip can play these modifiers, so they are applied at the current frame: {moving}"))
        elif modifiers or obj.type != "MESH":
            watched.append(obj)
    message = "changes shape over time by other means than bones and shape keys, so its current shape is written"
    found += [(obj, message) for obj in _changing(scene, watched)]
    return [Notice("motion-left-out", obj.name_full, why) for obj, why in found]


def _moves(modifier: Any, paths: set[str]) -> bool:
    """What playing a few frames would miss, or must not start."""
    if any(path.startswith(modifier.path_from_id()) for path in paths):
        return True
    led = has_clips(getattr(modifier, "object", None))
    simulated = _simulates(getattr(modifier, "node_group", None))
    return modifier.show_viewport and (modifier.type in _TIMED or led or simulated)


def _simulates(tree: Any) -> bool:
    nodes = tree.nodes if tree else ()
    return any(node.type == "SIMULATION_OUTPUT" or _simulates(getattr(node, "node_tree", None)) for node in nodes)


def _changing(scene: Any, objects: Sequence[Any]) -> list[Any]:
    """Time reaches a shape through nodes, textures, targets and their parents, so they are played and watched."""
    with scratch_scene(scene) as scratch:
        made: dict[Any, Any] = {}
        still = {obj: unposed(scratch, obj, made) if armature_of(obj) else scratch.copy(obj) for obj in objects}
        for copy in still.values():
            copy.show_only_shape_key, copy.active_shape_key_index = True, 0
            for modifier in copy.modifiers:
                modifier.show_viewport &= modifier.type != "PARTICLE_SYSTEM"
        firsts: dict[Any, Floats] = {}
        for depsgraph in map(scratch.evaluate, sampled_frames(scene)):
            for obj, copy in list(still.items()):
                first = firsts.setdefault(obj, shape := _shape(copy.evaluated_get(depsgraph)))
                tolerance = _TOLERANCE * np.abs(first).max(initial=0)
                if len(shape) != len(first) or (np.abs(shape - first) > tolerance).any():
                    del still[obj]
    return [obj for obj in objects if obj not in still]


def _shape(evaluated: Any) -> Floats:
    if not (mesh := evaluated.to_mesh()):
        return np.empty(0)
    uvs = (read(layer.uv, "vector", np.float32, 2) for layer in mesh.uv_layers)
    shape = np.concatenate([read_positions(mesh), *uvs], axis=None)
    evaluated.to_mesh_clear()
    return shape
