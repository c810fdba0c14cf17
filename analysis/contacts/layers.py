"""Triangles that lie just over a surface which faces the same way, such as decals, and whether packing sinks them.

The gap between two triangles is linear where they overlap, so it is enough to probe the corners of the overlap.
"""

import math

import numpy as np

from ...model.arrays import FLOAT32_EPSILON, Bools, Floats, Ints, Records
from ...model.columns import cross, dot, length
from ...surface.trees import Allowance
from .instance_pairs import InstancePairs
from .surfaces import Surfaces
from .triangle_pairs import TrianglePairs

KEPT = 0.5  # the share of its gap that a layer must keep
PARALLEL_DEG = 15
_COINCIDENT = 0.01  # of a pixel: 0.01 mm from 1 m, which a 24-bit depth buffer loses at 4 m even in the source
_SLIVER = 0.25, 0.1  # an overlap narrower than this share of a pixel, and of the triangle, does not show

PROBE = np.dtype(
    [
        ("instance_pair", "i4"),
        ("flipped", "?"),  # whether the upper triangle is on the instance pair's second mesh
        ("triangles", "i4", 2),  # the upper and the lower
        ("weights", "f4", (2, 3)),  # of their corners
        ("closing", "f4", (2, 3)),  # dotted with each side's move in its own space: its share of the slack
    ]
)


class LayerFinder:
    """Is shown batches of close pairs, and then gives their probes."""

    def __init__(
        self, surfaces: Surfaces, instance_pairs: InstancePairs, margins: Floats, allowance: Allowance
    ) -> None:
        self._surfaces, self._instance_pairs, self._allowance = surfaces, instance_pairs, allowance
        self.reach_m = (margins[instance_pairs.meshes] * instance_pairs.stretch).sum(axis=0)
        # Less than `rounding_m`, which on a road of 2 km would take in markings that are 1 mm above it.
        noise_m = FLOAT32_EPSILON * (2 * instance_pairs.size_m + instance_pairs.far_m)
        self._coincident_m = np.maximum(noise_m, _COINCIDENT * instance_pairs.pixel_m)
        self._probes = [np.empty(0, PROBE)]
        self._merging: list[Ints] = [np.empty(0, np.int64)]
        self._has_merged = np.zeros(surfaces.points.shape[1], bool)  # in any instance pair

    def are_settled(self, triangles: Ints) -> Bools:
        """Which (2, n) pairs within one instance can add nothing, since surfaces merge at all of their points."""
        return self._has_merged.take(self._surfaces.triangles.take(triangles, axis=1)).all(axis=(0, 1))

    def add(self, pairs: TrianglePairs) -> None:
        reach = self.reach_m.take(pairs.instance_pair)
        near = (pairs.heights[0].min(axis=0) < reach) & (pairs.heights[0].max(axis=0) > -reach)
        pairs = pairs.only(near & (dot(*pairs.normals) > math.cos(math.radians(PARALLEL_DEG))))
        for _ in range(2):  # two triangles overlap unless an edge of one of them parts them
            weights, altitudes = pairs.over_second()
            inside, pixel = weights.max(axis=1), self._instance_pairs.pixel_m.take(pairs.instance_pair)
            overlap = (inside * altitudes > _SLIVER[0] * pixel) | (inside > _SLIVER[1])
            pairs = pairs.only(overlap.all(axis=0)).turned()
        if len(pairs.instance_pair):
            self._probe(pairs)

    def _probe(self, pairs: TrianglePairs) -> None:
        over_second, _ = pairs.over_second()
        weights, valid = _overlap_corners(over_second)
        gaps = np.where(valid, dot(weights, pairs.heights[0][:, None]), np.nan)
        least, most = np.fmin.reduce(gaps), np.fmax.reduce(gaps)
        pixel = self._instance_pairs.pixel_m.take(pairs.instance_pair)
        touch = self._coincident_m.take(pairs.instance_pair)
        merging = (least <= touch) & (most >= -touch)
        self._merging.append(self._places(pairs.triangles[:, merging], pairs.instance_pair[merging]).ravel())
        self._has_merged[self._surfaces.triangles[:, pairs.triangles[:, merging]]] = True

        corner, pair = np.nonzero(~merging & (np.abs(gaps) < self.reach_m.take(pairs.instance_pair)))
        self._allowance.records -= len(pair) + np.count_nonzero(merging)
        gap, on_first, which = gaps[corner, pair], weights[:, corner, pair], pairs.instance_pair[pair]
        # Surfaces that slope toward each other may come closer by as much as moves their intersection by a pixel.
        slack = np.maximum((1 - KEPT) * np.abs(gap), (pixel * length(cross(*pairs.normals)))[pair])
        apart = (pairs.normals[1][:, pair] * np.sign(gap) / slack).T
        closing = np.einsum("sni,snij->nsj", [-apart, apart], self._instance_pairs.frames[:, which, :, :3])
        probes = np.empty(len(pair), PROBE)
        probes["instance_pair"], probes["flipped"] = which, gap < 0
        probes["triangles"] = pairs.triangles[:, pair].T
        probes["weights"][:, 0] = on_first.T
        probes["weights"][:, 1] = np.einsum("wcn,cn->nw", over_second[:, :, pair], on_first)
        probes["closing"] = closing
        for name in ("triangles", "weights", "closing"):
            probes[name][gap < 0] = probes[name][gap < 0, ::-1]
        self._probes.append(probes)

    def probes(self) -> Records:
        """PROBEs. Beside the place where two surfaces cross or coincide the gap is next to nothing, and no layer."""
        probes: Records = np.concatenate(self._probes)
        beside = np.isin(self._places(probes["triangles"].T, probes["instance_pair"]), np.concatenate(self._merging))
        return probes[~beside.any(axis=0).all(axis=0)]

    def _places(self, triangles: Ints, instance_pair: Ints) -> Ints:
        """(3, 2, n) a number for each point of the (2, n) triangles in its instance pair."""
        return self._surfaces.triangles[:, triangles] + (instance_pair.astype(np.int64) << 32)


def _overlap_corners(over_second: Floats) -> tuple[Floats, Bools]:
    """The 15 points that can be corners of two triangles' overlap, as (3, 15, n) weights of the first, and which are.

    They are the corners of each, and the crossings of their edges.
    """
    count = over_second.shape[-1]
    own = np.broadcast_to(np.eye(3)[:, :, None], (3, 3, count))
    # A line is a vector at right angles to the weights of its points, so two lines meet at their cross product.
    lines = np.concatenate([own, over_second.swapaxes(0, 1)], axis=1)
    first, second = np.triu_indices(6, 1)
    weights = cross(lines[:, first], lines[:, second])
    total = weights.sum(axis=0)
    meet = np.abs(total) > 1e-9 * np.abs(weights).max(axis=0)
    weights /= np.where(meet, total, 1)
    return weights, meet & (dot(lines[:, :, None], weights[:, None]) > -1e-7).all(axis=0)


def slack_taken(probes: Records, upper: Floats, lower: Floats) -> Floats:
    """(n,) over 1 where the layers fight, from how far the (n, 3 corners, 3) of both triangles have moved."""
    taken = np.zeros(len(probes), np.float32)
    for side, moves in enumerate((upper, lower)):
        by_corner = np.einsum("nci,ni->nc", moves, probes["closing"][:, side])
        taken += np.einsum("nc,nc->n", by_corner, probes["weights"][:, side])
    return taken
