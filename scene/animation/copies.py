"""Copies of the user's objects, on which one clip plays at a time while all else stands still."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from ..bulk import read
from ..copies import copy_together
from ..read.morphs import has_animated_keys
from ..scratch import Scratch, copied_data, is_edited
from .clips import ActionBinding, active_binding
from .relations import Relations, is_object, keys_of, with_carriers

_TRANSFORM = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
_DELTAS = ("delta_location", "delta_rotation_quaternion", "delta_rotation_euler", "delta_scale")
_BONE_AT_REST = dict(zip(_TRANSFORM, [(0, 0, 0), (1, 0, 0, 0), (0, 0, 0), (0, 0, 1, 0), (1, 1, 1)], strict=True))
_SIMULATED = {"CLOTH", "COLLISION", "DYNAMIC_PAINT", "EXPLODE", "FLUID", "PARTICLE_SYSTEM", "SOFT_BODY"}


class Copies:
    def __init__(self, scratch: Scratch, depsgraph: Any, relations: Relations, objects: Iterable[Any]) -> None:
        """Evaluating an original at other frames would move it, so all that `objects` depend on is copied too."""
        self.scratch, self._relations = scratch, relations
        members = sorted(filter(is_object, relations.needed(objects)), key=lambda obj: obj.name_full)
        self.of = copy_together(members, "")  # by original: objects, and their shape keys and armatures
        scratch.owned += self.of.values()
        for original in members:
            self._own_data(original)
        for original in members:
            self._hold_still(original, depsgraph)
        # Constraints and vertex parents can depend on a mesh's shape. Any other bindings time for nothing.
        self._shaped = {getattr(constraint, "target", None) for obj in members for constraint in _constraints(obj)}
        self._shaped |= {obj.parent for obj in members if obj.parent_type.startswith("VERTEX")}
        self._playing: list[Any] = []

    def show(self, objects: Sequence[Any], deformed: bool = False) -> None:
        """Have the scratch scene hold these, in this order. Their modifiers work if they are to be `deformed`."""
        linked = self.scratch.scene.collection.objects
        if linked.values() == [self.of[obj] for obj in objects]:
            return
        for copy in linked.values():
            linked.unlink(copy)
        for obj in objects:
            linked.link(self.of[obj])
            for own, copied in zip(obj.modifiers, self.of[obj].modifiers, strict=True):
                copied.show_viewport = own.show_viewport and own.type not in _SIMULATED
                copied.show_viewport &= deformed or obj in self._shaped

    def play(self, bindings: Sequence[ActionBinding], players: Collection[Any]) -> set[Any]:
        """Returns the objects that may now move, with their carriers. `players` are all that have any clip.

        What leads the bindings' own players, such as the target of a constraint, plays as in the viewport.
        """
        own = {binding.player for binding in bindings}
        users_of_keys = [obj for keys in own if not is_object(keys) for obj in self._relations.users_of_keys(keys)]
        carriers = with_carriers([*filter(is_object, own), *users_of_keys])
        leaders = self._relations.needed(own) - own - carriers
        leading = [binding for leader in filter(is_object, leaders) if (binding := active_binding(leader))]
        moved = {*filter(is_object, self._relations.following(own, players)), *(binding.player for binding in leading)}

        for animation in self._playing:
            animation.action = None
            animation.id_data.update_tag()  # or the evaluated copy keeps the last values played
        self._playing = []
        for binding in (*bindings, *leading):
            for copy in self._copies(binding.player):
                self._playing.append(animation := copy.animation_data_create())
                animation.action = binding.action
                if binding.slot:
                    animation.action_slot = binding.slot
        shown = with_carriers(moved)
        for obj in (obj for obj in shown | leaders if is_object(obj) and obj.type == "ARMATURE" and obj in self.of):
            self.of[obj].data.pose_position = "POSE" if obj in moved or obj not in shown else "REST"
        return shown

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
        """As it is at the current frame, but with its bones at rest."""
        copy, shown = self.of[original], original.evaluated_get(depsgraph)
        copy.hide_viewport, copy.instance_type = False, "NONE"
        for block in (copy, keys_of(copy), copy.pose and copy.data):
            if animation := block and block.animation_data:
                animation.use_tweak_mode = False
                animation.action, animation.use_nla = None, False
                animation.action_influence, animation.action_blend_type = 1, "REPLACE"
                for target in (t for curve in animation.drivers for v in curve.driver.variables for t in v.targets):
                    if target.id in self.of:
                        target.id = self.of[target.id]
        for name in (*_TRANSFORM, *_DELTAS):
            setattr(copy, name, getattr(shown, name))
        if original.rigid_body:  # a copy knows nothing of physics
            copy.matrix_world = shown.matrix_world
        if keys := keys_of(original):
            values = read(keys.evaluated_get(depsgraph).key_blocks, "value", np.float32)
            keys_of(copy).key_blocks.foreach_set("value", values)
            keys_of(copy).eval_time = keys.evaluated_get(depsgraph).eval_time
            copy.show_only_shape_key &= not has_animated_keys(original)  # the pin would hide their clips
        if copy.pose:
            copy.data.pose_position = "REST"
            for name, value in _BONE_AT_REST.items():
                copy.pose.bones.foreach_set(name, value * len(copy.pose.bones))


def _constraints(obj: Any) -> list[Any]:
    return [constraint for owner in (obj, *(obj.pose.bones if obj.pose else ())) for constraint in owner.constraints]
