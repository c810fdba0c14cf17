"""Which objects an export holds, and which clips they have."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from ..lookup import depsgraph_of, view_layer_of
from ..scratch import scratch_scene
from .clips import ActionBinding, find_clips, matching
from .copies import Copies
from .relations import Relations, by_name, is_object, keys_of, with_carriers
from .sampling import parent_of
from .timeline import may_move_otherwise
from .tree import instanced_by, shown_in
from .visibility import switches_of, vanishing


class ExportSet:
    """The objects that an export holds, and their clips. It is good until the scene changes."""

    def __init__(self, scene: Any, owners: Iterable[Any], names: Collection[str] | None) -> None:
        """`owners` have geometry. Empties, armatures, cameras and lamps come along if visible, or among `names`."""
        self.scene, self.depsgraph, self.relations = scene, depsgraph_of(scene), Relations()
        view_layer = view_layer_of(scene)
        markers = (
            obj
            for obj in scene.objects
            if obj.type in ("EMPTY", "ARMATURE", "CAMERA", "LIGHT")
            and (obj.visible_get(view_layer=view_layer) if names is None else obj.name_full in names)
        )
        self.owners = by_name({*owners, *markers})
        members, collections = list(self.owners), set()
        for obj in members:  # grows as it goes
            if (collection := instanced_by(obj)) and collection not in collections:
                collections.add(collection)
                members += shown_in(collection)
        self.members = members  # without the objects that only carry them
        self.objects = by_name(with_carriers(members))
        self.vanishing = vanishing(self.objects)
        self.armatures = [obj for obj in self.objects if obj.type == "ARMATURE"]

    @cached_property
    def clips(self) -> dict[str, list[ActionBinding]]:
        led = [obj for obj in self.objects if obj.pose or obj.constraints or obj.animation_data or keys_of(obj)]
        objects = by_name(filter(is_object, self.relations.needed(led))) if led else []
        return find_clips([*objects, *filter(None, map(keys_of, objects))], self.armatures)

    @cached_property
    def otherwise_moved(self) -> list[Any]:
        """The objects that the scene may move otherwise than any action does."""
        return [obj for obj in self.objects if may_move_otherwise(obj)]

    @cached_property
    def scene_clip(self) -> str:
        """The name of the clip that holds the scene as it plays."""
        name = "Scene"
        while name in self.clips:
            name += "_"
        return name

    @property
    def clip_names(self) -> list[str]:
        """The scene's own clip is among them if it may be needed."""
        return [*self.clips, self.scene_clip] if self.otherwise_moved else list(self.clips)

    @contextmanager
    def copies(self, players: Iterable[Any], unposed: bool) -> Iterator[Copies]:
        """Of the armatures, these `players`, and all that they move."""
        players = {*self.armatures, *players}
        followers = self.relations.following(players).intersection(self.objects)
        with scratch_scene(self.scene) as scratch:
            yield Copies(scratch, self.depsgraph, self.relations, with_carriers(followers) | players, unposed)
        depsgraph_of(self.scene)  # removing a scratch scene makes Blender rebuild it

    @cached_property
    def players(self) -> set[Any]:
        return {binding.player for bindings in self.clips.values() for binding in bindings}

    @cached_property
    def riders(self) -> set[Any]:
        """The objects that only go where their parents do. Nothing else needs them, so Blender can be spared them."""
        # Blender moves a hidden object only for the sake of a child.
        hiding = {own.player for clip in self.clips.values() for own in clip if own.curves.find("hide_viewport")}
        hiding.update(filter(switches_of, self.objects))
        riding = {obj for obj in self.objects if _rides(obj) and obj.parent not in hiding} - self.players
        return riding - self.relations.needed(set(self.objects) - riding)


def _rides(obj: Any) -> bool:
    """Whether it keeps its place on a parent."""
    parent = parent_of(obj)
    if not parent or obj.animation_data or obj.pose or obj.rigid_body or keys_of(obj) or may_move_otherwise(obj):
        return False
    return not (parent[1] and obj.parent.data.bones[parent[1]].use_relative_parent)


def clip_choices(scene: Any, names: Collection[str] | None, patterns: Sequence[str] = ()) -> dict[str, bool]:
    """The clips of the objects with these `names`, or of all, and whether the `patterns` choose each."""
    shown = (obj for obj in scene.objects if obj.visible_get(view_layer=view_layer_of(scene)))
    clips = ExportSet(scene, (obj for obj in shown if names is None or obj.name_full in names), names).clip_names
    chosen = {name for pattern in patterns for name in matching(clips, pattern)} if patterns else clips
    return {name: name in chosen for name in clips}
