"""The ways to store one attribute of a vertex, each with its encoder, its decoder and its GLSL."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Floats, normalized
from . import directions, octahedral

Codes = NDArray[Any]  # (N, stored components)


@dataclass(frozen=True)
class Codec:
    name: str
    scalar: str  # the dtype of one stored component
    encode: Callable[[Floats, int], Codes]  # (N, components) values, and how many bits of each code to use at most
    decode: Callable[[Codes], Floats]
    glsl: str = "c"  # the vec4 value, from the vec4 `c` of codes. Absent components of `c` are 0, and w is 1
    normalized: bool = False  # whether a GPU is told to fetch the codes as shares of the largest
    components: int | None = None  # that are stored, if not one for each of the value's


def _whole(values: Floats, bits: int) -> Codes:
    codes = np.rint(values)
    return codes.clip(0, 2**bits - 1, out=codes)


def _floats(codes: Codes) -> Floats:
    return codes.astype(np.float32)


def _unorm(scalar: str) -> Codec:
    full = np.iinfo(scalar).max
    return Codec(
        f"unorm{full.bit_length()}",
        scalar,
        encode=lambda values, _: np.rint(values.astype(np.float64).clip(0, 1) * full),
        decode=lambda codes: codes / np.float32(full),
        glsl=f"c / {full}.0",
        normalized=True,
    )


def _snorm(scalar: str) -> Codec:
    """A unit vector, and after it the bitangent's sign if there is a fourth component."""
    return Codec(
        f"snorm{np.iinfo(scalar).bits}",
        scalar,
        encode=partial(directions.encode, scalar=scalar),
        decode=lambda codes: np.hstack([normalized(_floats(codes[:, :3])), _floats(np.sign(codes[:, 3:]))]),
        glsl="vec4(normalize(c.xyz), sign(c.w))",
        normalized=True,
    )


FLOAT32 = Codec("float32", "<f4", lambda values, _: values, _floats)
# Whole numbers: joints, or steps along a grid.
UINT8, UINT16 = Codec("uint8", "u1", _whole, _floats), Codec("uint16", "<u2", _whole, _floats)
STEPS16 = Codec("steps16", "<u2", _whole, _floats, normalized=True)  # a GPU gets the share of the grid's whole span
UNORM8, UNORM16 = _unorm("u1"), _unorm("<u2")
SNORM8, SNORM16 = _snorm("i1"), _snorm("<i2")
OCTAHEDRAL16 = Codec(
    "oct16", "<i2", octahedral.encode, octahedral.decode, "vec4(vp_octahedral(ivec2(c.xy)), 1.0)", components=2
)
SIGN_FLAG = Codec(
    "flag",
    "<u2",
    encode=lambda signs, _: signs < 0,
    decode=lambda codes: 1 - 2 * _floats(codes & 1),
    glsl="vec4(1.0 - 2.0 * mod(c.x, 2.0))",
)
