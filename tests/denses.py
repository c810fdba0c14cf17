"""Meshes for the tests of the dense format."""

from dataclasses import replace

import numpy as np
from support import array_mesh, random_skin

from vertpack.model.mesh import Morphs
from vertpack.targets.alone import encode_alone
from vertpack.targets.options import PackOptions

JOINTS = 300


def dense(mesh, **options):
    return encode_alone(mesh, PackOptions(format="dense", **options))


def sheet(side, seed=0, **fields):
    """A bumpy square of side x side vertices, whose quads are cut either way."""
    rng = np.random.default_rng(seed)
    x, y = (axis.ravel() / side for axis in np.indices((side, side)))
    index = np.arange(side * side).reshape(side, side)
    quads = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], axis=-1).reshape(-1, 4)
    quads = np.where(rng.random((len(quads), 1)) < 0.5, quads, np.roll(quads, 1, axis=1))
    positions = np.column_stack([x - 0.3, y + 2, 0.1 * np.sin(9 * x) * np.cos(7 * y)])
    return array_mesh(positions, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), seed, **fields)


def with_everything(mesh, seed=0):
    """Random values in all that the format holds. Its morph targets move all vertices, a few, and none."""
    rng, count = np.random.default_rng(seed), len(mesh.positions)
    across = np.cross(mesh.normals, mesh.tangents[:, :3])
    skin = random_skin(rng, count, JOINTS, 8)
    weights = skin.weights * (np.arange(8) <= rng.integers(8, size=(count, 1)))
    moves = rng.normal(size=(2, 3, count, 3)) * 0.1 * (rng.random((3, count, 1)) < np.c_[[1, 0.05, 0]][..., None])
    opaque = np.column_stack([rng.random((count, 3)) * 5 - 1, np.ones(count)])
    return replace(
        mesh,
        tangents=np.column_stack([across / np.linalg.norm(across, axis=1, keepdims=True), mesh.tangents[:, 3]]),
        materials=(np.arange(len(mesh.triangles)) * 3 // len(mesh.triangles) * 2).astype(np.int32),
        uvs={name: rng.normal(size=(count, 2)).astype(np.float32) for name in "abcd"},
        colors={"e": rng.random((count, 4), np.float32), "f": opaque.astype(np.float32)},
        attributes={name: rng.normal(size=(count, n)).astype(np.float32) for name, n in {"g": 1, "h": 4}.items()},
        skin=type(skin)(np.where(weights > 0, skin.joints, 0), weights / weights.sum(axis=1, keepdims=True)),
        morphs=Morphs(("All", "Few", "None"), *moves.astype(np.float32)),
    )


def tangle(seed, vertices=200, triangles=500):
    """Triangles between vertices that are near in number: degenerate, repeated and many to an edge."""
    rng = np.random.default_rng(seed)
    corners = (rng.integers(vertices, size=(triangles, 1)) + rng.integers(5, size=(triangles, 3))) % vertices
    used, corners = np.unique(corners, return_inverse=True)
    return array_mesh(rng.normal(size=(len(used), 3)), corners.reshape(-1, 3), seed)
