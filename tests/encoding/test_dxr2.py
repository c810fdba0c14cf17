import struct

import numpy as np
import pytest
from support import array_mesh

from vertpack.encoding.cluster.dxr2 import compressed1
from vertpack.targets.alone import encode_alone
from vertpack.targets.options import PackOptions


def read_block(block, count):
    """Written from the specification's description of the header alone."""
    fields = struct.unpack_from("<3i", block)
    anchor = [field >> 8 for field in fields]
    widths = (fields[1] & 15) + 1, (fields[1] >> 4 & 15) + 1, (fields[2] & 15) + 1
    assert 1 <= fields[0] & 255 <= 232
    assert fields[2] >> 4 & 15 == 0
    assert len(block) == 12 + 4 * -(-count * sum(widths) // 32)
    stream = int.from_bytes(block[12:], "little")
    for _ in range(count):
        for base, width in zip(anchor, widths, strict=True):
            stream, offset = divmod(stream, 1 << width)
            yield np.float32(base + offset) * np.float32(2.0 ** ((fields[0] & 255) - 127))


@pytest.mark.parametrize("width", range(1, 17))
@pytest.mark.parametrize("exponent", [-14, 6])
def test_blocks_decode_to_the_same_positions(width, exponent):
    rng = np.random.default_rng(width)
    codes = rng.integers(0, [2**width, 2 ** (17 - width), 32], (200, 3)) + np.array([-8_000_000, 8_000_000, -9])
    mesh = array_mesh(codes * 2.0**exponent)
    packed = encode_alone(mesh, PackOptions(format="cluster", precision_m=2.0**exponent)).packed

    words, edges = compressed1(packed)

    assert not (edges % 4).any()
    assert edges[-1] == words.nbytes
    blocks = zip(edges[:-1], edges[1:], packed.piece_vertices.tolist(), strict=True)
    values = [value for start, end, count in blocks for value in read_block(words.tobytes()[start:end], count)]
    assert np.array(values, np.float32).tobytes() == packed.decode().positions.tobytes()


def test_a_block_worked_by_hand():
    mesh = array_mesh([(-1, 0.5, 2), (0.25, 0.5, 2.25), (-0.5, 0.5, 2.75)])
    words, edges = compressed1(encode_alone(mesh, PackOptions(format="cluster", precision_m=0.25)).packed)
    # Exponent -2 + 127; anchor (-4, 2, 8); 3, 1 and 2 bits; offsets (0, 0, 0), (5, 0, 1), (2, 0, 3).
    assert words.tolist() == [0xFFFFFC_7D, 0x000002_02, 0x000008_01, 0b110010_010101_000000]
    assert edges.tolist() == [0, 16]
