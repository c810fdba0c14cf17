"""Decoding clusters into vertex and index buffers, beside copying as many bytes."""

import math
from collections.abc import Callable
from functools import partial

import moderngl
import numpy as np

from ..encoding.cluster.format import Clusters
from ..encoding.runs import starts
from .gpu_checks import UNIT_SLACK
from .gpu_tools import bind, download, medians_ms, poisoned, require_equal, source, upload

_COPY_SHAPES = (256, 1), (256, 8), (512, 8), (1024, 4), (1024, 8), (512, 16)  # threads, and uvec4 a thread
_ROW_QUADS = 8192  # copied by a row of groups. A copy is rounded up to whole rows, as a bounds check would slow it


def table(context: moderngl.Context, packed: Clusters, copies: int, runs: int) -> str:
    counts = np.column_stack([packed.piece_vertices, packed.fields.triangle_counts])
    vertices, triangles = (copies * counts.sum(axis=0)).tolist()
    firsts = np.column_stack([starts(np.tile(column, copies)) for column in counts.T]).astype("<u4")
    inputs = [upload(context, packed.headers, copies), upload(context, packed.data, copies), upload(context, firsts)]
    outputs = [poisoned(context, size) for size in (16 * vertices, 16 * vertices, 12 * triangles)]
    packed_bytes, decoded_bytes = inputs[0].size + inputs[1].size, sum(buffer.size for buffer in outputs)

    def decoder(*, keep: bool) -> Callable[[], None]:
        names = "decode_types", "cluster_words", "decode_cluster", "unpack.comp"
        shader = context.compute_shader(source(*names, DATA_WORDS=packed.data.size, CLUSTERS=len(counts), KEEP=keep))
        return partial(_dispatch, shader, [*inputs, *outputs], len(counts), copies)

    decode = decoder(keep=True)
    decode()
    _require_decoded(packed, copies, *outputs)
    cases = {
        "Decode": decode,
        "Decode, storing nothing": decoder(keep=False),
        **_copiers(context, "packed", packed_bytes),
        **_copiers(context, "decoded", decoded_bytes),
    }
    times = medians_ms(context, cases, runs)
    strictest = min(ms for name, ms in times.items() if name.startswith("Copy"))
    return "\n".join(
        [
            f"{copies * len(counts):,} clusters: {packed_bytes / 1e6:,.0f} MB packed, "
            f"{decoded_bytes / 1e6:,.0f} MB decoded. "
            f"Decoding takes {times['Decode'] / strictest:.2f} times the fastest copy of the packed bytes.\n",
            "| Clusters | Time | Decoding takes, times this |",
            "|---|--:|--:|",
            *(f"| {name} | {ms:.3f} ms | {times['Decode'] / ms:.2f} |" for name, ms in times.items()),
        ]
    )


def _dispatch(shader: moderngl.ComputeShader, buffers: list[moderngl.Buffer], columns: int, rows: int) -> None:
    bind(*buffers)
    shader.run(columns, rows)


def _copiers(context: moderngl.Context, kind: str, size: int) -> dict[str, Callable[[], None]]:
    """The driver's own copy may be far slower than a shader's, and the best shape of that depends on the card."""
    rows = math.ceil(size / 16 / _ROW_QUADS)
    words = np.random.default_rng(0).integers(0, 2**32, 4 * rows * _ROW_QUADS, np.uint32)
    origin, destination = upload(context, words), poisoned(context, words.nbytes)
    shapes = {}
    for threads, each in _COPY_SHAPES:
        shader = context.compute_shader(source("copy.comp", THREADS=threads, EACH=each))
        columns = _ROW_QUADS // (threads * each)
        shapes[f"{threads} x {each}"] = partial(_dispatch, shader, [origin, destination], columns, rows)
    times = medians_ms(context, shapes, runs=3)
    best = min(times, key=times.__getitem__)
    context.copy_buffer(destination, poisoned(context, words.nbytes))
    shapes[best]()
    require_equal(f"the copy of the {kind} bytes", download(destination, "<u4"), words)
    return {
        f"Copy the {kind} bytes, in a shader ({best})": shapes[best],
        f"Copy the {kind} bytes, `glCopyBufferSubData`": partial(context.copy_buffer, destination, origin),
    }


def _require_decoded(
    packed: Clusters, copies: int, positions: moderngl.Buffer, normals: moderngl.Buffer, indices: moderngl.Buffer
) -> None:
    mesh = packed.decode()
    position_u, normal_v = (download(b, "<f4").reshape(copies, -1, 4) for b in (positions, normals))
    require_equal("unpacked positions", position_u[..., :3], mesh.positions)
    require_equal("unpacked normals", normal_v[..., :3], mesh.normals, UNIT_SLACK)
    require_equal("unpacked uvs", np.stack([position_u[..., 3], normal_v[..., 3]], axis=-1), mesh.uv)
    first_vertices = len(mesh.positions) * np.arange(copies, dtype=np.int32)[:, None, None]
    triangles = download(indices, "<i4").reshape(copies, -1, 3)
    require_equal("unpacked triangles", triangles, mesh.triangles + first_vertices)
