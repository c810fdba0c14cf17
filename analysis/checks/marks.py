"""Where in the world to mark what a check has found."""

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.stage import Part

MOST = 100_000  # on one part: more would only cover it


def marked(part: Part, points: Floats, instances: Ints | None = None) -> Floats:
    """(N, 3) of points in the mesh's own space, worst first: each in its instance, or without those in all."""
    if instances is None:
        count = len(part.matrices)
        which, instances = np.divmod(np.arange(min(len(points) * count, MOST)), count)
        points = points[which]
    matrices = part.matrices[instances[:MOST]]
    return np.einsum("nij,nj->ni", matrices[:, :3, :3], points[:MOST]) + matrices[:, :3, 3]
