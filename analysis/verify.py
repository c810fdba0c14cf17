"""From an asset to its verdict. Analyze, the preview, advice and every export come here, and nothing else judges."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..encoding.flex.engines.engine import LODS
from ..encoding.flex.text import words_of
from ..gltf.packing import GLTF
from ..model.asset import Asset, Part
from ..model.job import Job, Progress
from ..model.messages import Notice, counted
from ..model.optics import Lamp
from ..model.options.view import ALL_BITS, WhatIf
from .blocks import in_blocks
from .checks.findings import Errors
from .checks.posed import POSED
from .checks.position import POSITION
from .edited import Exchanged, alike, exchanged, remeasure
from .figures import ObjectFigures, Tally
from .glb import PlayedGlb, play_glb
from .measuring import MeasuredPart, measuring_notices
from .plan import Packer, Packing
from .report import Report
from .scale import unlikely_scales
from .search import pack_asset
from .secondlife.limits import second_life_notices
from .settings import Settings
from .totals import Totals, VpackSizer, Whole, vpack_draw_calls, whole_of
from .verdict import (
    SAFE,
    by_object,
    excesses,
    find_notes,
    find_problems,
    judge,
    object_verdicts,
    safe_from_m,
    stored_bytes,
    warnings_and_notes,
)


@dataclass(frozen=True, eq=False)
class Analysis:
    """A report, and the arrays behind it."""

    asset: Asset
    settings: Settings  # as they hold in its kind of file
    bits: WhatIf
    parts: tuple[MeasuredPart, ...]
    report: Report
    played: PlayedGlb | None  # if that is a .glb
    reusable: Sequence[MeasuredPart]  # what the next analysis of the scene can start from

    @property
    def split_parts(self) -> dict[Hashable, Part]:
        """By key, those that have only some instances of one of the asset's, since a shipped file's differ."""
        whole = {part.key for part in self.asset.parts}
        return {own.packed.part.key: own.packed.part for own in self.parts if own.packed.part.key not in whole}


def verify(
    asset: Asset,
    settings: Settings,
    packer: Packer,
    bits: WhatIf = ALL_BITS,
    earlier: Analysis | None = None,
    file: str | None = None,
    vpack_sizer: VpackSizer | None = None,
) -> Job[Analysis]:
    """Pack the asset for this kind of `file`, or for its target's, and measure what would be written.

    An `earlier` analysis of the scene spares the work on what has not been edited since. Without a
    `vpack_sizer` the size of a .vpack is not known, which is enough for trying other settings.
    """
    file = file or settings.pack.target.file
    settings = settings.for_file(file)
    held = as_in_file(asset, settings, file)
    known = _still_known(earlier, asset, settings)
    packing = yield from pack_asset(held, settings, packer, bits, known)
    yield Progress("Packing", 1, 1)
    measured = packing.measured or (yield from remeasure(packing.parts, held, settings, known))
    parts, played = measured, None
    if file == GLTF.file and measured and bits == ALL_BITS:
        parts, played = yield from play_glb(measured, held, settings, packer)
    else:
        parts = [_with_key_gap(part) for part in measured]
    notices = (*held.notices, *packing.notices, *(played.notices if played else ()))
    notices += tuple(second_life_notices(parts, held, settings, played.glb if played else None))
    sizes = played.sizes if played and held.material_table else None
    if vpack_sizer and parts and file != GLTF.file:
        yield Progress("Putting the file together", 0, 1)
        sizes = vpack_sizer(parts, held, settings)
    draw_calls = played.draw_calls if played else sum(in_blocks(_draw_calls, parts))
    whole = whole_of(held, file, sizes, stored_bytes(parts), draw_calls)
    yield Progress("Summing up", 0, 1)
    report = yield from summed_up(parts, held, settings, notices, packing, whole)
    return Analysis(asset, settings, bits, tuple(parts), report, played, packing.at_first or measured)


def as_in_file(asset: Asset, settings: Settings, file: str) -> Asset:
    """A .glb holds images, so a missing one is missing input; a .vpack only names them."""
    if file != GLTF.file:
        is_blurred = any(part.blurs for part in asset.parts)  # if it was read for a .glb, and is now compared
        return replace(asset, parts=tuple(replace(own, blurs=()) for own in asset.parts)) if is_blurred else asset
    notices = [replace(own, code="textures-left-out") if own.code == "missing-image" else own for own in asset.notices]
    without_levels = {part: why for part in asset.parts if part.lower and (why := _why_no_levels(part, settings))}
    notices += [Notice("levels-left-out", part.object, why) for part, why in without_levels.items()]
    for source in dict.fromkeys(node.source for node in asset.nodes):
        if isinstance(source.optics, Lamp) and source.optics.kind == "area":
            message = "glTF has no area lamps; it is written as a spot of the same spread and brightness"
            notices.append(Notice("area-lamp-as-spot", source.object, message))
    parts = (replace(part, lower=()) if part in without_levels else part for part in asset.parts)
    return replace(asset, parts=tuple(parts), notices=tuple(notices))


def _why_no_levels(part: Part, settings: Settings) -> str | None:
    engine, layout = settings.pack.target.engine, settings.for_object(*part.names).pack.layout
    if not (engine and engine.draws_every_node) or LODS in words_of(layout):
        return None
    return (
        f"its lower levels of detail are left out, since {engine.label} would draw them all at once. "
        f'To keep them, use the layout "{engine.name}, {LODS}" and the import script from the manual'
    )


def _with_key_gap(part: MeasuredPart) -> MeasuredPart:
    """A .vpack holds every key as it is, so its clips add only what lies between them."""
    if not (gap := part.packed.part.key_gap):
        return part
    at_keys = part.errors.get(POSED) or part.errors[POSITION]
    played = Errors(at_keys.values + np.float32(gap.distance_m), at_keys.instance, at_keys.frame, at_keys.clip)
    if gap.distance_m > at_keys.figure or not at_keys.clip:
        played = replace(played, clip=gap.moment.clip, frame=gap.moment.frame)
    return replace(part, played=played)


def _draw_calls(parts: Sequence[MeasuredPart]) -> Iterator[int]:
    yield vpack_draw_calls([part.packed for part in parts])


def exchanged_since(
    earlier: Analysis, parts: Sequence[MeasuredPart], asset: Asset, settings: Settings
) -> Exchanged | None:
    """`exchanged`, if nothing else can have changed: the rest of the scene has not even been read again."""
    is_same_scene = asset.placements is earlier.asset.placements and settings == earlier.settings
    return exchanged(earlier.parts, parts) if is_same_scene else None


def _still_known(earlier: Analysis | None, asset: Asset, settings: Settings) -> Sequence[MeasuredPart]:
    if not earlier or earlier.settings != settings or earlier.asset.poses is not asset.poses:
        return ()
    return earlier.reusable if alike(earlier.asset.camera, asset.camera) else ()


def summed_up(
    parts: Sequence[MeasuredPart],
    asset: Asset,
    settings: Settings,
    notices: Sequence[Notice],
    packing: Packing,
    whole: Whole,
) -> Job[Report]:
    own = (*in_blocks(measuring_notices, parts), *in_blocks(_notices, parts), *unlikely_scales(asset, settings))
    yield (progress := Progress("Summing up", 0, 1))
    warnings, remarks = warnings_and_notes((*notices, *own))
    tally = Tally(parts, asset.camera)
    totals = Totals(**vars(tally.total(parts)), **vars(whole))
    yield progress
    problems, accepted = find_problems(parts, totals, warnings, settings)
    verdicts = object_verdicts(problems, warnings)
    objects: list[ObjectFigures] = []
    for name, of_object in by_object(parts).items():
        if not tally.knows(of_object):
            yield Progress("Summing up", len(objects), len(parts))
        objects.append(tally.of_object(of_object, verdicts.get(name, SAFE)))
    ranks = {problem.object: rank for rank, problem in reversed(list(enumerate(problems)))}
    objects.sort(key=lambda of: (ranks.get(of.name, len(problems)), -(of.of(POSITION) or 0)))
    yield progress
    engines = (part.settings.pack.target.engine for part in parts)
    verdict = judge(parts, problems, accepted, warnings)
    return Report(
        verdict=verdict.name,
        verdict_message=verdict.message,
        safe_from_m=safe_from_m(parts, problems, accepted),
        objects=tuple(objects),
        totals=totals,
        problems=tuple(problems),
        accepted=tuple(accepted),
        notes=(*find_notes(parts, [*problems, *accepted]), *remarks),
        over_budget=tuple(excesses(problems)),
        warnings=warnings,
        kept_safe=packing.cures,
        images=asset.images,
        importers=tuple(dict.fromkeys(engine.path for engine in engines if engine)),
    )


def _notices(parts: Sequence[MeasuredPart]) -> Iterator[Notice]:
    if not parts:
        yield Notice("nothing-to-pack", None, "there is nothing to pack: no visible object has faces")
    for packed in (part.packed for part in parts):
        if flat := packed.mesh.damaged[2]:
            message = f"{counted(flat, 'triangle')} without area in the source"
            yield Notice("zero-area-triangles", packed.part.mesh.name, message)
