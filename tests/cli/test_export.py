import json
import os
import subprocess
import sys

import pytest
from support import sample_asset, vertpack, vertpack_here
from vpacks import GOLDEN


@pytest.mark.once
def test_export_repeats_byte_for_byte_and_fails_over_budget(tmp_path):
    first, second = tmp_path / "à b" / "FOX.VPACK", tmp_path / "second.vpack"
    flags = ("--format", "cluster", "--dxr2", "--axes", "y-up", "--json")
    done = vertpack("export", sample_asset("rigged/Fox.glb"), "-o", first, *flags)
    over = vertpack("export", sample_asset("rigged/Fox.glb"), "-o", second, *flags, "--max-bytes", "1kB")
    assert (done.returncode, over.returncode) == (0, 1), done.stderr
    result = json.loads(done.stdout)
    assert (result["files"], result["file_bytes"]) == ([str(first)], first.stat().st_size)
    assert result["totals"]["triangles"] == 576
    assert result["totals"]["dxr2_bytes"] > 0
    assert "max_bytes" in over.stdout
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.once
@pytest.mark.parametrize(
    ("source", "flags", "cause"),
    [
        ("blend/38_pointcloud_GN.blend", ["-o", "a.vpack"], "nothing to export"),
        ("rigged/Fox.glb", ["-o", "a.obj"], "must end in .vpack or .glb"),
        ("rigged/Fox.glb", ["-o", "a.glb", "--axes", "y-up"], "--axes applies only"),
    ],
)
def test_export_refuses_in_one_line(tmp_path, monkeypatch, source, flags, cause):
    monkeypatch.chdir(tmp_path)
    done = vertpack_here("export", sample_asset(source), *flags)
    assert (done.returncode, done.stderr.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])
    assert cause in done.stderr


@pytest.mark.once
def test_report_and_render_take_a_vpack(tmp_path, gpu_context):
    assert json.loads(vertpack_here("report", GOLDEN, "--json").stdout)["totals"]["triangles"] == 112
    assert vertpack_here("render", GOLDEN, "-o", tmp_path / "a.png").returncode == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.once
def test_inspect_needs_no_blender(tmp_path):
    def inspect(*arguments):
        program = "import sys; sys.modules['bpy'] = None; from vertpack.cli import console; console()"
        command = [sys.executable, "-P", "-c", program, "inspect", *map(os.fspath, arguments)]
        return subprocess.run(command, capture_output=True, text=True)

    assert "112 triangles in 5 instances" in inspect(GOLDEN).stdout
    listing = json.loads(inspect(GOLDEN, "--json").stdout)
    assert [obj["name"] for obj in listing["objects"]] == ["Sheet", "Wide", "Narrow", "Clustered"]
    (tmp_path / "cut.vpack").write_bytes(GOLDEN.read_bytes()[:3000])
    for name, cause in (("cut.vpack", "cut short: it has 3,000 of"), ("missing.vpack", "cannot be read")):
        refused = inspect(tmp_path / name)
        assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (2, "", 1)
        assert cause in refused.stderr
