"""Each attribute as integer codes, and back. Codes are (components, V) int32, and values float32 as a shader has them.

A vertex's codes depend on nothing but the vertex and the `Spec`. So clusters agree along their borders, and what an
attribute decodes to is known without packing anything: `decode_x(encode_x(values, step), step)`.
"""

import math
from collections.abc import Iterable

import numpy as np

from ...model.animation.skin import Skin
from ...model.arrays import Floats, Ints
from ...model.mesh import Mesh
from ..codecs import octahedral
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


def to_linear(curved: Floats) -> Floats:
    return np.where(curved > 0.04045, ((np.maximum(curved, 0) + 0.055) / 1.055) ** 2.4, curved / 12.92)


def to_srgb(colors: Floats) -> Floats:
    """The curve goes on above one, and its straight part below zero. Alpha is linear."""
    curved = colors.astype(np.float64)
    linear = curved[:, :3]
    curved[:, :3] = np.where(linear > 0.0031308, 1.055 * np.maximum(linear, 0) ** (1 / 2.4) - 0.055, 12.92 * linear)
    return curved


def encode_normals(normals: Floats, scale: int) -> Ints:
    """On an unfolded octahedron, from `-scale` to `scale`."""
    return octahedral.nearest(normals, scale)


def decode_normals(codes: Ints, scale: int) -> Floats:
    u, v = codes.astype(np.float32)
    z = scale - np.abs(u) - np.abs(v)
    fold = np.minimum(z, 0)
    return _unit(u + np.where(u < 0, -fold, fold), v + np.where(v < 0, -fold, fold), z)


def encode_tangents(tangents: Floats, normals: Floats, scale: int) -> Ints:
    """The way round a square about the decoded `normals`, within two `scale` of zero; and 1 for a negative sign."""
    x, y = (np.einsum("iv,vi->v", axis, tangents[:, :3]) for axis in _frame(normals))
    turns = np.copysign(1 - x / np.maximum(np.abs(x) + np.abs(y), np.float32(1e-30)), y)
    codes = np.rint(turns * scale).astype(np.int32)
    return np.array([np.where(codes == -2 * scale, 2 * scale, codes), tangents[:, 3] < 0], np.int32)


def decode_tangents(codes: Ints, normals: Floats, scale: int) -> Floats:
    """A code beyond half a turn stands for the one a whole turn less."""
    turns = np.where(codes[0] > 2 * scale, codes[0] - 4 * scale, codes[0]).astype(np.float32)
    x = scale - np.abs(turns)
    first, second = _frame(normals)
    directions = _unit(*(first * x + second * np.copysign(scale - np.abs(x), turns)))
    return np.column_stack([directions, (1 - 2 * codes[1]).astype(np.float32)])


def encode_skin(skin: Skin, scale: int) -> tuple[Ints, Ints]:
    """Joints, and weights that sum to `scale`, for as many influences as any vertex still has."""
    joints, codes = apportioned(skin, scale, min(MAX_INFLUENCES, skin.weights.shape[1]))
    used = np.flatnonzero(codes.any(axis=0))[-1] + 1
    return joints.T[:used].astype(np.int32), codes.T[:used]


def decode_skin(joints: Ints, weights: Ints, scale: int) -> Skin:
    return Skin(np.where(weights > 0, joints, 0).T.astype(np.int32), weights.T.astype(np.float32) / np.float32(scale))


def _frame(normals: Floats) -> tuple[Floats, Floats]:
    """Two (3, V) directions across each normal, by Duff et al., "Building an Orthonormal Basis, Revisited", 2017."""
    x, y, z = np.ascontiguousarray(normals.T)
    sign = np.where(z < 0, np.float32(-1), np.float32(1))
    a = -1 / (sign + z)
    b = x * y * a
    return np.array([1 + sign * x * x * a, sign * b, -sign * x]), np.array([b, sign + y * y * a, -y])


def _unit(x: Floats, y: Floats, z: Floats) -> Floats:
    size = np.sqrt(x * x + y * y + z * z)
    return np.column_stack([x / size, y / size, z / size])
