"""Blender's collections as numpy arrays."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..model.arrays import Floats


def read(items: Any, name: str, dtype: DTypeLike, width: int | None = None) -> NDArray[Any]:
    """A plain copy only where `dtype` is exactly Blender's own; any other is ten times slower or more."""
    flat = np.empty(len(items) * (width or 1), dtype)
    items.foreach_get(name, flat)
    return flat.reshape(-1, width) if width else flat


def read_joined(collections: Sequence[Any], name: str, dtype: DTypeLike, width: int = 1) -> NDArray[Any]:
    """(N, width) of many short collections, end to end."""
    ends = list(accumulate((width * len(items) for items in collections), initial=0))
    flat = np.empty(ends[-1], dtype)
    for items, (start, end) in zip(collections, pairwise(ends), strict=True):
        items.foreach_get(name, flat[start:end])
    return flat.reshape(-1, width)


def read_matrices(items: Any, name: str) -> Floats:
    """(N, 4, 4). Blender stores them column by column."""
    return read(items, name, np.float32, 16).reshape(-1, 4, 4).transpose(0, 2, 1)


def read_positions(mesh: Any) -> Floats:
    if not mesh.vertices:  # an empty mesh has no such attribute
        return np.empty((0, 3), np.float32)
    return read(mesh.attributes["position"].data, "vector", np.float32, 3)
