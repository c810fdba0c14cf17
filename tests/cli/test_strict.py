"""A build with part of its input missing, and what every command says of its settings file."""

import json

import bpy
import pytest
from batches import TRIANGLE, put, save_blend, save_room
from builders import add_cube
from rigs import limb
from support import vertpack_here

pytestmark = pytest.mark.once


def saved(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "a.blend"), copy=True)
    return folder / "a.blend"


def without_its_library(folder):
    room = save_room(folder / "a.blend", kit := folder / "kit.blend")
    kit.unlink()
    return room


def without_its_alembic_cache(folder):
    add_cube()
    bpy.ops.wm.alembic_export(filepath=str(cache := folder / "a.abc"), as_background_job=False, end=1)
    bpy.ops.wm.alembic_import(filepath=str(cache), as_background_job=False, always_add_cache_reader=True)
    cache.unlink()
    return saved(folder)


def driven_by_python(folder):
    limb(bend=0)[0].pose.bones["upper"].driver_add("rotation_euler", 0).driver.expression = "len(bpy.data.objects)"
    return saved(folder)


def cut_short(folder):
    return put(folder / "a.obj", TRIANGLE + "f 1 2")


def zero_filled(folder):
    bpy.ops.mesh.primitive_monkey_add()
    bpy.ops.export_scene.gltf(filepath=str(path := folder / "a.glb"))
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) * 3 // 4].ljust(len(whole), b"\0"))
    return path


def empty(folder):
    return save_blend(folder / "a.blend", cubes=0)


@pytest.mark.parametrize(
    "build", [without_its_library, without_its_alembic_cache, driven_by_python, cut_short, zero_filled, empty]
)
def test_an_incomplete_input_fails_a_strict_build_and_replaces_nothing(tmp_path, build):
    file = build(tmp_path)
    for command in ("report", "simulate"):
        lenient, strict = vertpack_here(command, file, "--json"), vertpack_here(command, file, "--strict")
        assert (lenient.returncode, json.loads(lenient.stdout)["verdict"]) == (0, "incomplete")
        assert (strict.returncode, strict.stdout.startswith("Incomplete")) == (2, True)
    for name in ("earlier.vpack", "earlier.glb"):
        earlier = put(tmp_path / "out" / name, "whole")
        for flags in ([], ["--strict"]):
            refused = vertpack_here("export", file, "-o", earlier, *flags)
            assert (refused.returncode, refused.stdout, earlier.read_text()) == (2, "", "whole")
            assert "nothing" in refused.stderr
    assert len(list((tmp_path / "out").iterdir())) == 2
    bpy.ops.wm.read_homefile(use_empty=True)  # with a Python driver open, bpy 4.5 never exits


@pytest.mark.parametrize(
    "command", [["report"], ["simulate"], ["export", "-o", "a.vpack"], ["render", "-o", "a.png", "--size", "16x16"]]
)
def test_each_command_says_which_settings_file_it_read(tmp_path, monkeypatch, gpu_context, command):
    monkeypatch.chdir(tmp_path)
    file = put(tmp_path / "props" / "a.obj")

    def said(*flags):
        text, document = (vertpack_here(*command, file, *flags, *more).stdout for more in ([], ["--json"]))
        return text.splitlines()[-1], json.loads(document)["settings_file"]

    assert said() == ("No settings file was read", None)
    nearest, named = put(tmp_path / "vertpack.toml", ""), put(tmp_path / "other.toml", "")
    assert said() == (f"Settings were read from {nearest}", str(nearest))
    assert said("--settings", "other.toml") == ("Settings were read from other.toml", str(named))


@pytest.mark.parametrize("name", ["VertPack.toml", "vertpack.toml.txt", "vertpack.txt", ".vertpack.toml"])
def test_a_settings_file_that_is_nearly_named_so_gets_a_warning(tmp_path, name):
    file, misnamed = put(tmp_path / "props" / "a.obj"), put(tmp_path / "props" / name, "max-bytes = 0")
    put(tmp_path / "vertpack.toml", "")
    put(tmp_path / "props" / "vertpack.report.txt", "")

    def warned(*flags):
        warnings = json.loads(vertpack_here("report", file, "--json", *flags).stdout)["warnings"]
        return [warning["message"] for warning in warnings if warning["code"] == "settings-file-misnamed"]

    if not misnamed.with_name("vertpack.toml").exists():  # as it would where case does not matter
        assert warned() == [f'"{misnamed}" is not read: name it exactly vertpack.toml']
    assert warned("--settings", misnamed) == []
