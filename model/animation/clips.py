"""Clips, and where they put the nodes and the bones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import FLOAT32_EPSILON, Bools, Floats, Ints, digest_of
from .hierarchy import Node, Properties, Source, bones_of
from .matrices import alike, chained


class Moment(NamedTuple):
    clip: str | None  # None for the pose on show
    frame: float


class KeyGap(NamedTuple):
    """The furthest that interpolating between a clip's keys takes a vertex from where Blender has it."""

    distance_m: float
    moment: Moment


@dataclass(frozen=True, eq=False)
class Track:
    """One source through the frames of one clip. Its paths are translation, rotation, scale and weights."""

    locals: Floats  # (F, 4, 4)
    worlds: Floats  # (F, 4, 4)
    weights: Floats  # (F, K) in the order of the source's
    keyed: frozenset[str] = frozenset()  # the paths that the clip sets, even if it does not change them
    gap: KeyGap | None = None  # of the vertices that it carries

    def take(self, rows: Ints) -> "Track":
        return replace(self, locals=self.locals[rows], worlds=self.worlds[rows], weights=self.weights[rows])

    def followed_by(self, others: Sequence["Track"]) -> "Track":
        arrays = zip(*((own.locals, own.worlds, own.weights) for own in (self, *others)), strict=True)
        locals_, worlds, weights = map(np.concatenate, arrays)
        return replace(self, locals=locals_, worlds=worlds, weights=weights)


@dataclass(frozen=True, eq=False)
class Clip:
    """Sampled at its keys. All of its tracks have the same ones, and a player interpolates between them."""

    name: str
    frames: Floats  # (F,) Blender's, rising
    start: float  # the frame at which its time is 0
    frames_per_second: float
    tracks: Mapping[Source, Track]  # all that may move while it plays, with their ancestors
    properties: Properties = field(default_factory=dict)
    between: "Clip | None" = None  # the same motion, sampled between the keys; None where it is known to be linear
    first_keys: Sequence[float] = ()  # the frames that it had before keys were added between them
    is_scene: bool = False  # whether it holds the scene as it plays, and not an action

    @property
    def moves(self) -> bool:
        return not all(
            np.allclose(track.weights, list(source.weights.values())) and alike(track.locals, source.local).all()
            for source, track in self.tracks.items()
        )

    @property
    def seconds(self) -> Floats:
        return (self.frames - self.start) / self.frames_per_second

    @cached_property
    def jumps(self) -> Bools:
        """(F - 1,) whether the next key follows so soon that the motion jumps to it."""
        return np.diff(self.frames) <= 1.5 * instant(self.frames[1:])

    def is_stepped(self, values: Floats) -> bool:
        """Whether (F, width) values change, and do so only by jumps."""
        if not self.jumps.any():
            return False
        changes = np.abs(np.diff(values, axis=0)).max(axis=1, initial=0) > 4 * FLOAT32_EPSILON * np.abs(values).max()
        return bool(changes.any() and self.jumps[changes].all())

    def take(self, rows: Ints) -> "Clip":
        return replace(self, frames=self.frames[rows], tracks={own: t.take(rows) for own, t in self.tracks.items()})

    def merged(self, *others: "Clip") -> "Clip":
        """With the frames of other samplings of the same motion."""
        frames = np.concatenate([own.frames for own in (self, *others)])
        tracks = {own: track.followed_by([clip.tracks[own] for clip in others]) for own, track in self.tracks.items()}
        return replace(self, frames=frames, tracks=tracks).take(np.argsort(frames, kind="stable"))

    def of_sources(self, new: Mapping[Source, Source]) -> "Clip":
        """For the same objects, read again."""
        tracks = {new[old]: track for old, track in self.tracks.items()}
        return replace(self, tracks=tracks, between=self.between and self.between.of_sources(new))


def key_poses(clips: Sequence[Clip]) -> Iterator[Clip]:
    """Their poses without those that take long to find: at the first keys, and of the scene only what no action has."""
    of_actions = {source for clip in clips if not clip.is_scene for source in clip.tracks}
    for clip in clips:
        tracks = {own: track for own, track in clip.tracks.items() if not (clip.is_scene and own in of_actions)}
        rows = clip.frames.searchsorted(clip.first_keys)
        poses = replace(clip, tracks=tracks, between=None).take(rows)
        if not clip.is_scene or poses.moves:
            yield poses


def instant(frames: Floats) -> Floats:
    """In frames, how long a jump takes: ten times what Blender tells apart, and several steps of a 32-bit time."""
    return np.maximum(2.0**-10, np.abs(frames) * 2.0**-19)


@dataclass(frozen=True, eq=False)
class BoneMotion:
    """An armature in every frame of the clips that move it, end to end."""

    moments: tuple[Moment, ...]  # (F,)
    bones: Floats  # (F, J, 4, 4) float32, bone to armature space
    palettes: dict[bytes, Floats] = field(default_factory=dict, init=False)  # the last that were made of it

    @cached_property
    def digest(self) -> bytes:
        return digest_of(self.moments, self.bones)


def node_worlds(nodes: Sequence[Node], chosen: Ints, clip: Clip | None, at: slice = slice(None)) -> Floats:
    """(n, F, 4, 4) from the `chosen` nodes to the scene, in these frames of a clip, or at rest."""
    tracks, frames = (clip.tracks, len(clip.frames[at])) if clip else ({}, 1)
    worlds, spaces = np.empty((len(chosen), frames, 4, 4)), np.empty(len(chosen), int)
    for row, index in enumerate(chosen.tolist()):
        source, _, spaces[row] = nodes[index]
        worlds[row] = tracks[source].worlds[at] if source in tracks else source.world
    if (held := spaces >= 0).any():
        holders, rows = np.unique(spaces[held], return_inverse=True)
        worlds[held] = node_worlds(nodes, holders, clip, at)[rows] @ worlds[held]
    return worlds


def bone_motions(nodes: Sequence[Node], clips: Sequence[Clip]) -> dict[str, BoneMotion]:
    """By armature, of those that a clip moves."""
    found: dict[str, BoneMotion] = {}
    for index, (source, _, _) in enumerate(nodes if clips else ()):
        if not source.object or source.object in found or not (bones := bones_of(nodes, index)):
            continue
        if own := [clip for clip in clips if source in clip.tracks]:
            parents = np.array([bone.parent for bone in bones]) - index - 1
            locals_ = [np.concatenate([clip.tracks[bone.source].locals for clip in own]) for bone in bones]
            moments = tuple(Moment(clip.name, frame) for clip in own for frame in clip.frames.tolist())
            found[source.object] = BoneMotion(moments, chained(np.array(locals_, np.float32), parents).swapaxes(0, 1))
    return found
