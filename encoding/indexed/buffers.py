"""A mesh in ordinary vertex and index buffers, of any layout."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...model.animation.skin import Skin
from ...model.arrays import Floats, Ints, Records
from ...model.mesh import Mesh, Morphs
from ...model.options.view import WhatIf
from .. import runs
from ..codecs.codec import Codes
from ..codecs.grid import Grid
from ..packed import Sizes
from ..topology.weld import distinct
from .layout import Layout

_CHANNELS = {"uvs": "uv", "colors": "color"}


@dataclass(frozen=True, eq=False)
class Submesh:
    """One draw call: a slot of vertex20, or a primitive of glTF."""

    material: int
    layout: Layout
    streams: tuple[Records, ...]  # of the layout's dtypes
    indices: Ints  # (t, 3) uint16, or uint32 in a primitive that was not cut
    grids: Mapping[str, Grid] = field(default_factory=dict)  # by semantic: from a codec's values to the mesh's
    joint_table: Ints | None = None  # where the joints are entries of one
    morphs: Morphs | None = None

    @property
    def count(self) -> int:
        return len(self.streams[0])

    def codes(self, semantic: str) -> Records:
        """(v, stored components)."""
        return self.streams[self.layout.by_semantic[semantic].stream][semantic].reshape(self.count, -1)

    def values(self, semantic: str) -> Floats:
        """(v, width) float32."""
        values = self.layout.by_semantic[semantic].codec.decode(self.codes(semantic))
        if semantic.startswith("joints") and self.joint_table is not None:
            return self.joint_table[values.astype(np.intp)].astype(np.float32)
        return self.grids[semantic].decode(values) if semantic in self.grids else values


def encode_streams(
    layout: Layout,
    values: Mapping[str, Floats],
    grids: Mapping[str, Grid],
    bits: WhatIf,
    given: Mapping[str, Codes] = {},
) -> tuple[Records, ...]:
    """From the (v, width) values of one submesh's vertices, by semantic. The `given` fields are encoded already."""
    most = {
        "position": bits.position_bits,
        "uv0": bits.uv_bits,
        "normal": bits.normal_bits,
        "tangent": bits.tangent_bits,
    }
    streams = tuple(np.zeros(len(values["position"]), dtype) for dtype in layout.dtypes)
    for name, stored in layout.by_semantic.items():
        if (codes := given.get(name)) is None:
            steps = grids[name].encode(values[name]) if name in grids else values[name]
            codes = stored.codec.encode(steps, most_bits=most.get(name))
        target = streams[stored.stream][name].reshape(len(codes), -1)
        for column, own in zip(target.T, codes.reshape(target.shape).T, strict=True):  # numpy is slow on short rows
            column[:] = own
    return streams


class Indexed(ABC):
    """All that a `Packed` must do, for a format that can show its buffers as submeshes."""

    clusters = None

    @property
    @abstractmethod
    def submeshes(self) -> Sequence[Submesh]: ...

    @property
    def to_mesh(self) -> Floats | None:
        """(3, 3) from the axes that are stored to the mesh's own, if they differ."""
        return None

    @property
    def table_bytes(self) -> int:
        return 0

    def morph_bytes(self, morphs: Morphs) -> int:
        return morphs.positions.nbytes + morphs.normals.nbytes

    def shown_name(self, semantic: str) -> str:
        """What the format's own documents call a field, or "indices" or "morphs"."""
        return semantic

    @cached_property
    def attribute_bytes(self) -> dict[str, int]:
        sizes: Counter[str] = Counter()
        for semantic, size in self._bytes.items():
            sizes[self.shown_name(semantic)] += size
        return dict(sizes)

    @cached_property
    def sizes(self) -> Sizes:
        indices = self._bytes["indices"]
        skin = sum(self._bytes[name] for name in self.submeshes[0].layout.skin)
        return Sizes(self._bytes.total() - indices - skin, indices, skin, self.table_bytes)

    @cached_property
    def piece_vertices(self) -> Ints:
        return np.array([submesh.count for submesh in self.submeshes])

    @property
    def piece_grids(self) -> Ints:
        grids = [submesh.grids.get("position") for submesh in self.submeshes]
        rows = [np.concatenate([grid.offset, grid.scale]) if grid else np.zeros(6, np.float32) for grid in grids]
        return distinct([np.array(rows)])[1]

    def vertex_bytes(self, vertex: int) -> dict[str, bytes]:
        ends = np.cumsum(self.piece_vertices)
        piece = int(np.searchsorted(ends, vertex, "right"))
        submesh = self.submeshes[piece]
        return {name: submesh.codes(name)[vertex - ends[piece]].tobytes() for name in submesh.layout.by_semantic}

    def decode(self) -> Mesh:
        submeshes = self.submeshes
        widths = {name: stored.width for sub in submeshes for name, stored in sub.layout.by_semantic.items()}
        values = {
            name: np.concatenate([_values(sub, name, width) for sub in submeshes]) for name, width in widths.items()
        }
        tangents = [values.pop(name) for name in ("tangent", "flags") if name in values]
        skin = _skin([(values.pop(joints), values.pop(weights)) for joints, weights in submeshes[0].layout.skin_sets])
        positions, normals = values.pop("position"), values.pop("normal")
        layers = {
            kind: {name: values.pop(name) for name in list(values) if name.removeprefix(prefix).isdigit()}
            for kind, prefix in _CHANNELS.items()
        }
        firsts = runs.starts(self.piece_vertices).tolist()
        mesh = Mesh(
            name="",
            positions=positions,
            normals=normals,
            tangents=np.hstack(tangents) if tangents else None,
            triangles=np.concatenate(
                [s.indices.astype(np.int32) + at for s, at in zip(submeshes, firsts, strict=True)]
            ),
            materials=np.repeat(
                np.array([s.material for s in submeshes], np.int32), [len(s.indices) for s in submeshes]
            ),
            uvs=layers["uvs"],
            colors=layers["colors"],
            attributes=values,
            skin=skin,
            morphs=_joined([submesh.morphs for submesh in submeshes if submesh.morphs]),
        )
        return mesh if self.to_mesh is None else mesh.transformed(self.to_mesh)

    @cached_property
    def _bytes(self) -> Counter[str]:
        sizes: Counter[str] = Counter()
        for submesh in self.submeshes:
            sizes.update({name: submesh.count * size for name, size in submesh.layout.field_bytes.items()})
            sizes["indices"] += submesh.indices.nbytes
            if submesh.morphs:
                sizes["morphs"] += self.morph_bytes(submesh.morphs)
        return sizes


def _values(submesh: Submesh, semantic: str, width: int) -> Floats:
    """NaN where this submesh lacks a field that another has."""
    if semantic in submesh.layout.by_semantic:
        return submesh.values(semantic)
    return np.full((submesh.count, width), np.nan, np.float32)


def _skin(sets: Sequence[tuple[Floats, Floats]]) -> Skin | None:
    if not sets:
        return None
    joints, weights = map(np.hstack, zip(*sets, strict=True))
    return Skin((joints * (weights > 0)).astype(np.int32), weights)


def _joined(parts: Sequence[Morphs]) -> Morphs | None:
    if not parts:
        return None
    return Morphs(
        parts[0].names, *(np.hstack([getattr(part, name) for part in parts]) for name in ("positions", "normals"))
    )
