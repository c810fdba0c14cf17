"""The dense format, judged by the mesh that went in."""

import re
from dataclasses import replace

import numpy as np
import pytest
from denses import JOINTS, dense, sheet, tangle, with_everything
from support import ROOT, array_mesh, random_skin, unit_vectors

from vertpack.encoding import runs
from vertpack.encoding.codecs import octahedral, tangent_angles
from vertpack.encoding.dense import attributes, layout
from vertpack.encoding.dense.encoder import encode
from vertpack.files.vpack import dense_checks
from vertpack.files.vpack.reader import read_vpack
from vertpack.model.arrays import angle_deg, length
from vertpack.model.messages import InputError
from vertpack.model.options.view import WhatIf
from vertpack.targets.alone import encode_alone
from vertpack.targets.options import PackOptions


def faceted(mesh):
    """Each triangle with vertices of its own, and its own normal."""
    corners = mesh.positions[mesh.triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals = np.repeat(normals / length(normals)[:, None], 3, axis=0)
    return array_mesh(corners.reshape(-1, 3), np.arange(len(normals)).reshape(-1, 3), normals=normals)


def cubes(count):
    corners = np.indices((2, 2, 2)).reshape(3, -1).T
    quads = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
    triangles = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3) + 8 * np.arange(count)[:, None, None]
    places = np.random.default_rng(0).uniform(-9, 9, (count, 1, 3))
    return faceted(array_mesh((corners + places).reshape(-1, 3), triangles.reshape(-1, 3)))


