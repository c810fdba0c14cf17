"""Playing a written .glb back, and measuring how far its vertices are from those of Blender's scene.

Every frame of every clip is compared by its matrices and morph weights. Then each mesh is compared vertex by vertex:
at its worst frame with the source under Blender's matrices, and in the asset's poses with Blender's own mesh.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from ..gltf.motion.channels import Channel
from ..gltf.motion.nodes import Y_UP, axes_of, morph_weights
from ..gltf.motion.player import Player
from ..gltf.packing.primitives import Primitives
from ..gltf.written import Written, own_weights
from ..model.animation.clips import Clip, node_worlds
from ..model.animation.hierarchy import Source
from ..model.animation.probes import box_corners, joint_nodes, to_joints
from ..model.arrays import Floats, bounds, length, product, transformed
from ..model.asset import Asset
from .checks.findings import Errors


class _Sample(NamedTuple):
    """One instance of a part at one frame."""

    written: Written
    instance: int
    frame: int = 0  # counted from the start of its clip
    shape: Floats | None = None  # Blender's own vertices, if those are to be used


class Replay:
    def __init__(self, player: Player, asset: Asset, written: Sequence[Written]) -> None:
        self._player, self._asset, self._written = player, asset, written
        self._to_file = np.diag([*[asset.metres_per_unit] * 3, 1]) @ Y_UP
        self._spaces = np.array([node.space for node in asset.nodes])
        self.errors: dict[Written, Errors] = {}
        self.moved: set[Written] = set()  # by any clip

    def at_rest(self) -> None:
        """Of each part, the instance whose box stands furthest off."""
        self._compare([_Sample(each, self._furthest_at_rest(each)) for each in self._written], None, ())

    def in_clip(self, clip: Clip) -> None:
        moving = list(dict.fromkeys(each for source in clip.tracks for each in self._moved_by.get(source, ())))
        if not moving:
            return
        self.moved.update(moving)
        channels, seconds = self._player.channels(clip.name), clip.seconds.astype(np.float32)
        nodes = np.unique(np.concatenate([each.probes.nodes for each in moving]))
        axes = np.array([axes_of(self._asset.nodes[node].source).T for node in nodes.tolist()])
        played = self._player.tree.worlds(nodes, channels, seconds)
        truth = self._to_file @ node_worlds(self._asset.nodes, nodes, clip) @ axes[:, None]

        samples = []
        for each in moving:
            rows = np.searchsorted(nodes, each.probes.nodes)
            gaps = each.probes.gaps(played[rows], truth[rows])
            sizes = length(truth[rows, :, :3, :3].swapaxes(-1, -2)).max(axis=-1)
            gaps = gaps + sizes * each.packed.mesh.largest_displacement  # rounding grows with the mesh
            if each.packed.mesh.source.morphs:
                weights = self._player.tree.weights_of(each.nodes[0], channels, seconds)
                gaps = gaps + each.morph_reach_m * length(weights - self._weights(each, clip))
            box, index = divmod(int(gaps.argmax()), len(seconds))
            samples.append(_Sample(each, self._instance_of(each, box), index))
        self._compare([*samples, *self._as_shown(samples, clip)], clip, channels)

    def _as_shown(self, samples: Sequence[_Sample], clip: Clip) -> Iterator[_Sample]:
        """Blender's poses are those of the finest level."""
        for sample in (each for each in samples if each.written.is_deformed and not each.written.packed.part.level):
            part = sample.written.packed.part
            for pose in self._asset.poses.get(part.deformed_object, ()):
                # A modifier may give a pose other vertices than the bind pose has. The report warns of that.
                is_here = pose.moment.clip == clip.name and pose.moment.frame in clip.frames
                if is_here and len(pose.positions) == part.mesh.blender_vertex_count:
                    yield sample._replace(
                        frame=int(np.searchsorted(clip.frames, pose.moment.frame)), shape=pose.positions
                    )

    def _furthest_at_rest(self, each: Written) -> int:
        if len(each.nodes) == 1 or each.rig is not None:
            return 0
        corners = box_corners(*bounds(self._player.vertices(each.nodes[0], np.eye(4)[None], None)))
        in_mesh = Y_UP.T @ cast(Primitives, each.packed.mesh.packed).matrix
        truth = (
            self._to_file @ node_worlds(self._asset.nodes, each.placed.nodes, None)[:, 0] @ each.placed.locals @ in_mesh
        )
        played = self._player.tree.worlds(np.array(each.nodes))[:, 0]
        if each.rows is not None:
            played = played @ [self._player.copies(node)[row] for node, row in zip(each.nodes, each.rows, strict=True)]
        return int(np.abs((played - truth) @ corners).max(axis=(1, 2)).argmax())

    @cached_property
    def _moved_by(self) -> dict[Source, list[Written]]:
        found: dict[Source, list[Written]] = {}
        for each in self._written:
            nodes = np.union1d(each.probes.nodes, each.placed.nodes)
            while len(nodes):
                for source in {self._asset.nodes[node].source for node in nodes.tolist()}:
                    found.setdefault(source, []).append(each)
                nodes = np.setdiff1d(self._spaces[nodes], [-1])
        return found

    def _instance_of(self, each: Written, box: int) -> int:
        if each.rig is None:
            return int((each.placed.nodes == np.unique(each.placed.nodes)[box]).argmax())
        return box * len(each.nodes) // len(each.probes.nodes)

    def _compare(self, samples: Sequence[_Sample], clip: Clip | None, channels: Sequence[Channel]) -> None:
        player, seconds = self._player, clip.seconds.astype(np.float32) if clip else np.zeros(1)
        movers = [player.movers(each.written.nodes[each.instance]) for each in samples]
        nodes = np.unique(np.concatenate(movers))
        frames, columns = np.unique([each.frame for each in samples], return_inverse=True)
        worlds = player.tree.worlds(nodes, channels, seconds[frames])
        for sample, own, column in zip(samples, movers, columns, strict=True):
            each, instance, index, _ = sample
            node, mesh = each.nodes[instance], each.packed.mesh
            weights = player.tree.weights_of(node, channels, seconds[[index]])[0] if mesh.source.morphs else None
            copy = player.copies(node)[0 if each.rows is None else each.rows[instance]]
            played = player.vertices(node, worlds[np.searchsorted(nodes, own), column] @ copy, weights, each.vertices)
            misses = (played - mesh.original(self._truth(sample, clip))).astype(np.float32)
            gaps, to_mesh = length(misses), np.linalg.pinv(self._world(sample, clip)[:3, :3]).astype(np.float32)
            found = Errors(gaps, instance, float(clip.frames[index]), clip.name) if clip else Errors(gaps, instance)
            found = replace(found, misses=product(misses, to_mesh.T))
            before = self.errors.get(each, found)
            worse = found if found.figure > before.figure else before
            self.errors[each] = replace(worse, values=np.maximum(gaps, before.values))

    def _world(self, sample: _Sample, clip: Clip | None) -> Floats:
        """(4, 4) from the mesh to the file's world, as Blender has it."""
        placed, at = sample.written.placed, slice(sample.frame, sample.frame + 1)
        node = node_worlds(self._asset.nodes, placed.nodes[sample.instance, None], clip, at)[0, 0]
        return self._to_file @ node @ placed.locals[sample.instance]

    def _truth(self, sample: _Sample, clip: Clip | None) -> Floats:
        """(V, 3) the source's vertices as Blender has them, in the file's world."""
        each, instance, index, shape = sample
        mesh, placed, at = each.packed.mesh.source, each.placed, slice(index, index + 1)
        world = self._world(sample, clip)
        if shape is not None:
            return transformed(world, shape[mesh.blender_vertices])
        values = dict(zip(mesh.morphs.names, self._weights(each, clip)[index], strict=True)) if mesh.morphs else {}
        if each.rig is None:
            return transformed(world, mesh.posed(None, values))
        assert placed.armatures is not None
        joints = joint_nodes(placed.armatures[instance, None], len(each.rig.bones))[0]
        palette = self._to_file @ node_worlds(self._asset.nodes, joints, clip, at)[:, 0] @ to_joints(each.rig, placed)
        return mesh.posed(palette[:, :3], values)

    def _weights(self, each: Written, clip: Clip | None) -> Floats:
        """(F, K) Blender's values of the keys that are its morph targets."""
        source, own = each.source, own_weights(each.packed)
        if clip and source in clip.tracks:
            return morph_weights(source, own, clip.tracks[source].weights)
        return morph_weights(source, own).repeat(len(clip.frames) if clip else 1, axis=0)
