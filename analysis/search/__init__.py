"""The fit: for each mesh, the smallest encoding of its format that keeps every check within its limit."""

import math
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace

from ...encoding.format import Request
from ...encoding.parts import PackedPart
from ...model.asset import Asset
from ...model.job import Job
from ...model.messages import Notice
from ...model.options.view import ALL_BITS, WhatIf
from ...model.units import BYTES, LENGTH, TRIANGLES
from ...targets.formats import FORMATS
from ..checks import CHECKS
from ..checks.check import Check
from ..checks.morph import MORPH
from ..checks.posed import POSED
from ..checks.position import POSITION
from ..measuring import MeasuredPart
from ..plan import Packer, Packing, merged, pack, plan_requests, requests_of
from ..settings import Settings
from ..verdict import stored_bytes
from .bisection import first_passing
from .group import Limits, MeshGroup
from .together import Place, SceneSearch

# What `fit-bytes` may multiply the limits by, the strictest first.
_SCALES = [2 ** (quarter / 4) for quarter in range(-4 * 8, 4 * 12 + 1)]
_LENGTHS_FIRST = 16  # up to this scale only lengths give way, since distance hides nothing else


def pack_asset(asset: Asset, settings: Settings, packer: Packer, bits: WhatIf = ALL_BITS) -> Job[Packing]:
    """As the settings say, and fitted where they ask for that. For a fit, the asset needs its poses and clips."""
    asked = requests_of(asset.parts, settings)
    if not (users := _mesh_groups(asked, asset, settings)):
        return (yield from pack(plan_requests(asked, settings, bits), packer))
    scene = SceneSearch(asked, users, asset, settings)
    scale, notices = 1.0, list[Notice]()
    if (size := settings.budgets.fit_bytes) is not None:
        scale, notices = yield from _scale_for(size, scene, asked, settings, packer)
    yield from scene.fit(_limits(asked, settings, scale), trials := packer.scratch())
    packer.keep(trials, planned := scene.plan(bits))
    packing = yield from pack(planned, packer)
    fitted = {place: group.fitted() for group, places in users.items() for place in places}

    def noted(index: int, packed: PackedPart) -> PackedPart:
        drawn, *lower = (replace(level, fitted=fitted.get((index, at), ())) for at, level in enumerate(packed.levels))
        return replace(drawn, lower=tuple(lower))

    parts = tuple(noted(index, packed) for index, packed in enumerate(packing.parts))
    if scale <= 1:
        notices += _limits_in_the_way(scene.measured, fitted)
    return Packing(parts, (*packing.notices, *notices), tuple(scene.measured))


def _mesh_groups(asked: Sequence[Sequence[Request]], asset: Asset, settings: Settings) -> dict[MeshGroup, list[Place]]:
    """Objects that share a mesh are fitted as one, so that they go on sharing it."""
    places = [(part, level) for part, levels in enumerate(asked) for level in range(len(levels))]
    requests = dict(zip(places, merged([request for levels in asked for request in levels], settings), strict=True))
    groups: dict[Hashable, list[Place]] = {}
    for place, (part, options, _) in requests.items():
        if settings.for_object(*part.names).pack.fit or settings.budgets.fit_bytes is not None:
            groups.setdefault((part.mesh, options), []).append(place)
    return {MeshGroup([requests[place] for place in own], asset): own for own in groups.values()}


def _limits(asked: Sequence[Sequence[Request]], settings: Settings, scale: float) -> dict[Place, Limits]:
    return {
        (part, level): _beside_clips(
            request, dict(_scaled(settings.for_object(*levels[0].part.names, *request.part.names), scale))
        )
        for part, levels in enumerate(asked)
        for level, request in enumerate(levels)
    }


def _beside_clips(request: Request, limits: Limits) -> Limits:
    """The error of a thinned clip adds to that of the vertices which it moves."""
    share = FORMATS[request.options.format].clips_share
    if not share or not (request.part.moves or request.part.animated_keys):
        return limits
    return limits | {check: min(limits[check], (1 - share) * limits[POSED]) for check in (POSITION, MORPH, POSED)}


def _scaled(settings: Settings, scale: float) -> Iterator[tuple[Check, float]]:
    """A budget never gives way."""
    for check in CHECKS.values():
        own = scale if check.unit is LENGTH else min(scale, max(scale / _LENGTHS_FIRST, 1))
        if (limit := settings.limit(check)) is None:
            continue
        if getattr(settings.budgets, check.budget) is not None:
            yield check, limit * min(own, 1)
        elif own <= 1 or check.unit is not TRIANGLES:
            yield check, limit * own


def _scale_for(
    size: float, scene: SceneSearch, asked: Sequence[Sequence[Request]], settings: Settings, packer: Packer
) -> Job[tuple[float, list[Notice]]]:
    """The least by which the limits must be multiplied to fit into `size`. If nothing fits, they stay as they are."""
    sizes = []

    def excess(rank: int) -> Job[float]:
        yield from scene.fit(_limits(asked, settings, _SCALES[rank]), packer.scratch())
        sizes.append(stored_bytes(scene.measured))
        return sizes[-1] / size if size else math.inf

    if (rank := (yield from first_passing(len(_SCALES), excess))) < len(_SCALES):
        return _SCALES[rank], []
    message = (
        f"nothing fits into {BYTES.show(size)}: at its coarsest this takes {BYTES.show(min(sizes))}. "
        "It is fitted to the limits instead; try another format, or fewer triangles"
    )
    return 1, [Notice("fit-size-not-reached", None, message)]


def _limits_in_the_way(parts: Sequence[MeasuredPart], fitted: Collection[Place]) -> Iterator[Notice]:
    for index, part in enumerate(parts):
        for level in (level for at, level in enumerate(part.levels) if (index, at) in fitted):
            for check, errors in level.over_limit().items():
                layout = level.settings.pack.layout
                among = f'under the layout "{layout}"' if layout else f"in the {level.packed.format.name} format"
                message = (
                    f"the fit found nothing {among} that keeps the "
                    f'"{check.label}" limit of {check.unit.show(level.settings.limit(check) or 0)}; '
                    f"the best is {check.unit.show(errors.figure)}"
                )
                yield Notice("fit-limit-not-kept", level.packed.part.object, message)
