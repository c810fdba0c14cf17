"""The ways in which a field can be stored, under the names that a layout gives them.

Codes are (V, components) uint32, each the very bits that are stored.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Floats, Ints, length
from ..dense import attributes
from .records import Kind

_LARGEST_HALF = 65504
_SIGNED = (Kind.SINT, Kind.SNORM, Kind.OCTAHEDRAL)
_FLOAT32_SLACK = 2.0**-7  # of a 16-bit code: a value that lies on one must not be cut down to the one below


@dataclass(frozen=True)
class Codec:
    name: str
    kind: Kind
    bits: tuple[int, ...]  # of each component. A value with fewer takes the first ones
    gridded: bool = False  # whether its codes are steps along a grid

    @property
    def is_plain(self) -> bool:
        """Whether Vulkan, D3D12 and Metal all have a vertex format for it. Any other is fetched as whole words."""
        return self.bits == (10, 10, 10, 2) or set(self.bits) in ({8}, {16}, {32})


def _family(name: str, kind: Kind, widths: Iterable[int], gridded: bool = False) -> list[Codec]:
    return [Codec(f"{name}{bits}", kind, (bits,) * 4, gridded) for bits in widths]


_FLOATS = _HALF, _FLOAT32 = Codec("half", Kind.FLOAT, (16,) * 4), Codec("float32", Kind.FLOAT, (32,) * 4)
_CONSTANT = Codec("constant", Kind.UINT, (0,) * 4, gridded=True)
_UNORMS = _family("unorm", Kind.UNORM, (8, 16))
_VECTORS = (*_family("snorm", Kind.SNORM, (8, 16)), Codec("unorm10", Kind.BIASED, (10, 10, 10, 2)), *_FLOATS)
_STEPS = (_CONSTANT, *_family("unorm", Kind.UINT, range(1, 25), gridded=True), *_FLOATS)
# By role. The first family of each runs from coarse to fine.
CODECS: dict[str, dict[str, Codec]] = {
    role: {codec.name: codec for codec in codecs}
    for role, codecs in {
        "position": (*_family("snorm", Kind.SINT, [16], True), *_family("unorm", Kind.UINT, [16], True), *_FLOATS),
        "normal": (*(Codec(f"oct{n}", Kind.OCTAHEDRAL, (n, n)) for n in range(4, 17)), *_VECTORS),
        "tangent": (*(Codec(f"angle{n}", Kind.ANGLE, (n - 1, 1)) for n in range(4, 17)), *_VECTORS),
        "uv": _STEPS,
        "color": (_CONSTANT, *_family("srgb", Kind.SRGB, range(2, 17)), *_UNORMS, *_FLOATS),
        "attribute": _STEPS,
        "joints": _family("uint", Kind.UINT, range(1, 17)),
        # The first weight has no bits: it is what the others leave of one.
        "weights": (*(Codec(f"implied{n}", Kind.UNORM, (0, n, n, n)) for n in range(2, 17)), *_UNORMS, _FLOAT32),
    }.items()
}


def largest_codes(kind: int, bits: Sequence[int]) -> Ints:
    return (1 << np.array(bits, np.int64) - (kind in _SIGNED)) - 1


def encode(kind: int, bits: Sequence[int], values: Floats, normals: Floats, truncated: bool = False) -> Ints:
    """An angle is taken about the decoded `normals`."""
    if kind == Kind.FLOAT:
        if bits[0] == 16:
            return values.clip(-_LARGEST_HALF, _LARGEST_HALF).astype("<f2").view("<u2").astype(np.uint32)
        # A GPU may take a subnormal for zero, which would put a normal on the other side of its frame's seam.
        return (values * (np.abs(values) >= np.finfo(np.float32).tiny)).astype("<f4").view("<u4")
    full = largest_codes(kind, bits)
    if kind == Kind.OCTAHEDRAL:
        codes = attributes.encode_normals(values, int(full[0])).T
    elif kind == Kind.ANGLE:
        codes = attributes.encode_tangents(values, normals, 2 ** (bits[0] - 2)).T
    else:
        exact = attributes.to_srgb(values) if kind == Kind.SRGB else values.astype(np.float64)
        exact = (exact + 1) / 2 if kind == Kind.BIASED else exact
        exact = exact if kind in (Kind.UINT, Kind.SINT) else exact * full
        rounded = np.floor(exact + _FLOAT32_SLACK) if truncated else np.rint(exact)
        codes = rounded.clip(-full if kind in _SIGNED else 0, full).astype(np.int32)
    return (codes & largest_codes(Kind.UINT, bits)).astype(np.uint32)


def decode(kind: int, bits: Sequence[int], codes: Ints, normals: Floats) -> Floats:
    """In float32, as a shader decodes it, but for any grid."""
    if kind == Kind.FLOAT:
        return codes.astype("<u2").view("<f2").astype(np.float32) if bits[0] == 16 else codes.view("<f4")
    full = largest_codes(kind, bits)
    if kind in _SIGNED:
        codes = np.maximum(np.where(codes > full, codes - 2 * (full + 1), codes), -full)
    if kind == Kind.OCTAHEDRAL:
        return attributes.decode_normals(codes.T, int(full[0]))
    if kind == Kind.ANGLE:
        return attributes.decode_tangents(codes.T.astype(np.int32), normals, 2 ** (bits[0] - 2))
    values = codes.astype(np.float32)
    if kind not in (Kind.UINT, Kind.SINT):
        values /= np.maximum(full, 1).astype(np.float32)
    if kind == Kind.SRGB:
        values[:, :3] = attributes.to_linear(values[:, :3])
    return 2 * values - 1 if kind == Kind.BIASED else values


def unit(directions: Floats) -> Floats:
    """Decoded normals or tangents at unit length. A fourth component is the bitangent's sign."""
    sizes = length(directions[:, :3])[:, None]
    signs = np.where(directions[:, 3:] < 0, np.float32(-1), np.float32(1))
    return np.hstack([directions[:, :3] / np.where(sizes > 0, sizes, 1), signs])


def write(vertices: NDArray[np.uint32], first_bit: int, bits: Sequence[int], codes: Ints) -> None:
    """Into (V, words) uint32, where those bits are still zero."""
    for width, column in zip(bits, codes.T, strict=True):
        word, shift = divmod(first_bit, 32)
        if width:
            vertices[:, word] |= column << np.uint32(shift)
        if shift + width > 32:
            vertices[:, word + 1] |= column >> np.uint32(32 - shift)
        first_bit += width


def read(vertices: Ints, first_bit: int, bits: Sequence[int]) -> Ints:
    codes = np.zeros((len(vertices), len(bits)), np.uint32)
    for width, column in zip(bits, codes.T, strict=True):
        word, shift = divmod(first_bit, 32)
        if width:
            column |= vertices[:, word] >> np.uint32(shift)
        if shift + width > 32:
            column |= vertices[:, word + 1] << np.uint32(32 - shift)
        column &= np.uint32(2**width - 1)
        first_bit += width
    return codes
