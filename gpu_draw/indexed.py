"""Ordinary vertex buffers on the GPU, in the very bytes of their layout, which also writes the shader's fetch."""

from functools import cache, cached_property
from typing import Any

import gpu
import numpy as np

from ..encoding import runs
from ..encoding.codecs.grid import Grid
from ..encoding.indexed.buffers import Indexed, Submesh
from ..encoding.indexed.layout import DRAWN, Layout
from . import tables
from .geometry import OUT, PRESKIN, Draw, Fetch, Posing
from .programs import Program, bind

_NO_GRID = Grid(np.zeros(3), np.ones(3))


class IndexedGeometry:
    indices = None  # its draws have index buffers of their own

    def __init__(self, packed: Indexed) -> None:
        self._submeshes, self._to_mesh = packed.submeshes, packed.to_mesh
        triangles = runs.starts(np.array([len(submesh.indices) for submesh in self._submeshes]))
        firsts = zip(runs.starts(packed.piece_vertices).tolist(), triangles.tolist(), strict=True)
        self.draws = [self._draw(submesh, *first) for submesh, first in zip(self._submeshes, firsts, strict=True)]

    def preskin(self, posing: Posing, out: Any) -> None:
        for submesh, draw, words in zip(self._submeshes, self.draws, self._words, strict=True):
            program = _preskin(submesh.layout, tuple(words), posing.skinned, posing.defines, self._to_mesh is not None)
            shader = bind(program, u_slot=draw.slot, u_out=out, **posing.inputs, **words)
            gpu.compute.dispatch(shader, -(-submesh.count // 64), 1, 1)

    @cached_property
    def _words(self) -> list[dict[str, Any]]:
        uploaded = []
        for submesh in self._submeshes:
            streams = _streams(submesh.layout, DRAWN + submesh.layout.skin)
            arrays = {f"u_stream{stream}": submesh.streams[stream] for stream in streams}
            if submesh.joint_table is not None:
                arrays["u_joint_table"] = submesh.joint_table.astype("<u4")
            uploaded.append({name: tables.words(array) for name, array in arrays.items()})
        return uploaded

    def _draw(self, submesh: Submesh, first_vertex: int, first_triangle: int) -> Draw:
        """A buffer pair for each slot, since Blender's draws have no base vertex."""
        to_mesh = np.eye(3) if self._to_mesh is None else self._to_mesh
        indices = submesh.indices[:, :: int(np.sign(np.linalg.det(to_mesh)))].astype(
            np.uint32
        )  # stored as 16 bits again
        batch = gpu.types.GPUBatch(
            type="TRIS", buf=vertex_buffer(submesh), elem=gpu.types.GPUIndexBuf(type="TRIS", seq=indices)
        )
        position, uv = (submesh.grids.get(name, _NO_GRID) for name in ("position", "uv0"))
        members = (
            (*position.offset, 0),
            (*position.scale, 0),
            uv.offset[:2],
            uv.scale[:2],
            np.pad(to_mesh, ((0, 0), (0, 1))),
        )
        block = tables.block(*members, ints=(first_vertex, first_triangle, 0, submesh.count))
        return Draw(batch, block, submesh.material, _fetch(submesh.layout, self._to_mesh is not None))


def vertex_buffer(submesh: Submesh) -> Any:
    attributes, layout = _attributes(submesh.layout), gpu.types.GPUVertFormat()
    for name, (_, words) in attributes.items():
        layout.attr_add(id=name, comp_type="U32", len=len(words), fetch_mode="INT")
    buffer = gpu.types.GPUVertBuf(layout, submesh.count)
    for name, (stream, words) in attributes.items():
        stored = submesh.streams[stream].view("<u4").reshape(submesh.count, -1)[:, words.start : words.stop]
        buffer.attr_fill(name, stored.squeeze(axis=1).copy() if len(words) == 1 else stored.copy())
    return buffer


def _streams(layout: Layout, semantics: tuple[str, ...]) -> list[int]:
    return sorted({field.stream for field in layout.fields if field.semantic in semantics})


def _attributes(layout: Layout) -> dict[str, tuple[int, range]]:
    """The stream and the words of each. Drivers charge by the attribute, so this is faster than one for each field."""
    counts = {stream: layout.dtypes[stream].itemsize // 4 for stream in _streams(layout, DRAWN)}
    return {
        f"a_words{stream}_{first}": (stream, range(first, min(first + 4, count)))
        for stream, count in counts.items()
        for first in range(0, count, 4)
    }


@cache
def _fetch(layout: Layout, other_axes: bool) -> Fetch:
    attributes = _attributes(layout)

    def word(stream: int, index: int) -> str:
        name = f"a_words{stream}_{index - index % 4}"
        return name if len(attributes[name][1]) == 1 else f"{name}[{index % 4}]"

    return Fetch(
        files=("decode_vertex20", layout.glsl(DRAWN, word), "indexed"),
        defines=(("FETCH_ATTRIBUTES", 1), ("FETCH_CLUSTERS", 0), ("OTHER_AXES", int(other_axes))),
        attributes=tuple(
            (name, f"UVEC{len(words)}" if words[1:] else "UINT") for name, (_, words) in attributes.items()
        ),
    )


@cache
def _preskin(
    layout: Layout, words: tuple[str, ...], skinned: bool, defines: tuple[tuple[str, int], ...], other_axes: bool
) -> Program:
    def word(stream: int, index: int) -> str:
        return f"WORD(u_stream{stream}, {layout.dtypes[stream].itemsize // 4} * index + {index})"

    fetches = layout.glsl(DRAWN + layout.skin if skinned else DRAWN, word)
    if skinned and layout.skin:
        terms = (f"blended_set(vp_{joints}(index), vp_{weights}(index))" for joints, weights in layout.skin_sets)
        fetches += f"#define SKIN_MATRIX(index) ({' + '.join(terms)})\n"
    return Program(
        compute=(*PRESKIN, "decode_vertex20", fetches, "indexed", "preskin_indexed.comp"),
        defines=(*defines, ("OTHER_AXES", int(other_axes)), ("JOINT_TABLE", int("u_joint_table" in words))),
        blocks=("u_slot",),
        floats=Posing.TABLES,
        words=words,
        images=OUT,
    )
