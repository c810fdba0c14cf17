"""How far two meshes lie from each other: a true bound on their two-sided (Hausdorff) distance, in every pose."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from ..encoding import runs
from ..model.arrays import Floats
from ..model.departure import Departure, Drift
from ..model.job import Job, Progress, as_step
from .appearance import Look
from .cells import Cells, cover
from .drift import drifts
from .matching import COMPARING, Matching, Pair
from .motion import Blends, gaps_in_motion

_TOGETHER = 1 << 17  # triangles of small meshes that share each numpy call
_TASK = COMPARING.task


def departures(pairs: Sequence[Pair], looks: Sequence[Look] | None = None) -> Job[list[Departure]]:
    """At rest, each distance is within `cells.TOLERANCE` of the true one."""
    found: dict[int, Departure] = {}
    kinds = [motion and motion.kind for _, _, motion in pairs]
    for batch in batches(kinds, [len(mesh.triangles) + len(reference.triangles) for mesh, reference, _ in pairs]):
        matching = Matching([pairs[index] for index in batch])
        centres = yield from as_step(matching.centres(), Progress(_TASK, len(found), len(pairs)))
        bounds = np.zeros(len(batch), np.float32)
        moving: list[Cells] = []
        for cells, cell_bounds in cover(matching, centres):
            yield Progress(_TASK, len(found), len(pairs))
            np.maximum.at(bounds, cells.centres.pairs, cell_bounds)
            if matching.pairs[0].motion:
                moving.append(cells)
        for pair, cells in _by_pair(moving):
            yield Progress(_TASK, len(found), len(pairs))
            gaps = _in_motion(matching, pair, cells, float(bounds[pair]))
            np.maximum.at(matching.sampled, matching.on_the_mesh(cells.centres), gaps * (gaps > bounds[pair]))
            bounds[pair] = gaps.max(initial=bounds[pair])
        yield Progress(_TASK, len(found), len(pairs))
        drifted = drifts(matching, centres, [looks[index] for index in batch]) if looks else [None] * len(batch)
        for pair, index in enumerate(batch):
            distances = np.minimum(matching.by_vertex(pair, matching.sampled), bounds[pair])
            distances[distances.argmax()] = bounds[pair] + matching.rounding[pair]
            found[index] = Departure(distances, pairs[index].mesh.blender_vertices, drifted[pair])
    return [found[index] for index in range(len(pairs))]


def drifts_within(pairs: Sequence[Pair], looks: Sequence[Look], reaches: Sequence[float]) -> Job[list[Drift]]:
    """At rest, without the distances. A seam may have moved by its pair's reach, and smaller shifts may be too high."""
    found: list[Drift] = []
    sizes = [len(mesh.triangles) + len(reference.triangles) for mesh, reference, _ in pairs]
    for batch in batches([None] * len(pairs), sizes):
        yield Progress(_TASK, len(found), len(pairs))
        matching = Matching([pairs[index] for index in batch])
        matching.reached[:] = [reaches[index] for index in batch]
        centres = yield from as_step(matching.centres(), Progress(_TASK, len(found), len(pairs)))
        found += drifts(matching, centres, [looks[index] for index in batch])
    return found


def batches(kinds: Sequence[Hashable], triangles: Sequence[int]) -> Iterator[list[int]]:
    """The numbers of meshes of one kind, a few large ones or many small ones at a time."""
    for kind in dict.fromkeys(kinds):
        numbers = np.array([number for number, own in enumerate(kinds) if own == kind])
        sizes = runs.lengths(runs.starts(np.take(triangles, numbers)) // _TOGETHER)
        yield from (some.tolist() for some in np.split(numbers, np.cumsum(sizes)[:-1]))


def _by_pair(several: Sequence[Cells]) -> Iterator[tuple[int, Cells]]:
    if several:
        cells = Cells.joined(several)
        order, counts = np.argsort(cells.centres.pairs, kind="stable"), np.bincount(cells.centres.pairs)
        yield from enumerate(map(cells.take, np.split(order, np.cumsum(counts)[:-1])))


def _in_motion(matching: Matching, pair: int, cells: Cells, enough: float) -> Floats:
    """By cell. A cell and the points that match its corners both stay flat, so its corners part the most."""
    (mesh, reference, motion), surface = matching.pairs[pair], matching.surface
    assert motion
    on_mesh = matching.on_the_mesh(cells.centres)
    on_reference = cells.centres.own + cells.centres.match.triangles - on_mesh
    blends = []
    for own, side, triangles in zip((mesh, reference), matching.sides[pair], (on_mesh, on_reference), strict=True):
        vertices = np.tile(surface.triangles.take(triangles, axis=1), 3) - surface.first_vertices[side]
        blends.append(Blends(own, vertices, surface.project(cells.corners, triangles).weights.reshape(3, -1)))
    return gaps_in_motion(motion, blends[0], blends[1], enough).reshape(3, -1).max(axis=0)
