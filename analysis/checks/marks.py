"""Where in the world to mark what a check has found."""

import numpy as np

from ...encoding.parts import PackedPart
from ...model.arrays import Floats, Ints
from ...model.asset import Part
from .findings import Errors

ALL = -1  # in place of an instance's number
MOST = 100_000  # on one part: more would only cover it


def marked(part: Part, points: Floats, instances: Ints | None = None) -> Floats:
    """(N, 3) of points in the mesh's own space, worst first: each in its instance, or without those in all."""
    if instances is None:
        count = len(part.matrices)
        which, instances = np.divmod(np.arange(min(len(points) * count, MOST)), count)
        points = points[which]
    matrices = part.matrices[instances[:MOST]]
    return np.einsum("nij,nj->ni", matrices[:, :3, :3], points[:MOST]) + matrices[:, :3, 3]


def counted_triangles(packed: PackedPart, triangles: Ints, instances: Ints) -> Errors:
    """Of these source triangles, worst first, each in one instance or in ALL."""
    part, mesh = packed.part, packed.mesh
    values = np.zeros(len(mesh.positions), np.float32)
    if not len(triangles):
        return Errors(values, count=0)
    corners, in_all = mesh.decoded_corners[triangles], instances == ALL
    values[corners] = 1
    centres = mesh.positions[corners].mean(axis=1)
    marks = [marked(part, centres[~in_all], instances[~in_all]), marked(part, centres[in_all])]
    return Errors(
        values,
        instance=max(int(instances[0]), 0),
        count=int(np.where(in_all, len(part.matrices), 1).sum()),
        vertex=int(corners[0, 0]),
        marks_m=np.vstack(marks[::-1] if in_all[0] else marks),
    )
