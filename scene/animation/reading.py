"""Reading an asset's nodes, and its clips."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...model.animation.clips import BoneMotion, Clip, bone_motions
from ...model.animation.growth import with_growth
from ...model.animation.hierarchy import Source
from ...model.animation.interpolation import with_key_gaps
from ...model.animation.skin import Pose
from ...model.arrays import digest_of, length
from ...model.asset import Asset
from ...model.job import Job, Progress
from ...model.messages import Notice
from ..lookup import objects_by_name
from ..read.optics import with_optics
from ..read.properties import custom_properties
from .clips import chosen_clips
from .export_set import ExportSet
from .left_out import motion_left_out
from .linearity import posed_error_notices
from .poses import ClipPoses, sample_poses
from .recording import Recorder
from .relations import by_name, with_carriers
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
        self,
        scene: Any,
        asset: Asset,
        names: Collection[str] | None,
        clips: Sequence[str] | None,
        tolerance_m: float,
        checked: bool = True,
    ) -> Job[Asset]:
        """`asset` with its nodes and the `clips` of these names or patterns: all if it is empty, none if it is None.

        Between two keys a vertex may stray by `tolerance_m`. Only an asset that is `checked` gets Blender's poses.
        """
        if not asset.parts:
            return asset
        yield Progress("Reading nodes", 0, 1)
        objects = objects_by_name()
        export_set = ExportSet(scene, (objects[part.object] for part in asset.parts), names)
        chosen = [] if clips is None else chosen_clips(export_set.clip_names, clips)
        sources, tree = _read_nodes(export_set, unposed=bool(chosen))
        asset = replace(
            asset,
            name=scene.name,
            properties=custom_properties(scene),
            placements={part.key: tree.placements(part, objects, asset.metres_per_unit) for part in asset.parts},
            nodes=tuple(tree.nodes),
        )
        options = clips, tolerance_m, checked, scene.frame_start, scene.frame_end, scene.render.fps
        inputs = _inputs(asset, sources, chosen, *options)
        if not (self._played and self._played.inputs == inputs):
            in_clips = ClipPoses(asset.parts if checked else ())
            recorder = Recorder(export_set, sources, asset, tolerance_m, in_clips)
            played = (yield from recorder.record(chosen, are_named=bool(clips))) if chosen else ()
            asset = replace(asset, clips=played)
            poses = (yield from _poses_of(scene, asset, in_clips)) if checked else {}
            notices = [*posed_error_notices(asset.parts, poses)] if checked else []
            notices += motion_left_out(scene, asset, names) if clips is not None and (checked or played) else ()
            motions = bone_motions(asset.nodes, played) if checked else {}
            self._played = _Played(inputs, list(sources.values()), played, motions, poses, tuple(notices))
        return with_key_gaps(with_growth(_with_played(asset, list(sources.values()), self._played)))


def _poses_of(scene: Any, asset: Asset, in_clips: ClipPoses) -> Job[dict[str, list[Pose]]]:
    poses = yield from sample_poses(scene, list({own.rig.object: own.rig for own in asset.parts if own.rig}.values()))
    for name, own in in_clips.by_object.items():
        poses.setdefault(name, []).extend(own)
    return poses


def _read_nodes(export_set: ExportSet, unposed: bool) -> tuple[dict[Member, Source], Tree]:
    scene, objects = export_set.scene, export_set.objects
    at_rest = shown = sample(objects, {obj: obj for obj in objects}, [export_set.depsgraph], export_set.vanishing)
    if export_set.armatures:
        with export_set.copies((), unposed) as copies:
            posed = by_name(with_carriers(export_set.relations.following(export_set.armatures).intersection(objects)))
            copies.show(posed)
            at_rest = shown | sample(
                posed, copies.of, [copies.scratch.evaluate(scene.frame_float)], export_set.vanishing
            )
    sources = with_optics(read_sources(objects, at_rest, shown), export_set.members, export_set.depsgraph)
    tree = Tree(sources, shown)
    for owner in export_set.owners:
        tree.add(owner)
    return sources, tree


def _inputs(asset: Asset, sources: Mapping[Member, Source], chosen: Collection[str], *options: object) -> bytes:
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
    clips = (clip.of_sources(new) for clip in played.clips)
    notices = (*asset.notices, *played.notices)
    return replace(asset, clips=tuple(clips), bone_motions=played.bone_motions, poses=played.poses, notices=notices)
