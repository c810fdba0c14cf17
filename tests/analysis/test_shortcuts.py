"""Each shortcut of the checks and of a fit, against the plain way."""

import copy
import itertools
import math
from dataclasses import replace

import bpy
import numpy as np
import pytest
from builders import add_armature, add_rock
from support import array_mesh, unit_vectors

from vertpack import api
from vertpack.analysis.checks import nearby, sight
from vertpack.analysis.checks.check import PIXEL_M
from vertpack.analysis.contacts import rays, search
from vertpack.analysis.contacts.cache import find_contacts
from vertpack.analysis.contacts.layers import LayerFinder
from vertpack.analysis.plan import choosing, requests_of
from vertpack.analysis.search.scene import SceneSearch
from vertpack.benchmarks import scenes
from vertpack.encoding.codecs import directions
from vertpack.encoding.parts import PackedMesh
from vertpack.gltf.packing import GLTF
from vertpack.jobs.session import Session
from vertpack.model.arrays import product
from vertpack.model.asset import Part
from vertpack.model.cache import Cache
from vertpack.model.columns import inverse
from vertpack.model.job import run
from vertpack.model.materials import Material
from vertpack.model.options.view import ALL_BITS
from vertpack.surface import trees


def crossing_cards(rng):
    """Triangles on a coarse lattice, so that many touch; some lifted a little, and a thicket of nearly level ones."""
    on_lattice = rng.integers(0, 5, (250, 3, 3)) / 4 * (1, 1, 0.25)
    lifted = on_lattice[:60] * (1, 1, 0) + np.array([2, 0, 0]) + rng.uniform(0, 0.05, (60, 1, 1)) * (0, 0, 1)
    thicket = rng.random((150, 3, 3)) * (1, 1, 0.02) + np.array([0, 2, 0])
    positions = np.concatenate([on_lattice, lifted, thicket]).reshape(-1, 3)
    return array_mesh(positions, np.arange(len(positions)).reshape(-1, 3))


@pytest.mark.parametrize(("seed", "scale"), [(0, (1, 1, 1)), (1, (3, 3, -3)), (2, (1, 0.3, 4)), (3, (2, 5, 0.2))])
def test_sifting_pairs_loses_no_contact(monkeypatch, seed, scale):
    rng = np.random.default_rng(seed)
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = np.linalg.qr(rng.normal(size=(3, 3)))[0] * scale, rng.normal(size=3)
    part = Part("Cards", crossing_cards(rng), (Material(),), matrix[None])
    monkeypatch.setattr(trees, "_BATCH", 1024)  # so that later batches gain from earlier ones

    def found():
        [[contact]] = run(find_contacts([part], [0.002], Cache())).by_part
        return [{row.tobytes() for row in rows.records} for rows in contact.found[:4]]

    settled, are_settled = [], LayerFinder.are_settled
    monkeypatch.setattr(LayerFinder, "are_settled", lambda *args: settled.append(are_settled(*args)) or settled[-1])
    layers, _, junctions, vertex_faces = sifted = found()
    assert all([layers, junctions, vertex_faces, np.concatenate(settled).any()])
    monkeypatch.setattr(search, "_WORTH_SIFTING", math.inf)
    assert sifted == found()


def test_variants_that_lie_on_each_other_are_searched_once():
    positions = np.random.default_rng(0).random((9, 3))
    variants = [Part("Variant", array_mesh(positions, seed=seed), (Material(),), np.eye(4)[None]) for seed in range(4)]
    by_part = run(find_contacts(variants, [1e-4] * 4, Cache())).by_part
    assert {own.parts for some in by_part for own in some} == set(itertools.permutations(range(4), 2))
    assert len(by_part[0][0].found.size_m) == 1

    variants[3] = replace(variants[3], matrices=np.diag([0.01, 0.01, 0.01, 1])[None])
    assert search._distinct_meshes(variants)[1].tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("options", [{"format": "dense"}, {"format": "gltf", "compress": True}])
def test_a_trial_among_neighbours_passes_where_the_whole_scene_does(monkeypatch, options):
    for plank in scenes.planks(8).objects:
        top = max(vertex.co.z for vertex in plank.data.vertices)
        plank.location = (*plank.location.xy / 3, plank.location.z / 100 - top)

    answers, tried_among = [], SceneSearch._tried_among

    def beside_the_whole_scene(self, company, packer, known, group, candidates, ranks):
        ratio = yield from tried_among(self, company, packer, known, group, candidates, ranks)
        own, group.ranks = group.ranks, ranks
        whole = copy.copy(self)
        whole.measured = ()
        yield from whole._measure()
        answers.append((ratio.times <= 1, not whole._blame(self._limits)))
        group.ranks = own
        return ratio

    monkeypatch.setattr(SceneSearch, "_tried_among", beside_the_whole_scene)
    assert api.analyze(settings=api.Settings().updated(fit=True, **options)).verdict == "safe"
    assert set(answers) == {(True, True), (False, False)}


