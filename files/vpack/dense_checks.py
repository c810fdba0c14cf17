"""Checking a dense mesh's headers and data. sdk/vpack/dense_checks.h accepts exactly the same.

Nothing is read before its place has been held against the length of the data.
"""

import numpy as np

from ...encoding import runs
from ...encoding.dense import layout, morphs, triangles
from ...encoding.dense.fields import MAX_WIDTH
from ...encoding.dense.layout import MAX_STEP, MIN_STEP, MORPH_WORDS
from ...encoding.dense.packed import Dense
from .storage import require

_UNCOVERED = "clusters do not cover their data"


def check(packed: Dense, joint_count: int) -> None:
    """`joint_count` is that of the mesh's skeleton, or 0 without one."""
    _check_descriptor(packed, joint_count)
    _check_extents(packed)
    _check_triangles(packed)
    _check_vertices(packed)


def _check_descriptor(packed: Dense, joint_count: int) -> None:
    require(len(packed.headers) and len(packed.data) >= layout.DESCRIPTOR_WORDS, "a dense mesh is empty")
    stored = packed.data[: layout.DESCRIPTOR_WORDS].view(layout.DESCRIPTOR)[0]
    uvs, colors, attributes, influences = counts = np.array(stored.item()[:4])
    limits = layout.MAX_UV_MAPS, layout.MAX_COLORS, layout.MAX_ATTRIBUTES, layout.MAX_INFLUENCES
    require(counts <= limits, "a dense mesh has too many attributes")
    words = layout.DESCRIPTOR_WORDS + layout.LAYER_WORDS * counts[:3].sum() + (int(stored["joint_entries"]) + 1) // 2
    directory = len(packed.headers) + 1 if stored["morph_targets"] else 0
    require(words + directory <= len(packed.data), "a dense mesh's tables reach past its data")

    descriptor, spec = packed.descriptor, packed.descriptor.spec
    steps = spec.position_step, spec.morph_step, spec.morph_normal_step, *spec.layer_steps
    in_range = all(MIN_STEP <= step <= MAX_STEP for step in steps) and max(spec.color_steps, default=0) <= 1
    require(in_range and spec.normal_scale and spec.weight_scale, "a step is out of range")
    allowed = [(2,)] * uvs + [(3, 4)] * colors + [(1, 2, 3, 4)] * attributes
    usual = all(count in choices for count, choices in zip(descriptor.layer_components, allowed, strict=True))
    require(usual and descriptor.components == stored["components"], "a dense mesh miscounts its components")
    skinned = bool(influences), bool(joint_count), bool(descriptor.joint_entries)
    require(len(set(skinned)) == 1, "a mesh's weights do not match its vertices")
    require(packed.joint_table.astype(np.int64) < joint_count, "a joint is out of range")


def _check_extents(packed: Dense) -> None:
    """The tables, each cluster's data and each morph's lie end to end."""
    descriptor, places, directory, size = packed.descriptor, packed.places, packed.morph_directory, len(packed.data)
    if descriptor.morph_targets:
        lengths = np.diff(directory)
        begins = directory[0] == descriptor.morphs_at + len(directory) and directory[-1] <= size
        require(begins & (lengths >= 0) & (lengths % MORPH_WORDS == 0), "a dense mesh's morphs are misplaced")
    fields_end = places.references_bit // 32
    require(fields_end <= np.append(places.fields_at[1:], size), _UNCOVERED)
    require(packed.fields.widths <= MAX_WIDTH, "a field is too wide")
    ends = places.ends(packed.fields)
    require(places.fields_at == np.append(directory[-1], ends[:-1]), _UNCOVERED)

    records = packed.morph_records
    clusters = runs.owners(np.diff(directory) // MORPH_WORDS)
    ascending = (np.diff(clusters << 32 | records["target"]) > 0).all()
    require(ascending & (records["target"] < descriptor.morph_targets), "a morph target is out of range")
    owners, vertices = morphs.moved_vertices(records)
    require(vertices < packed.counts.vertices[clusters[owners]], "an index is out of range")
    fields = morphs.fields_of(records)
    require(fields.widths <= MAX_WIDTH, "a field is too wide")
    require(records["data_offset"] == ends[-1] + runs.starts(fields.words), _UNCOVERED)
    require(ends[-1] + fields.words.sum() + layout.GUARD_WORDS == size, _UNCOVERED)


def _check_triangles(packed: Dense) -> None:
    counts, strips = packed.counts, packed.read_strips()
    require(strips.starts[triangles.group_starts(counts.triangles)], "a strip has no start")
    require(strips.reference_counts == counts.references, "a cluster miscounts its references")
    require(strips.new_counts <= counts.vertices, "an index is out of range")
    require(strips.references < np.repeat(counts.vertices, counts.references), "an index is out of range")


def _check_vertices(packed: Dense) -> None:
    descriptor, codes, cones = packed.descriptor, packed.read_codes(), packed.headers["cone"]
    require(cones[:, :3].any(axis=1) & (cones[:, 3] >= 0), "a cone has no direction")
    require(np.abs(codes["normal"]) <= descriptor.spec.normal_scale, "a normal is out of range")
    if scale := descriptor.spec.tangent_scale:
        turns, signs = codes["tangent"]
        require((turns >= -2 * scale) & (turns <= 4 * scale) & (signs >> 1 == 0), "a tangent is out of range")
    if descriptor.influences:
        require((codes["joints"] >= 0) & (codes["joints"] < descriptor.joint_entries), "a joint is out of range")
        require(codes["weights"] >= 0, "a weight is out of range")
