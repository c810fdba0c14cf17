"""Edits that an artist could make to a mesh, made on arrays so that their gain can be measured."""

from dataclasses import replace

import numpy as np

from ..encoding.topology.connected import components
from ..encoding.topology.weld import distinct
from ..model.arrays import Bools, length
from ..model.mesh import Mesh

_STRAY_RATIO = 4  # how many times further out than all the rest a stray vertex lies
_MEDIAN_SAMPLE = 1000


def strays(mesh: Mesh) -> Bools | None:
    """(V,) a few vertices far outside a mesh that has triangles without them; None if there are none."""
    count = len(mesh.positions)
    centre = np.median(mesh.positions[:: max(count // _MEDIAN_SAMPLE, 1)], axis=0)
    distances = length(mesh.positions - centre)
    few = max(count // 50, min(count // 3, 64))
    furthest = np.sort(np.partition(distances, count - few - 1)[count - few - 1 :])
    jumps = np.flatnonzero(furthest[1:] > _STRAY_RATIO * furthest[:-1])
    if not len(jumps):
        return None
    stray = distances > furthest[jumps[0]]
    return None if stray[mesh.triangles].any(axis=1).all() else stray


def without(mesh: Mesh, removed: Bools) -> Mesh:
    """Positions alone, less these vertices and their triangles."""
    assert mesh.tangents is not None
    kept = ~removed[mesh.triangles].any(axis=1)
    used, triangles = np.unique(mesh.triangles[kept], return_inverse=True)
    positions, normals, tangents = mesh.positions[used], mesh.normals[used], mesh.tangents[used]
    return Mesh(mesh.name, positions, normals, tangents, triangles.reshape(-1, 3), mesh.materials[kept])


def islands_gathered(mesh: Mesh) -> Mesh:
    """Each UV island moved by whole tiles, so that its centre lies in the first."""
    uv = mesh.uv
    kept, merged = distinct([mesh.positions, uv])  # a hard edge splits vertices, but not an island
    islands = components(merged[mesh.triangles], len(kept))[merged]
    centres = np.column_stack([np.bincount(islands, column) for column in uv.T])[islands]
    return replace(mesh, uvs={"": uv - np.floor(centres / np.bincount(islands)[islands, None]).astype(np.float32)})
