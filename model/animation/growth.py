"""How large the clips make each part. Errors grow with it, so it is packed and judged at that size."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..arrays import Floats, length
from ..asset import Asset, Growth, Part
from .clips import Clip, Moment, node_worlds
from .hierarchy import Source

_NOISE = 1.001  # a length that grows by less has only been rounded


def with_growth(asset: Asset) -> Asset:
    """With `growths` on the parts that a clip makes longer than they are now."""
    growing = {clip: sources for clip in asset.clips if (sources := set(_growing(clip)))}
    if not growing:
        return asset

    def sized(part: Part) -> Part:
        carriers = set(asset.sources_above(set(asset.placements[part.key].carriers.tolist())))
        if not (growths := _longest(part, asset, [clip for clip, sources in growing.items() if sources & carriers])):
            return part
        return replace(part, growths=growths, lower=tuple(replace(level, growths=growths) for level in part.lower))

    return replace(asset, parts=tuple(map(sized, asset.parts)))


def _growing(clip: Clip) -> Iterator[Source]:
    """A bone that grows shows in the posed error instead."""
    for source, track in clip.tracks.items():
        if not source.is_bone and (_axis_lengths(track.worlds) > _NOISE * _axis_lengths(source.world)).any():
            yield source


def _longest(part: Part, asset: Asset, clips: list[Clip]) -> tuple[Growth, ...]:
    placed = asset.placements[part.key]
    nodes, rows = np.unique(placed.carriers, return_inverse=True)
    locals_ = placed.locals if placed.to_armature is None else placed.to_armature
    to_metres = np.diag([*[asset.metres_per_unit] * 3, 1])
    record, by_axis = _NOISE * _axis_lengths(part.matrices).max(axis=0), dict[int, Growth]()
    for clip in clips:
        worlds = to_metres @ node_worlds(asset.nodes, nodes, clip)
        for frame in np.unique(_axis_lengths(worlds).max(axis=0).argmax(axis=0)).tolist():
            found = Growth(Moment(clip.name, float(clip.frames[frame])), worlds[rows, frame] @ locals_)
            lengths = _axis_lengths(found.matrices).max(axis=0)
            by_axis |= dict.fromkeys(np.flatnonzero(lengths > record).tolist(), found)
            record = np.maximum(record, lengths)
    return tuple(dict.fromkeys(by_axis.values()))


def _axis_lengths(matrices: Floats) -> Floats:
    """(..., 3) of (..., 4, 4)."""
    return length(matrices[..., :3, :3].swapaxes(-1, -2))
