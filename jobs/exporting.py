"""Packed files, out and in. The suffix of a path chooses the kind of file."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..analysis.settings import Settings
from ..files.vpack import layout
from ..files.vpack.contents import unpack
from ..files.vpack.reader import read_vpack
from ..model.job import Job
from ..model.messages import InputError
from ..model.options.export import GltfOptions, VpackOptions
from ..reports.listing import VpackResult
from ..scene.write.editing import leave_edit_mode
from ..scene.write.unpacking import add_unpacked
from .gltf_export import GltfResult, export_gltf_job
from .vpack_export import export_vpack_job

FileOptions = VpackOptions | GltfOptions
_OPTIONS: dict[str, type[FileOptions]] = {layout.SUFFIX: VpackOptions, ".glb": GltfOptions}


def export_job(
    scene: Any, settings: Settings, path: Path, options: FileOptions | None, names: Collection[str] | None
) -> Job[VpackResult | GltfResult]:
    group = options_for(path)
    options = options or group()
    if not isinstance(options, group):
        raise InputError(f"{path}: this kind of file takes {group.__name__}, not {type(options).__name__}")
    if isinstance(options, VpackOptions):
        return (yield from export_vpack_job(scene, settings, path, options, names))
    return (yield from export_gltf_job(scene, settings, path, options, names))


def options_for(path: Path) -> type[FileOptions]:
    if path.suffix.lower() not in _OPTIONS:
        raise InputError(f"{path}: the name must end in {' or '.join(_OPTIONS)}")
    return _OPTIONS[path.suffix.lower()]


def import_job(scene: Any, path: Path) -> Job[Any]:
    objects = unpack(read_vpack(path))
    leave_edit_mode()
    return (yield from add_unpacked(scene, path.stem, objects))
