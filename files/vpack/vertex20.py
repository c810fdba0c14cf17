"""Meshes of the 20-byte vertex in a .vpack."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...encoding import runs
from ...encoding.codecs.grid import Grid
from ...encoding.indexed.vertex20 import SLOT, VERTEX, WEIGHTS, Vertex20
from ...encoding.packed import Layer
from ...model.arrays import Records
from ...model.options.export import VpackOptions
from .storage import Box, Buffers, Storage, check_slots, require, tile

_CODES = 65535


def _buffers(packed: Vertex20, _: VpackOptions) -> Buffers:
    buffers = {"slots": packed.slots, "vertices": packed.vertices, "indices": packed.indices}
    if packed.weights is None:
        return buffers
    return {**buffers, f"weights{packed.weights.itemsize}": packed.weights, "joint_tables": packed.joint_table}


def _packed(buffers: Buffers) -> Vertex20:
    stream = next((buffers[name] for name in ("weights16", "weights8") if len(buffers[name])), None)
    return Vertex20(buffers["slots"], buffers["vertices"], buffers["indices"], stream, buffers["joint_tables"])


def _check(packed: Vertex20, buffers: Buffers, mesh: Any) -> None:
    joints_covered = tile(packed.slots["joint_offset"], packed.slots["joint_count"], len(packed.joint_table))
    check_slots(mesh, packed.slots, len(packed.vertices), packed.indices, joints_covered)
    _check_weights(packed, len(buffers["weights16"]), len(buffers["weights8"]), mesh)


def _check_weights(packed: Vertex20, wide: int, narrow: int, mesh: Any) -> None:
    expected = len(packed.vertices) if mesh["joint_count"] else 0
    require(sorted((wide, narrow)) == [0, expected], "a mesh's weights do not match its vertices")
    require(narrow or not len(packed.joint_table), "a mesh has a joint table and no use for it")
    require(packed.joint_table < mesh["joint_count"], "a joint is out of range")
    if packed.weights is not None:
        limits = packed.slots["joint_count"] if narrow else mesh["joint_count"]
        greatest = np.maximum.reduceat(packed.weights["joints"], packed.slots["vertex_offset"]).max(axis=1)
        require(greatest < limits, "a joint is out of range")


def _boxes(meshes: Sequence[Vertex20]) -> Box:
    slots = np.frombuffer(b"".join(packed.slots.tobytes() for packed in meshes), SLOT)
    codes = runs.joined([packed.vertices["position"] for packed in meshes])
    extremes = runs.bounds(codes, slots["vertex_count"].astype(np.intp))
    low, high = (slots["position_offset"] + slots["position_scale"] * own.astype(np.float32) for own in extremes)
    firsts = runs.starts(np.array([len(packed.slots) for packed in meshes]))
    return np.minimum.reduceat(low, firsts), np.maximum.reduceat(high, firsts)


def _lossless_options(packed: Vertex20, layers: Mapping[str, Layer], _: float) -> dict[str, Any]:
    # Slots with lattices of their own reach both ends of them, so their own boxes give the codes back.
    box, uv_box = (_common_box(packed.slots, name) for name in ("position", "uv"))
    options: dict[str, Any] = {"box": box} if box else {"grid": "slot"}
    if uv_box and layers:
        options["uv_box"] = uv_box
    if packed.weights is not None:
        options["weight_bytes"] = packed.weights.itemsize
    return options


def _common_box(slots: Records, name: str) -> tuple[float, ...] | None:
    """The box that gives the lattice of all the slots, if they have only one."""
    offsets, scales = slots[f"{name}_offset"], slots[f"{name}_scale"]
    if (offsets != offsets[0]).any() or (scales != scales[0]).any() or (scales < 0).any():
        return None
    low = offsets[0].astype(np.float64)
    # A .blend keeps the box in float32, so try the neighbours of the far corner for one that gives this very step.
    with np.errstate(all="ignore"):
        nearest = (low + _CODES * scales[0].astype(np.float64)).astype(np.float32)
        highs = nearest + np.abs(np.spacing(nearest)) * np.array([[0], [1], [-1]], np.float32)
        best = np.argmax(Grid.spanning(low, highs.astype(np.float64), 16).scale == scales[0], axis=0)
    return (*low.tolist(), *highs[best, np.arange(len(low))].tolist())


STORAGE = Storage(
    name="vertex20",
    version=1,
    sections={
        "slots": SLOT,
        "vertices": VERTEX,
        "indices": np.dtype("<u2"),
        "weights16": WEIGHTS[16],
        "weights8": WEIGHTS[8],
        "joint_tables": np.dtype("<u2"),
    },
    pieces="slots",
    buffers=_buffers,
    packed=_packed,
    check=_check,
    channels=lambda _: {"uv0": 2},
    boxes=_boxes,
    lossless_options=_lossless_options,
)
