"""Channels, and the poses that they give a tree of nodes, by section 3.11 and appendix C of the glTF specification."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ...model.animation.interpolation import slerp
from ...model.animation.matrices import PATHS, chained, compose
from ...model.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Channel:
    node: int
    path: str  # translation, rotation, scale or weights
    seconds: Floats  # (K,) float32, rising
    values: Floats  # (K, width)
    stepped: bool = False

    def at(self, seconds: Floats) -> Floats:
        """(F, width). The first and the last key hold before and after."""
        if len(seconds) == len(self.seconds) and (seconds == self.seconds).all():
            return self.values
        if (self.values == self.values[0]).all():
            return self.values[:1].repeat(len(seconds), axis=0)
        before = (np.searchsorted(self.seconds, seconds, "right") - 1).clip(0)
        after = np.minimum(before + 1, len(self.seconds) - 1)
        shares = share_of_the_way(seconds, self.seconds[before], self.seconds[after])
        return between(self.values[before], self.values[after], shares * (not self.stepped), self.path)


def share_of_the_way(now: Floats, start: Floats, end: Floats) -> Floats:
    return ((now - start) / np.where(end > start, end - start, np.inf)).clip(0, 1)


def between(a: Floats, b: Floats, shares: Floats, path: str) -> Floats:
    """(..., width) at (...) `shares`."""
    if path == "rotation":
        return slerp(a, b, shares)
    shares = shares.astype(np.float64)[..., None]
    return (1 - shares) * a + shares * b


@dataclass(frozen=True, eq=False)
class NodeTree:
    """All of a file's nodes."""

    parents: Ints  # (N,) -1 for a root
    transforms: Floats  # (N, 10) with no clip playing
    weights: Mapping[int, Floats]  # by node that has morph targets, likewise

    def with_ancestors(self, nodes: Ints) -> Bools:
        """(N,)."""
        found = np.zeros(len(self.parents), bool)
        while len(nodes := nodes[nodes >= 0]):
            found[nodes] = True
            nodes = np.unique(self.parents[nodes])
        return found

    def ancestry(self, nodes: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Places in `nodes`, and for each the node itself; then its parent, and so on."""
        places = np.arange(len(nodes))
        while len(places):
            yield places, nodes
            nodes = self.parents[nodes]
            places, nodes = places[nodes >= 0], nodes[nodes >= 0]

    def worlds(self, nodes: Ints, channels: Iterable[Channel] = (), seconds: Floats | None = None) -> Floats:
        """(n, F, 4, 4) from each of `nodes` to the world; at one moment if no `seconds` are given."""
        seconds = np.zeros(1) if seconds is None else seconds
        needed = self.with_ancestors(nodes)
        rows = np.append(np.where(needed, np.cumsum(needed) - 1, -1), -1)
        transforms = np.repeat(self.transforms[needed, None], len(seconds), axis=1)
        for channel in channels:
            if channel.path != "weights" and needed[channel.node]:
                transforms[rows[channel.node], :, PATHS[channel.path]] = channel.at(seconds)
        return chained(compose(transforms), rows[self.parents[needed]])[rows[nodes]]

    def weights_of(self, node: int, channels: Iterable[Channel], seconds: Floats) -> Floats:
        """(F, K)."""
        played = (channel.at(seconds) for channel in channels if (channel.node, channel.path) == (node, "weights"))
        return next(played, np.tile(self.weights[node], (len(seconds), 1)))
