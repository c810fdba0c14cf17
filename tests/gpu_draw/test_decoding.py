"""What the shaders decode, read back, against numpy and against Blender."""

import bpy
import gpu
import numpy as np
import pytest
from builders import deformed
from denses import JOINTS, sheet, with_everything
from flexes import LAYOUTS
from support import MANNEQUIN, array_mesh, random_skin, sample_asset

from vertpack import api
from vertpack.analysis.verify import verify
from vertpack.encoding.format import Request
from vertpack.encoding.parts import PackedMesh
from vertpack.gltf.packing import GLTF
from vertpack.gpu_draw import tables
from vertpack.gpu_draw.geometry import OUT
from vertpack.gpu_draw.indexed import vertex_buffer
from vertpack.gpu_draw.programs import Program, bind
from vertpack.gpu_draw.renderer import state, target
from vertpack.gpu_draw.resident import Resident
from vertpack.jobs.session import Session
from vertpack.model.asset import Part
from vertpack.model.job import run
from vertpack.model.materials import Material, MaterialBinding
from vertpack.model.options.view import ALL_BITS
from vertpack.scene.write.crowd import play_clips
from vertpack.targets.alone import encode_alone

pytestmark = pytest.mark.usefixtures("gpu_context")
INDEXED = [{"grid": "slot"}, {"format": "gltf"}, {"format": "gltf", "normal_bits": 16, "uv_precision_texels": 0}]


def pack(mesh, **options):
    return PackedMesh(mesh, encode_alone(mesh, api.PackOptions(**options)))


def rows(table, count, texels=3):
    return tables.read(table).reshape(-1)[: 4 * texels * count].reshape(count, texels, 4)


def assert_matches(texels, decoded):
    """To float32 rounding: a GPU may fuse the multiply and the add."""
    for got, expected in ((texels[:, 0, :3], decoded.positions), (texels[:, :2, 3], decoded.uv)):
        assert np.abs(got - expected).max() <= 2**-22 * np.abs(expected).max()
    assert np.abs(texels[:, 1, :3] - decoded.normals).max() < 1e-6
    assert np.abs(texels[:, 2] - (0 if decoded.tangents is None else decoded.tangents)).max() < 1e-6


