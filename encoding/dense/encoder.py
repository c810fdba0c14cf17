"""Packing a mesh as dense clusters."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from ...model.arrays import Ints
from ...model.mesh import Mesh
from .. import bitstream, runs
from ..cluster.format import ranges_of
from ..codecs import octahedral, tangent_angles
from ..packed import Encoded, Layer
from ..topology.clustering import Clustering
from . import attributes, culling
from .fields import Fields
from .layout import GUARD_WORDS, HEADER, MAX_STEP, MORPH_WORDS, Counts, Descriptor
from .morphs import Moves
from .packed import Dense, Places
from .spec import Spec
from .topology import topology


def encode(mesh: Mesh, spec: Spec) -> Encoded[Dense]:
    clusters, stripped = topology(mesh)
    descriptor, codes, joint_table = _codes(mesh, clusters, spec)
    fields = Fields.fitting(codes, clusters.vertex_counts)
    counts = Counts(
        clusters.vertex_counts, clusters.triangle_counts, stripped.reference_counts, culling.reach(codes[:3], fields)
    )
    cluster_words = Places(0 * counts.vertices, counts, len(codes)).ends(fields)
    tables, morph_words = [descriptor.pack(), joint_table], 0
    morph_offsets: Iterable[tuple[Ints, Ints]] = ()
    if mesh.morphs:
        moves = Moves.encode(mesh.morphs, clusters, spec)
        morph_table, morph_words, morph_offsets = _morphs(moves, descriptor.morphs_at, cluster_words)
        tables.append(morph_table)
    head = np.concatenate(tables)

    places = Places(len(head) + runs.starts(cluster_words), counts, len(codes))
    references = places.reference_bits, stripped.references
    offsets = chain([references], fields.offsets(codes, places.offsets_bit), morph_offsets)
    data = bitstream.pack(len(head) + int(cluster_words.sum()) + morph_words + GUARD_WORDS, offsets)
    field_words = fields.pack()
    data[: len(head)] = head
    data[places.field_words] = field_words[:, 3:]
    data[places.flag_words] = stripped.pack().ravel()

    headers = np.empty(len(cluster_words), HEADER)
    headers["position"], headers["data_offset"], headers["counts"] = field_words[:, :3], places.fields_at, counts.pack()
    corners = clusters.indices + np.repeat(runs.starts(counts.vertices).astype(np.int32), counts.triangles)[:, None]
    headers["cone"] = culling.cones(codes[:3], corners, counts.triangles)
    packed = Dense(headers, ranges_of(mesh, clusters), data)
    return Encoded(packed, clusters.vertices, clusters.triangles, layers_of(mesh, spec))


def layers_of(mesh: Mesh, spec: Spec) -> dict[str, Layer]:
    """By channel, in stored order."""
    uvs, colors = list(mesh.uvs)[: len(spec.uv_steps)], list(mesh.colors)[: len(spec.color_steps)]
    custom = list(mesh.attributes.items())[: len(spec.attribute_steps)]
    return {
        **{f"uv{index}": Layer("uvs", name, 2) for index, name in enumerate(uvs)},
        **{f"color{index}": Layer("colors", name, 4) for index, name in enumerate(colors)},
        **{f"attribute{i}": Layer("attributes", name, values.shape[1]) for i, (name, values) in enumerate(custom)},
    }


def _codes(mesh: Mesh, clusters: Clustering, spec: Spec) -> tuple[Descriptor, Ints, Ints]:
    """The (components, stored vertices) codes with their descriptor, and the words of the joint table."""
    frame = [octahedral.nearest(mesh.normals, spec.normal_scale)]
    if spec.tangent_scale:
        assert mesh.tangents is not None
        normals = octahedral.decode(frame[0].T, spec.normal_scale)
        frame.append(tangent_angles.encode(mesh.tangents, normals, spec.tangent_scale))
    uvs = [attributes.encode_uvs(mesh, *each, spec.palettes) for each in zip(mesh.uvs, spec.uv_steps, strict=False)]
    colors = list(map(attributes.encode_colors, mesh.colors.values(), spec.color_steps))
    custom = list(map(attributes.encode_lattice, mesh.attributes.values(), spec.attribute_steps))
    positions = attributes.encode_lattice(mesh.positions, spec.position_step)
    spec = replace(
        spec,
        position_step=_widen(positions, spec.position_step),
        uv_steps=tuple(map(_widen, uvs, spec.uv_steps)),
        color_steps=tuple(_widen(codes, step, most=1) for codes, step in zip(colors, spec.color_steps, strict=True)),
        attribute_steps=tuple(map(_widen, custom, spec.attribute_steps)),
    )
    layers = [*uvs, *colors, *custom]
    codes = np.vstack([positions, *frame, *layers]).take(clusters.vertices, axis=1)
    if spec.tangent_scale:
        codes[5] = _unwrapped(codes[5], clusters.vertex_counts, 4 * spec.tangent_scale)
    influences, table = 0, np.empty(0, "<u2")
    if mesh.skin:
        skin = attributes.encode_skin(mesh.skin, spec.weight_scale)
        joints, weights = (each.take(clusters.vertices, axis=1) for each in skin)
        entries, table = _tabled(joints, weights, clusters.vertex_counts)
        influences, codes = len(joints), np.vstack([codes, entries, weights[1:]])
    targets = len(mesh.morphs.names) if mesh.morphs else 0
    descriptor = Descriptor(spec, tuple(map(len, layers)), influences, targets, len(table))
    return descriptor, codes, np.append(table, np.zeros(len(table) % 2, "<u2")).view("<u4")


def _widen(codes: Ints, step: float, most: float = MAX_STEP) -> float:
    """Double the step and halve the codes, in place, while they are all even: whole numbers need no step under 1."""
    used = int(np.bitwise_or.reduce(codes, axis=None))
    doublings = min((used & -used or 1).bit_length() - 1, math.floor(math.log2(most / step)))
    codes[:] = codes >> doublings
    return step * 2**doublings


def _unwrapped(codes: Ints, counts: Ints, turn: int) -> Ints:
    """Tangents go round. Where a cluster's lie either side of half a turn, they are counted on past it."""
    both = np.array([codes, np.where(codes < 0, codes + turn, codes)])
    plain, onward = Fields.fitting(both, counts).widths
    return np.where(np.repeat(onward < plain, counts), both[1], codes)


def _tabled(joints: Ints, weights: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """The joints as entries of a table in which each cluster's own are side by side, and that table."""
    clusters, used = runs.owners(counts), weights > 0
    keys, found = np.unique((clusters << 16 | joints)[used], return_inverse=True)
    entries = np.full(joints.shape, len(keys) - 1, np.int32)
    entries[used] = found
    # A joint without weight may be any, so it is the one that widens nothing.
    least = np.repeat(np.minimum.reduceat(entries, runs.starts(counts), axis=1), counts, axis=1)
    return np.where(used, entries, least), (keys & 0xFFFF).astype("<u2")


def _morphs(moves: Moves, at: int, cluster_words: Ints) -> tuple[Ints, int, Iterable[tuple[Ints, Ints]]]:
    """The directory and the records, which begin `at` that word; and the length and the offsets of their data."""
    records, record_counts, fields = moves.pack(len(cluster_words))
    directory = at + len(cluster_words) + 1 + MORPH_WORDS * np.append(0, np.cumsum(record_counts))
    records["data_offset"] = firsts = directory[-1] + cluster_words.sum() + runs.starts(fields.words)
    table = np.concatenate([directory.astype("<u4"), records.view("<u4")])
    return table, int(fields.words.sum()), fields.offsets(moves.codes, 32 * firsts)
