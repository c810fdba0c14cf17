"""Recording poses frame by frame in a scratch scene, without deforming any mesh that need not be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....model.arrays import Bools, Floats
from ....model.messages import InputError
from ...bulk import read
from ...rigs import armature_of
from ...scratch import Scratch

MOST_POSES = 50_000_000  # bones times frames: 2.4 GB of palettes, and 24 times the reference party
_LEAST_BONES = 8  # what a group costs besides its palette
_RESHAPING = {"BUILD", "NODES", "MESH_SEQUENCE_CACHE"}


@dataclass(eq=False)
class Recording:
    """One skinned object in one place. Matrices are in Blender's units."""

    owner: str  # itself, or its instancer
    source: str
    placement: tuple[int, ...]  # Blender's persistent id of the instance, innermost first
    visible: Bools  # (F,)
    reshaped: Bools  # (F,)
    matrices: Floats  # (F, 3, 4, 4) as drawn, of the object itself and of its armature
    shape: object = None  # in the last frame
    _last: tuple[Any, ...] = ()
    _last_frame: int = 0

    def place(self, frame: int, matrices: tuple[Any, ...]) -> None:
        self.visible[frame] = True
        if matrices == self._last:  # comparing Blender's matrices is far cheaper than converting them
            self.matrices[frame] = self.matrices[self._last_frame]
        else:
            self.matrices[frame] = [[row[:] for row in matrix] for matrix in matrices]
            self._last, self._last_frame = tuple(matrix.copy() for matrix in matrices), frame


class _Source(NamedTuple):
    """What is known of an object in the scratch scene."""

    name: str  # of the skinned object that it is, or stands in for
    armature: Any
    played: Any  # that armature, or its copy without poses
    reshapes: bool
    is_still: bool  # neither it nor its armature can move or hide, and its poses are known: one frame says it all


class Recorder:
    def __init__(
        self, scratch: Scratch, drawn: Mapping[Any, Sequence[Any]], frames: int, known: dict[str, Floats]
    ) -> None:
        """`drawn` gives the skinned objects that each object draws. `known` poses are taken over, and not played."""
        self.tracks: dict[object, Recording] = {}
        self.poses = known  # by armature, (F, J * 16), each matrix column by column
        self._frames, self._bones, self._scratch = frames, 0, scratch
        self._sources: dict[int, _Source] = {}  # by what is evaluated
        self._instancers: set[int] = set()
        self._unposed: dict[Any, Any] = {}
        self._empty = bpy.data.meshes.new(".VertPack")
        scratch.owned.append(self._empty)
        for owner, sources in drawn.items():
            for source in sources:
                evaluated = source
                played = armature = armature_of(source)
                if source != owner:
                    self._instancers.add(scratch.link(owner).session_uid)
                elif not _needs_no_vertices(owner, sources):
                    evaluated = scratch.link(source) if len(sources) > 1 else scratch.playable(source)
                    scratch.link(armature)
                else:
                    played = self._without_poses(armature) if armature.name_full in known else armature
                    evaluated = self._played(source, armature, played)
                is_still = played != armature and _is_still(played) and _is_still(evaluated)
                entry = _Source(source.name_full, armature, played, _may_reshape(source), is_still)
                self._sources[evaluated.session_uid] = entry

    def record(self, depsgraph: Any, frame: int) -> None:
        armatures: dict[Any, Any] = {}
        for instance in depsgraph.object_instances if self._sources else ():
            obj = instance.object
            original = obj.original
            if original.session_uid not in self._sources or obj.type != "MESH" or not instance.show_self:
                continue
            source, armature, played, reshapes, is_still = self._sources[original.session_uid]
            owner, place = source, ()
            if instance.is_instance:
                instancer = instance.parent.original
                if instancer == original or instancer.session_uid not in self._instancers:
                    continue  # geometry that its own nodes instance is not deformed
                owner, place = instancer.name_full, tuple(instance.persistent_id)
                obj = original.evaluated_get(depsgraph)  # the instance's stand-in has the instance's matrix
            track = self.tracks.get((owner, source, place)) or self._start(owner, source, place, armature)
            if played not in armatures:
                evaluated = played.evaluated_get(depsgraph)
                if played == armature:
                    evaluated.pose.bones.foreach_get("matrix", self.poses[armature.name_full][frame])
                armatures[played] = evaluated.matrix_world
            track.place(frame, (instance.matrix_world, obj.matrix_world, armatures[played]))
            if reshapes:
                shape = _shape(obj, depsgraph)
                track.reshaped[frame], track.shape = track.shape not in (None, shape), shape
            if is_still:
                track.visible[frame:], track.matrices[frame:] = True, track.matrices[frame]
                del self._sources[original.session_uid]

    def _without_poses(self, armature: Any) -> Any:
        """A copy that stands where the armature does."""
        if armature not in self._unposed:
            copy = self._unposed[armature] = self._scratch.copy(armature)
            copy.animation_data_clear()
            copy.hide_viewport = False
        return self._unposed[armature]

    def _played(self, source: Any, armature: Any, played: Any) -> Any:
        """Without vertices it costs next to nothing, yet moves, hides and keeps `played` evaluated."""
        copy = self._scratch.copy(source)
        copy.data = self._empty
        for modifier in copy.modifiers:
            if modifier.type != "ARMATURE":
                modifier.show_viewport = False
            elif played == armature:
                modifier.use_bone_envelopes = True  # or only bones that have a vertex group are posed
            else:
                modifier.object = None
        if played != armature and source.parent == armature and source.parent_type in ("OBJECT", "ARMATURE"):
            copy.parent, copy.parent_type, copy.matrix_parent_inverse = played, "OBJECT", source.matrix_parent_inverse
        return copy

    def _start(self, owner: str, source: str, place: tuple[int, ...], armature: Any) -> Recording:
        frames = self._frames
        self._bones += _cost(armature)
        _require_room(frames, self._bones)
        if armature.name_full not in self.poses:
            self.poses[armature.name_full] = np.zeros((frames, len(armature.pose.bones) * 16), np.float32)
        flags = np.zeros((2, frames), bool)
        track = Recording(owner, source, place, flags[0], flags[1], np.zeros((frames, 3, 4, 4), np.float32))
        self.tracks[owner, source, place] = track
        return track


