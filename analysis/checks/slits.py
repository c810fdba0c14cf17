"""How much of a seam's gap is open. Two edges that slide along each other, or overlap, let nothing through."""

import numpy as np

from ...encoding.topology.weld import distinct
from ...model.arrays import TURNS, Floats, Ints, pair_keys
from ...model.columns import cross, dot, length, unit
from ...model.mesh import Mesh
from ..contacts.touches import Touches


def slits_m(seams: Touches, widths_m: Floats) -> Floats:
    """(n,) in the bind pose: the widest slit along any open edge that leads from each vertex to another of the seam."""
    if not len(cracked := np.flatnonzero(widths_m)):
        return widths_m
    mesh, vertices = seams.sides[0].mesh, seams.vertices[0, 0]
    corners = _along_seam(mesh.decoded, mesh.positions, vertices)
    corners = corners[np.argsort(corners[:, 0], kind="stable")]
    first, end = (np.searchsorted(corners[:, 0], vertices[cracked], side) for side in ("left", "right"))
    counts = end - first
    which = cracked.repeat(counts)
    corners = corners[np.arange(len(which)) + (end - np.cumsum(counts)).repeat(counts)]

    start, ahead, inside = np.einsum("nij,nkj->kin", seams.matrices[0, which, :, :3], mesh.positions[corners])
    along = unit(ahead - start)
    normals = unit(cross(along, inside - start))
    inward, gaps = cross(normals, along), seams.offsets_m()[which].T
    across = np.hypot(np.minimum(dot(gaps, inward), 0), dot(gaps, normals))
    across = np.where(length(normals) > 0.5, across, widths_m[which])  # a triangle without area has no sides

    slits = widths_m.copy()  # where no such edge tells otherwise
    slits[which] = 0
    np.maximum.at(slits, which, across)
    return np.minimum(slits, widths_m)


def _along_seam(mesh: Mesh, positions: Floats, vertices: Ints) -> Ints:
    """(N, 3) each open edge between two of these vertices, from both ends, and the third corner of its triangle."""
    on_seam = np.zeros(len(positions), bool)
    on_seam[vertices] = True
    triangles = mesh.triangles[on_seam[mesh.triangles].sum(axis=1) > 1]
    corners = triangles[:, TURNS].reshape(-1, 3)
    if not len(corners := corners[on_seam[corners[:, :2]].all(axis=1)]):
        return corners
    _, points = distinct([positions[corners[:, :2].ravel()]])
    ends = np.sort(points.reshape(-1, 2).astype(np.int64), axis=1)
    _, edges, uses = np.unique(pair_keys(*ends.T), return_inverse=True, return_counts=True)
    corners = corners[uses[edges] == 1]
    return np.vstack([corners, corners[:, [1, 0, 2]]])
