"""The command as users run it. What no Blender changes runs on one."""

import json
import re
import shutil
import struct

import bpy
import numpy as np
import pytest
from builders import add_rock
from support import MANNEQUIN, sample_asset, vertpack, vertpack_here

from vertpack import api

REPORT_KEYS = {
    *("triangles", "source_vertices", "packed_vertices", "slots", "clusters", "source_bytes", "packed_bytes"),
    *("max_position_error_m", "max_screen_error_px", "max_posed_error_m", "max_normal_error_deg"),
    *("max_tangent_error_deg", "max_uv_error_texels", "max_crack_m", "collapsed_triangles", "flipped_triangles"),
}
SIMULATE_KEYS = {
    *("groups", "frames", "refits_per_frame", "skipped_by_cadence_per_frame", "skipped_by_pose_per_frame"),
    *("max_staleness_frames", "cost_ratio", "peak_cost_ratio", "max_error_m", "max_error_px"),
}


def document(*arguments, run=vertpack_here):
    result = run(*arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


PROGRESS_OR_CHROOT = re.compile(r"^[A-Z][a-z ]+( \d+%)?$|mounted file-systems")


def assert_refused(result, cause):
    assert (result.returncode, result.stdout) == (2, "")
    [line] = [line for line in result.stderr.splitlines() if not PROGRESS_OR_CHROOT.search(line)]
    assert line.startswith("vertpack: ")
    assert cause in line


@pytest.fixture
def rocks(tmp_path):
    add_rock("Pebble", size=0.1, location=(0, 0, 50)), add_rock("<b>=1+1", size=100)
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "mes rochers é.blend"), copy=True)
    return path


def test_json_is_one_document_with_the_promised_keys(tmp_path):
    shouting = shutil.copy(sample_asset("rigged/Fox.glb"), tmp_path / "LE RENARD É.GLB")
    report = document("report", shouting, run=vertpack)
    assert report["totals"].keys() & report["objects"][0].keys() >= REPORT_KEYS
    assert (report["schema"], report["objects"][0]["name"], report["totals"]["triangles"]) == (1, "fox", 576)
    assert report["totals"]["max_screen_error_px"] is None


@pytest.mark.once
def test_text_is_worst_first_and_a_budget_fails_the_run(rocks):
    result = vertpack("report", rocks, "--format=vertex20", "--no-keep-safe", "--max-position-error", "0.5 mm")
    assert result.returncode == 1
    lines = result.stdout.splitlines()
    table = next(row for row, line in enumerate(lines) if line.startswith("Object"))
    assert lines[0].startswith("Over budget. <b>=1+1:")
    assert [line.split()[0] for line in lines[table + 2 : table + 4]] == ["<b>=1+1", "Pebble"]
    assert "is over max-position-error of 0.5 mm" in lines[lines.index("Over budget") + 1]


@pytest.mark.once
def test_flags_without_effect_are_named(rocks):
    def messages(*arguments):
        return [f"{notice['object']} {notice['message']}" for notice in document(*arguments)["warnings"]]

    assert "None no effect without --policy bounded: --max-error-px" in messages("simulate", rocks, "--max-error-px=2")
    bpy.data.objects["Pebble"].hide_viewport = True
    bpy.ops.wm.save_as_mainfile(filepath=str(rocks), copy=True)
    unused, hidden = messages(
        "report", rocks, "--precision=1mm", "--grid=slot", "--object=Pebble", "--object", "<b>=1+1"
    )
    assert unused == "None no effect without --format cluster or dense: --precision"
    assert hidden.startswith("Pebble is hidden")


def test_simulate_runs_on_the_fox():
    simulation = document("simulate", sample_asset("rigged/Fox.glb"), "--clips", "Run", "--policy", "every-frame")
    assert simulation["totals"].keys() >= SIMULATE_KEYS
    assert (simulation["totals"]["cost_ratio"], simulation["totals"]["max_error_m"]) == (1, 0)


