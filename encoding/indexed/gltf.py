"""A mesh as the primitives of a .glb with `KHR_mesh_quantization`.

A position's grid goes into a node's transform, which normals pass through too: one step must serve all three axes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...model.arrays import Floats, Ints, bounds
from ...model.mesh import Mesh, Morphs
from ...model.messages import Notice, listed
from ...model.options.view import WhatIf
from ...model.stage import Dress, Part
from ..codecs import weights
from ..codecs.codec import FLOAT32, SNORM8, SNORM16, STEPS16, UINT8, UINT16, UNORM8, UNORM16
from ..codecs.grid import Grid
from ..codecs.texels import Palette, kept_in_texels, plan_palettes
from ..format import Format, Holds, Remedy, Request
from ..packed import Encoded, Layer
from . import shared_grid, slots, vertex_cache
from .buffers import Indexed, Submesh, encode_streams
from .gltf_uvs import UvSet, dress_of_triangles, plan_uvs, uv_values
from .layout import Field, Layout

Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
_CODES = 65535
_NAMES = {"joints": "JOINTS_0", "weights": "WEIGHTS_0", "indices": "indices", "morphs": "targets"}


@dataclass(frozen=True)
class Spec:
    dresses: tuple[Dress, ...]
    uvs: tuple[tuple[UvSet, ...], ...]  # by dress
    palettes: tuple[Palette, ...]
    baked: tuple[float, ...] | None  # a (3, 3) matrix that is applied to the vertices before they are stored
    shared_step: float | None
    normal_bits: int
    weight_bytes: int | None
    reorder: bool
    bits: WhatIf


@dataclass(frozen=True, eq=False)
class Primitives(Indexed):
    primitives: tuple[Submesh, ...]
    dresses: tuple[int, ...]  # of each primitive, into the spec's
    from_mesh: Floats  # (3, 3) from the mesh's axes to those that are stored

    @property
    def submeshes(self) -> tuple[Submesh, ...]:
        return self.primitives

    @property
    def to_mesh(self) -> Floats:
        return np.linalg.inv(self.from_mesh)

    @property
    def span(self) -> float:
        """The length that the codes of a position stand for, from 0 to 1."""
        return float(self.primitives[0].grids["position"].scale[0]) * _CODES

    @property
    def matrix(self) -> Floats:
        """(4, 4) from positions as a GPU fetches them to the mesh's own space, with Y up."""
        matrix, unbaked = np.eye(4), Y_UP @ self.to_mesh
        matrix[:3, :3], matrix[:3, 3] = self.span * unbaked, unbaked @ self.primitives[0].grids["position"].offset
        return matrix

    def morph_bytes(self, morphs: Morphs) -> int:
        rows = ((offsets, sparse_rows(offsets)) for offsets in (*morphs.positions, *morphs.normals))
        return sum(whole.nbytes if some is None else some.nbytes % 4 + 14 * len(some) for whole, some in rows)

    def shown_name(self, semantic: str) -> str:
        kind, number = semantic.rstrip("0123456789"), semantic.lstrip("_uvcolr")
        if numbered := {"uv": "TEXCOORD_", "color": "COLOR_", "_color": "_COLOR_"}.get(kind):
            return numbered + number
        return _NAMES.get(semantic, semantic.upper())


def sparse_rows(offsets: Floats) -> Ints | None:
    """The rows that a sparse accessor would list, of which there must be one; None where that saves little."""
    moved = offsets.any(axis=1)
    moved[0] |= not moved.any()
    return np.flatnonzero(moved).astype("<u2") if moved.mean() < 0.75 else None


def plan(requests: Sequence[Request], bits: WhatIf) -> tuple[list[Spec], list[Notice]]:
    uvs, notices = plan_uvs(requests, bits.uv_bits)
    baked = [_baked(part) for part, *_ in requests]
    sharing = [
        part.mesh.transformed(np.reshape(matrix, (3, 3))) if matrix else part.mesh
        for (part, options, _), matrix in zip(requests, baked, strict=True)
        if options.grid == "shared"
    ]
    step, losses = shared_grid.plan_step(sharing, bits.position_bits)
    palettes, specs = plan_palettes(request.part for request in requests), []
    for (part, options, _), sets, matrix in zip(requests, uvs, baked, strict=True):
        if options.grid == "slot":
            notices.append(
                Notice("settings-not-used", None, "glTF has one grid for each mesh, so grid = slot has no effect")
            )
        if part.rig and part.scattered:
            message = f'its instances of "{part.rig.object}" are written in bind pose'
            notices.append(Notice("skin-left-out", part.object, message))
        specs.append(
            Spec(
                dresses=part.dresses,
                uvs=sets,
                palettes=palettes[part.mesh],
                baked=matrix,
                shared_step=step if options.grid == "shared" else None,
                normal_bits=options.normal_bits,
                weight_bytes=options.weight_bytes if part.mesh.skin and not part.scattered else None,
                reorder=options.reorder,
                bits=bits,
            )
        )
    return specs, notices + losses


