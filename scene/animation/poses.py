"""Meshes as Blender itself deforms them: in the pose on show, over the scene's range, and in clips."""

import heapq
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ...model.animation.clips import Clip, Moment
from ...model.animation.skin import Pose, Rig
from ...model.arrays import Floats, length
from ...model.asset import Part
from ...model.job import Job, Progress
from ...model.mesh import Mesh
from ..bulk import read_positions
from ..lookup import depsgraph_of, objects_by_name
from ..read.key_weights import read_weights
from ..rigs import armature_of, nonlinear_causes, read_palette
from ..scratch import is_edited, scratch_scene
from .copies import Copies

SAMPLED_FRAMES = 8
_CLIP_FRAMES = 4  # of each clip, at which Blender deforms the meshes
_KEPT = 4  # of all those poses, for each mesh


def sample_poses(scene: Any, rigs: Sequence[Rig], frames: Sequence[float] = ()) -> Job[dict[str, list[Pose]]]:
    """By object name: the pose on show, which may not be keyed, then those at these `frames` of the scene."""
    poses: dict[str, list[Pose]] = {rig.object: [] for rig in rigs}
    if not rigs:
        return poses
    yield Progress("Sampling poses", 0, 1)
    objects = objects_by_name()

    def sample(depsgraph: Any, frame: float, played: Mapping[Rig, Any]) -> None:
        for rig, obj in played.items():
            armature = objects[rig.armature]
            # Blender leaves what is hidden alone.
            if not obj.evaluated_get(depsgraph).hide_viewport and _is_deformed(obj, armature):
                poses[rig.object].append(_read_pose(depsgraph, Moment(None, frame), obj, rig, armature))

    sample(depsgraph_of(scene), scene.frame_float, {rig: objects[rig.object] for rig in rigs})
    if frames or not all(poses.values()):
        with scratch_scene(scene) as scratch:
            played = {rig: scratch.playable(objects[rig.object]) for rig in rigs}
            if unposed := {rig: obj for rig, obj in played.items() if not poses[rig.object]}:
                sample(scratch.evaluate(scene.frame_float), scene.frame_float, unposed)
            for frame in frames:
                sample(scratch.evaluate(frame), frame, played)
    return poses


class ClipPoses:
    """Of a few frames of each clip, it keeps those where Blender's mesh is furthest from what an engine would make."""

    def __init__(self, parts: Iterable[Part]) -> None:
        objects = objects_by_name()
        self._parts = {part.deformed_object: part for part in parts if _may_depart(part, objects[part.deformed_object])}
        self._kept: dict[str, list[tuple[float, Pose]]] = {}

    def sample(self, clip: Clip, objects: Sequence[Any], copies: Copies) -> None:
        """The clip is playing on the `copies`, and moves these `objects`."""
        if not (shown := [obj for obj in objects if obj.name_full in self._parts]):
            return
        copies.show(shown, deformed=True)
        indices = np.unique(np.linspace(0, len(clip.frames) - 1, _CLIP_FRAMES).round().astype(int))
        for frame in clip.frames[indices].tolist():
            depsgraph = copies.scratch.evaluate(frame)
            for obj in shown:
                part, kept = self._parts[obj.name_full], self._kept.setdefault(obj.name_full, [])
                armature = copies.of.get(armature_of(obj))
                pose = _read_pose(depsgraph, Moment(clip.name, frame), copies.of[obj], part.rig, armature)
                kept.append((departure(part.morphed or part.mesh, pose), pose))
                kept[:] = heapq.nlargest(_KEPT, kept, key=lambda pair: pair[0])

    @property
    def by_object(self) -> dict[str, list[Pose]]:
        return {name: [pose for _, pose in kept] for name, kept in self._kept.items()}


def departure(mesh: Mesh, pose: Pose, linear: Floats | None = None) -> float:
    """How far Blender's mesh is from linear morphing and skinning: infinite if it has other vertices."""
    if len(pose.positions) != mesh.blender_vertex_count:
        return math.inf
    gaps = mesh.posed(pose.palette, pose.weights) - pose.positions[mesh.blender_vertices]
    return float(length(gaps if linear is None else gaps @ linear.T).max())


def _may_depart(part: Part, obj: Any) -> bool:
    """A plain skin on the child of its armature cannot, and Blender takes long to deform it."""
    if part.scattered or not (part.rig or part.morphed):
        return False
    return bool(part.morphed) or not _is_fixed_to(obj, armature_of(obj)) or any(nonlinear_causes(obj))


def _is_fixed_to(obj: Any, armature: Any) -> bool:
    """As its child, or under empties that do not move, such as the group of its LODs."""
    if not obj.parent or obj.parent_type == "BONE" or obj.animation_data or obj.constraints:
        return False
    return bool(obj.parent == armature or (obj.parent.type == "EMPTY" and _is_fixed_to(obj.parent, armature)))


def _read_pose(depsgraph: Any, moment: Moment, obj: Any, rig: Rig | None, armature: Any) -> Pose:
    evaluated = obj.evaluated_get(depsgraph)
    positions = read_positions(evaluated.to_mesh())
    evaluated.to_mesh_clear()
    palette = read_palette(rig, evaluated, armature.evaluated_get(depsgraph)) if rig else None
    return Pose(moment, palette, positions, read_weights(obj, depsgraph))


def sampled_frames(scene: Any) -> list[float]:
    return np.unique(np.linspace(scene.frame_start, scene.frame_end, SAMPLED_FRAMES).round()).tolist()


def _is_deformed(obj: Any, armature: Any) -> bool:
    """Edit Mode, of either of the two, shows the mesh in bind pose."""
    return not (armature.data.is_editmode or is_edited(obj))
