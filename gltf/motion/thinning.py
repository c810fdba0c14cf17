"""Making a clip as small as a limit on the distance of vertices allows: fewer channels, keys and bits.

Each channel may move what hangs from it by a tolerance. The errors add up along a chain of bones, so the clip is
played, and the tolerance lowered until the boxes round its vertices stay within the limit at every frame.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...encoding import runs
from ...encoding.codecs.meshopt_filters import Filtered, exponentials, quaternions
from ...model.animation.matrices import PATHS
from ...model.animation.probes import Probes, box_corners, furthest_corner
from ...model.arrays import FLOAT32_EPSILON, Bools, Floats, Ints, dot, length
from ..buffers import Values
from .channels import Channel, NodeTree, between, share_of_the_way

_TRIES = 8
_NEAR_ENOUGH = 0.8  # of the limit
_OWN_TIMES_BYTES = 130  # the JSON of a further accessor, which a channel needs once its keys are not the clip's
_MERGED_SECONDS = 0.01 / 24
_SOCKET_M = 0.1  # an engine may hang something from any node: a box that reaches this far stands for it


class Keys(NamedTuple):
    """A channel as it is stored."""

    channel: Channel  # as a player gets it
    stored: Values


@dataclass(frozen=True, eq=False)
class Thinner:
    tree: NodeTree
    probes: Probes  # of all meshes
    morph_reach_m: Mapping[int, float]  # by node: the furthest that its targets together move a vertex at weight 1
    limit_m: float
    is_fitted: bool  # otherwise it only takes out keys: it rounds none, and keeps the channels that stay at rest
    integers: bool  # whether rotations may be 16-bit integers
    filters: bool  # whether the file is compressed

    def thinned(self, channels: Sequence[Channel]) -> list[Keys]:
        """`channels` have the same seconds. Those that are left out stay as they are with no clip playing."""
        seconds, probes = channels[0].seconds, self._probes(channels)
        nodes = np.unique([channel.node for channel in channels])
        own, exact = np.split(self.tree.worlds(np.append(nodes, probes.nodes), channels, seconds), [len(nodes)])
        levers = self._levers(channels, nodes, own, _reaches(self.tree, nodes, own, probes, exact))
        best, low, high, tolerance_m = None, 0.0, np.inf, self.limit_m / 2
        for _ in range(_TRIES if self.limit_m > 0 else 0):
            keys = list(self._within(channels, tolerance_m / levers))
            played = [each.channel for each in keys]
            error_m = float(probes.gaps(self.tree.worlds(probes.nodes, played, seconds), exact).max())
            error_m += self._morph_error_m(channels, played)
            if error_m <= self.limit_m:
                best, low = keys, tolerance_m
                if error_m >= _NEAR_ENOUGH * self.limit_m or high < np.inf or not error_m:
                    break
            else:
                high = tolerance_m
            tolerance_m = max(tolerance_m * min(0.9 * self.limit_m / error_m, 4), low)
        best = list(self._within(channels, np.zeros(len(channels)))) if best is None else best
        if any(len(each.channel.seconds) > 1 for each in best):
            return best
        # A clip lasts until its last key, so one channel keeps that.
        first = channels[0]
        return [
            as_it_is(first),
            *(each for each in best if (each.channel.node, each.channel.path) != (first.node, first.path)),
        ]

    def _probes(self, channels: Sequence[Channel]) -> Probes:
        """Those that the clip moves, and one for each of its own nodes."""
        nodes = np.unique([channel.node for channel in channels])
        sizes = length(self.tree.worlds(nodes)[:, 0, :3, :3].swapaxes(1, 2)).max(axis=1)
        reach = np.repeat(_SOCKET_M / np.where(sizes > 0, sizes, 1)[:, None], 3, axis=1)
        own = nodes[~np.isin(nodes, self.probes.nodes)]
        moved = self._moved(nodes)
        sockets = box_corners(-reach, reach)[np.isin(nodes, own)]
        return Probes(np.append(self.probes.nodes[moved], own), np.concatenate([self.probes.corners[moved], sockets]))

    def _moved(self, nodes: Ints) -> Bools:
        moved = np.zeros(len(self.probes.nodes), bool)
        for boxes, above in self.tree.ancestry(self.probes.nodes):
            moved[boxes] |= np.isin(above, nodes)
        return moved

    def _levers(self, channels: Sequence[Channel], nodes: Ints, own: Floats, reach: Floats) -> Floats:
        """(C,) about the metres that a vertex moves for one unit of each channel's values."""
        sizes = length(own[..., :3, :3].swapaxes(-1, -2)).max(axis=(1, 2))
        scales = {channel.node: channel.values for channel in channels if channel.path == "scale"}

        def lever(channel: Channel) -> float:
            row = np.searchsorted(nodes, channel.node)
            scale = np.abs(scales.get(channel.node, self.tree.transforms[channel.node, PATHS["scale"]])).max() or 1
            by_path = {"translation": sizes[row] / scale, "rotation": 2 * reach[row], "scale": reach[row] / scale}
            return by_path[channel.path] if channel.path in by_path else self.morph_reach_m[channel.node]

        return np.maximum([lever(channel) for channel in channels], 1e-6)

    def _within(self, channels: Sequence[Channel], tolerances: Floats) -> Iterator[Keys]:
        def kind(index: int) -> tuple[str, int, bool]:
            return channels[index].path, channels[index].values.shape[1], channels[index].stepped

        for (path, width, stepped), group in groupby(sorted(range(len(channels)), key=kind), kind):
            alike = list(group)
            nodes, allowed = [channels[index].node for index in alike], tolerances[alike, None]
            values, seconds = np.array([channels[index].values for index in alike]), channels[0].seconds
            rests = [
                self.tree.weights[node] if path == "weights" else self.tree.transforms[node, PATHS[path]]
                for node in nodes
            ]
            at_rest = (_gaps(values, np.array(rests)[:, None], path) <= allowed).all(axis=1) & self.is_fitted
            kept = _needed_keys(values, seconds, allowed, path, stepped)
            stored, played = self._quantized(values, allowed, path)
            # Fewer keys must pay for times of their own, at the least that a key takes.
            key_bytes, counts = width * (4 if not self.is_fitted else 1 if self.filters else 2), kept.sum(axis=1)
            is_thinned = (key_bytes * len(seconds) > _OWN_TIMES_BYTES + (key_bytes + 4) * counts) | (counts == 1)
            for row in np.flatnonzero(~at_rest).tolist():
                rows = kept[row] if is_thinned[row] else slice(None)
                yield Keys(Channel(nodes[row], path, seconds[rows], played[row, rows], stepped), stored[row, rows])

    def _quantized(self, values: Floats, allowed: Floats, path: str) -> tuple[Values, Floats]:
        """As stored, and as played."""
        if not self.is_fitted:
            return values.astype("<f4"), values.astype("<f4")
        if path != "rotation" and self.filters and allowed.all():
            filtered = exponentials(values, 2 * allowed[..., None])
            return filtered, filtered.values
        if path == "rotation" and self.integers and allowed.min() >= 2**-18:
            bits = (2 - np.frexp(2 * allowed[..., None])[1]).clip(4, 16)
            stored = quaternions(values, bits) if self.filters else np.rint(values * 32767).astype("<i2")
            return stored, (stored.values if isinstance(stored, Filtered) else stored) / 32767
        return values.astype("<f4"), values.astype("<f4")

    def _morph_error_m(self, exact: Sequence[Channel], played: Sequence[Channel]) -> float:
        return max(
            (
                self.morph_reach_m[each.node]
                * length(self.tree.weights_of(each.node, played, each.seconds) - each.values).max()
                for each in exact
                if each.path == "weights"
            ),
            default=0.0,
        )


