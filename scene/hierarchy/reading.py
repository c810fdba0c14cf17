"""Reading a scene's hierarchy and clips, and what Blender shows at a frame of one of them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any

from ...model.arrays import Floats
from ...model.hierarchy import Clip, Hierarchy, Source, Track
from ...model.stage import Stage
from ...model.transforms import PATHS
from ..bulk import read_positions
from ..lookup import depsgraph_of, objects_by_name, view_layer_of
from ..scratch import scratch_scene
from .actions import Take, chosen_clips, find_clips, frames_of, keyed_paths, matching
from .properties import custom_properties
from .relations import Relations, is_object, keys_of, with_carriers
from .sampling import Member, sample
from .stand_ins import StandIns
from .tree import Tree, instanced_by, read_sources, shown_in


class Cast:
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
    def clips(self) -> dict[str, list[Take]]:
        led = [obj for obj in self.objects if obj.pose or obj.constraints or obj.animation_data or keys_of(obj)]
        objects = _by_name(filter(is_object, self.relations.needed(led))) if led else []
        return find_clips([*objects, *filter(None, map(keys_of, objects))], self.armatures)

    @cached_property
    def players(self) -> set[Any]:
        return {take.player for takes in self.clips.values() for take in takes}


def clip_choices(scene: Any, names: Collection[str] | None, patterns: Sequence[str] = ()) -> dict[str, bool]:
    """The clips of the objects with these `names`, or of all, and whether the `patterns` choose each."""
    shown = (obj for obj in scene.objects if obj.visible_get(view_layer=view_layer_of(scene)))
    clips = Cast(scene, (obj for obj in shown if names is None or obj.name_full in names), names).clips
    chosen = {name for pattern in patterns for name in matching(clips, pattern)} if patterns else clips
    return {name: name in chosen for name in clips}


def read_hierarchy(scene: Any, stage: Stage, names: Collection[str] | None, clips: Sequence[str] | None) -> Hierarchy:
    """With the `clips` of these names or patterns: all if it is empty, and none if it is None."""
    objects = objects_by_name()
    cast = Cast(scene, (objects[part.object] for part in stage.parts), names)
    chosen = {} if clips is None else chosen_clips(cast.clips, clips)
    frames = {name: frames_of(takes) for name, takes in chosen.items()}
    shown = sample(cast.objects, {obj: obj for obj in cast.objects}, [cast.depsgraph])
    sampled = []
    if not cast.armatures and not chosen:  # removing a scratch scene makes Blender rebuild the user's dependency graph
        sources = read_sources(cast.objects, shown, shown)
    else:
        with scratch_scene(scene) as scratch:
            stand_ins = _stand_ins(scratch, cast, chosen.values())
            posed = _by_name(with_carriers(cast.relations.following(cast.armatures).intersection(cast.objects)))
            stand_ins.show(posed)
            at_rest = shown | (sample(posed, stand_ins.of, [scratch.evaluate(scene.frame_float)]) if posed else {})
            sources = read_sources(cast.objects, at_rest, shown)
            sampled = [_sample_clip(name, chosen[name], frames[name], cast, stand_ins, sources) for name in chosen]

    tree = Tree(sources, shown)
    for owner in cast.owners:
        tree.add(owner)
    placements = {part.key: tree.placements(part, objects, stage.metres_per_unit) for part in stage.parts}
    kept = tuple(clip for clip in sampled if clip.tracks)
    return Hierarchy(scene.name, custom_properties(scene), tuple(tree.nodes), placements, kept, stage.metres_per_unit)


@contextmanager
def showing(scene: Any, hierarchy: Hierarchy, names: Collection[str] | None) -> Iterator[Any]:
    """A function from a clip's name, frames of it and objects' names, to their deformed vertices at each frame."""
    with scratch_scene(scene) as scratch:

        @cache
        def prepared() -> tuple[Cast, StandIns]:
            objects = objects_by_name()
            roots = {node.source.object for node in hierarchy.nodes if node.space < 0}
            cast = Cast(scene, (objects[name] for name in roots if name), names)
            return cast, _stand_ins(scratch, cast, (cast.clips[clip.name] for clip in hierarchy.clips))

        def show(clip: str, frames: Sequence[float], wanted: Collection[str]) -> Iterator[dict[str, Floats]]:
            cast, stand_ins = prepared()
            shown = _by_name(obj for obj in stand_ins.play(cast.clips[clip], cast.players) if obj.name_full in wanted)
            stand_ins.show(shown, deformed=True)
            for depsgraph in map(scratch.evaluate, frames):
                yield {obj.name_full: read_positions(stand_ins.of[obj].evaluated_get(depsgraph).data) for obj in shown}

        yield show


def _stand_ins(scratch: Any, cast: Cast, clips: Iterable[Sequence[Take]]) -> StandIns:
    players = {*cast.armatures, *(take.player for takes in clips for take in takes)}
    followers = cast.relations.following(players).intersection(cast.objects)
    return StandIns(scratch, cast.depsgraph, cast.relations, followers | players)


def _sample_clip(
    name: str, takes: Sequence[Take], frames: Floats, cast: Cast, stand_ins: StandIns, sources: Mapping[Member, Source]
) -> Clip:
    objects = _by_name(obj for obj in stand_ins.play(takes, cast.players) if (obj, None) in sources)
    stand_ins.show(objects)
    samples = sample(objects, stand_ins.of, map(stand_ins.scratch.evaluate, frames.tolist())) if objects else {}

    keyed: dict[Member, dict[str, bool]] = {member: {} for member in samples}
    for take in takes:
        for obj in [take.player] if is_object(take.player) else cast.relations.wearers(take.player):
            bones = {bone.path_from_id(): bone.name for bone in obj.pose.bones} if obj.pose else {}
            paths = {
                (bones.get(owner), path): jumps
                for (owner, path), jumps in keyed_paths(take).items()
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
    render = cast.scene.render
    seconds = (frames - min(frames[0], 0)) * render.fps_base / render.fps
    return Clip(name, frames, seconds, tracks, custom_properties(*(take.action for take in takes)))


def _by_name(objects: Iterable[Any]) -> list[Any]:
    return sorted(objects, key=lambda obj: obj.name_full)
