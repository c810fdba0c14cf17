"""From a scene to a .vpack file. Errors are measured only where a budget asks for them."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..analysis.budgets import Excess
from ..analysis.plan import pack_parts, packing_notices
from ..analysis.report import analyze_stage
from ..analysis.settings import Settings
from ..encoding.options import Budgets
from ..files.vpack.writer import assemble, write_vpack
from ..model.job import Job, Progress
from ..model.messages import InputError, Notice
from ..model.options.export import VpackOptions
from ..reports.listing import VpackResult, totals_of
from ..scene.animate.poses import sample_poses
from ..scene.rigs import read_bindings
from .session import Session


def export_vpack_job(
    scene: Any, settings: Settings, path: Path, options: VpackOptions, names: Collection[str] | None
) -> Job[VpackResult]:
    session = Session()
    stage = yield from session.read(scene, settings, names)
    if not stage.parts:
        raise InputError("there is nothing to pack: no visible object has faces")
    rigs = list({part.rig.object: part.rig for part in stage.parts if part.rig}.values())
    bindings = read_bindings(scene, rigs)
    parts = yield from pack_parts(stage.parts, settings, session.packer)
    notices = [*stage.notices, *packing_notices(parts)]
    if options.dxr2 and all(part.recipe.options.format != "cluster" for part in parts):
        notices.append(
            Notice("no-dxr2-blocks", None, "DXR2 blocks are made from clusters, and no mesh has that format")
        )

    excesses: tuple[Excess, ...] = ()
    budgets = {settings.budgets, *(settings.updated(**rule.values).budgets for rule in settings.rules)}
    if budgets != {Budgets()}:
        posed = any(limits.max_posed_error_m is not None for limits in budgets)
        poses = yield from sample_poses(scene, rigs if posed else [])
        report = (yield from analyze_stage(stage, poses, settings, session.packer)).report
        excesses = report.over_budget
        notices += report.warnings

    yield Progress("Writing", 0, 1)
    content = assemble(parts, bindings, options)
    return VpackResult(
        file_bytes=write_vpack(path, content),
        totals=totals_of(content),
        over_budget=excesses,
        warnings=tuple(dict.fromkeys(notices)),
    )
