"""Choosing the meshes that are written as one, and bringing them into one space."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ...encoding.indexed.slots import MAX_VERTICES
from ...encoding.topology.connected import components
from ...model.arrays import Floats, bounds, transformed
from ...model.asset import Join, Part
from ...model.cache import Cache
from ...model.job import Job, Progress
from ...model.mesh import Mesh, cached_on_mesh
from .cells import boxes_m, first_half, is_compact
from .tree import Tree

_MARGIN = (
    1 / 16
)  # of a join's size, between it and its origin: Godot packs a mesh that lies in a plane of its axes apart


def join_meshes(parts: Sequence[Part], tree: Tree, longest_m: Mapping[Hashable, float]) -> Job[list[Part]]:
    """Those of the static `parts`, each of one instance, that have found others with a material in common.

    `longest_m` is the size that a join may have, by the key of a part that is in it.
    """
    boxes = {part: boxes_m(part)[0] for part in parts}
    by_anchor: dict[int, list[Part]] = {}
    for part in (part for part in parts if is_compact(boxes[part][None], longest_m[part.key])):
        by_anchor.setdefault(int(tree.anchors(part)[0]), []).append(part)
    joined: list[Part] = []
    for anchor, own in by_anchor.items():
        for members in _groups(own, boxes, longest_m):
            yield Progress("Merging", len(joined), len(parts))
            joined += _in_one_space(members, anchor, tree)
    return joined


def join_skinned(parts: Sequence[Part], tree: Tree) -> Iterator[Part]:
    """Those that one armature deforms in one space. They take the node of the largest.

    A mesh is only joined to those that the same characters wear, so that none is stored twice.
    """
    nodes, placements = tree.asset.nodes, tree.asset.placements
    wearers: dict[bytes, set[int]] = {}
    for part in (part for part in tree.asset.parts if part.rig):
        wearers.setdefault(part.mesh.digest, set()).update(placements[part.key].carriers.tolist())
    groups: dict[Hashable, list[Part]] = {}
    for part in parts:
        placed = placements[part.key]
        source, parent, _ = nodes[placed.nodes[0]]
        space = parent, source.local.tobytes(), placed.locals.tobytes()
        groups.setdefault((int(placed.carriers[0]), space, frozenset(wearers[part.mesh.digest])), []).append(part)
    for members in (members for own in groups.values() for members in _by_material(own) if len(members) > 1):
        largest = max(members, key=lambda part: len(part.mesh.triangles))
        join, placed = Join(largest.key, largest.mesh.name), placements[largest.key]
        for part in members:
            tree.move(part, placed.nodes, placed.locals)
            yield replace(part, join=join)


def _groups(
    parts: Sequence[Part], boxes: Mapping[Part, Floats], longest_m: Mapping[Hashable, float]
) -> Iterator[list[Part]]:
    """Each is compact, and needs one draw call for each of its materials."""
    for members in (members for members in _by_material(parts) if len(members) > 1):
        own_boxes, vertices = np.array([boxes[part] for part in members]), Counter[str]()
        for part in members:
            vertices.update(_vertices_by_material(part))
        is_small = is_compact(own_boxes, min(longest_m[part.key] for part in members))
        if is_small and max(vertices.values()) <= MAX_VERTICES:
            yield members
        else:
            before = first_half(own_boxes)
            yield from _groups(list(compress(members, before)), boxes, longest_m)
            yield from _groups(list(compress(members, ~before)), boxes, longest_m)


def _by_material(parts: Sequence[Part]) -> list[list[Part]]:
    """Together are those that share a material, if only by way of others."""
    first_users: dict[str, int] = {}
    links = [
        (index, first_users.setdefault(name, index))
        for index, part in enumerate(parts)
        for name in _vertices_by_material(part)
    ]
    groups: dict[int, list[Part]] = {}
    for part, root in zip(parts, components(np.reshape(links, (-1, 2)), len(parts)).tolist(), strict=True):
        groups.setdefault(root, []).append(part)
    return list(groups.values())


def _vertices_by_material(part: Part) -> dict[str, int]:
    return {part.materials[slot].name: count for slot, count in _vertices_by_slot(part.mesh).items()}


@cached_on_mesh
def _vertices_by_slot(mesh: Mesh) -> dict[int, int]:
    slots = mesh.material_slots
    return {slot: np.count_nonzero(np.bincount(mesh.triangles[mesh.materials == slot].ravel())) for slot in slots}


def _in_one_space(members: Sequence[Part], anchor: int, tree: Tree) -> Iterator[Part]:
    worlds = [tree.worlds(part)[0] for part in members]
    corners = [bounds(transformed(world, part.mesh.positions)) for world, part in zip(worlds, members, strict=True)]
    low, high = bounds(np.concatenate(corners))
    name = f"{members[0].object}_joined"
    node, to_scene = tree.add(name, anchor, (low - _MARGIN * (high - low).max()).astype(np.float32))
    bakes = np.linalg.inv(to_scene) @ worlds
    meshes = [_baked(part.mesh, bake, tree.asset.cache) for part, bake in zip(members, bakes, strict=True)]
    box = bounds(np.concatenate([mesh.box for mesh in meshes]))
    join = Join(members[0].key, name, tuple(np.ravel(box).tolist()))
    matrices = np.diag([*[tree.asset.metres_per_unit] * 3, 1]) @ to_scene[None]
    for part, mesh, bake in zip(members, meshes, bakes, strict=True):
        tree.move(part, np.array([node]), np.eye(4)[None])
        yield replace(part, mesh=mesh, matrices=matrices, join=join, to_object=np.linalg.inv(bake))


def _baked(mesh: Mesh, matrix: Floats, cache: Cache) -> Mesh:
    def bake() -> Mesh:
        positions = transformed(matrix, mesh.positions.astype(np.float64)).astype(np.float32)
        return replace(mesh.transformed(matrix[:3, :3]), positions=positions)

    return cache.get(("baked", mesh.name, mesh.digest, mesh.usage, matrix.tobytes()), bake)
