"""A temporary scene, in which objects can be evaluated at other frames without the user's scene noticing."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bmesh
import bpy

_INHERITED = ("fps", "fps_base", "use_simplify", "simplify_subdivision", "frame_map_old", "frame_map_new")


def is_edited(obj: Any) -> bool:
    """Whether its mesh is in Edit Mode, where Blender leaves out its armature, its shape keys and some modifiers."""
    return bool(obj.type == "MESH" and obj.data.is_editmode)


def copied_data(obj: Any) -> Any:
    """As it would be on leaving Edit Mode. A plain copy lacks the edits."""
    data = obj.data.copy()
    if is_edited(obj):
        bmesh.from_edit_mesh(obj.data).to_mesh(data)
    return data


class Scratch:
    def __init__(self, scene: Any) -> None:
        self.scene: Any = bpy.data.scenes.new(".VertPack")
        self.owned: list[Any] = [self.scene]
        for setting in _INHERITED:
            setattr(self.scene.render, setting, getattr(scene.render, setting))

    def link(self, obj: Any) -> Any:
        """Evaluate the user's own object here, and whatever it depends on."""
        if obj not in self.scene.collection.objects.values():
            self.scene.collection.objects.link(obj)
        return obj

    def copy(self, obj: Any) -> Any:
        """A copy that may be changed. It shares the object's data, parent and animation."""
        copy = obj.copy()
        self.owned.append(copy)
        self.scene.collection.objects.link(copy)
        return copy

    def own_data(self, copy: Any) -> None:
        """Give a copied object data of its own."""
        copy.data = copied_data(copy)
        self.owned.append(copy.data)

    def playable(self, obj: Any) -> Any:
        """A skinned object that can be played here: itself, or a copy where it would not be posed or come to harm.

        Physics would be simulated without the user's colliders, straight into the cache that their own scene plays.
        """
        caches = [modifier.point_cache for modifier in obj.modifiers if modifier.type in ("CLOTH", "SOFT_BODY")]
        if not is_edited(obj) and all(cache.is_baked for cache in caches):
            return self.link(obj)
        copy = self.copy(obj)
        if is_edited(obj):
            self.own_data(copy)
        return copy

    def evaluate(self, frame: float) -> Any:
        """The dependency graph at `frame`.

        `view_layer.update()` and `evaluated_depsgraph_get()` would make this graph an active one, which writes
        its poses back into the user's objects. `frame_set` does not.
        """
        self.scene.frame_set(math.floor(frame), subframe=frame % 1)
        return self.scene.view_layers[0].depsgraph


@contextmanager
def scratch_scene(scene: Any) -> Iterator[Scratch]:
    scratch = Scratch(scene)
    try:
        yield scratch
    finally:
        bpy.data.batch_remove(scratch.owned)
