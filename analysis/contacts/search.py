"""Finding the contacts of a scene. They depend on the source alone, so one search serves any number of encodings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...encoding.runs import lengths, spread, starts
from ...model.arrays import Floats, Ints, Records, pair_keys
from ...model.asset import Part
from .layers import KEPT, LayerFinder
from .meetings import Instances, Meetings, with_others, with_themselves
from .pairs import measured
from .rests import RestFinder
from .surfaces import ROUNDING, Surfaces
from .trees import Allowance, pairs_between, pairs_within

# The box tests that each half of a search may make. Real assets take from 2 to 40 for a triangle.
BASE_TESTS, TESTS_PER_TRIANGLE, TESTS_PER_INSTANCE = 20_000_000, 150, 1000
_TESTS_PER_PAIR = 8  # that take as long as measuring a pair of triangles
_BATCH = 8192  # pairs at a time: the temporaries then stay in the cache


class Rows(NamedTuple):
    """PROBEs, RESTs or SEAMs by *way*: twice the meeting, plus 1 if flipped. Triangles count within their meshes."""

    records: Records
    counts: Ints  # by way
    firsts: Ints

    def of(self, ways: Ints) -> tuple[Records, Ints]:
        """Those of these ways, and which of the ways each is of."""
        counts = self.counts[ways]
        return self.records.take(spread(self.firsts[ways], counts)), np.repeat(np.arange(len(ways)), counts)


class Found(NamedTuple):
    layers: Rows
    seams: Rows
    junctions: Rows
    rests: Rows
    size_m: Floats  # by meeting
    complete: bool


@dataclass(frozen=True, eq=False)
class Contact:
    """All the places where one part lies over another, or rests on it. The other may be the same part."""

    parts: tuple[int, int]
    within: bool  # whether these are inside one instance, and so in all of them
    found: Found
    ways: Ints  # (W,)
    instances: Ints  # (2, W) the largest pair that meets in each way
    users: Ints  # (2, U) for each pair of instances that meets: which of `ways` it is, and the first part's instance

    def in_every_instance(self, ways: Ints) -> tuple[Ints, Ints]:
        """Each row of these `ways` once for each pair of instances that has it: the row, and the first's instance."""
        uses = np.bincount(self.users[0])
        users = np.argsort(self.users[0], kind="stable")[spread(starts(uses)[ways], uses[ways])]
        return np.repeat(np.arange(len(ways)), uses[ways]), self.users[1, users]


@dataclass(frozen=True, eq=False)
class Contacts:
    by_part: Sequence[Sequence[Contact]]  # under the first of their two parts
    complete: bool  # False if the search stopped early


