"""Each kind of input that can be missing is named, and none is while it is there."""

import shutil
import struct
from contextlib import nullcontext
from pathlib import Path

import bpy
import numpy as np
import pytest
from batches import TRIANGLE, put, save_blend
from builders import add_cube, add_material, add_rock, link
from rigs import add_camera, limb

from vertpack import api
from vertpack.files.png import png_bytes
from vertpack.model.messages import INCOMPLETE, IncompleteError
from vertpack.scene.inputs import input_files

PNG = png_bytes(np.zeros((4, 4, 3), np.uint8))


def save(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "a.blend"))
    return folder / "a.blend"


def lacks(file, **keywords):
    """What report, export and simulate alike say that the file lacks. By default, that stops an export."""
    api.open_file(file, **keywords)
    path, allowing = file.with_suffix(".vpack"), api.Settings().updated(allow_incomplete=True)
    results = (api.analyze(), api.export(path, settings=allowing), api.simulate())
    first, *others = ({n.code: n.message for n in result.warnings if n.code in INCOMPLETE} for result in results)
    assert others == [first, first]
    path.write_bytes(b"earlier")
    with pytest.raises(IncompleteError, match="nothing was written") if first else nullcontext():
        api.export(path)
    assert (path.read_bytes() == b"earlier") == bool(first)
    return first


def node_modifier(obj, kind):
    """A Geometry Nodes modifier whose output is that of a new node of this kind."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    start, node, end = map(tree.nodes.new, ("NodeGroupInput", kind, "NodeGroupOutput"))
    if kind == "GeometryNodeBake" and not node.bake_items:
        node.bake_items.new("GEOMETRY", "Geometry")
    if node.inputs[0].type == "GEOMETRY":
        tree.links.new(start.outputs[0], node.inputs[0])
    tree.links.new(node.outputs[0], end.inputs[0])
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return obj.modifiers["Nodes"], node


def font_file(folder):
    fonts = Path(bpy.utils.system_resource("DATAFILES", path="fonts"))
    return Path(shutil.copy(next(fonts.glob("DejaVuSansMono*")), folder / "title.woff2"))


def height_map(folder):
    (path := folder / "height.png").write_bytes(PNG)
    return path, bpy.data.images.load(str(path))


def library(folder):
    kit = save_blend(folder / "kit.blend")
    with bpy.data.libraries.load(str(shutil.move(kit, folder / "moved.blend")), link=True) as (_, linked):
        linked.objects = ["Cube"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    return folder / "moved.blend"


def alembic(folder):
    if not bpy.app.build_options.alembic:
        pytest.skip("this Blender has no Alembic")
    add_cube()
    bpy.ops.wm.alembic_export(filepath=str(path := folder / "cloth.abc"), as_background_job=False, end=1)
    bpy.ops.wm.alembic_import(filepath=str(path), as_background_job=False, always_add_cache_reader=True)
    return path


def point_cache(folder, kind="MDD"):
    """Two frames of a cube's eight points."""
    headers = {"MDD": struct.pack(">2i2f", 2, 8, 0, 1), "PC2": struct.pack("<12s2i2fi", b"POINTCACHE2", 1, 8, 0, 1, 2)}
    (path := folder / f"flag.{kind.lower()}").write_bytes(headers[kind] + bytes(2 * 8 * 12))
    modifier = add_cube().modifiers.new("Cache", "MESH_CACHE")
    modifier.cache_format, modifier.filepath = kind, f"//{path.name}"
    return path


def font(folder):
    text = bpy.data.curves.new("Title", "FONT")
    text.body, text.font = "I", bpy.data.fonts.load(str(path := font_file(folder)))
    link("Title", text)
    return path


def font_in_nodes(folder):
    _, node = node_modifier(add_cube(), "GeometryNodeStringToCurves")
    loaded = bpy.data.fonts.load(str(path := font_file(folder)))
    if "Font" in node.inputs:
        node.inputs["Font"].default_value = loaded
    else:
        node.font = loaded
    return path


def displacement(folder):
    texture = add_cube().modifiers.new("Displace", "DISPLACE").texture = bpy.data.textures.new("Height", "IMAGE")
    path, texture.image = height_map(folder)
    return path


