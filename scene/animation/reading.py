"""Reading a scene's hierarchy and clips, and what Blender shows at a frame of one of them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any

from ...model.animation.hierarchy import Clip, Hierarchy, Source, Track
from ...model.animation.matrices import PATHS
from ...model.arrays import Floats
from ...model.asset import Asset
from ..bulk import read_positions
from ..lookup import depsgraph_of, objects_by_name, view_layer_of
from ..read.properties import custom_properties
from ..scratch import scratch_scene
from .clips import ActionBinding, chosen_clips, find_clips, frames_of, keyed_paths, matching
from .copies import Copies
from .relations import Relations, is_object, keys_of, with_carriers
from .sampling import Member, sample
from .tree import Tree, instanced_by, read_sources, shown_in


class ExportSet:
    """The objects that an export holds, and their clips. It is good until the scene changes."""

    def __init__(self, scene: Any, owners: Iterable[Any], names: Collection[str] | None) -> None:
        """`owners` have geometry. Empties and armatures come along if they are visible, or among `names`."""
        self.scene, self.depsgraph, self.relations = scene, depsgraph_of(scene), Relations()
        view_layer = view_layer_of(scene)
        markers = (
            obj
            for obj in scene.objects
            if obj.type in ("EMPTY", "ARMATURE")
            and (obj.visible_get(view_layer=view_layer) if names is None else obj.name_full in names)
        )
        self.owners = _by_name({*owners, *markers})
        members, collections = list(self.owners), set()
        for obj in members:  # grows as it goes
            if (collection := instanced_by(obj)) and collection not in collections:
                collections.add(collection)
                members += shown_in(collection)
        self.objects = _by_name(with_carriers(members))
        self.armatures = [obj for obj in self.objects if obj.type == "ARMATURE"]

    @cached_property
    def clips(self) -> dict[str, list[ActionBinding]]:
        led = [obj for obj in self.objects if obj.pose or obj.constraints or obj.animation_data or keys_of(obj)]
        objects = _by_name(filter(is_object, self.relations.needed(led))) if led else []
        return find_clips([*objects, *filter(None, map(keys_of, objects))], self.armatures)

    @cached_property
    def players(self) -> set[Any]:
        return {binding.player for bindings in self.clips.values() for binding in bindings}


def clip_choices(scene: Any, names: Collection[str] | None, patterns: Sequence[str] = ()) -> dict[str, bool]:
    """The clips of the objects with these `names`, or of all, and whether the `patterns` choose each."""
    shown = (obj for obj in scene.objects if obj.visible_get(view_layer=view_layer_of(scene)))
    clips = ExportSet(scene, (obj for obj in shown if names is None or obj.name_full in names), names).clips
    chosen = {name for pattern in patterns for name in matching(clips, pattern)} if patterns else clips
    return {name: name in chosen for name in clips}


def read_hierarchy(scene: Any, asset: Asset, names: Collection[str] | None, clips: Sequence[str] | None) -> Hierarchy:
    """With the `clips` of these names or patterns: all if it is empty, and none if it is None."""
    objects = objects_by_name()
    export_set = ExportSet(scene, (objects[part.object] for part in asset.parts), names)
    chosen = {} if clips is None else chosen_clips(export_set.clips, clips)
    frames = {name: frames_of(bindings) for name, bindings in chosen.items()}
    shown = sample(export_set.objects, {obj: obj for obj in export_set.objects}, [export_set.depsgraph])
    sampled = []
    if (
        not export_set.armatures and not chosen
    ):  # removing a scratch scene makes Blender rebuild the user's dependency graph
        sources = read_sources(export_set.objects, shown, shown)
    else:
        with scratch_scene(scene) as scratch:
            copies = _copies_for(scratch, export_set, chosen.values())
            posed = _by_name(
                with_carriers(export_set.relations.following(export_set.armatures).intersection(export_set.objects))
            )
            copies.show(posed)
            at_rest = shown | (sample(posed, copies.of, [scratch.evaluate(scene.frame_float)]) if posed else {})
            sources = read_sources(export_set.objects, at_rest, shown)
            sampled = [_sample_clip(name, chosen[name], frames[name], export_set, copies, sources) for name in chosen]

    tree = Tree(sources, shown)
    for owner in export_set.owners:
        tree.add(owner)
    placements = {part.key: tree.placements(part, objects, asset.metres_per_unit) for part in asset.parts}
    kept = tuple(clip for clip in sampled if clip.tracks)
    return Hierarchy(scene.name, custom_properties(scene), tuple(tree.nodes), placements, kept, asset.metres_per_unit)


@contextmanager
def showing(scene: Any, hierarchy: Hierarchy, names: Collection[str] | None) -> Iterator[Any]:
    """A function from a clip's name, frames of it and objects' names, to their deformed vertices at each frame."""
    with scratch_scene(scene) as scratch:

        @cache
        def prepared() -> tuple[ExportSet, Copies]:
            objects = objects_by_name()
            roots = {node.source.object for node in hierarchy.nodes if node.space < 0}
            export_set = ExportSet(scene, (objects[name] for name in roots if name), names)
            return export_set, _copies_for(
                scratch, export_set, (export_set.clips[clip.name] for clip in hierarchy.clips)
            )

        def show(clip: str, frames: Sequence[float], wanted: Collection[str]) -> Iterator[dict[str, Floats]]:
            export_set, copies = prepared()
            shown = _by_name(
                obj for obj in copies.play(export_set.clips[clip], export_set.players) if obj.name_full in wanted
            )
            copies.show(shown, deformed=True)
            for depsgraph in map(scratch.evaluate, frames):
                yield {obj.name_full: read_positions(copies.of[obj].evaluated_get(depsgraph).data) for obj in shown}

        yield show


def _copies_for(scratch: Any, export_set: ExportSet, clips: Iterable[Sequence[ActionBinding]]) -> Copies:
    players = {*export_set.armatures, *(binding.player for bindings in clips for binding in bindings)}
    followers = export_set.relations.following(players).intersection(export_set.objects)
    return Copies(scratch, export_set.depsgraph, export_set.relations, followers | players)


def _sample_clip(
    name: str,
    bindings: Sequence[ActionBinding],
    frames: Floats,
    export_set: ExportSet,
    copies: Copies,
    sources: Mapping[Member, Source],
) -> Clip:
    objects = _by_name(obj for obj in copies.play(bindings, export_set.players) if (obj, None) in sources)
    copies.show(objects)
    samples = sample(objects, copies.of, map(copies.scratch.evaluate, frames.tolist())) if objects else {}

    keyed: dict[Member, dict[str, bool]] = {member: {} for member in samples}
    for binding in bindings:
        for obj in (
            [binding.player] if is_object(binding.player) else export_set.relations.users_of_keys(binding.player)
        ):
            bones = {bone.path_from_id(): bone.name for bone in obj.pose.bones} if obj.pose else {}
            paths = {
                (bones.get(owner), path): jumps
                for (owner, path), jumps in keyed_paths(binding).items()
                if not owner or owner in bones
            }
            if any(bone for bone, _ in paths):  # then a bone that it leaves alone returns to rest
                paths = {(bone, path): False for bone in bones.values() for path in PATHS} | paths
            for (bone, path), jumps in paths.items():
                keyed.get((obj, bone), {})[path] = jumps
    tracks = {
        sources[member]: Track(*samples[member], frozenset(paths), frozenset(filter(paths.__getitem__, paths)))
        for member, paths in keyed.items()
    }
    render = export_set.scene.render
    seconds = (frames - min(frames[0], 0)) * render.fps_base / render.fps
    return Clip(name, frames, seconds, tracks, custom_properties(*(binding.action for binding in bindings)))


def _by_name(objects: Iterable[Any]) -> list[Any]:
    return sorted(objects, key=lambda obj: obj.name_full)
