"""Packing a mesh as the primitives of a .glb."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...encoding.codecs import weights
from ...encoding.codecs.codec import (
    DIRECTION8,
    DIRECTION16,
    FLOAT32,
    SINT16,
    UINT8,
    UINT16,
    UNORM8,
    UNORM16,
    Codec,
    Field,
)
from ...encoding.codecs.meshopt_filters import Filtered, exponentials_like, octahedral
from ...encoding.codecs.texels import Palette, kept_in_texels
from ...encoding.indexed import slots, vertex_cache
from ...encoding.indexed.buffers import Indexed, Submesh, encode_streams
from ...encoding.indexed.layout import Layout, skin_values
from ...encoding.packed import Encoded, Layer
from ...model.arrays import Floats, Ints
from ...model.columns import inverse
from ...model.materials import MaterialBinding
from ...model.mesh import Mesh, Morphs, cached_on_mesh
from ...model.messages import Notice, listed
from . import morphs
from .spec import SIGNED_CODES, Y_UP, Spec, from_mesh
from .uvs import UvSet, binding_of_triangles, uv_values

_CODES = 65535
_NAMES = {"indices": "indices", "morphs": "targets"}
_NUMBERED = {"uv": "TEXCOORD", "color": "COLOR", "_color": "_COLOR", "joints": "JOINTS", "weights": "WEIGHTS"}
_SHARES = {8: UNORM8, 16: UNORM16, 32: FLOAT32}
_DIRECTIONS = {"i1": DIRECTION8, "<i2": DIRECTION16, "<f4": FLOAT32}


@dataclass(frozen=True, eq=False)
class Primitives(Indexed):
    spec: Spec
    primitives: tuple[Submesh, ...]
    material_bindings: tuple[int, ...]  # of each primitive, into the spec's
    filtered: tuple[Mapping[str, Filtered], ...]  # of each, by semantic: what a compressed file holds instead
    blended: frozenset[int]  # the material slots whose triangles must keep their order

    @property
    def submeshes(self) -> tuple[Submesh, ...]:
        return self.primitives

    @property
    def to_mesh(self) -> Floats:
        return inverse(from_mesh(self.spec.baked))

    @property
    def span(self) -> float:
        return _span(self.spec)

    @property
    def matrix(self) -> Floats:
        """(4, 4) from positions as a GPU fetches them to the mesh's own space, with Y up."""
        matrix, unbaked = np.eye(4), Y_UP @ self.to_mesh
        matrix[:3, :3] = self.span * unbaked
        matrix[:3, 3] = unbaked @ self.spec.lattice.grid.offset if self.spec.lattice else 0
        return matrix

    @property
    def is_quantized(self) -> bool:
        """Whether it needs the extension."""
        return self.spec.precision.normal.scalar != "<f4"

    def morph_bytes(self, targets: Morphs) -> int:
        return morphs.stored_bytes(targets, self.span, self.spec.precision)

    def shown_name(self, semantic: str) -> str:
        role = semantic.rstrip("0123456789")
        if role in _NUMBERED and semantic != "_color":  # which is an attribute of the user's own
            return f"{_NUMBERED[role]}_{semantic.removeprefix(role) or 0}"
        return _NAMES.get(semantic, semantic.upper())


def encode(source: Mesh, spec: Spec) -> Encoded[Primitives]:
    mesh, precision = _in_stored_axes(source, spec.baked), spec.precision
    custom = {"_" + name.lower().removeprefix("_"): name for name in mesh.attributes}
    common = {"position": mesh.positions, "normal": mesh.normals}
    common |= {} if mesh.tangents is None else {"tangent": mesh.tangents}
    common |= {semantic: mesh.attributes[name] for semantic, name in custom.items()}
    if mesh.skin and spec.skinned:
        common |= skin_values(weights.quantized(mesh.skin, _SHARES[precision.weight_bits], precision.influences))

    bindings, blended = binding_of_triangles(mesh, spec.material_bindings), mesh.usage.blended
    in_order = [index for index, binding in enumerate(spec.material_bindings) if binding.slot in blended]
    pieces = slots.split(mesh.positions, mesh.triangles, bindings, lambda _: True, in_order, precision.uncut)
    if spec.reorder:
        pieces = [vertex_cache.reordered(slot, mesh.positions) for slot in pieces]
    primitives, filtered = [], []
    for slot in pieces:
        binding, uvs, own = spec.material_bindings[slot.material], spec.uvs[slot.material], slot.vertices
        values = {name: rows.take(own, axis=0) for name, rows in common.items()}
        values |= {
            f"uv{index}": _uvs(mesh, index, uv, spec.palettes, binding)[own] for index, uv in enumerate(uvs)
        } | _colors(mesh, binding, own)
        grids = {f"uv{index}": uv.grid for index, uv in enumerate(uvs)}
        grids |= {"position": spec.lattice.grid} if spec.lattice else {}
        layout = _layout(values, uvs, spec)
        filtered.append(dict(_filtered(values, uvs, spec)))
        given = {name: each.values for name, each in filtered[-1].items()}
        streams = encode_streams(layout, values, grids, spec.bits, given)
        targets = mesh.morphs and morphs.rounded(mesh.morphs, own, _span(spec), precision)
        primitives.append(Submesh(binding.slot, layout, streams, slot.indices, grids, morphs=targets))

    layers = {f"uv{index}": Layer("uvs", name, 2) for index, name in enumerate(mesh.uvs)}
    layers |= {semantic: Layer("attributes", name, mesh.attributes[name].shape[1]) for semantic, name in custom.items()}
    return Encoded(
        Primitives(spec, tuple(primitives), tuple(slot.material for slot in pieces), tuple(filtered), blended),
        *slots.origins(pieces),
        layers | _color_layers(mesh, spec.material_bindings),
        tuple(_notices(mesh, spec)),
    )


