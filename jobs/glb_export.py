"""Exporting a quantized .glb."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..analysis.report import analyze_stage
from ..analysis.settings import Settings
from ..encoding.formats import FORMATS
from ..encoding.indexed.gltf import GLTF
from ..encoding.options import PackOptions
from ..files import output
from ..files.gltf.assembly import assemble
from ..files.gltf.result import GltfResult
from ..model.job import Job, Progress
from ..model.messages import Notice
from ..scene.animate.clips import require_short_actions
from ..scene.gltf.outline import read_outline
from .session import Session, require_complete, require_exportable


def export_glb_job(scene: Any, settings: Settings, path: Path, names: Collection[str] | None) -> Job[GltfResult]:
    """The objects with these `names`, or all that are visible. The file appears in the last step, or not at all."""
    usable, session = settings.updated(format=GLTF.name, generated_levels=0), Session()
    stage = yield from session.read(scene, usable, names)
    require_exportable(stage, settings, "export")
    if settings.glb.animations:
        require_short_actions()
    stage = yield from session.animated(scene, stage)
    analysis = yield from analyze_stage(stage, usable, session.packer)
    yield Progress("Exporting materials and clips", 0, 1)
    outline = read_outline(scene, [part.packed for part in analysis.parts], names, settings.glb.animations)
    report = analysis.report.warned(*outline.notices, *_not_used(settings))
    require_complete(report.warnings, settings)
    yield Progress("Writing", 0, 1)
    glb = assemble(outline)
    content = glb.content()
    output.write(path, content)
    return GltfResult(
        verdict=report.verdict,
        verdict_message=report.verdict_message,
        file_bytes=len(content),
        objects=tuple(replace(figures, format="glb") for figures in report.objects),
        totals=report.totals,
        materials=len(glb.json.get("materials", ())),
        animations=tuple(clip["name"] for clip in glb.json["animations"]),
        problems=report.problems,
        over_budget=report.over_budget,
        # The outline says more about a missing image: that its texture is left out.
        warnings=tuple(notice for notice in report.warnings if notice.code != "missing-image"),
    )


def _not_used(settings: Settings) -> Iterator[Notice]:
    for chosen in settings.variants:
        keys = ["format"] * (chosen.pack.format != PackOptions.format and FORMATS[chosen.pack.format].file != GLTF.file)
        keys += [
            option.key
            for option in PackOptions.declared()
            if getattr(settings.pack, option.name) != option.default and not option.has_effect([GLTF.name], "")
        ]
        keys += ["generated-levels"] * bool(chosen.memory.generated_levels)
        if keys:
            yield Notice("settings-not-used", None, f"these settings do not apply to a .glb: {', '.join(keys)}")
