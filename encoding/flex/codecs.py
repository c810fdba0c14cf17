"""The codecs that a layout can name for each field, and their codes packed bit to bit."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Ints
from ..codecs.codec import FLOAT32, UNORM8, UNORM16, Codec, Codes, Field, Kind


def _family(name: str, kind: Kind, widths: Iterable[int], gridded: bool = False) -> list[Codec]:
    return [Codec(kind, (bits,) * 4, f"{name}{bits}", gridded) for bits in widths]


_FLOATS = Codec(Kind.FLOAT, (16,) * 4, "half"), FLOAT32
_CONSTANT = Codec(Kind.UINT, (0,) * 4, "constant", gridded=True)
_VECTORS = (*_family("snorm", Kind.SNORM, (8, 16)), Codec(Kind.BIASED, (10, 10, 10, 2), "unorm10"), *_FLOATS)
_STEPS = (_CONSTANT, *_family("unorm", Kind.UINT, range(1, 25), gridded=True), *_FLOATS)
# By role. The first family of each runs from coarse to fine.
CODECS: dict[str, dict[str, Codec]] = {
    role: {codec.name: codec for codec in codecs}
    for role, codecs in {
        "position": (*_family("snorm", Kind.SINT, [16], True), *_family("unorm", Kind.UINT, [16], True), *_FLOATS),
        "normal": (*(Codec(Kind.OCTAHEDRAL, (n, n), f"oct{n}") for n in range(4, 17)), *_VECTORS),
        "tangent": (*(Codec(Kind.ANGLE, (n - 1, 1), f"angle{n}") for n in range(4, 17)), *_VECTORS),
        "uv": _STEPS,
        "color": (_CONSTANT, *_family("srgb", Kind.SRGB, range(2, 17)), UNORM8, UNORM16, *_FLOATS),
        "attribute": _STEPS,
        "joints": _family("uint", Kind.UINT, range(1, 17)),
        # The first weight has no bits: it is what the others leave of one.
        "weights": (*(Codec(Kind.UNORM, (0, n, n, n), f"implied{n}") for n in range(2, 17)), UNORM8, UNORM16, FLOAT32),
    }.items()
}


def is_plain(codec: Codec) -> bool:
    """Whether Vulkan, D3D12 and Metal all have a vertex format for it. Any other is fetched as whole words."""
    whole_bytes = set(codec.bits) in ({8}, {16}, {32}) and not codec.name.startswith("implied")
    return whole_bytes or codec.bits == (10, 10, 10, 2)


def write(vertices: NDArray[np.uint32], field: Field, codes: Codes) -> None:
    """Into (V, words) uint32, where the field's bits are still zero."""
    first_bit = field.first_bit
    for width, column in zip(field.bits, _as_bits(field.codec, codes).T, strict=True):
        word, shift = divmod(first_bit, 32)
        own = column & np.uint32(2**width - 1)
        if width:
            vertices[:, word] |= own << np.uint32(shift)
        if shift + width > 32:
            vertices[:, word + 1] |= own >> np.uint32(32 - shift)
        first_bit += width


def read(vertices: Ints, field: Field) -> Codes:
    codes, first_bit = np.zeros((len(vertices), len(field.bits)), np.uint32), field.first_bit
    for width, column in zip(field.bits, codes.T, strict=True):
        word, shift = divmod(first_bit, 32)
        if width:
            column |= vertices[:, word] >> np.uint32(shift)
        if shift + width > 32:
            column |= vertices[:, word + 1] << np.uint32(32 - shift)
        column &= np.uint32(2**width - 1)
        first_bit += width
    return _from_bits(field.codec, codes)


def _as_bits(codec: Codec, codes: Codes) -> Ints:
    """As uint32."""
    if codec.kind != Kind.FLOAT:
        return codes.astype(np.int32).view(np.uint32)
    if codec.bits[0] == 16:
        return codes.view("<u2").astype(np.uint32)
    # A GPU may take a subnormal for zero, which would put a normal on the other side of its frame's seam.
    return (codes * (np.abs(codes) >= np.finfo(np.float32).tiny)).astype("<f4").view("<u4")


def _from_bits(codec: Codec, bits: Ints) -> Codes:
    if codec.kind == Kind.FLOAT:
        return bits.astype("<u2").view("<f2") if codec.bits[0] == 16 else bits.view("<f4")
    spare = 32 - codec.bits[0]
    return bits.view(np.int32) << spare >> spare if codec.is_signed else bits
