"""The .vpack container, version 1, as docs/vpack-format.md specifies it. Released layouts never change."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...encoding.cluster import format, header
from ...encoding.cluster.format import Clusters
from ...encoding.codecs import weights
from ...encoding.indexed import vertex20
from ...encoding.indexed.vertex20 import Vertex20
from ...model.arrays import Floats, Records

SUFFIX = ".vpack"
MAGIC = b"\x89VPK\r\n\x1a\n"  # as in PNG, a transfer that takes the file for text damages these bytes
VERSION = 1
CHECKED_FROM = 16  # the checksum covers every byte after itself
ALIGNMENT = 256  # the most that Vulkan or D3D12 asks of a buffer's offset
MAX_NAME_BYTES = 1023
MAX_LEVELS = 16
NONE = 0xFFFFFFFF
MIRRORED = 1  # an instance's flag
FORMATS = ("vertex20", "cluster")
METRES = {"metres": 1.0, "centimetres": 0.01}
# In the order of their codes: from Blender's axes to the file's.
AXES = {
    "z-up": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "y-up": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "y-up-left": ((-1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "z-up-left": ((1, 0, 0), (0, -1, 0), (0, 0, 1)),
}

HEADER = np.dtype(
    [
        ("magic", "u1", 8),
        ("version", "<u4"),
        ("checksum", "<u4"),
        ("file_bytes", "<u8"),
        ("section_count", "<u4"),
        ("axes", "<u4"),
        ("metres_per_unit", "<f4"),
        ("reserved", "<u4", 7),
    ]
)
SECTION = np.dtype([("offset", "<u8"), ("count", "<u4"), ("stride", "<u4")])

# A field of this type is named after the section whose elements it counts.
SPAN = np.dtype([("first", "<u4"), ("count", "<u4")])
_MATRIX = np.dtype(("<f4", (3, 4)))
VERTEX20_BUFFERS = ("slots", "vertices", "indices", "weights16", "weights8", "joint_tables")
CLUSTER_BUFFERS = ("ranges", "clusters", "cluster_data", "dxr2_offsets", "dxr2_data")
MESH_SPANS = ("channels", *VERTEX20_BUFFERS, *CLUSTER_BUFFERS)

OBJECT = np.dtype([("name", "<u4"), ("levels", SPAN), ("instances", SPAN)])
INSTANCE = np.dtype([("transform", _MATRIX), ("object", "<u4"), ("flags", "<u4"), ("reserved", "<u4", 2)])
LEVEL = np.dtype([("name", "<u4"), ("mesh", "<u4"), ("skin", "<u4"), ("bindings", SPAN)])
MATERIAL = np.dtype([("name", "<u4"), ("color", "<f4", 3)])
SKIN = np.dtype([("skeleton_to_mesh", _MATRIX), ("skeleton", "<u4"), ("inverse_binds", SPAN), ("reserved", "<u4")])
INVERSE_BIND = np.dtype([("mesh_to_joint", _MATRIX)])
SKELETON = np.dtype([("name", "<u4"), ("joints", SPAN)])
JOINT = np.dtype(
    [("rest", _MATRIX), ("pose", _MATRIX), ("name", "<u4"), ("parent", "<u4"), ("length", "<f4"), ("reserved", "<u4")]
)
MESH = np.dtype(
    [
        ("name", "<u4"),
        ("format", "<u4"),
        ("vertex_count", "<u4"),
        ("triangle_count", "<u4"),
        ("material_count", "<u4"),
        ("joint_count", "<u4"),
        ("box_min", "<f4", 3),
        ("box_max", "<f4", 3),
        *((name, SPAN) for name in MESH_SPANS),
    ]
)
CHANNEL = np.dtype([("name", "<u4"), ("channel", "<u4"), ("components", "<u4"), ("custom", "<u4")])

SECTIONS: dict[str, np.dtype[Any]] = {
    "strings": np.dtype("u1"),
    "objects": OBJECT,
    "instances": INSTANCE,
    "levels": LEVEL,
    "bindings": np.dtype("<u4"),
    "materials": MATERIAL,
    "skins": SKIN,
    "inverse_binds": INVERSE_BIND,
    "skeletons": SKELETON,
    "joints": JOINT,
    "meshes": MESH,
    "channels": CHANNEL,
    "slots": vertex20.SLOT,
    "vertices": vertex20.VERTEX,
    "indices": np.dtype("<u2"),
    "weights16": weights.LAYOUTS[16],
    "weights8": weights.LAYOUTS[8],
    "joint_tables": np.dtype("<u2"),
    "ranges": format.RANGE,
    "clusters": header.HEADER,
    "cluster_data": np.dtype("<u8"),
    "dxr2_offsets": np.dtype("<u4"),
    "dxr2_data": np.dtype("<u4"),
}


@dataclass(frozen=True, eq=False)
class Vpack:
    """A file's content: one array a section."""

    axes: str
    metres_per_unit: float
    sections: Mapping[str, Records]

    def __getitem__(self, section: str) -> Records:
        return self.sections[section]

    def of(self, record: Any, section: str) -> Records:
        """The elements of `section` that belong to `record`."""
        first, count = record[section].item()
        return self[section][first : first + count]

    @cached_property
    def names(self) -> dict[int, str]:
        """By their offset in the strings."""
        texts = self["strings"].tobytes().split(b"\0")[:-1]
        starts = np.cumsum([0, *(len(text) + 1 for text in texts)]).tolist()
        return {start: text.decode(errors="replace") for start, text in zip(starts, texts, strict=False)}

    def name(self, record: Any) -> str:
        return self.names[int(record["name"])]

    def packed(self, mesh: Any) -> Vertex20 | Clusters:
        if FORMATS[mesh["format"]] == "cluster":
            data = self.of(mesh, "cluster_data").view("<u4")
            return Clusters(self.of(mesh, "clusters"), self.of(mesh, "ranges"), data)
        slots, vertices, indices, *streams, joint_table = (self.of(mesh, name) for name in VERTEX20_BUFFERS)
        return Vertex20(slots, vertices, indices, next((s for s in streams if len(s)), None), joint_table)


def from_blender(axes: str, metres_per_unit: float) -> Floats:
    """(4, 4) from Blender's axes and metres to a file's world."""
    return square(np.pad(np.array(AXES[axes]) / metres_per_unit, ((0, 0), (0, 1))))


def square(matrices: Floats) -> Floats:
    """(..., 3, 4) as (..., 4, 4) float64."""
    return np.concatenate([matrices, np.broadcast_to([0.0, 0.0, 0.0, 1.0], (*matrices.shape[:-2], 1, 4))], axis=-2)


def fields_of(dtype: np.dtype[Any], kind: Any) -> list[str]:
    """The names of the fields that hold values of this kind."""
    return [name for name in dtype.names or () if dtype[name].base == kind]


def all_finite(records: Records) -> bool:
    return all(np.isfinite(records[name]).all() for name in fields_of(records.dtype, "<f4"))
