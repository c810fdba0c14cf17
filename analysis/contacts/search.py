"""Finding the contacts of a scene. They depend on the source alone, so one search serves any number of encodings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...encoding.runs import lengths, spread, starts
from ...model.arrays import Floats, Ints, Records, digest_of, pair_keys
from ...model.asset import Part
from ...model.job import Job, Progress
from ...model.mesh import Mesh
from ...surface.trees import Allowance, Forest, pairs_between, pairs_within
from .instance_pairs import InstancePairs, Instances, with_others, with_themselves
from .layers import KEPT, LayerFinder
from .sieve import Sieve
from .surfaces import ROUNDING, Surfaces
from .triangle_pairs import TrianglePairs, measured
from .vertex_contacts import VertexContactFinder

# What each half of a search may spend on any scene: about a minute, and a gigabyte or two.
BASE_TESTS, BASE_RECORDS = 600_000_000, 10_000_000
# The tests grow by this much with the scene, and the records by half of it.
# Real assets take up to about 100 tests for a triangle.
_PER_TRIANGLE, _PER_INSTANCE = 150, 1000
_TESTS_PER_PAIR = 8  # that take as long as measuring a pair of triangles
_WORTH_SIFTING = 0.5  # pairs for each triangle. A smooth mesh has far fewer
_SEARCHING = Progress("Finding surfaces that touch", 0, 1)
_BATCH = 8192  # pairs at a time: the temporaries then stay in the cache


class Rows(NamedTuple):
    """PROBEs, VERTEX_FACEs or SEAMs by *directed pair*: twice the instance pair, plus 1 if flipped.

    Triangles count within their meshes.
    """

    records: Records
    counts: Ints  # by directed pair
    firsts: Ints

    def of(self, directed_pairs: Ints) -> tuple[Records, Ints]:
        """Those of these directed pairs, and which of the pairs each is of."""
        counts = self.counts[directed_pairs]
        rows = spread(self.firsts[directed_pairs], counts)
        return self.records.take(rows), np.repeat(np.arange(len(counts)), counts)


class Found(NamedTuple):
    layers: Rows
    seams: Rows
    junctions: Rows
    vertex_faces: Rows
    size_m: Floats  # by instance pair
    complete: bool


@dataclass(frozen=True, eq=False)
class Contact:
    """All the places where one part lies over another, or touches it. The other may be the same part."""

    parts: tuple[int, int]
    within: bool  # whether these are inside one instance, and so in all of them
    found: Found
    directed_pairs: Ints  # (D,)
    instances: Ints  # (2, D) the largest user of each
    users: Ints  # (2, U) for each user: which of `directed_pairs` it is, and the first part's instance

    def in_every_instance(self, directed_pairs: Ints) -> tuple[Ints, Ints]:
        """Each row of these `directed_pairs` once for each of its users: the row, and the first's instance."""
        uses = np.bincount(self.users[0])
        users = np.argsort(self.users[0], kind="stable")[spread(starts(uses)[directed_pairs], uses[directed_pairs])]
        return np.repeat(np.arange(len(directed_pairs)), uses[directed_pairs]), self.users[1, users]


@dataclass(frozen=True, eq=False)
class Contacts:
    by_part: Sequence[Sequence[Contact]]  # under the first of their two parts
    complete: bool  # False if the search stopped early


