"""Running batches, and files that misbehave."""

import importlib
import json
import subprocess
import time
from contextlib import contextmanager

import bpy
from support import command_line, unavailable

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"


def needed(module):
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        return unavailable(f"{module} is not installed")


def put(path, text=TRIANGLE):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def save_blend(path, cubes=1, script=None):
    """With a `script` that runs when the file is opened, if scripts may run."""
    bpy.ops.wm.read_homefile(use_empty=True)
    for index in range(cubes):
        bpy.ops.mesh.primitive_cube_add(location=(3 * index, 0, 0))
    if script:
        text = bpy.data.texts.new("startup.py")
        text.write(script)
        text.use_module = True
    path.parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    return path


def save_room(path, kit):
    """With a cube of its own, and one that is linked from a new file, `kit`."""
    save_blend(kit)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_cube_add(location=(0, 5, 0))
    with bpy.data.libraries.load(str(kit), link=True) as (_, linked):
        linked.objects = ["Cube"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    path.parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    return path


def hanging_once(marker):
    """A script that leaves its process's ID and its parent's in `marker`, and hangs; but not if that exists."""
    return (
        f"import os, pathlib, time\nmarker = pathlib.Path({str(marker)!r})\nif not marker.exists():\n"
        "    marker.write_text(f'{os.getpid()} {os.getppid()}')\n    time.sleep(3600)\n"
    )


def wait_for(condition):
    deadline = time.monotonic() + 600  # only so that a failure ends
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def hung(marker, process=None):
    """The two process IDs, once `hanging_once` has left them. A batch that ends before that says why."""

    def left():
        assert not process or process.poll() is None, process.communicate()
        return marker.exists() and marker.read_text()

    return list(map(int, wait_for(left).split()))


@contextmanager
def started(*arguments):
    command = command_line("batch", "--json", *arguments)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def finished(process):
    """The exit status, and the summary's entries by name."""
    out, err = process.communicate(timeout=600)
    assert out, err
    return process.returncode, {entry["name"]: entry for entry in json.loads(out)["files"]}


def batch(*arguments):
    with started(*arguments) as process:
        return finished(process)


def redone(entries):
    return {name for name, entry in entries.items() if not entry["unchanged"]}


def statuses(entries):
    return {name: entry["status"] for name, entry in entries.items()}
