"""The GPU benchmark, small, in a process of its own: Blender may hold this one's GL context."""

import re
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
    for folder in ("benchmarks", "encoding", "model", "sdk/shaders"):
        shutil.copytree(ROOT / folder, tmp_path / "copied" / folder)
    return tmp_path / "copied"


def benchmark(checkout):
    command = [sys.executable, "-c", WITHOUT_BLENDER, "--side", "48", "--copies", "2", "--runs", "1"]
    return subprocess.run(command, cwd=checkout.parent, capture_output=True, text=True, timeout=300)


def test_it_checks_and_times_without_blender(checkout):
    done = benchmark(checkout)
    assert done.returncode == 0, done.stderr
    assert "The decoders match numpy.\n18,432 triangles" in done.stdout
    assert len(re.findall(r" ms \| \d+\.\d\d \|$", done.stdout, re.MULTILINE)) == 4 + 4
    assert re.search(r"^\| `dense` \| 144 \|.* billion", done.stdout, re.MULTILINE)


@pytest.mark.parametrize(
    ("shader", "right", "wrong", "named"),
    [
        ("decode_vertex20", "== 0u ? 1.0 : -1.0", "== 0u ? 1.0 : 1.0", "vertex20 tangents"),
        ("decode_cluster", "(31u - shift)", "(30u - shift)", "cluster positions"),
    ],
)
def test_a_fault_in_a_shipped_decoder_stops_it(checkout, shader, right, wrong, named):
    path = checkout / "sdk" / "shaders" / f"{shader}.glsl"
    path.write_text(path.read_text().replace(right, wrong))
    done = benchmark(checkout)
    assert done.returncode == 1
    assert f"Mismatch in {named}" in done.stderr
    assert " ms" not in done.stdout
