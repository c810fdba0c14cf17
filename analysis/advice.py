"""What causes an error, and what a fix would gain. Each gain is measured by packing with the fix applied."""

import glob
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..model.arrays import bounds, length
from ..model.job import Job, Progress, run
from ..model.mesh import Mesh
from ..model.units import BYTES, LENGTH, TEXELS, Unit, figure
from .checks.cracks import find_cracks
from .checks.measures import CRACK, POSITION, UV, position_errors, uv_errors
from .figures import MeasuredPart
from .plan import PackedPart, Packer, pack_parts
from .remedies import islands_gathered, strays, without
from .settings import Rule, Settings

# Without a budget, these are the errors worth a change of setting.
_NOTABLE_POSITION_M = 5e-4
_NOTABLE_UV_TEXELS = 0.5
_WORTHWHILE = 1.5  # the least factor by which a fix must lower the error


@dataclass(frozen=True)
class Advice:
    code: str
    objects: tuple[str, ...]
    message: str
    measure: str  # such as "position_error_m": the unit of `before` and `after`
    before: float
    after: float
    fix: Mapping[str, Any] | None = None  # option values to give `objects`; None where the mesh must be edited


def advise(parts: Sequence[MeasuredPart], settings: Settings, packer: Packer) -> Job[list[Advice]]:
    users: dict[PackedPart, list[MeasuredPart]] = {}
    for part in parts:
        if part.packed.recipe.options.format == "vertex20":
            users.setdefault(part.first_user, []).append(part)
    advice: list[Advice] = []
    for done, sharing in enumerate(users.values()):
        yield Progress("Trying fixes", done, len(users))
        advice.extend([*_for_positions(sharing, settings, packer), *_for_uvs(sharing, settings, packer)])
    advice.extend((yield from _for_cracks(parts, settings, packer)))
    return sorted(advice, key=lambda item: item.after / item.before)


def _for_positions(sharing: Sequence[MeasuredPart], settings: Settings, packer: Packer) -> Iterator[Advice]:
    worst = max(sharing, key=lambda part: part.errors[POSITION].values.max())
    packed, before = worst.packed, float(worst.errors[POSITION].values.max())
    mesh, names = packed.part.mesh, _names(sharing)
    if not before or packed.recipe.options.box:
        return

    if not packed.recipe.shared_step and (stray := strays(mesh)) is not None:
        after = float(position_errors(_repacked(packed, without(mesh, stray), packer)).values.max())
        vertices = np.unique(mesh.blender_vertices[stray])
        more = f" (with {len(vertices) - 1} more)" if len(vertices) > 1 else ""
        distance = length(mesh.positions[stray] - mesh.positions[~stray].mean(axis=0)).max() * packed.part.stretch.max()
        cause = f"vertex {vertices[0]}{more} lies {LENGTH.show(distance)} from the rest and stretches the box"
        if before > after * _WORTHWHILE:
            message = f"{cause}. Removing it takes position error {_gain(LENGTH, before, after)}"
            yield Advice("stray-vertex", names, message, POSITION.key, before, after)
            return

    limit = settings.for_object(packed.part.object).budgets.max_position_error_m or _NOTABLE_POSITION_M
    if before <= limit:
        return
    low, high = bounds(mesh.positions)
    cause = f"spans {LENGTH.show((high - low).max() * packed.part.stretch.max())}, too much for 16 bits"
    precision = min(limit, packed.recipe.options.precision_m)
    fixes: dict[str, dict[str, Any]] = {"The cluster format": {"format": "cluster", "precision_m": precision}}
    if packed.recipe.shared_step:
        cause, fixes = "is rounded to the shared grid", {"Its own grid": {"grid": "mesh"}, **fixes}
    for remedy, fix in fixes.items():
        [tried] = run(pack_parts([packed.part], _fixed(settings, names, fix), packer))
        after = float(position_errors(tried).values.max())
        if before > after * _WORTHWHILE or after <= limit:
            message = f"{cause}. {remedy} takes position error {_gain(LENGTH, before, after)}{_cost(packed, tried)}"
            yield Advice("too-large", names, message, POSITION.key, before, after, fix)
            return