def encode(source: Mesh, spec: Spec) -> Encoded[Primitives]:
    from_mesh = Y_UP @ np.reshape(spec.baked or np.eye(3), (3, 3))
    mesh = source.transformed(from_mesh)
    low, high = bounds(mesh.positions)
    step = np.full(3, ((high - low).max() or 1) / (2**spec.bits.position_bits - 1), np.float32)
    grid = Grid.stepping(low, spec.shared_step) if spec.shared_step else Grid(low.astype(np.float32), step)
    custom = {"_" + name.lower().removeprefix("_"): name for name in mesh.attributes}
    common = {"position": mesh.positions, "normal": mesh.normals}
    common |= {} if mesh.tangents is None else {"tangent": mesh.tangents}
    common |= {semantic: mesh.attributes[name] for semantic, name in custom.items()}
    skin: list[Field] = []
    if mesh.skin and spec.weight_bytes:
        shares = UNORM16 if spec.weight_bytes == 16 else UNORM8
        common |= weights.quantized(mesh.skin, shares, 4)
        skin = [
            Field("joints", UINT8 if common["joints"].max() < 256 else UINT16, 4, 1),
            Field("weights", shares, 4, 1),
        ]

    pieces = slots.split(mesh.positions, mesh.triangles, dress_of_triangles(mesh, spec.dresses), lambda _: True)
    if spec.reorder:
        pieces = [vertex_cache.reordered(slot, mesh.positions) for slot in pieces]
    primitives = []
    for slot in pieces:
        dress, uvs, own = spec.dresses[slot.material], spec.uvs[slot.material], slot.vertices
        values = {name: rows.take(own, axis=0) for name, rows in common.items()}
        values |= {
            f"uv{index}": _uvs(mesh, index, uv, spec.palettes, dress)[own] for index, uv in enumerate(uvs)
        } | _colors(mesh, dress, own)
        layout = _layout(values, uvs, skin, spec.normal_bits)
        grids = {"position": grid} | {f"uv{index}": uv.grid for index, uv in enumerate(uvs)}
        morphs = mesh.morphs and mesh.morphs.take(own)
        streams = encode_streams(layout, values, grids, spec.bits)
        primitives.append(Submesh(dress.slot, layout, streams, slot.indices.astype("<u2"), grids, morphs=morphs))

    layers = {f"uv{index}": Layer("uvs", name, 2) for index, name in enumerate(mesh.uvs)}
    layers |= {semantic: Layer("attributes", name, mesh.attributes[name].shape[1]) for semantic, name in custom.items()}
    return Encoded(
        Primitives(tuple(primitives), tuple(slot.material for slot in pieces), from_mesh),
        *slots.origins(pieces),
        layers | _color_layers(mesh, spec.dresses),
        tuple(_notices(mesh)),
    )


def _baked(part: Part) -> tuple[float, ...] | None:
    """Any uneven or mirroring scale between a mesh and its armature.

    In an inverse bind matrix, it would bend the normals or turn the faces inside out.
    """
    if not part.binding or part.scattered:
        return None
    linear = part.binding.mesh_to_armature[:3, :3]
    most, _, least = np.linalg.svd(linear, compute_uv=False)
    if least < 1e-6 * most or not most or (np.linalg.det(linear) > 0 and most < least * (1 + 1e-5)):
        return None
    # Rounded, so that the float noise of a moving character makes no new spec.
    unit = 2.0 ** np.floor(np.log2(least)) / 2**16
    return tuple((np.rint(linear / unit) * unit).ravel().tolist())


