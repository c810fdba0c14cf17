"""Fields of up to 32 bits at any bit position in little-endian 32-bit words, lowest bit first."""

from collections.abc import Iterable

import numpy as np

from ..model.arrays import Ints


def pack(word_count: int, fields: Iterable[tuple[Ints, Ints]]) -> Ints:
    """(word_count,) uint32, zero but for `fields`: (bit positions, values) pairs, no two of which overlap."""
    pairs = np.zeros(word_count, np.int64)  # the fields that start in each word, with what spills into the next
    for positions, values in fields:
        np.add.at(pairs, positions >> 5, values.astype(np.int64) << (positions & 31))
    words = pairs.astype("<u4")
    words[1:] |= (pairs[:-1] >> 32).astype("<u4")
    return words


def read(words: Ints, positions: Ints, widths: Ints | int) -> Ints:
    """int64. Like a shader, it always loads two words, so another must follow the one in which a field starts."""
    first = positions >> 5
    pairs = words.take(first) | words.take(first + 1).astype(np.int64) << 32
    return pairs >> (positions & 31) & (1 << widths) - 1
