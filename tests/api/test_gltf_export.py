"""What a .glb holds, what is said about it, and what exporting leaves alone."""

import errno

import bpy
import numpy as np
import pytest
from builders import add_armature, add_cube, add_material, add_mesh, add_rock, codes, link
from consumers import validator_errors
from glbs import File, assert_survives, drawn
from rigs import key, limb

from vertpack import api
from vertpack.jobs.exporting import export_job

QUAD = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.glb"


def quad(uvs, name="Quad", **properties):
    return add_mesh(name, QUAD, [(0, 1, 2, 3)], uvs, **properties)


def messages(result, code):
    return [notice.message for notice in result.warnings if notice.code == code]


@pytest.mark.parametrize(("bits", "stride", "degrees"), [(8, 20, 0.4), (16, 28, 0.002)])
def test_the_vertex(path, bits, stride, degrees):
    add_rock()
    result = assert_survives(path, options=api.GltfOptions(normal_bits=bits))
    file, direction = File(path), np.dtype(f"i{bits // 8}")
    [primitive] = file.primitives
    kinds = {name: file.attribute(name).dtype for name in primitive["attributes"]}
    assert kinds == {"POSITION": "u2", "TEXCOORD_0": "u2", "NORMAL": direction, "TANGENT": direction}
    assert {file.attribute(name).strides[0] for name in kinds} == {stride}
    assert file.json["extensionsRequired"] == ["KHR_mesh_quantization"]
    assert result.totals.packed_bytes == len(file.buffer) == 144 * stride + 242 * 3 * 2
    assert result.file_bytes == path.stat().st_size
    assert degrees / 4 < result.totals.max_normal_error_deg < degrees > result.totals.max_tangent_error_deg


def test_the_reported_position_error_is_that_of_the_file(path):
    add_rock(scale=(30, 30, 30))
    source = drawn().positions.reshape(-1, 1, 3)
    error_m = api.export(path).totals.max_position_error_m
    written = File(path).drawn().positions.reshape(-1, 3)
    assert np.linalg.norm(source - written, axis=2).min(axis=1).max() == pytest.approx(error_m, rel=0.01)


