"""Reading an asset's nodes, and playing each of its clips on copies of the objects."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...model.animation.clips import BoneMotion, Clip, Track, bone_motions
from ...model.animation.growth import with_growth
from ...model.animation.hierarchy import Source
from ...model.animation.matrices import PATHS
from ...model.animation.skin import Pose
from ...model.arrays import Floats, digest_of, length
from ...model.asset import Asset
from ...model.job import Job, Progress
from ...model.messages import Notice
from ..lookup import depsgraph_of, objects_by_name
from ..read.optics import with_optics
from ..read.properties import custom_properties
from ..scratch import scratch_scene
from .clips import ActionBinding, chosen_clips, frames_of, keyed_paths
from .copies import Copies
from .export_set import ExportSet
from .left_out import motion_left_out
from .linearity import posed_error_notices
from .poses import ClipPoses, sample_poses
from .relations import by_name, is_object, with_carriers
from .sampling import Member, sample
from .tree import Tree, read_sources


@dataclass(frozen=True, eq=False)
class _Played:
    """What playing the clips gave."""

    inputs: bytes  # a digest of what it depends on
    sources: Sequence[Source]  # by which its clips have their tracks
    clips: tuple[Clip, ...]
    bone_motions: Mapping[str, BoneMotion]
    poses: Mapping[str, Sequence[Pose]]
    notices: tuple[Notice, ...]


class AnimationReader:
    """Playing clips can take seconds, so it keeps what they gave while objects are only moved about."""

    def __init__(self) -> None:
        self._played: _Played | None = None

    def read(
        self, scene: Any, asset: Asset, names: Collection[str] | None, clips: Sequence[str] | None, checked: bool = True
    ) -> Job[Asset]:
        """`asset` with its nodes and the `clips` of these names or patterns: all if it is empty, none if it is None.

        Only an asset that will be `checked` gets Blender's own poses.
        """
        if not asset.parts:
            return asset
        yield Progress("Reading nodes", 0, 1)
        objects = objects_by_name()
        export_set = ExportSet(scene, (objects[part.object] for part in asset.parts), names)
        chosen = {} if clips is None else chosen_clips(export_set.clips, clips)
        sources, tree = _read_nodes(export_set)
        asset = replace(
            asset,
            name=scene.name,
            properties=custom_properties(scene),
            frames_per_second=scene.render.fps / scene.render.fps_base,
            placements={part.key: tree.placements(part, objects, asset.metres_per_unit) for part in asset.parts},
            nodes=tuple(tree.nodes),
        )
        inputs = _inputs(asset, sources, chosen, clips is None, checked)
        if not (self._played and self._played.inputs == inputs):
            played, poses = yield from _play(export_set, chosen, sources, asset, checked)
            asset = replace(asset, clips=played)
            notices = [*posed_error_notices(asset.parts, poses)] if checked else []
            notices += motion_left_out(scene, asset) if clips is not None and (checked or played) else ()
            motions = bone_motions(asset.nodes, played) if checked else {}
            self._played = _Played(inputs, list(sources.values()), played, motions, poses, tuple(notices))
        return with_growth(_with_played(asset, list(sources.values()), self._played))


def _read_nodes(export_set: ExportSet) -> tuple[dict[Member, Source], Tree]:
    scene, objects = export_set.scene, export_set.objects
    at_rest = shown = sample(objects, {obj: obj for obj in objects}, [export_set.depsgraph])
    if export_set.armatures:
        with _copies_for(export_set, ()) as copies:
            posed = by_name(with_carriers(export_set.relations.following(export_set.armatures).intersection(objects)))
            copies.show(posed)
            at_rest = shown | sample(posed, copies.of, [copies.scratch.evaluate(scene.frame_float)])
    sources = with_optics(read_sources(objects, at_rest, shown), export_set.members, export_set.depsgraph)
    tree = Tree(sources, shown)
    for owner in export_set.owners:
        tree.add(owner)
    return sources, tree


def _inputs(asset: Asset, sources: Mapping[Member, Source], chosen: Collection[str], *options: bool) -> bytes:
    """Where an object stands is no part of it, since that changes no error. Its size is."""
    members = [(obj.name_full, bone, obj.parent and obj.parent.name_full) for obj, bone in sources]
    sizes = length(np.array([source.world[:3, :3].T for source in sources.values()]).reshape(-1, 3, 3))
    deformed = [part.mesh.digest for part in asset.parts if part.rig or part.morphed]
    rests = (part.rig.rest for part in asset.parts if part.rig)
    return digest_of(
        list(chosen),
        options,
        asset.metres_per_unit,
        members,
        sizes.astype(np.float16) if chosen else None,
        deformed,
        *rests,
    )


def _with_played(asset: Asset, sources: Sequence[Source], played: _Played) -> Asset:
    """The same objects have been read again as new `sources`."""
    new = dict(zip(played.sources, sources, strict=True))
    clips = (replace(clip, tracks={new[old]: track for old, track in clip.tracks.items()}) for clip in played.clips)
    notices = (*asset.notices, *played.notices)
    return replace(asset, clips=tuple(clips), bone_motions=played.bone_motions, poses=played.poses, notices=notices)


def _play(
    export_set: ExportSet,
    chosen: Mapping[str, Sequence[ActionBinding]],
    sources: Mapping[Member, Source],
    asset: Asset,
    with_poses: bool,
) -> Job[tuple[tuple[Clip, ...], dict[str, list[Pose]]]]:
    parts = asset.parts if with_poses else ()
    frames = {name: frames_of(bindings) for name, bindings in chosen.items()}
    clips, in_clips = list[Clip](), ClipPoses(parts)
    if chosen:
        with _copies_for(export_set, chosen.values()) as copies:
            for done, (name, bindings) in enumerate(chosen.items()):
                yield Progress("Playing clips", done, len(chosen))
                objects = by_name(obj for obj in copies.play(bindings, export_set.players) if (obj, None) in sources)
                if objects:
                    clips.append(_sample_clip(name, bindings, frames[name], objects, export_set, copies, sources))
                    in_clips.sample(clips[-1], objects, copies)
    poses = yield from sample_poses(export_set.scene, list({p.rig.object: p.rig for p in parts if p.rig}.values()))
    for name, own in in_clips.by_object.items():
        poses.setdefault(name, []).extend(own)
    return tuple(clips), poses


@contextmanager
def _copies_for(export_set: ExportSet, clips: Iterable[Sequence[ActionBinding]]) -> Iterator[Copies]:
    players = {*export_set.armatures, *(binding.player for bindings in clips for binding in bindings)}
    followers = export_set.relations.following(players).intersection(export_set.objects)
    with scratch_scene(export_set.scene) as scratch:
        yield Copies(scratch, export_set.depsgraph, export_set.relations, followers | players)
    # Removing a scratch scene makes Blender rebuild the user's dependency graph. Between two steps of a job,
    # the preview would take that for an edit and start the job again, without end.
    depsgraph_of(export_set.scene)


def _sample_clip(
    name: str,
    bindings: Sequence[ActionBinding],
    frames: Floats,
    objects: Sequence[Any],
    export_set: ExportSet,
    copies: Copies,
    sources: Mapping[Member, Source],
) -> Clip:
    copies.show(objects)
    samples = sample(objects, copies.of, map(copies.scratch.evaluate, frames.tolist()))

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
