"""A scene's objects and bones as a tree of nodes, and the clips that move them, as Blender evaluates them.

Matrices are (4, 4), in Blender's axes and units. They may shear.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from . import skin
from .matrices import chained

Properties = Mapping[str, Any]  # the user's custom properties, as JSON can hold them


@dataclass(frozen=True, eq=False)
class Source:
    """An object or a bone, at rest: at the current frame, with no armature posed."""

    name: str
    object: str | None  # the object's full name; None for a bone, and for what places an instanced collection
    local: Floats  # to its parent
    world: Floats  # to the scene, or to the instanced collection that holds it
    shown: Floats  # to its parent, with the armatures posed as the viewport has them
    is_bone: bool = False
    length: float = 0  # of a bone
    parent_inverse: Floats | None = None  # the part of `local` that Blender applies after the object's own transform
    properties: Properties = field(default_factory=dict)
    weights: Mapping[str, float] = field(default_factory=dict)  # of its shape keys, by name


class Node(NamedTuple):
    """A source has a node in each instance of its collection. An armature's bones follow it, in the rig's order."""

    source: Source
    parent: int  # an earlier node; -1 for a root
    space: int  # the node in whose axes the source's `world` is; -1 for the scene's


@dataclass(frozen=True, eq=False)
class Placements:
    """Where the instances of a part hang, in the order of its matrices."""

    nodes: Ints  # (N,)
    locals: Floats  # (N, 4, 4) mesh to node: the identity, but for what nodes, particles or physics place
    armatures: Ints | None  # (N,) the nodes whose bones deform them
    to_armature: Floats | None  # from the mesh, at rest
    properties: Properties  # the mesh's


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
class Hierarchy:
    name: str  # the scene's
    properties: Properties
    nodes: tuple[Node, ...]
    placements: Mapping[Hashable, Placements]  # by the key of a part
    clips: tuple[Clip, ...]
    metres_per_unit: float


def growth(hierarchy: Hierarchy) -> dict[Hashable, float]:
    """By the key of a part: how many times larger than now a clip makes it. Infinite if it has no size now."""
    most: dict[Source, float] = {}
    for clip in hierarchy.clips:
        for source, track in clip.tracks.items():
            if source.object and (size := _size(track.worlds)):
                now = _size(source.world)
                most[source] = max(most.get(source, 1), size / now if now else math.inf)

    def of_node(index: int) -> float:
        source, _, space = hierarchy.nodes[index]
        return most.get(source, 1) * (of_node(space) if space >= 0 else 1)

    return {key: max(map(of_node, set(placed.nodes.tolist()))) for key, placed in hierarchy.placements.items()}


def _size(matrices: Floats) -> float:
    return float(np.linalg.norm(matrices[..., :3, :3], axis=-2).max())


def armature_clips(hierarchy: Hierarchy) -> dict[str, list[skin.Clip]]:
    """By armature, the clips that move its bones, as the checks take them."""
    found: dict[str, list[skin.Clip]] = {}
    nodes = hierarchy.nodes
    for index, (source, _, _) in enumerate(nodes):
        if source.object and source.object not in found and index + 1 < len(nodes) and nodes[index + 1].source.is_bone:
            bones = list(takewhile(lambda node: node.source.is_bone, islice(nodes, index + 1, None)))
            parents = np.array([bone.parent for bone in bones]) - index - 1
            found[source.object] = [
                skin.Clip(clip.name, clip.frames, _poses([clip.tracks[bone.source] for bone in bones], parents))
                for clip in hierarchy.clips
                if source in clip.tracks
            ]
    return found


def _poses(bones: Sequence[Track], parents: Ints) -> Floats:
    return chained(np.array([bone.locals for bone in bones], np.float32), parents).swapaxes(0, 1)
