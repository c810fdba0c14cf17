"""Meshes of the cluster format in a .vpack, with their DXR2 blocks."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...encoding.cluster.dxr2 import compressed1
from ...encoding.cluster.format import MAX_EXPONENT, MIN_EXPONENT, RANGE, Clusters
from ...encoding.cluster.header import HEADER
from ...encoding.packed import Layer
from ...model.arrays import Floats, Ints
from ...model.options.export import VpackOptions
from .storage import Buffers, Storage, check_counts, check_ranges, one_by_one, require, tile


def _buffers(packed: Clusters, options: VpackOptions) -> Buffers:
    buffers = {"ranges": packed.ranges, "clusters": packed.headers, "cluster_data": packed.data.view("<u8")}
    if not options.dxr2:
        return buffers
    words, edges = compressed1(packed)
    return {**buffers, "dxr2_offsets": edges[:-1], "dxr2_data": words}


def _packed(buffers: Buffers) -> Clusters:
    return Clusters(buffers["clusters"], buffers["ranges"], buffers["cluster_data"].view("<u4"))


def _check(packed: Clusters, buffers: Buffers, mesh: Any) -> None:
    _check_clusters(packed, mesh)
    _check_dxr2(packed, buffers["dxr2_offsets"], buffers["dxr2_data"])


def _check_clusters(packed: Clusters, mesh: Any) -> None:
    headers, ranges = packed.headers, packed.ranges
    check_ranges(ranges, len(headers))
    common = headers["words"] & np.array([3 << 30, 3 << 30, 255 << 24, 3], np.uint32)
    require(common == common[0], "a mesh's clusters differ in their channels or exponent")
    fields = packed.fields
    require(MIN_EXPONENT <= fields.exponent <= MAX_EXPONENT, "an exponent is out of range")
    require(tile(headers["data_offset"], fields.blocks, len(packed.data) // 2), "clusters do not cover their data")
    check_counts(mesh, fields.vertex_counts.sum(), fields.triangle_counts.sum(), ranges["material"])
    require(bool(fields.skin_attributes) == bool(mesh["joint_count"]), "a mesh's weights do not match its vertices")
    with np.errstate(all="ignore"):  # only the integers are looked at
        decoded = packed.decode()
    ends = np.repeat(np.cumsum(fields.vertex_counts), fields.triangle_counts)
    require(decoded.triangles < ends[:, None], "an index is out of range")
    if decoded.skin:
        require(decoded.skin.joints.view(np.uint32) < mesh["joint_count"], "a joint is out of range")


def _check_dxr2(packed: Clusters, offsets: Ints, words: Ints) -> None:
    if len(offsets) or len(words):
        expected, edges = compressed1(packed)
        same = np.array_equal(words, expected) and np.array_equal(offsets, edges[:-1])
        require(same, "a mesh's DXR2 blocks differ from its clusters")


def _channels(packed: Clusters) -> dict[str, int]:
    uvs = {f"uv{index}": 2 for index in range(packed.fields.uv_channels)}
    return uvs | {f"color{index}": 4 for index in range(packed.fields.color_channels)}


def _box(packed: Clusters) -> tuple[Floats, Floats]:
    low, high = packed.fields.boxes.transpose(1, 0, 2)
    return low.min(axis=0), high.max(axis=0)


def _lossless_options(packed: Clusters, layers: Mapping[str, Layer], scale: float) -> dict[str, Any]:
    # Midway between the precisions at which the exponent changes.
    precision = 2.0 ** (packed.fields.exponent + 0.5) * math.sqrt(3) / 2 * scale
    mapping = tuple(f"{layer.name}={channel}" for channel, layer in layers.items() if layer.kind == "attributes")
    return {"precision_m": precision} | ({"attributes": mapping} if mapping else {})


STORAGE = Storage(
    name="cluster",
    version=1,
    sections={
        "ranges": RANGE,
        "clusters": HEADER,
        "cluster_data": np.dtype("<u8"),
        "dxr2_offsets": np.dtype("<u4"),
        "dxr2_data": np.dtype("<u4"),
    },
    dxr2_sections=("dxr2_offsets", "dxr2_data"),
    pieces="clusters",
    buffers=_buffers,
    packed=_packed,
    check=_check,
    channels=_channels,
    boxes=one_by_one(_box),
    lossless_options=_lossless_options,
)
