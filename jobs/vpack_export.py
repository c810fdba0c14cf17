"""Writing a .vpack."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..analysis.lods import Lod, distance_between, lods_of
from ..analysis.measuring import MeasuredPart
from ..analysis.plan import Packing
from ..analysis.scale import unlikely_scales
from ..analysis.settings import Settings
from ..analysis.totals import ContentBytes, vpack_draw_calls, whole_of
from ..analysis.verdict import incomplete, warnings_and_notes
from ..analysis.verify import Analysis, exchanged_since
from ..encoding.parts import PackedPart
from ..files.vpack.layout import FORMATS, SUFFIX, Vpack
from ..files.vpack.writer import assemble, file_size, write_vpack
from ..model.asset import Asset
from ..model.job import Job, Progress
from ..model.messages import InputError, Notice
from ..reports.listing import ExportTotals, VpackResult, bytes_by_content, totals_of


def write_vpack_job(path: Path, analysis: Analysis) -> Job[VpackResult]:
    report, parts = analysis.report, [part.packed for part in analysis.parts]
    lods = [[level.lod for level in part.levels] for part in analysis.parts]
    result = yield from _write(path, analysis.asset, analysis.settings, parts, lods, report.warnings)
    return replace(
        result,
        verdict=report.verdict,
        verdict_message=report.verdict_message,
        problems=report.problems,
        accepted=report.accepted,
        notes=report.notes,
        over_budget=report.over_budget,
        kept_safe=report.kept_safe,
    )


def write_unchecked_vpack_job(path: Path, asset: Asset, settings: Settings, packing: Packing) -> Job[VpackResult]:
    notices = (*asset.notices, *packing.notices, *unlikely_scales(asset, settings))
    lods = [lods_of(packed, settings) if packed.lower else [] for packed in packing.parts]
    result = yield from _write(path, asset, settings, packing.parts, lods, notices)
    verdict, message = incomplete(result.warnings) or (None, None)
    return replace(result, verdict=verdict, verdict_message=message, kept_safe=packing.cures)


def vpack_sizes(
    parts: Sequence[MeasuredPart], asset: Asset, settings: Settings, earlier: Analysis | None = None
) -> ContentBytes | None:
    """Those of the file that an export would write. None if it would refuse."""
    if (
        earlier
        and (sizes := earlier.report.totals.file_bytes_by_content)
        and _is_as_large(parts, asset, settings, earlier)
    ):
        return sizes
    content = _assembled(parts, asset, settings)
    return bytes_by_content(content, file_size(content)) if content else None


def _is_as_large(parts: Sequence[MeasuredPart], asset: Asset, settings: Settings, earlier: Analysis) -> bool:
    """Whether only matrices and meshes have changed, and those meshes alone would fill each section as before."""
    if not (changed := exchanged_since(earlier, parts, asset, settings)):
        return False
    before, now = (_assembled(own, None, settings) for own in changed)
    if not (before and now) or before["strings"].tobytes() != now["strings"].tobytes():
        return False
    return all(len(records) == len(now.sections[name]) for name, records in before.sections.items())


def _assembled(parts: Sequence[MeasuredPart], asset: Asset | None, settings: Settings) -> Vpack | None:
    packed = [part.packed for part in parts]
    if any(level.format.name not in FORMATS for part in packed for level in part.levels):
        return None
    switches = _switch_distances(packed, [[level.lod for level in part.levels] for part in parts])
    try:
        return assemble(packed, settings.vpack, asset, switch_distances=switches, through_clips=False)
    except InputError:
        return None


def _switch_distances(parts: Sequence[PackedPart], lods: Sequence[Sequence[Lod]]) -> dict[PackedPart, float]:
    """In the mesh's units."""
    return {
        level: lod.switch_distance_m / (drawn.part.most_stretch or 1)
        for drawn, own in zip(parts, lods, strict=True)
        for level, lod in zip(drawn.lower, own[1:], strict=True)
    }


def _write(
    path: Path,
    asset: Asset,
    settings: Settings,
    parts: Sequence[PackedPart],
    lods: Sequence[Sequence[Lod]],
    notices: Sequence[Notice],
) -> Job[VpackResult]:
    distances = {level: distance_between(drawn, level) for drawn in parts for level in drawn.lower}
    yield Progress("Writing", 0, 1)
    content = assemble(parts, settings.vpack, asset, distances, _switch_distances(parts, lods))
    if settings.vpack.dxr2 and not len(content["dxr2_data"]):
        message = "DXR2 blocks are made from clusters, and no mesh has that format"
        notices = [*notices, Notice("no-dxr2-blocks", None, message)]
    file_bytes = write_vpack(path, content)
    sizes, stored = bytes_by_content(content, file_bytes), totals_of(content)
    whole = whole_of(asset, SUFFIX, sizes, stored.packed_bytes, vpack_draw_calls(parts))
    warnings, notes = warnings_and_notes(notices)
    return VpackResult(
        file_bytes=file_bytes,
        file_bytes_by_content=sizes,
        totals=ExportTotals(**vars(stored), **vars(whole)),
        animations=tuple(map(content.name, content["clips"])),
        notes=notes,
        warnings=warnings,
    )
