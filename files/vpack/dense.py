"""Meshes of the dense format in a .vpack."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...encoding.cluster.format import RANGE
from ...encoding.dense.attributes import decode_lattice
from ...encoding.dense.fields import Fields
from ...encoding.dense.layout import HEADER
from ...encoding.dense.packed import Dense
from ...encoding.packed import Layer
from ...model.arrays import Floats, bounds
from ...model.options.export import VpackOptions
from ...targets.options import PackOptions
from . import dense_checks
from .storage import Buffers, Storage, check_counts, check_ranges, one_by_one


def _buffers(packed: Dense, _: VpackOptions) -> Buffers:
    return {"dense_ranges": packed.ranges, "dense_clusters": packed.headers, "dense_data": packed.data}


def _packed(buffers: Buffers) -> Dense:
    return Dense(buffers["dense_clusters"], buffers["dense_ranges"], buffers["dense_data"])


def _check(packed: Dense, _: Buffers, mesh: Any) -> None:
    check_ranges(packed.ranges, len(packed.headers))
    dense_checks.check(packed, int(mesh["joint_count"]))
    check_counts(mesh, packed.counts.vertices.sum(), packed.counts.triangles.sum(), packed.ranges["material"])


def _channels(packed: Dense) -> dict[str, int]:
    """A colour counts its alpha, stored or not."""
    layers = {name: len(each) for name, each in packed.descriptor.attributes.items() if name[-1].isdigit()}
    return {name: 4 if name.startswith("color") else count for name, count in layers.items()}


def _box(packed: Dense) -> tuple[Floats, Floats]:
    """The clusters' own boxes are rounded outwards, so this takes the positions."""
    codes = Fields.unpack(packed.headers["position"], packed.counts.vertices).read(
        packed.data, packed.places.offsets_bit
    )
    return bounds(decode_lattice(codes, packed.descriptor.spec.position_step))


def _lossless_options(packed: Dense, layers: Mapping[str, Layer], scale: float) -> dict[str, Any]:
    """A lattice with a power-of-two step is part of every finer one, so the default precision often will do."""
    descriptor, spec = packed.descriptor, packed.descriptor.spec
    step = min(spec.position_step, spec.morph_step if descriptor.morph_targets else math.inf)
    precision = max(step * math.sqrt(2) * math.sqrt(3) / 2 * scale, 1e-9)  # midway to where the step would change
    names = tuple(layer.name for layer in layers.values() if layer.kind == "attributes")
    finer = {"precision_m": precision} if precision < PackOptions().encoding.precision_m else {}
    return finer | ({"attributes": names} if names else {})


STORAGE = Storage(
    name="dense",
    version=2,
    sections={"dense_ranges": RANGE, "dense_clusters": HEADER, "dense_data": np.dtype("<u4")},
    pieces="clusters",
    buffers=_buffers,
    packed=_packed,
    check=_check,
    channels=_channels,
    morph_count=lambda packed: packed.descriptor.morph_targets,
    boxes=one_by_one(_box),
    lossless_options=_lossless_options,
)
