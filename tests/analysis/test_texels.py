"""Faces that take their colour from one texel of a palette."""

import bpy
import numpy as np
import pytest
from builders import add_material, add_rock, link
from damages import add_quads, flat_quad, found, uncured, uncured_report

from vertpack import api
from vertpack.analysis.checks.texels import WRONG_TEXELS
from vertpack.encoding.codecs import texels

CORNERS = np.mgrid[:16, :16].reshape(2, -1).T


def add_palette(inset=0.0, filtering="Closest", uv_map="UVMap"):
    """256 faces, each with its UVs on the corner of its own texel, and lying where that texel does."""
    obj = add_quads("Tiles", *(flat_quad(x, x + 0.9, y, y + 0.9, 0) for x, y in CORNERS))
    for name in dict.fromkeys(["UVMap", uv_map]):
        uvs = (CORNERS.repeat(4, axis=0) + inset) / 16 * (name == uv_map)
        obj.data.uv_layers.new(name=name).uv.foreach_set("vector", uvs.astype(np.float32).ravel())
    tree = add_material(obj, image_size=(16, 16)).node_tree
    texture, source, mapping = (
        tree.nodes["Image Texture"],
        *map(tree.nodes.new, ("ShaderNodeUVMap", "ShaderNodeMapping")),
    )
    texture.interpolation, source.uv_map = filtering, uv_map
    tree.links.new(source.outputs["UV"], mapping.inputs["Vector"])
    tree.links.new(mapping.outputs["Vector"], texture.inputs["Vector"])
    return obj, mapping


def changed_in(path, uv_map=0):
    """The faces of the written file that are not strictly inside their own texel, whichever way an engine has V."""
    api.open_file(path)
    [obj] = (obj for obj in bpy.context.scene.objects if obj.type == "MESH")
    uvs = 16 * np.array([obj.data.uv_layers[uv_map].uv[face.loop_start].vector for face in obj.data.polygons])
    places = np.floor([(obj.matrix_world @ face.center)[:2] for face in obj.data.polygons])
    return int(((uvs <= places) | (uvs >= places + 1)).any(axis=1).sum()) // 2


@pytest.fixture
def nearest_rounding(monkeypatch):
    monkeypatch.setattr(texels, "_NARROW", 0)


def test_faces_that_leave_their_texel_are_counted(nearest_rounding):
    add_palette()
    rounded = (
        np.floor(np.rint(CORNERS / 16 * 65535) / 65535 * 16),
        np.floor(16 - np.rint((1 - CORNERS / 16) * 65535) / 65535 * 16),
    )
    wrong = CORNERS[(rounded[0][:, 0] != CORNERS[:, 0]) | (rounded[1][:, 1] != CORNERS[:, 1])]
    result = uncured_report(format="gltf")
    assert result.totals.wrong_texel_triangles == 2 * len(wrong) > 300
    assert f"Tiles: {2 * len(wrong)} triangles will change colour" in [problem.message for problem in result.problems]
    marks = found(WRONG_TEXELS, format="gltf")["Tiles"].marks_m
    assert np.array_equal(np.unique(np.floor(marks[:, :2]), axis=0), wrong)
    assert uncured_report(format="gltf", max_wrong_texel_triangles=300).verdict == "over-budget"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.glb", {}),
        ("a.glb", {"uv_precision_texels": 0}),
        ("a.vpack", {}),
        *(("a.vpack", own) for own in ({"grid": "slot"}, {"format": "dense"})),
    ],
)
def test_rounding_keeps_each_face_in_its_texel(tmp_path, name, options):
    add_palette()
    settings = uncured(max_wrong_texel_triangles=0, max_uv_error_texels=0.001, **options)
    assert not api.export(tmp_path / name, settings=settings).over_budget
    assert changed_in(tmp_path / name) == 0


def test_a_palette_on_a_second_map(tmp_path):
    add_palette(uv_map="Colours")
    assert api.export(tmp_path / "a.glb", settings=uncured()).totals.wrong_texel_triangles == 0
    assert changed_in(tmp_path / "a.glb", uv_map=1) == 0


@pytest.mark.parametrize("format", ["vertex20", "gltf"])
@pytest.mark.parametrize(
    ("kind", "socket", "value"),
    [("POINT", "Scale", (3, -2, 1)), ("POINT", "Rotation", (0, 0, np.pi / 2)), ("TEXTURE", "Scale", (0.5, 0.25, 1))],
)
def test_a_mapping_node_moves_the_texels(monkeypatch, format, kind, socket, value):
    _, mapping = add_palette(inset=0.5 if kind == "TEXTURE" else 0)
    mapping.vector_type, mapping.inputs[socket].default_value = kind, value
    bpy.data.objects["Tiles"].data.uv_layers[0].uv[0].vector = (0.987, 0.993)  # so that the grid is not the texels'
    assert uncured_report(format=format).totals.wrong_texel_triangles == 0
    monkeypatch.setattr(texels, "_NARROW", 0)
    assert uncured_report(format=format).totals.wrong_texel_triangles > 100


def test_a_grid_coarser_than_the_texels_cannot_keep_them():
    add_palette(inset=0.5)
    assert uncured_report(uv_box=(0, 0, 10_000, 10_000)).totals.wrong_texel_triangles > 300
    assert uncured_report(format="cluster").totals.wrong_texel_triangles == 0


@pytest.mark.parametrize("suffix", [".vpack", ".glb"])
def test_only_faces_at_risk_under_closest_filtering_are_moved(tmp_path, monkeypatch, suffix):
    add_palette(filtering="Linear")
    add_palette(inset=0.5)
    add_material(add_rock(), image_size=(4096, 4096)).node_tree.nodes["Image Texture"].interpolation = "Closest"
    assert not api.export(tmp_path / f"a{suffix}", settings=uncured(max_wrong_texel_triangles=0)).over_budget
    monkeypatch.setattr(texels, "_NARROW", 0)
    api.export(tmp_path / f"b{suffix}", settings=uncured())
    assert (tmp_path / f"a{suffix}").read_bytes() == (tmp_path / f"b{suffix}").read_bytes()


def test_a_mesh_is_stored_once_though_only_one_user_has_a_palette():
    tiles, _ = add_palette()
    alone = uncured_report().totals.packed_bytes
    slot = link("Plain", tiles.data, location=(0, 0, 5)).material_slots[0]
    slot.link, slot.material = "OBJECT", bpy.data.materials.new("Plain")
    assert (uncured_report().totals.packed_bytes, uncured_report().totals.wrong_texel_triangles) == (alone, 0)
