"""Exporting a .glb, which is played back and compared with Blender's scene before it is written."""

import glob
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..analysis.checks.morph import MORPH
from ..analysis.checks.posed import POSED
from ..analysis.checks.position import POSITION
from ..analysis.measuring import MeasuredPart
from ..analysis.plan import Packer, choosing, pack, plan_requests, requests_of
from ..analysis.playback import Proof
from ..analysis.report import Analysis, analyze_asset, summed_up
from ..analysis.settings import Rule, Settings
from ..encoding.flex.engines import engine_of
from ..encoding.parts import PackedPart
from ..files import output
from ..gltf.assembly import Assembly
from ..gltf.container import Glb
from ..gltf.motion.player import Player
from ..gltf.packing import GLTF
from ..gltf.packing.precision import FLOATS
from ..gltf.written import Written
from ..model.animation.hierarchy import armature_clips, growth
from ..model.asset import Asset
from ..model.job import Job, Progress
from ..model.messages import Notice
from ..model.options.view import ALL_BITS
from ..reports.gltf_result import GltfResult, Playback
from ..scene.animation.left_out import left_out_of_clips
from ..scene.animation.reading import read_hierarchy, showing
from ..scene.gltf.material_table import read_material_table
from ..targets.options import PackOptions
from .session import Session, require_complete, require_exportable

_MOST_GROWTH = 1.5  # in a clip. A fit sees an object at its present size, and its errors grow with it


def export_glb_job(scene: Any, settings: Settings, path: Path, names: Collection[str] | None) -> Job[GltfResult]:
    """The objects with these `names`, or all that are visible. The file appears in the last step, or not at all."""
    as_gltf, session = settings.updated(format=GLTF.name, generated_levels=0), Session()
    asset = yield from session.read(scene, as_gltf, names)
    require_exportable(asset, settings, "export")
    yield Progress("Playing clips", 0, 1)
    hierarchy = read_hierarchy(scene, asset, names, settings.clips.wanted)
    asset = replace((yield from session.posed(scene, asset)), clips=armature_clips(hierarchy))
    grown = growth(hierarchy) if settings.fits else {}
    if growing := dict.fromkeys(part.object for part in asset.parts if grown.get(part.key, 1) > _MOST_GROWTH):
        as_gltf = as_gltf.with_rules(Rule(glob.escape(name), {"fit": False}) for name in growing)
        message = "is not fitted, since a clip makes it much larger than it is now"
        asset = replace(
            asset, notices=(*asset.notices, *(Notice("settings-not-used", name, message) for name in growing))
        )
    packing = (
        _for_an_engine(asset, settings, as_gltf) if engine_of(settings.pack.layout) else _quantized(asset, as_gltf)
    )
    analysis, stored = yield from packing

    yield Progress("Exporting materials", 0, 1)
    material_table, of_materials = read_material_table(scene, asset.parts)
    of_motion = left_out_of_clips(scene, asset.parts, hierarchy, settings.clips.animations)
    warnings = analysis.report.warned(*of_motion, *of_materials, *_not_used(asset, settings)).warnings
    require_complete(warnings, settings)

    yield Progress("Putting the file together", 0, 1)
    assembly = Assembly(
        hierarchy, stored, material_table, settings.pack.compress and not engine_of(settings.pack.layout)
    )
    thinner = assembly.thinner(_room_for_clips_m(analysis.parts, grown)) if settings.fits and hierarchy.clips else None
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
    parts = [_proved(part, each, proof) for part, each in zip(analysis.parts, assembly.written, strict=True)]
    report = yield from summed_up(parts, analysis.asset, analysis.settings, warnings)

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


def as_in_a_glb(settings: Settings) -> Settings:
    """Those that measure what a player will see of the file."""
    if not engine_of(settings.pack.layout):
        return settings.updated(format=GLTF.name, generated_levels=0)
    return replace(settings, rules=tuple(map(_in_an_engine, settings.rules))).updated(generated_levels=0)


