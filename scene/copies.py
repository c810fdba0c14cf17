"""Copying a character: an armature with all that it deforms, carries and follows, or one mesh without its pose."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import bpy

from .rigs import armature_of
from .scratch import Scratch, copied_data, is_edited


def belongings(armature: Any, shown: Collection[Any]) -> list[Any]:
    """The armature, those of `shown` that it deforms or carries, and the helpers that any of them point at."""
    carried = set(armature.children_recursive)
    skinned = [obj for obj in bpy.data.objects if armature_of(obj) == armature]
    carried.update(skinned, *(obj.children_recursive for obj in skinned))
    # An instanced character that only appears later has nothing in `shown`.
    drawn = set(shown) if any(obj in skinned for obj in shown) else carried
    members = [armature, *sorted(carried & drawn, key=lambda obj: obj.name_full)]
    for member in members:  # grows as it goes
        helpers = [getattr(holder, name) for holder, name in _pointers(member)]
        for helper in [*helpers, *({member.parent} & carried)]:
            if helper not in members and helper.type not in ("CAMERA", "LIGHT"):
                members.append(helper)
    return members


def copy_together(members: Sequence[Any], suffix: str) -> dict[Any, Any]:
    """Each original's copy. Copies point at one another, and share data unless a member drives that data."""
    copies = {member: member.copy() for member in members}
    for member, copy in copies.items():
        copy.name = member.name + suffix
        if member.parent in copies:
            # Setting the parent resets the other two.
            copy.parent, copy.parent_type = copies[member.parent], member.parent_type
            copy.matrix_parent_inverse = member.matrix_parent_inverse
        if any(target.id in copies for target in _data_targets(copy)):
            copy.data = copied_data(copy)
        for holder, name in [*_pointers(copy), *((target, "id") for target in _data_targets(copy))]:
            if getattr(holder, name) in copies:
                setattr(holder, name, copies[getattr(holder, name)])
    return copies


def unposed(scratch: Scratch, obj: Any, copies: dict[Any, Any]) -> Any:
    """A copy in bind pose. It stands where `obj` does, since modifiers work relative to other objects."""
    if obj not in copies:
        copy = copies[obj] = scratch.copy(obj)
        if is_edited(obj):
            scratch.own_data(copy)
        copy.animation_data_clear()
        copy.hide_viewport = False
        if obj.parent_type == "ARMATURE":
            copy.parent_type, copy.matrix_parent_inverse = "OBJECT", obj.matrix_parent_inverse
        for modifier in copy.modifiers:
            modifier.show_viewport &= modifier.type != "ARMATURE"
        # Clothes that are wrapped to a body, or take its normals, must find it in bind pose too.
        for modifier, name in _object_properties(m for m in copy.modifiers if m.show_viewport):
            if armature_of(target := getattr(modifier, name)):
                setattr(modifier, name, unposed(scratch, target, copies))
    return copies[obj]


def _pointers(obj: Any) -> Iterator[tuple[Any, str]]:
    """Every property of its constraints, modifiers and drivers that holds an object."""
    bones = obj.pose.bones if obj.pose else ()
    constraints = [constraint for owner in (obj, *bones) for constraint in owner.constraints]
    targets = [target for constraint in constraints for target in getattr(constraint, "targets", ())]
    return _object_properties((*constraints, *targets, *obj.modifiers, *_driver_targets(obj)))


def _object_properties(holders: Iterable[Any]) -> Iterator[tuple[Any, str]]:
    for holder in holders:
        for declared in holder.bl_rna.properties:
            name = declared.identifier
            if declared.type == "POINTER" and isinstance(getattr(holder, name), bpy.types.Object):
                yield holder, name


def _data_targets(obj: Any) -> list[Any]:
    return [*_driver_targets(obj.data), *_driver_targets(getattr(obj.data, "shape_keys", None))]


def _driver_targets(block: Any) -> list[Any]:
    curves = block.animation_data.drivers if block and block.animation_data else ()
    return [target for curve in curves for variable in curve.driver.variables for target in variable.targets]
