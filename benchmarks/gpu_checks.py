"""Every function of the vertex20 and cluster decoders against numpy, on random values in every channel."""

import moderngl
import numpy as np

from ..encoding import runs
from ..encoding.cluster import format
from ..encoding.indexed import vertex20
from ..model.animation.skin import Skin
from ..model.arrays import Floats, Ints, normalized
from ..model.mesh import Mesh
from ..targets.alone import encode_alone
from ..targets.options import PackOptions
from .gpu_tools import bind, download, poisoned, require_equal, source, upload

UNIT_SLACK = 1e-6  # a GPU's division and inverse square root are a few units in the last place off
_FUSED_SLACK = 2.0**-22  # of the largest value: a GPU may fuse the multiply and the add
_STEP_M = 2.0**-9
_RUN = 150  # vertices of one material
_ROWS = 17  # vec4 that a shader writes for a vertex


def check_decoders(context: moderngl.Context) -> None:
    mesh = _random_mesh()
    for size in (16, 8):
        _check_vertex20(context, encode_alone(mesh, PackOptions(grid="slot", weight_bytes=size)).packed, size)
    _check_clusters(context, encode_alone(mesh, PackOptions(format="cluster", precision_m=_STEP_M)).packed)


def _random_mesh() -> Mesh:
    """16 strips, each of its own material, between them as wide as 1 to 16 bits on each axis."""
    rng, count = np.random.default_rng(0), 16 * _RUN
    widths = np.repeat(np.arange(16)[:, None] * (1, 15, 5) % 16 + 1, _RUN, axis=0)
    firsts = runs.spread(np.arange(16) * _RUN, np.full(16, _RUN - 2))
    normals, tangents = normalized(rng.normal(size=(2, count, 3))).astype(np.float32)
    joints = rng.permuted(np.tile(np.arange(200, dtype=np.int32), (count, 1)), axis=1)[:, :12]
    return Mesh(
        name="Random",
        positions=((rng.integers(0, 2**widths) - (5_000_000, 70_000, -3)) * _STEP_M).astype(np.float32),
        normals=normals,
        tangents=np.column_stack([tangents, rng.choice([-1, 1], count)]).astype(np.float32),
        triangles=(firsts[:, None] + np.arange(3)).astype(np.int32),
        materials=(firsts // _RUN).astype(np.int32),
        uvs={name: rng.normal(size=(count, 2)).astype(np.float32) for name in "abc"},
        colors={name: rng.random((count, 4), np.float32) for name in "def"},
        skin=Skin(joints, -np.sort(-rng.dirichlet(np.ones(12), count), axis=1).astype(np.float32)),
    )


def _check_vertex20(context: moderngl.Context, packed: vertex20.Vertex20, weight_bytes: int) -> None:
    mesh = packed.decode()
    assert mesh.skin is not None and mesh.tangents is not None and packed.weights is not None  # noqa: PT018
    out = poisoned(context, 16 * _ROWS * len(mesh.positions))
    bind(*(upload(context, array) for array in (packed.slots, packed.vertices, packed.weights)), out)
    text = source("decode_types", "decode_vertex20", "check_vertex20.comp", ROWS=_ROWS, WEIGHT_BYTES=weight_bytes)
    context.compute_shader(text).run(len(packed.slots))
    _compare(
        out,
        "vertex20",
        positions=(mesh.positions, _FUSED_SLACK * np.abs(mesh.positions).max()),
        normals=(mesh.normals, UNIT_SLACK),
        tangents=(mesh.tangents, UNIT_SLACK),
        uvs=(mesh.uv, _FUSED_SLACK * np.abs(mesh.uv).max()),
        joints=(packed.weights["joints"], 0),
        weights=(mesh.skin.weights, UNIT_SLACK),
    )


def _check_clusters(context: moderngl.Context, packed: format.Clusters) -> None:
    mesh, counts, triangles = packed.decode(), packed.piece_vertices, packed.fields.triangle_counts
    assert mesh.skin is not None
    firsts = runs.starts(counts)
    out = poisoned(context, 16 * _ROWS * len(mesh.positions))
    bind(*(upload(context, array) for array in (packed.headers, packed.data, firsts.astype("<u4"))), out)
    text = source("decode_types", "words", "decode_cluster", "check_cluster.comp", ROWS=_ROWS)
    context.compute_shader(text).run(len(counts))
    # Strips have fewer triangles than vertices, so the threads between them reach every one.
    owner = np.repeat(np.arange(len(counts)), counts)
    chosen = runs.starts(triangles)[owner] + (np.arange(len(owner)) - firsts[owner]) % triangles[owner]
    _compare(
        out,
        "cluster",
        positions=(mesh.positions, 0),
        normals=(mesh.normals, UNIT_SLACK),
        triangles=(mesh.triangles[chosen] - firsts[owner, None], 0),
        **{name: (values, 0) for name, values in mesh.uvs.items()},
        **{name: (values, UNIT_SLACK) for name, values in mesh.colors.items()},
        box_min=(packed.fields.boxes[owner, 0], 0),
        box_max=(packed.fields.boxes[owner, 1], 0),
        joints=(mesh.skin.joints, 0),
        weights=(mesh.skin.weights, 0),
    )


def _compare(out: moderngl.Buffer, packed_format: str, **rows: tuple[Floats | Ints, float]) -> None:
    """`rows` holds the expected values and their slack, in the shader's order. Each begins a vec4."""
    found, at = download(out, "<f4").reshape(-1, 4 * _ROWS), 0
    for name, (expected, slack) in rows.items():
        width = expected.shape[1]
        require_equal(f"{packed_format} {name}", found[:, at : at + width], expected, slack)
        at += max(width, 4)
