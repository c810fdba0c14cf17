"""What a player makes of a clip between its keys, and how far that takes the vertices from where they should be."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats, Ints, bounds, dot, length, normalized
from ..asset import Asset, Part
from .clips import Clip
from .hierarchy import Source
from .matrices import IDENTITY, PATHS, chained, compose, decompose_motions
from .probes import box_corners, furthest_corner, probes_of

_SOCKET = 0.1  # an engine may hang something from an object without a mesh: a box that reaches this far stands for it
_TURN = PATHS["rotation"]


def slerp(a: Floats, b: Floats, shares: Floats) -> Floats:
    """(..., 4) quaternions at (...) `shares`. They turn at an even pace, the shorter way round."""
    a, b, shares = normalized(a.astype(np.float64)), normalized(b.astype(np.float64)), shares.astype(np.float64)
    cosines = dot(a, b)
    angles = np.maximum(np.arccos(np.minimum(np.abs(cosines), 1)), 1e-9)
    of_a, of_b = np.sin(angles * (1 - shares)), np.copysign(np.sin(angles * shares), cosines)
    return (of_a[..., None] * a + of_b[..., None] * b) / np.sin(angles)[..., None]


def interpolated(clip: Clip, sources: Sequence[Source], frames: Floats) -> Iterator[Floats]:
    """(S, P, 4, 4) local matrices at P `frames`: as a .glb turns them, and then as a .vpack does."""
    before, after, shares = _intervals(clip, frames)
    # A key without size takes its rotation from a neighbour.
    near = np.unique(np.clip([before - 1, before, after, after + 1], 0, len(clip.frames) - 1))
    matrices = np.array([clip.tracks[source].locals[near] for source in sources])
    played = matrices[:, :1].repeat(len(frames), axis=1)
    moves = (matrices != matrices[:, :1]).any(axis=(1, 2, 3))
    if not moves.any():
        yield played
        return
    for way in _between(matrices[moves], near.searchsorted(before), near.searchsorted(after), shares):
        played[moves] = way
        yield played.copy()


def _between(matrices: Floats, before: Ints, after: Ints, shares: Floats) -> Iterator[Floats]:
    """Both ways, for (S, K, 4, 4) keys."""
    turns = np.tile(IDENTITY, (*matrices.shape[:2], 1))
    turns[..., _TURN] = np.array(decompose_motions(list(matrices)))[..., _TURN]
    stretches = compose(turns)[..., :3, :3].swapaxes(-1, -2) @ matrices[..., :3, :3]

    def lerp(values: Floats) -> Floats:
        weights = shares.reshape(-1, *[1] * (values.ndim - 2))
        return values[:, before] + weights * (values[:, after] - values[:, before])

    first, second = turns[:, before, _TURN], turns[:, after, _TURN]
    second = second * np.where(dot(first, second) < 0, -1, 1)[..., None]
    played, stretches = lerp(matrices), lerp(stretches)
    for rotations in (slerp(first, second, shares), first + shares[:, None] * (second - first)):
        turned = np.tile(IDENTITY, (*played.shape[:2], 1))
        turned[..., _TURN] = rotations
        played[..., :3, :3] = compose(turned)[..., :3, :3] @ stretches
        yield played


def interpolated_weights(clip: Clip, source: Source, frames: Floats) -> Floats:
    """(P, K)."""
    (before, after, shares), weights = _intervals(clip, frames), clip.tracks[source].weights
    return weights[before] + shares[:, None] * (weights[after] - weights[before])


def _intervals(clip: Clip, frames: Floats) -> tuple[Ints, Ints, Floats]:
    """The keys on either side of each frame, and its share of the way. The first and the last key hold beyond."""
    before = (np.searchsorted(clip.frames, frames, "right") - 1).clip(0)
    after = np.minimum(before + 1, len(clip.frames) - 1)
    spans = clip.frames[after] - clip.frames[before]
    return before, after, ((frames - clip.frames[before]) / np.where(spans > 0, spans, np.inf)).clip(0, 1)


class Levers:
    """What hangs from each source, which turns an error of its matrix or weights into metres."""

    def __init__(self, asset: Asset) -> None:
        nodes = asset.nodes
        self._parents = {own: nodes[parent].source if parent != space else None for own, parent, space in nodes}
        self._boxes: dict[Source, Floats] = {}  # (4, 8) corners in its own axes
        self._morph_reach: dict[Source, dict[str, float]] = {}  # the furthest that each key moves a vertex, in metres
        self._metres: dict[Source, float] = {}  # that one unit of its space becomes
        for part in asset.parts:
            self._add_part(part, asset)
        for source, _, space in reversed(nodes):  # an instanced collection comes after what holds it
            if source.object and source not in self._boxes:
                self._boxes[source] = box_corners(np.full(3, -_SOCKET), np.full(3, _SOCKET))
            if space >= 0 and source in self._boxes:
                self._grow(nodes[space].source, source.world @ self._boxes[source])
        scales = [0.0] * len(nodes)
        for index, (source, _, space) in enumerate(nodes):
            holder = length(nodes[space].source.world[:3, :3].T).max() or 1
            scales[index] = asset.metres_per_unit if space < 0 else scales[space] * holder
            self._metres[source] = max(self._metres.get(source, 0), scales[index])

    def gaps_m(self, truth: Clip, ways: Iterable[Floats], weights: Mapping[Source, Floats]) -> Floats:
        """(S, P) by the tracks and frames of `truth`, in the worst of these `ways` to play it: (S, P, 4, 4) locals."""
        rows = {source: row for row, source in enumerate(truth.tracks)}
        parents = np.array([rows.get(parent, -1) if (parent := self._parents.get(own)) else -1 for own in rows])
        worlds = chained(np.array([track.locals for track in truth.tracks.values()]), parents)
        boxes = np.array([self._boxes.get(source, np.zeros((4, 8))) for source in rows])
        gaps = np.zeros(worlds.shape[:2])
        for locals_ in ways:
            gaps = np.maximum(gaps, furthest_corner((chained(locals_, parents) - worlds)[..., :3, :], boxes))
        gaps *= np.array([[self._metres.get(own, 0)] for own in rows])
        for source, played in weights.items():
            reach = [self._morph_reach.get(source, {}).get(name, 0) for name in source.weights]
            gaps[rows[source]] += np.abs(played - truth.tracks[source].weights) @ reach
        return gaps

    def gaps_between_keys_m(self, keys: Clip, truth: Clip) -> Floats:
        """(S, P) in either kind of file, whichever is worse."""
        weights = {own: interpolated_weights(keys, own, truth.frames) for own in keys.tracks if own.weights}
        return self.gaps_m(truth, interpolated(keys, list(keys.tracks), truth.frames), weights)

    def _add_part(self, part: Part, asset: Asset) -> None:
        placed, mesh = asset.placements[part.key], part.morphed or part.mesh
        rig = part.rig if placed.armatures is not None else None
        for node, corners in zip(*probes_of(placed, mesh, rig), strict=True):
            self._grow(asset.nodes[node].source, corners)
        if mesh.morphs:
            metres = length(mesh.morphs.positions).max(axis=1) * (part.stretch.max() or asset.metres_per_unit)
            self._morph_reach[asset.nodes[placed.nodes[0]].source] = dict(zip(mesh.morphs.names, metres, strict=True))

    def _grow(self, source: Source, corners: Floats) -> None:
        if source in self._boxes:
            corners = np.hstack([corners, self._boxes[source]])
        self._boxes[source] = box_corners(*bounds(corners[:3].T))


def with_key_gaps(asset: Asset) -> Asset:
    """With the `key_gap` of each part that a clip moves."""
    gaps = [(source, track.gap) for clip in asset.clips for source, track in clip.tracks.items() if track.gap]
    if not (largest := dict(sorted(gaps, key=lambda pair: pair[1].distance_m))):
        return asset

    def with_gap(part: Part) -> Part:
        placed = asset.placements[part.key]
        nodes = set(placed.nodes.tolist())
        if part.rig and placed.armatures is not None:
            nodes.update(range(placed.armatures[0], placed.armatures[0] + len(part.rig.bones) + 1))
        found = [largest[source] for source in asset.sources_above(nodes) if source in largest]
        return replace(part, key_gap=max(found, key=lambda gap: gap.distance_m)) if found else part

    return replace(asset, parts=tuple(map(with_gap, asset.parts)))
