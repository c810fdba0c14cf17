from dataclasses import replace

import numpy as np
import pytest
from support import array_mesh, left_out, random_skin

from vertpack.encoding.codecs.grid import shared_step
from vertpack.encoding.indexed import vertex20
from vertpack.model.animation.skin import Skin
from vertpack.model.messages import InputError
from vertpack.model.options.view import WhatIf
from vertpack.targets.alone import encode_alone
from vertpack.targets.options import PackOptions


def encode(mesh, **options):
    return encode_alone(mesh, PackOptions(**options))


def per_vertex(packed, field):
    return np.repeat(packed.slots[field], packed.slots["vertex_count"], axis=0).astype(np.float64)


def random_mesh(seed):
    rng = np.random.default_rng(seed)
    positions = rng.normal(size=(300, 3)) * 10.0 ** rng.uniform(-3, 3, 3) + rng.normal(size=3) * 10.0 ** rng.uniform(
        -2, 2
    )
    triangles = np.vstack([rng.permutation(300).reshape(-1, 3), rng.integers(0, 300, (400, 3))])
    uvs = {"UVMap": rng.uniform(-177, 112, (300, 2)).astype(np.float32)}
    return array_mesh(positions, triangles, seed, materials=rng.integers(0, 5, 500), uvs=uvs)


def test_bytes_worked_out_by_hand():
    mesh = array_mesh(
        [(0, 0, 5), (2, 0, 5), (0.5, 4, 5)],
        normals=np.float32([(0, 0, 1), (1, 0, 0), (0, -1, 0)]),
        tangents=np.float32([(1, 0, 0, 1), (0, 1, 0, -1), (-1, 0, 0, 1)]),
        uvs={"UVMap": np.float32([(1, 1), (3, 1), (1.5, 2)])},
    )
    packed = encode(mesh).packed
    assert packed.vertices.tobytes() == bytes.fromhex(
        "0000 0000 0000 0000  0000 0000  0000 0000  ff7f 0000"
        "ffff 0000 0000 0100  ffff 0000  ff7f 0000  0000 ff7f"
        "0040 ffff 0000 0000  0040 ffff  0000 0180  0180 0000"
    )
    assert packed.indices.tobytes() == bytes.fromhex("0000 0100 0200")
    assert packed.slots["position_offset"].tolist() == [[0, 0, 5]]
    assert packed.slots["position_scale"][0] == pytest.approx([2 / 65535, 4 / 65535, 0])
    assert (packed.decode().positions[:, 2] == 5).all()


@pytest.mark.parametrize("grid", ["mesh", "slot", "shared"])
@pytest.mark.parametrize("seed", range(8))
def test_half_a_step_and_every_triangle_with_its_winding(seed, grid):
    mesh = random_mesh(seed)
    encoded = encode(mesh, grid=grid)
    packed, decoded = encoded.packed, encoded.packed.decode()
    for name, source in (("position", mesh.positions), ("uv", mesh.uv)):
        step = per_vertex(packed, f"{name}_scale")
        exact = per_vertex(packed, f"{name}_offset") + step * packed.vertices[name]
        assert (np.abs(exact - source[encoded.source_vertices]) <= step / 2 * (1 + 1e-9)).all()
    assert sorted(encoded.source_triangles) == list(range(len(mesh.triangles)))
    assert (encoded.source_vertices[decoded.triangles] == mesh.triangles[encoded.source_triangles]).all()
    assert (decoded.materials == mesh.materials[encoded.source_triangles]).all()
    assert (decoded.tangents[:, 3] == mesh.tangents[encoded.source_vertices, 3]).all()


@pytest.mark.parametrize(("vertices", "slots"), [(65534, 1), (65535, 1), (65536, 2), (200_000, 4)])
def test_slots_split_only_past_65535_vertices(vertices, slots):
    mesh = array_mesh(np.arange(vertices)[:, None] * [1.0, 0, 0] + np.arange(vertices)[:, None] % 2)
    encoded = encode(mesh)
    assert len(encoded.packed.slots) == slots
    assert encoded.packed.indices.max() < 0xFFFF
    kept = encoded.source_vertices[encoded.packed.decode().triangles]
    assert (kept[np.argsort(encoded.source_triangles)] == mesh.triangles).all()


def test_slots_split_along_space_whatever_the_triangle_order():
    strip = np.arange(70_000)[:, None] + np.arange(3)
    mesh = array_mesh(np.arange(70_002)[:, None] * [0, 1.0, 0], np.random.default_rng(0).permutation(strip))
    assert len(encode(mesh).packed.vertices) == 70_004  # one cut through the strip


def test_the_shared_step_is_the_finest_power_of_two_that_fits_all():
    assert shared_step([np.float32([(0, 0, 0), (1, 0, 0)]), np.float32([(5, 0, 0), (5, 3, 0)])], 16) == 2.0**-14
    assert shared_step([np.float32([(0, 0, 0), (4, 0, 0)])], 16) == 2.0**-13  # 65,536 steps are one too many


def test_the_shared_grid_rounds_ties_alike_under_mirroring_and_shifts():
    step = 2.0**-10
    ties = (np.arange(40)[:, None] + 0.5) * step * np.ones(3)
    decoded = [
        vertex20.encode(array_mesh(points), vertex20.Spec("shared", step, None, None, None, False, WhatIf()))
        .packed.decode()
        .positions
        for points in (ties, -ties, ties - 2, np.vstack([ties, [(-step, -step, -step)]]))
    ]
    for other in (-decoded[1], decoded[2] + 2, decoded[3][:-1]):
        assert (other == decoded[0]).all()


