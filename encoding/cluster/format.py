"""Clusters of up to 64 vertices and 64 triangles, with variable-width positions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...model.animation.skin import Skin
from ...model.arrays import Floats, Ints, Records, normalized
from ...model.mesh import Mesh
from ...model.messages import InputError, Notice
from ...model.options.view import WhatIf
from ...model.units import LENGTH
from .. import bitstream, runs
from ..format import Candidates, Format, Holds, Remedy, Request, precisions
from ..packed import ClusterFigures, Encoded, Sizes
from ..topology import clustering
from ..topology.clustering import Clustering
from ..topology.weld import distinct
from . import channels
from .header import COLOR_WORDS, SKIN_WORDS, TRIANGLE_BITS, UV_WORDS, Fields

RANGE = np.dtype([("material", "<u4"), ("first_cluster", "<u4"), ("cluster_count", "<u4")])
MIN_EXPONENT, MAX_EXPONENT = -126, 105
_MAX_CODE = 2**23 - 1  # any vertex can then be an anchor, and DXR2 allows no more at the largest exponent
_MAX_OFFSET = 2**16 - 1
_SNORM = 32767
_INDEX_SHIFTS = np.array([0, 6, 12], np.int32)
_NOTABLE_GROWTH = 1.25  # in clusters, from splitting those that are too wide


@dataclass(frozen=True)
class Spec:
    precision: float  # in the mesh's own units
    channels: tuple[tuple[str, str], ...]  # a channel, and the attribute that travels in it
    bits: WhatIf


@dataclass(frozen=True, eq=False)
class Clusters:
    headers: Records  # cluster_header.HEADER
    ranges: Records  # RANGE
    data: Ints  # little-endian uint32

    @cached_property
    def fields(self) -> Fields:
        return Fields.unpack(self.headers)

    @property
    def attribute_bytes(self) -> dict[str, int]:
        """Sums to `sizes.total`. The headers include the table of ranges."""
        fields = self.fields
        vertices = int(fields.vertex_counts.sum())
        content = {
            "position": int(((fields.vertex_counts * fields.vertex_bits + 7) // 8).sum()),
            "normal": 6 * vertices,
            "uv": 4 * UV_WORDS * fields.uv_channels * vertices,
            "color": 4 * COLOR_WORDS * fields.color_channels * vertices,
            "skin": 4 * SKIN_WORDS * fields.skin_attributes * vertices,
            "triangles": int(((fields.triangle_counts * TRIANGLE_BITS + 7) // 8).sum()),
        }
        padding = self.data.nbytes - sum(content.values())
        return {**content, "padding": padding, "headers": self.headers.nbytes + self.ranges.nbytes}

    @property
    def sizes(self) -> Sizes:
        """Padding counts towards the vertices."""
        parts = self.attribute_bytes
        vertices = self.data.nbytes - parts["triangles"] - parts["skin"]
        return Sizes(vertices, parts["triangles"], parts["skin"], parts["headers"])

    @property
    def piece_vertices(self) -> Ints:
        return self.fields.vertex_counts

    @property
    def piece_triangles(self) -> Ints:
        return self.fields.triangle_counts

    @property
    def piece_grids(self) -> Ints:
        return np.zeros(len(self.headers), np.int32)

    @property
    def clusters(self) -> ClusterFigures:
        fields = self.fields
        return ClusterFigures(
            fields.bits, fields.triangle_counts / clustering.LIMIT, fields.vertex_counts / clustering.LIMIT
        )

    def vertex_bytes(self, vertex: int) -> dict[str, bytes]:
        """The position's bits are shifted down to begin a byte."""
        cluster = int(np.searchsorted(np.cumsum(self.piece_vertices), vertex, side="right"))
        local = int(vertex - self.piece_vertices[:cluster].sum())
        fields = self.fields
        positions, normals, *others, _ = fields.section_starts(self.headers)[:, cluster].tolist()
        width = int(fields.vertex_bits[cluster])
        offsets = int.from_bytes(self.data[positions:normals].tobytes(), "little") >> local * width & (1 << width) - 1
        stored = {
            "position": offsets.to_bytes((width + 7) // 8, "little"),
            "normal": self.data[normals:].view("<i2")[3 * local : 3 * local + 3].tobytes(),
        }
        for name, first, words in zip(_channel_names(fields), others, fields.channel_words, strict=True):
            stored[name] = self.data[first + local * words :][:words].tobytes()
        return stored

    def decode(self) -> Mesh:
        fields, data = self.fields, self.data
        vertices, triangles = fields.vertex_counts, fields.triangle_counts
        positions_at, normals_at, *channels_at, triangles_at = fields.section_starts(self.headers)
        offsets = [bitstream.read(data, at, widths) for at, widths in _offset_fields(fields, positions_at)]
        normals = data.view("<i2").take(runs.spread(2 * normals_at, 3 * vertices)).reshape(-1, 3)
        stored = {
            name: data.take(runs.spread(first, words * vertices)).reshape(-1, words)
            for name, first, words in zip(_channel_names(fields), channels_at, fields.channel_words, strict=True)
        }
        skins = [words for name, words in stored.items() if name.startswith("skin")]
        joints, weights = [words[:, :4].view("<i4") for words in skins], [words[:, 4:].view("<f4") for words in skins]
        corners = bitstream.read(data, runs.spread(32 * triangles_at, triangles, TRIANGLE_BITS), TRIANGLE_BITS)
        first_vertices = np.repeat(runs.starts(vertices).astype(np.int32), triangles)
        materials = np.repeat(self.ranges["material"].astype(np.int32), self.ranges["cluster_count"].astype(np.int64))
        return Mesh(
            name="",
            positions=fields.scaled(np.repeat(fields.anchors, vertices, axis=0) + np.column_stack(offsets)),
            normals=normalized(np.maximum(normals / np.float32(_SNORM), -1)),
            tangents=None,
            triangles=(corners.astype(np.int32)[:, None] >> _INDEX_SHIFTS & 63) + first_vertices[:, None],
            materials=np.repeat(materials, triangles),
            uvs={name: words.view("<f4") for name, words in stored.items() if name.startswith("uv")},
            colors={
                name: words.view(np.uint8) / np.float32(255)
                for name, words in stored.items()
                if name.startswith("color")
            },
            skin=Skin(np.hstack(joints), np.hstack(weights)) if skins else None,
        )


def plan(requests: Sequence[Request], bits: WhatIf) -> tuple[list[Spec], list[Notice]]:
    specs = []
    for (part, options, _), precision in zip(requests, precisions(requests), strict=True):
        carried = tuple(pair for pair in options.channels if pair[1] in part.mesh.attributes)
        specs.append(Spec(precision, carried, bits))
    return specs, []


def candidates(request: Request) -> Iterator[Candidates]:
    """A step is a power of two, so nothing lies between these."""
    lengths = [2.0**exponent for exponent in range(4, -26, -1)]
    finer = [length for length in lengths if length < request.options.precision_m]
    yield Candidates("precision_m", ("position",), lengths, _precision_words, cures=finer, option="precision_m")


def _precision_words(precision_m: float) -> str:
    return f"a precision of {LENGTH.show(precision_m)}"


def encode(mesh: Mesh, spec: Spec) -> Encoded[Clusters]:
    carried = channels.fill(mesh, dict(spec.channels))
    layers = [*carried.uvs, *carried.colors, *carried.skins]
    kept, merged = distinct([mesh.positions, mesh.normals, *layers])
    positions, triangles = mesh.positions.take(kept, axis=0), merged.take(mesh.triangles)

    blended = mesh.blended
    whole = clustering.split(positions, triangles, mesh.materials, in_order=blended)
    exponent, coarsened = _exponent(mesh, spec.precision)
    codes = _rounded(positions, exponent)
    clusters = clustering.narrowed(whole, codes, triangles, _MAX_OFFSET, blended)
    low, high = clusters.boxes(codes)
    while (high - low).max() >> spec.bits.position_bits:
        exponent += 1
        codes = _rounded(positions, exponent)
        low, high = clusters.boxes(codes)

    fields = Fields(
        vertex_counts=clusters.vertex_counts,
        triangle_counts=clusters.triangle_counts,
        anchors=low.astype(np.int64),
        bits=np.maximum(np.frexp(high - low)[1], 1).astype(np.int64),
        box_offsets=np.stack([low - low, high - low], axis=1).astype(np.int64),
        exponent=exponent,
        uv_channels=len(carried.uvs),
        color_channels=len(carried.colors),
        skin_attributes=len(carried.skins),
    )
    headers = fields.pack()
    positions_at, normals_at, *channels_at, triangles_at = fields.section_starts(headers)
    source, counts = kept.take(clusters.vertices), clusters.vertex_counts
    offsets = codes.take(clusters.vertices, axis=0) - np.repeat(low, counts, axis=0)
    bit_fields = [(at, axis) for (at, _), axis in zip(_offset_fields(fields, positions_at), offsets.T, strict=True)]
    a, b, c = (clusters.indices << _INDEX_SHIFTS).T
    bit_fields.append((runs.spread(32 * triangles_at, clusters.triangle_counts, TRIANGLE_BITS), a | b | c))
    data = bitstream.pack(2 * int(fields.blocks.sum()), bit_fields)
    normals = _snorm(mesh.normals.take(source, axis=0), spec.bits.normal_bits)
    data.view("<i2")[runs.spread(2 * normals_at, 3 * counts)] = normals.ravel()
    for first, layer in zip(channels_at, layers, strict=True):
        data[runs.spread(first, layer.shape[1] * counts)] = layer.take(source, axis=0).ravel()

    notices = (*carried.notices, *coarsened, *_split_notices(mesh, whole, clusters))
    return Encoded(
        Clusters(headers, ranges_of(mesh, clusters), data), source, clusters.triangles, carried.layers, notices
    )


def _channel_names(fields: Fields) -> list[str]:
    counts = {"uv": fields.uv_channels, "color": fields.color_channels, "skin": fields.skin_attributes}
    return [f"{kind}{index}" for kind, count in counts.items() for index in range(count)]


def _offset_fields(fields: Fields, first_words: Ints) -> Iterator[tuple[Ints, Ints]]:
    """For x, y and z: the bit at which each vertex's offset begins, and its width."""
    at = runs.spread(32 * first_words, fields.vertex_counts, fields.vertex_bits)
    for widths in np.repeat(fields.bits.T, fields.vertex_counts, axis=1):
        yield at, widths
        at = at + widths


def _exponent(mesh: Mesh, precision: float) -> tuple[int, list[Notice]]:
    """The largest that keeps the precision, or else the least at which every anchor and every triangle fits."""
    # Rounding moves a vertex by at most half the diagonal of a cell.
    wanted = min(math.floor(math.log2(precision * 2 / math.sqrt(3))), MAX_EXPONENT)
    exponent, cause = max(wanted, MIN_EXPONENT), "the format has no finer step"
    reach = float(np.abs(mesh.positions).max())
    while exponent < MAX_EXPONENT and round(reach / 2.0**exponent) > _MAX_CODE:
        exponent, cause = exponent + 1, "the mesh reaches too far from its origin for a 24-bit anchor"
    while 2 * reach / 2.0**exponent >= _MAX_OFFSET:
        a, b, c = _rounded(mesh.positions, exponent).take(mesh.triangles.T, axis=0)
        extent = int(max(np.abs(a - b).max(), np.abs(b - c).max(), np.abs(c - a).max()))
        if extent <= _MAX_OFFSET:
            break
        exponent += max(extent.bit_length() - 17, 1)  # one short, as rounding may have added to the extent
        cause = "a triangle is too long for the 16-bit offsets of a cluster"
    if exponent > MAX_EXPONENT:
        raise InputError(f'"{mesh.name}" has a triangle that is too long for the cluster format at any precision')
    if exponent == wanted:
        return exponent, []
    ratio = 2.0**exponent * math.sqrt(3) / 2 / precision
    message = f"positions may be off by {ratio:,.2f} times the precision that was asked for: {cause}"
    return exponent, [Notice("precision-coarsened", mesh.name, message)]


def _rounded(positions: Floats, exponent: int) -> Ints:
    # Scaling by a power of two is exact. Only the largest float32 of all needs the clip.
    return np.rint(positions * np.float32(2.0**-exponent)).clip(-_MAX_CODE, _MAX_CODE).astype(np.int32)


def _snorm(vectors: Floats, bits: int) -> Ints:
    return np.rint(vectors * (2 ** (bits - 1) - 1)).clip(-_SNORM, _SNORM).astype("<i2") << 16 - bits


def ranges_of(mesh: Mesh, clusters: Clustering) -> Records:
    materials = mesh.materials[clusters.triangles[runs.starts(clusters.triangle_counts)]]
    counts = runs.lengths(materials)
    ranges = np.empty(len(counts), RANGE)
    ranges["cluster_count"], ranges["first_cluster"] = counts, runs.starts(counts)
    ranges["material"] = materials[ranges["first_cluster"]]
    return ranges


def _split_notices(mesh: Mesh, whole: Clustering, narrow: Clustering) -> Iterator[Notice]:
    before, after = len(whole.triangle_counts), len(narrow.triangle_counts)
    if after > _NOTABLE_GROWTH * before + 1:
        message = f"{after:,} clusters instead of {before:,}, to fit 16-bit offsets: a coarser precision needs fewer"
        yield Notice("clusters-split", mesh.name, message)


_LENGTHS = ("position_error_m", "screen_error_px", "posed_error_m", "crack_m", "fighting_triangles")
CLUSTER = Format(
    name="cluster",
    label="Cluster",
    help="Clusters of up to 64 triangles with variable-width positions",
    holds=Holds(
        uv_maps="three UV maps",
        colors="three colours",
        attributes="only attributes that are given a channel",
    ),
    plan=plan,
    encode=encode,
    uv_room=lambda _: channels.MAX_CHANNELS,
    candidates=candidates,
    remedies=(
        Remedy(
            "The cluster format",
            (*_LENGTHS, "uv_error_texels", "wrong_texel_triangles", "left_out"),
            lambda options, limit_m: {"precision_m": min(options.precision_m, limit_m or options.precision_m)},
        ),
        Remedy("A finer precision", _LENGTHS, lambda options, _: {"precision_m": max(options.precision_m / 8, 1e-9)}),
        Remedy(
            "The coarsest safe precision", ("packed_bytes",), lambda _, limit_m: {"precision_m": max(limit_m, 1e-9)}
        ),
    ),
    clustered=True,
    baseline="vertex20",
)
