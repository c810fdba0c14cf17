"""From a scene to a .vpack file. The checks run only where a fit, a budget or `strict` asks for them."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..analysis.budgets import Budgets
from ..analysis.measuring import measure
from ..analysis.report import summed_up
from ..analysis.search import pack_stage
from ..analysis.settings import Settings
from ..analysis.verdict import incomplete
from ..encoding.formats import FORMATS
from ..files.vpack.writer import assemble, write_vpack
from ..model.job import Job, Progress
from ..model.messages import InputError, Notice
from ..reports.listing import VpackResult, totals_of
from .session import Session, require_complete, require_exportable


def export_vpack_job(scene: Any, settings: Settings, path: Path, names: Collection[str] | None) -> Job[VpackResult]:
    for chosen in (FORMATS[variant.pack.format] for variant in settings.variants):
        if chosen.file != ".vpack":
            raise InputError(f"{path}: the {chosen.name} format goes into a {chosen.file} file; choose another format")
    session = Session()
    stage = yield from session.read(scene, settings, names)
    require_exportable(stage, settings, "pack")
    checked = settings.fits or settings.verdict.strict or any(own.budgets != Budgets() for own in settings.variants)
    if checked:
        stage = yield from session.animated(scene, stage)
    packing = yield from pack_stage(stage, settings, session.packer)
    notices, report = [*stage.notices, *packing.notices], None
    if checked:
        parts = yield from measure(packing.parts, stage, settings, packing.measured)
        report = yield from summed_up(parts, stage, settings, packing.notices)
        notices += report.warnings
    require_complete(notices, settings)
    yield Progress("Writing", 0, 1)
    content = assemble(packing.parts, settings.vpack)
    if settings.vpack.dxr2 and not len(content["dxr2_data"]):
        notices.append(
            Notice("no-dxr2-blocks", None, "DXR2 blocks are made from clusters, and no mesh has that format")
        )
    verdict, message = (report.verdict, report.verdict_message) if report else incomplete(notices) or (None, None)
    return VpackResult(
        verdict=verdict,
        verdict_message=message,
        file_bytes=write_vpack(path, content),
        totals=totals_of(content),
        problems=report.problems if report else (),
        over_budget=report.over_budget if report else (),
        warnings=tuple(dict.fromkeys(notices)),
    )