def image_given_to_nodes(folder, is_read=True):
    modifier, node = node_modifier(add_cube(), "GeometryNodeSetPosition")
    tree = modifier.node_group
    socket = tree.interface.new_socket("Height", socket_type="NodeSocketImage")
    texture = tree.nodes.new("GeometryNodeImageTexture")
    tree.links.new(tree.nodes["Group Input"].outputs["Height"], texture.inputs["Image"])
    if is_read:
        tree.links.new(texture.outputs["Color"], node.inputs["Offset"])
    path, image = height_map(folder)
    if hasattr(modifier, "properties"):
        getattr(modifier.properties.inputs, socket.identifier).value = image
    else:
        modifier[socket.identifier] = image
    return path


def import_node(folder):
    if bpy.app.version < (4, 5):
        pytest.skip("this Blender has no Import nodes")
    node_modifier(add_cube(), "GeometryNodeImportOBJ")[1].inputs[0].default_value = "//part.obj"
    return put(folder / "part.obj")


def node_bake(folder):
    modifier, _ = node_modifier(cube := add_cube(), "GeometryNodeBake")
    modifier.bake_target = "DISK"
    save(folder)
    names = {"session_uid": cube.session_uid, "modifier_name": "Nodes", "bake_id": modifier.bakes[0].bake_id}
    bpy.ops.object.geometry_node_bake_single(**names)
    return folder / "blendcache_a"


def cloth_bake(folder):
    cache = add_cube().modifiers.new("Cloth", "CLOTH").point_cache
    save(folder)
    cache.frame_end, cache.use_disk_cache = 2, True
    bpy.ops.ptcache.bake_all()
    return folder / "blendcache_a"


def external_sculpt(folder):
    add_cube().modifiers.new("Detail", "MULTIRES")
    bpy.ops.object.multires_subdivide(modifier="Detail")
    save(folder)
    bpy.ops.object.multires_external_save(filepath=str(path := folder / "detail.btx"), modifier="Detail")
    return path


@pytest.mark.parametrize(
    "build",
    [
        *(library, alembic, point_cache, font, font_in_nodes, displacement, image_given_to_nodes, import_node),
        *(node_bake, cloth_bake, external_sculpt),
    ],
)
def test_a_missing_file_is_named(tmp_path, build):
    needed = build(tmp_path)
    add_rock()
    bpy.context.scene.frame_end = 2
    file = save(tmp_path)
    assert lacks(file) == {}
    assert any(path.resolve().is_relative_to(needed) for path in input_files(file))
    needed.rename(tmp_path / "elsewhere")
    [(code, message)] = lacks(file).items()
    assert api.analyze(objects=["Rock"]).verdict != "incomplete"
    assert api.analyze(objects=[obj.name_full for obj in bpy.context.scene.objects]).verdict == "incomplete"
    assert code == ("missing-library" if build is library else "missing-file")
    assert needed.name in message


@pytest.mark.parametrize("kind", ["MDD", "PC2"])
def test_a_point_cache_that_is_cut_short(tmp_path, kind):
    path = point_cache(tmp_path, kind)
    assert lacks(save(tmp_path)) == {}
    path.write_bytes(path.read_bytes()[:-1])
    assert lacks(tmp_path / "a.blend") == {"damaged-file": f'{kind} cache "{path}" is cut short'}


def test_what_a_library_no_longer_holds(tmp_path):
    kit = library(tmp_path)
    file = save(tmp_path)
    save_blend(kit, cubes=0)
    assert lacks(file)["missing-library"].endswith('no longer holds "Cube"')


def test_what_no_geometry_needs_may_be_missing(tmp_path):
    gone = [point_cache(tmp_path), font(tmp_path), displacement(tmp_path), image_given_to_nodes(tmp_path, False)]
    bpy.data.objects["Cube"].modifiers["Cache"].show_viewport = False
    bpy.data.objects["Title"].data.font.pack()
    bpy.data.objects["Cube.001"].hide_viewport = True
    add_material(add_rock(), "Paint", (4, 4))
    bpy.data.images["Paint"].source, bpy.data.images["Paint"].filepath = "FILE", "//paint.png"
    node_modifier(add_cube(), "GeometryNodeBake")[0].bake_target = "DISK"  # and never baked
    file = save(tmp_path)
    for path in set(gone):
        path.unlink()
    assert lacks(file) == {}


