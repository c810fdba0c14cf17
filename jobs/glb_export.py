"""Exporting a .glb, which is played back and compared with Blender's scene before it is written."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..analysis.checks.check import Errors
from ..analysis.checks.morph import MORPH
from ..analysis.checks.posed import POSED
from ..analysis.checks.position import POSITION
from ..analysis.measuring import MeasuredPart
from ..analysis.report import analyze_stage, summed_up
from ..analysis.settings import Settings
from ..encoding.formats import FORMATS
from ..encoding.indexed.gltf import GLTF
from ..encoding.options import PackOptions
from ..files import output
from ..files.gltf.assembly import Assembly
from ..files.gltf.container import Glb
from ..files.gltf.motion.player import Player
from ..files.gltf.motion.proof import Proof
from ..files.gltf.result import GltfResult, Playback
from ..model.hierarchy import armature_clips
from ..model.job import Job, Progress
from ..model.messages import Notice
from ..scene.gltf.left_out import left_out_of_clips
from ..scene.gltf.wardrobe import read_wardrobe
from ..scene.hierarchy.reading import read_hierarchy, showing
from .session import Session, require_complete, require_exportable


def export_glb_job(scene: Any, settings: Settings, path: Path, names: Collection[str] | None) -> Job[GltfResult]:
    """The objects with these `names`, or all that are visible. The file appears in the last step, or not at all."""
    usable, session = settings.updated(format=GLTF.name, generated_levels=0), Session()
    stage = yield from session.read(scene, usable, names)
    require_exportable(stage, settings, "export")
    yield Progress("Playing clips", 0, 1)
    hierarchy = read_hierarchy(scene, stage, names, settings.clips.wanted)
    stage = replace((yield from session.posed(scene, stage)), clips=armature_clips(hierarchy))
    analysis = yield from analyze_stage(stage, usable, session.packer)

    yield Progress("Exporting materials", 0, 1)
    wardrobe, of_materials = read_wardrobe(scene, stage.parts)
    of_motion = list(left_out_of_clips(scene, stage.parts, hierarchy, settings.clips.animations))
    warnings = analysis.report.warned(*of_motion, *of_materials, *_not_used(settings)).warnings
    require_complete(warnings, settings)

    yield Progress("Putting the file together", 0, 1)
    assembly = Assembly(hierarchy, [part.packed for part in analysis.parts], wardrobe, settings.pack.compress)
    thinner = assembly.thinner(_room_for_clips_m(analysis.parts)) if usable.fits and hierarchy.clips else None
    for done, clip in enumerate(hierarchy.clips):
        yield Progress("Storing clips", done, len(hierarchy.clips))
        assembly.add_clip(clip, thinner)
    glb, sizes = assembly.finish()
    content = glb.content()

    yield Progress("Playing the file back", 0, 1)
    proof = Proof(Player(Glb.parse(content, *glb.buffers[1:])), hierarchy, assembly.written)
    proof.at_rest()
    with showing(scene, hierarchy, names) as show:
        for clip in hierarchy.clips:
            proof.in_clip(clip, show)
    parts = [
        _proved(part, proof.errors[each], each in proof.moved)
        for part, each in zip(analysis.parts, assembly.written, strict=True)
    ]
    report = yield from summed_up(parts, stage, usable, warnings)

    yield Progress("Writing", 0, 1)
    output.write(path, content)
    worst, errors = max(proof.errors.items(), key=lambda item: item[1].figure)
    frames = sum(len(clip.frames) for clip in hierarchy.clips)
    return GltfResult(
        verdict=report.verdict,
        verdict_message=report.verdict_message,
        file_bytes=len(content),
        file_bytes_by_content=output.ContentBytes(**sizes | {"other": len(content) - sum(sizes.values())}),
        objects=tuple(replace(figures, format="glb") for figures in report.objects),
        totals=report.totals,
        materials=len(glb.json.get("materials", ())),
        animations=tuple(clip["name"] for clip in glb.json.get("animations", ())),
        playback=Playback(
            max_distance_m=errors.figure,
            object=worst.packed.part.object,
            clip=errors.clip,
            frame=errors.frame,
            frames=frames,
        ),
        problems=report.problems,
        over_budget=report.over_budget,
        # The export says more about a missing image: that its texture is left out.
        warnings=tuple(notice for notice in report.warnings if notice.code != "missing-image"),
    )


def _room_for_clips_m(parts: Sequence[MeasuredPart]) -> float:
    """What the vertices' own errors leave of the posed limit. Where they are over it anyway, its usual share."""
    rooms = []
    for part in parts:
        if part.packed.part.moves or part.packed.part.animated_keys:
            limit = part.settings.limit(POSED) or 0
            used = max(part.errors[check].figure for check in (POSITION, MORPH, POSED) if check in part.errors)
            rooms.append(limit - used if used < limit else limit * GLTF.clips_share)
    return min(rooms, default=0)


def _proved(part: MeasuredPart, played: Errors, moves: bool) -> MeasuredPart:
    """What was found in playing the file is its posed error. What never moves has none, unless it is misplaced."""
    known = part.errors.get(POSED)
    if known:
        played = replace(
            played if played.figure > known.figure else known,
            values=np.maximum(played.values, known.values),
            partly=known.partly,
        )
    elif not moves and played.figure <= part.errors[POSITION].figure + (part.settings.limit(POSED) or 0):
        return part
    return replace(part, findings={**part.findings, POSED: played})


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