SHAPES = {
    "one triangle": lambda: array_mesh(np.eye(3)),
    "a point": lambda: array_mesh(np.zeros((1, 3)), [[0, 0, 0]]),
    "sheet": lambda: sheet(30),
    "facets": lambda: faceted(sheet(12)),
    "cubes": lambda: cubes(80),
    "fan": lambda: array_mesh(unit_vectors(np.random.default_rng(0), 400), [(0, i, i + 1) for i in range(1, 399)]),
    "one triangle many times": lambda: array_mesh(np.eye(3), [[0, 1, 2], [2, 1, 0]] * 150),
    **{f"tangle {seed}": lambda seed=seed: tangle(seed, 20 + 60 * seed) for seed in range(5)},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_triangle_comes_back_wound_as_it_was(shape):
    mesh = with_everything(SHAPES[shape]())
    encoded = dense(mesh)
    dense_checks.check(encoded.packed, JOINTS)
    decoded = encoded.packed.decode()
    assert sorted(encoded.source_triangles) == list(range(len(mesh.triangles)))
    found, expected = encoded.source_vertices[decoded.triangles], mesh.triangles[encoded.source_triangles]
    assert np.any([(np.roll(found, turn, axis=1) == expected).all(axis=1) for turn in range(3)], axis=0).all()
    np.testing.assert_array_equal(decoded.materials, mesh.materials[encoded.source_triangles])
    assert len(np.unique(decoded.triangles)) == len(decoded.positions)
    assert encoded.packed.sizes.total == sum(a.nbytes for a in list(vars(encoded.packed).values())[:3])
    assert min(encoded.packed.attribute_bytes.values()) >= 0


def test_every_attribute_is_within_what_the_defaults_promise():
    mesh = with_everything(sheet(40))
    encoded = dense(mesh)
    decoded, source = encoded.packed.decode(), encoded.source_vertices
    assert length(decoded.positions - mesh.positions[source]).max() < 1e-4
    assert angle_deg(decoded.normals, mesh.normals[source]).max() < 0.08
    assert angle_deg(decoded.tangents[:, :3], mesh.tangents[source, :3]).max() < 0.1
    np.testing.assert_array_equal(decoded.tangents[:, 3], mesh.tangents[source, 3])
    assert [layer.name for layer in encoded.layers.values()] == list("abcdefgh")
    for channel, layer in encoded.layers.items():
        slack = {"uvs": {"atol": 2.0**-17}, "colors": {"atol": 6e-4, "rtol": 1e-3}, "attributes": {"atol": 3e-7}}
        found = getattr(decoded, layer.kind)[channel]
        np.testing.assert_allclose(found, layer.values(mesh)[source], **slack[layer.kind], err_msg=channel)
    np.testing.assert_allclose(decoded.skin.weights, mesh.skin.weights[source], atol=1 / 8192)
    np.testing.assert_array_equal(decoded.skin.joints, mesh.skin.joints[source] * (decoded.skin.weights > 0))
    assert (decoded.skin.weights.sum(axis=1) == 1).all()
    np.testing.assert_allclose(decoded.morphs.positions, mesh.morphs.positions[:, source], atol=2.0**-15)
    np.testing.assert_allclose(decoded.morphs.normals, mesh.morphs.normals[:, source], atol=2.0**-11)


@pytest.mark.parametrize("step", [2.0**-12, 0.000_37])
def test_a_vertex_decodes_alike_in_every_cluster_and_without_packing(step):
    mesh = with_everything(sheet(40))
    spec = replace(dense(mesh).packed.descriptor.spec, position_step=step, normal_scale=90, tangent_scale=51)
    encoded = encode(mesh, spec)
    decoded, source = encoded.packed.decode(), encoded.source_vertices
    assert len(source) > 1.2 * len(mesh.positions)
    positions = attributes.decode_lattice(attributes.encode_lattice(mesh.positions, step), step)
    normals = octahedral.decode(octahedral.nearest(mesh.normals, 90).T, 90)
    tangents = tangent_angles.decode(tangent_angles.encode(mesh.tangents, normals, 51), normals, 51)
    for found, expected in ((decoded.positions, positions), (decoded.normals, normals), (decoded.tangents, tangents)):
        np.testing.assert_array_equal(found, expected[source])


def test_steps_change_neither_clusters_nor_strips_and_bytes_repeat():
    coarse, fine, again = dense(sheet(30), precision_m=0.05), dense(sheet(30)), dense(sheet(30))
    np.testing.assert_array_equal(coarse.packed.decode().triangles, fine.packed.decode().triangles)
    assert coarse.packed.sizes.total < fine.packed.sizes.total
    assert fine.packed.data.tobytes() == again.packed.data.tobytes()


def test_a_smooth_sheet_fills_its_clusters_at_about_six_bits_a_triangle():
    mesh = sheet(65)
    packed = dense(mesh).packed
    assert len(packed.headers) == len(mesh.triangles) / 128
    assert packed.piece_vertices.mean() < 90
    assert 8 * packed.sizes.indices / len(mesh.triangles) < 6.6


def test_tangents_either_side_of_half_a_turn_stay_narrow():
    angles = np.pi + np.linspace(-0.01, 0.01, 25)
    tangents = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles, 1 + 0 * angles]).astype(np.float32)
    mesh = sheet(5, normals=np.tile(np.float32([0, 0, 1]), (25, 1)), tangents=tangents)
    encoded = dense(mesh)
    assert len(encoded.packed.vertex_bytes(0)["tangent"]) == 1
    np.testing.assert_allclose(encoded.packed.decode().tangents, tangents[encoded.source_vertices], atol=1e-3)


def test_byte_colours_and_whole_numbers_are_exact_in_the_bits_they_need():
    levels = np.arange(256).repeat(4).reshape(-1, 4) / 255
    linear = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    colors, ids = np.column_stack([linear[:, :3], levels[:, 3]]), np.arange(256.0)[:, None] + 2**24 - 256
    mesh = sheet(16, colors={"c": colors.astype(np.float32)}, attributes={"id": ids.astype(np.float32)})
    encoded = dense(mesh)
    decoded, spec = encoded.packed.decode(), encoded.packed.descriptor.spec
    assert (spec.color_steps, spec.attribute_steps) == ((pytest.approx(1 / 255),), (1,))
    np.testing.assert_allclose(decoded.colors["color0"], colors[encoded.source_vertices], rtol=2e-6)
    np.testing.assert_array_equal(decoded.attributes["attribute0"], ids[encoded.source_vertices])


