"""How bones and shape keys move a mesh, and how far that pulls matched points of two meshes apart.

A posed vertex is linear in the palette, and so is the gap between two points that are blends of vertices. All frames
therefore come from one matrix product, and a ceiling spares it for most points.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..model.animation.matrices import chained
from ..model.animation.skin import Skin
from ..model.arrays import Floats, Ints, digest_of, length
from ..model.mesh import Mesh

_EXTREMES, _SEARCHED = 3, 512  # poses, and the most frames among which they are looked for
_POINTS, _EXACTLY = 4096, 64  # at a time: for their ceilings, and in all frames


@dataclass(frozen=True, eq=False)
class Motion:
    """F frames."""

    palettes: Floats  # (F, J + 1, 3, 4) float32
    parents: Ints  # (J,) of the bones; -1 for a root
    keys: tuple[str, ...]  # (K,) the shape keys
    weights: Floats  # (F, K) float32

    @cached_property
    def digest(self) -> bytes:
        return digest_of(self.keys, self.palettes, self.weights)

    @property
    def kind(self) -> tuple[bool, int]:
        """Equal for those that give as many key poses."""
        return self.palettes.shape[1] > 1, len(self.keys)

    def skin_of(self, mesh: Mesh) -> Skin:
        """A mesh without weights stays put."""
        joints = self.palettes.shape[1]
        if mesh.skin and joints > 1:
            return mesh.skin
        return Skin(np.full((len(mesh.positions), 1), joints - 1), np.ones((len(mesh.positions), 1), np.float32))

    def offsets_of(self, mesh: Mesh) -> Floats:
        """(K, V, 3) zeros for a key that the mesh lacks."""
        own = dict(zip(mesh.morphs.names, mesh.morphs.positions, strict=True)) if mesh.morphs else {}
        still = np.zeros_like(mesh.positions)
        return np.array([own.get(key, still) for key in self.keys], np.float32).reshape(-1, *still.shape)

    def extremes(self, mesh: Mesh) -> Floats:
        """(P, J + 1, 3, 4) made-up poses, in which all bones at once are bent as far as they ever are, some way."""
        if (count := self.palettes.shape[1]) == 1:
            return self.palettes[:0]
        skin, joints = self.skin_of(mesh), np.arange(count)
        sums = [
            np.bincount(skin.joints.ravel(), (skin.weights * own[:, None]).ravel(), count) for own in mesh.positions.T
        ]
        centres = (
            np.array(sums).T / np.maximum(np.bincount(skin.joints.ravel(), skin.weights.ravel(), count), 1e-9)[:, None]
        )
        probes = np.ones((count, 4, 4), np.float32)  # four points around the vertices of each joint
        probes[:, :3] = centres[..., None] + np.eye(3, 4) * np.ptp(mesh.positions, axis=0).max() / 20
        places = (self._bends[..., :3, :] @ probes).reshape(-1, count, 12)
        apart, frames = length(places - probes[:, :3].reshape(count, 12)), []
        for _ in range(_EXTREMES):
            frames.append((apart / apart.max(initial=1e-30)).round(3).argmax(axis=0))  # rounded, so that ties stay ties
            apart = np.minimum(apart, length(places - places[frames[-1], joints]))
        bent = self._bends[np.array(frames), joints].swapaxes(0, 1)
        return chained(bent, np.r_[self.parents, -1]).swapaxes(0, 1)[:, :, :3]

    def key_poses(self, mesh: Mesh, extremes: Floats) -> Floats:
        """(3, P, V) the vertices in those poses of the bones, and with each shape key at full weight."""
        skin = self.skin_of(mesh)
        posed = [skin.deform(mesh.positions, palette) for palette in extremes]
        return np.array([*posed, *(mesh.positions + self.offsets_of(mesh))], np.float32).transpose(2, 0, 1)

    @cached_property
    def _bends(self) -> Floats:
        """(F, J + 1, 4, 4) what each joint adds to its parent's matrix, in some of the frames."""
        palettes = self.palettes[:: -(-len(self.palettes) // _SEARCHED)]
        whole = np.concatenate(
            [palettes, np.broadcast_to(np.eye(4, dtype=np.float32)[3], (*palettes.shape[:2], 1, 4))], axis=2
        )
        above = whole[:, np.r_[self.parents, -1]]
        above[abs(np.linalg.det(above)) < 1e-9] = np.eye(4)  # a bone that is scaled to nothing
        return np.linalg.solve(above, whole)


def end_to_end(motions: Sequence[Motion]) -> Motion:
    """The frames of several that have the same bones and shape keys."""
    palettes = np.concatenate([own.palettes for own in motions])
    return replace(motions[0], palettes=palettes, weights=np.concatenate([own.weights for own in motions]))


class Blends(NamedTuple):
    """Points on a mesh."""

    mesh: Mesh
    vertices: Ints  # (3, n)
    weights: Floats  # (3, n)


def gaps_in_motion(motion: Motion, ours: Blends, theirs: Blends, enough: float) -> Floats:
    """(n,) no less than the largest gap of each pair of points in any frame, and exactly that for the largest of all.

    Gaps that are not above `enough` are not measured exactly.
    """
    sides = [_Terms(motion, own) for own in (ours, theirs)]
    gaps = np.empty(ours.vertices.shape[1], np.float32)
    for main, points in _by_main_joint(sides[0].skin.joints[:, 0].take(ours.vertices[0])):
        joints = np.union1d(*(side.joints(points) for side in sides))
        keys = np.union1d(*(side.keys(points) for side in sides))
        terms = sides[0].of(points, joints, keys) - sides[1].of(points, joints, keys)  # (n, shapes, joints, 4)
        palettes = motion.palettes[:, None, joints]
        matrices = np.concatenate([palettes, palettes * motion.weights[:, keys, None, None, None]], axis=1)
        ceilings = _ceilings(terms, matrices, motion.palettes[:, main])
        rows = np.ascontiguousarray(matrices.transpose(1, 2, 4, 3, 0).reshape(-1, 3 * len(matrices)))
        order = np.argsort(-ceilings, kind="stable")
        for start in range(0, len(order), _EXACTLY):
            if ceilings[order[start]] <= enough:
                break
            some = order[start : start + _EXACTLY]
            x, y, z = (terms[some].reshape(len(some), -1) @ rows).reshape(len(some), 3, -1).swapaxes(0, 1)
            ceilings[some] = np.sqrt((x * x + y * y + z * z).max(axis=1))
            enough = max(enough, float(ceilings[some].max()))
        gaps[points] = ceilings
    return gaps


def _by_main_joint(joints: Ints) -> Iterator[tuple[int, Ints]]:
    for joint in np.unique(joints).tolist():
        points = np.flatnonzero(joints == joint)
        yield from ((joint, some) for some in np.array_split(points, -(-len(points) // _POINTS)))


def _ceilings(terms: Floats, matrices: Floats, main: Floats) -> Floats:
    """The gap as the `main` joint carries it, plus the most that each other joint and each shape key can add."""
    stretch = np.sqrt(abs(main[..., :3].swapaxes(1, 2) @ main[..., :3]).sum(axis=2).max())
    adding = matrices.astype(np.float64)
    adding[:, 0] -= main[:, None]
    stacked = adding.transpose(1, 2, 0, 3, 4).reshape(-1, 3 * len(matrices), 4)
    # In the axes in which a matrix's frames spread evenly, one radius around them all is a close fit.
    spreads, axes = np.linalg.eigh(stacked.swapaxes(1, 2) @ stacked)
    spreads = np.sqrt(np.maximum(spreads, 1e-12 * spreads[:, -1:] + 1e-30))[:, None]
    radii = length((stacked @ (axes / spreads)).reshape(len(stacked), -1, 12)).max(axis=1)
    by_matrix = terms.reshape(len(terms), -1, 4).swapaxes(0, 1)
    added = length(by_matrix @ (axes * spreads * radii[:, None, None]).astype(np.float32)).sum(axis=0)
    return stretch * length(terms[:, 0, :, :3].sum(axis=1)) + added


class _Terms:
    """What the palette's columns are multiplied by, to pose some points."""

    def __init__(self, motion: Motion, blends: Blends) -> None:
        self.skin, self._offsets, self._blends = motion.skin_of(blends.mesh), motion.offsets_of(blends.mesh), blends

    def joints(self, points: Ints) -> Ints:
        skin = self.skin.take(self._vertices(points))
        return np.unique(skin.joints[skin.weights > 0])

    def keys(self, points: Ints) -> Ints:
        return np.flatnonzero(self._offsets[:, self._vertices(points)].any(axis=(1, 2)))

    def of(self, points: Ints, joints: Ints, keys: Ints) -> Floats:
        """(n, 1 + keys, joints, 4)."""
        vertices = self._vertices(points)
        skin = self.skin.take(vertices)
        shapes = np.zeros((len(vertices), 1 + len(keys), 4), np.float32)
        shapes[:, 0, :3], shapes[:, 0, 3] = self._blends.mesh.positions[vertices], 1
        shapes[:, 1:, :3] = self._offsets[keys[:, None], vertices].swapaxes(0, 1)
        shares = (skin.weights[..., None] * (skin.joints[..., None] == joints)).sum(axis=1)
        by_vertex = shapes[:, :, None] * shares[:, None, :, None]
        rows = np.empty(len(self.skin.joints), np.intp)
        rows[vertices] = np.arange(len(vertices))
        corners = by_vertex.take(rows.take(self._blends.vertices[:, points]), axis=0)
        return np.einsum("cn,cn...->n...", self._blends.weights[:, points], corners)

    def _vertices(self, points: Ints) -> Ints:
        return np.flatnonzero(np.bincount(self._blends.vertices[:, points].ravel()))
