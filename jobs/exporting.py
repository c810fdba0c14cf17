"""Packed files, out and in. The suffix of a path chooses the kind of file."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from ..analysis.settings import Settings
from ..files.vpack.contents import unpack
from ..files.vpack.reader import read_vpack
from ..model.job import Job
from ..model.messages import InputError
from ..reports.gltf_result import GltfResult
from ..reports.listing import VpackResult
from ..scene.write.editing import leave_edit_mode
from ..scene.write.unpacking import add_unpacked
from .glb_export import export_glb_job
from .vpack_export import export_vpack_job

_JOBS: dict[str, Callable[..., Job[Any]]] = {".vpack": export_vpack_job, ".glb": export_glb_job}


def export_job(
    scene: Any, settings: Settings, path: Path, names: Collection[str] | None
) -> Job[VpackResult | GltfResult]:
    return (yield from _JOBS[file_kind(path)](scene, settings, path, names))


def file_kind(path: Path) -> str:
    if path.suffix.lower() not in _JOBS:
        raise InputError(f"{path}: the name must end in {' or '.join(_JOBS)}")
    return path.suffix.lower()


def import_job(scene: Any, path: Path) -> Job[Any]:
    unpacked = unpack(read_vpack(path))
    leave_edit_mode()
    return (yield from add_unpacked(scene, path.stem, unpacked))
