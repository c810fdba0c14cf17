"""Scenes and files of the kinds that break other exporters, from end to end."""

import resource
import signal

import bmesh
import bpy
import numpy as np
import pytest
from builders import add_cube, add_material, add_mesh, add_rock, add_sheet, asset, only_mesh

from vertpack import api
from vertpack.files.vpack import layout
from vertpack.files.vpack.reader import read_vpack
from vertpack.model.arrays import transformed


def exported(folder, settings=None):
    api.export(folder / "a.vpack", settings=settings)
    content = read_vpack(folder / "a.vpack")
    return content.packed(content["meshes"][0]).decode()


def test_the_flat_axis_of_a_plane_is_exact(tmp_path):
    add_sheet("Plane", [0, 0.3, 1], [0, 0.7, 1], lambda x, y: 0 * x + 0.123)
    assert (exported(tmp_path).positions[:, 2] == np.float32(0.123)).all()


def test_udim_tiles_keep_their_uvs_and_get_advice(tmp_path):
    rng = np.random.default_rng(0)
    uvs = rng.random((60, 2)) + np.repeat([(0, 0), (9, 9)], 30, axis=0)  # tiles 1001 and 1100
    strips = [(start + i, start + i + 1, start + i + 2) for start in (0, 30) for i in range(28)]
    add_material(add_mesh("Tiled", rng.random((60, 3)), strips, uvs), "Skin", (8192, 8192))
    settings = api.Settings().updated(format="vertex20", keep_safe=False)
    moved = np.linalg.norm(exported(tmp_path, settings).uv[:, None] - uvs, axis=2).min(axis=0).max()
    report = api.analyze(settings=settings)
    assert moved < 10 / 65535
    assert report.totals.max_uv_error_texels == pytest.approx(8192 * moved, rel=0.02)
    assert any("UDIM" in advice.message for advice in report.advice)


def test_both_bitangent_signs_survive(tmp_path):
    points, uvs = [(-1, 0, 0), (0, 0, 0), (1, 0, 0), (0, 1, 0)], [(1, 0), (0, 0), (1, 0), (0, 1)]
    add_mesh("Mirror", points, [(0, 1, 3), (1, 2, 3)], uvs)
    mesh = exported(tmp_path)
    sides = np.sign(mesh.positions[mesh.triangles, 0].sum(axis=1))
    assert (mesh.tangents[mesh.triangles, 3] == sides[:, None]).all()


@pytest.mark.parametrize("name", layout.FORMATS)
def test_a_negative_scale_does_not_turn_faces_inside_out(tmp_path, name):
    add_cube().scale = (-1, 2, 3)
    mesh = exported(tmp_path, api.Settings().updated(format=name))
    [instance] = read_vpack(tmp_path / "a.vpack")["instances"]
    a, b, c = transformed(layout.square(instance["transform"]), mesh.positions)[mesh.triangles.T]
    if instance["flags"] & layout.MIRRORED:
        b, c = c, b
    assert (np.cross(b - a, c - a) * a).sum() / 6 == pytest.approx(2 * 4 * 6)  # its volume, if they face outwards


def test_a_file_saved_in_edit_mode(tmp_path):
    cube = add_cube()
    bpy.ops.object.mode_set(mode="EDIT")
    next(iter(bmesh.from_edit_mesh(cube.data).verts)).co.z = -9
    bmesh.update_edit_mesh(cube.data)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), copy=True)
    assert api.open_file(tmp_path / "a.blend").objects["Cube"].mode == "EDIT"
    assert only_mesh().positions[:, 2].min() == -9
    assert exported(tmp_path).positions[:, 2].min() == -9


def test_an_fbx_in_capitals_with_a_name_like_markup(tmp_path):
    add_rock("<b>=1+1")
    (folder := tmp_path / "mes modèles").mkdir()
    bpy.ops.export_scene.fbx(filepath=str(folder / "a.fbx"))
    api.open_file((folder / "a.fbx").rename(folder / "MODEL.FBX"))
    api.export(folder / "<b>=1+1.vpack")
    api.open_file(folder / "<b>=1+1.vpack")
    assert [(part.object, len(part.mesh.triangles)) for part in asset().parts] == [("<b>=1+1", 242)]


def test_a_destination_that_fills_up_midway_keeps_its_earlier_file(tmp_path):
    add_rock()
    (path := tmp_path / "a.vpack").write_bytes(b"earlier")
    handler, limits = signal.signal(signal.SIGXFSZ, signal.SIG_IGN), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(api.InputError, match=r"a\.vpack: cannot be written: File too large"):
            api.export(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler or signal.SIG_DFL)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("a.vpack", b"earlier")]
