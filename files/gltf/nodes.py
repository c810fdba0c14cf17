"""glTF's axes and its node tree. A node has a translation, a rotation and a scale, never a shear."""

from collections.abc import Collection
from functools import cache

import numpy as np

from ...model.arrays import Floats, length
from .container import Json

_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
_NOISE = 1e-6  # of the float32 matrices that Blender gives


def y_up_matrix(matrix: Floats) -> Floats:
    return _Y_UP @ matrix @ _Y_UP.T


def node_matrix(node: Json) -> Floats:
    *axis, w = node.get("rotation", (0, 0, 0, 1))
    cross = np.cross(np.eye(3), axis)
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


def node_transforms(matrix: Floats) -> list[Json]:
    """Nested nodes, outermost first, that make up `matrix`: one, or two where it shears or flattens."""
    linear, placed = matrix[:3, :3], {"translation": matrix[:3, 3].tolist()}
    scale = length(linear.T) * (-1 if np.linalg.det(linear) < 0 else 1)
    if scale.all() and np.allclose((turn := linear / scale).T @ turn, np.eye(3), rtol=0, atol=_NOISE):
        return [{**placed, "scale": scale.tolist(), **_rotation(turn)}]
    outer, scale, inner = np.linalg.svd(linear)
    signs = np.sign(np.linalg.det([outer, inner]))
    outer_node = {**placed, "scale": (scale * signs.prod()).tolist(), **_rotation(outer * signs[0])}
    return [outer_node, _rotation(inner * signs[1])]


def _rotation(turn: Floats) -> Json:
    if np.array_equal(turn, np.eye(3)):
        return {}
    # Each row of this matrix is the quaternion times one of its components; the longest is the most accurate.
    rows = np.empty((4, 4))
    rows[:3, :3] = turn + turn.T + (1 - np.trace(turn)) * np.eye(3)
    rows[3, :3] = rows[:3, 3] = (turn - turn.T)[[2, 0, 1], [1, 2, 0]]
    rows[3, 3] = 1 + np.trace(turn)
    row = rows[np.argmax(rows.diagonal())]
    return {"rotation": (row / length(row)).tolist()}


def parents_of(nodes: list[Json]) -> dict[int, int]:
    return {child: index for index, node in enumerate(nodes) for child in node.get("children", ())}


def world_matrices(nodes: list[Json]) -> list[Floats]:
    parents = parents_of(nodes)

    @cache
    def world(index: int | None) -> Floats:
        return np.eye(4) if index is None else world(parents.get(index)) @ node_matrix(nodes[index])

    return [world(index) for index in range(len(nodes))]


def prune(document: Json, wanted: Collection[int]) -> None:
    """Keep the `wanted` nodes and their ancestors, and the animation channels of those."""
    nodes, kept = document["nodes"], set[int]()
    parents = parents_of(nodes)
    for start in wanted:
        index: int | None = start
        while index is not None and index not in kept:
            kept.add(index)
            index = parents.get(index)
    new = {old: index for index, old in enumerate(sorted(kept))}

    document["nodes"] = [nodes[old] for old in new]
    for holder, key in [(document["scenes"][0], "nodes"), *((node, "children") for node in document["nodes"])]:
        if children := [new[child] for child in holder.pop(key, ()) if child in new]:
            holder[key] = children
    for skin in document.get("skins", ()):
        skin["joints"] = [new[joint] for joint in skin["joints"]]
    for clip in document.get("animations", ()):
        clip["channels"] = [channel for channel in clip["channels"] if channel["target"]["node"] in new]
        for channel in clip["channels"]:
            channel["target"]["node"] = new[channel["target"]["node"]]
