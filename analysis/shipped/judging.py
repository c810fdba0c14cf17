"""From the scene and a shipped file to the verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np

from ...model.arrays import length
from ...model.asset import Asset
from ...model.drawing import Drawing
from ...model.job import Job, Progress
from ...model.messages import InputError, Notice, listed
from ...model.options.view import ALL_BITS
from ...targets.table import AUTO
from ..checks import CHECKS
from ..checks.check import Skipped, lengths_in_world
from ..checks.cracks import CRACK
from ..checks.position import POSITION
from ..left_out import left_out_notices
from ..measuring import MeasuredPart, measure
from ..plan import Packing
from ..settings import OPTIONS, Rule, Settings
from ..totals import Whole
from ..verify import Analysis, as_in_file, summed_up
from .as_drawn import as_drawn
from .causes import symptoms
from .clips import clip_notices, played_errors
from .comparison import Comparison, compare
from .figures import ShippedFigures
from .flicker import with_true_flicker
from .from_asset import drawing_of
from .other_triangles import with_other_triangles
from .parts import Linked, linked_parts
from .rows import spread_over
from .soup import all_of

MOST_TRIANGLES = 20_000_000  # in all instances of one side: some gigabytes
_TARGET = {"format": "auto", "layout": ""}
_NOT_MEASURED = ("max_texture_bytes", "max_texture_blur_m", "max_draw_calls", "max_download_weight")
_WRECKED = Skipped("its vertices have moved further than its triangles are long")


@dataclass(frozen=True, eq=False)
class ShippedFile:
    name: str
    kind: str  # ".glb" if it holds images as glTF does, and otherwise ".vpack"
    drawing: Drawing
    size: int  # in bytes, with its side files


def judge_shipped(asset: Asset, file: ShippedFile, settings: Settings, whole_scene: bool = True) -> Job[Analysis]:
    """`asset` is as it was read, without transforms. Unless it is the `whole_scene`, the file may hold more."""
    settings = _without_target(settings)
    held, ours, theirs = as_in_file(asset, settings, file.kind), drawing_of(asset), _without_levels(file.drawing, asset)
    for name, drawing in (("the scene", ours), (file.name, theirs)):
        _require_comparable(name, drawing)
    pixel_m = min(own.verdict.pixel_m for own in settings.variants)
    comparison = yield from compare(ours, theirs, file.name, pixel_m, whole_scene)
    parts: list[Linked] = []
    for number, part in enumerate(asset.parts):
        yield Progress("Reading the file's vertices", number, len(asset.parts))
        parts += linked_parts(comparison, number, part)

    measured = yield from _measured(parts, held, settings)
    completed = yield from with_other_triangles(comparison, with_true_flicker(comparison, measured, held), held)
    played = yield from played_errors(comparison, parts, asset.clips)
    judged, distance_m = [], 0.0
    for linked in parts:
        own = _above_noise(comparison, linked, completed[linked])
        own = replace(own, played=played.get(linked))
        judged.append(replace(own, symptoms=symptoms(comparison, linked, own), as_drawn=as_drawn(comparison, linked)))
        distance_m = max(distance_m, min(measured[linked].errors[POSITION].figure, own.lod.max_distance_m))

    notices = list(held.notices)
    notices += (*_of_layers(parts), *_of_levels(asset), *clip_notices(comparison, [own.object for own in asset.parts]))
    notices += _of_budgets(settings)
    packing = Packing(tuple(own.packed for own in parts), ())
    whole = Whole(file_kind=PurePath(file.name).suffix.lower(), file_bytes=file.size)
    report = yield from summed_up(judged, held, settings, notices, packing, whole)
    report = replace(report, shipped=_figures(comparison, file, distance_m))
    return Analysis(asset, settings, ALL_BITS, tuple(judged), report, None, ())


def _without_target(settings: Settings) -> Settings:
    """The file is judged as it is, whatever an engine would go on to do."""
    kept = ({name: value for name, value in own.values.items() if name not in _TARGET} for own in settings.rules)
    rules = tuple(Rule(rule.pattern, values) for rule, values in zip(settings.rules, kept, strict=True))
    return replace(settings, rules=rules).updated(**_TARGET)


def _without_levels(drawing: Drawing, asset: Asset) -> Drawing:
    """An exporter that knows nothing of levels of detail writes them as objects."""
    names = {level.names[-1] for part in asset.parts for level in part.lower} - {part.object for part in asset.parts}
    return replace(drawing, meshes=[drawn for drawn in drawing.meshes if drawn.name not in names])


def _require_comparable(name: str, drawing: Drawing) -> None:
    count = sum(len(own.joints) * len(own.mesh.triangles) for own in drawing.meshes)
    if not count:
        raise InputError(f"there is nothing to compare: {name} draws no triangles")
    if count > MOST_TRIANGLES:
        raise InputError(
            f"{name} draws {count:,} triangles with its instances; at most {MOST_TRIANGLES:,} can be compared"
        )


def _measured(parts: Sequence[Linked], asset: Asset, settings: Settings) -> Job[dict[Linked, MeasuredPart]]:
    """The search for cracks and fighting would take minutes on a mesh that is wrecked, and tell nothing new."""
    wrecked = {part: None for part in parts if _is_wrecked(part, settings)}
    sound = [part for part in parts if part not in wrecked]
    found = dict(zip(sound, (yield from measure([own.packed for own in sound], asset, settings)), strict=True))
    alone = [check for check in CHECKS.values() if check.domain != "pair"]
    skipped = {check: _WRECKED for check in CHECKS.values() if check not in alone}
    measured = yield from measure([own.packed for own in wrecked], asset, settings, checks=alone)
    return found | {
        part: replace(own, findings={**own.findings, **skipped}) for part, own in zip(wrecked, measured, strict=True)
    }


def _is_wrecked(linked: Linked, settings: Settings) -> bool:
    part, mesh = linked.packed.part, linked.packed.mesh
    a, b, _ = part.mesh.positions[part.mesh.triangles[spread_over(len(part.mesh.triangles), 256)].T]
    if mesh.largest_displacement <= np.median(length(b - a)):
        return False
    return lengths_in_world(part, mesh.displacement).figure > (settings.for_object(*part.names).limit(POSITION) or 0)


def _above_noise(comparison: Comparison, linked: Linked, measured: MeasuredPart) -> MeasuredPart:
    """Both sides were placed by float32 matrices, which opens cracks of its own. A bone that shrinks enlarges them."""
    if CRACK not in measured.on_surface or not measured.on_surface[CRACK].is_over:
        return measured
    source = comparison.source
    least = np.linalg.svd(source.linear(all_of(source.meshes[linked.number], 256)), compute_uv=False).min()
    shrunk = linked.packed.part.most_stretch / least if linked.packed.part.rig and least else 1
    cracks = measured.on_surface[CRACK].allowing(source.noise_m[linked.number] * shrunk)
    return replace(measured, on_surface={**measured.on_surface, CRACK: cracks})


def _of_layers(parts: Sequence[Linked]) -> Iterator[Notice]:
    return (notice for part in parts for notice in left_out_notices(part.packed, AUTO))


def _of_levels(asset: Asset) -> Iterator[Notice]:
    for part in (part for part in asset.parts if part.lower):
        names = listed(level.mesh.name for level in part.lower)
        yield Notice("levels-not-compared", part.object, f"only its most detailed level is compared, not {names}")


def _of_budgets(settings: Settings) -> Iterator[Notice]:
    for name in _NOT_MEASURED:
        if any(getattr(own.budgets, name) is not None for own in settings.variants):
            message = f"{OPTIONS[name].key} could not be checked: it is not measured in a shipped file"
            yield Notice("budget-not-checked", None, message)


def _figures(comparison: Comparison, file: ShippedFile, moved_m: float) -> ShippedFigures:
    gaps = comparison.gaps
    return ShippedFigures(
        file=file.name,
        source_triangles=len(comparison.source.triangles),
        triangles=len(comparison.shipped.triangles),
        same_triangles=len(comparison.twins.pairs.source),
        missing_triangles=int(np.count_nonzero(gaps.is_missing)),
        max_surface_distance_m=float(gaps.distances_m[~gaps.is_missing & ~gaps.is_reversed].max(initial=moved_m)),
        clips=tuple(comparison.clips),
    )