@pytest.mark.parametrize(
    ("expression", "without_scripts", "with_scripts"),
    [
        ("frame * 0.1", [], []),  # Blender works this out itself
        ("frame**2 * 0.01", [], []),  # Python, but so plain that Blender trusts it
        ("bpy.data.objects['Rig'].scale.x * frame / 9", ["scripts-not-run"], []),
        ("of_an_add_on(frame)", ["scripts-not-run"], ["driver-failed"]),
    ],
)
def test_a_rig_driven_by_python(tmp_path, expression, without_scripts, with_scripts):
    limb(bend=0)[0].pose.bones["upper"].driver_add("rotation_euler", 0).driver.expression = expression
    add_camera()
    file = save(tmp_path)
    assert list(lacks(file)) == without_scripts
    assert (api.simulate().totals.max_error_m > 0) == (not without_scripts)
    assert list(lacks(file, run_scripts=True)) == with_scripts
    bpy.ops.wm.read_homefile(use_empty=True)  # with a Python driver open, bpy 4.5 never exits


@pytest.mark.skipif(not bpy.app.build_options.usd, reason="this Blender cannot import USD")
def test_a_missing_usd_layer(tmp_path):
    put(tmp_path / "b.usda", '#usda 1.0\ndef Cube "Box" {}\n')
    file = put(tmp_path / "a.usda", '#usda 1.0\n(\nsubLayers = [@b.usda@]\n)\ndef Cube "Own" {}\n')
    assert lacks(file) == {}
    (tmp_path / "b.usda").unlink()
    assert "b.usda" in lacks(file)["missing-file"]


def exported(folder, name):
    add_rock()
    path = folder / name
    keywords = (
        {"ascii_format": True} if "text" in name else {"export_format": "GLTF_SEPARATE"} if ".gltf" in name else {}
    )
    kind = path.suffix[1:]
    exporter = {"glb": bpy.ops.export_scene.gltf, "gltf": bpy.ops.export_scene.gltf, "fbx": bpy.ops.export_scene.fbx}
    exporter.get(kind, getattr(bpy.ops.wm, f"{kind}_export"))(filepath=str(path), **keywords)
    return path


@pytest.mark.once
@pytest.mark.parametrize("filled", [b"", b"\0"], ids=["cut", "zeros"])
@pytest.mark.parametrize("name", ["a.obj", "a.glb", "a.gltf", "a.fbx", "a.stl", "text.stl", "a.ply", "text.ply"])
def test_a_file_without_its_last_part_is_named_or_refused(tmp_path, name, filled):
    file = exported(tmp_path, name)
    assert lacks(file) == {}
    data = file.with_suffix(".bin") if name == "a.gltf" else file
    whole = data.read_bytes()
    for share in (0.75, 0.97):
        kept = whole[: int(share * len(whole))].rstrip()
        data.write_bytes(kept + filled * (len(whole) - len(kept)))
        try:
            api.open_file(file)
            said = [notice.message for notice in api.analyze().warnings if notice.code == "damaged-file"]
        except api.InputError as error:
            said = [str(error)]
        assert [name in message for message in said] == [True], share


@pytest.mark.parametrize("text", [TRIANGLE.rstrip(), TRIANGLE + "# the end", TRIANGLE + "\0", TRIANGLE + "v 5 5 5\n"])
def test_a_typed_obj_is_not_taken_for_a_cut_one(tmp_path, text):
    assert lacks(put(tmp_path / "a.obj", text)) == {}


def test_a_morph_target_that_ends_in_zeros_is_no_damage(tmp_path):
    rock = add_rock()
    rock.shape_key_add(), rock.shape_key_add()
    bpy.ops.export_scene.gltf(
        filepath=str(file := tmp_path / "a.glb"),
        export_try_sparse_sk=False,
        export_morph_normal=False,
        export_yup=False,
    )
    assert file.read_bytes().endswith(bytes(1000))
    assert lacks(file) == {}


def test_damage_is_forgotten_with_its_file(tmp_path):
    assert list(lacks(put(tmp_path / "cut.obj", TRIANGLE + "f 1 2"))) == ["damaged-file"]
    assert lacks(save_blend(tmp_path / "a.blend")) == {}


def test_nothing_to_pack():
    for result in (api.analyze(), api.simulate()):
        assert [notice.code for notice in result.warnings if notice.code in INCOMPLETE] == ["nothing-to-pack"]
