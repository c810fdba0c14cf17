"""The pairs of instances that may touch. A crowd or a modular kit repeats a few placements, each searched once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...encoding.runs import spread
from ...encoding.topology.weld import distinct
from ...model.animation.matrices import inverted
from ...model.arrays import FLOAT32_EPSILON, Floats, Ints
from ...model.asset import Part
from ...surface.trees import ALONE, Allowance, Forest, grow, pairs_within, placed_boxes
from .surfaces import ROUNDING, Surfaces

_THINNEST = 1e-6  # of an instance's longest axis: one that is flattened to nothing must still have an inverse
_RECORDS_PER_PAIR = 4  # that take as much memory as a pair of instances


@dataclass(frozen=True, eq=False)
class Instances:
    """All N that have a size, part by part."""

    parts: Ints
    numbers: Ints  # within their parts
    meshes: Ints
    matrices: Floats  # (N, 4, 4) invertible
    stretch: Floats

    @classmethod
    def of(cls, parts: Sequence[Part], meshes: Ints, magnitudes: Floats) -> "Instances":
        """`meshes` are by part, and `magnitudes` by mesh."""
        counts = np.array([len(part.matrices) for part in parts])
        matrices = np.concatenate([part.matrices for part in parts])
        stretch = np.concatenate([part.stretch for part in parts])
        flat = np.abs(np.linalg.det(matrices)) < _THINNEST * stretch**3
        left, scales, right = np.linalg.svd(matrices[flat, :3, :3])
        matrices[flat, :3, :3] = left * np.maximum(scales, _THINNEST * scales[:, :1])[:, None] @ right
        owners = np.repeat(np.arange(len(parts)), counts)
        sized = stretch * magnitudes[meshes[owners]] > ROUNDING * np.abs(matrices[:, :3, 3]).max(axis=1)
        owners, numbers = owners[sized], spread(np.zeros_like(counts), counts)[sized]
        return cls(owners, numbers, meshes[owners], matrices[sized], stretch[sized])


@dataclass(frozen=True, eq=False)
class InstancePairs:
    """M distinct placements of a mesh against another or itself, and their U *users*: the pairs that are so placed."""

    meshes: Ints  # (2, M)
    frames: Floats  # (2, M, 3, 4) from each mesh to metres, as in the largest such pair
    stretch: Floats  # (2, M) of those
    size_m: Floats  # (M,) the largest coordinate of either mesh
    far_m: Floats  # (M,) the largest of their places in the world; 0 within one instance
    user_pairs: Ints  # (U,) which of the M each is
    user_parts: Ints  # (2, U)
    user_instances: Ints  # (2, U) the largest first

    @cached_property
    def rounding_m(self) -> Floats:
        """(M,) surfaces this close were meant to touch."""
        return ROUNDING * self.size_m + 2 * FLOAT32_EPSILON * self.far_m

    @cached_property
    def pixel_m(self) -> Floats:
        """(M,) about a pixel from 1 m away, or from where smaller meshes fill the screen."""
        return 0.001 * np.minimum(2 * self.size_m, 1)

    @property
    def placements(self) -> Floats:
        """(M, 3, 4) from the second mesh's space to the first's."""
        return inverted(self.frames[0])[:, :3, :3] @ self.frames[1]


def with_themselves(instances: Instances, surfaces: Surfaces) -> InstancePairs:
    """One pair for each mesh, which each part's largest instance uses on behalf of the others."""
    order = np.argsort(-instances.stretch, kind="stable")
    largest = order[distinct([instances.parts[order, None].astype(np.int32)])[0]]
    return _distinct_pairs(instances, np.array([largest, largest]), [], surfaces.magnitudes)


def with_others(instances: Instances, surfaces: Surfaces, forest: Forest, allowance: Allowance) -> InstancePairs:
    """Of the instances whose boxes overlap. The one with the larger triangles is the first."""
    boxes = placed_boxes(forest.boxes[forest.roots[instances.meshes]].astype(np.float64), instances.matrices)
    centres, halves = boxes[:, 0].T, boxes[:, 1].T
    halves = halves + ROUNDING * np.abs(centres)
    tree = grow(centres - halves, centres + halves, np.full(len(boxes), ALONE), np.array([len(boxes)]))
    batches: list[Ints] = [np.empty((2, 0), np.int32)]
    for batch in pairs_within(tree, allowance):
        batches.append(batch)
        allowance.records -= _RECORDS_PER_PAIR * batch.shape[1]
    pairs = np.sort(np.hstack(batches), axis=0)
    magnitudes = surfaces.magnitudes
    coarseness = (magnitudes / np.sqrt(surfaces.counts))[instances.meshes] * instances.stretch
    pairs = np.where(coarseness[pairs[1]] > 1.01 * coarseness[pairs[0]], pairs[::-1], pairs)
    pairs = pairs[:, np.lexsort([*pairs, -instances.stretch[pairs[0]]])]

    placements = (inverted(instances.matrices)[pairs[0]] @ instances.matrices[pairs[1]])[:, :3]
    first, second = magnitudes[instances.meshes[pairs]]
    placements[:, :, :3] *= second[:, None, None]
    alike = np.rint(placements.reshape(-1, 12) / (ROUNDING / 4 * first[:, None])).astype(np.float32)
    return _distinct_pairs(instances, pairs, [alike], magnitudes)


def _distinct_pairs(instances: Instances, pairs: Ints, alike: list[Floats], magnitudes: Floats) -> InstancePairs:
    """Of the (2, n) `pairs` of instances that have the same meshes and are `alike`, the first stands for all."""
    firsts, user_pairs = distinct([instances.meshes[pairs].T.astype(np.int32, order="C"), *alike])
    shown = pairs[:, firsts]
    meshes, stretch = instances.meshes[shown], instances.stretch[shown]
    frames = np.ascontiguousarray(instances.matrices[shown, :3])  # or each `take` from them would copy them all
    far = np.abs(frames[..., 3]).max(axis=(0, 2)) * (shown[0] != shown[1])
    size = (stretch * magnitudes[meshes]).max(axis=0)
    frames[..., 3] = frames[..., 3] - frames[0, :, :, 3]
    return InstancePairs(
        meshes, frames, stretch, size, far, user_pairs, instances.parts[pairs], instances.numbers[pairs]
    )
