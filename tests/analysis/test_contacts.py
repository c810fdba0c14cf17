"""The search for close triangles, against slow and obvious versions of it."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from support import array_mesh

from vertpack.analysis.contacts import cache as kept_searches
from vertpack.analysis.contacts import search
from vertpack.analysis.contacts.surfaces import Surfaces
from vertpack.model.asset import Part
from vertpack.model.cache import Cache
from vertpack.model.job import run
from vertpack.model.materials import Material
from vertpack.surface import trees


def find_contacts(*arguments):
    return run(kept_searches.find_contacts(*arguments))


def part_of(mesh, *shifts):
    matrices = np.tile(np.eye(4), (len(shifts) or 1, 1, 1))
    matrices[:, :3, 3] = shifts or 0
    return Part("Object", mesh, (Material(),), matrices)


def grid(side, height=lambda x, y: 0 * x):
    x, y = np.mgrid[: side + 1, : side + 1].reshape(2, -1) / side
    corner = np.arange((side + 1) ** 2).reshape(side + 1, -1)[:-1, :-1].reshape(-1, 1)
    triangles = (corner + np.array([0, side + 1, side + 2, 0, side + 2, 1])).reshape(-1, 3)
    return np.column_stack([x, y, height(x, y)]), triangles


def joined(*pieces):
    firsts = np.cumsum([0, *(len(positions) for positions, _ in pieces)])
    return array_mesh(
        np.vstack([p for p, _ in pieces]), np.vstack([t + at for (_, t), at in zip(pieces, firsts, strict=False)])
    )


def random_boxes(rng, count):
    """Of very different sizes, and a tenth of them on one spot."""
    centres = rng.random((3, count)) * (rng.random(count) > 0.1)
    halves = 10 ** rng.uniform(-4, -0.7, (3, count))
    return (centres - halves).astype(np.float32), (centres + halves).astype(np.float32)


@pytest.mark.parametrize("seed", range(3))
def test_trees_give_exactly_the_boxes_that_overlap(seed):
    rng, counts = np.random.default_rng(seed), np.array([1, 700, 2, 300])
    low, high = random_boxes(rng, counts.sum())
    labels, tree = rng.integers(-1, 3, counts.sum()), np.repeat(np.arange(4), counts)
    overlap = ((low[:, :, None] <= high[:, None]) & (high[:, :, None] >= low[:, None])).all(axis=0)
    expected = np.triu(overlap & (tree[:, None] == tree) & ((labels[:, None] != labels) | (labels < 0)), 1)
    forest = trees.grow(low, high, labels, counts)

    found = np.sort(np.hstack(list(trees.pairs_within(forest, trees.Allowance(10**9)))), axis=0)
    assert sorted(found.T.tolist()) == np.argwhere(expected).tolist()

    swap_and_shift = np.array([[[0, 1, 0, 0.25], [1, 0, 0, 0], [0, 0, 1, 0]]], float)
    moved = [ends[[1, 0, 2]] + np.array([[0.25], [0], [0]]) for ends in (low, high)]
    overlap = ((low[:, :, None] <= moved[1][:, None]) & (high[:, :, None] >= moved[0][:, None])).all(axis=0)
    everywhere = np.zeros((counts.sum(), 5), np.float32)
    found = np.hstack(
        list(trees.pairs_between(forest, np.array([[1], [3]]), swap_and_shift, everywhere, trees.Allowance(10**9)))
    )
    assert sorted(found[:2].T.tolist()) == np.argwhere(overlap & (tree[:, None] == 1) & (tree == 3)).tolist()


def test_skipping_sheets_loses_no_layer(monkeypatch):
    def waves(lift):
        return grid(24 + int(lift > 0), lambda x, y: 0.1 * np.sin(6 * x) * np.cos(5 * y) + lift)

    def probed():
        [contact] = find_contacts([part_of(joined(waves(0), waves(0.004)))], [0.002], Cache()).by_part[0]
        return {tuple(pair) for pair in contact.found.layers.records["triangles"].tolist()}

    skipping = probed()
    monkeypatch.setattr(Surfaces, "_sheets", lambda _, sides: np.full(len(sides), trees.ALONE))
    assert len(skipping) > 3000
    assert skipping == probed()


def test_skipping_what_is_off_a_triangles_plane_loses_no_layer(monkeypatch):
    def probed():
        slope = part_of(array_mesh(*grid(2, lambda x, y: 0.7 * x)))
        cloth = part_of(array_mesh(*grid(40, lambda x, y: 0.7 * x + 0.01 * np.sin(9 * y) ** 2)), (0, 0, 0.001))
        [contact] = find_contacts([cloth, slope], [0, 0.002], Cache()).by_part[0]
        return {tuple(pair) for pair in contact.found.layers.records["triangles"].tolist()}

    skipping = probed()
    monkeypatch.setattr(Surfaces, "slabs", lambda self, _: np.zeros((self.counts.sum(), 5), np.float32))
    assert len(skipping) > 1000
    assert skipping == probed()


def test_a_smooth_mesh_takes_few_tests():
    def tests(side):
        surfaces = Surfaces.of([array_mesh(*grid(side, lambda x, y: 0.3 * np.sin(6 * x) * np.cos(5 * y)))])
        allowance = trees.Allowance(10**9)
        list(trees.pairs_within(surfaces.forest(np.array([1e-5])), allowance))
        return 10**9 - allowance.tests

    assert tests(200) < 6 * tests(50)  # for sixteen times the triangles


def test_instances_that_stand_alike_are_searched_once():
    tile = array_mesh(*grid(3))
    floor = part_of(tile, *((x, y, 0) for x in range(30) for y in range(30)))
    [[contact]] = find_contacts([floor], [1e-5], Cache()).by_part
    assert len(contact.directed_pairs) == 8  # a neighbour on each side and at each corner
    assert contact.users.shape[1] == 2 * (2 * 30 * 29 + 2 * 29 * 29)


def test_a_few_of_the_parts_need_no_search_of_their_own():
    cache = Cache()
    floor = part_of(array_mesh(*grid(2)))
    low, high = (part_of(array_mesh(*grid(side)), (0, 0, 0.001 * side)) for side in (1, 3))
    whole = find_contacts([floor, low, high], [0.002] * 3, cache)
    assert [[contact.parts for contact in own] for own in whole.by_part] == [[], [(1, 0)], [(2, 0), (2, 1)]]
    [[contact], none] = find_contacts([high, floor], [0.001, 0.002], cache).by_part
    assert (contact.parts, contact.found, none) == ((0, 1), whole.by_part[2][0].found, [])
    assert find_contacts([high, floor], [0.003, 0.002], cache).by_part[0][0].found is not contact.found


def test_a_search_is_kept_for_smaller_errors_and_goes_with_its_meshes():
    cache = Cache()
    floor, decal = part_of(array_mesh(*grid(2))), part_of(array_mesh(*grid(1)), (0, 0, 0.001))
    wide = find_contacts([floor, decal], [0.001, 0], cache)
    assert [contact.parts for contact in wide.by_part[1]] == [(1, 0)]
    assert find_contacts([floor, decal], [0.0001, 0], cache) is wide
    assert find_contacts([floor, decal], [0.001, 0.001], cache) is not wide

    lifted = replace(decal, matrices=part_of(decal.mesh, (0, 0, 1)).matrices)
    assert find_contacts([floor, lifted], [0.001, 0], cache).by_part == [[], []]

    read_again = [replace(part, mesh=replace(part.mesh)) for part in (floor, lifted)]
    kept = weakref.ref(find_contacts([floor, lifted], [0.001, 0], cache))
    cache.sweep()
    assert find_contacts(read_again, [0.001, 0], cache) is kept()
    cache.sweep()
    cache.sweep()  # after an analysis of other meshes
    gc.collect()
    assert kept() is None


def test_a_mesh_keeps_few_searches():
    cache, floor = Cache(), part_of(array_mesh(*grid(2)))
    decals = [replace(part_of(floor.mesh, (0, 0, 0.001 * key)), key=key) for key in range(1, 20)]
    kept = [weakref.ref(find_contacts([floor, decal], [0.001, 0], cache)) for decal in decals]
    gc.collect()
    assert [bool(each()) for each in kept] == [False] * 15 + [True] * 4


@pytest.mark.parametrize("instanced", [False, True])
def test_a_search_stops_before_its_contacts_fill_the_memory(monkeypatch, instanced):
    heights = np.linspace(0, 0.001, 300)
    positions, triangles = grid(1)
    if instanced:
        pile = part_of(array_mesh(positions, triangles), *((0, 0, height) for height in heights))
    else:
        pile = part_of(joined(*((positions + np.array([0, 0, height]), triangles) for height in heights)))
    assert find_contacts([pile], [0.001], Cache()).complete
    monkeypatch.setattr(search, "BASE_RECORDS", 0)
    assert not find_contacts([pile], [0.001], Cache()).complete
