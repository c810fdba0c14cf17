"""Choosing and grouping the rows of arrays."""

import numpy as np

from ...encoding import runs
from ...model.arrays import Floats, Ints, golden_samples


def grouped(labels: Ints) -> list[Ints]:
    """The rows of each label."""
    if not len(labels):
        return []
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.cumsum(runs.lengths(labels.take(order)))[:-1])


def spread_over(count: int, most: int) -> Ints:
    """At `most` so many of `count` rows."""
    if count <= most:
        return np.arange(count)
    return np.unique(golden_samples(count, most))


def least_of_each(groups: Ints, costs: Floats) -> Ints:
    """The row that has the least cost in each group. Of equal ones, the first."""
    least = np.full(groups.max(initial=-1) + 1, np.inf, costs.dtype)
    np.minimum.at(least, groups, costs)
    rows, winners = np.flatnonzero(costs == least.take(groups))[::-1], np.full(len(least), -1)
    winners[groups.take(rows)] = rows
    return winners[winners >= 0]


def looked_up(keys: Ints, values: Ints, wanted: Ints) -> Ints:
    """The value of each wanted key, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    order = np.argsort(keys, kind="stable")
    rows = order.take(np.searchsorted(keys, wanted, sorter=order), mode="clip")
    return np.where(keys.take(rows) == wanted, values.take(rows), -1)