@cached_on_mesh
def _in_stored_axes(mesh: Mesh, baked: tuple[float, ...] | None) -> Mesh:
    return mesh.transformed(from_mesh(baked))


def _span(spec: Spec) -> float:
    """The length that a position of 1 stands for, as a GPU fetches it."""
    if not spec.lattice:
        return 1.0
    return float(spec.lattice.grid.scale[0]) * (SIGNED_CODES if spec.lattice.signed else _CODES)


def _layout(values: Mapping[str, Floats], uvs: Sequence[UvSet], spec: Spec) -> Layout:
    """What every material needs is interleaved. Then come the skin, and a stream for each further attribute."""
    precision = spec.precision
    codecs: dict[str, Codec] = {
        "position": (SINT16 if spec.lattice.signed else UINT16) if spec.lattice else FLOAT32,
        "normal": _DIRECTIONS[precision.normal.scalar],
        "tangent": _DIRECTIONS[precision.tangent.scalar],
        **{name: UINT16 if values[name].max() > 255 else UINT8 for name in values if name.startswith("joints")},
        **{name: _SHARES[precision.weight_bits] for name in values if name.startswith("weights")},
        **{name: _SHARES[precision.color_bits] for name in values if name.startswith("color")},
        **{f"uv{index}": UINT16 for index, uv in enumerate(uvs) if uv.box},
    }
    together = [
        [name for name in ("position", "uv0", "normal", "tangent") if name in values],
        [name for name in values if name.startswith(("joints", "weights"))],
    ]
    streams = [*filter(None, together), *([name] for name in values if not any(name in names for names in together))]
    return Layout.aligned(
        (
            Field(name, codecs.get(name, FLOAT32), values[name].shape[1], at)
            for at, names in enumerate(streams)
            for name in names
        )
    )


def _filtered(values: Mapping[str, Floats], uvs: Sequence[UvSet], spec: Spec) -> Iterator[tuple[str, Filtered]]:
    if spec.float_step:
        yield "position", exponentials_like(values["position"], spec.float_step)
    for name, (scalar, bits) in (("normal", spec.precision.normal), ("tangent", spec.precision.tangent)):
        if bits and name in values:
            yield name, octahedral(values[name], bits, scalar)
    for index, uv in enumerate(uvs):
        if uv.step and not uv.box:
            yield f"uv{index}", exponentials_like(uv.grid.encode(values[f"uv{index}"]), uv.step)


def _uvs(mesh: Mesh, index: int, uv: UvSet, palettes: Sequence[Palette], binding: MaterialBinding) -> Floats:
    """Floats need their margin too: V is flipped, which would take a UV on a texel's border to the other side."""
    own = [palette for palette in palettes if palette.slot == binding.slot]
    if not own or index >= len(mesh.uvs):
        return uv_values(mesh, index)
    return kept_in_texels(mesh, list(mesh.uvs)[index], own, np.abs(uv.grid.scale) / 2 if uv.box else uv.step)


def _colors(mesh: Mesh, binding: MaterialBinding, vertices: Ints) -> dict[str, Floats]:
    layers, values = list(mesh.colors.values()), {}
    for index, (rgb, alpha) in enumerate(binding.colors):
        color = values[f"color{index}"] = np.ones((len(vertices), 4), np.float32)
        if rgb is not None:
            color[:, :3] = layers[rgb][vertices, :3]
        if alpha is not None:
            color[:, 3] = layers[alpha][vertices, 3]
        if _beyond_unit(color):
            values[f"color{index}"], values[f"_color{index}"] = color.clip(0, 1), color
    return values


def _color_layers(mesh: Mesh, material_bindings: Sequence[MaterialBinding]) -> dict[str, Layer]:
    """The colour sets that hold the same layer under every material that has them."""
    names, layers = list(mesh.colors), {}
    for index in range(max(len(binding.colors) for binding in material_bindings)):
        sources = {binding.colors[index] for binding in material_bindings if index < len(binding.colors)}
        if len({rgb for rgb, _ in sources}) == 1 and (rgb := next(iter(sources))[0]) is not None:
            layers[f"color{index}"] = Layer("colors", names[rgb], 4 if sources == {(rgb, rgb)} else 3)
    # Any other is held in another set under each material, so no one channel of the decoded mesh has it.
    held = {names[rgb] for binding in material_bindings for rgb, _ in binding.colors if rgb is not None}
    return layers | {
        f"mixed {name}": Layer("colors", name, 0) for name in sorted(held - {x.name for x in layers.values()})
    }


def _beyond_unit(values: Floats) -> bool:
    return bool(np.abs(values - 0.5).max() > 0.5 + 0.5 / _CODES)


def _notices(mesh: Mesh, spec: Spec) -> Iterator[Notice]:
    if bright := [name for name, values in mesh.colors.items() if _beyond_unit(values)]:
        message = f"glTF's colours end at 0 and 1, so COLOR_n is clamped and _COLOR_n has the floats: {listed(bright)}"
        yield Notice("colors-kept-float", mesh.name, message)
    if mesh.morphs and spec.lattice and not spec.precision.integer_morphs:
        message = "morph targets are kept as floats, so that they add no error; compressing the file rounds them"
        yield Notice("morphs-kept-float", mesh.name, message)
