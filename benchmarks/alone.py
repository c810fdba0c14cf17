"""One job in a process of its own, so that its peak memory owes nothing to what ran before. Linux only."""

import ctypes
import json
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from .. import api
from ..jobs.session import Session
from ..model.job import run
from ..scene.files import save_copy
from .measuring import Time, timed

USUAL_BITS = api.Settings().updated(format="vertex20", keep_safe=False)  # so an export checks nothing
THREE_LEVELS = api.Settings().updated(generated_levels=3)


def export_gltf(folder: Path) -> None:
    bpy.ops.export_scene.gltf(filepath=str(folder / "peer.glb"), export_tangents=True, export_apply=True)


JOBS: dict[str, Callable[[Path], object]] = {
    "export": lambda folder: api.export(folder / "packed.vpack", settings=USUAL_BITS),
    "fit": lambda folder: api.export(folder / "fit.vpack", settings=api.Settings().updated(format="dense", fit=True)),
    "glb": lambda folder: api.export(folder / "ours.glb"),
    "fitted-glb": lambda folder: api.export(
        folder / "fit.glb", settings=api.Settings().updated(fit=True, compress=True)
    ),
    "analyze": lambda _: api.analyze(settings=USUAL_BITS),
    "lods": lambda _: run(Session().read(bpy.context.scene, THREE_LEVELS, None)),
    "simulate": lambda _: api.simulate(),
    "gltf": export_gltf,
}


def alone(folder: Path, *jobs: str) -> list[tuple[Time, int]]:
    """For each job on the open scene: its time, and the most bytes that it took beyond the loaded scene."""
    save_copy(folder / "scene.blend")
    return [recorded(__name__, folder, job) for job in jobs]


def recorded(module: str, folder: Path, *arguments: str) -> tuple[Time, int]:
    """Run a module that calls `record`. Its last argument is the folder."""
    subprocess.run([sys.executable, "-P", "-m", module, *arguments, folder], check=True)
    time, peak = json.loads((folder / "result.json").read_text())
    return Time(*time), peak


def _resident_bytes(key: str) -> int:
    match: Any = re.search(rf"{key}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return 1024 * int(match[1])


def record(case: Callable[[], object], folder: Path) -> None:
    """Leave its time and its peak memory for the process that started this one."""
    ctypes.CDLL(None).malloc_trim(0)  # or what loading has freed would be the job's for nothing
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = _resident_bytes("VmRSS")
    time = timed(case)
    (folder / "result.json").write_text(json.dumps([time, _resident_bytes("VmHWM") - before]))


def _main(job: str, folder: Path) -> None:
    api.open_file(folder / "scene.blend")
    bpy.context.evaluated_depsgraph_get()
    record(lambda: JOBS[job](folder), folder)


if __name__ == "__main__":
    _main(sys.argv[1], Path(sys.argv[2]))
