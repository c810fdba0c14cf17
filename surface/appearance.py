"""Normals, tangents, colours and UVs side by side, and what a difference in them amounts to as a length.

A length can be held against a pixel, as the distance between two surfaces can. A texture that has slipped counts by how
far it has moved along the surface, times its contrast there if that is known. A patch that is shaded or coloured
differently counts by its width times its contrast, since the eye sums light over a small area.

That is the one rule wherever triangles differ: in the simplifier, in a level of detail and in a shipped file.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..encoding.codecs.srgb import to_srgb
from ..model.arrays import Floats, Ints, digest_of
from ..model.columns import cross, dot, length, unit
from ..model.finish import CELLS
from ..model.mesh import Mesh

_SHADING = 0.25  # the contrast that a normal makes by turning one radian, on a matte surface
_MATTE_DEG = 2.0  # the `blur_deg` of such a surface
_HIGHLIGHT = 0.1  # the contrast on a glossy one, for each `blur_deg` of a turn: a highlight is far brighter than white
_COLOR = 1 / 255  # that a colour may change in any case
_UV = 1 / 2048  # and a UV
OF_TANGENT = 0.5  # of its turn counts: it turns only the part of a normal that a map has tilted


class Rounding(NamedTuple):
    """Differences that are judged elsewhere, vertex by vertex, and so do not count again."""

    position: float = 0  # in the mesh's units. It carries all the others along
    normal_deg: float = 0
    tangent_deg: float = 0
    uv: float = 0
    color: float = 0  # from 0 to 1


class Look(NamedTuple):
    """What the materials of a mesh show of it."""

    blur_deg: Floats  # (T,) how far the normals of each triangle may turn unseen
    uv_maps: tuple[str, ...]
    colors: tuple[str, ...]
    ranges: tuple[Ints | None, ...] = ()  # by material slot: as `Asset.color_ranges`, of its image on the first map
    highlights: bool = True  # whether a turn counts by how far it moves those
    tangent_blur_deg: Floats | None = None  # (T,) as `blur_deg`, if any material uses tangents
    rounding: Rounding = Rounding()

    @property
    def digest(self) -> bytes:
        return digest_of(*self[:3], *self.ranges, self.highlights, self.tangent_blur_deg, tuple(self.rounding))


class Appearance:
    """Of meshes end to end, each with the look of its reference. Only a reference's triangles can judge a shift."""

    def __init__(self, meshes: Sequence[Mesh], looks: Sequence[Look], references: Sequence[Mesh]) -> None:
        self._maps, self._colors = max(len(own.uv_maps) for own in looks), max(len(own.colors) for own in looks)
        self.directions = 6 if any(own.tangent_blur_deg is not None for own in looks) else 3
        self._first_color = self.directions + 2 * self._maps
        values = [self._values(*own) for own in zip(meshes, looks, strict=True)]
        self.values: Floats = np.hstack(values)  # (C, V) the normal and any tangent, then each UV map, then each colour
        scales = [
            self._scales_of(mesh, look, own) if mesh is reference else np.zeros((5 + self._maps, len(mesh.triangles)))
            for mesh, look, reference, own in zip(meshes, looks, references, values, strict=True)
        ]
        self._scales = np.hstack(scales).astype(np.float32)
        # The first table is for images of which nothing is known.
        tables: dict[int, Ints] = {id(None): np.broadcast_to(np.array([[0], [255]], np.uint8), (CELLS, CELLS, 2, 4))}
        tables |= {id(own): own for look in looks for own in look.ranges if own is not None}
        self._ranges = np.array(list(tables.values()), np.int16).reshape(-1, 8) if len(tables) > 1 else None
        numbers = {key: number for number, key in enumerate(tables)}
        by_slot = (np.array([numbers[id(own)] for own in look.ranges or [None]]) for look in looks)
        self._tables = np.concatenate(
            [own.take(mesh.materials, mode="clip") for own, mesh in zip(by_slot, meshes, strict=True)]
        )

    def turns(self, ours: Floats, theirs: Floats) -> Floats:
        """(n,) the chord between the normals of (C, n) values."""
        return length(unit(ours[:3]) - unit(theirs[:3]))

    def slips(self, ours: Floats, theirs: Floats) -> Floats:
        """(maps, n) in units of UV."""
        apart = ours[self.directions : self._first_color] - theirs[self.directions : self._first_color]
        return np.sqrt(apart[::2] ** 2 + apart[1::2] ** 2)

    def tints(self, ours: Floats, theirs: Floats) -> Floats:
        """(n,) the largest difference of any colour's channel, from 0 to 1."""
        return abs(ours[self._first_color :] - theirs[self._first_color :]).max(axis=0, initial=0)

    def shifts(self, ours: Floats, theirs: Floats, triangles: Ints, widths: Floats) -> Floats:
        """(n,) all of those as a length, on these `triangles` of a reference, over patches of these `widths`."""
        scales = self._scales.take(triangles, axis=1)
        per_radian, unseen_normal, unseen_tangent, unseen_uv, unseen_color = scales[:5]
        turned = self.turns(ours, theirs) - unseen_normal
        if self.directions > 3:
            turned = np.maximum(turned, OF_TANGENT * (self.turns(ours[3:], theirs[3:]) - unseen_tangent))
        contrast = turned * per_radian
        if self._colors:
            contrast = np.maximum(contrast, self.tints(ours, theirs) - unseen_color)
        slipped = (self.slips(ours, theirs) - unseen_uv) * scales[5:]
        if self._ranges is not None:
            some, first_map = np.flatnonzero(slipped[0] > 0), slice(self.directions, self.directions + 2)
            seen = self._contrasts(ours[first_map, some], theirs[first_map, some], triangles.take(some))
            slipped[0, some] = np.minimum(slipped[0, some], widths.take(some)) * seen
        return np.minimum(np.maximum(contrast * widths, slipped.max(axis=0, initial=0)), widths)

    def _contrasts(self, ours: Floats, theirs: Floats, triangles: Ints) -> Floats:
        """The most that a triangle's image can differ between two (2, n) UVs."""
        assert self._ranges is not None
        cells = (np.floor(CELLS * uvs).astype(np.int64) % CELLS for uvs in (ours, theirs))
        a, b = (self._ranges.take((self._tables.take(triangles) * CELLS + v) * CELLS + u, axis=0).T for u, v in cells)
        return np.maximum(a[4:] - b[:4], b[4:] - a[:4]).max(axis=0) / np.float32(255)

    def _values(self, mesh: Mesh, look: Look) -> Floats:
        """A mesh that names its layers otherwise than its reference shows its render map, and its first colour."""
        values = np.zeros((self._first_color + 4 * self._colors, len(mesh.positions)), np.float32)
        values[:3] = mesh.normals.T
        if look.tangent_blur_deg is not None and mesh.tangents is not None:
            values[3:6] = mesh.tangents[:, :3].T
        for index, name in enumerate(look.uv_maps if mesh.uvs else ()):
            values[self.directions + 2 * index :][:2] = mesh.uvs[mesh.uv_map_for(name)].T
        for index, name in enumerate(look.colors):
            colors = mesh.colors.get(name, next(iter(mesh.colors.values()), np.ones((1, 4))))
            values[self._first_color + 4 * index :][:4] = to_srgb(colors.clip(0, 1)).T
        return values

    def _scales_of(self, mesh: Mesh, look: Look, values: Floats) -> Floats:
        """(5 + maps, T) the contrast of a turn, four differences that are unseen, and the length of one unit of UV."""
        gloss = _MATTE_DEG / look.blur_deg if look.highlights else np.ones_like(look.blur_deg)
        contrast = np.minimum(_SHADING * np.radians(_MATTE_DEG) * gloss * gloss * gloss, _HIGHLIGHT)
        rounding, tangents_deg = look.rounding, 180 if look.tangent_blur_deg is None else look.tangent_blur_deg
        corners = mesh.positions.T.take(mesh.triangles.T, axis=1)
        sides = corners[:, [1, 2, 0]] - corners
        normals, tangents, uvs, colors = (
            rounding.position * _steepest(own, mesh.triangles, sides) if rounding.position else 0
            for own in np.split(values, [3, self.directions, self._first_color])
        )
        scales = [
            contrast / np.radians(look.blur_deg),
            np.radians(look.blur_deg + rounding.normal_deg) + normals,
            np.radians(tangents_deg + rounding.tangent_deg) + tangents,
            _UV + rounding.uv + uvs,
            _COLOR + rounding.color + colors,
        ]
        for index in range(self._maps):
            steps = _squared_steps(values[self.directions + 2 * index :][:2], mesh.triangles).sum(axis=0)
            scales.append(np.sqrt(dot(sides, sides).sum(axis=0) / np.maximum(steps, 1e-12)))
        return np.array(np.broadcast_arrays(*scales))


def _steepest(values: Floats, triangles: Ints, sides: Floats) -> Floats:
    """(T,) the most that (C, V) `values` change over one unit of length, along any of the (3, 3, T) `sides`."""
    return np.sqrt((_squared_steps(values, triangles) / np.maximum(dot(sides, sides), 1e-30)).max(axis=0))


def _squared_steps(values: Floats, triangles: Ints) -> Floats:
    """(3, T) of (C, V) `values`, along each side."""
    at_corners = values.take(triangles.T, axis=1)
    return ((at_corners[:, [1, 2, 0]] - at_corners) ** 2).sum(axis=0)


def widths_of(corners: Floats) -> Floats:
    """(n,) of a square with the area of each triangle of (3, 3, n) `corners`."""
    return np.sqrt(length(cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])) / 2)
