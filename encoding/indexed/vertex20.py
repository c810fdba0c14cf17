"""The 20-byte vertex with 16-bit indices."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ...model.arrays import FLOAT32_EPSILON, Floats, Ints, Records, bounds
from ...model.mesh import Mesh
from ...model.messages import InputError, Notice, listed
from ..codecs import grid, octahedral, weights
from ..codecs.grid import Grid
from ..options import ALL_BITS, PackOptions, WhatIf
from ..packed import Encoded, Sizes, influences_left_out
from ..topology.weld import distinct
from . import slots, vertex_cache

VERTEX = np.dtype(
    [("position", "<u2", 3), ("flags", "<u2"), ("uv", "<u2", 2), ("normal", "<i2", 2), ("tangent", "<i2", 2)]
)
SLOT = np.dtype(
    [
        ("material", "<u4"),
        ("vertex_offset", "<u4"),
        ("vertex_count", "<u4"),
        ("first_index", "<u4"),
        ("index_count", "<u4"),
        ("joint_offset", "<u4"),
        ("joint_count", "<u4"),
        ("position_offset", "<f4", 3),
        ("position_scale", "<f4", 3),
        ("uv_offset", "<f4", 2),
        ("uv_scale", "<f4", 2),
    ]
)
MIRRORED = 1  # the flag for a bitangent sign of -1


@dataclass(frozen=True, eq=False)
class Vertex20:
    slots: Records  # SLOT
    vertices: Records  # VERTEX
    indices: Ints  # (3 * T,) uint16, local to their slot
    weights: Records | None  # one of weights.LAYOUTS
    joint_table: Ints  # uint16, the slots' tables end to end; empty without 8-byte weights

    @property
    def sizes(self) -> Sizes:
        weight_bytes = 0 if self.weights is None else self.weights.nbytes
        return Sizes(
            self.vertices.nbytes, self.indices.nbytes, weight_bytes, self.slots.nbytes + self.joint_table.nbytes
        )

    @property
    def attribute_bytes(self) -> dict[str, int]:
        sizes = self.sizes
        fields = {name: self.vertices[name].nbytes for name in VERTEX.names or ()}
        return {**fields, "skin": sizes.weights, "triangles": sizes.indices, "headers": sizes.tables}

    @property
    def piece_vertices(self) -> Ints:
        return self.slots["vertex_count"].astype(np.int64)

    @property
    def piece_grids(self) -> Ints:
        return distinct([self.slots["position_offset"], self.slots["position_scale"]])[1]

    def vertex_bytes(self, vertex: int) -> dict[str, bytes]:
        stored = {name: self.vertices[name][vertex].tobytes() for name in VERTEX.names or ()}
        return stored if self.weights is None else {**stored, "weights": self.weights[vertex].tobytes()}

    def decode(self) -> Mesh:
        def per_vertex(name: str) -> Floats:
            return np.repeat(self.slots[name], self.piece_vertices, axis=0)

        vertices = self.vertices
        triangle_counts = self.slots["index_count"] // 3
        first_vertices = np.repeat(self.slots["vertex_offset"].astype(np.int32), triangle_counts)
        signs = np.where(vertices["flags"] & MIRRORED, np.float32(-1), np.float32(1))
        table_offsets = np.repeat(self.slots["joint_offset"], self.piece_vertices)
        return Mesh(
            name="",
            positions=grid.decode(vertices["position"], per_vertex("position_offset"), per_vertex("position_scale")),
            normals=octahedral.decode(vertices["normal"]),
            tangents=np.column_stack([octahedral.decode(vertices["tangent"]), signs]),
            triangles=self.indices.reshape(-1, 3) + first_vertices[:, None],
            materials=np.repeat(self.slots["material"].astype(np.int32), triangle_counts),
            uvs={"uv0": grid.decode(vertices["uv"], per_vertex("uv_offset"), per_vertex("uv_scale"))},
            skin=None if self.weights is None else weights.decode(self.weights, self.joint_table, table_offsets),
        )


def encode(
    mesh: Mesh, options: PackOptions, shared_step: float | None = None, bits: WhatIf = ALL_BITS
) -> Encoded[Vertex20]:
    """`shared_step` is the step of the shared grid; without it, that grid is this mesh's alone."""
    assert mesh.tangents is not None
    size = options.weight_bytes
    influences = weights.quantize(mesh.skin, size) if mesh.skin else None

    def fits(vertices: Ints) -> bool:
        if influences is None or size == 16:
            return True
        return len(weights.joint_table(*(array[vertices] for array in influences))) <= weights.MAX_TABLE_JOINTS

    pieces = slots.split(mesh.positions, _storable_triangles(mesh), mesh.materials, fits)
    if options.reorder:
        pieces = [vertex_cache.reordered(slot, mesh.positions) for slot in pieces]
    source = np.concatenate([slot.vertices for slot in pieces])
    records = np.zeros(len(pieces), SLOT)
    records["material"] = [slot.material for slot in pieces]
    _lay_out(records, "vertex_offset", "vertex_count", [len(slot.vertices) for slot in pieces])
    _lay_out(records, "first_index", "index_count", [slot.indices.size for slot in pieces])

    vertices = np.empty(len(source), VERTEX)
    tangents = mesh.tangents.take(source, axis=0)
    vertices["flags"] = np.where(tangents[:, 3] < 0, MIRRORED, 0)
    directions = np.array([mesh.normals.take(source, axis=0), tangents[:, :3]]).swapaxes(0, 1)
    frames = octahedral.encode(directions, (bits.normal_bits, bits.tangent_bits))
    vertices["normal"], vertices["tangent"] = frames[:, 0], frames[:, 1]
    position_grid = _position_grid(mesh, options, shared_step, bits.position_bits)
    uv_grid = _given_grid(mesh, "uv-box", options.uv_box, mesh.uv, bits.uv_bits)
    for name, values, common_grid, width in (
        ("position", mesh.positions, position_grid, bits.position_bits),
        ("uv", mesh.uv, uv_grid, bits.uv_bits),
    ):
        for index, (slot, start) in enumerate(zip(pieces, records["vertex_offset"].tolist(), strict=True)):
            own = values.take(slot.vertices, axis=0)
            lattice = common_grid or Grid.spanning(*bounds(own), width)
            records[f"{name}_offset"][index], records[f"{name}_scale"][index] = lattice.offset, lattice.scale
            vertices[name][start : start + len(own)] = lattice.encode(own).clip(0, 2**width - 1)

    stream, table = None, np.empty(0, "<u2")
    if influences is not None:
        joints, codes = influences
        streams, tables = zip(
            *(weights.encode(joints[s.vertices], codes[s.vertices], size) for s in pieces), strict=True
        )
        _lay_out(records, "joint_offset", "joint_count", [len(table) for table in tables])
        stream, table = np.concatenate(streams), np.concatenate(tables)

    indices = np.concatenate([slot.indices.ravel() for slot in pieces])
    triangles = np.concatenate([slot.triangles for slot in pieces])
    return Encoded(Vertex20(records, vertices, indices, stream, table), source, triangles, tuple(_left_out(mesh)))


