"""Clips, and where they put the nodes and the bones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, digest_of
from .hierarchy import Node, Properties, Source, bones_of
from .matrices import chained


class Moment(NamedTuple):
    clip: str | None  # None for the pose on show
    frame: float


@dataclass(frozen=True, eq=False)
class Track:
    """One source through the frames of one clip. Its paths are translation, rotation, scale and weights."""

    locals: Floats  # (F, 4, 4)
    worlds: Floats  # (F, 4, 4)
    weights: Floats | None  # (F, K) in the order of the source's
    keyed: frozenset[str]  # the paths that the clip sets, even if it does not change them
    stepped: frozenset[str]  # those that jump from key to key


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    frames: Floats  # (F,) Blender's: every whole one of the action's range, and both its ends
    seconds: Floats  # (F,) none is negative
    tracks: Mapping[Source, Track]  # all that may move while it plays, with their ancestors
    properties: Properties


@dataclass(frozen=True, eq=False)
class BoneMotion:
    """An armature in every frame of the clips that move it, end to end."""

    moments: tuple[Moment, ...]  # (F,)
    bones: Floats  # (F, J, 4, 4) float32, bone to armature space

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
