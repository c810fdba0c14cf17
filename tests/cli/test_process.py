"""The command ends, and says why, whatever its file and its streams are like."""

import json
import os
import subprocess
import sys
from pathlib import Path

import bpy
import pytest
from batches import batch, put
from builders import add_cube
from support import command_line, vertpack_here

LEFT_BEHIND = """
import atexit, sys, threading, bpy
never = threading.Event()
threading.Thread(target=never.wait).start()
atexit.register(never.wait)
bpy.app.handlers.frame_change_post.append(bpy.app.handlers.persistent(lambda *_: None))
sys.stdout.close()
"""


def test_it_ends_whatever_the_file_has_left_in_python(tmp_path):
    add_cube().driver_add("location", 0).driver.expression = "frame**2 * 0.001"
    text = bpy.data.texts.new("startup.py")
    text.write(LEFT_BEHIND)
    text.use_module = True
    bpy.ops.wm.save_as_mainfile(filepath=str(file := tmp_path / "a.blend"), copy=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    (temporary := tmp_path / "temporary").mkdir()
    env = {**os.environ, "TMPDIR": str(temporary)}
    result = subprocess.run(
        command_line("report", file, "--json", "--run-scripts"), capture_output=True, timeout=600, env=env
    )
    assert (result.returncode, json.loads(result.stdout)["totals"]["triangles"]) == (0, 12)
    assert list(temporary.iterdir()) == []


@pytest.mark.once
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no device that is always full")
@pytest.mark.parametrize("arguments", [("decoders", "-o", "kit", "--json"), ("--help",)])
def test_a_full_disk_is_one_line(tmp_path, arguments):
    with Path("/dev/full").open("wb") as full:
        result = subprocess.run(command_line(*arguments), stdout=full, stderr=subprocess.PIPE, text=True, cwd=tmp_path)
        assert subprocess.run(command_line(*arguments), stdout=full, stderr=full, cwd=tmp_path).returncode == 2
    assert result.returncode == 2
    assert result.stderr == "vertpack: standard output cannot be written: No space left on device\n"


@pytest.mark.once
def test_piped_output_is_utf8_whatever_the_code_page(tmp_path):
    env = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    code = "from vertpack.cli import main; main(['inspect', '--\\u00e9\\u77f3', 'a'])"
    assert "--é石" in subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, env=env).stderr.decode()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a file's name be any bytes")
class TestANameThatIsNotUtf8:
    NAME = os.fsdecode(b"caf\xe9")

    @pytest.mark.parametrize("suffix", [".obj", ".glb", ".fbx", ".blend"])
    def test_every_command(self, tmp_path, suffix):
        add_cube()
        writers = {".obj": bpy.ops.wm.obj_export, ".glb": bpy.ops.export_scene.gltf, ".fbx": bpy.ops.export_scene.fbx}
        writers.get(suffix, bpy.ops.wm.save_as_mainfile)(filepath=str(tmp_path / f"a{suffix}"))
        (folder := tmp_path / self.NAME).mkdir()
        file = (tmp_path / f"a{suffix}").rename(folder / f"{self.NAME}{suffix}")
        for command, *flags in (
            ("report", "--csv", f"{file}.csv"),
            ("simulate", "--html", f"{file}.html"),
            ("export", "-o", f"{file}.vpack"),
            ("export", "-o", f"{file}.glb"),
        ):
            result = vertpack_here(command, file, *flags)
            assert (result.returncode, Path(flags[1]).exists()) == (0, True), result.stderr

    @pytest.mark.once
    def test_a_batch(self, tmp_path):
        put(tmp_path / "in" / f"{self.NAME}.obj")  # which has no object's name, so Blender takes the file's
        status, entries = batch(
            tmp_path / "in", "-o", tmp_path / "out", "--csv", tmp_path / "a.csv", "--export", "vpack"
        )
        assert (status, entries[f"{self.NAME}.obj"]["totals"]["triangles"]) == (0, 1), entries
        assert "caf\\udce9.obj,done" in (tmp_path / "a.csv").read_text("utf-8-sig")