def test_a_morph_target_costs_only_where_it_moves():
    mesh = with_everything(sheet(40))
    few = np.zeros_like(mesh.morphs.positions)
    few[1, 0] = 0.1
    packed = dense(replace(mesh, morphs=replace(mesh.morphs, positions=few, normals=0 * few))).packed
    assert packed.attribute_bytes["morphs"] == 4 * (len(packed.headers) + 1) + 48


def test_a_ninth_influence_is_left_out():
    mesh = sheet(5, skin=random_skin(np.random.default_rng(0), 25, influences=9))
    weights = dense(mesh).packed.decode().skin.weights
    assert weights.shape[1] == 8
    assert (weights.sum(axis=1) == 1).all()


@pytest.mark.parametrize("shape", ["sheet", "facets", "cubes", "tangle 1", "a point"])
def test_the_box_holds_the_cluster_and_the_cone_its_normals(shape):
    packed = dense(SHAPES[shape]()).packed
    mesh, counts = packed.decode(), packed.counts
    low, high = (f.reduceat(mesh.positions, runs.starts(counts.vertices)) for f in (np.minimum, np.maximum))
    np.testing.assert_array_equal(packed.boxes[:, 0], low)
    assert ((high <= packed.boxes[:, 1]) & (packed.boxes[:, 1] - low <= (high - low) * 1.126)).all()
    a, b, c = mesh.positions[mesh.triangles.T].astype(np.float64)
    normals, cones = np.cross(b - a, c - a), np.repeat(packed.headers["cone"], counts.triangles, axis=0) / 127
    along = (normals * cones[:, :3]).sum(axis=1) / length(cones[:, :3])
    assert (along >= np.sqrt(1 - cones[:, 3] ** 2) * length(normals))[cones[:, 3] < 1].all()
    if shape in ("sheet", "cubes"):
        assert packed.headers["cone"][:, 3].max() < (127 if shape == "sheet" else 4)


def test_fewer_what_if_bits_are_coarser():
    mesh = with_everything(sheet(12))
    bits = WhatIf(position_bits=4, uv_bits=4, normal_bits=3, tangent_bits=3)
    decoded = encode_alone(mesh, PackOptions(format="dense"), bits).packed.decode()
    assert len(np.unique(decoded.positions[:, 0])) <= 16
    assert len(np.unique(decoded.uv[:, 0])) <= 16
    assert len(np.unique(decoded.normals, axis=0)) <= 49


def test_a_far_mesh_is_coarser_and_a_vast_one_refused():
    far = dense(array_mesh(np.eye(3) * 0.003 + 3000.01)).packed
    assert far.descriptor.spec.position_step == 2.0**-12
    with pytest.raises(InputError, match="positions that are too large"):
        dense(array_mesh(np.eye(3) * 3e38))
    with pytest.raises(ValueError, match="finer than these values allow"):
        encode(array_mesh(np.eye(3) * 9000), far.descriptor.spec)


def test_the_sample_decodes_to_what_its_page_says():
    page = (ROOT / "docs" / "formats" / "dense.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| (\d+) \| [uf]\d+ \| `(\w+)`", page)
    assert rows == [(str(at), name) for name, (_, at) in layout.DESCRIPTOR.fields.items()]
    _, dump, values = page.partition("## A sample")[2].split("```")
    words = np.array([int(word, 16) for word in re.findall(r"\b[0-9a-f]{8}\b", dump)], "<u4")
    content = read_vpack(ROOT / "docs" / "formats" / "samples" / "dense.vpack")
    packed = content.packed(content["meshes"][0])
    assert packed.headers.tobytes() + packed.data.tobytes() == words.tobytes()
    mesh, table = packed.decode(), re.findall(r"(?m)^\| \d \|(.*)", values)
    found = mesh.positions, mesh.normals, mesh.tangents, mesh.uv, *vars(mesh.skin).values(), mesh.morphs.positions[0]
    np.testing.assert_allclose(np.hstack(found), np.float32([re.findall(r"[-.\d]+", row) for row in table]), atol=2e-7)
    assert "({}, {}, {}), ({}, {}, {}) and ({}, {}, {}),".format(*mesh.triangles.ravel()) in values
    assert "from ({:g}, {:g}, {:g}) to ({:g}, {:g}, {:g}).".format(*packed.boxes.ravel()) in values
