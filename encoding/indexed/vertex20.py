"""The 20-byte vertex with 16-bit indices. Its bytes never change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, pairwise

import numpy as np

from ...model.arrays import FLOAT32_EPSILON, Floats, Ints, Records, bounds
from ...model.asset import Part
from ...model.mesh import Mesh
from ...model.messages import InputError, Notice
from ...model.options.view import WhatIf
from .. import runs
from ..codecs import weights
from ..codecs.codec import OCTAHEDRAL16, SIGN_FLAG, UINT8, UINT16, UNORM8, UNORM16, Field
from ..codecs.grid import Grid
from ..codecs.texels import Palette, kept_in_texels, plan_palettes
from ..format import Candidates, Format, Holds, Remedy, Request, grids_to_try
from ..packed import Encoded, Layer
from ..side_morphs import parts_corners
from ..topology.weld import distinct
from . import shared_grid, slots, vertex_cache
from .buffers import Indexed, Submesh, encode_streams
from .layout import Layout, skin_values
from .slot_values import GRIDS, Piece, in_steps, slot_records

RIGID = Layout.aligned(
    (
        Field("position", UINT16, 3),
        Field("flags", SIGN_FLAG, 1),
        Field("uv0", UINT16, 2),
        Field("normal", OCTAHEDRAL16, 3),
        Field("tangent", OCTAHEDRAL16, 3),
    ),
    alignment=2,
)
# By the bytes of the second stream.
SKINNED = {
    size: Layout.aligned((*RIGID.fields, Field("joints", joints, 4, 1), Field("weights", shares, 4, 1)), alignment=2)
    for size, joints, shares in ((16, UINT16, UNORM16), (8, UINT8, UNORM8))
}
# The streams as a file names their fields.
VERTEX = np.dtype([(field.semantic.removesuffix("0"), RIGID.dtypes[0][field.semantic]) for field in RIGID.fields])
WEIGHTS = {size: layout.dtypes[1] for size, layout in SKINNED.items()}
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
_MAX_TABLE_JOINTS = 256
_NO_JOINTS = np.empty(0, "<u2")
_BATCH = 4096  # vertices
_Box = tuple[float, ...] | None
_Palettes = tuple[Palette, ...]


@dataclass(frozen=True)
class Spec:
    grid: str  # "mesh", "slot", "shared" or "box"
    shared_step: float | None
    box: tuple[float, ...] | None
    uv_box: tuple[float, ...] | None
    weight_bytes: int | None
    reorder: bool
    bits: WhatIf
    palettes: tuple[Palette, ...] = ()


@dataclass(frozen=True, eq=False)
class Vertex20(Indexed):
    slots: Records  # SLOT
    vertices: Records  # VERTEX
    indices: Ints  # (3 * T,) uint16, local to their slot
    weights: Records | None  # one of WEIGHTS
    joint_table: Ints  # uint16, the slots' tables end to end; empty without 8-byte weights

    @cached_property
    def submeshes(self) -> list[Submesh]:
        return [self._submesh(slot) for slot in self.slots]

    @cached_property
    def piece_vertices(self) -> Ints:
        return self.slots["vertex_count"].astype(np.int64)

    @property
    def table_bytes(self) -> int:
        return self.slots.nbytes + self.joint_table.nbytes

    @cached_property
    def attribute_bytes(self) -> dict[str, int]:
        fields, sizes = {name: self.vertices[name].nbytes for name in VERTEX.names or ()}, self.sizes
        return {**fields, "skin": sizes.weights, "triangles": sizes.indices, "headers": sizes.tables}

    def _submesh(self, slot: Records) -> Submesh:
        def part(array: Records, offset: str, count: str) -> Records:
            return array[slot[offset] :][: slot[count]]

        streams = [self.vertices.view(RIGID.dtypes[0]), *([] if self.weights is None else [self.weights])]
        return Submesh(
            material=int(slot["material"]),
            layout=RIGID if self.weights is None else SKINNED[self.weights.itemsize],
            streams=tuple(part(stream, "vertex_offset", "vertex_count") for stream in streams),
            indices=part(self.indices, "first_index", "index_count").reshape(-1, 3),
            grids={semantic: Grid(slot[f"{name}_offset"], slot[f"{name}_scale"]) for semantic, name in GRIDS.items()},
            joint_table=part(self.joint_table, "joint_offset", "joint_count") if len(self.joint_table) else None,
        )


def plan(requests: Sequence[Request], bits: WhatIf) -> tuple[list[Spec], list[Notice]]:
    grids = ["box" if options.box else options.grid for _, options, _ in requests]
    sharing = [part.mesh for (part, *_), grid in zip(requests, grids, strict=True) if grid == "shared"]
    step, notices = shared_grid.plan_step(sharing, bits.position_bits)
    palettes = plan_palettes(request.part for request in requests)

    @cache  # most meshes of a large scene have one spec, and as one object it is quick to compare
    def spec(grid: str, box: _Box, uv_box: _Box, weight_bytes: int | None, reorder: bool, own: _Palettes) -> Spec:
        return Spec(grid, step if grid == "shared" else None, box, uv_box, weight_bytes, reorder, bits, own)

    specs = [
        spec(grid, own.box, own.uv_box, own.weight_bytes if part.mesh.skin else None, own.reorder, palettes[part.mesh])
        for (part, own, _), grid in zip(requests, grids, strict=True)
    ]
    return specs, notices


def candidates(request: Request) -> Iterator[Candidates]:
    if not request.options.box:
        grids = grids_to_try(request.options)
        yield Candidates("grid", ("position",), grids, "the {} grid".format, cures=grids[1:])
    if request.part.mesh.skin:
        yield Candidates("weight_bytes", ("weights",), (8, 16), "{}-bit weights".format, option="weight_bytes")


def lacks(part: Part) -> list[str]:
    """What the part has that this format has no room for, in words."""
    mesh = part.mesh
    has = {
        "further UV maps": len(mesh.uvs) > 1,
        "colours": mesh.colors,
        "attributes": mesh.attributes,
        "further influences": mesh.skin and mesh.skin.influences > 4,
        "shape keys that part its corners": part.morphed and parts_corners(mesh, part.morphed),
    }
    return [words for words, present in has.items() if present]


def encode(mesh: Mesh, spec: Spec) -> Encoded[Vertex20]:
    return encode_together([mesh], spec)[0]


def encode_together(meshes: Sequence[Mesh], spec: Spec) -> list[Encoded[Vertex20]]:
    """Small slots are encoded in one go, since their time is that of calling numpy."""
    layout = SKINNED[spec.weight_bytes] if spec.weight_bytes else RIGID
    cuts = [_cut(mesh, spec, layout) for mesh in meshes]
    pieces = [piece for cut in cuts for piece in cut]
    records = slot_records(pieces, np.array([len(cut) for cut in cuts]), SLOT)
    starts = [0, *accumulate(len(piece.slot.vertices) for piece in pieces)]
    streams = [np.empty(starts[-1], dtype) for dtype in layout.dtypes]
    batches = [
        0,
        *(at for at in range(1, len(pieces)) if starts[at] // _BATCH != starts[at - 1] // _BATCH),
        len(pieces),
    ]
    for first, end in pairwise(batches):
        values = in_steps(pieces[first:end], records[first:end], spec.bits)
        for stream, part in zip(streams, encode_streams(layout, values, {}, spec.bits), strict=True):
            stream[starts[first] : starts[end]].view(np.uint8)[:] = part.view(np.uint8)  # or numpy goes field by field

    encoded, vertices = [], streams[0].view(VERTEX)
    for mesh, cut, (first, end) in zip(meshes, cuts, pairwise([0, *accumulate(map(len, cuts))]), strict=True):
        own = slice(starts[first], starts[end])
        indices = runs.joined([piece.slot.indices.ravel() for piece in cut])
        tables = runs.joined([piece.joint_table for piece in cut])
        packed = Vertex20(records[first:end], vertices[own], indices, streams[1][own] if streams[1:] else None, tables)
        layers = {"uv0": Layer("uvs", mesh.ranked_uv_maps[0], 2)} if mesh.uvs else {}
        encoded.append(Encoded(packed, *slots.origins([piece.slot for piece in cut]), layers=layers))
    return encoded


def _cut(mesh: Mesh, spec: Spec, layout: Layout) -> list[Piece]:
    assert mesh.tangents is not None
    values = {"position": mesh.positions, "uv0": _uvs(mesh, spec), "normal": mesh.normals, "tangent": mesh.tangents}
    if mesh.skin:
        values |= skin_values(weights.quantized(mesh.skin, layout.by_semantic["weights"].codec, 4))

    def joint_table(vertices: Ints) -> Ints:
        if spec.weight_bytes != 8:
            return _NO_JOINTS
        joints, shares = (values[name][vertices] for name in layout.skin)
        return np.unique(joints[shares > 0]).astype("<u2")

    def fits(vertices: Ints) -> bool:
        return len(joint_table(vertices)) <= _MAX_TABLE_JOINTS

    triangles = _storable_triangles(mesh)
    whole = slots.whole(mesh, fits) if triangles is mesh.triangles else None
    cut = [whole] if whole else slots.split(mesh.positions, triangles, mesh.materials, fits, mesh.usage.blended)
    if spec.reorder:
        cut = [vertex_cache.reordered(slot, mesh.positions) for slot in cut]
    grids = {
        "position": None if whole and spec.grid == "mesh" else _position_grid(mesh, spec),
        "uv0": _given_grid(mesh, "uv-box", spec.uv_box, mesh.uv, spec.bits.uv_bits),
    }
    return [Piece(slot, joint_table(slot.vertices), values, grids) for slot in cut]


def _storable_triangles(mesh: Mesh) -> Ints:
    """The triangles, with vertices merged that differ only in what this format leaves out."""
    if len(mesh.uvs) <= 1 and not mesh.colors and not mesh.attributes:
        return mesh.triangles
    skin = [mesh.skin.joints, mesh.skin.weights] if mesh.skin else []
    assert mesh.tangents is not None
    kept, merged = distinct([mesh.positions, mesh.normals, mesh.tangents, mesh.uv, *skin])
    return kept[merged][mesh.triangles]


def _uvs(mesh: Mesh, spec: Spec) -> Floats:
    if not spec.palettes:
        return mesh.uv
    low, high = np.reshape(spec.uv_box, (2, 2)) if spec.uv_box else bounds(mesh.uv)  # no slot's grid is coarser
    return kept_in_texels(mesh, mesh.ranked_uv_maps[0], spec.palettes, (high - low) / (2**spec.bits.uv_bits - 2) / 2)


def _position_grid(mesh: Mesh, spec: Spec) -> Grid | None:
    """The grid of all slots; None where each has its own."""
    if spec.grid in ("box", "slot"):
        return _given_grid(mesh, "box", spec.box, mesh.positions, spec.bits.position_bits)
    low, high = mesh.box
    return (
        Grid.stepping(low, spec.shared_step) if spec.shared_step else Grid.spanning(low, high, spec.bits.position_bits)
    )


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


VERTEX20 = Format(
    name="vertex20",
    label="Vertex20",
    help="20-byte vertices with 16-bit indices",
    holds=Holds(uv_maps="one UV map", colors="no colours", attributes="no custom attributes"),
    plan=plan,
    encode=encode,
    encode_together=encode_together,
    lacks=lacks,
    candidates=candidates,
    remedies=(
        *shared_grid.REMEDIES,
        Remedy("16-bit weights", ("posed_error_m",), lambda *_: {"weight_bytes": 16}),
        Remedy("8-bit weights", ("packed_bytes",), lambda *_: {"weight_bytes": 8}),
    ),
)