@pytest.mark.parametrize("attribute", ["position", "uv", "normal", "tangent"])
def test_a_trial_for_a_glb_rounds_its_attribute_as_packing_does(attribute):
    add_armature(add_rock(), 3, np.random.default_rng(0).random((144, 3)))
    settings = api.Settings().updated(format="gltf", compress=True, tangents="always")
    [[request]] = requests_of(run(Session().read(bpy.context.scene, settings)).parts, settings)
    request = choosing(request, {own.name: own.encodings[len(own.encodings) // 4] for own in GLTF.candidates(request)})
    [spec], _ = GLTF.plan([request], ALL_BITS)
    source, name = request.part.mesh, attribute if attribute == "uv" else f"{attribute}s"

    def rounded(encoded):
        return getattr(PackedMesh.of(source, encoded).decoded, name)[np.argsort(encoded.source_vertices)]

    packed = rounded(GLTF.encode(source, spec))
    assert np.abs(packed - getattr(source, name)).max() > 1e-5
    assert np.array_equal(rounded(GLTF.quantize(request, {attribute})), packed)


@pytest.mark.parametrize(("bits", "scalar"), [(2, "i1"), (5, "i1"), (8, "i1"), (16, "<i2")])
def test_a_direction_gets_the_nearest_of_the_codes_around_it(bits, scalar):
    vectors = np.vstack([np.eye(3), -np.eye(3), unit_vectors(np.random.default_rng(bits), 5000)]).astype(np.float32)
    full, steps, exact = np.iinfo(scalar).max, 2 ** (bits - 1) - 1, vectors.astype(np.float64)
    around = (np.floor(exact * steps) + np.array(list(itertools.product((0, 1), repeat=3)))[:, None]).clip(
        -steps, steps
    )
    sizes = np.linalg.norm(around, axis=-1)
    allowed = np.abs(sizes / steps - 1) < 0.0067 if steps == full else sizes > 0
    least = np.where(allowed, np.linalg.norm(np.cross(around, exact), axis=-1) / sizes.clip(1), 2).min(axis=0)

    stored = directions.encode(vectors, bits, scalar)
    codes = np.rint(stored * (steps / full))
    assert (
        np.linalg.norm(np.cross(codes, exact), axis=1) / np.linalg.norm(codes, axis=1) <= 1.001 * least + 1e-12
    ).all()
    assert np.array_equal(stored[:6], full * vectors[:6])


@pytest.mark.parametrize("layout", ["floats", "unity"])
def test_where_no_vertex_moves_nothing_is_searched_and_nothing_would_be_found(monkeypatch, layout):
    scenes.planks(8)
    settings, searched, find = api.Settings().updated(layout=layout), [], nearby.find_contacts
    monkeypatch.setattr(nearby, "find_contacts", lambda *args: searched.append(args) or find(*args))
    skipping = api.analyze(settings=settings).totals
    assert not searched

    monkeypatch.setattr(nearby, "contacts_among", lambda parts, asset: find([p.part for p in parts], [1] * 8, Cache()))
    assert api.analyze(settings=settings).totals == skipping


def test_a_few_rays_find_what_many_do(monkeypatch):
    rng = np.random.default_rng(0)
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.4)
    asset = run(Session().read(bpy.context.scene, api.Settings()))
    points, normals = rng.normal(0, 0.3, (12, 3)), unit_vectors(rng, 12)

    def answers():
        around = sight.Sight(asset.parts[0], replace(asset), PIXEL_M)
        return around.shut_in(points, np.arange(12)).tolist(), around.backed(points, normals).tolist()

    at_once = answers()
    assert all(len(set(own)) == 2 for own in at_once)
    monkeypatch.setattr(sight, "_FEW_RAYS", 0)
    monkeypatch.setattr(rays, "_FEW", 0)
    assert at_once == answers()


@pytest.mark.parametrize("shape", [(3, 3), (2, 3, 3)])
def test_products_in_blocks_and_inverses_are_numpy_s(shape):
    rng = np.random.default_rng(0)
    rows, matrix = rng.normal(size=(9000, 3)).astype(np.float32), rng.normal(size=shape)
    np.testing.assert_allclose(product(rows, matrix), rows @ matrix, atol=1e-12)
    for own in matrix.reshape(-1, 3, 3):
        np.testing.assert_allclose(inverse(own), np.linalg.inv(own))