class Search:
    """Among one list of meshes, wherever they stand."""

    def __init__(self, parts: Sequence[Part], errors: Floats) -> None:
        """`errors` are the furthest that a vertex of each part may move, in its mesh's own units."""
        meshes, self._meshes = _distinct_meshes(parts)
        by_mesh = np.zeros(len(meshes))
        np.maximum.at(by_mesh, self._meshes, errors)
        self._surfaces = Surfaces.of(meshes)
        self._margins = by_mesh / (1 - KEPT) + ROUNDING * self._surfaces.magnitudes
        self._inner: tuple[Floats, Found] | None = None  # with the shapes of the instances that it was found for

    @cached_property
    def _forest(self) -> Forest:
        return self._surfaces.forest(self._margins)

    def contacts(self, parts: Sequence[Part]) -> Job[Contacts]:
        yield _SEARCHING
        _ = self._forest  # in a step of its own
        yield _SEARCHING
        instances = Instances.of(parts, self._meshes, self._surfaces.magnitudes)
        halves = [(yield from self._within(instances))] if len(instances.parts) else []
        halves += [(yield from self._between(instances))] if len(instances.parts) > 1 else []
        by_part: list[list[Contact]] = [[] for _ in parts]
        for half, (instance_pairs, found) in enumerate(halves):
            for contact in _contacts(instance_pairs, found, within=half == 0):
                by_part[contact.parts[0]].append(contact)
        return Contacts(by_part, all(found.complete for _, found in halves))

    def _within(self, instances: Instances) -> Job[tuple[InstancePairs, Found]]:
        instance_pairs = with_themselves(instances, self._surfaces)
        linear = instance_pairs.frames[0, :, :, :3]
        shapes = np.column_stack([instance_pairs.meshes[0], (linear.swapaxes(1, 2) @ linear).reshape(-1, 9)])
        if not (self._inner and _alike(self._inner[0], shapes, instance_pairs.stretch[0])):
            allowance = self._allowance(0)
            batches = self._own_pairs(instance_pairs, allowance)
            self._inner = shapes, (yield from self._look(instance_pairs, batches, allowance, within=True))
        return instance_pairs, self._inner[1]

    def _own_pairs(self, instance_pairs: InstancePairs, allowance: Allowance) -> Iterator[Ints]:
        surfaces, of_mesh = self._surfaces, np.full(len(self._margins), -1)
        of_mesh[instance_pairs.meshes[0]] = np.arange(instance_pairs.meshes.shape[1])
        for pairs in pairs_within(self._forest, allowance):
            # Triangles that share a point are no layers, and can have a T-junction only at a border.
            first, second = surfaces.triangles.take(pairs, axis=1).swapaxes(0, 1)
            strangers = (first[:, None] != second).all(axis=(0, 1))
            which = of_mesh[np.searchsorted(surfaces.firsts, pairs[0], "right") - 1]
            kept = (strangers | surfaces.at_border.take(pairs).all(axis=0)) & (which >= 0)
            yield np.vstack([pairs, which]).compress(kept, axis=1)

    def _between(self, instances: Instances) -> Job[tuple[InstancePairs, Found]]:
        allowance = self._allowance(len(instances.parts))
        instance_pairs = with_others(instances, self._surfaces, self._forest, allowance)
        slabs = self._surfaces.slabs(self._margins)
        pairs = pairs_between(self._forest, instance_pairs.meshes, instance_pairs.placements, slabs, allowance)
        return instance_pairs, (yield from self._look(instance_pairs, pairs, allowance, within=False))

    def _allowance(self, instances: int) -> Allowance:
        tests = _PER_TRIANGLE * self._forest.leaves + _PER_INSTANCE * instances
        return Allowance(BASE_TESTS + tests, BASE_RECORDS + tests // 2)

    def _look(
        self, instance_pairs: InstancePairs, batches: Iterable[Ints], allowance: Allowance, within: bool
    ) -> Job[Found]:
        """Each batch is (3, n): two triangles, and their instance pair."""
        layers = LayerFinder(self._surfaces, instance_pairs, self._margins, allowance)
        vertices = VertexContactFinder(self._surfaces, within, allowance)
        sieve, count = None, 0

        def in_metres(batch: Ints) -> Iterator[TrianglePairs]:
            allowance.tests -= _TESTS_PER_PAIR * batch.shape[1]
            return (measured(self._surfaces, instance_pairs, some[:2], some[2]) for some in _in_blocks(batch))

        for batch in batches:
            yield _SEARCHING
            count += batch.shape[1]
            if not within or count < _WORTH_SIFTING * self._forest.leaves:
                for pairs in in_metres(batch):
                    layers.add(pairs)
                    vertices.add(pairs)
                continue
            sieve = sieve or Sieve(self._surfaces, instance_pairs, layers.reach_m)
            layered, touching = np.hstack([sieve.sift(some[:2], some[2]) for some in _in_blocks(batch)])
            layered[layered] = ~layers.are_settled(batch[:2].compress(layered, axis=1))
            for finder, chosen in ((layers, layered), (vertices, touching)):
                for pairs in in_metres(batch.compress(chosen, axis=1)):
                    finder.add(pairs)
        yield _SEARCHING
        return Found(
            layers=self._rows(layers.probes(), instance_pairs),
            seams=self._rows(vertices.seams(), instance_pairs),
            junctions=self._rows(vertices.junctions(), instance_pairs),
            vertex_faces=self._rows(vertices.vertex_faces(), instance_pairs),
            size_m=instance_pairs.size_m,
            complete=not allowance.spent,
        )

    def _rows(self, records: Records, instance_pairs: InstancePairs) -> Rows:
        directed_pairs, firsts = 2 * records["instance_pair"] + records["flipped"], self._surfaces.firsts
        records["triangles"] -= firsts[np.searchsorted(firsts, records["triangles"], "right") - 1]
        counts = np.bincount(directed_pairs, minlength=2 * instance_pairs.meshes.shape[1])
        return Rows(records.take(np.argsort(directed_pairs, kind="stable")), counts, starts(counts))


def _distinct_meshes(parts: Sequence[Part]) -> tuple[list[Mesh], Ints]:
    """And which of them each part has. Variants that lie on each other, and differ in UVs or weights, count as one."""
    meshes, places = {part.mesh.digest: part.mesh for part in parts}, defaultdict[bytes, list[bytes]](list)
    for part in parts:
        places[part.mesh.digest].append(part.matrices.tobytes())
    shapes = {own: (digest_of(mesh.positions, mesh.triangles), *places[own]) for own, mesh in meshes.items()}
    by_shape = {shapes[own]: mesh for own, mesh in meshes.items()}
    numbers = {shape: number for number, shape in enumerate(by_shape)}
    return list(by_shape.values()), np.array([numbers[shapes[part.mesh.digest]] for part in parts])


def _in_blocks(batch: Ints) -> Iterator[Ints]:
    return (batch[:, start : start + _BATCH] for start in range(0, batch.shape[1], _BATCH))


def _alike(these: Floats, those: Floats, stretch: Floats) -> bool:
    """But for the noise of turning an object."""
    same_meshes = np.array_equal(these[:, 0], those[:, 0])
    return same_meshes and bool((np.abs(these - those) <= 1e-5 * stretch[:, None] ** 2).all())


def _contacts(instance_pairs: InstancePairs, found: Found, within: bool) -> Iterator[Contact]:
    directed_pairs = np.concatenate([2 * instance_pairs.user_pairs, 2 * instance_pairs.user_pairs + 1])
    parts = np.hstack([instance_pairs.user_parts, instance_pairs.user_parts[::-1]])
    instances = np.hstack([instance_pairs.user_instances, instance_pairs.user_instances[::-1]])
    counts = found.layers.counts + found.seams.counts + found.junctions.counts + found.vertex_faces.counts
    used = np.flatnonzero(counts[directed_pairs])
    used = used[np.lexsort([parts[1, used], parts[0, used]])]
    for own in np.split(used, np.cumsum(lengths(pair_keys(*parts[:, used])))[:-1]) if len(used) else ():
        own_pairs, largest, which = np.unique(directed_pairs[own], return_index=True, return_inverse=True)
        first, second = parts[:, own[0]].tolist()
        users = np.array([which, instances[0, own]])
        yield Contact((first, second), within, found, own_pairs, instances[:, own[largest]], users)
