"""The ways to store one attribute of a vertex, and a vertex's fields, for every format with ordinary vertex buffers."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Floats
from . import directions, octahedral, srgb, tangent_angles

Codes = NDArray[Any]  # (N, stored components) the numbers that are stored, in any dtype that holds them

_LARGEST_HALF = 65504
_FLOAT32_SLACK = 2.0**-7  # of a 16-bit code: a value that lies on one must not be cut down to the one below
NO_NORMALS = np.empty((0, 3), np.float32)


class Kind(IntEnum):
    """What a code stands for. A flex mesh stores these numbers, and has no use for the last two."""

    FLOAT = 0
    UINT = 1
    SINT = 2
    UNORM = 3
    SNORM = 4
    BIASED = 5  # a unorm that stands for -1 to 1, since D3D12 has no signed 10:10:10:2
    SRGB = 6
    OCTAHEDRAL = 7
    ANGLE = 8
    DIRECTION = 9  # an snorm that is nearest in angle to a unit vector; a fourth component is the bitangent's sign
    SIGN = 10  # 1 for minus, in the lowest bit


@dataclass(frozen=True)
class Codec:
    kind: Kind
    bits: tuple[int, ...]  # of each component. A value with fewer takes the first ones
    name: str = ""  # in the text of a layout
    gridded: bool = False  # whether flex gives it a grid, and stores steps along that

    @property
    def is_signed(self) -> bool:
        """Whether its codes are in two's complement."""
        return self.kind in (Kind.SINT, Kind.SNORM, Kind.OCTAHEDRAL, Kind.DIRECTION)

    @property
    def scalar(self) -> str:
        """The dtype of one component, where those are whole bytes."""
        letter = "f" if self.kind == Kind.FLOAT else "i" if self.is_signed else "u"
        return f"<{letter}{self.bits[0] // 8}"

    def largest(self, components: int = 1) -> Any:
        """The largest code of each of the first components: one number if they agree, which numpy is faster with."""
        codes = [2 ** (bits - self.is_signed) - 1 for bits in self.bits[:components]]
        return codes[0] if len(set(codes)) == 1 else np.array(codes)

    def encode(
        self, values: Floats, normals: Floats = NO_NORMALS, most_bits: int | None = None, truncated: bool = False
    ) -> Codes:
        """An angle is taken about the decoded `normals`. Directions and steps use only `most_bits` of each code."""
        used_bits = min(self.bits[0], most_bits or self.bits[0])
        match self.kind:
            case Kind.FLOAT:
                return values.clip(-_LARGEST_HALF, _LARGEST_HALF).astype("<f2") if self.bits[0] == 16 else values
            case Kind.OCTAHEDRAL:
                return octahedral.encode(values, self.largest(), 2 ** (self.bits[0] - used_bits))
            case Kind.ANGLE:
                return tangent_angles.encode(values, normals, 2 ** (self.bits[0] - 2)).T
            case Kind.DIRECTION:
                return directions.encode(values, used_bits, self.scalar)
            case Kind.SIGN:
                return values < 0
        largest = 2**used_bits - 1 if self.kind == Kind.UINT else self.largest(values.shape[1])
        exact = self._in_codes(values)
        codes = np.floor(exact + _FLOAT32_SLACK) if truncated else np.rint(exact)
        return codes.clip(-largest if self.is_signed else 0, largest, out=codes)

    def decode(self, codes: Codes, normals: Floats = NO_NORMALS) -> Floats:
        """In float32, as a shader decodes it, but for any grid."""
        match self.kind:
            case Kind.FLOAT | Kind.UINT | Kind.SINT:
                return self._floats(codes)
            case Kind.OCTAHEDRAL:
                return octahedral.decode(self._floats(np.asfortranarray(codes)), self.largest())
            case Kind.ANGLE:
                return tangent_angles.decode(codes.T.astype(np.int32), normals, 2 ** (self.bits[0] - 2))
            case Kind.DIRECTION:
                return directions.unit(codes.astype(np.float32))
            case Kind.SIGN:
                return 1 - 2 * (codes & 1).astype(np.float32)
        shares = self._floats(codes) / np.maximum(self.largest(codes.shape[1]), 1).astype(np.float32)
        if self.kind == Kind.SRGB:
            shares[:, :3] = srgb.to_linear(shares[:, :3])
        return 2 * shares - 1 if self.kind == Kind.BIASED else shares

    def _floats(self, codes: Codes) -> Floats:
        """The least signed code stands for the same as the next."""
        floats = codes.astype(np.float32)
        return np.maximum(floats, -self.largest(), out=floats) if self.is_signed else floats

    def _in_codes(self, values: Floats) -> Floats:
        """Before rounding."""
        exact = srgb.to_srgb(values) if self.kind == Kind.SRGB else values.astype(np.float64, copy=False)
        if self.kind in (Kind.UINT, Kind.SINT):
            return exact
        shares = (exact + 1) / 2 if self.kind == Kind.BIASED else exact
        return shares * self.largest(values.shape[1])


@dataclass(frozen=True)
class Field:
    """One attribute in a vertex."""

    semantic: str
    codec: Codec
    width: int  # the components of its value
    stream: int = 0
    first_bit: int = 0  # within a vertex of its stream

    @property
    def bits(self) -> tuple[int, ...]:
        """Of each component that is stored."""
        return self.codec.bits[: self.width]

    @property
    def end_bit(self) -> int:
        return self.first_bit + sum(self.bits)


FLOAT32 = Codec(Kind.FLOAT, (32,) * 4, "float32")
# Whole numbers: joints, or steps along a grid.
UINT8, UINT16 = Codec(Kind.UINT, (8,) * 4), Codec(Kind.UINT, (16,) * 4)
SINT16 = Codec(Kind.SINT, (16,) * 4)
UNORM8, UNORM16 = Codec(Kind.UNORM, (8,) * 4, "unorm8"), Codec(Kind.UNORM, (16,) * 4, "unorm16")
DIRECTION8, DIRECTION16 = Codec(Kind.DIRECTION, (8,) * 4), Codec(Kind.DIRECTION, (16,) * 4)
OCTAHEDRAL16 = Codec(Kind.OCTAHEDRAL, (16, 16))
SIGN_FLAG = Codec(Kind.SIGN, (16,))
