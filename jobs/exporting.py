"""Packed files, out and in. The suffix of a path chooses the kind of file."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..analysis.budgets import Budgets
from ..analysis.plan import Packer
from ..analysis.search import pack_asset
from ..analysis.settings import Settings
from ..analysis.verdict import incomplete
from ..analysis.verify import as_in_file, verify
from ..files.vpack.contents import unpack
from ..files.vpack.reader import read_vpack
from ..gltf.packing import GLTF
from ..model.cache import Cache
from ..model.job import Job
from ..model.messages import INCOMPLETE, MISSING_INPUT, IncompleteError, InputError, Notice
from ..reports.gltf_result import GltfResult
from ..reports.listing import VpackResult
from ..scene.read.physics import read_physics
from ..scene.write.editing import leave_edit_mode
from ..scene.write.unpacking import add_unpacked
from ..targets.formats import FORMATS
from .glb_export import unused_in_a_glb, write_glb_job
from .secondlife_export import further_files, stale_notices
from .session import Session
from .vpack_export import vpack_sizes, write_unchecked_vpack_job, write_vpack_job

_WRITERS: dict[str, Callable[..., Job[Any]]] = {".vpack": write_vpack_job, ".glb": write_glb_job}


def export_job(
    scene: Any, settings: Settings, path: Path, names: Collection[str] | None, cache: Cache | None = None
) -> Job[VpackResult | GltfResult]:
    """The objects with these `names`, or all that are visible. The file appears in the last step, or not at all.

    The `cache` of an earlier analysis spares the work on its images.
    """
    file, session = file_kind(path), Session(cache)
    in_file = settings.for_file(file)
    for own in (FORMATS[name] for name in sorted(in_file.formats)):
        if file == ".vpack" and own.file != file:
            raise InputError(f"{path}: the {own.name} format goes into a {own.file} file; choose another format")
    asset = yield from session.read_meshes(scene, in_file, names)
    _require_complete(as_in_file(asset, in_file, file).notices, settings)
    if not asset.parts:  # often because a library is missing, so that is named
        cause = f". {verdict.message}" if (verdict := incomplete(asset.notices)) else ""
        raise InputError(f"there is nothing to export: no visible object has faces{cause}")

    checked = file != ".vpack" or _asks_for_checks(in_file)
    asset = yield from session.read_rest(scene, asset, in_file, names, checked=checked)
    if not checked:
        packing = yield from pack_asset(asset, in_file, Packer(by_content=False))
        return (yield from write_unchecked_vpack_job(path, asset, settings, packing))
    if file == GLTF.file:
        asset = replace(asset, notices=(*asset.notices, *unused_in_a_glb(asset, settings)))
    sizer = None if in_file.budgets.max_file_bytes is None else vpack_sizes  # otherwise writing it tells its size
    analysis = yield from verify(asset, settings, session.packer, file=file, vpack_sizer=sizer)
    _require_complete(analysis.report.warnings, settings)
    if file == GLTF.file and settings.pack.target.is_second_life:
        further = yield from further_files(path, analysis, read_physics(scene, asset.parts))
        analysis = replace(analysis, report=analysis.report.warned(*stale_notices(path, further)))
        return (yield from write_glb_job(path, analysis, further))
    return (yield from _WRITERS[file](path, analysis))


def file_kind(path: Path) -> str:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: the name must end in {' or '.join(_WRITERS)}")
    return path.suffix.lower()


def _asks_for_checks(settings: Settings) -> bool:
    return settings.searches or settings.verdict.strict or any(own.budgets != Budgets() for own in settings.variants)


def _require_complete(notices: Iterable[Notice], settings: Settings) -> None:
    verdict = incomplete(notices, INCOMPLETE if settings.verdict.strict else MISSING_INPUT)
    if verdict and not settings.verdict.allow_incomplete:
        raise IncompleteError(verdict.message)


def import_job(scene: Any, path: Path) -> Job[Any]:
    unpacked = unpack(read_vpack(path))
    leave_edit_mode()
    return (yield from add_unpacked(scene, path.stem, unpacked))
