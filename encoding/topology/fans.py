"""The triangles round a vertex that share one MikkTSpace tangent: joined by edges, and mirrored alike in UV."""

import numpy as np

from ...model.arrays import Bools, Ints
from .connected import components
from .edges import meeting_sides


def fans(triangles: Ints, upright: Bools, mapped: Bools) -> tuple[Ints, Bools]:
    """(T, 3) a label under 3 * T for the fan of each corner, or -1 for none; and (T,) `upright`, completed.

    A triangle that is not `mapped` has no area in UV. It starts no fan, and sides with the first that reaches it.
    """
    links = _links(triangles)
    first, second = links.T // 3
    count = triangles.size
    starters = np.flatnonzero(np.repeat(mapped, 3))

    def first_starters(joined: Bools) -> Ints:
        labels, found = components(links[joined], count), np.full(count, count)
        np.minimum.at(found, labels[starters], starters)
        return found[labels].reshape(-1, 3)

    if not mapped.all():
        reached = first_starters((upright[first] == upright[second]) | ~mapped[first] | ~mapped[second]).min(axis=1)
        upright = np.where(mapped, upright, np.append(upright, False)[reached // 3])
    labels = first_starters(upright[first] == upright[second])
    return np.where(labels < count, labels, -1), upright


def _links(triangles: Ints) -> Ints:
    """(N, 2) corners that are one vertex in two triangles, either side of an edge."""
    following = np.arange(triangles.size, dtype=np.int32).reshape(-1, 3)[:, [1, 2, 0]].ravel()
    along, against = meeting_sides(triangles)
    return np.column_stack([np.append(along, following[along]), np.append(following[against], against)])