def require_room(drawn: Mapping[Any, Sequence[Any]], frames: int) -> None:
    _require_room(frames, sum(_cost(armature_of(source)) for sources in drawn.values() for source in sources))


def only_posing(drawn: Mapping[Any, Sequence[Any]]) -> list[Any]:
    """The armatures of which a recording needs no more than pose and place: none of their meshes is evaluated."""
    allowed: dict[Any, bool] = {}
    for owner, sources in drawn.items():
        for armature in map(armature_of, sources):
            allowed[armature] = allowed.get(armature, True) and _needs_no_vertices(owner, sources)
    return [armature for armature, is_allowed in allowed.items() if is_allowed]


def _needs_no_vertices(owner: Any, sources: Sequence[Any]) -> bool:
    return list(sources) == [owner] and not _may_reshape(owner)


def _is_still(obj: Any) -> bool:
    if obj.animation_data or obj.constraints or obj.rigid_body:
        return False
    parent = obj.parent
    return not parent or (obj.parent_type == "OBJECT" and parent.type in ("EMPTY", "ARMATURE") and _is_still(parent))


def _require_room(frames: int, bones: int) -> None:
    if frames * bones > MOST_POSES:
        raise InputError(
            f"{frames:,} simulated frames of {bones:,} bones are more than {MOST_POSES:,} poses: "
            "shorten the frame range, lower the rate or simulate fewer avatars"
        )


def _cost(armature: Any) -> int:
    return max(len(armature.pose.bones), _LEAST_BONES)


def _may_reshape(obj: Any) -> bool:
    keys = obj.data.shape_keys
    kinds = {modifier.type for modifier in obj.modifiers} - {"ARMATURE"}
    return bool((keys and keys.animation_data) or kinds & _RESHAPING or (kinds and obj.animation_data))


def _shape(evaluated: Any, depsgraph: Any) -> object:
    """Equal for as long as the shape keys and the number of vertices are."""
    vertices, keys = len(evaluated.data.vertices), evaluated.original.data.shape_keys
    if not keys:
        return vertices
    keys = keys.evaluated_get(depsgraph)
    return vertices, keys.eval_time, read(keys.key_blocks, "value", np.float32).tobytes()