def _layout(values: dict[str, Floats], uvs: Sequence[UvSet], skin: list[Field], normal_bits: int) -> Layout:
    """What every material needs is interleaved. Then come the skin, and a stream for each further attribute."""
    direction = SNORM8 if normal_bits == 8 else SNORM16
    codecs = {name: UNORM16 if name.startswith("color") else FLOAT32 for name in values}
    codecs |= {f"uv{index}": STEPS16 if uv.box else FLOAT32 for index, uv in enumerate(uvs)}
    codecs |= {"position": STEPS16, "normal": direction, "tangent": direction}
    first = [name for name in ("position", "uv0", "normal", "tangent") if name in values]
    further = [name for name in values if name not in (*first, "joints", "weights")]
    fields = [Field(name, codecs[name], values[name].shape[1]) for name in first] + skin
    fields += [Field(name, codecs[name], values[name].shape[1], at) for at, name in enumerate(further, 1 + bool(skin))]
    return Layout(tuple(fields))


def _uvs(mesh: Mesh, index: int, uv: UvSet, palettes: Sequence[Palette], dress: Dress) -> Floats:
    """Floats need their margin too: V is flipped, which would take a UV on a texel's border to the other side."""
    own = [palette for palette in palettes if palette.slot == dress.slot]
    if not own or index >= len(mesh.uvs):
        return uv_values(mesh, index)
    return kept_in_texels(mesh, list(mesh.uvs)[index], own, np.abs(uv.grid.scale) / 2 if uv.box else 0.0)


def _colors(mesh: Mesh, dress: Dress, vertices: Ints) -> dict[str, Floats]:
    layers, values = list(mesh.colors.values()), {}
    for index, (rgb, alpha) in enumerate(dress.colors):
        color = values[f"color{index}"] = np.ones((len(vertices), 4), np.float32)
        if rgb is not None:
            color[:, :3] = layers[rgb][vertices, :3]
        if alpha is not None:
            color[:, 3] = layers[alpha][vertices, 3]
        if _beyond_unit(color):
            values[f"_color{index}"] = color
    return values


def _color_layers(mesh: Mesh, dresses: Sequence[Dress]) -> dict[str, Layer]:
    """The colour sets that hold the same layer under every material that has them."""
    names, layers = list(mesh.colors), {}
    for index in range(max(len(dress.colors) for dress in dresses)):
        sources = {dress.colors[index] for dress in dresses if index < len(dress.colors)}
        if len({rgb for rgb, _ in sources}) == 1 and (rgb := next(iter(sources))[0]) is not None:
            layers[f"color{index}"] = Layer("colors", names[rgb], 4 if sources == {(rgb, rgb)} else 3)
    # Any other is held in another set under each material, so no one channel of the decoded mesh has it.
    held = {names[rgb] for dress in dresses for rgb, _ in dress.colors if rgb is not None}
    return layers | {
        f"mixed {name}": Layer("colors", name, 0) for name in sorted(held - {x.name for x in layers.values()})
    }


def _beyond_unit(values: Floats) -> bool:
    return bool(np.abs(values - 0.5).max() > 0.5 + 0.5 / _CODES)


def _notices(mesh: Mesh) -> Iterator[Notice]:
    if bright := [name for name, values in mesh.colors.items() if _beyond_unit(values)]:
        message = f"glTF's colours end at 0 and 1, so COLOR_n is clamped and _COLOR_n has the floats: {listed(bright)}"
        yield Notice("colors-kept-float", mesh.name, message)
    if mesh.morphs:
        yield Notice("morphs-kept-float", mesh.name, "morph targets are kept as floats, so that they add no error")


GLTF = Format(
    name="gltf",
    label="glTF",
    help="Exactly what a .glb export holds",
    holds=Holds(
        uv_maps="every UV map",
        colors="the colours that Blender's exporter writes",
        attributes="the attributes that are asked for",
        influences=4,
        morphs=True,
        levels=False,
    ),
    plan=plan,
    encode=encode,
    remedies=(
        *shared_grid.REMEDIES,
        Remedy("16-bit normals", ("normal_error_deg", "tangent_error_deg"), lambda *_: {"normal_bits": 16}),
        Remedy("Keeping its UVs as floats", ("uv_error_texels",), lambda *_: {"uv_precision_texels": 0.0}),
        Remedy("16-bit weights", ("posed_error_m",), lambda *_: {"weight_bytes": 16}),
        Remedy("8-bit weights", ("packed_bytes",), lambda *_: {"weight_bytes": 8}),
        Remedy("8-bit normals", ("packed_bytes",), lambda *_: {"normal_bits": 8}),
    ),
    file=".glb",
    dressed=True,
)
