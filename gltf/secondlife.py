"""The files that Second Life's uploader picks up beside a .glb: one for each lower level, and one for physics.

It pairs their meshes by name and their faces by the material's name, and scales each mesh to the highest level's box.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

import numpy as np

from ..encoding.parts import PackedMesh, PackedPart
from ..model.arrays import Floats
from ..model.asset import Asset, Part
from ..model.job import run
from ..model.material_table import Assigned
from .assembly import Assembly
from .container import Glb
from .levels import LevelPlan
from .packing.primitives import Primitives
from .packing.spec import from_mesh

LEVEL_SUFFIXES, PHYSICS_SUFFIX = ("_LOD2", "_LOD1", "_LOD0"), "_PHYS"  # Medium, Low and Lowest


def without_lower(packed: PackedPart) -> PackedPart:
    return replace(packed, part=replace(packed.part, lower=()), lower=()) if packed.lower else packed


def named_after_nodes(glb: Glb) -> Glb:
    """With a mesh for each node, under that node's name, so that every file calls an object the same."""
    nodes, meshes = [], []
    for node in glb.json["nodes"]:
        if "mesh" in node:
            meshes.append(glb.json["meshes"][node["mesh"]] | {"name": node["name"]})
        nodes.append(node | {"mesh": len(meshes) - 1} if "mesh" in node else node)
    return replace(glb, json=glb.json | {"nodes": nodes, "meshes": meshes})


def further_file(asset: Asset, meshes: Mapping[Part, PackedPart]) -> Glb:
    """With these `meshes`, packed as floats, in the places of those parts. Its materials are only names."""
    table, placed = asset.material_table, []
    assert table
    assigned = {}
    for part, packed in meshes.items():
        is_level = any(level.key == packed.part.key for level in part.levels)
        own = table.assigned[packed.part.key] if is_level else [Assigned(None)] * len(packed.part.material_bindings)
        assigned[part.key] = tuple(Assigned(each.material) for each in own)
        in_place = replace(packed.part, key=part.key, level=0, lower=())
        placed.append(replace(packed, part=in_place, mesh=_spanning(packed, part), lower=()))
    names = tuple({"name": material["name"]} for material in table.materials)
    bare = replace(table, extensions=frozenset(), materials=names, variants=(), assigned=assigned)
    assembly = Assembly(replace(asset, material_table=bare, clips=()), False, LevelPlan())
    run(assembly.add_meshes(placed))
    glb, _ = assembly.finish()
    return named_after_nodes(glb)


def _spanning(packed: PackedPart, highest: Part) -> PackedMesh:
    """With unused vertices where it falls short of that part's box, so that it is not stretched.

    The uploader takes a mesh's box from all its vertices, and only then drops those without a triangle.
    """
    if not len(missing := _beyond(highest, packed.part.mesh.positions)):
        return packed.mesh
    mesh = cast(Primitives, packed.mesh.packed)
    *others, last = mesh.primitives
    streams = [np.concatenate([stream, stream[:1].repeat(len(missing))]) for stream in last.streams]
    positions = streams[last.layout.by_semantic["position"].stream]["position"]
    positions[last.count :] = missing @ from_mesh(mesh.spec.baked).T
    padded = replace(mesh, primitives=(*others, replace(last, streams=tuple(streams))))
    return PackedMesh(packed.mesh.source, replace(packed.mesh.encoded, packed=padded))


def _beyond(highest: Part, positions: Floats) -> Floats:
    """(N, 3) its outermost vertices along the world's axes, in any instance, that these `positions` do not reach."""
    axes = np.unique(highest.matrices[:, :3, :3].reshape(-1, 3), axis=0)
    found = set()
    for direction in (*axes, *-axes):
        heights = highest.mesh.positions @ direction
        if heights.max() > (positions @ direction).max():
            found.add(int(heights.argmax()))
    return highest.mesh.positions[sorted(found)]
