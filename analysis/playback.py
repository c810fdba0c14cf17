"""Proving a written file: playing it back, and measuring how far its vertices are from those of Blender's scene.

Every frame of every clip is compared by its matrices and morph weights. Then each mesh is compared vertex by vertex:
at its worst frame with the source under Blender's matrices, and at a few more with the very mesh that Blender deforms.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from ..gltf.motion.channels import Channel
from ..gltf.motion.nodes import Y_UP, axes_of
from ..gltf.motion.player import Player
from ..gltf.motion.probes import box_corners, joint_nodes, to_joints
from ..gltf.packing.primitives import Primitives
from ..gltf.written import Written
from ..model.animation.hierarchy import Clip, Hierarchy, Source
from ..model.arrays import Floats, Ints, bounds, length, transformed
from .checks.check import Errors

SHOWN_FRAMES = 4  # of each clip, at which Blender deforms the meshes

# A clip's name, frames of it and objects' names -> for each frame, their (Blender's vertices, 3) in their own spaces.
Show = Callable[[str, Sequence[float], Collection[str]], Iterator[Mapping[str, Floats]]]


class _Sample(NamedTuple):
    """One instance of a part at one frame."""

    written: Written
    instance: int
    frame: int = 0  # counted from the start of its clip
    shape: Floats | None = None  # Blender's own vertices, if those are to be used


class Proof:
    def __init__(self, player: Player, hierarchy: Hierarchy, written: Sequence[Written]) -> None:
        self._player, self._hierarchy, self._written = player, hierarchy, written
        self._to_file = np.diag([*[hierarchy.metres_per_unit] * 3, 1]) @ Y_UP
        self._spaces = np.array([node.space for node in hierarchy.nodes])
        self.errors: dict[Written, Errors] = {}
        self.moved: set[Written] = set()  # by any clip

    def at_rest(self) -> None:
        """Of each part, the instance whose box stands furthest off."""
        self._compare([_Sample(each, self._furthest_at_rest(each)) for each in self._written], None, ())

    def in_clip(self, clip: Clip, show: Show) -> None:
        moving = list(dict.fromkeys(each for source in clip.tracks for each in self._moved_by.get(source, ())))
        if not moving:
            return
        self.moved.update(moving)
        channels, seconds = self._player.channels(clip.name), clip.seconds.astype(np.float32)
        nodes = np.unique(np.concatenate([each.probes.nodes for each in moving]))
        axes = np.array([axes_of(self._hierarchy.nodes[node].source).T for node in nodes.tolist()])
        played = self._player.tree.worlds(nodes, channels, seconds)
        truth = self._to_file @ self._blenders(nodes, clip) @ axes[:, None]

        samples = []
        for each in moving:
            rows = np.searchsorted(nodes, each.probes.nodes)
            gaps = each.probes.gaps(played[rows], truth[rows])
            if each.packed.mesh.source.morphs:
                weights = self._player.tree.weights_of(each.nodes[0], channels, seconds)
                gaps = gaps + each.morph_reach_m * length(weights - self._weights(each, clip))
            box, index = divmod(int(gaps.argmax()), len(seconds))
            samples.append(_Sample(each, self._instance_of(each, box), index))
        self._compare([*samples, *self._as_shown(samples, clip, show)], clip, channels)

    def _as_shown(self, samples: Sequence[_Sample], clip: Clip, show: Show) -> Iterator[_Sample]:
        deformed = [each for each in samples if each.written.is_deformed and each.written.source in clip.tracks]
        if not deformed:
            return
        indices = np.unique(np.linspace(0, len(clip.frames) - 1, SHOWN_FRAMES).round().astype(int)).tolist()
        names = [str(each.written.source.object) for each in deformed]
        for index, shapes in zip(indices, show(clip.name, clip.frames[indices].tolist(), names), strict=True):
            for sample, name in zip(deformed, names, strict=True):
                # A modifier may give a pose other vertices than the bind pose has. The report warns of that.
                if len(shapes[name]) == sample.written.packed.mesh.source.blender_vertex_count:
                    yield sample._replace(frame=index, shape=shapes[name])

    def _furthest_at_rest(self, each: Written) -> int:
        if len(each.nodes) == 1 or each.rest is not None:
            return 0
        corners = box_corners(*bounds(self._player.vertices(each.nodes[0], np.eye(4)[None], None)))
        in_mesh = Y_UP.T @ cast(Primitives, each.packed.mesh.packed).matrix
        truth = self._to_file @ self._blenders(each.placed.nodes, None)[:, 0] @ each.placed.locals @ in_mesh
        played = self._player.tree.worlds(np.array(each.nodes))[:, 0]
        return int(np.abs((played - truth) @ corners).max(axis=(1, 2)).argmax())

    @cached_property
    def _moved_by(self) -> dict[Source, list[Written]]:
        found: dict[Source, list[Written]] = {}
        for each in self._written:
            nodes = np.union1d(each.probes.nodes, each.placed.nodes)
            while len(nodes):
                for source in {self._hierarchy.nodes[node].source for node in nodes.tolist()}:
                    found.setdefault(source, []).append(each)
                nodes = np.setdiff1d(self._spaces[nodes], [-1])
        return found

    def _instance_of(self, each: Written, box: int) -> int:
        if each.rest is None:
            return int((each.placed.nodes == each.probes.nodes[box]).argmax())
        return box * len(each.nodes) // len(each.probes.nodes)

    def _compare(self, samples: Sequence[_Sample], clip: Clip | None, channels: Sequence[Channel]) -> None:
        player, seconds = self._player, clip.seconds.astype(np.float32) if clip else np.zeros(1)
        movers = [player.movers(each.written.nodes[each.instance]) for each in samples]
        nodes = np.unique(np.concatenate(movers))
        worlds = player.tree.worlds(nodes, channels, seconds)
        for sample, own in zip(samples, movers, strict=True):
            each, instance, index, _ = sample
            node, mesh = each.nodes[instance], each.packed.mesh
            weights = player.tree.weights_of(node, channels, seconds)[index] if mesh.source.morphs else None
            played = player.vertices(node, worlds[np.searchsorted(nodes, own), index], weights)
            gaps = length(played[each.vertices] - mesh.original(self._truth(sample, clip))).astype(np.float32)
            found = Errors(gaps, instance, float(clip.frames[index]), clip.name) if clip else Errors(gaps, instance)
            before = self.errors.get(each, found)
            worse = found if found.figure > before.figure else before
            self.errors[each] = replace(worse, values=np.maximum(gaps, before.values))

    def _truth(self, sample: _Sample, clip: Clip | None) -> Floats:
        """(V, 3) the source's vertices as Blender has them, in the file's world."""
        each, instance, index, shape = sample
        mesh, placed, at = each.packed.mesh.source, each.placed, slice(index, index + 1)
        world = self._to_file @ self._blenders(placed.nodes[instance, None], clip, at)[0, 0] @ placed.locals[instance]
        if shape is not None:
            return transformed(world, shape[mesh.blender_vertices])
        values = dict(zip(mesh.morphs.names, self._weights(each, clip)[index], strict=True)) if mesh.morphs else {}
        if each.rest is None:
            return transformed(world, mesh.posed(None, values))
        assert placed.armatures is not None
        joints = joint_nodes(placed.armatures[instance, None], len(each.rest))[0]
        palette = self._to_file @ self._blenders(joints, clip, at)[:, 0] @ to_joints(each.rest, placed)
        return mesh.posed(palette[:, :3], values)

    def _weights(self, each: Written, clip: Clip | None) -> Floats:
        """(F, K) Blender's values of the keys that are its morph targets."""
        source, morphs = each.source, each.packed.mesh.source.morphs
        assert morphs
        values = clip.tracks[source].weights if clip and source in clip.tracks else None
        if values is None:
            values = np.tile(list(source.weights.values()), (len(clip.frames) if clip else 1, 1))
        return values[:, [list(source.weights).index(name) for name in morphs.names]]

    def _blenders(self, nodes: Ints, clip: Clip | None, at: slice = slice(None)) -> Floats:
        """(n, F, 4, 4) from the hierarchy's `nodes` to the world, as Blender evaluates them."""
        tracks, frames = (clip.tracks, len(clip.frames[at])) if clip else ({}, 1)
        worlds = np.empty((len(nodes), frames, 4, 4))
        for row, node in enumerate(nodes.tolist()):
            source = self._hierarchy.nodes[node].source
            worlds[row] = tracks[source].worlds[at] if source in tracks else source.world
        if (held := self._spaces[nodes] >= 0).any():
            spaces, rows = np.unique(self._spaces[nodes[held]], return_inverse=True)
            worlds[held] = self._blenders(spaces, clip, at)[rows] @ worlds[held]
        return worlds
