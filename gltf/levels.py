"""Levels of detail in a .glb.

With `MSFT_lod` the finest node lists the others, which are in no scene: a loader puts one of them in its place.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..model.asset import Part
from ..model.levels import RANGE, ranges_m
from .container import Json, shortest

MSFT_LOD, COVERAGE = "MSFT_lod", "MSFT_screencoverage"
_SCREEN_HEIGHT_M = 2 / 3**0.5  # one metre away, at the 60 degrees for which switch distances are given
_APART = 0.999  # Unity refuses two equal thresholds, and any above 1


@dataclass(frozen=True)
class LevelPlan:
    switch_distances_m: Mapping[Hashable, Sequence[float]] = field(default_factory=dict)  # by the key of a part
    in_scene: bool = False  # side by side, for an importer that would draw nodes of no scene too
    share_vertices: bool = True  # an importer that copies each primitive's vertices would lose by it


def describe_levels(nodes: Sequence[Json], by_instance: Sequence[Sequence[int]], part: Part, plan: LevelPlan) -> None:
    """Says on the nodes of each instance, the finest first, when each is drawn."""
    ranges = ranges_m(part, plan.switch_distances_m[part.key])
    coverages = _coverages(part, float(part.most_stretch), ranges[part.stretch.argmax(), 1:, 0].tolist())
    for own, own_ranges in zip(by_instance, shortest(ranges.reshape(-1)).reshape(ranges.shape).tolist(), strict=True):
        for node, distances in zip(own, own_ranges, strict=True):
            nodes[node]["extras"] = {**nodes[node].get("extras", {}), RANGE: distances}
        if not plan.in_scene:
            nodes[own[0]]["extensions"] = {MSFT_LOD: {"ids": list(own[1:])}}
            nodes[own[0]]["extras"][COVERAGE] = coverages


def lower_nodes(node: Json) -> list[int]:
    return list(node.get("extensions", {}).get(MSFT_LOD, {}).get("ids", ()))


def _coverages(part: Part, stretch: float, begins_m: Sequence[float]) -> list[float]:
    """The share of the screen's height down to which each level is drawn. The last is never culled.

    Loaders differ in what they take for a mesh's size. Its longest side is the least, so none of them switches early.
    """
    size_m, shares = float(np.ptp(part.mesh.box, axis=0).max()) * stretch, [1.0]
    for begin_m in begins_m:
        shares.append(min(size_m / (_SCREEN_HEIGHT_M * begin_m) if begin_m else 1, _APART * shares[-1]))
    return [*shortest(np.array(shares[1:])).tolist(), 0.0]
