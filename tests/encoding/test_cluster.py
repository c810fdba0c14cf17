import struct
from dataclasses import replace

import numpy as np
import pytest
from support import array_mesh, left_out, random_skin

from vertpack.encoding.packed import Sizes
from vertpack.model.animation.skin import Skin
from vertpack.model.arrays import angle_deg
from vertpack.model.messages import InputError
from vertpack.model.options.view import WhatIf
from vertpack.targets.alone import encode_alone
from vertpack.targets.options import PackOptions

TRIANGLE = np.float32([(-1, 0.5, 2), (0.25, 0.5, 2.25), (-0.5, 0.5, 2.75)])


def encode(mesh, precision=1e-4, *attributes, **what_if):
    return encode_alone(
        mesh, PackOptions(format="cluster", precision_m=precision, attributes=attributes), WhatIf(**what_if)
    )


def error(mesh, encoded):
    moved = encoded.packed.decode().positions.astype(np.float64) - mesh.positions[encoded.source_vertices]
    return np.linalg.norm(moved, axis=1).max()


def messages(encoded):
    return {notice.code: notice.message for notice in encoded.notices}


def layers(names, width, count=3):
    rng = np.random.default_rng(width)
    return {name: rng.random((count, width), np.float32) for name in names}


def walk(count, step, seed=0):
    return np.cumsum(np.random.default_rng(seed).normal(size=(count, 3)) * step, axis=0)


def test_a_cluster_worked_by_hand():
    mesh = array_mesh(
        TRIANGLE,
        [(0, 1, 2), (2, 1, 0)],
        materials=np.int32([5, 5]),
        normals=np.float32([(1, 0, 0), (0, -1, 0), (0, 0.6, 0.8)]),
        uvs={"UVMap": np.float32([(0, 1), (0.5, -2), (1, 0)])},
        colors={"Color": np.float32([(1, 0, 0, 1), (0, 0.2, 0, 1), (0, 0, 1, 0)])},
        skin=Skin(np.int32([(7, 0), (300, 2), (1, 0)]), np.float32([(1, 0), (0.75, 0.25), (1, 0)])),
    )
    packed = encode(mesh, 0.25).packed  # a step of 1/4: the anchor is (-4, 2, 8)

    assert packed.headers.tobytes() == bytes.fromhex(
        "fcffff 42"  # 3 vertices, 1 skinning attribute
        "020000 41"  # 2 triangles, 1 UV channel
        "080000 fe"  # exponent -2
        "09040000"  # 1 colour channel; 3, 1 and 2 bits
        "0000 0000 0000  0500 0000 0300"
        "00000000"
    )
    assert packed.ranges.tobytes() == struct.pack("<3I", 5, 0, 1)
    assert packed.data.tobytes() == bytes.fromhex(
        "40250300"  # offsets (0, 0, 0), (5, 0, 1), (2, 0, 3)
        "ff7f 0000 0000  0000 0180 0000  0000 cc4c 6666  0000"
        "00000000 0000803f  0000003f 000000c0  0000803f 00000000"
        "ff0000ff 003300ff 0000ff00"
        "07000000 00000000 00000000 00000000  0000803f 00000000 00000000 00000000"
        "2c010000 02000000 00000000 00000000  0000403f 0000803e 00000000 00000000"
        "01000000 00000000 00000000 00000000  0000803f 00000000 00000000 00000000"
        "40200801 00000000"  # 0 1 2, 2 1 0
        "00000000"
    )
    parts = {"position": 3, "normal": 18, "uv": 24, "color": 12, "skin": 96, "triangles": 5, "padding": 10}
    assert packed.attribute_bytes == parts | {"headers": 44}
    assert packed.sizes == Sizes(vertices=67, indices=5, weights=96, tables=44)
    assert {name: stored.hex() for name, stored in packed.vertex_bytes(1).items()} == {
        "position": "15",
        "normal": "000001800000",
        "uv0": "0000003f000000c0",
        "color0": "003300ff",
        "skin0": struct.pack("<4i4f", 300, 2, 0, 0, 0.75, 0.25, 0, 0).hex(),
    }
    assert packed.fields.boxes.tolist() == [[[-1, 0.5, 2], [0.25, 0.5, 2.75]]]


@pytest.mark.parametrize("width", range(1, 17))
@pytest.mark.parametrize("anchor", [-(2**23) + 1, -3, 2**23 - 2**16])
def test_every_width_is_exact(width, anchor):
    widths = np.array([width, 17 - width, width])
    offsets = np.random.default_rng(width).integers(0, 2**widths, (64, 3))
    offsets[:2] = 0 * widths, 2**widths - 1
    mesh = array_mesh((anchor + offsets) * 2.0**-10)
    encoded = encode(mesh, 2.0**-10)
    assert encoded.packed.fields.bits.tolist() == [widths.tolist()]
    assert encoded.packed.fields.anchors.tolist() == [[anchor] * 3]
    assert error(mesh, encoded) == 0
    assert not encoded.notices


