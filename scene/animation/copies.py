"""Copies of the user's objects, on which one clip plays at a time while all else stands still."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..bulk import read
from ..copies import copy_together
from ..read.morphs import has_animated_keys
from ..scratch import Scratch, copied_data, is_edited
from .actions import SlotAction, bone_paths, playing
from .clips import ActionBinding, active_binding
from .relations import Relations, constraints_of, is_object, keys_of, with_carriers
from .visibility import switches_of

_TRANSFORM = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
_DELTAS = ("delta_location", "delta_rotation_quaternion", "delta_rotation_euler", "delta_scale")
_BONE_AT_REST = dict(zip(_TRANSFORM, [(0, 0, 0), (1, 0, 0, 0), (0, 0, 0), (0, 0, 1, 0), (1, 1, 1)], strict=True))
_PLAYED = ("action", "action_slot", "use_nla", "action_influence", "action_blend_type")
_SIMULATED = {"CLOTH", "COLLISION", "DYNAMIC_PAINT", "EXPLODE", "FLUID", "PARTICLE_SYSTEM", "SOFT_BODY"}


class Playing(NamedTuple):
    objects: set[Any]  # that may now move, with their carriers
    leading: list[ActionBinding]  # what plays beside the clip's own actions


class Copies:
    def __init__(
        self, scratch: Scratch, depsgraph: Any, relations: Relations, objects: Iterable[Any], unposed: bool
    ) -> None:
        """Evaluating an original at other frames would move it, so all that `objects` depend on is copied too.

        If `unposed`, the bones that the scene animates are at rest until something plays them.
        """
        self.scratch, self._relations, self._unposed = scratch, relations, unposed
        self._of_scene: list[tuple[Any, dict[str, Any]]] = []  # animation data, and how the scene has it
        members = sorted(filter(is_object, relations.needed(objects)), key=lambda obj: obj.name_full)
        self.of = copy_together(members, "")  # by original: objects, and their shape keys and armatures
        scratch.owned += self.of.values()
        for original in members:
            self._own_data(original)
        for original in members:
            self._hold_still(original, depsgraph)
        # Constraints and vertex parents can depend on a mesh's shape. Any other takes time for nothing.
        self._shaped = {getattr(constraint, "target", None) for obj in members for constraint in constraints_of(obj)}
        self._shaped |= {obj.parent for obj in members if obj.parent_type.startswith("VERTEX")}
        self._skeletons = [own for own in self.of if isinstance(own, bpy.types.Armature)]
        self._playing: list[Any] = []
        self._shown: tuple[Sequence[Any], bool] = [], False

    def show(self, objects: Sequence[Any], deformed: bool = False) -> None:
        """Have the scratch scene hold these. Their modifiers work if they are to be `deformed`."""
        linked = self.scratch.scene.collection.objects
        if self._shown == (objects, deformed):
            return
        self._shown = objects, deformed
        for copy in linked.values():
            linked.unlink(copy)
        for obj in objects:
            linked.link(self.of[obj])
            for own, copied in zip(obj.modifiers, self.of[obj].modifiers, strict=True):
                copied.show_viewport = own.show_viewport and own.type not in _SIMULATED
                copied.show_viewport &= deformed or obj in self._shaped

    def play(self, bindings: Sequence[ActionBinding], players: Collection[Any]) -> Playing:
        """`players` are all that have any clip.

        What leads the bindings' own players, such as the target of a constraint, plays as in the viewport.
        """
        own = {binding.player for binding in bindings}
        users_of_keys = [obj for keys in own if not is_object(keys) for obj in self._relations.users_of_keys(keys)]
        carriers = with_carriers([*filter(is_object, own), *users_of_keys])
        leaders = self._relations.needed(own) - own - carriers
        leading = [binding for leader in filter(is_object, leaders) if (binding := active_binding(leader))]
        driven = {block for block in self._relations.needed(own) if is_object(block) and _has_drivers(block)}
        movers = own | driven | {binding.player for binding in leading}
        moved = filter(is_object, self._relations.following(movers, players))

        self._stop()
        for binding in (*bindings, *leading):
            for copy in self._copies(binding.player):
                self._playing.append(animation := copy.animation_data_create())
                animation.action = binding.action
                if binding.slot:
                    animation.action_slot = binding.slot
        for obj in (obj for obj in own if is_object(obj) and obj.pose):
            self.of[obj].data.pose_position = "POSE"
        return Playing(with_carriers(moved), leading)

    def play_scene(self) -> None:
        """Everything plays as it does in the user's scene."""
        self._stop()
        for animation, values in self._of_scene:
            self._playing.append(animation)
            for name, value in values.items():
                setattr(animation, name, value)

    def _stop(self) -> None:
        for animation in self._playing:
            _silence(animation)
            animation.id_data.update_tag()  # or the evaluated copy keeps the last values played
        self._playing = []
        for original in self._skeletons:
            if self.of[original].pose_position != original.pose_position:
                self.of[original].pose_position = original.pose_position

    def _copies(self, player: Any) -> list[Any]:
        if is_object(player):
            return [self.of[player]]
        return [keys_of(self.of[obj]) for obj in self._relations.users_of_keys(player) if obj in self.of]

    def _own_data(self, original: Any) -> None:
        copy = self.of[original]
        if copy.data == original.data and (original.pose or keys_of(original) or is_edited(original)):
            copy.data = copied_data(original)
        if copy.data != original.data:
            self.scratch.owned.append(copy.data)
            self.of[original.data] = copy.data
        if keys := keys_of(original):
            self.of[keys] = keys_of(copy)

    def _hold_still(self, original: Any, depsgraph: Any) -> None:
        """As it is at the current frame, but for the bones that are put at rest."""
        copy, shown = self.of[original], original.evaluated_get(depsgraph)
        copy.hide_viewport, copy.instance_type = copy.hide_viewport and "hide_viewport" in switches_of(original), "NONE"
        for block in (copy, keys_of(copy), copy.pose and copy.data):
            if animation := block and block.animation_data:
                animation.use_tweak_mode = False
                played = {name: own for name in _PLAYED if (own := getattr(animation, name, None)) is not None}
                self._of_scene.append((animation, played))
                _silence(animation)
                for target in (t for curve in animation.drivers for v in curve.driver.variables for t in v.targets):
                    if target.id in self.of:
                        target.id = self.of[target.id]
                    elif target.id == depsgraph.scene and target.data_path.startswith("frame_"):
                        target.id = self.scratch.scene
        for name in (*_TRANSFORM, *_DELTAS):
            setattr(copy, name, getattr(shown, name))
        if original.rigid_body:  # a copy knows nothing of physics
            copy.matrix_world = shown.matrix_world
        if keys := keys_of(original):
            values = read(keys.evaluated_get(depsgraph).key_blocks, "value", np.float32)
            keys_of(copy).key_blocks.foreach_set("value", values)
            keys_of(copy).eval_time = keys.evaluated_get(depsgraph).eval_time
            copy.show_only_shape_key &= not has_animated_keys(original)  # the pin would hide their clips
        if copy.pose and original.data.pose_position == "REST":
            for name, value in _BONE_AT_REST.items():
                copy.pose.bones.foreach_set(name, value * len(copy.pose.bones))
        elif copy.pose and self._unposed and original.animation_data:
            bones = bone_paths(original)
            actions = [SlotAction.of(own) for own in playing(original.animation_data) if own.action]
            for owner, _, name in {curve.data_path.rpartition(".") for own in actions for curve in own.curves}:
                if owner in bones and name in _BONE_AT_REST:
                    setattr(copy.pose.bones[bones[owner]], name, _BONE_AT_REST[name])


def _has_drivers(obj: Any) -> bool:
    return bool(obj.animation_data and obj.animation_data.drivers)


def _silence(animation: Any) -> None:
    """Its drivers go on."""
    animation.action, animation.use_nla = None, False
    animation.action_influence, animation.action_blend_type = 1, "REPLACE"
