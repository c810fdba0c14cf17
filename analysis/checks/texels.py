"""Triangles that sample another texel than before, where a texture has Closest filtering."""

import numpy as np

from ...encoding.codecs.texels import palettes_of
from ...encoding.parts import PackedPart
from ...model.arrays import Bools, Floats
from ...model.asset import Asset
from ...model.units import TRIANGLES
from .check import Check, each
from .findings import Errors
from .marks import ALL, counted_triangles

# Of its area. A triangle that is many texels wide gets there when its UVs are a quarter of a texel off.
_SHARE = 0.25
_BLOCK = 4096  # triangles at a time
# Evenly spread over a triangle: a Fibonacci lattice, mapped so as to keep areas.
_OUT, _ACROSS = np.sqrt((np.arange(89) + 0.5) / 89), (np.arange(89) * 55 + 0.5) % 89 / 89
_SAMPLES = np.column_stack([_OUT * _ACROSS, _OUT * (1 - _ACROSS)])


def _miscoloured(packed: PackedPart, _asset: Asset) -> Errors:
    mesh, palettes = packed.mesh, set(palettes_of(packed.part))
    wrong = np.zeros(len(mesh.decoded.triangles), bool)
    for name, source, decoded in mesh.layers("uvs") if palettes else ():
        for palette in (palette for palette in palettes if palette.uv_map == name):
            own = np.flatnonzero(mesh.decoded.materials == palette.slot)
            corners = mesh.decoded.triangles[own].T
            for before, after in zip(palette.texels(source), palette.texels(decoded), strict=True):
                wrong[own] |= _changed(before.take(corners), after.take(corners))
    triangles = mesh.encoded.source_triangles[wrong]
    return counted_triangles(packed, triangles, np.full(len(triangles), ALL))


def _changed(before: Floats, after: Floats) -> Bools:
    """Of triangles whose (3, T) corners have these coordinates along one axis of the image."""
    both = np.vstack([before, after])
    has_border = np.floor(both.min(axis=0)) != np.floor(both.max(axis=0))
    # No strip across a triangle holds more than twice its share of the width.
    moved_far = 2 * np.abs(after - before).max(axis=0) > _SHARE * np.minimum(np.ptp(before, axis=0), 1)
    changed, doubtful = np.zeros(before.shape[1], bool), np.flatnonzero(has_border & moved_far)
    for start in range(0, len(doubtful), _BLOCK):
        some = doubtful[start : start + _BLOCK]
        # From the first corner, so that a triangle on one spot gives exactly that spot.
        old, new = (np.floor(at[0, some] + _SAMPLES @ (at[1:, some] - at[0, some])) for at in (before, after))
        changed[some] = (old != new).mean(axis=0) > _SHARE
    return changed


WRONG_TEXELS = Check(
    key="wrong_texel_triangles",
    label="Wrong Texels",
    unit=TRIANGLES,
    mode="wrong-texels",
    help="Triangles that take their colour from another texel than before, under Closest filtering",
    symptom="{} will change colour",
    budget_help="The most triangles that may sample another texel, under Closest filtering",
    suggested=0.0,
    noticeable=lambda _: 0,
    measure=each(_miscoloured),
    reads=("uv",),
    domain="triangle",
)