@pytest.mark.once
@pytest.mark.parametrize(("vertices", "primitives"), [(65535, 1), (65536, 2)])
def test_indices_stay_within_16_bits(path, vertices, primitives):
    strip = [(i, i + 1, i + 2) if i % 2 else (i + 1, i, i + 2) for i in range(vertices - 2)]
    add_mesh("Strip", [(i // 2, i % 2, 0) for i in range(vertices)], strip)
    api.export(path)
    file = File(path)
    indices = np.concatenate([file.codes(primitive["indices"]) for primitive in file.primitives])
    assert (len(file.primitives), len(indices), indices.dtype) == (primitives, 3 * len(strip), "u2")
    assert indices.max() < 0xFFFF
    assert not validator_errors(path)


def test_mirrored_uvs_keep_both_bitangent_signs(path):
    quad([(0, 0), (1, 0), (1, 1), (0, 1)], "A")
    quad([(1, 0), (0, 0), (0, 1), (1, 1)], "B")
    api.export(path)
    tangents = [np.unique(File(path).attribute("TANGENT", index), axis=0).tolist() for index in (0, 1)]
    assert tangents == [[[127, 0, 0, 127]], [[-127, 0, 0, -127]]]


@pytest.mark.parametrize("uvs", [None, [(0.5, 0.5)] * 6])
def test_frames_are_whole_without_uvs_or_area(path, uvs):
    add_mesh("Broken", [*np.eye(3), (2, 0, 0), (3, 0, 0), (4, 0, 0)], [(0, 1, 2), (3, 4, 5)], uvs)
    assert {"collapsed-uvs" if uvs else "no-uvs", "zero-area-triangles"} <= codes(api.export(path).notes)
    normals, tangents = (File(path).attribute(name)[:, :3] / 127 for name in ("NORMAL", "TANGENT"))
    np.testing.assert_allclose(np.linalg.norm([normals, tangents], axis=2), 1, atol=0.007)
    np.testing.assert_allclose((normals * tangents).sum(axis=1), 0, atol=0.012)


@pytest.mark.parametrize(
    ("low", "high", "textured", "stored", "said"),
    [
        (0, 1, False, "u2", None),
        (-2, 3, True, "u2", "is rescaled"),
        (-2, 3, False, "f4", "no texture can carry"),
        (-177, 112, True, "f4", "16 bits could be more than"),
    ],
)
def test_uvs_are_never_clamped_or_silently_rescaled(path, low, high, textured, stored, said):
    obj = quad([(low, low), (high, 0.3), (high, high), (0.7, high)])
    if textured:
        add_material(obj, image_size=(256, 256))
    result = assert_survives(path)
    assert File(path).attribute("TEXCOORD_0").dtype == stored
    assert [said in note.message for note in result.notes if note.code] == [True] * bool(said)
    assert result.totals.max_uv_error_texels < 0.5


def test_each_udim_tile_gets_its_own_image(path):
    for tile, color in ((1001, (1, 0, 0, 1)), (1012, (0, 0, 1, 1))):
        image = bpy.data.images.new(str(tile), 4, 4)
        image.pixels = color * 16
        image.save(filepath=str(path.with_name(f"tile.{tile}.png")))
    bpy.ops.image.open(filepath=str(path.with_name("tile.1001.png")), use_udim_detecting=True)
    [tiled] = [image for image in bpy.data.images if image.source == "TILED"]
    uvs = np.array([(0.1, 0.2), (0.9, 0.2), (0.5, 0.7)])
    obj = add_mesh("Tiles", [*np.eye(3), *np.eye(3) + 2], [(0, 1, 2), (3, 4, 5)], [*uvs, *uvs + 1])
    add_material(obj, "Skin", (1, 1)).node_tree.nodes["Image Texture"].image = tiled
    assert not api.export(path).warnings
    file = File(path)
    written = file.drawn()
    assert written.materials.tolist() == ["Skin.1001", "Skin.1012"]
    np.testing.assert_allclose(written.uvs, [uvs, uvs], atol=1e-5)
    assert len({image["bufferView"] for image in file.json["images"]}) == 2


def test_further_uv_maps_colors_and_attributes(path):
    obj = quad([(0, 0), (1, 0), (1, 1), (0, 1)])
    obj.data.uv_layers.new(name="Lightmap").uv.foreach_set("vector", [0.25] * 8)
    obj.data.color_attributes.new("Glow", "FLOAT_COLOR", "POINT").data.foreach_set("color", [3, 0.5, 0, 1] * 4)
    obj.data.attributes.new("wind", "FLOAT", "POINT").data.foreach_set("value", [7] * 4)
    result = api.export(path, None, api.Settings().updated(attributes=("wind=uv1",)))
    file = File(path)
    firsts = [file.attribute(name)[0].tolist() for name in ("TEXCOORD_1", "COLOR_0", "_COLOR_0", "_WIND")]
    assert firsts == [[16384, 49151], [65535, 32768, 0, 65535], [3, 0.5, 0, 1], [7]]
    assert codes(result.warnings) == {"colors-kept-float"}


@pytest.mark.parametrize(("weight_bytes", "whole"), [(16, 65535), (8, 255)])
def test_thirds_sum_exactly(path, weight_bytes, whole):
    add_armature(quad(None), 3, np.full((4, 3), 1 / 3))
    api.export(path, None, api.Settings().updated(weight_bytes=weight_bytes))
    assert File(path).attribute("WEIGHTS_0").sum(axis=1).tolist() == [whole] * 4


def test_instances_share_their_buffers(path):
    rock = add_rock()
    add_material(rock)
    link("Twin", rock.data)
    other = link("Other", rock.data)
    other.material_slots[0].link = "OBJECT"
    other.material_slots[0].material = bpy.data.materials.new("Own")
    result = api.export(path)
    assert (result.totals.triangles, result.materials) == (3 * 242, 2)
    assert len(File(path).buffer) == result.totals.packed_bytes == 144 * 20 + 242 * 6


def test_chosen_objects_without_clips(path):
    limb()
    add_cube()
    result = api.export(path, objects=["Rig Body"], options=api.GltfOptions(animations=False))
    assert (result.animations, result.totals.triangles) == ((), 32)
    assert sorted(node["name"] for node in File(path).json["nodes"]) == ["Rig", "Rig Body", "lower", "upper"]


def test_a_fallen_rigid_body_is_written_where_it_lies(path):
    add_cube(location=(0, 0, 5))
    bpy.ops.rigidbody.object_add()
    for frame in range(1, 15):
        bpy.context.scene.frame_set(frame)
    assert drawn().positions[..., 2].max() < 5
    assert_survives(path)


def test_what_has_no_place_in_the_file_is_named(path):
    cube = add_cube()
    key(add_material(cube).node_tree.nodes["Principled BSDF"].inputs["Roughness"], "default_value", {1: 0, 9: 1})
    key(cube, "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    cube.modifiers.new("Ripple", "WAVE")
    result = api.export(path, None, api.Settings().updated(format="cluster"))
    assert '"Ripple"' in messages(result, "motion-left-out")[0]
    assert "Principled BSDF" in messages(result, "animation-left-out")[0]
    assert messages(result, "settings-not-used")[0].endswith("format")


def test_the_scene_is_left_as_it_was_and_the_bytes_repeat(path):
    rig, body = limb()
    add_material(body, image_size=(4, 4))
    body.shape_key_add(name="Basis")
    key(body.shape_key_add(name="Key"), "value", {1: 0, 9: 1})
    bpy.context.scene.frame_set(3)
    rig.pose.bones["upper"].rotation_euler.x = 2.5  # not keyed
    bpy.ops.object.mode_set(mode="POSE")

    def state():
        kinds = ("scenes", "objects", "meshes", "shape_keys", "armatures", "materials", "images", "actions")
        blocks = [(block.name, block.users) for kind in kinds for block in getattr(bpy.data, kind)]
        context = bpy.context
        return blocks, context.scene, context.scene.frame_current, context.mode, drawn().positions.tolist()

    before = state()
    api.export(path)
    assert state() == before
    api.export(path.with_name("b.glb"))
    assert path.read_bytes() == path.with_name("b.glb").read_bytes()


def test_failures_leave_the_earlier_file_whole(path, monkeypatch):
    path.write_bytes(b"earlier")
    link("Lamp", bpy.data.lights.new("Lamp", "SUN"))
    with pytest.raises(api.InputError, match="nothing to export"):
        api.export(path)

    rock = add_rock()
    job = export_job(bpy.context.scene, api.Settings(), path, None)
    while next(job).task != "Writing":
        pass
    job.close()
    with pytest.raises(api.InputError, match="cannot be written"):
        api.export(path / "below.glb")

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(type(path), "replace", full)
        with pytest.raises(api.InputError, match="No space left"):
            api.export(path)

    rock.shape_key_add(name="Basis")
    broken = rock.shape_key_add(name="Broken")
    broken.value, broken.data[5].co.x = 0, np.nan
    with pytest.raises(api.InputError, match='"Rock": vertex 5 has a NaN'):
        api.export(path)
    rock.shape_key_clear()
    rock.data.uv_layers[0].uv[0].vector.x = np.nan
    rock.data.update()
    with pytest.raises(api.InputError, match='"Rock": vertex 0 has a NaN'):
        api.export(path)
    assert [(file.name, file.read_bytes()) for file in path.parent.iterdir()] == [("a.glb", b"earlier")]
    assert (len(bpy.data.scenes), len(bpy.data.objects)) == (1, 2)


@pytest.mark.parametrize("only", [False, True])
def test_objects_that_are_disabled_in_renders_can_be_left_out(path, only):
    rock = add_rock()
    link("Disabled", rock.data, hide_render=True)
    hidden, kit = (bpy.data.collections.new(name) for name in ("Hidden", "Kit"))
    bpy.context.scene.collection.children.link(hidden)
    hidden.hide_render = True
    for collection, name in ((hidden, "In hidden"), (kit, "Piece"), (kit, "Guide")):
        collection.objects.link(obj := bpy.data.objects.new(name, rock.data))
        obj.hide_render = name == "Guide"
    link("Instancer", None, instance_type="COLLECTION", instance_collection=kit)
    settings = api.Settings().updated(renderable_only=only)
    assert api.export(path, None, settings).totals.triangles == api.analyze(None, settings).totals.triangles
    drawing = {node["name"] for node in File(path).json["nodes"] if "mesh" in node}
    assert drawing == {"Rock", "Piece"} | (set() if only else {"Disabled", "In hidden", "Guide"})
