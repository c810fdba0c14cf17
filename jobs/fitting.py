"""What the sidebar's Fit lists: each format at its smallest, and what each saving saves."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from ..analysis.comparison import compared
from ..analysis.report import FormatFigures
from ..analysis.settings import OPTIONS, Settings
from ..analysis.verify import verify
from ..gltf.packing import GLTF
from ..model.asset import Asset
from ..model.job import Job, Progress, as_step
from ..targets.formats import FORMATS
from .session import Session
from .vpack_export import vpack_sizes

_FIRST_FITTED = "flex"  # a format that has no baseline, which a comparison would need beside each of the others


class Saved(NamedTuple):
    file_bytes: int
    draw_calls: int


def step(task: str, done: int) -> Progress:
    """Of a fit: the formats, its savings, and the result. A job's own progress starts anew for each mesh and check."""
    return Progress(task, done, len(FORMATS) + 2)


def in_every_format(
    session: Session, scene: Any, settings: Settings, names: Collection[str] | None
) -> Job[dict[str, FormatFigures]]:
    """As each would be if it were chosen for every object."""
    settings = _in_one_format(settings)
    assets = {".vpack": (yield from session.read(scene, settings, names))}
    assets[GLTF.file] = yield from session.read(scene, settings.updated(format=GLTF.name), names)
    job = verify(assets[".vpack"], settings, session.packer)
    first = yield from as_step(job, step(f"Fitting {FORMATS[_FIRST_FITTED].label}", 0))
    fits: dict[str, FormatFigures] = {}
    for done, own in enumerate(sorted(FORMATS.values(), key=lambda own: own.name != _FIRST_FITTED)):
        comparing = compared(replace(first, asset=assets[own.file], settings=settings), [own.name], session.packer)
        fits |= (yield from as_step(comparing, step(f"Fitting {own.label}", done))).comparison or {}
    return {name: fits[name] for name in FORMATS}


def what_each_saves(
    session: Session, scene: Any, settings: Settings, names: Collection[str] | None
) -> Job[dict[str, Saved]]:
    """By option, for the savings that are on: what it takes off the file that has only those before it."""
    whole = settings.with_savings(settings.pack.target.file)
    waiting = [saving.option for saving, is_on in settings.savings.items() if is_on]

    def measured() -> Job[Saved]:
        trial = replace(whole.updated(**{name: OPTIONS[name].default for name in waiting}), rules=whole.rules)
        asset = yield from session.read(scene, trial, names)
        totals = (yield from verify(asset, trial, session.packer, vpack_sizer=vpack_sizes)).report.totals
        return Saved(totals.file_bytes or 0, totals.draw_calls or 0)

    saved, before = {}, (yield from measured())
    while waiting:
        name = waiting.pop(0)
        after = yield from measured()
        saved[name], before = Saved(before.file_bytes - after.file_bytes, before.draw_calls - after.draw_calls), after
    return saved


def fitted_from(asset: Asset, settings: Settings) -> object:
    """What the fits of all formats depend on, whichever is chosen. `asset` has only the meshes."""
    parts = [(part.key, part.mesh.digest, part.materials, part.matrices.tobytes()) for part in asset.parts]
    return parts, _in_one_format(settings)


def _in_one_format(settings: Settings) -> Settings:
    return settings.updated(format=_FIRST_FITTED, layout="")
