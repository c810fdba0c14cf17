"""The 32-byte header of a cluster, and where it says the cluster's data lies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...model.arrays import Floats, Ints, Records

HEADER = np.dtype([("words", "<u4", 4), ("box_min", "<u2", 3), ("box_max", "<u2", 3), ("data_offset", "<u4")])
TRIANGLE_BITS = 18
UV_WORDS, COLOR_WORDS, SKIN_WORDS = 2, 1, 8  # of one vertex in one channel


@dataclass(frozen=True, eq=False)
class Fields:
    """The headers of one mesh's C clusters, unpacked. Arrays are int64."""

    vertex_counts: Ints  # (C,)
    triangle_counts: Ints  # (C,)
    anchors: Ints  # (C, 3) in steps of 2^exponent from the mesh's origin
    bits: Ints  # (C, 3) of a position's offset from the anchor, on each axis
    box_offsets: Ints  # (C, 2, 3) the least and the greatest such offset
    exponent: int
    uv_channels: int
    color_channels: int
    skin_attributes: int

    @classmethod
    def unpack(cls, headers: Records) -> "Fields":
        words = headers["words"].astype(np.int64)
        x, y, z, w = words.T
        return cls(
            vertex_counts=(x >> 24 & 63) + 1,
            triangle_counts=(y >> 24 & 63) + 1,
            anchors=(words[:, :3] & 0xFFFFFF ^ 0x800000) - 0x800000,
            bits=(w[:, None] >> np.array([2, 6, 10]) & 15) + 1,
            box_offsets=np.stack([headers["box_min"], headers["box_max"]], axis=1).astype(np.int64),
            exponent=int(z[0] >> 24 ^ 128) - 128,
            uv_channels=int(y[0] >> 30),
            color_channels=int(w[0] & 3),
            skin_attributes=int(x[0] >> 30),
        )

    def pack(self) -> Records:
        """For clusters whose data lies end to end."""
        x, y, z = self.anchors.T & 0xFFFFFF
        x_bits, y_bits, z_bits = self.bits.T - 1
        headers = np.empty(len(x), HEADER)
        words = headers["words"].T
        words[0] = x | self.vertex_counts - 1 << 24 | self.skin_attributes << 30
        words[1] = y | self.triangle_counts - 1 << 24 | self.uv_channels << 30
        words[2] = z | (self.exponent & 255) << 24
        words[3] = self.color_channels | x_bits << 2 | y_bits << 6 | z_bits << 10
        headers["box_min"], headers["box_max"] = self.box_offsets.transpose(1, 0, 2)
        headers["data_offset"] = np.cumsum(self.blocks) - self.blocks
        return headers

    @property
    def boxes(self) -> Floats:
        """(C, 2, 3) float32, the least and the greatest corner in the mesh's own space."""
        return self.scaled(self.anchors[:, None] + self.box_offsets)

    def scaled(self, codes: Ints) -> Floats:
        """Exact: an anchor plus an offset is below 2^24, so float32 holds it, and the step is a power of two."""
        return codes.astype(np.float32) * np.float32(2.0**self.exponent)

    @cached_property
    def vertex_bits(self) -> Ints:
        """(C,) of one position."""
        return self.bits.sum(axis=1)

    @property
    def channel_words(self) -> list[int]:
        """The words a vertex takes in each UV, colour and skinning channel, in stored order."""
        return [UV_WORDS] * self.uv_channels + [COLOR_WORDS] * self.color_channels + [SKIN_WORDS] * self.skin_attributes

    @cached_property
    def section_words(self) -> Ints:
        """(sections, C) the length of the positions, the normals, each channel and the triangles."""
        vertices = self.vertex_counts
        positions, normals = (vertices * self.vertex_bits + 31) // 32, (3 * vertices + 1) // 2
        triangles = (self.triangle_counts - 1) * TRIANGLE_BITS // 32 + 2
        return np.array([positions, normals, *(vertices * words for words in self.channel_words), triangles])

    @cached_property
    def blocks(self) -> Ints:
        """(C,) the length of each cluster's data in 8-byte blocks."""
        return (self.section_words.sum(axis=0) + 1) // 2

    def section_starts(self, headers: Records) -> Ints:
        """(sections, C) the word of the mesh's data at which each section begins."""
        return 2 * headers["data_offset"].astype(np.int64) + np.cumsum(self.section_words, axis=0) - self.section_words
