"""The records of a dense mesh: the header of each cluster, and the descriptor with which its data begins."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...model.arrays import Ints, Records
from .spec import Spec

LIMIT = 128  # on a cluster's vertices, and on its triangles
MAX_UV_MAPS, MAX_COLORS, MAX_ATTRIBUTES, MAX_INFLUENCES = 4, 2, 16, 8
MIN_STEP, MAX_STEP = 2.0**-100, 2.0**100  # a code times a step is then a normal float32
GUARD_WORDS = 2  # at the end of the data, since a read loads two words even where it wants no bits

HEADER = np.dtype([("position", "<u4", 3), ("data_offset", "<u4"), ("counts", "<u4"), ("cone", "i1", 4)])
DESCRIPTOR = np.dtype(
    [
        ("uv_maps", "u1"),
        ("colors", "u1"),
        ("attributes", "u1"),
        ("influences", "u1"),
        ("position_step", "<f4"),
        ("normal_scale", "<u2"),
        ("tangent_scale", "<u2"),
        ("weight_scale", "<u2"),
        ("morph_targets", "<u2"),
        ("morph_step", "<f4"),
        ("morph_normal_step", "<f4"),
        ("joint_entries", "<u4"),
        ("components", "<u4"),
    ]
)
LAYER = np.dtype([("step", "<f4"), ("components", "<u4")])
MORPH = np.dtype([("target", "<u4"), ("data_offset", "<u4"), ("moved", "<u4", LIMIT // 32), ("fields", "<u4", 6)])
DESCRIPTOR_WORDS, LAYER_WORDS, MORPH_WORDS = (record.itemsize // 4 for record in (DESCRIPTOR, LAYER, MORPH))


@dataclass(frozen=True, eq=False)
class Counts:
    """What `HEADER["counts"]` holds for C clusters. Arrays are int64."""

    vertices: Ints  # (C,)
    triangles: Ints  # (C,)
    references: Ints  # (C,) the corners that are stored as a vertex's number
    reach: Ints  # (3, C) 0 to 7: the box spans `reach + 9` sixteenths of what the position's width allows

    @classmethod
    def unpack(cls, headers: Records) -> "Counts":
        words = headers["counts"].astype(np.int64)
        return cls((words & 127) + 1, (words >> 7 & 127) + 1, words >> 14 & 511, words >> np.c_[[23, 26, 29]] & 7)

    def pack(self) -> Ints:
        x, y, z = self.reach
        return self.vertices - 1 | self.triangles - 1 << 7 | self.references << 14 | x << 23 | y << 26 | z << 29


@dataclass(frozen=True)
class Descriptor:
    """What a mesh holds. A vertex is a row of integer *components*, each attribute's side by side."""

    spec: Spec
    layer_components: tuple[int, ...]  # of each UV map, colour and custom attribute
    influences: int
    morph_targets: int
    joint_entries: int

    @classmethod
    def unpack(cls, data: Ints) -> "Descriptor":
        record = data[:DESCRIPTOR_WORDS].view(DESCRIPTOR)[0]
        stored = dict(zip(record.dtype.names, record.item(), strict=True))
        ends = np.cumsum([stored["uv_maps"], stored["colors"], stored["attributes"]])
        layers = data[DESCRIPTOR_WORDS:][: LAYER_WORDS * ends[-1]].view(LAYER)
        uvs, colors, attributes = (tuple(steps.tolist()) for steps in np.split(layers["step"], ends[:2]))
        same = {name: value for name, value in stored.items() if name in Spec.__dataclass_fields__}
        spec = Spec(uv_steps=uvs, color_steps=colors, attribute_steps=attributes, **same)
        components = tuple(layers["components"].tolist())
        return cls(spec, components, stored["influences"], stored["morph_targets"], stored["joint_entries"])

    def pack(self) -> Ints:
        """The words of the descriptor and of its layers."""
        spec = self.spec
        values = {
            **vars(spec),
            **vars(self),
            "uv_maps": len(spec.uv_steps),
            "colors": len(spec.color_steps),
            "attributes": len(spec.attribute_steps),
            "components": self.components,
        }
        record = np.array([tuple(values[name] for name in DESCRIPTOR.names or ())], DESCRIPTOR)
        layers = np.array(list(zip(spec.layer_steps, self.layer_components, strict=True)), LAYER)
        return np.concatenate([record.view("<u4"), layers.view("<u4")])

    @cached_property
    def attributes(self) -> dict[str, range]:
        """The components of each attribute that is there, in stored order."""
        spec = self.spec
        kinds = {"uv": spec.uv_steps, "color": spec.color_steps, "attribute": spec.attribute_steps}
        layers = (f"{kind}{index}" for kind, steps in kinds.items() for index in range(len(steps)))
        counts = {
            "position": 3,
            "normal": 2,
            "tangent": 2 if spec.tangent_scale else 0,
            **dict(zip(layers, self.layer_components, strict=True)),
            "joints": self.influences,
            "weights": max(self.influences - 1, 0),
        }
        ends = np.cumsum(list(counts.values())).tolist()
        return {name: range(end - count, end) for (name, count), end in zip(counts.items(), ends, strict=True) if count}

    @property
    def components(self) -> int:
        return sum(map(len, self.attributes.values()))

    @property
    def joints_at(self) -> int:
        """The word at which the joint table begins."""
        return DESCRIPTOR_WORDS + LAYER_WORDS * len(self.layer_components)

    @property
    def morphs_at(self) -> int:
        """The word at which the directory of morphs begins."""
        return self.joints_at + (self.joint_entries + 1) // 2