def _lay_out(records: Records, offset: str, count: str, counts: list[int]) -> None:
    records[count], records[offset] = counts, [0, *accumulate(counts[:-1])]


def _storable_triangles(mesh: Mesh) -> Ints:
    """The triangles, with vertices merged that differ only in what this format leaves out."""
    if len(mesh.uvs) <= 1 and not mesh.colors and not mesh.attributes:
        return mesh.triangles
    skin = [mesh.skin.joints, mesh.skin.weights] if mesh.skin else []
    assert mesh.tangents is not None
    kept, merged = distinct([mesh.positions, mesh.normals, mesh.tangents, mesh.uv, *skin])
    return kept[merged][mesh.triangles]


def _position_grid(mesh: Mesh, options: PackOptions, shared_step: float | None, bits: int) -> Grid | None:
    """The grid of all slots; None where each has its own."""
    if options.box or options.grid == "slot":
        return _given_grid(mesh, "box", options.box, mesh.positions, bits)
    low, high = bounds(mesh.positions)
    if options.grid == "shared":
        return Grid.stepping(low, shared_step or grid.shared_step([mesh.positions], bits))
    return Grid.spanning(low, high, bits)


def _given_grid(mesh: Mesh, key: str, box: tuple[float, ...] | None, values: Floats, bits: int) -> Grid | None:
    if box is None:
        return None
    low, high = np.reshape(box, (2, -1))
    least, greatest = bounds(values)
    slack = (high - low) / 65535 / 2 + FLOAT32_EPSILON * np.maximum(np.abs(low), np.abs(high))
    if (least < low - slack).any() or (greatest > high + slack).any():
        reach = ", ".join(f"{value:g}" for value in (*least, *greatest))
        raise InputError(f'"{mesh.name}" does not fit in the {key} that was given: it spans {reach}')
    return Grid.spanning(low, high, bits)


def _left_out(mesh: Mesh) -> Iterator[Notice]:
    for code, what, names in (
        ("uv-maps-left-out", "one UV map", list(mesh.uvs)[1:]),
        ("colors-left-out", "no colours", list(mesh.colors)),
        ("attributes-left-out", "no custom attributes", list(mesh.attributes)),
    ):
        if names:
            yield Notice(code, mesh.name, f"vertex20 holds {what}; left out: {listed(names)}")
    yield from influences_left_out(mesh, weights.INFLUENCES)
