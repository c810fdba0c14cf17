"""Choosing each mesh's encoding by the checks.

A *fit* gives a mesh the smallest encoding that keeps every check within its limit. Any other mesh is *kept safe*:
it has its format's usual encoding, or the smallest change to that which does not show.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from ...encoding.format import Request
from ...encoding.parts import Fitted, PackedPart
from ...model.asset import Asset
from ...model.job import Job
from ...model.messages import Notice
from ...model.options.view import ALL_BITS, WhatIf
from ...model.units import BYTES
from ..blocks import in_blocks
from ..edited import remeasure
from ..measuring import MeasuredPart, measure
from ..plan import Packer, Packing, formats_for, pack, plan_requests, request_for
from ..settings import Settings
from ..verdict import stored_bytes
from .bisection import first_passing
from .cures import cures_of
from .limits import Place
from .scene import SceneSearch

# What `fit-bytes` may multiply the limits by, the strictest first.
_SCALES = [2 ** (quarter / 4) for quarter in range(-4 * 8, 4 * 12 + 1)]


def pack_asset(
    asset: Asset, settings: Settings, packer: Packer, bits: WhatIf = ALL_BITS, earlier: Sequence[MeasuredPart] = ()
) -> Job[Packing]:
    """The one plan that is previewed, measured and written. `earlier` is the `at_first` of a packing before an edit."""
    asked = packer.requests(asset.parts, settings)
    if not (settings.searches and asked):
        packing = yield from pack(plan_requests(asked, settings, bits), packer)
        return replace(packing, cures=tuple(cures_of(asked, asset, settings, {}, {})))

    if earlier and bits == ALL_BITS and not settings.fits and _nothing_shows(earlier):  # as after most edits
        packing = yield from pack(plan_requests(asked, settings, bits), packer)
        earlier = tuple((yield from remeasure(packing.parts, asset, settings, earlier)))
        if _nothing_shows(earlier):
            cures = tuple(cures_of(asked, asset, settings, {}, {}))
            return replace(packing, measured=earlier, at_first=earlier, cures=cures)

    scale, notices = 1.0, list[Notice]()
    if (size := settings.budgets.fit_bytes) is not None:
        scale, notices = yield from _scale_for(size, asked, asset, settings, packer)
    search = yield from _search(asked, asset, settings, scale, packer.scratch(), earlier)
    packer.keep(part.packed for part in (*search.at_first, *search.measured))
    fitted: dict[Place, tuple[Fitted, ...]] = {}
    cured: dict[Place, tuple[Fitted, ...]] = {}
    for group, places in search.users.items():
        (fitted if group.is_fitted else cured).update(dict.fromkeys(places, group.chosen()))
    if scale <= 1:
        notices += _limits_in_the_way(search.measured, fitted)

    packing, measured = search.packing, search.measured
    if fitted or bits != ALL_BITS:
        packing = yield from pack(search.plan(bits), packer)
        packing = replace(packing, parts=tuple(_noted(index, own, fitted) for index, own in enumerate(packing.parts)))
        measured = yield from measure(packing.parts, asset, settings, measured)
    cures = tuple(cures_of(search.asked, asset, settings, cured, search.faults))
    return Packing(packing.parts, (*packing.notices, *notices), tuple(measured), tuple(search.at_first), cures)


def _nothing_shows(parts: Sequence[MeasuredPart]) -> bool:
    """Then a search would change nothing. A gap between keys leaves less than the limit, so it needs one."""
    return not any(in_blocks(_may_show, parts))


def _may_show(parts: Sequence[MeasuredPart]) -> Iterator[bool]:
    levels = [level for part in parts for level in part.levels]
    yield any(level.packed.part.key_gap or any(seen.is_over for seen in level.seen.values()) for level in levels)


def _search(
    asked: Sequence[Sequence[Request]],
    asset: Asset,
    settings: Settings,
    scale: float,
    packer: Packer,
    earlier: Sequence[MeasuredPart] = (),
) -> Job[SceneSearch]:
    """What is not safe in the first format of its target is tried in the last, and so is what it is damaged against."""
    first = SceneSearch(asked, asset, settings, scale, packer)
    yield from first.run(earlier)
    moved: dict[Place, Request] = {}
    for (part, level), figures in first.unsafe().items():
        own = asset.parts[part].levels[level]
        if (last := formats_for(own, settings)[-1]).name != asked[part][level].options.format:
            moved[part, level] = request_for(own, settings, last)
            first.faults.setdefault((part, level), figures)

    def having_moved(places: Collection[Place], before: SceneSearch) -> Job[SceneSearch]:
        changed = [list(levels) for levels in asked]
        for part, level in places:
            changed[part][level] = moved[part, level]
        search = SceneSearch(changed, asset, settings, scale, packer)
        yield from search.run(before.at_first)
        search.at_first = first.at_first
        search.faults |= first.faults
        return search

    if not moved:
        return first
    second = yield from having_moved(moved, first)
    # A mesh goes back if the other format has done nothing for it: it was only a neighbour, or nothing cures it.
    unsafe = second.unsafe().keys()
    needed = {place for group, places in second.users.items() if any(group.ranks.values()) for place in places}
    needed |= {place for place in moved.keys() - unsafe if any(own.domain != "pair" for own in first.faults[place])}
    if needed >= moved.keys():
        return second
    third = (yield from having_moved(needed & moved.keys(), second)) if needed & moved.keys() else first
    return third if third.unsafe().keys() <= unsafe else second


def _noted(index: int, packed: PackedPart, fitted: Mapping[Place, tuple[Fitted, ...]]) -> PackedPart:
    drawn, *lower = (replace(level, fitted=fitted.get((index, at), ())) for at, level in enumerate(packed.levels))
    return replace(drawn, lower=tuple(lower))


def _scale_for(
    size: float, asked: Sequence[Sequence[Request]], asset: Asset, settings: Settings, packer: Packer
) -> Job[tuple[float, list[Notice]]]:
    """The least by which the limits must be multiplied to fit into `size`. If nothing fits, they stay as they are."""
    sizes = []

    def size_ratio(rank: int) -> Job[float]:
        search = yield from _search(asked, asset, settings, _SCALES[rank], packer.scratch())
        sizes.append(stored_bytes(search.measured))
        return sizes[-1] / size if size else math.inf

    if (rank := (yield from first_passing(len(_SCALES), size_ratio))) < len(_SCALES):
        return _SCALES[rank], []
    message = (
        f"nothing fits into {BYTES.show(size)}: at its coarsest this takes {BYTES.show(min(sizes))}. "
        "It is fitted to the limits instead; try another format, or fewer triangles"
    )
    return 1, [Notice("fit-size-not-reached", None, message)]


def _limits_in_the_way(parts: Sequence[MeasuredPart], fitted: Collection[Place]) -> Iterator[Notice]:
    for index, part in enumerate(parts):
        for level in (level for at, level in enumerate(part.levels) if (index, at) in fitted):
            for check, judged in level.over_limit().items():
                if not check.reads:  # no encoding has a share in it
                    continue
                layout = level.settings.pack.layout
                among = f'under the layout "{layout}"' if layout else f"in the {level.packed.format.label} format"
                message = (
                    f"the fit found nothing {among} that keeps the "
                    f'"{check.label}" limit of {check.unit.show(judged.limit)}; '
                    f"the best is {check.unit.show(judged.value)}"
                )
                yield Notice("fit-limit-not-kept", level.packed.part.object, message)
