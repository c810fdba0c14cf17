"""Packed files, out and in. The suffix of a path chooses the kind of file."""

import os
from collections.abc import Collection
from typing import Any

import bpy
from bpy.types import Scene

from ..analysis.settings import GltfOptions, Settings
from ..files.vpack import layout
from ..files.vpack.contents import unpack
from ..files.vpack.reader import read_vpack
from ..jobs.exporting import export_job, file_kind, import_job
from ..model.job import OnProgress, run
from ..model.messages import InputError
from ..model.options.export import VpackOptions
from ..reports.gltf_result import GltfResult
from ..reports.listing import VpackResult
from ..scene import files
from ..scene.settings.saved import saved_settings
from ..scene.write.unpacking import add_unpacked, adopt

_Path = str | os.PathLike[str]


def export(
    path: _Path,
    scene: Scene | None = None,
    settings: Settings | None = None,
    *,
    options: VpackOptions | GltfOptions | None = None,
    objects: Collection[str] | None = None,
    on_progress: OnProgress | None = None,
) -> VpackResult | GltfResult:
    """Write the visible objects, or those named, as .vpack or quantized .glb. It is written even if over budget.

    `options` take the place of those in the settings.
    """
    scene, path = scene or bpy.context.scene, files.user_path(path)
    settings, group = settings or saved_settings(scene), {".vpack": VpackOptions, ".glb": GltfOptions}[file_kind(path)]
    if options and not isinstance(options, group):
        raise InputError(f"{path}: this kind of file takes {group.__name__}, not {type(options).__name__}")
    given = {name: value for name, value in vars(options).items() if value is not None} if options else {}
    settings = settings.updated(**given)
    return run(export_job(scene, settings, path, objects), on_progress)


def import_file(path: _Path, scene: Scene | None = None, *, on_progress: OnProgress | None = None) -> Any:
    """Add a .vpack file's objects to the scene, in a new collection, which is returned."""
    return run(import_job(scene or bpy.context.scene, files.user_path(path)), on_progress)


def open_file(path: _Path, *, run_scripts: bool = False) -> Scene:
    """Open a .blend, or import any other supported file into an empty scene. Replaces whatever is open."""
    path = files.user_path(path)
    if path.suffix.lower() != layout.SUFFIX:
        return files.open_file(path, run_scripts)
    unpacked = unpack(read_vpack(path))  # a bad file must not cost what is open
    scene = files.start_empty()
    adopt(scene, unpacked)
    run(add_unpacked(scene, path.stem, unpacked))
    return scene
