"""Reading a file that any tool made, and judging it against the scene."""

import pickle
import subprocess
import tempfile
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..analysis.settings import Settings
from ..analysis.shipped import from_asset
from ..analysis.shipped.judging import ShippedFile, judge_shipped
from ..analysis.verify import Analysis
from ..files.vpack import drawing as from_vpack
from ..files.vpack import layout
from ..files.vpack.reader import read_vpack
from ..gltf.packing import GLTF
from ..gltf.reading.drawing import DRACO, read_drawing
from ..gltf.reading.files import extensions_used
from ..model.asset import Asset
from ..model.cache import Cache
from ..model.drawing import Drawing
from ..model.job import Job, Progress
from ..model.messages import InputError
from ..model.program import vertpack_command
from ..scene.files import require_readable
from ..scene.inputs import gltf_side_files
from ..scene.read.color_ranges import with_color_ranges
from .session import Session

_DAMAGED = ("damaged-file", "missing-file", "missing-library")


def shipped_job(scene: Any, path: Path, settings: Settings, names: Collection[str] | None = None) -> Job[Analysis]:
    file, session = (yield from read_shipped(path)), Session()
    asset = yield from session.read_meshes(scene, settings, names)
    return (yield from judge_read(session, scene, asset, file, settings, names))


def judge_read(
    session: Session, scene: Any, meshes: Asset, file: ShippedFile, settings: Settings, names: Collection[str] | None
) -> Job[Analysis]:
    """For `meshes` that the session has just read."""
    asset = yield from session.read_clips(scene, meshes, settings, names)
    analysis = yield from judge_shipped(with_color_ranges(asset), file, settings, whole_scene=names is None)
    session.sweep()
    return analysis


def read_shipped(path: Path) -> Job[ShippedFile]:
    """It changes nothing that is open in Blender."""
    yield Progress(f"Reading {path.name}", 0, 1)
    if (suffix := path.suffix.lower()) == layout.SUFFIX:
        return ShippedFile(path.name, layout.SUFFIX, from_vpack.drawing_of(read_vpack(path)), path.stat().st_size)
    require_readable(path)
    if suffix not in (".glb", ".gltf"):
        return ShippedFile(path.name, layout.SUFFIX, (yield from _imported(path)), path.stat().st_size)
    drawing = (yield from _imported(path)) if DRACO in extensions_used(path) else read_drawing(path)
    yield Progress(f"Reading {path.name}", 1, 1)
    files = {path, *(path.parent / name for name in gltf_side_files(path))}
    return ShippedFile(path.name, GLTF.file, drawing, sum(own.stat().st_size for own in files if own.is_file()))


def save_asset(scene: Any, path: Path) -> Job[None]:
    """What the process that `_imported` starts does."""
    session, settings = Session(), Settings()
    asset = yield from session.read_meshes(scene, settings, None)
    asset = yield from session.read_clips(scene, asset, settings, None, checked=False)
    path.write_bytes(pickle.dumps(replace(asset, cache=Cache())))


def _imported(path: Path) -> Job[Drawing]:
    """By another Blender. In this one its objects and actions would mix with the user's."""
    with tempfile.TemporaryDirectory(prefix="vertpack-") as folder:
        saved, log = Path(folder, "asset"), Path(folder, "log")
        command = [*vertpack_command(), "report", f"--save-asset={saved}", "--", str(path.absolute())]
        with (
            log.open("wb") as lines,
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=lines, stderr=lines) as process,
        ):
            try:
                while process.poll() is None:
                    yield Progress(f"Importing {path.name}", 0, 1)
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.05)
            finally:
                process.kill()
        if process.returncode or not saved.exists():
            said = [line for line in log.read_text("utf-8", "replace").splitlines() if line.startswith("vertpack: ")]
            raise InputError(said[-1].removeprefix("vertpack: ") if said else f"{path}: Blender could not import it")
        asset: Asset = pickle.loads(saved.read_bytes())
    if damage := next((notice for notice in asset.notices if notice.code in _DAMAGED), None):
        raise InputError(f"{path}: {damage.message}")
    drawing = from_asset.drawing_of(asset)
    # The tangents are Blender's own work, not the file's.
    return replace(drawing, meshes=[replace(own, mesh=replace(own.mesh, tangents=None)) for own in drawing.meshes])
