"""Keeping a face in its texel under Closest filtering.

A face that takes its colour from a palette has all its UVs on one spot, and snapping puts that spot on a texel's very
corner. Rounding to the nearest code then changes the colour of about three faces in four.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ...model.arrays import FLOAT32_EPSILON, Floats
from ...model.asset import Part
from ...model.mesh import Mesh

_NOISE = 4 * FLOAT32_EPSILON  # of a UV: what decoding it, flipping it and interpolating it in float32 can add
_NARROW = 16  # times the rounding error. A wider triangle can only lose a sliver to the next texel


class Palette(NamedTuple):
    """A texture with Closest filtering, as one material slot of a mesh samples it."""

    slot: int
    uv_map: str
    to_texels: tuple[float, ...]  # two rows of a 2D affine matrix

    def texels(self, uvs: Floats) -> Floats:
        """(2, N) from (N, 2). The whole part is the texel's column or row."""
        matrix = np.reshape(self.to_texels, (2, 3))
        # Rounded as a GPU rounds it: in float32, 0.01 is a little less than one texel of 100, but their product is 1.
        return (matrix[:, :2] @ uvs.T + matrix[:, 2:]).astype(np.float32).astype(np.float64)


def palettes_of(part: Part) -> Iterator[Palette]:
    for slot, material in enumerate(part.materials):
        for texture in material.textures:
            for name in part.mesh.uvs if texture.closest else ():
                if texture.uses(part.mesh, name):
                    to_texels = np.multiply(texture.uv_transform, np.repeat(texture.size, 3))
                    yield Palette(slot, name, tuple(to_texels.tolist()))


def plan_palettes(parts: Iterable[Part]) -> dict[Mesh, tuple[Palette, ...]]:
    """Those of all of a mesh's users together, so that it is still stored once."""
    found: dict[Mesh, set[Palette]] = {}
    for part in parts:
        found.setdefault(part.mesh, set()).update(palettes_of(part))
    return {mesh: tuple(sorted(palettes)) for mesh, palettes in found.items()}


def kept_in_texels(mesh: Mesh, uv_map: str, palettes: Iterable[Palette], rounding: Floats | float) -> Floats:
    """(V, 2) a UV map, with faces moved just so far into their texels that `rounding` cannot move them out.

    `rounding` is the most that storing changes a u and a v: one figure, one for each, or (V, 2).
    """
    uvs = mesh.uvs[uv_map]
    for palette in (palette for palette in palettes if palette.uv_map == uv_map):
        linear = np.reshape(palette.to_texels, (2, 3))[:, :2]
        texels = palette.texels(uvs)
        margins = np.minimum(np.abs(linear) @ (rounding + _NOISE * np.maximum(np.abs(uvs), 1)).T, 0.5)
        corners, moves = mesh.triangles[mesh.materials == palette.slot].T, np.zeros_like(texels)
        for axis in range(2):
            at, margin = texels[axis].take(corners), margins[axis].take(corners)
            least, most = at.min(axis=0), at.max(axis=0)
            texel = np.floor((least + most) / 2)
            pinned = (least >= texel) & (most <= texel + 1) & (most - least < _NARROW * margin.max(axis=0))
            moves[axis, corners[:, pinned]] = (np.clip(at, texel + margin, texel + 1 - margin) - at)[:, pinned]
        uvs = (uvs + (np.linalg.pinv(linear) @ moves).T).astype(np.float32)
    return uvs
