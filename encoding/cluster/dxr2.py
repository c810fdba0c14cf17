"""Each cluster's positions as a `D3D12_VERTEX_FORMAT_COMPRESSED1` block.

Follows "Compressed1 position encoding" in d3d/Raytracing2.md of Microsoft's DirectX-Specs.
"""

import numpy as np

from ...model.arrays import Ints
from .. import runs
from .format import Clusters

_HEADER_WORDS = 3
_EXPONENT_BIAS = 127


def compressed1(clusters: Clusters) -> tuple[Ints, Ints]:
    """The blocks end to end as uint32, and (C + 1,) the byte at which each begins, then the end of the last.

    Blocks are whole words, which gives each header the 4-byte alignment that it must have.
    """
    fields = clusters.fields
    position_words = fields.section_words[0]
    edges = np.append(0, np.cumsum(_HEADER_WORDS + position_words))
    firsts = edges[:-1]
    x, y, z = (fields.anchors.T & 0xFFFFFF) << 8
    x_bits, y_bits, z_bits = fields.bits.T - 1
    words = np.empty(edges[-1], "<u4")
    words[firsts] = x | fields.exponent + _EXPONENT_BIAS
    words[firsts + 1] = y | y_bits << 4 | x_bits
    words[firsts + 2] = z | z_bits
    stored = runs.spread(fields.section_starts(clusters.headers)[0], position_words)
    words[runs.spread(firsts + _HEADER_WORDS, position_words)] = clusters.data.take(stored)
    return words, 4 * edges
