"""From a scene to a .vpack file. The checks run only where a fit, a budget or `strict` asks for them."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import bpy

from ..analysis.budgets import Budgets
from ..analysis.measuring import measure
from ..analysis.report import summed_up
from ..analysis.search import pack_asset
from ..analysis.settings import Settings
from ..analysis.verdict import incomplete
from ..encoding.parts import PackedMesh, PackedPart
from ..files.vpack.scene.details import Description
from ..files.vpack.writer import assemble, write_vpack
from ..model.asset import Asset
from ..model.job import Job, Progress
from ..model.messages import InputError, Notice
from ..model.unpacked import MaterialDetails
from ..reports.listing import VpackResult, bytes_by_content, totals_of
from ..scene.animation.left_out import motion_left_out
from ..scene.animation.reading import read_hierarchy
from ..scene.read.materials import named_images
from ..scene.read.properties import custom_properties
from ..scene.write.surfaces import surface_distance
from ..targets.formats import FORMATS
from .session import Session, require_complete, require_exportable


def export_vpack_job(scene: Any, settings: Settings, path: Path, names: Collection[str] | None) -> Job[VpackResult]:
    for chosen in (FORMATS[variant.pack.format] for variant in settings.variants):
        if chosen.file != ".vpack":
            raise InputError(f"{path}: the {chosen.name} format goes into a {chosen.file} file; choose another format")
    session = Session()
    asset = yield from session.read(scene, settings, names)
    require_exportable(asset, settings, "pack")
    checked = settings.fits or settings.verdict.strict or any(own.budgets != Budgets() for own in settings.variants)
    if checked:
        asset = yield from session.animated(scene, asset)
    packing = yield from pack_asset(asset, settings, session.packer)
    notices, report = [*asset.notices, *packing.notices], None
    if checked:
        parts = yield from measure(packing.parts, asset, settings, packing.measured)
        report = yield from summed_up(parts, asset, settings, packing.notices)
        notices += report.warnings
    require_complete(notices, settings)
    description = yield from _describe(scene, asset, packing.parts, settings, names)
    if description.hierarchy.clips:
        notices += motion_left_out(scene, asset.parts, description.hierarchy)
    yield Progress("Writing", 0, 1)
    content = assemble(packing.parts, settings.vpack, description)
    if settings.vpack.dxr2 and not len(content["dxr2_data"]):
        notices.append(
            Notice("no-dxr2-blocks", None, "DXR2 blocks are made from clusters, and no mesh has that format")
        )
    verdict, message = (report.verdict, report.verdict_message) if report else incomplete(notices) or (None, None)
    file_bytes = write_vpack(path, content)
    return VpackResult(
        verdict=verdict,
        verdict_message=message,
        file_bytes=file_bytes,
        file_bytes_by_content=bytes_by_content(content, file_bytes),
        totals=totals_of(content),
        animations=tuple(map(content.name, content["clips"])),
        problems=report.problems if report else (),
        over_budget=report.over_budget if report else (),
        warnings=tuple(dict.fromkeys(notices)),
    )


def _describe(
    scene: Any, asset: Asset, parts: Sequence[PackedPart], settings: Settings, names: Collection[str] | None
) -> Job[Description]:
    pairs = dict.fromkeys((drawn.mesh, level.mesh) for drawn in parts for level in drawn.lower)
    distances: dict[tuple[PackedMesh, PackedMesh], float] = {}
    for drawn, level in pairs:
        yield Progress("Comparing levels", len(distances), len(pairs))
        distances[drawn, level] = surface_distance(scene, drawn.decoded, level.decoded)
    yield Progress("Reading nodes and clips", 0, 1)
    assigned = {material.name for part in asset.parts for level in part.levels for material in level.materials}
    materials = {
        material.name_full: MaterialDetails(named_images(material), custom_properties(material))
        for material in bpy.data.materials
        if material.name_full in assigned
    }
    hierarchy = read_hierarchy(scene, asset, names, settings.clips.wanted)
    return Description(hierarchy, scene.render.fps / scene.render.fps_base, materials, distances)