@pytest.mark.once
def test_tuned_settings_can_be_written_and_used_again(tmp_path):
    crowd = ("simulate", sample_asset(MANNEQUIN), "--crowd", "4")
    tuned = document(
        *crowd, "--tune-error", "2px", "--write-settings", tmp_path / "tuned.toml", "--csv", tmp_path / "f.csv"
    )
    assert tuned["totals"]["max_error_px"] <= 2
    assert document(*crowd, "--settings", tmp_path / "tuned.toml")["totals"] == tuned["totals"]
    assert len((tmp_path / "f.csv").read_text().splitlines()) == 601


def test_render_writes_a_png_that_blender_can_read(rocks, tmp_path, gpu_context):
    path = tmp_path / "new folder" / "out.png"
    view = ("--mode", "position-error", "--size", "320x200")
    assert document("render", rocks, "-o", path, *view, run=vertpack)["files"] == [str(path)]
    assert struct.unpack(">II", path.read_bytes()[16:24]) == (320, 200)
    pixels = np.reshape(bpy.data.images.load(str(path)).pixels[:], (200, 320, 4))
    assert pixels[-1, -1, :3] * 255 == pytest.approx((48, 51, 56), abs=1)
    assert pixels[..., 1].max() > 0.6


@pytest.mark.once
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "COMMAND"),
        (("frobnicate",), "invalid choice"),
        (("report", "missing.blend"), "missing.blend: no such file"),
        (("report", "{}", "--grid", "world"), "not one of mesh, slot, shared"),
        (("report", "{}", "--max-position-error", "0.5"), "needs a unit"),
        (("report", "{}", "--object", "Nothing"), 'no object named "Nothing"'),
        (("report", "{}", "--box", "-1,-1,-1,1,1,1"), "does not fit in the box"),
        (("render", "{}", "-o", "out.jpg"), "must end in .png"),
        (("simulate", "{}", "--crowd", "5"), "armature"),
        (("simulate", "{0}", "--groups-csv", "{0}"), "is that of an asset"),
        (("report", "--html", "other.BLEND", "{}"), "is that of an asset"),
        (("batch", "--csv", "{0}", "{0}"), "is that of an asset"),
        (("report", "{0}", "--baseline", "{0}.json", "--csv", "{0}.json"), "is the baseline"),
        (("report", "{0}", "--csv", "{0}.out", "--html", "{0}.out"), "is another output"),
        (("batch", "{}", "--export", "glb", "--axes", "y-up"), "--axes applies only to exporting a .vpack file"),
    ],
)
def test_bad_usage_is_one_line(rocks, arguments, cause):
    assert_refused(vertpack_here(*(argument.format(rocks) for argument in arguments)), cause)


@pytest.mark.parametrize("suffix", [".blend", ".glb", ".fbx", ".obj", ".stl", ".ply", ".txt"])
def test_a_foreign_file_is_one_line(tmp_path, suffix):
    (path := tmp_path / f"foreign{suffix}").write_bytes(b"\x89PNG\r\n" + bytes(range(256)) * 8)
    with pytest.raises(api.InputError, match=rf"^.*foreign\{suffix}: .*\Z"):
        api.open_file(path)


def truncated(name, folder):
    content = sample_asset(name).read_bytes()
    (path := folder / sample_asset(name).name).write_bytes(content[: len(content) // 2])
    return path


@pytest.mark.parametrize("name", ["blend/10_custom_normals.blend", "static/namaqualand_boulder_02_4k.fbx"])
def test_a_truncated_file_is_one_line(tmp_path, name):
    with pytest.raises(api.InputError, match=r"^.*: Blender cannot read it: .*\Z"):
        api.open_file(truncated(name, tmp_path))


def test_the_importers_own_complaints_are_held_back(tmp_path):
    assert_refused(vertpack("report", truncated("rigged/Fox.glb", tmp_path)), "Fox.glb")


@pytest.mark.once
def test_an_unwritable_destination(rocks, gpu_context):
    assert_refused(vertpack_here("render", rocks, "-o", rocks / "out.png", "--size", "64x64"), "cannot be written")


@pytest.mark.once
def test_no_gpu_is_one_line_not_a_crash(rocks, tmp_path, monkeypatch):
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", str(tmp_path / "none.json"))
    monkeypatch.delenv("DISPLAY", raising=False)
    assert_refused(vertpack("render", rocks, "-o", tmp_path / "out.png"), "drawing needs a GPU")