def as_it_is(channel: Channel) -> Keys:
    """Without the keys that only repeat a value which holds anyway."""
    values = channel.values.astype("<f4")
    if channel.stepped:
        kept = np.r_[True, (values[1:] != values[:-1]).any(axis=1)]
        kept[-1] = True
        channel, values = replace(channel, seconds=channel.seconds[kept]), values[kept]
    if len(values) > 2 and np.abs(values - values[0]).max() <= 2 * FLOAT32_EPSILON * np.abs(values[0]).max():
        channel, values = replace(channel, seconds=channel.seconds[[0, -1]]), values[[0, 0]]
    return Keys(replace(channel, values=values), values)


def _reaches(tree: NodeTree, nodes: Ints, own: Floats, probes: Probes, worlds: Floats) -> Floats:
    """How far from each of the `nodes` a box beneath it ever is. `own` are their matrices, and `worlds` the boxes'."""
    reach = np.zeros(len(nodes))
    for places, above in tree.ancestry(probes.nodes):
        played = np.isin(above, nodes)
        boxes, rows = places[played], np.searchsorted(nodes, above[played])
        from_node = worlds[boxes, :, :3]
        from_node[..., 3] -= own[rows, :, :3, 3]
        np.maximum.at(reach, rows, furthest_corner(from_node, probes.corners[boxes]).max(axis=1))
    return reach


def _gaps(a: Floats, b: Floats, path: str) -> Floats:
    return length(a - b * (np.sign(dot(a, b))[..., None] if path == "rotation" else 1))


def _needed_keys(values: Floats, seconds: Floats, allowed: Floats, path: str, stepped: bool) -> Bools:
    """(C, F) for (C, F, width), after Douglas and Peucker: a stretch that strays too far is cut where it is worst."""
    kept = np.zeros(values.shape[:2], bool)
    kept[:, 0], kept[:, -1] = True, (_gaps(values, values[:, :1], path) > allowed).any(axis=1)
    if stepped:
        kept[:, 1:] |= kept[:, -1:] & (values[:, 1:] != values[:, :-1]).any(axis=2)
        return kept
    # The stretches of all channels are looked at together, by their keys' numbers through all of those.
    flat, count = values.reshape(-1, values.shape[2]), len(seconds)
    firsts = np.flatnonzero(kept[:, -1]) * count
    lasts = firsts + count - 1
    while (has_inner := lasts - firsts > 1).any():
        firsts, lasts = firsts[has_inner], lasts[has_inner]
        sizes = lasts - firsts - 1
        before, after = firsts.repeat(sizes), lasts.repeat(sizes)
        inner = runs.spread(firsts + 1, sizes)
        shares = share_of_the_way(seconds[inner % count], seconds[before % count], seconds[after % count])
        gaps = _gaps(between(flat[before], flat[after], shares, path), flat[inner], path)
        worst = np.maximum.reduceat(gaps, runs.starts(sizes))
        cuts = inner[(gaps == worst.repeat(sizes)) & (gaps > allowed[inner // count, 0])]
        kept.flat[cuts] = True
        is_cut = worst > allowed[firsts // count, 0]
        firsts, lasts = np.sort(np.append(firsts[is_cut], cuts)), np.sort(np.append(cuts, lasts[is_cut]))
    # Blender's importer drops the first key of a jump, so the one before that must hold the way there.
    kept[:, :-2] |= kept[:, 1:-1] & kept[:, 2:] & (np.diff(seconds)[1:] < _MERGED_SECONDS)
    return kept
