"""A mesh as glTF primitives with integer attributes."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...encoding.codecs import weights
from ...encoding.codecs.grid import Grid
from ...encoding.indexed import slots
from ...encoding.packed import Encoded, Sizes, influences_left_out
from ...model.arrays import Floats, Ints, bounds, dot, length, normalized
from ...model.mesh import Mesh
from ...model.messages import Notice, listed
from ...model.skin import Skin
from .container import as_floats, offsets_bytes, padded
from .dress import Layout, UvSet
from .nodes import flipped_v, y_up, z_up
from .outline import Piece

SKIN = ("JOINTS_0", "WEIGHTS_0")
_CODES = 65535
_LENGTH_TOLERANCE = 0.0067  # Khronos's validator refuses a normal whose length is further from 1
_DIRECTIONS: dict[int, np.dtype[Any]] = {8: np.dtype("i1"), 16: np.dtype("<i2")}


@dataclass(frozen=True, eq=False)
class Primitive:
    swatch: int
    slot: int  # its material slot
    uv: UvSet | None  # how TEXCOORD_0 is stored
    attributes: dict[str, NDArray[Any]]  # (v, width) each, by glTF's name
    indices: Ints  # (t, 3) uint16
    targets: tuple[dict[str, Floats], ...]  # one for each shape key


@dataclass(frozen=True, eq=False)
class Quantized:
    """A position is `offset + scale * code / 65535`, in glTF's axes.

    That goes into a node's transform, which normals pass through too: one scale must serve all three axes.
    """

    primitives: tuple[Primitive, ...]
    offset: Floats
    scale: float

    @property
    def matrix(self) -> Floats:
        matrix = np.diag([self.scale, self.scale, self.scale, 1])
        matrix[:3, 3] = self.offset
        return matrix

    @property
    def attribute_bytes(self) -> dict[str, int]:
        sizes: Counter[str] = Counter()
        for primitive in self.primitives:
            sizes.update({name: len(rows) * padded(rows[0].nbytes) for name, rows in primitive.attributes.items()})
            sizes["indices"] += primitive.indices.nbytes
            sizes["targets"] += sum(offsets_bytes(rows) for target in primitive.targets for rows in target.values())
        return {name: size for name, size in sizes.items() if size}

    @property
    def sizes(self) -> Sizes:
        sizes = self.attribute_bytes
        indices, skin = sizes.pop("indices"), sum(sizes.pop(name, 0) for name in SKIN)
        return Sizes(sum(sizes.values()), indices, skin)

    @property
    def piece_vertices(self) -> Ints:
        return np.array([len(primitive.attributes["POSITION"]) for primitive in self.primitives])

    @property
    def piece_grids(self) -> Ints:
        return np.zeros(len(self.primitives), np.int32)

    def vertex_bytes(self, vertex: int) -> dict[str, bytes]:
        ends = np.cumsum(self.piece_vertices)
        piece = int(np.searchsorted(ends, vertex, "right"))
        return {name: rows[vertex - ends[piece]].tobytes() for name, rows in self.primitives[piece].attributes.items()}

    def decode(self) -> Mesh:
        def joined(name: str) -> NDArray[Any]:
            return np.concatenate([primitive.attributes[name] for primitive in self.primitives])

        firsts = (np.cumsum(self.piece_vertices) - self.piece_vertices).tolist()
        tangents = as_floats(joined("TANGENT"))
        skinned = SKIN[0] in self.primitives[0].attributes
        return Mesh(
            name="",
            positions=z_up((self.offset + self.scale * (joined("POSITION") / _CODES)).astype(np.float32)),
            normals=z_up(normalized(as_floats(joined("NORMAL")))),
            tangents=np.column_stack([z_up(normalized(tangents[:, :3])), tangents[:, 3]]),
            triangles=np.concatenate(
                [p.indices.astype(np.int32) + at for p, at in zip(self.primitives, firsts, strict=True)]
            ),
            materials=np.repeat([p.slot for p in self.primitives], [len(p.indices) for p in self.primitives]),
            uvs={"uv0": np.concatenate([_decode_uv(primitive) for primitive in self.primitives])},
            skin=Skin(joined(SKIN[0]).astype(np.int32), as_floats(joined(SKIN[1]))) if skinned else None,
        )


def encode(
    piece: Piece, layouts: Sequence[Layout], normal_bits: int, weight_bytes: int, shared_step: float | None
) -> Encoded[Quantized]:
    """`layouts` go with the piece's swatches."""
    mesh, morphs = piece.part.mesh, piece.morphs
    assert mesh.tangents is not None
    positions = y_up(mesh.positions)
    low, high = bounds(positions)
    step = np.full(3, (high - low).max() / _CODES or 1 / _CODES, np.float32)
    grid = Grid.stepping(low, shared_step) if shared_step else Grid(low.astype(np.float32), step)
    scale = float(grid.scale[0]) * _CODES

    dtype = _DIRECTIONS[normal_bits]
    signs = (mesh.tangents[:, 3] * np.iinfo(dtype).max).astype(dtype)
    common: dict[str, NDArray[Any]] = {
        "POSITION": np.clip(grid.encode(positions), 0, _CODES).astype("<u2"),
        "NORMAL": encode_directions(y_up(mesh.normals), dtype),
        "TANGENT": np.column_stack([encode_directions(y_up(mesh.tangents[:, :3]), dtype), signs]),
        **{"_" + name.upper().removeprefix("_"): values for name, values in mesh.attributes.items()},
    }
    if mesh.skin:
        joints, codes = weights.quantize(mesh.skin, weight_bytes)
        common[SKIN[0]] = joints.astype("u1" if joints.max() < 256 else "<u2")
        common[SKIN[1]] = codes.astype(weights.LAYOUTS[weight_bytes]["weights"].base)

    cut = slots.split(mesh.positions, mesh.triangles, piece.triangle_swatches, lambda _: True)
    primitives = []
    for slot in cut:
        layout, own = layouts[slot.material], slot.vertices
        attributes = {name: rows.take(own, axis=0) for name, rows in common.items()}
        attributes |= {f"TEXCOORD_{i}": _encode_uv(uv, uv.values(mesh, i)[own]) for i, uv in enumerate(layout.uvs)}
        attributes |= _colors(mesh, layout, own)
        targets = tuple(
            {"POSITION": y_up(moved[own]) / np.float32(scale), "NORMAL": y_up(turned[own])}
            for moved, turned in (zip(morphs.positions, morphs.normals, strict=True) if morphs else ())
        )
        material, uv = piece.swatches[slot.material].slot, next(iter(layout.uvs), None)
        primitives.append(Primitive(slot.material, material, uv, attributes, slot.indices.astype("<u2"), targets))

    vertices, triangles = np.concatenate([s.vertices for s in cut]), np.concatenate([s.triangles for s in cut])
    notices = (*_notices(piece), *influences_left_out(mesh, weights.INFLUENCES))
    return Encoded(Quantized(tuple(primitives), grid.offset.astype(np.float64), scale), vertices, triangles, notices)


