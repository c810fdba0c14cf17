"""Cutting a mesh into slots: one material's triangles, with few enough vertices for 16-bit indices."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...model.arrays import Bools, Floats, Ints
from ...model.mesh import Mesh
from .. import runs

MAX_VERTICES = 65535  # index 0xFFFF restarts a strip, so it is never used
_BORDER_ALLOWANCE = 1.02  # vertices on a cut are stored on both sides of it
_COUNTED_BELOW = 3 * MAX_VERTICES  # a larger part's vertices are reckoned from its share of the triangles
_BLOCK = 1 << 14


@dataclass(frozen=True, eq=False)
class Slot:
    material: int
    triangles: Ints  # (t,) the mesh's triangles
    vertices: Ints  # (v,) the mesh's vertices
    indices: Ints  # (t, 3) into `vertices`
    in_order: bool = False  # whether its triangles must keep their order
    is_whole: bool = False  # whether it has all the vertices of its mesh, in their order


def whole(mesh: Mesh, fits: Callable[[Ints], bool]) -> Slot | None:
    """The one slot that `split` gives a mesh which needs no cut, in a fraction of its time. Otherwise None."""
    if len(mesh.positions) > MAX_VERTICES or len(mesh.material_slots) > 1:
        return None
    vertices, triangles = (np.arange(len(own), dtype=np.int32) for own in (mesh.positions, mesh.triangles))
    material, indices = mesh.material_slots[0], mesh.triangles.astype(np.uint16)
    return (
        Slot(material, triangles, vertices, indices, material in mesh.usage.blended, True) if fits(vertices) else None
    )


def split(
    positions: Floats,
    triangles: Ints,
    materials: Ints,
    fits: Callable[[Ints], bool],
    in_order: Collection[int] = (),
    uncut: bool = False,
) -> list[Slot]:
    """`fits` tells whether a set of vertices meets a further limit of the format.

    A material is cut through space, unless it is one of those that stay `in_order`. If it is to stay `uncut`, it
    gets 32-bit indices where it needs them.
    """
    centres: Floats | None = None

    def cut(material: int, chosen: Ints, vertex_count: float = 0) -> Iterator[Slot]:
        nonlocal centres
        if vertex_count <= _COUNTED_BELOW:
            corners = triangles.take(chosen, axis=0)
            used = np.zeros(len(positions), bool)
            used[corners] = True
            vertex_count = np.count_nonzero(used)
            is_small = vertex_count <= MAX_VERTICES
            if (is_small or uncut) and fits(vertices := np.flatnonzero(used)):
                local: Ints = np.empty(len(positions), np.uint16 if is_small else np.uint32)
                local[vertices] = np.arange(len(vertices))
                indices = local.take(corners)
                yield Slot(material, chosen.astype(np.int32), vertices.astype(np.int32), indices, material in in_order)
                return
        slots = max(math.ceil(vertex_count * _BORDER_ALLOWANCE / MAX_VERTICES), 2)
        count = max(len(chosen) * (slots // 2) // slots, 1)
        if material in in_order:
            before = np.arange(len(chosen)) < count
        else:
            centres = _centres(positions, triangles) if centres is None else centres
            extents = np.ptp(centres.take(chosen[:: len(chosen) // _BLOCK + 1], axis=1), axis=1)
            before = _least(centres[np.argmax(extents)].take(chosen), count)
        for part in (chosen[before], chosen[~before]):
            yield from cut(material, part, vertex_count * len(part) / len(chosen))

    present = np.flatnonzero(np.bincount(materials)).tolist()
    return [slot for material in present for slot in cut(material, np.flatnonzero(materials == material))]


def origins(pieces: Sequence[Slot]) -> tuple[Ints, Ints]:
    """The mesh's vertices and its triangles, in the order in which these slots store them."""
    return runs.joined([slot.vertices for slot in pieces]), runs.joined([slot.triangles for slot in pieces])


def _centres(positions: Floats, triangles: Ints) -> Floats:
    """(3, T), times three."""
    centres = np.empty((3, len(triangles)), np.float32)
    for start in range(0, len(triangles), _BLOCK):
        a, b, c = positions.take(triangles[start : start + _BLOCK].T, axis=0)
        centres[:, start : start + _BLOCK] = (a + b + c).T
    return centres


def _least(values: Floats, count: int) -> Bools:
    """Marks `count` values that no other is below. Ties go by order, so that every numpy gives the same."""
    limit = np.partition(values, count)[count]
    least = values < limit
    least[np.flatnonzero(values == limit)[: count - np.count_nonzero(least)]] = True
    return least
