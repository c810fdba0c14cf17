"""How glTF stores the offsets of morph targets: as floats, or as signed shares of one unit.

A position's unit is the span of its grid, and a normal's is 1. A target that reaches further stays floats.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.arrays import Floats, Ints
from ...model.mesh import Morphs
from .precision import Precision


def stored(targets: Morphs, span: float, precision: Precision) -> Iterator[dict[str, NDArray[Any]]]:
    """Each target's (V, 3) offsets, by glTF's names."""
    for moved, turned in zip(targets.positions, targets.normals, strict=True):
        yield {
            "POSITION": _codes(moved.astype(np.float64) / span, "<i2" if precision.integer_morphs else "<f4"),
            "NORMAL": _codes(turned, precision.normal.scalar if precision.integer_morphs else "<f4"),
        }


def rounded(targets: Morphs, vertices: Ints, span: float, precision: Precision) -> Morphs:
    """Those of some `vertices`, as a loader gets them back."""
    own = Morphs(targets.names, targets.positions[:, vertices], targets.normals[:, vertices])
    if not precision.integer_morphs:
        return own
    back = np.array([[_shares(codes) for codes in target.values()] for target in stored(own, span, precision)])
    return Morphs(own.names, (back[:, 0] * span).astype(np.float32), back[:, 1].astype(np.float32))


def sparse_rows(offsets: NDArray[Any]) -> Ints | None:
    """The rows that a sparse accessor would list, of which there must be one; None where that saves little.

    Integers are for compressed files, where zeros take less than a list of the other rows would.
    """
    moved = offsets.any(axis=1)
    moved[0] |= not moved.any()
    return np.flatnonzero(moved).astype("<u2") if offsets.dtype.kind == "f" and moved.mean() < 0.75 else None


def stored_bytes(targets: Morphs, span: float, precision: Precision) -> int:
    arrays = ((codes, sparse_rows(codes)) for target in stored(targets, span, precision) for codes in target.values())
    return sum(len(codes) * -(-codes[0].nbytes // 4) * 4 if rows is None else 14 * len(rows) for codes, rows in arrays)


def _codes(shares: Floats, scalar: str) -> NDArray[Any]:
    if np.dtype(scalar).kind == "f" or np.abs(shares).max() > 1 + 1e-6:
        return shares.astype("<f4")
    return np.rint(shares * np.iinfo(scalar).max).astype(scalar)


def _shares(codes: NDArray[Any]) -> Floats:
    return codes if codes.dtype.kind == "f" else codes / np.iinfo(codes.dtype).max