@pytest.mark.parametrize(("triangles", "words"), [(1, 2), (2, 2), (3, 3), (17, 11), (64, 37)])
def test_an_eight_byte_read_at_the_last_triangle_stays_inside(triangles, words):
    packed = encode(array_mesh(TRIANGLE, [(0, 1, 2)] * triangles)).packed
    assert packed.fields.section_words[-1].tolist() == [words]


@pytest.mark.parametrize("seed", range(30))
def test_random_meshes_round_trip(seed):
    rng = np.random.default_rng(seed)
    count, precision = int(rng.integers(3, 1500)), 10 ** rng.uniform(-6, 0)
    mesh = array_mesh(
        walk(count, precision * 10 ** rng.uniform(0, 4), seed),
        materials=rng.choice(np.int32([0, 3, 4]), count - 2, p=[0.9, 0.09, 0.01]),
        uvs=layers("abc"[: seed % 4], 2, count),
        colors=layers("def"[: seed // 4 % 4], 4, count),
        skin=random_skin(rng, count, influences=seed % 13) if seed % 13 else None,
    )
    encoded = encode(mesh, precision)
    packed, source = encoded.packed, encoded.source_vertices
    decoded = packed.decode()

    assert not set(messages(encoded)) - {"clusters-split"}
    assert error(mesh, encoded) <= precision < 2.0**packed.fields.exponent * np.sqrt(3)
    assert sorted(encoded.source_triangles) == list(range(count - 2))
    np.testing.assert_array_equal(source[decoded.triangles], mesh.triangles[encoded.source_triangles])
    np.testing.assert_array_equal(decoded.materials, mesh.materials[encoded.source_triangles])
    assert decoded.tangents is None
    assert angle_deg(decoded.normals, mesh.normals[source]).max() < 0.0016
    for ours, theirs in zip(decoded.uvs.values(), mesh.uvs.values(), strict=True):
        np.testing.assert_array_equal(ours, theirs[source])
    for ours, theirs in zip(decoded.colors.values(), mesh.colors.values(), strict=True):
        np.testing.assert_allclose(ours, theirs[source], atol=0.501 / 255)
    assert packed.fields.skin_attributes == -(-(seed % 13) // 4)
    if mesh.skin:
        np.testing.assert_array_equal(decoded.skin.joints[:, : seed % 13], mesh.skin.joints[source])
        np.testing.assert_allclose(decoded.skin.weights[:, : seed % 13], mesh.skin.weights[source], atol=3e-7)

    one_copy = np.empty_like(mesh.positions)
    one_copy[source] = decoded.positions
    assert one_copy[source].tobytes() == decoded.positions.tobytes()
    pieces = np.split(decoded.positions, np.cumsum(packed.piece_vertices)[:-1])
    np.testing.assert_array_equal(packed.fields.boxes, [(piece.min(axis=0), piece.max(axis=0)) for piece in pieces])
    stored = packed.headers.nbytes + packed.ranges.nbytes + packed.data.nbytes
    assert sum(packed.attribute_bytes.values()) == packed.sizes.total == stored
    for vertex in (0, packed.piece_vertices[0] - 1, packed.piece_vertices[0] % len(source), len(source) - 1):
        normal = np.frombuffer(packed.vertex_bytes(vertex)["normal"], "<i2") / 32767
        np.testing.assert_allclose(normal, decoded.normals[vertex], atol=1e-4)


def test_vertices_that_differ_only_in_what_is_not_stored_are_merged():
    twice = [0, 1, 2, 0, 1, 2]
    uvs = {name: values[twice] for name, values in layers("abc", 2).items()} | layers("d", 2, 6)
    mesh = array_mesh(TRIANGLE[twice], [(0, 1, 2), (5, 4, 3)], normals=np.eye(3, dtype=np.float32)[twice], uvs=uvs)
    assert encode(mesh).packed.piece_vertices.tolist() == [3]


def test_small_triangles_far_apart_keep_their_precision():
    mesh = array_mesh(np.vstack([TRIANGLE / 9, TRIANGLE / 9 + 100]), [(0, 1, 2), (3, 4, 5)])
    encoded = encode(mesh)
    assert len(encoded.packed.headers) == 2
    assert error(mesh, encoded) <= 1e-4
    assert not encoded.notices


def test_splitting_many_clusters_is_named():
    assert "instead of" in messages(encode(array_mesh(walk(500, 0.5))))["clusters-split"]


@pytest.mark.parametrize(
    ("positions", "exponent", "cause"),
    [
        ([(0, 0, 0), (4, 0, 0), (0, 1, 0)], -13, "16-bit"),
        (TRIANGLE * 1000, -5, "16-bit"),
        (TRIANGLE + 511.75, -13, "24-bit"),
        (TRIANGLE - 10_000, -9, "24-bit"),
        (np.full((3, 3), 3e38), 105, "24-bit"),
    ],
)
def test_a_coarser_exponent_is_the_least_that_fits_and_is_explained(positions, exponent, cause):
    mesh = array_mesh(positions)
    encoded = encode(mesh)
    assert encoded.packed.fields.exponent == exponent
    assert cause in messages(encoded)["precision-coarsened"]
    assert error(mesh, encoded) <= 2.0**exponent * np.sqrt(3) / 2


def test_a_triangle_beyond_the_largest_exponent_is_refused():
    with pytest.raises(InputError, match="too long"):
        encode(array_mesh(TRIANGLE * 1e38))


@pytest.mark.parametrize("width", [2, 5, 8])
def test_fewer_position_bits_coarsen_the_same_clusters(width):
    mesh = array_mesh(walk(300, 0.01))
    full, capped = encode(mesh), encode(mesh, position_bits=width)
    assert capped.packed.fields.bits.max() == width
    np.testing.assert_array_equal(capped.source_triangles, full.source_triangles)


@pytest.mark.parametrize("width", [3, 8])
def test_fewer_normal_bits_leave_the_low_ones_zero(width):
    mesh = array_mesh(walk(60, 0.01))
    encoded = encode(mesh, normal_bits=width)
    codes = np.frombuffer(b"".join(encoded.packed.vertex_bytes(vertex)["normal"] for vertex in range(60)), "<i2")
    assert not (codes % 2 ** (16 - width)).any()
    assert angle_deg(encoded.packed.decode().normals, mesh.normals[encoded.source_vertices]).max() < 140 / 2**width


def test_attributes_travel_in_spare_channels_above_zeros():
    wind, wear = np.float32([[-7], [0.5], [900]]), np.float32([(0, 1, 0.2)] * 3)
    mesh = array_mesh(TRIANGLE, attributes={"wind": wind, "wear": wear})
    encoded = encode(mesh, 1e-4, "wind=uv2", "wear=color1", "absent=uv0")
    decoded = encoded.packed.decode()
    assert (list(decoded.uvs), list(decoded.colors)) == (["uv0", "uv1", "uv2"], ["color0", "color1"])
    np.testing.assert_array_equal(decoded.uvs["uv0"], mesh.uv)
    assert decoded.uvs["uv2"].tolist() == [[-7, 0], [0.5, 0], [900, 0]]
    np.testing.assert_allclose(decoded.colors["color1"], [(0, 1, 0.2, 0)] * 3)
    assert not decoded.uvs["uv1"].any()
    assert not decoded.colors["color0"].any()
    assert not encoded.notices


@pytest.mark.parametrize(("mapping", "cause"), [("a=uv0", '"UVMap" is already there'), ("b=uv1", "3 components")])
def test_a_mapping_that_cannot_work_is_refused(mapping, cause):
    with pytest.raises(InputError, match=cause):
        encode(array_mesh(TRIANGLE, attributes=layers("a", 1) | layers("b", 3)), 1e-4, mapping)


def test_clamped_colours_are_named():
    values = np.float32([(2, 0, 0, 1), (-1, np.nan, np.inf, 1), (0, 0, 0, 1)])
    encoded = encode(array_mesh(TRIANGLE, colors={"Glow": values}, attributes={"heat": values}), 1e-4, "heat=color1")
    assert [notice.message.split(",")[0] for notice in encoded.notices] == [
        '"Glow" is outside 0 to 1 at 2 vertices',
        '"heat" is outside 0 to 1 at 2 vertices',
    ]
    assert encoded.packed.decode().colors["color1"].tolist() == [[1, 0, 0, 1], [0, 0, 1, 1], [0, 0, 0, 1]]


def test_what_does_not_fit_is_named():
    skin = random_skin(np.random.default_rng(0), 3, influences=14)
    mesh = array_mesh(TRIANGLE, uvs=layers("abcd", 2), colors=layers("efghi", 4), attributes=layers("j", 1))
    encoded = encode(replace(mesh, skin=skin))
    said = left_out(replace(mesh, skin=skin), format="cluster")
    assert said["uv-maps-left-out"].endswith(': "d"')
    assert said["colors-left-out"].endswith(': "h", "i"')
    assert said["attributes-left-out"].endswith(': "j"')
    assert "more than 12" in said["influences-left-out"]
    np.testing.assert_allclose(encoded.packed.decode().skin.weights.sum(axis=1), 1, atol=1e-6)


def test_only_the_skinning_attributes_in_use_are_stored():
    skin = random_skin(np.random.default_rng(0), 3, influences=3).strongest(10)
    assert encode(array_mesh(TRIANGLE, skin=skin)).packed.fields.skin_attributes == 1