@pytest.mark.parametrize("reaches_the_box", [True, False])
def test_a_mesh_on_a_lattice_gets_its_codes_back(reaches_the_box):
    rng = np.random.default_rng(1)
    codes = rng.integers(100, 65000, (500, 5))
    if reaches_the_box:
        codes[:2] = [[0], [65535]]
    low, high = np.array([-0.5, -0.31, 0.2, -1.5, 0.1]), np.array([0.5, 0.77, 1.9, 2.0, 0.9])
    values = (low + codes / 65535 * (high - low)).astype(np.float32)
    boxes = {} if reaches_the_box else {"box": (*low[:3], *high[:3]), "uv_box": (*low[3:], *high[3:])}
    encoded = encode(array_mesh(values[:, :3], uvs={"UVMap": values[:, 3:]}), **boxes)
    stored = encoded.packed.vertices
    assert (np.column_stack([stored["position"], stored["uv"]]) == codes[encoded.source_vertices]).all()


def test_a_box_that_is_too_small_is_refused_not_clamped():
    with pytest.raises(InputError, match='"Mesh" does not fit in the box'):
        encode(array_mesh([(0, 0, 0), (1, 0, 0), (0, 0.7, 0)]), box=(-0.5, -0.5, -0.5, 0.5, 0.5, 0.5))


@pytest.mark.parametrize(("size", "full"), [(16, 65535), (8, 255)])
@pytest.mark.parametrize("influences", [1, 3, 4, 10])
def test_weights_sum_exactly_and_keep_the_strongest_joints(size, full, influences):
    rng = np.random.default_rng(influences)
    skin = random_skin(rng, 400, influences=influences)
    encoded = encode(array_mesh(rng.random((400, 3)), skin=skin), weight_bytes=size)
    stream, decoded = encoded.packed.weights, encoded.packed.decode().skin
    assert stream.itemsize == size
    assert (stream["weights"].sum(axis=1) == full).all()
    count = min(influences, 4)
    joints, weights = skin.joints[encoded.source_vertices, :count], skin.weights[encoded.source_vertices, :count]
    assert np.abs(decoded.weights[:, :count] - weights / weights.sum(axis=1, keepdims=True)).max() < 1 / full
    assert (decoded.joints[:, :count] == joints)[decoded.weights[:, :count] > 0].all()
    assert list(left_out(array_mesh(rng.random((400, 3)), skin=skin))) == ["influences-left-out"] * (influences > 4)


def test_three_thirds():
    skin = Skin(np.int32([[7, 8, 9]] * 3), np.full((3, 3), 1 / 3, np.float32))
    stream = encode(array_mesh(np.eye(3), skin=skin)).packed.weights
    assert stream[0].tobytes() == bytes.fromhex("0700 0800 0900 0000 5555 5555 5555 0000")


@pytest.mark.parametrize(("size", "slots"), [(16, 1), (8, 2)])
def test_300_bones(size, slots):
    skin = Skin(np.arange(900, dtype=np.int32)[:, None] // 3, np.ones((900, 1), np.float32))
    encoded = encode(array_mesh(np.arange(900)[:, None] * np.ones(3), skin=skin), weight_bytes=size)
    assert len(encoded.packed.slots) == slots
    assert (encoded.packed.decode().skin.joints[:, 0] == encoded.source_vertices // 3).all()


def test_what_is_left_out_is_named_and_does_not_split_vertices():
    single = array_mesh(np.eye(3))
    twice = {name: np.tile(getattr(single, name), (2, 1)) for name in ("normals", "tangents")}
    uvs = {"UVMap": np.tile(single.uv, (2, 1)), "Lightmap": np.arange(12, dtype=np.float32).reshape(6, 2)}
    mesh = array_mesh(
        np.tile(np.eye(3), (2, 1)), [(0, 1, 2), (5, 4, 3)], uvs=uvs, colors={"Dirt": np.ones((6, 4), "f")}, **twice
    )
    encoded = encode(mesh)
    assert len(encoded.packed.vertices) == 3
    assert [said.rpartition(" ")[2] for said in left_out(mesh).values()] == ['"Lightmap"', '"Dirt"']


def test_what_if_uses_only_that_many_codes():
    bits = WhatIf(position_bits=4, uv_bits=3, normal_bits=5, tangent_bits=3)
    stored = encode_alone(random_mesh(0), PackOptions(), bits).packed.vertices
    assert (stored["position"].max(), stored["uv"].max()) == (15, 7)
    assert (len(np.unique(stored["normal"])), len(np.unique(stored["tangent"]))) == (2**5 + 1, 2**3 + 1)


@pytest.mark.parametrize(("grid", "weight_bytes"), [("mesh", None), ("slot", 8), ("mesh", 16)])
def test_meshes_encoded_together_have_the_bytes_of_each_alone(grid, weight_bytes):
    meshes = [random_mesh(seed) for seed in range(7)]  # several batches, which end in the middle of a mesh
    if weight_bytes:
        skin = Skin(np.arange(1200, dtype=np.int32).reshape(300, 4) % 300, np.full((300, 4), 0.25, np.float32))
        meshes = [replace(mesh, skin=skin) for mesh in meshes]
    spec = vertex20.Spec(grid, None, None, None, weight_bytes, False, WhatIf())

    def stored(encoded):
        arrays = (*vars(encoded.packed).values(), encoded.source_vertices, encoded.source_triangles)
        return [array.tobytes() for array in arrays if array is not None]

    alone = [stored(vertex20.encode(mesh, spec)) for mesh in meshes]
    assert list(map(stored, vertex20.encode_together(meshes, spec))) == alone
