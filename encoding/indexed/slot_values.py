"""The records and the values of many slots of the 20-byte vertex, in few calls of numpy."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...model.arrays import Floats, Ints, Records
from ...model.options.view import WhatIf
from .. import runs
from ..codecs.grid import Grid
from . import slots

_RUNS = {"vertex_offset": "vertex_count", "first_index": "index_count", "joint_offset": "joint_count"}
GRIDS = {"position": "position", "uv0": "uv"}  # semantic -> its name in a slot


class Piece(NamedTuple):
    """A slot whose vertices are yet to be encoded."""

    slot: slots.Slot
    joint_table: Ints
    values: Mapping[str, Floats]  # of its whole mesh, by semantic
    grids: Mapping[str, Grid | None]  # None where it spans the slot


def slot_records(pieces: Sequence[Piece], by_mesh: Ints, dtype: np.dtype[Any]) -> Records:
    """Without their grids. `by_mesh` counts the slots of each mesh, within which they lie end to end."""
    records = np.zeros(len(pieces), dtype)
    records["material"] = [piece.slot.material for piece in pieces]
    records["vertex_count"] = [len(piece.slot.vertices) for piece in pieces]
    records["index_count"] = [piece.slot.indices.size for piece in pieces]
    records["joint_count"] = [len(piece.joint_table) for piece in pieces]
    firsts = runs.starts(by_mesh).repeat(by_mesh)
    for offset, count in _RUNS.items():
        starts = runs.starts(records[count].astype(np.int64))
        records[offset] = starts - starts[firsts]
    return records


def in_steps(pieces: Sequence[Piece], records: Records, bits: WhatIf) -> dict[str, Floats]:
    """Their values end to end, with positions and UVs in steps of their grids, which go into the `records`."""
    each = [_values_of(piece) for piece in pieces]
    values = {name: runs.joined([own[name] for own in each]) for name in each[0]}
    values["tangent"], values["flags"] = values["tangent"][:, :3], values["tangent"][:, 3:]
    counts = records["vertex_count"].astype(np.intp)
    for (semantic, name), width in zip(GRIDS.items(), (bits.position_bits, bits.uv_bits), strict=True):
        offsets, scales = records[f"{name}_offset"], records[f"{name}_scale"]
        given = {index: grid for index, piece in enumerate(pieces) if (grid := piece.grids[semantic])}
        if len(given) < len(pieces):
            spanning = Grid.spanning(*runs.bounds(values[semantic], counts), width)
            offsets[:], scales[:] = spanning.offset, spanning.scale
        for index, grid in given.items():
            offsets[index], scales[index] = grid.offset, grid.scale
        offset, scale = (own.repeat(counts, axis=0) if len(own) > 1 else own[0] for own in (offsets, scales))
        is_anchored = any(grid.anchored for grid in given.values())  # and then all are
        values[semantic] = Grid(offset, scale, is_anchored).encode(values[semantic])
    return values


def _values_of(piece: Piece) -> Mapping[str, Floats]:
    values = piece.values
    if not piece.slot.is_whole:
        vertices = piece.slot.vertices.astype(np.intp)
        values = {name: rows.take(vertices, axis=0) for name, rows in values.items()}
    if len(piece.joint_table):
        return {**values, "joints": np.searchsorted(piece.joint_table, values["joints"]).astype(np.float32)}
    return values