class Search:
    """Among one list of meshes, wherever they stand."""

    def __init__(self, parts: Sequence[Part], errors: Floats) -> None:
        """`errors` are the furthest that a vertex of each part may move, in its mesh's own units."""
        meshes = {part.mesh.digest: part.mesh for part in parts}
        numbers = {digest: number for number, digest in enumerate(meshes)}
        self._meshes = np.array([numbers[part.mesh.digest] for part in parts])
        by_mesh = np.zeros(len(meshes))
        np.maximum.at(by_mesh, self._meshes, errors)
        self._surfaces = Surfaces.of(list(meshes.values()))
        self._margins = by_mesh / (1 - KEPT) + ROUNDING * self._surfaces.magnitudes
        self._forest = self._surfaces.forest(self._margins)
        self._inner: tuple[Floats, Found] | None = None  # with the shapes of the instances that it was found for

    def contacts(self, parts: Sequence[Part]) -> Contacts:
        instances = Instances.of(parts, self._meshes, self._surfaces.magnitudes)
        halves = [self._within(instances)] if len(instances.parts) else []
        halves += [self._between(instances)] if len(instances.parts) > 1 else []
        by_part: list[list[Contact]] = [[] for _ in parts]
        for half, (meetings, found) in enumerate(halves):
            for contact in _contacts(meetings, found, within=half == 0):
                by_part[contact.parts[0]].append(contact)
        return Contacts(by_part, all(found.complete for _, found in halves))

    def _within(self, instances: Instances) -> tuple[Meetings, Found]:
        meetings = with_themselves(instances, self._surfaces)
        linear = meetings.frames[0, :, :, :3]
        shapes = np.column_stack([meetings.meshes[0], (linear.swapaxes(1, 2) @ linear).reshape(-1, 9)])
        if not (self._inner and _alike(self._inner[0], shapes, meetings.stretch[0])):
            allowance = self._allowance(0)
            self._inner = shapes, self._look(meetings, self._own_pairs(meetings, allowance), allowance, within=True)
        return meetings, self._inner[1]

    def _own_pairs(self, meetings: Meetings, allowance: Allowance) -> Iterator[Ints]:
        surfaces, of_mesh = self._surfaces, np.full(len(self._margins), -1)
        of_mesh[meetings.meshes[0]] = np.arange(meetings.meshes.shape[1])
        for pairs in pairs_within(self._forest, allowance):
            # Triangles that share a point are no layers, and can have a T-junction only at a border.
            first, second = surfaces.triangles.take(pairs, axis=1).swapaxes(0, 1)
            strangers = (first[:, None] != second).all(axis=(0, 1))
            which = of_mesh[np.searchsorted(surfaces.firsts, pairs[0], "right") - 1]
            kept = (strangers | surfaces.at_border.take(pairs).all(axis=0)) & (which >= 0)
            yield np.vstack([pairs, which]).compress(kept, axis=1)

    def _between(self, instances: Instances) -> tuple[Meetings, Found]:
        allowance = self._allowance(len(instances.parts))
        meetings = with_others(instances, self._surfaces, self._forest, allowance)
        slabs = self._surfaces.slabs(self._margins)
        pairs = pairs_between(self._forest, meetings.meshes, meetings.placements, slabs, allowance)
        return meetings, self._look(meetings, pairs, allowance, within=False)

    def _allowance(self, instances: int) -> Allowance:
        return Allowance(BASE_TESTS + TESTS_PER_TRIANGLE * self._forest.leaves + TESTS_PER_INSTANCE * instances)

    def _look(self, meetings: Meetings, batches: Iterable[Ints], allowance: Allowance, within: bool) -> Found:
        """Each batch is (3, n): two triangles, and their meeting."""
        layers, rests = LayerFinder(self._surfaces, meetings, self._margins), RestFinder(self._surfaces, within)
        for batch in batches:
            allowance.tests -= _TESTS_PER_PAIR * batch.shape[1]
            for start in range(0, batch.shape[1], _BATCH):
                *triangles, which = batch[:, start : start + _BATCH]
                pairs = measured(self._surfaces, meetings, np.array(triangles), which)
                layers.add(pairs)
                rests.add(pairs)
        return Found(
            layers=self._rows(layers.probes(), meetings),
            seams=self._rows(rests.seams(), meetings),
            junctions=self._rows(rests.junctions(), meetings),
            rests=self._rows(rests.rests(), meetings),
            size_m=meetings.size_m,
            complete=not allowance.spent,
        )

    def _rows(self, records: Records, meetings: Meetings) -> Rows:
        ways, firsts = 2 * records["meeting"] + records["flipped"], self._surfaces.firsts
        records["triangles"] -= firsts[np.searchsorted(firsts, records["triangles"], "right") - 1]
        counts = np.bincount(ways, minlength=2 * meetings.meshes.shape[1])
        return Rows(records.take(np.argsort(ways, kind="stable")), counts, starts(counts))


def _alike(these: Floats, those: Floats, stretch: Floats) -> bool:
    """But for the noise of turning an object."""
    same_meshes = np.array_equal(these[:, 0], those[:, 0])
    return same_meshes and bool((np.abs(these - those) <= 1e-5 * stretch[:, None] ** 2).all())


def _contacts(meetings: Meetings, found: Found, within: bool) -> Iterator[Contact]:
    ways = np.concatenate([2 * meetings.user_meetings, 2 * meetings.user_meetings + 1])
    parts, instances = (np.hstack([both, both[::-1]]) for both in (meetings.user_parts, meetings.user_instances))
    counts = found.layers.counts + found.seams.counts + found.junctions.counts + found.rests.counts
    used = np.flatnonzero(counts[ways])
    used = used[np.lexsort([parts[1, used], parts[0, used]])]
    for own in np.split(used, np.cumsum(lengths(pair_keys(*parts[:, used])))[:-1]) if len(used) else ():
        own_ways, largest, which = np.unique(ways[own], return_index=True, return_inverse=True)
        first, second = parts[:, own[0]].tolist()
        users = np.array([which, instances[0, own]])
        yield Contact((first, second), within, found, own_ways, instances[:, own[largest]], users)
