"""Attributes as integer codes, and back. Codes are (components, V) int32, and values float32 as a shader has them.

A vertex's codes depend on nothing but the vertex and the `Spec`. So clusters agree along their borders, and what an
attribute decodes to is known without packing anything: `decode_x(encode_x(values, step), step)`.
"""

import math
from collections.abc import Iterable

import numpy as np

from ...model.animation.skin import Skin
from ...model.arrays import Floats, Ints
from ...model.mesh import Mesh
from ..codecs.srgb import to_linear, to_srgb
from ..codecs.texels import Palette, kept_in_texels
from ..codecs.weights import apportioned
from .fields import MAX_CODE
from .layout import MAX_INFLUENCES, MIN_STEP

_SLACK = 64  # codes by which keeping a face in its texel may move it beyond the greatest UV


def finest_step(values: Floats) -> float:
    """The least power of two that `encode_lattice` can take as their step."""
    reach = max(float(values.max()), -float(values.min())) or 1
    return 2.0 ** math.ceil(math.log2(max(reach / MAX_CODE, MIN_STEP)))


def encode_lattice(values: Floats, step: float) -> Ints:
    """Positions, UVs, custom attributes and morph offsets: the nearest multiple of the step."""
    codes = np.rint(values.T.astype(np.float64, order="C") / float(np.float32(step)))
    if max(codes.max(), -codes.min()) > MAX_CODE + _SLACK:
        raise ValueError(f"a step of {step} is finer than these values allow")
    return codes.astype(np.int32)


def decode_lattice(codes: Ints, step: float) -> Floats:
    return np.multiply(codes.T, np.float32(step), dtype=np.float32, order="C")


def encode_uvs(mesh: Mesh, uv_map: str, step: float, palettes: Iterable[Palette]) -> Ints:
    return encode_lattice(kept_in_texels(mesh, uv_map, palettes, step / 2), step)


def encode_colors(colors: Floats, step: float) -> Ints:
    """Alpha is left out where it is one throughout."""
    return encode_lattice(to_srgb(colors[:, :3] if (colors[:, 3] == 1).all() else colors), step)


def decode_colors(codes: Ints, step: float) -> Floats:
    colors = np.ones((codes.shape[1], 4), np.float32)
    colors[:, : len(codes)] = decode_lattice(codes, step)
    colors[:, :3] = to_linear(colors[:, :3])
    return colors


def encode_skin(skin: Skin, scale: int) -> tuple[Ints, Ints]:
    """Joints, and weights that sum to `scale`, for as many influences as any vertex still has."""
    joints, codes = apportioned(skin, scale, min(MAX_INFLUENCES, skin.weights.shape[1]))
    used = np.flatnonzero(codes.any(axis=0))[-1] + 1
    return joints.T[:used].astype(np.int32), codes.T[:used]


def decode_skin(joints: Ints, weights: Ints, scale: int) -> Skin:
    return Skin(np.where(weights > 0, joints, 0).T.astype(np.int32), weights.T.astype(np.float32) / np.float32(scale))