def _quantized(asset: Asset, settings: Settings) -> Job[tuple[Analysis, Sequence[PackedPart]]]:
    """What is measured, and what is stored: the same."""
    analysis = yield from analyze_asset(asset, settings, Packer())
    return analysis, [part.packed for part in analysis.parts]


def _for_an_engine(asset: Asset, settings: Settings, as_gltf: Settings) -> Job[tuple[Analysis, Sequence[PackedPart]]]:
    """Floats are stored, and what the engine's importer will make of them is measured."""
    asked = [[choosing(request, FLOATS) for request in levels] for levels in requests_of(asset.parts, as_gltf)]
    floats = yield from pack(plan_requests(asked, as_gltf, ALL_BITS), Packer())
    drawn = tuple(replace(part, lower=()) for part in asset.parts)
    asset = replace(asset, parts=drawn, notices=(*asset.notices, *floats.notices))
    analysis = yield from analyze_asset(asset, as_in_a_glb(settings), Packer())
    return analysis, floats.parts


def _in_an_engine(rule: Rule) -> Rule:
    """An importer packs every mesh of the file, so only its own switches can differ from object to object."""
    if engine_of(rule.values.get("layout", "")):
        return rule
    return Rule(rule.pattern, {name: value for name, value in rule.values.items() if name not in ("format", "layout")})


def _room_for_clips_m(parts: Sequence[MeasuredPart], grown: Mapping[Hashable, float]) -> float:
    """What the vertices' own errors leave of the posed limit. Where they are over it anyway, its usual share."""
    rooms = []
    for part in parts:
        if part.packed.part.moves or part.packed.part.animated_keys:
            limit = part.settings.limit(POSED) or 0
            used = max(part.errors[check].figure for check in (POSITION, MORPH, POSED) if check in part.errors)
            used *= min(grown[part.packed.part.key], _MOST_GROWTH)
            rooms.append(limit - used if used < limit else limit * GLTF.clips_share)
    return min(rooms, default=0)


def _proved(part: MeasuredPart, written: Written, proof: Proof) -> MeasuredPart:
    """What was found in playing the file is its posed error. What never moves has none, unless it is misplaced."""
    played, known = proof.errors[written], part.errors.get(POSED)
    if part.packed.mesh is not written.packed.mesh:  # an engine's layout has other vertices than the file
        by_source = np.zeros(len(part.packed.mesh.source.positions), np.float32)
        by_source[written.packed.mesh.encoded.source_vertices] = played.values
        played = replace(played, values=part.packed.mesh.original(by_source))
    if known:
        worse = played if played.figure > known.figure else known
        played = replace(worse, values=np.maximum(played.values, known.values), partly=known.partly)
    elif written not in proof.moved and played.figure <= part.errors[POSITION].figure + (
        part.settings.limit(POSED) or 0
    ):
        return part
    return replace(part, findings={**part.findings, POSED: played})


def _not_used(asset: Asset, settings: Settings) -> Iterator[Notice]:
    engine = engine_of(settings.pack.layout)
    used = [settings.pack.format if engine else GLTF.name]
    of_parts = (settings, *(settings.for_object(*part.names) for part in asset.parts))
    for chosen in {(own.pack, own.memory): own for own in of_parts}.values():
        if chosen.pack.layout:
            keys = [] if engine and engine_of(chosen.pack.layout) else ["layout"]
        else:
            keys = ["format"] * (chosen.pack.format not in (PackOptions.format, GLTF.name) or bool(engine))
        keys += [
            option.key
            for option in PackOptions.declared()
            if getattr(settings.pack, option.name) != option.default and not option.has_effect(used, "")
            if option.key not in keys
        ]
        keys += ["generated-levels"] * bool(chosen.memory.generated_levels)
        if keys:
            kind = f"a .glb for {engine.label}" if engine else "a .glb"
            yield Notice("settings-not-used", None, f"these settings do not apply to {kind}: {', '.join(keys)}")
