"""The clusters and strips of a mesh. This is the slow part of packing; it depends on no step, so it is done once."""

import numpy as np

from ...model.arrays import Bools, Floats, Ints
from ...model.mesh import Mesh, cached_on_mesh
from ..topology import clustering, strips
from ..topology.clustering import Clustering
from ..topology.connected import components
from . import triangles
from .layout import LIMIT
from .triangles import Strips

_OWN_CLUSTERS = 32  # triangles from which an island saves more by its narrow ranges than a header of its own costs
_FACINGS = 6


@cached_on_mesh
def topology(mesh: Mesh) -> tuple[Clustering, Strips]:
    blended = mesh.blended
    groups = _groups(mesh.triangles, mesh.materials, mesh.normals, blended)
    clusters = clustering.split(mesh.positions, mesh.triangles, groups, LIMIT, blended)
    return triangles.encode(strips.stripped(clusters, blended))


def _groups(corners: Ints, materials: Ints, normals: Floats, blended: Bools) -> Ints:
    """(T,) labels, in the order of the materials, of the triangles that may share a cluster.

    An island, a patch without a seam in any attribute, stays by itself unless it is small. Where there are many
    small ones, as on anything flat-shaded, those go together that face the same way, so that their cones can cull.
    """
    if len(corners) <= LIMIT:
        return materials
    islands = components(corners, len(normals)).take(corners[:, 0])
    small = np.flatnonzero(np.bincount(islands).take(islands) < _OWN_CLUSTERS)
    labels = islands + _FACINGS
    labels[small] = 0
    many = small[np.bincount(materials[small]).take(materials[small]) >= _FACINGS * LIMIT]
    facing = normals.take(islands[many], axis=0)
    labels[many] = np.hstack([facing, -facing]).argmax(axis=1)
    labels[blended] = 0
    return np.unique(materials.astype(np.int64) << 32 | labels, return_inverse=True)[1].astype(np.int32)
