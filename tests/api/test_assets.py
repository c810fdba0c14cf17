"""Every sample file, against the counts in its credits."""

import re

import bpy
import pytest
from builders import codes
from support import ASSETS, sample_asset

from vertpack import api
from vertpack.scene.inputs import input_files
from vertpack.targets.formats import FORMATS

CREDITS = ASSETS / "CREDITS.md"
ROWS = re.findall(
    r"^\| `([^`]+)` .*?\| ([\d,]+) \| [\d,]+ \| \d+ \|", CREDITS.read_text() if CREDITS.exists() else "", re.M
)


def open_asset(name):
    if "pointcloud" in name and bpy.app.version < (4, 5):
        pytest.skip("saved by Blender 5, which this one cannot read")
    api.open_file(sample_asset(name))


def stretch(name):
    """An uneven scale turns directions further, by up to this."""
    scale = bpy.data.objects[name].matrix_world.to_scale()
    return max(scale) / min(scale)


def test_the_credits_list_the_files():
    assert sample_asset("CREDITS.md").exists()
    assert len(ROWS) >= 29


@pytest.mark.once
@pytest.mark.parametrize(("name", "triangles"), ROWS)
def test_all_formats_of_every_file(name, triangles):
    open_asset(name)
    assert input_files(sample_asset(name))[0] == sample_asset(name)  # what a batch asks besides
    report = api.analyze(settings=api.Settings().updated(format="vertex20", keep_safe=False), compare=True)
    assert [of.totals.triangles for of in report.comparison.values()] == [int(triangles.replace(",", ""))] * len(
        FORMATS
    )
    turn = 0.0025 * (stretch("VertexColorTest") if "VertexColorTest" in name else 1)
    assert (report.totals.max_normal_error_deg or 0) <= turn >= (report.totals.max_tangent_error_deg or 0)
    assert not {"fighting_triangles", "wrong_texel_triangles"} & {problem.check for problem in report.problems}
    assert report.totals.packed_bytes <= report.totals.source_bytes


def test_a_missing_library_is_named():
    open_asset("blend/01_morphed_cube_no_uv.blend")
    [notice] = [notice for notice in api.analyze().warnings if notice.code == "missing-library"]
    assert "glTF2.blend" in notice.message


def test_a_picture_names_what_is_missing_from_it(gpu_context, tmp_path):
    open_asset("blend/01_morphed_cube_no_uv.blend")
    rendering = api.render(tmp_path / "a.png", framing=api.Framing(size=(16, 16)))
    assert "missing-library" in {notice.code for notice in rendering.warnings}


def test_a_point_cloud_is_nothing_to_pack():
    open_asset("blend/38_pointcloud_GN.blend")
    assert {"nothing-to-pack", "not-a-mesh"} <= codes(api.analyze().warnings)
