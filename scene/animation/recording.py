"""Playing clips on copies of the objects, and recording where that puts every node."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ...model.animation.clips import Clip, Track
from ...model.animation.hierarchy import Source
from ...model.animation.interpolation import Levers
from ...model.arrays import Floats
from ...model.asset import Asset
from ...model.job import Job, Progress
from ..read.properties import custom_properties
from ..rigs import armature_of
from .actions import bone_paths
from .clips import ActionBinding, keyed_paths
from .copies import Copies
from .export_set import ExportSet
from .keys import Timing, frames_of, refined, timing_of, whole_frames, with_early_jumps
from .poses import ClipPoses
from .relations import by_name, is_object, keys_of, with_carriers
from .sampling import CARRIER, Member, sample, with_riders
from .timeline import gap_from_actions_m, starts_of

_BETWEEN = 0.37  # of a frame: where else than at whole frames the scene is compared with its actions


class Recorder:
    def __init__(
        self,
        export_set: ExportSet,
        sources: Mapping[Member, Source],
        asset: Asset,
        tolerance_m: float,
        poses: ClipPoses,
    ) -> None:
        """`asset` has its nodes. `tolerance_m` is how far a vertex may stray between two keys.

        If that is infinite, the clips are only good for their `key_poses`, and for the shape keys of skinned meshes.
        """
        self._set, self._sources, self._asset, self._tolerance_m = export_set, sources, asset, tolerance_m
        self._poses = poses

    def record(self, names: Sequence[str], are_named: bool) -> Job[tuple[Clip, ...]]:
        """The clips of these `names`. The scene's own is left out where it is not needed, unless they `are_named`."""
        export_set = self._set
        actions = {name: export_set.clips[name] for name in names if name in export_set.clips}
        for bindings in actions.values():  # so that one that is too long is refused before any is played
            frames_of([binding.action for binding in bindings])
        has_scene = export_set.scene_clip in names
        players = export_set.players if has_scene else {own.player for bindings in actions.values() for own in bindings}
        clips: list[Clip] = []
        with export_set.copies({*players, *(export_set.otherwise_moved if has_scene else ())}, unposed=True) as copies:
            for done, (name, bindings) in enumerate(actions.items()):
                yield Progress("Playing clips", done, len(names))
                clips += yield from self._of_actions(name, bindings, copies)
            if has_scene:
                yield Progress("Playing the scene", len(actions), len(names))
                copies.play_scene()
                objects = self._exported(filter(is_object, copies.of))
                if self._tolerance_m == math.inf:
                    clips += yield from self._of_scene(self._beside(clips, objects), copies)
                elif are_named or self._differs_from(clips, copies):
                    clips += yield from self._of_scene(objects, copies)
        return tuple(clips)

    @cached_property
    def _levers(self) -> Levers:
        return Levers(self._asset)

    def _of_actions(self, name: str, bindings: Sequence[ActionBinding], copies: Copies) -> Job[list[Clip]]:
        moved, leading = copies.play(bindings, self._set.players)
        if not (objects := self._exported(moved)):
            return []
        actions = [binding.action for binding in bindings]
        timing = timing_of(actions, (curve for binding in (*bindings, *leading) for curve in binding.curves))
        if timing.is_linear and not set(objects).isdisjoint(self._set.otherwise_moved):
            timing = timing._replace(is_linear=False)
        clip = yield from self._keyed(name, objects, timing, copies)
        keyed = self._keyed_paths(bindings)
        tracks = {
            source: replace(track, keyed=frozenset(keyed.get(source, ()))) for source, track in clip.tracks.items()
        }
        return [replace(clip, tracks=tracks, properties=custom_properties(*actions))]

    def _of_scene(self, objects: Sequence[Any], copies: Copies) -> Job[list[Clip]]:
        if not objects:
            return []
        clip = yield from self._keyed(self._set.scene_clip, objects, self._scene_timing, copies)
        return [replace(clip, is_scene=True)] if clip.moves else []

    def _beside(self, clips: Sequence[Clip], objects: Sequence[Any]) -> list[Any]:
        """Those that none of the clips has, and the skinned meshes with shape keys."""
        played = {source for clip in clips for source in clip.tracks}
        own = (obj for obj in objects if self._sources[obj, None] not in played or (keys_of(obj) and armature_of(obj)))
        return self._exported(with_carriers(own))

    def _differs_from(self, clips: Sequence[Clip], copies: Copies) -> bool:
        """Whether the scene moves something as none of the clips does that it plays."""
        following = self._set.relations.following(self._set.otherwise_moved)
        objects = self._exported(with_carriers(filter(is_object, following)))
        whole = self._scene_timing.frames
        frames = np.sort(np.concatenate([whole, whole[:-1:4] + _BETWEEN]))
        scene = self._sampled(self._set.scene_clip, objects, self._scene_timing, copies, frames)
        playing = {
            (clip, delay)
            for clip in clips
            for binding in self._set.clips[clip.name]
            for action, delay in starts_of(binding.player)
            if action == binding.action and not clip.tracks.keys().isdisjoint(scene.tracks)
        }
        in_order = sorted(playing, key=lambda pair: (pair[0].name, pair[1]))
        return gap_from_actions_m(scene, in_order, self._levers) > 2 * self._tolerance_m

    @cached_property
    def _scene_timing(self) -> Timing:
        scene = self._set.scene
        remedy = f'shorten it, or leave "{self._set.scene_clip}" out of the clips to export'
        return Timing(whole_frames(scene.frame_start, scene.frame_end, "the scene's range", remedy), scene.frame_start)

    def _keyed(self, name: str, objects: Sequence[Any], timing: Timing, copies: Copies) -> Job[Clip]:
        at_frames = partial(self._sampled, name, objects, timing, copies)
        clip = at_frames(timing.frames)
        self._poses.sample(clip, objects, copies)
        if not timing.is_linear and self._tolerance_m < math.inf:
            clip = yield from refined(clip, at_frames, self._levers, self._tolerance_m, timing.is_smooth)
        return replace(with_early_jumps(clip), first_keys=timing.frames.tolist())

    def _sampled(self, name: str, objects: Sequence[Any], timing: Timing, copies: Copies, frames: Floats) -> Clip:
        riders = [obj for obj in objects if obj in self._set.riders]
        movers = [obj for obj in objects if obj not in self._set.riders]
        copies.show(movers)
        samples = sample(movers, copies.of, map(copies.scratch.evaluate, frames.tolist()), self._set.vanishing)
        samples = with_riders(samples, riders)
        tracks = {self._sources[member]: Track(*own) for member, own in samples.items()}
        render = self._set.scene.render
        return Clip(name, frames, timing.start, render.fps / render.fps_base, tracks)

    def _exported(self, objects: Iterable[Any]) -> list[Any]:
        return by_name(obj for obj in objects if (obj, None) in self._sources)

    def _keyed_paths(self, bindings: Sequence[ActionBinding]) -> dict[Source, Collection[str]]:
        keyed: dict[Member, set[str]] = {}
        for binding in bindings:
            player, paths = binding.player, keyed_paths(binding)
            for obj in [player] if is_object(player) else self._set.relations.users_of_keys(player):
                bones = bone_paths(obj) if obj.pose else {}
                for owner, path in (own for own in paths if not own[0] or own[0] in bones):
                    is_carried = path != "weights" and obj in self._set.vanishing
                    keyed.setdefault((obj, bones.get(owner, CARRIER if is_carried else None)), set()).add(path)
        return {self._sources[member]: paths for member, paths in keyed.items() if member in self._sources}