def _for_uvs(sharing: Sequence[MeasuredPart], settings: Settings, packer: Packer) -> Iterator[Advice]:
    if UV not in sharing[0].errors:
        return
    worst = max(sharing, key=lambda part: part.errors[UV].values.max())
    packed, before = worst.packed, float(worst.errors[UV].values.max())
    mesh, names = packed.part.mesh, _names(sharing)
    low, high = bounds(mesh.uv)
    if not before or (high - low).max() <= 1 or packed.recipe.options.uv_box:
        return
    cause = f"UVs run from {figure(low.min())} to {figure(high.max())}"

    after = _uv_error(_repacked(packed, islands_gathered(mesh), packer))
    if before > after * _WORTHWHILE:
        remedy = "Moving each island by whole tiles to the origin (for UDIM: a material for each tile)"
        message = f"{cause}. {remedy} takes UV error {_gain(TEXELS, before, after)}"
        yield Advice("far-uv-islands", names, message, UV.key, before, after)

    if min(before, after) > (settings.for_object(packed.part.object).budgets.max_uv_error_texels or _NOTABLE_UV_TEXELS):
        fix = {"format": "cluster"}
        [tried] = run(pack_parts([packed.part], _fixed(settings, names, fix), packer))
        after = _uv_error(tried)
        gain = f"{_gain(TEXELS, before, after)}{_cost(packed, tried)}"
        yield Advice(
            "wide-uvs", names, f"{cause}. The cluster format takes UV error {gain}", UV.key, before, after, fix
        )


def _for_cracks(parts: Sequence[MeasuredPart], settings: Settings, packer: Packer) -> Job[list[Advice]]:
    names = _names([part for part in parts if part.errors[CRACK].values.any()])
    if not names:
        return []
    before = max(float(part.errors[CRACK].values.max()) for part in parts)
    options = []
    for grid in ("mesh", "shared"):
        fix = {"format": "vertex20", "grid": grid}
        tried = yield from pack_parts([part.packed.part for part in parts], _fixed(settings, names, fix), packer)
        if any(new.recipe != old.packed.recipe for new, old in zip(tried, parts, strict=True)):
            options.append((float(find_cracks(tried).widths_m.max(initial=0)), fix, tried))
    if not options or before <= min(after for after, _, _ in options) * _WORTHWHILE:
        return []

    after, fix, tried = min(options, key=lambda option: option[0])
    was, becomes = (
        max(float(position_errors(packed).values.max()) for packed in of_parts if packed.part.object in names)
        for of_parts in ([part.packed for part in parts], tried)
    )
    message = (
        f"vertices that meet are rounded on different grids. The {fix['grid']} grid takes the crack "
        f"{_gain(LENGTH, before, after)}, and position error {_gain(LENGTH, was, becomes)}"
    )
    return [Advice("crack", names, message, CRACK.key, before, after, fix)]


def _names(parts: Sequence[MeasuredPart]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(part.packed.part.object for part in parts))


def _fixed(settings: Settings, names: Sequence[str], fix: Mapping[str, Any]) -> Settings:
    return settings.with_rules(Rule(glob.escape(name), fix) for name in names)


def _repacked(packed: PackedPart, mesh: Mesh, packer: Packer) -> PackedPart:
    return PackedPart(replace(packed.part, mesh=mesh), packer.pack(mesh, packed.recipe), packed.recipe)


def _uv_error(packed: PackedPart) -> float:
    errors = uv_errors(packed)
    assert errors
    return float(errors.values.max())


def _gain(unit: Unit, before: float, after: float) -> str:
    return f"from {unit.show(before)} to {unit.show(after)}"


def _cost(packed: PackedPart, tried: PackedPart) -> str:
    return f", and size {_gain(BYTES, packed.mesh.packed.sizes.total, tried.mesh.packed.sizes.total)}"
