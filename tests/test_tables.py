"""A format, a check and a transform from outside, in `toys.py`, reach every output through the tables alone."""

import csv
import json
import subprocess
import sys

import bpy
import numpy as np
import pytest
from builders import add_camera, add_sheet
from support import ROOT

from vertpack import api
from vertpack.gpu_draw import colors

pytestmark = pytest.mark.once


def toys(*arguments, packed_as="terraces"):
    command = [sys.executable, "-P", ROOT / "tests" / "toys.py", *map(str, arguments), "--format", packed_as]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture
def ramp(tmp_path):
    """Its right edge is 0.75 m up, and so sags by that much."""
    add_sheet("Ramp", [-2, 2], [-2, 2], lambda x, y: 0.75 * (x > 0))
    add_camera((0, 0, 10), type="ORTHO", ortho_scale=4)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "ramp.blend"))
    return tmp_path / "ramp.blend"


def test_they_are_in_the_report_the_budgets_and_the_json(ramp, tmp_path):
    page, sheet = tmp_path / "a.html", tmp_path / "a.csv"
    done = toys("report", ramp, "--max-sag", "0.5m", "--json", "--csv", sheet, "--html", page)
    report = json.loads(done.stdout)
    [ramp_figures], [excess] = report["objects"], report["over_budget"]
    assert (ramp_figures["format"], ramp_figures["packed_bytes"]) == ("terraces", 4 * 16 + 6 * 2)
    assert report["totals"]["max_sag_m"] == report["totals"]["errors"]["sag_m"]["max"] == 0.75
    assert (done.returncode, excess["budget"], excess["limit"]) == (1, "max_sag_m", 0.5)
    assert report["verdict_message"].startswith("Ramp: sags by 750 mm")
    assert next(csv.DictReader(sheet.read_text(encoding="utf-8-sig").splitlines()))["max_sag_m"] == "0.75"
    assert "<button>Sag</button>" in page.read_text()

    (tmp_path / "vertpack.toml").write_text('[objects.Ramp]\nmax-sag = "1m"')
    done = toys("report", ramp)
    assert (done.returncode, any(line.split()[:3] == ["Sag", "750", "mm"] for line in done.stdout.splitlines())) == (
        0,
        True,
    )


def test_the_check_has_a_heat_map_of_the_format(ramp, tmp_path, gpu_context):
    assert toys("render", ramp, "--mode", "sag", "--size", "400x400", "-o", tmp_path / "a.png").returncode == 0
    top_row = np.reshape(bpy.data.images.load(str(tmp_path / "a.png")).pixels, (400, 400, 4))[-1, :, :3]
    for column, stop in ((0, 0), (200, 4), (399, 8)):
        pixel, wanted = top_row[column], np.array(colors.RAMP[stop])
        assert pixel @ wanted / np.linalg.norm(pixel) / np.linalg.norm(wanted) > 0.995


@pytest.mark.parametrize(("packed_as", "file"), [("auto", "a.vpack"), ("gltf", "a.glb")])
def test_the_transform_reaches_the_file_and_is_judged_against_the_scene(tmp_path, packed_as, file):
    add_sheet("Lifted", [-2, 2], [-2, 2])
    bpy.ops.wm.save_as_mainfile(filepath=str(blend := tmp_path / "a.blend"))
    result = json.loads(toys("export", blend, "-o", tmp_path / file, "--json", packed_as=packed_as).stdout)
    assert (result["verdict"], result["problems"][0]["value"]) == ("visible", pytest.approx(1, abs=1e-3))
    [sheet] = (obj for obj in api.open_file(tmp_path / file).objects if obj.type == "MESH")
    assert [(sheet.matrix_world @ vertex.co).z for vertex in sheet.data.vertices] == pytest.approx([1] * 4, abs=1e-3)
