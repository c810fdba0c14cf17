"""Mode ATTRIBUTES of `EXT_meshopt_compression`, after appendix A of its specification.

Each byte of a row is stored as its difference from the same byte of the row before. Sixteen differences make a group,
which takes 0, 2, 4 or 8 bits for each; one that does not fit is marked with all ones and follows as a whole byte.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

_HEADER = b"\xa0"
_GROUP = 16
_LEAST_TAIL = 32
_BLOCKS_AT_ONCE = 64  # the temporaries then stay in the cache
# By the code of a group's width:
_PACKED_BYTES = np.array([0, 4, 8, 0], np.uint8)
_LEAST_WHOLE = np.array([1, 3, 15, 0], np.uint8)  # the differences that follow as whole bytes


def encode_attributes(values: NDArray[Any]) -> bytes:
    """(N, ...) rows of 4, 8, ... 256 bytes each."""
    rows = np.ascontiguousarray(values).reshape(len(values), -1).view(np.uint8)
    count, stride = rows.shape
    steps = np.zeros((-(-count // _GROUP) * _GROUP, stride), np.int8)
    steps[1:count] = (rows[1:] - rows[:-1]).view(np.int8)
    zigzag = ((steps << 1) ^ (steps >> 7)).view(np.uint8)

    block = min(8192 // stride // _GROUP * _GROUP, 256)
    whole, rest = np.split(zigzag, [len(zigzag) // block * block])
    whole = whole.reshape(-1, block, stride)
    batches = [whole[at : at + _BLOCKS_AT_ONCE] for at in range(0, len(whole), _BLOCKS_AT_ONCE)]
    encoded = [_blocks(batch) for batch in (*batches, rest[None]) if batch.size]
    return b"".join([_HEADER, *encoded, rows[0].tobytes().rjust(_LEAST_TAIL, b"\0")])


def _blocks(blocks: Bytes) -> bytes:
    """(blocks, rows, stride). A block has a run for each byte of the row: its groups' widths, then the groups."""
    groups = np.ascontiguousarray(blocks.transpose(0, 2, 1)).reshape(-1, _GROUP)
    sizes = [np.where(_count(groups > 0), _GROUP + 1, 0), 4 + _count(groups >= 3), 8 + _count(groups >= 15)]
    # On a tie, whole bytes win: they leave more for gzip to find.
    widths = np.where(np.minimum.reduce(sizes) < _GROUP, np.argmin(sizes, axis=0), 3).astype(np.uint8)

    # Each group gets room for 8 packed and 16 whole bytes, and what it does not use is then dropped.
    packed = np.zeros((len(groups), 8), np.uint8)
    for width, bits in ((1, 2), (2, 4)):
        chosen = np.flatnonzero(widths == width)
        fields = np.minimum(groups[chosen], 2**bits - 1).reshape(-1, 2 * bits, 8 // bits)
        packed[chosen, : 2 * bits] = _joined(fields[..., ::-1], bits)
    used = np.hstack([np.arange(8) < _PACKED_BYTES[widths, None], groups >= _LEAST_WHOLE[widths, None]])

    widths = widths.reshape(-1, blocks.shape[1] // _GROUP)
    headers = _joined(np.pad(widths, ((0, 0), (0, -widths.shape[1] % 4))).reshape(len(widths), -1, 4), 2)
    content = np.hstack([headers, np.hstack([packed, groups]).reshape(len(widths), -1)])
    return content[np.hstack([np.ones(headers.shape, bool), used.reshape(len(widths), -1)])].tobytes()


def _count(flags: NDArray[np.bool_]) -> NDArray[Any]:
    """Of (N, 16), in each row. One multiplication sums the eight bytes of a word into its highest."""
    words = flags.view(np.uint64)
    return ((words[:, 0] + words[:, 1]) * np.uint64(0x0101010101010101) >> np.uint64(56)).astype(np.uint8)


def _joined(fields: Bytes, bits: int) -> Bytes:
    """One byte from the fields along the last axis, the first in its lowest bits."""
    return np.bitwise_or.reduce([fields[..., index] << np.uint8(bits * index) for index in range(8 // bits)])
