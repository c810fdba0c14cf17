"""What can move what, among objects and their meshes, shape keys and armatures."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any

import bpy

from ..rigs import armature_of

_KINDS: Any = {"OBJECT", "MESH", "KEY", "ARMATURE"}


class Relations:
    @cached_property
    def _users(self) -> dict[Any, set[Any]]:
        return bpy.data.user_map(key_types=_KINDS, value_types=_KINDS)

    @cached_property
    def _used(self) -> dict[Any, set[Any]]:
        used = defaultdict(set)
        for block, users in self._users.items():
            for user in users:
                used[user].add(block)
        return used

    def needed(self, blocks: Iterable[Any]) -> set[Any]:
        """These, and all that Blender evaluates for them."""
        return _closure(blocks, lambda block: self._used.get(block, ()))

    def users_of_keys(self, keys: Any) -> list[Any]:
        """The objects whose mesh has these shape keys."""
        return [user for user in self._users[keys.user] if is_object(user) and user.data == keys.user]

    def following(self, blocks: Iterable[Any], players: Collection[Any] = ()) -> set[Any]:
        """These, and all that they move. Objects among `players` have clips of their own, and are only carried."""

        def followers(block: Any) -> Iterable[Any]:
            users = self._users.get(block, ())
            if not is_object(block):
                return users
            return (user for user in users if not (is_object(user) and user in players) or block in _carriers(user))

        return _closure(blocks, followers)


def with_carriers(objects: Iterable[Any]) -> set[Any]:
    """These, their ancestors, and the armatures that deform any of them."""
    return _closure(objects, _carriers)


def is_object(block: Any) -> bool:
    return isinstance(block, bpy.types.Object)


def keys_of(obj: Any) -> Any:
    return obj.data.shape_keys if obj.type == "MESH" else None


def _carriers(obj: Any) -> list[Any]:
    return [carrier for carrier in (obj.parent, armature_of(obj)) if carrier]


def _closure(blocks: Iterable[Any], linked: Callable[[Any], Iterable[Any]]) -> set[Any]:
    found, waiting = set(), list(blocks)
    while waiting:
        if (block := waiting.pop()) not in found:
            found.add(block)
            waiting += linked(block)
    return found


def by_name(objects: Iterable[Any]) -> list[Any]:
    return sorted(objects, key=lambda obj: obj.name_full)


def constraints_of(obj: Any) -> list[Any]:
    """Its bones' too."""
    return [constraint for owner in (obj, *(obj.pose.bones if obj.pose else ())) for constraint in owner.constraints]
