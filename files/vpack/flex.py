"""Meshes of the flex format in a .vpack."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

import numpy as np

from ...encoding.codecs.codec import Kind
from ...encoding.flex.codecs import CODECS
from ...encoding.flex.packed import Flex
from ...encoding.flex.records import DELTA, FIELD, GRID, JOINTS, MORPH, NO_GRID, SEMANTICS, SLOT, WEIGHTS, role_of
from ...encoding.packed import Layer
from ...model.arrays import bounds
from .storage import Buffers, Storage, check_slots, one_by_one, require, tile

_SECTIONS = {
    "flex_fields": FIELD,
    "flex_slots": SLOT,
    "flex_grids": GRID,
    "flex_vertices": np.dtype("<u4"),
    "flex_indices": np.dtype("<u2"),
    "flex_morphs": MORPH,
    "flex_deltas": DELTA,
}
_VECTORS = (Kind.FLOAT, Kind.SNORM, Kind.BIASED)
# By role: its kinds, its least and most components, and whether it may have a grid.
_ROLES = {
    "position": ((Kind.FLOAT, Kind.UINT, Kind.SINT), 3, 3, True),
    "normal": ((*_VECTORS, Kind.OCTAHEDRAL), 3, 3, False),
    "tangent": ((*_VECTORS, Kind.ANGLE), 4, 4, False),
    "uv": ((Kind.FLOAT, Kind.UINT), 2, 2, True),
    "color": ((Kind.FLOAT, Kind.UINT, Kind.UNORM, Kind.SRGB), 3, 4, True),
    "joints": ((Kind.UINT,), 1, 4, False),
    "weights": ((Kind.FLOAT, Kind.UNORM), 1, 4, False),
    "attribute": ((Kind.FLOAT, Kind.UINT), 1, 4, True),
}
_LAYERS = ("uv", "color", "attribute")


def _check(packed: Flex, _: Buffers, mesh: Any) -> None:
    slots, semantics = packed.slots, packed.fields["semantic"].astype(int)
    grids_covered = len(slots) > 0 and len(packed.grids) % len(slots) == 0
    check_slots(mesh, slots, int(mesh["vertex_count"]), packed.indices, grids_covered)
    ordered = semantics[:2].tolist() == [0, 1] and (np.diff(semantics) > 0).all() and semantics[-1] < len(SEMANTICS)
    require(ordered, "a mesh's fields are out of order")
    for semantic in packed.by_semantic:
        _check_field(packed, semantic)
    _check_skin(packed, int(mesh["joint_count"]))
    _check_morphs(packed)


def _check_field(packed: Flex, semantic: str) -> None:
    _, kind, components, grid, widths, first_word, stride, first_bit = packed.by_semantic[semantic].item()
    kinds, least, most, may_have_grid = _ROLES[role_of(semantic)]
    least, most = (2, 2) if kind in (Kind.OCTAHEDRAL, Kind.ANGLE) else (least, most)
    bits = widths[:components].tolist()
    require(kind in kinds and least <= components <= most and not widths[components:].any(), "a field is impossible")
    require(_are_possible(kind, bits) and (semantic != "position" or min(bits) >= 16), "a field is impossible")
    gridded = may_have_grid and grid + components <= len(packed.grids) // len(packed.slots)
    require(grid == NO_GRID or gridded, "a field's grid is missing")
    inside = first_bit + sum(bits) <= 32 * stride and first_word + stride * packed.count <= len(packed.vertices)
    require(inside, "a field lies outside its vertices")
    require(kind != Kind.FLOAT or np.isfinite(packed.stored(semantic)), "it holds a NaN or an infinity")


def _are_possible(kind: int, bits: list[int]) -> bool:
    if kind == Kind.FLOAT:
        return set(bits) in ({16}, {32})
    if kind == Kind.ANGLE:
        return 2 <= bits[0] <= 16 and bits[1] == 1
    if kind in (Kind.SINT, Kind.SNORM, Kind.OCTAHEDRAL):
        return len(set(bits)) == 1 and 2 <= bits[0] <= 16
    return max(bits) <= (24 if kind == Kind.UINT else 16)


def _check_skin(packed: Flex, joint_count: int) -> None:
    has = packed.by_semantic
    joints, weights = ([has[name]["components"] if name in has else 0 for name in own] for own in (JOINTS, WEIGHTS))
    whole = joints == weights and bool(joints[0]) == bool(joint_count) and (joints[0] == 4 or not joints[1])
    require(whole, "a mesh's weights do not match its vertices")
    require(all(packed.stored(name).max() < joint_count for name in JOINTS if name in has), "a joint is out of range")


def _check_morphs(packed: Flex) -> None:
    targets, vertices = packed.morphs, packed.deltas["vertex"].astype(np.int64)
    require(tile(targets["first_delta"], targets["delta_count"], len(vertices)), "a mesh's targets lack deltas")
    owners = np.repeat(np.arange(len(targets)), targets["delta_count"])
    in_order = (np.diff(vertices) > 0) | (np.diff(owners) > 0)
    require(in_order.all() and (vertices < packed.count).all(), "a morph target's vertices are wrong")


def _channels(packed: Flex) -> dict[str, int]:
    """A colour counts its alpha, stored or not."""
    own = {name: int(field["components"]) for name, field in packed.by_semantic.items() if role_of(name) in _LAYERS}
    return {name: 4 if role_of(name) == "color" else count for name, count in own.items()}


def _lossless_options(packed: Flex, layers: Mapping[str, Layer], _: float) -> dict[str, Any]:
    fields = sorted(packed.by_semantic.items(), key=lambda pair: pair[1][["first_word", "first_bit"]].item())
    streams = (
        ", ".join(_pins(packed, [name for name, _ in own])) for _, own in groupby(fields, lambda f: f[1]["first_word"])
    )
    influences = sum(int(field["components"]) for name, field in fields if name in JOINTS)
    more = ", tangent=none" * ("tangent" not in packed.by_semantic) + f", influences={influences}" * bool(influences)
    names = tuple(layer.name for layer in layers.values() if layer.kind == "attributes")
    grid = "slot" if packed.piece_grids.any() else "mesh"
    return {"layout": " / ".join(streams) + more, "grid": grid} | ({"attributes": names} if names else {})


def _pins(packed: Flex, semantics: list[str]) -> Iterator[str]:
    """Joints are left open: any codec keeps them whole, and the artist may add more."""
    for semantic in (semantic for semantic in semantics if semantic not in (*JOINTS, WEIGHTS[1])):
        role, field = role_of(semantic), packed.by_semantic[semantic]
        bits, gridded = tuple(field["bits"][: field["components"]].tolist()), field["grid"] != NO_GRID
        alike = (c.name for c in CODECS[role].values() if (c.kind, c.bits[: len(bits)]) == (field["kind"], bits))
        name = next(alike, "float32")
        key = role if semantic in WEIGHTS else semantic
        yield f"{key}={name if not gridded or _spans(packed, semantic) else 'float32'}"


def _spans(packed: Flex, semantic: str) -> bool:
    """Whether the codes on each grid reach both of its ends. Only then does packing find the same grid again."""
    codec, grids, steps = packed.codec_of(semantic), packed.grids_of(semantic), packed.stored(semantic)
    assert grids is not None
    span = codec.largest(len(codec.bits)) * (2 if codec.is_signed else 1)
    labels = np.unique(grids.view("<f4"), axis=0, return_inverse=True)[1].ravel()
    for label, first in zip(*np.unique(labels, return_index=True), strict=True):
        low, high = bounds(steps[np.repeat(labels == label, packed.piece_vertices)])
        if not ((high - low == span) | (grids["scale"][first] == 0)).all():
            return False
    return True


STORAGE: Storage[Flex] = Storage(
    name="flex",
    version=2,
    sections=_SECTIONS,
    pieces="slots",
    buffers=lambda packed, _: {name: getattr(packed, name.removeprefix("flex_")) for name in _SECTIONS},
    packed=lambda buffers: Flex(*(buffers[name] for name in _SECTIONS)),
    check=_check,
    channels=_channels,
    boxes=one_by_one(lambda packed: bounds(packed.values("position"))),
    lossless_options=_lossless_options,
    morph_count=lambda packed: len(packed.morphs),
)
