"""Packed meshes on the GPU: each format's own bytes, and the pass that decodes and skins them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gpu
import numpy as np

from ..encoding.cluster.format import Clusters
from ..encoding.indexed.vertex20 import Vertex20
from ..model.arrays import Floats, Ints, Records
from . import tables
from .programs import Program, bind

PRESKIN = ("decode_types", "tables", "preskin")
CLUSTER_DECODER = ("cluster_words", "decode_cluster")
OUT = (("u_out", "RGBA32F"),)
_GROUPS_A_ROW = 32768  # a dispatch may be only 65,535 groups wide

# A vertex's five words. Drivers charge by the attribute, so this is faster than one for each field.
VERTEX20_ATTRIBUTES = (("a_first", "UVEC4"), ("a_last", "UINT"))


@dataclass(frozen=True)
class Draw:
    """One draw call: a slot, or one material's clusters."""

    batch: Any
    slot: Any  # a SlotBlock
    material: int


class Vertex20Geometry:
    def __init__(self, packed: Vertex20) -> None:
        self.packed = packed
        self.draws = [self._draw(slot) for slot in packed.slots]

    def preskin(self, palette: Floats | None, out: Any) -> None:
        """Decode into the vertex table `out`, posed by `palette` if there is one."""
        weights = self.packed.weights
        program = Program(
            compute=(*PRESKIN, "decode_vertex20", "preskin_vertex20.comp"),
            defines=(("WEIGHT_BYTES", 0 if palette is None or weights is None else weights.itemsize),),
            blocks=("u_slot",),
            floats=("u_palette",),
            words=tuple(self._words),
            images=OUT,
        )
        joints = palette_table(palette)
        for draw, count in zip(self.draws, self.packed.piece_vertices.tolist(), strict=True):
            shader = bind(program, u_slot=draw.slot, u_palette=joints, u_out=out, **self._words)
            gpu.compute.dispatch(shader, -(-count // 64), 1, 1)

    @cached_property
    def _words(self) -> dict[str, Any]:
        packed = self.packed
        streams = {"u_vertices": packed.vertices, "u_weights": packed.weights, "u_joint_table": packed.joint_table}
        return {name: tables.words(stream) for name, stream in streams.items() if stream is not None}

    def _draw(self, slot: Any) -> Draw:
        # A buffer pair for each slot, since Blender's draws have no base vertex.
        first, count, first_index = int(slot["vertex_offset"]), int(slot["vertex_count"]), int(slot["first_index"])
        indices = self.packed.indices[first_index:][: slot["index_count"]].astype(np.uint32).reshape(-1, 3)
        batch = gpu.types.GPUBatch(
            type="TRIS",
            buf=_vertex_buffer(self.packed.vertices[first : first + count]),
            elem=gpu.types.GPUIndexBuf(type="TRIS", seq=indices),  # stored as 16 bits again
        )
        grids = ((*slot["position_offset"], 0), (*slot["position_scale"], 0), slot["uv_offset"], slot["uv_scale"])
        block = tables.block(*grids, ints=(first, first_index // 3, slot["joint_offset"], count))
        return Draw(batch, block, int(slot["material"]))


class ClusterGeometry:
    def __init__(self, packed: Clusters) -> None:
        self.count = len(packed.headers)
        counts = np.column_stack([packed.fields.vertex_counts, packed.fields.triangle_counts])
        firsts = np.cumsum(np.vstack([(0, 0), counts]), axis=0)
        self.words = {"u_headers": tables.words(packed.headers), "u_data": tables.words(packed.data)}
        self._firsts = tables.words(firsts.astype("<u4"))
        self.indices = tables.empty(3 * int(firsts[-1, 1]), "R32UI")  # written by `preskin`
        self.draws = [
            self._draw(material, firsts[[first, first + count], 1]) for material, first, count in packed.ranges.tolist()
        ]

    def preskin(self, palette: Floats | None, out: Any) -> None:
        program = Program(
            compute=(*PRESKIN, *CLUSTER_DECODER, "preskin_cluster.comp"),
            defines=(("POSED", int(palette is not None)),),
            constants=(("u_count", "INT"),),
            floats=("u_palette",),
            words=(*self.words, "u_firsts"),
            images=(*OUT, ("u_indices", "R32UI")),
        )
        inputs = {"u_palette": palette_table(palette), "u_firsts": self._firsts, **self.words}
        dispatch(bind(program, u_count=self.count, u_out=out, u_indices=self.indices, **inputs), self.count)

    @staticmethod
    def _draw(material: int, triangles: Ints) -> Draw:
        # The shader pulls its vertices, but Blender takes their number from a buffer.
        layout = gpu.types.GPUVertFormat()
        layout.attr_add(id="a_unused", comp_type="U8", len=4, fetch_mode="INT")
        unused = gpu.types.GPUVertBuf(layout, 3 * int(triangles[1] - triangles[0]))
        block = tables.block(np.zeros(12), ints=(0, triangles[0], 0, 0))
        return Draw(gpu.types.GPUBatch(type="TRIS", buf=unused), block, material)


def palette_table(palette: Floats | None) -> Any:
    return tables.floats(np.eye(3, 4) if palette is None else palette)


def dispatch(shader: Any, groups: int) -> None:
    gpu.compute.dispatch(shader, min(groups, _GROUPS_A_ROW), -(-groups // _GROUPS_A_ROW), 1)


def _vertex_buffer(vertices: Records) -> Any:
    layout = gpu.types.GPUVertFormat()
    layout.attr_add(id="a_first", comp_type="U32", len=4, fetch_mode="INT")
    layout.attr_add(id="a_last", comp_type="U32", len=1, fetch_mode="INT")
    buffer, words = gpu.types.GPUVertBuf(layout, len(vertices)), vertices.view("<u4").reshape(-1, 5)
    buffer.attr_fill("a_first", words[:, :4].copy())
    buffer.attr_fill("a_last", words[:, 4].copy())
    return buffer