def encode_directions(directions: Floats, dtype: np.dtype[Any]) -> Ints:
    """(N, 3) snorms: of the eight codes around each unit vector, the nearest in angle that is about unit length."""
    full = np.iinfo(dtype).max
    exact = directions.astype(np.float64)
    below = np.floor(exact * full)
    best, best_cosine = below.copy(), np.full(len(exact), -1.0)
    for corner in itertools.product((0, 1), repeat=3):
        codes = np.clip(below + corner, -full, full)
        size = length(codes)
        cosine = np.where(np.abs(size / full - 1) < _LENGTH_TOLERANCE, dot(codes, exact) / size, -1)
        np.copyto(best, codes, where=(cosine > best_cosine)[:, None])
        np.maximum(best_cosine, cosine, out=best_cosine)
    return best.astype(dtype)


def _encode_uv(uv: UvSet, values: Floats) -> NDArray[Any]:
    if uv.box is None:
        return values
    low, high = np.reshape(uv.box, (2, 2))
    return _unorm16((values - low) / (high - low))


def _decode_uv(primitive: Primitive) -> Floats:
    if primitive.uv is None:
        return np.zeros((len(primitive.attributes["POSITION"]), 2), np.float32)
    low, high = np.array(primitive.uv.box or (0, 0, 1, 1), np.float32).reshape(2, 2)
    values = low + (high - low) * as_floats(primitive.attributes["TEXCOORD_0"])
    return flipped_v(values.astype(np.float64) - primitive.uv.shift)


def _colors(mesh: Mesh, layout: Layout, vertices: Ints) -> dict[str, NDArray[Any]]:
    layers = list(mesh.colors.values())
    attributes: dict[str, NDArray[Any]] = {}
    for index, (rgb, alpha) in enumerate(layout.colors):
        color = np.ones((len(vertices), 4), np.float32)
        if rgb is not None:
            color[:, :3] = layers[rgb][vertices, :3]
        if alpha is not None:
            color[:, 3] = layers[alpha][vertices, 3]
        attributes[f"COLOR_{index}"] = _unorm16(color)
        if _beyond_unit(color):
            attributes[f"_COLOR_{index}"] = color
    return attributes


def _unorm16(values: Floats) -> Ints:
    return np.rint(np.clip(values, 0, 1) * _CODES).astype("<u2")


def _beyond_unit(values: Floats) -> bool:
    return bool(np.abs(values - 0.5).max() > 0.5 + 0.5 / _CODES)


def _notices(piece: Piece) -> Iterator[Notice]:
    mesh = piece.part.mesh
    if bright := [name for name, values in mesh.colors.items() if _beyond_unit(values)]:
        message = f"glTF's colours end at 0 and 1, so COLOR_n is clamped and _COLOR_n has the floats: {listed(bright)}"
        yield Notice("colors-kept-float", mesh.name, message)
    if piece.morphs:
        yield Notice("morphs-kept-float", mesh.name, "morph targets are kept as floats, so that they add no error")
