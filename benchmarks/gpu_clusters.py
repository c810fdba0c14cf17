"""Decoding the cluster and dense formats into vertex and index buffers, beside copying as many bytes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import moderngl
import numpy as np

from ..encoding.cluster.format import Clusters
from ..encoding.dense.packed import Dense
from ..encoding.runs import starts
from .gpu_checks import UNIT_SLACK
from .gpu_tools import bind, download, medians_ms, poisoned, require_equal, source, upload

_THREADS = {"cluster": 64, "dense": 128}
_COPY_SHAPES = (256, 1), (256, 8), (512, 8), (1024, 4), (1024, 8), (512, 16)  # threads, and uvec4 a thread
_ROW_QUADS = 8192  # copied by a row of groups. A copy is rounded up to whole rows, as a bounds check would slow it


@dataclass(frozen=True)
class _Decoding:
    clusters: int
    triangles: int
    packed_bytes: int
    decoded_bytes: int
    run: Callable[[], None]
    run_storing_nothing: Callable[[], None]


def table(context: moderngl.Context, clusters: Clusters, dense: Dense, copies: int, runs: int) -> str:
    """Both formats decode one mesh to the same outputs: positions, normals, UVs and 32-bit indices."""
    decodings = {
        "cluster": _decoding(context, "cluster", clusters, copies),
        "dense": _decoding(context, "dense", dense, copies),
    }
    cluster = decodings["cluster"]
    cases = {
        **{name: each.run for name, each in decodings.items()},
        **{f"{name} unstored": each.run_storing_nothing for name, each in decodings.items()},
    }
    copiers = _copiers(context, "packed", cluster.packed_bytes) | _copiers(context, "decoded", cluster.decoded_bytes)
    times = medians_ms(context, cases | copiers, runs)
    return "\n".join(
        [
            "| Format | Clusters | Packed | Decoded | Time | Triangles a second | Storing nothing |",
            "|---|--:|--:|--:|--:|--:|--:|",
            *(
                f"| `{name}` | {d.clusters:,} | {d.packed_bytes / 1e6:,.0f} MB | {d.decoded_bytes / 1e6:,.0f} MB "
                f"| {times[name]:.3f} ms | {d.triangles / times[name] / 1e6:.1f} billion "
                f"| {times[f'{name} unstored']:.3f} ms |"
                for name, d in decodings.items()
            ),
            "",
            "| Beside decoding `cluster` | Time | Decoding takes, times this |",
            "|---|--:|--:|",
            *(f"| {name} | {times[name]:.3f} ms | {times['cluster'] / times[name]:.2f} |" for name in copiers),
        ]
    )


def _decoding(context: moderngl.Context, name: str, packed: Clusters | Dense, copies: int) -> _Decoding:
    """Runs it once, and checks what it wrote."""
    counts = packed.piece_triangles
    columns = np.tile([packed.piece_vertices, counts], copies)
    vertices, triangles = columns.sum(axis=1).tolist()
    firsts = np.column_stack([starts(column) for column in columns]).astype("<u4")
    inputs = [upload(context, packed.headers, copies), upload(context, packed.data, copies), upload(context, firsts)]
    outputs = [poisoned(context, size) for size in (16 * vertices, 16 * vertices, 12 * triangles)]
    files = "decode_types", f"{name}_words", f"decode_{name}", "unpack.comp"
    sizes = {"DATA_WORDS": packed.data.size, "CLUSTERS": len(counts), "THREADS": _THREADS[name]}
    shaders = (context.compute_shader(source(*files, **sizes, DENSE=name == "dense", KEEP=keep)) for keep in (1, 0))
    run, run_storing_nothing = (partial(_dispatch, each, inputs + outputs, len(counts), copies) for each in shaders)
    run()
    _require_decoded(packed, copies, *outputs)
    packed_bytes, decoded_bytes = inputs[0].size + inputs[1].size, sum(buffer.size for buffer in outputs)
    return _Decoding(len(firsts), triangles, packed_bytes, decoded_bytes, run, run_storing_nothing)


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
    packed: Clusters | Dense,
    copies: int,
    positions: moderngl.Buffer,
    normals: moderngl.Buffer,
    indices: moderngl.Buffer,
) -> None:
    mesh = packed.decode()
    position_u, normal_v = (download(b, "<f4").reshape(copies, -1, 4) for b in (positions, normals))
    require_equal("unpacked positions", position_u[..., :3], mesh.positions)
    require_equal("unpacked normals", normal_v[..., :3], mesh.normals, UNIT_SLACK)
    require_equal("unpacked uvs", np.stack([position_u[..., 3], normal_v[..., 3]], axis=-1), mesh.uv)
    first_vertices = len(mesh.positions) * np.arange(copies, dtype=np.int32)[:, None, None]
    triangles = download(indices, "<i4").reshape(copies, -1, 3)
    require_equal("unpacked triangles", triangles, mesh.triangles + first_vertices)
