"""Whether short rays get past a mesh."""

import numpy as np

from ...model.arrays import Bools, Floats, Ints
from ...model.columns import cross, dot
from ...model.mesh import Mesh, cached_on_mesh
from ...surface.trees import ALONE, Forest, grow

_BATCH = 32768  # pairs of a ray and a node at a time
_FEW = 4096  # such pairs, which take about as long as a few more levels of the tree do
_EDGE = 1e-6  # of a triangle: so that no ray slips between two


def blocked(mesh: Mesh, fronts: Bools, backs: Bools, eyes: Floats, ends: Floats) -> Bools:
    """Which of the (N, 3) segments hit a triangle. By material slot, the `fronts` and `backs` that stop a ray."""
    forest, steps = _tree(mesh), ends - eyes
    inverse = 1 / np.where(np.abs(steps) < 1e-30, 1e-30, steps)
    found = np.zeros(len(eyes), bool)
    first = _first_nodes(forest, _FEW // max(len(eyes), 1))
    waiting = [np.array([np.arange(len(eyes)).repeat(len(first)), np.tile(first, len(eyes))])]
    while waiting:
        pairs = waiting.pop()
        if pairs.shape[1] > _BATCH:
            waiting += np.array_split(pairs, 2, axis=1)
            continue
        rays, nodes = pairs.compress(~found[pairs[0]], axis=1)
        meets = _meets(forest.boxes.take(nodes, axis=0), eyes.take(rays, axis=0), inverse.take(rays, axis=0))
        at_leaf = meets & (nodes < forest.leaves)
        if at_leaf.any():
            own, triangles = rays[at_leaf], nodes[at_leaf]
            hits, from_behind = _hits(mesh, triangles, eyes.take(own, axis=0).T, steps.take(own, axis=0).T)
            slots = mesh.materials[triangles]
            found[own[hits & np.where(from_behind, backs[slots], fronts[slots])]] = True
        if (inner := meets & ~at_leaf).any():
            waiting.append(np.array([rays[inner].repeat(2), forest.children[nodes[inner] - forest.leaves].ravel()]))
    return found


def _first_nodes(forest: Forest, most: int) -> Ints:
    """That hold all triangles between them. A few rays skip the top of the tree, whose time is numpy's overhead."""
    nodes = forest.roots
    while 2 * len(nodes) <= most and (inner := nodes >= forest.leaves).any():
        nodes = np.concatenate([nodes[~inner], forest.children[nodes[inner] - forest.leaves].ravel()])
    return nodes


@cached_on_mesh
def _tree(mesh: Mesh) -> Forest:
    corners = mesh.positions.T.take(mesh.triangles.T, axis=1)
    margin, count = _EDGE * np.abs(mesh.positions).max(), len(mesh.triangles)
    return grow(corners.min(axis=1) - margin, corners.max(axis=1) + margin, np.full(count, ALONE), np.array([count]))


def _meets(boxes: Floats, starts: Floats, inverse: Floats) -> Bools:
    middle, half = (boxes[:, 0] - starts) * inverse, boxes[:, 1] * np.abs(inverse)
    (x, y, z), (far_x, far_y, far_z) = (middle - half).T, (middle + half).T
    return np.maximum(np.maximum(x, y), np.maximum(z, 0)) <= np.minimum(np.minimum(far_x, far_y), np.minimum(far_z, 1))


def _hits(mesh: Mesh, triangles: Ints, starts: Floats, steps: Floats) -> tuple[Bools, Bools]:
    """Whether each of (3, n) segments hits its triangle, and whether from behind: Möller and Trumbore (1997)."""
    corners = mesh.positions.take(mesh.triangles.take(triangles, axis=0), axis=0)
    first, second, third = corners.transpose(1, 2, 0).astype(np.float64, order="C")
    to_second, to_third = second - first, third - first
    normals = cross(to_second, to_third)
    to_first = first - starts
    swept, whole = cross(to_first, steps), dot(steps, normals)
    sign, size = np.sign(whole), np.abs(whole)
    along, u, v = sign * dot(to_first, normals), sign * dot(swept, to_third), -sign * dot(swept, to_second)
    return (along > 0) & (along < size) & (np.minimum(u, v) >= -_EDGE * size) & (u + v <= (1 + _EDGE) * size), whole > 0
