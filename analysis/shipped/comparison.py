"""The scene and the file side by side, and what stands for what."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ...encoding import runs
from ...model.arrays import Bools, Floats, Ints
from ...model.drawing import Drawing
from ...model.job import Job, Progress
from ...model.mesh import Mesh
from ..contacts.surfaces import Surfaces
from .gaps import Gaps, find_gaps
from .layers import Blends, Layers, Matches
from .likeness import require_alike
from .links import Links, link
from .poses import ClipPair, common_pose, paired_clips, resting_as
from .rows import least_of_each
from .soup import Soup
from .twins import Pairs, Twins, candidates, choose

_STEPS = 5


@dataclass(frozen=True, eq=False)
class Comparison:
    source: Soup
    shipped: Soup
    clips: Mapping[str, ClipPair]  # by the scene's name
    twins: Twins
    gaps: Gaps
    links: Links
    layers: Layers

    @cached_property
    def at_border(self) -> Bools:
        """By the file's triangle: whether it has a corner on an open edge."""
        positions, triangles = self.shipped.positions.astype(np.float32), self.shipped.triangles
        return Surfaces.of([Mesh("", positions, positions, None, triangles, triangles[:, 0])]).at_border

    @cached_property
    def stand_ins(self) -> tuple[Ints, Ints]:
        """The file's triangles that stand for something, and the scene's triangle that each stands for."""
        pairs, copies, gaps = self.twins.pairs, self.twins.copies, self.gaps
        theirs = np.concatenate([pairs.shipped, copies.shipped, gaps.added])
        return theirs, np.concatenate([pairs.source, copies.source, gaps.owners])

    def stand_ins_for(self, triangles: Ints) -> tuple[Ints, Ints]:
        """The `stand_ins` of these of the scene's."""
        order, starts = self._stand_ins_in_order
        rows = order.take(runs.spread(starts.take(triangles), self.stand_in_counts.take(triangles)))
        return self.stand_ins[0].take(rows), self.stand_ins[1].take(rows)

    @cached_property
    def _stand_ins_in_order(self) -> tuple[Ints, Ints]:
        return np.argsort(self.stand_ins[1], kind="stable"), runs.starts(self.stand_in_counts)

    @cached_property
    def stand_in_counts(self) -> Ints:
        """By the scene's triangle."""
        return np.bincount(self.stand_ins[1], minlength=len(self.source.triangles))

    @cached_property
    def is_lone(self) -> Bools:
        """By the scene's triangle: whether it has no twin."""
        return np.bincount(self.twins.lone_source, minlength=len(self.source.triangles)) > 0

    @cached_property
    def is_remeshed(self) -> Bools:
        """By the scene's triangle: whether it has no twin, and is more than a sliver."""
        return self.is_lone & ~self.gaps.is_sliver

    @cached_property
    def stored_bytes(self) -> Floats:
        """By the scene's mesh: its share of the file's vertices and indices."""
        theirs, ours = self.stand_ins
        each = [own.stored_bytes for own in self.shipped.meshes] / np.diff(self.shipped.first_triangles)
        return np.bincount(
            self.source.mesh_of[ours], each[self.shipped.mesh_of[theirs]], len(self.source.meshes)
        ).astype(float)


def compare(ours: Drawing, theirs: Drawing, name: str, pixel_m: float, whole_scene: bool) -> Job[Comparison]:
    """Both have meshes. A file that cannot be of this scene raises an InputError, under its `name`."""
    step = partial(Progress, "Matching the file to the scene", total=_STEPS)
    yield step(0)
    ours = resting_as(ours, theirs)
    clips = paired_clips(ours, theirs)
    poses = common_pose(ours, theirs, list(clips.values()))
    source, shipped = Soup(ours, poses[0]), Soup(theirs, poses[1])
    yield step(1)
    pairs = candidates(source, shipped, pixel_m)
    if np.count_nonzero(pairs.distances_m <= pixel_m) < min(len(source.triangles), len(shipped.triangles)) / 2:
        require_alike(source, shipped, name)
    yield step(2)
    layers = Layers(source, shipped)
    layers.learn(_at_corner(source, pairs.take(least_of_each(pairs.source, pairs.costs)), 0))

    def unlike(some: Pairs) -> Floats:
        return np.sum([layers.unlike(_at_corner(source, some, corner)) for corner in range(3)], axis=0)

    twins = choose(source, shipped, pairs, pixel_m, unlike)
    yield step(3)
    gaps = find_gaps(source, shipped, twins, pixel_m, whole_scene)
    yield step(4)
    return Comparison(source, shipped, clips, twins, gaps, link(source, shipped, twins, gaps, layers, pixel_m), layers)


def _at_corner(source: Soup, pairs: Pairs, corner: int) -> Matches:
    vertices = source.triangles[:, corner].take(pairs.source)
    return Matches(vertices, pairs.source, Blends.at(pairs.corners[:, corner]), pairs.shipped)
