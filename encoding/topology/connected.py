"""Connected components, by hooking roots together and shortening the paths to them."""

from functools import reduce

import numpy as np

from ...model.arrays import Ints


def components(links: Ints, count: int) -> Ints:
    """(count,) the least item that each is connected to. A row of `links`, an edge or a triangle, joins its items."""
    roots = np.arange(count, dtype=links.dtype)
    ends = list(np.ascontiguousarray(links.T))
    while len(ends[0]):
        least = reduce(np.minimum, ends)
        for end in ends:
            np.minimum.at(roots, end, least)
        while ((above := roots.take(roots)) != roots).any():
            roots = above
        ends = [roots.take(end) for end in ends]
        apart = np.flatnonzero(reduce(np.logical_or, (end != ends[0] for end in ends[1:])))
        ends = [end.take(apart) for end in ends]
    return roots
