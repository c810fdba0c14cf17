"""The checks of the GLSL decoders, in a process of its own: Blender may hold this one's GL context."""

import shutil
import subprocess
import sys

import pytest
from support import ROOT, unavailable

pytestmark = pytest.mark.once
WITHOUT_BLENDER = "import sys; sys.modules['bpy'] = None; from copied.benchmarks.gpu import main; main()"


@pytest.fixture
def checkout(tmp_path):
    if subprocess.run([sys.executable, "-c", "import moderngl"], capture_output=True).returncode:
        unavailable("no moderngl")
    shutil.copytree(ROOT, tmp_path / "copied", ignore=shutil.ignore_patterns(".*", "tests", "docs", "build", "dist"))
    return tmp_path / "copied"


def checked(checkout):
    command = [sys.executable, "-c", WITHOUT_BLENDER]
    return subprocess.run(command, cwd=checkout.parent, capture_output=True, text=True, timeout=300)


def test_it_finds_the_decoders_right_without_blender(checkout):
    done = checked(checkout)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("The decoders match numpy.\n")


@pytest.mark.parametrize(
    ("shader", "right", "wrong", "named"),
    [
        ("decode_vertex20", "== 0u ? 1.0 : -1.0", "== 0u ? 1.0 : 1.0", "vertex20 tangents"),
        ("decode_cluster", "(31u - shift)", "(30u - shift)", "cluster positions"),
        ("decode_dense", "(31u - shift)", "(30u - shift)", "dense positions"),
    ],
)
def test_a_fault_in_a_shipped_decoder_stops_it(checkout, shader, right, wrong, named):
    path = checkout / "sdk" / "shaders" / f"{shader}.glsl"
    path.write_text(path.read_text().replace(right, wrong))
    done = checked(checkout)
    assert done.returncode == 1
    assert f"Mismatch in {named}" in done.stderr
    assert "match" not in done.stdout
