"""Drawing 20-byte vertices with 16-bit indices, beside the same vertices as 48 bytes with 32-bit indices."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import moderngl
import numpy as np

from ..encoding.indexed.vertex20 import Vertex20
from ..model.arrays import Floats, Ints, Records
from .gpu_tools import bind, medians_ms, source, upload

_SIZE = 1920, 1080
_BLOCK_BYTES = 256  # the coarsest alignment that a driver may ask of a uniform block
_FLIPPED_PIXELS = 0.01  # of those drawn: a position's last bit can hand a pixel to another triangle
# The ways to fetch a vertex, in the order of the shaders' FETCH, with the layouts of 48 B and of 20 B. Each can be the
# fastest somewhere, so the formats meet on all three.
_FETCHES = {
    "An attribute for each field": ("3f 2f 3f 4f", "4u2 2u2 2i2 2i2"),
    "The fewest attributes": ("4f 4f 4f", "4u4 1u4"),
    "From a storage buffer": ("", ""),
}


@dataclass(frozen=True)
class _Scene:
    """One vertex buffer and one index buffer, with a command and a uniform block for each draw."""

    vertices: moderngl.Buffer
    indices: moderngl.Buffer
    index_bytes: int
    commands: moderngl.Buffer
    blocks: moderngl.Buffer

    def drawer(self, target: moderngl.Framebuffer, shaders: list[str], fetch: int, layout: str) -> Callable[[], None]:
        context = target.ctx
        program = context.program(
            source("decode_types", "draw_block", *shaders, "draw.vert", FETCH=fetch), source("draw.frag")
        )
        names = [f"in_{index}" for index in range(len(layout.split()))]
        content = [(self.vertices, layout, *names)] if layout else []
        array = context.vertex_array(program, content, self.indices, self.index_bytes, mode=moderngl.TRIANGLES)

        def draw() -> None:
            target.clear()
            bind(self.vertices)
            for index in range(self.blocks.size // _BLOCK_BYTES):
                self.blocks.bind_to_uniform_block(0, offset=index * _BLOCK_BYTES, size=_BLOCK_BYTES)
                array.render_indirect(self.commands, count=1, first=index)

        return draw


def table(context: moderngl.Context, packed: Vertex20, copies: int, runs: int) -> str:
    mesh = packed.decode()
    assert mesh.tangents is not None
    floats = np.hstack([mesh.positions, mesh.uv, mesh.normals, mesh.tangents])
    whole = np.zeros(1, packed.slots.dtype)  # 32-bit indices need no slots, so the baseline takes fewer draws
    whole["index_count"] = packed.indices.size
    wide = _scene(context, floats, mesh.triangles.astype("<u4"), whole, copies)
    narrow = _scene(context, packed.vertices, packed.indices, packed.slots, copies)

    target = context.simple_framebuffer(_SIZE)
    target.use()
    context.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
    cases = {}
    for fetch, (name, layouts) in enumerate(_FETCHES.items()):
        cases[f"{name}, 48 B"] = wide.drawer(target, ["draw_fetch48"], fetch, layouts[0])
        cases[f"{name}, 20 B"] = narrow.drawer(target, ["decode_vertex20", "draw_fetch20"], fetch, layouts[1])
    _require_same_picture(target, cases)
    times = np.reshape([*medians_ms(context, cases, runs).values()], (-1, 2))

    wide_mb, narrow_mb = ((scene.vertices.size + scene.indices.size) / 1e6 for scene in (wide, narrow))
    rows = zip([*_FETCHES, "The fastest of each"], [*times, times.min(axis=0)], strict=True)
    return "\n".join(
        [
            f"| Drawing | 48 B, u32 ({wide_mb:,.0f} MB) | 20 B, u16 ({narrow_mb:,.0f} MB) | Times faster |",
            "|---|--:|--:|--:|",
            *(
                f"| {name} | {before:.1f} ms | {after:.1f} ms | {before / after:.2f} |"
                for name, (before, after) in rows
            ),
        ]
    )


def _scene(context: moderngl.Context, vertices: Records, indices: Ints, slots: Records, copies: int) -> _Scene:
    copy, slot = np.repeat(np.arange(copies), len(slots)), np.tile(slots, copies)
    commands = np.zeros((len(slot), 5), "<u4")  # count, instances, first index, base vertex, base instance
    commands[:, 0], commands[:, 1] = slot["index_count"], 1
    commands[:, 2] = copy * indices.size + slot["first_index"]
    commands[:, 3] = copy * len(vertices) + slot["vertex_offset"]
    blocks = np.zeros((len(slot), _BLOCK_BYTES // 4), "<f4")
    blocks[:, :16] = _placements(copies)[copy].transpose(0, 2, 1).reshape(-1, 16)
    for at, name in ((16, "position_offset"), (20, "position_scale"), (24, "uv_offset"), (26, "uv_scale")):
        blocks[:, at : at + slot[name].shape[1]] = slot[name]
    buffers = upload(context, vertices, copies), upload(context, indices, copies)
    return _Scene(*buffers, indices.itemsize, upload(context, commands), upload(context, blocks))


def _placements(copies: int) -> Floats:
    """(copies, 4, 4) from a mesh within the unit cube to clip space: side by side, all wholly in view."""
    columns = math.ceil(math.sqrt(2 * copies))
    rows = math.ceil(copies / columns)
    row, column = np.divmod(np.arange(copies), columns)
    matrices = np.tile(np.diag([1 / columns, 1 / rows, -1, 1]), (copies, 1, 1))
    matrices[:, 0, 3], matrices[:, 1, 3] = (2 * column + 1) / columns - 1, (2 * row + 1) / rows - 1
    return matrices


def _require_same_picture(target: moderngl.Framebuffer, cases: dict[str, Callable[[], None]]) -> None:
    """As the first case draws, from what numpy decoded."""

    def picture(draw: Callable[[], None]) -> Ints:
        draw()
        return np.frombuffer(target.read(components=4), np.uint8).reshape(-1, 4).astype(np.int16)

    expected = picture(next(iter(cases.values())))
    drawn = expected.any(axis=1).sum()
    for name, draw in cases.items():
        differing = (np.abs(picture(draw) - expected).max(axis=1) > 1).sum()
        if differing >= _FLIPPED_PIXELS * drawn:
            raise SystemExit(f'Mismatch in the picture of "{name}": {differing:,} of the {drawn:,} pixels drawn')