def several_materials(count=3000):
    rng = np.random.default_rng(0)
    return array_mesh(rng.normal(size=(count, 3)) * 40 - 7, materials=np.arange(count - 2) * 3 // count)


def test_words_reach_the_gpu_bit_for_bit():
    words = np.concatenate(
        [np.uint32([0, 1, 0x7FC00001, 0xFFFFFFFF]), np.random.default_rng(0).integers(0, 2**32, 9000, "<u4")]
    )
    assert (tables.read(tables.words(words)).ravel()[: len(words)].astype(np.uint32) == words).all()


@pytest.mark.parametrize("options", INDEXED, ids=str)
def test_the_vertex_fetch_of_each_layout_matches_numpy(probe, options):
    mesh = pack(several_materials(), **options)
    count, draws = len(mesh.positions), Resident(mesh).geometry.draws
    varyings = tuple((f"v_{row}", "VEC4") for row in "abc")
    program = Program(
        vertex=("decode_types", "tables", *draws[0].fetch.files, "fetch", probe("""
            void main() {
              int index = vertex_index();
              VpVertex v = packed_vertex(index);
              v_a = vec4(v.position, v.uv.x); v_b = vec4(v.normal, v.uv.y); v_c = v.tangent;
              gl_Position = vec4((vec2(index % 64, index / 64) + 0.5) / 32.0 - 1.0, 0.0, 1.0);
              gl_PointSize = 1.0;
            }""")),
        fragment=(probe("void main() { o_a = v_a; o_b = v_b; o_c = v_c; }"),),
        defines=draws[0].fetch.defines,
        attributes=draws[0].fetch.attributes,
        varyings=varyings,
        outputs=tuple((f"o_{row}", "VEC4") for row in "abc"),
        blocks=("u_slot",),
    )  # fmt: skip
    with target((64, 64), *["RGBA32F"] * 3) as textures, state(depth="NONE"):
        for draw, submesh in zip(draws, mesh.packed.submeshes, strict=True):
            gpu.types.GPUBatch(type="POINTS", buf=vertex_buffer(submesh)).draw(bind(program, u_slot=draw.slot))
    assert_matches(np.hstack([rows(texture, count, 1) for texture in textures]), mesh.decoded)


@pytest.mark.parametrize("options", [*INDEXED, *({"format": name} for name in ("cluster", "dense", "flex"))], ids=str)
def test_the_compute_decoders_match_numpy(options):
    mesh = pack(several_materials(), **options)
    assert_matches(rows(Resident(mesh).vertices(None), len(mesh.positions)), mesh.decoded)


@pytest.mark.parametrize("width", range(1, 17))
def test_cluster_positions_and_triangles_are_bit_identical_at_every_width(width):
    rng = np.random.default_rng(width)
    widths = np.array([width, 17 - width, (5 * width) % 16 + 1])
    codes = rng.integers(0, 2**widths, (300, 3))
    codes[::7], codes[3::7] = 0, 2**widths - 1
    mesh = pack(array_mesh((codes - (5_000_000, 70_000, -3)) * 2.0**-9), format="cluster", precision_m=2.0**-9)
    fields = mesh.packed.fields
    assert (fields.bits.max(axis=0).tolist(), fields.exponent, fields.anchors.min() < 0) == (widths.tolist(), -9, True)
    resident = Resident(mesh)
    assert rows(resident.vertices(None), len(mesh.positions))[:, 0, :3].tobytes() == mesh.decoded.positions.tobytes()
    triangles = mesh.decoded.triangles
    assert (tables.read(resident.geometry.indices).ravel()[: triangles.size] == triangles.ravel()).all()


def test_dense_positions_and_triangles_are_bit_identical():
    mesh = pack(with_everything(sheet(30)), format="dense")
    resident, triangles = Resident(mesh), mesh.decoded.triangles
    assert rows(resident.vertices(None), len(mesh.positions))[:, 0, :3].tobytes() == mesh.decoded.positions.tobytes()
    assert (tables.read(resident.geometry.indices).ravel()[: triangles.size] == triangles.ravel()).all()
    palette = np.random.default_rng(0).normal(size=(JOINTS, 3, 4))
    posed = rows(resident.vertices(palette), len(mesh.positions))[:, 0, :3]
    np.testing.assert_allclose(posed, mesh.decoded.posed(palette, {}), atol=1e-5)


@pytest.mark.parametrize("layout", LAYOUTS[1:3])
def test_a_flex_layout_is_decoded_and_posed(layout):
    mesh = pack(with_everything(sheet(12)), format="flex", layout=layout)
    resident, palette = Resident(mesh), np.random.default_rng(0).normal(size=(JOINTS, 3, 4))
    assert_matches(rows(resident.vertices(None), len(mesh.positions)), mesh.decoded)
    posed = rows(resident.vertices(palette, {"Few": 0.5}), len(mesh.positions))[:, 0, :3]
    np.testing.assert_allclose(posed, mesh.decoded.posed(palette, {"Few": 0.5}), atol=1e-5)


@pytest.mark.parametrize("weight_bits", [8, 32])
def test_a_gltf_mesh_is_posed_by_all_its_sets_of_influences(weight_bits):
    rng = np.random.default_rng(0)
    source = array_mesh(rng.normal(size=(50, 3)), skin=random_skin(rng, 50, joints=300, influences=10))
    binding = MaterialBinding(0, None, ((0, 0),), frozenset(), ())
    part = Part("Mesh", source, (Material(),), np.eye(4)[None], material_bindings=(binding,))
    choice = {"influences": 12, "weight_bits": weight_bits}
    [spec], _ = GLTF.plan([Request(part, api.PackOptions().encoding, choice)], ALL_BITS)
    mesh, palette = PackedMesh(source, GLTF.encode(source, spec)), rng.normal(size=(300, 3, 4))
    posed = rows(Resident(mesh).vertices(palette), 50)[:, 0, :3]
    np.testing.assert_allclose(posed, mesh.decoded.posed(palette, {}), atol=1e-5)
    np.testing.assert_allclose(posed, mesh.original(source.posed(palette, {})), atol=0.05 if weight_bits == 8 else 2e-4)


def test_every_channel_and_box_of_a_cluster(probe):
    rng = np.random.default_rng(0)
    layers = {
        kind: {str(i): rng.random((41, size), np.float32) for i in range(3)}
        for kind, size in (("uvs", 2), ("colors", 4))
    }
    mesh = pack(
        array_mesh(rng.normal(size=(41, 3)), skin=random_skin(rng, 41, influences=12), **layers), format="cluster"
    )
    program = Program(
        compute=("decode_types", "tables", "cluster_words", "decode_cluster", probe("""
            void main() {
              VpCluster c = vp_cluster(0u);
              uint v = min(gl_LocalInvocationID.x, c.vertex_count - 1u);
              imageStore(u_out, texel(4 * int(v)), vec4(vp_cluster_uv(c, 1u, v), vp_cluster_uv(c, 2u, v)));
              imageStore(u_out, texel(4 * int(v) + 1), vp_cluster_color(c, 2u, v));
              imageStore(u_out, texel(4 * int(v) + 2), vp_cluster_influences(c, 2u, v).weights);
              imageStore(u_out, texel(4 * int(v) + 3), vec4(vp_cluster_box(0u, vec3(float(v & 1u))), 0.0));
            }""")),
        words=("u_headers", "u_data"),
        images=OUT,
    )  # fmt: skip
    out, decoded, words = tables.empty(4 * 41), mesh.decoded, Resident(mesh).geometry.words
    gpu.compute.dispatch(bind(program, u_out=out, **words), 1, 1, 1)
    got = rows(out, 41, 4)
    assert (got[:, 0] == np.hstack([decoded.uvs["uv1"], decoded.uvs["uv2"]])).all()
    assert got[:, 1] == pytest.approx(decoded.colors["color2"], abs=1e-6)
    assert (got[:, 2] == decoded.skin.weights[:, 8:]).all()
    assert (got[:2, 3, :3] == [decoded.positions.min(axis=0), decoded.positions.max(axis=0)]).all()


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"format": "vertex20", "weight_bytes": 8}, marks=pytest.mark.once),
        *({"format": name} for name in ("vertex20", "cluster", "gltf", "dense", "flex")),
    ],
    ids=str,
)
def test_preskinning_matches_blender_within_the_reported_posed_error(options):
    scene = api.open_file(sample_asset(MANNEQUIN))
    play_clips(scene, None, ["Dance_Loop"])
    scene.frame_set(9)
    session, settings = Session(), api.Settings().updated(keep_safe=False, animations=False, **options)
    analysis = run(verify(run(session.read(scene, settings)), settings, session.packer))
    [packed] = [part.packed for part in analysis.parts]
    resident, count = Resident(packed.mesh), len(packed.mesh.positions)
    blenders = deformed(bpy.data.objects[packed.part.object])[packed.mesh.original(packed.part.mesh.blender_vertices)]
    error, source_error = (
        np.linalg.norm(rows(table, count)[:, 0, :3] - blenders, axis=1).max()
        for table in (resident.vertices(packed.part.palette), resident.source(packed.part.palette))
    )
    reported = analysis.report.totals.max_posed_error_m
    assert reported / 2 < error <= reported + 1e-6 < 3e-3
    assert source_error < 2e-6
    assert np.abs(blenders - packed.mesh.positions).max() > 0.3


@pytest.fixture
def probe(tmp_path):
    """GLSL text as an asset's file."""

    def write(text):
        path = tmp_path / f"probe{len(list(tmp_path.iterdir()))}"
        path.with_suffix(".glsl").write_text(text)
        return str(path)

    return write
