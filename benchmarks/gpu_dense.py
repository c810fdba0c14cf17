"""Every function of the dense decoder against numpy, on random values in every attribute."""

import moderngl
import numpy as np

from ..encoding import runs
from ..encoding.dense.layout import LIMIT
from ..encoding.dense.packed import Dense
from ..model.animation.skin import Skin
from ..model.arrays import Floats, Ints, dot, normalized
from ..model.mesh import Mesh, Morphs
from ..targets.alone import encode_alone
from ..targets.options import PackOptions
from .gpu_checks import UNIT_SLACK
from .gpu_tools import bind, download, poisoned, require_equal, source, upload

_ROWS = 24  # vec4 that a thread writes
_EYE = (0, 0, -50)
_POWER_SLACK = 1e-5  # GLSL allows `pow` some 16 units in the last place


def check(context: moderngl.Context, shader: str | None = None) -> None:
    """`shader` may stand in for the GLSL, to check a translation of the HLSL."""
    packed: Dense = encode_alone(_random_mesh(), PackOptions(format="dense")).packed
    count = len(packed.headers)
    out = poisoned(context, 16 * _ROWS * LIMIT * count)
    bind(upload(context, packed.headers), upload(context, packed.data), out)
    names = "decode_types", "words", "decode_dense", "check_dense.comp"
    context.compute_shader(shader or source(*names)).run(count)
    *rows, culled = download(out, "<f4").reshape(count, LIMIT, _ROWS, 4).transpose(2, 0, 1, 3)
    for found, (name, expected, slack) in zip(rows, _expected(packed), strict=True):
        require_equal(f"dense {name}", found[..., : expected.shape[-1]], expected, slack)

    mesh = packed.decode()
    a, b, c = mesh.positions[mesh.triangles.T].astype(np.float64)
    seen = np.logical_or.reduceat(dot(np.cross(b - a, c - a), a - _EYE) < 0, runs.starts(packed.counts.triangles))
    require_equal("dense culling of what is seen", culled[seen, 0, 0], np.zeros(1))
    require_equal("dense culling of what is not", culled[~seen, 0, 0].max(keepdims=True), np.ones(1))


def _expected(packed: Dense) -> list[tuple[str, Floats | Ints, float]]:
    """The name, the (clusters, threads, up to 4) values and the slack of each row."""
    mesh, counts, cones = packed.decode(), packed.counts, packed.headers["cone"][:, None] / 127
    assert mesh.skin and mesh.morphs and mesh.tangents is not None  # noqa: PT018
    v, t = (runs.starts(n)[:, None] + np.arange(LIMIT) % n[:, None] for n in (counts.vertices, counts.triangles))
    rows: list[tuple[str, Floats | Ints, float]] = [
        ("positions", mesh.positions[v], 0),
        ("normals", mesh.normals[v], UNIT_SLACK),
        ("tangents", mesh.tangents[v], UNIT_SLACK),
        *((name, values[v], 0) for name, values in mesh.uvs.items()),
    ]
    for i in range(2):
        rows += [
            ("colours", mesh.colors[f"color{i}"][v], _POWER_SLACK),
            ("attributes", mesh.attributes[f"attribute{i}"][v], 0),
            ("joints", mesh.skin.joints[v, 4 * i : 4 * i + 4], 0),
            ("weights", mesh.skin.weights[v, 4 * i : 4 * i + 4], UNIT_SLACK),
        ]
    for positions, normals in zip(mesh.morphs.positions, mesh.morphs.normals, strict=True):
        rows += [("morph positions", positions[v], 0), ("morph normals", normals[v], 0)]
    return [
        *rows,
        ("triangles", mesh.triangles[t] - v[:, :1, None], 0),
        ("box", packed.boxes[:, :1], 0),
        ("box", packed.boxes[:, 1:], 0),
        ("cone", np.dstack([normalized(cones[..., :3]), cones[..., 3]]), UNIT_SLACK),
    ]


def _random_mesh() -> Mesh:
    """A wavy sheet with holes in it, and a tangle of triangles across it that hardly form strips."""
    rng, side = np.random.default_rng(0), 48
    count, index = side * side, np.arange(side * side).reshape(side, side)
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    sheet = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    sheet, tangle = sheet[rng.random(len(sheet)) < 0.97], rng.permutation(count).reshape(-1, 3)
    x, y = np.indices((side, side)).reshape(2, -1) / side - 0.5
    normals, across = normalized(rng.normal(size=(2, count, 3)))
    weights = -np.sort(-rng.random((count, 8))) * (np.arange(8) <= rng.integers(8, size=(count, 1)))
    moves = rng.normal(size=(2, 2, count, 3)) * (rng.random((2, count, 1)) < [[[0.7]], [[0.01]]])

    def floats(*columns: Floats | Ints) -> Floats:
        return np.column_stack(columns).astype(np.float32)

    return Mesh(
        name="Random",
        positions=floats(x, y, 0.1 * np.sin(9 * x) - 0.05),
        normals=floats(normals),
        tangents=floats(normalized(np.cross(normals, across)), rng.choice([-1, 1], count)),
        triangles=np.vstack([sheet, tangle]).astype(np.int32),
        materials=np.repeat(np.arange(2, dtype=np.int32), [len(sheet), len(tangle)]),
        uvs={name: floats(rng.normal(size=(count, 2))) for name in "abcd"},
        colors={"e": floats(rng.random((count, 4))), "f": floats(rng.random((count, 3)), np.ones(count))},
        attributes={"g": floats(rng.normal(size=count)), "h": floats(rng.normal(size=(count, 4)))},
        skin=Skin(rng.integers(300, size=(count, 8)), floats(weights / weights.sum(axis=1, keepdims=True))),
        morphs=Morphs(("Most", "Few"), *moves.astype(np.float32)),
    )
