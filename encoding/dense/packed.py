"""A dense mesh as an engine holds it, and its decoding."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...model.animation.skin import Skin
from ...model.arrays import Floats, Ints, Records
from ...model.mesh import Mesh
from .. import bitstream, runs
from ..codecs import octahedral, tangent_angles
from ..packed import ClusterFigures, Sizes
from . import attributes, culling, morphs, triangles
from .fields import Fields
from .layout import GUARD_WORDS, LIMIT, MORPH, MORPH_WORDS, Counts, Descriptor
from .triangles import REFERENCE_BITS, Strips


@dataclass(frozen=True, eq=False)
class Places:
    """Where the parts of each cluster's data lie. Arrays are (C,) int64."""

    fields_at: Ints  # the word of the fields of all components but the position's
    counts: Counts
    components: int

    @property
    def flags_at(self) -> Ints:
        return self.fields_at + self.components - 3

    @property
    def flag_words(self) -> Ints:
        """The number of each word of flags."""
        return runs.spread(self.flags_at, 3 * triangles.groups(self.counts.triangles))

    @property
    def field_words(self) -> Ints:
        """(C, components - 3)"""
        return self.fields_at[:, None] + np.arange(self.components - 3)

    @property
    def references_bit(self) -> Ints:
        return 32 * (self.flags_at + 3 * triangles.groups(self.counts.triangles))

    @property
    def reference_bits(self) -> Ints:
        """The bit at which each reference begins."""
        return runs.spread(self.references_bit, self.counts.references, REFERENCE_BITS)

    @property
    def offsets_bit(self) -> Ints:
        return self.references_bit + REFERENCE_BITS * self.counts.references

    def ends(self, fields: Fields) -> Ints:
        """The word that follows each cluster's data."""
        return self.offsets_bit + fields.bits.sum(axis=0) + 31 >> 5


@dataclass(frozen=True, eq=False)
class Dense:
    headers: Records  # layout.HEADER
    ranges: Records  # the cluster format's RANGE
    data: Ints  # little-endian uint32

    @cached_property
    def descriptor(self) -> Descriptor:
        return Descriptor.unpack(self.data)

    @cached_property
    def counts(self) -> Counts:
        return Counts.unpack(self.headers)

    @cached_property
    def places(self) -> Places:
        return Places(self.headers["data_offset"].astype(np.int64), self.counts, self.descriptor.components)

    @cached_property
    def fields(self) -> Fields:
        words = np.hstack([self.headers["position"], self.data.take(self.places.field_words)])
        return Fields.unpack(words, self.counts.vertices)

    @property
    def joint_table(self) -> Ints:
        return self.data[self.descriptor.joints_at :].view("<u2")[: self.descriptor.joint_entries]

    @property
    def morph_directory(self) -> Ints:
        """(C + 1,) the word at which each cluster's morph records begin, then the end of the last."""
        if not self.descriptor.morph_targets:
            return np.full(len(self.headers) + 1, self.descriptor.morphs_at, np.int64)
        return self.data[self.descriptor.morphs_at :][: len(self.headers) + 1].astype(np.int64)

    @property
    def morph_records(self) -> Records:
        first, end = self.morph_directory[[0, -1]]
        return self.data[first:end].view(MORPH)

    @property
    def boxes(self) -> Floats:
        """(C, 2, 3) float32, the least and the greatest corner in the mesh's own space."""
        codes = culling.boxes(self.fields, self.counts.reach)
        return codes.astype(np.float32) * np.float32(self.descriptor.spec.position_step)

    @property
    def attribute_bytes(self) -> dict[str, int]:
        """Sums to `sizes.total`. The headers include the ranges, the descriptor and each cluster's fields."""
        descriptor, places = self.descriptor, self.places
        bits = {"triangles": int((places.offsets_bit - 32 * places.flags_at).sum())}
        for name, components in descriptor.attributes.items():
            kind = "skin" if name in ("joints", "weights") else name.rstrip("0123456789")
            bits[kind] = bits.get(kind, 0) + int(self.fields.bits[components].sum())
        content = {kind: count // 8 for kind, count in bits.items()}
        if descriptor.influences:
            content["skin"] += self.joint_table.nbytes
        if descriptor.morph_targets:
            first, end = int(places.fields_at[0]), int(places.ends(self.fields)[-1])
            content["morphs"] = 4 * (first - descriptor.morphs_at + len(self.data) - GUARD_WORDS - end)
        tables = 4 * (descriptor.joints_at + places.field_words.size)
        padding = self.data.nbytes - tables - sum(content.values())
        return {**content, "padding": padding, "headers": self.headers.nbytes + self.ranges.nbytes + tables}

    @property
    def sizes(self) -> Sizes:
        """Padding and morph targets count towards the vertices."""
        parts = self.attribute_bytes
        others = parts["triangles"], parts.get("skin", 0), parts["headers"]
        return Sizes(sum(parts.values()) - sum(others), *others)

    @property
    def piece_vertices(self) -> Ints:
        return self.counts.vertices

    @property
    def piece_triangles(self) -> Ints:
        return self.counts.triangles

    @property
    def piece_grids(self) -> Ints:
        return np.zeros(len(self.headers), np.int32)

    @property
    def clusters(self) -> ClusterFigures:
        return ClusterFigures(self.fields.widths[:3].T, self.counts.triangles / LIMIT, self.counts.vertices / LIMIT)

    def vertex_bytes(self, vertex: int) -> dict[str, bytes]:
        """An attribute's offsets, put side by side to begin a byte. One that its cluster holds constant has none."""
        cluster = int(np.searchsorted(np.cumsum(self.piece_vertices), vertex, side="right"))
        widths, bits = self.fields.widths[:, cluster].astype(np.int64), self.fields.bits[:, cluster]
        local = vertex - self.piece_vertices[:cluster].sum()
        at = self.places.offsets_bit[cluster] + runs.starts(bits) + local * widths
        offsets, stored = bitstream.read(self.data, at, widths).tolist(), {}
        for name, components in self.descriptor.attributes.items():
            shifts = runs.starts(widths[components]).tolist()
            joined = sum(offsets[component] << shift for component, shift in zip(components, shifts, strict=True))
            stored[name] = joined.to_bytes((int(widths[components].sum()) + 7) // 8, "little")
        return stored

    def read_strips(self) -> Strips:
        references = bitstream.read(self.data, self.places.reference_bits, REFERENCE_BITS)
        return Strips.unpack(self.data.take(self.places.flag_words).reshape(-1, 3), references, self.counts.triangles)

    def read_codes(self) -> dict[str, Ints]:
        """By attribute. The first weight, which is not stored, is what the others leave."""
        descriptor, stored = self.descriptor, self.fields.read(self.data, self.places.offsets_bit)
        codes = {name: stored[each.start : each.stop] for name, each in descriptor.attributes.items()}
        if descriptor.influences:
            others = codes.get("weights", stored[:0])
            codes["weights"] = np.vstack([descriptor.spec.weight_scale - others.sum(axis=0, dtype=np.int64), others])
        return codes

    def decode(self) -> Mesh:
        spec, counts, codes = self.descriptor.spec, self.counts, self.read_codes()

        def layers(kind: str, steps: tuple[float, ...]) -> dict[str, Floats]:
            decode = attributes.decode_colors if kind == "color" else attributes.decode_lattice
            return {f"{kind}{index}": decode(codes[f"{kind}{index}"], step) for index, step in enumerate(steps)}

        normals = octahedral.decode(codes["normal"].T, spec.normal_scale)
        first_vertices = np.repeat(runs.starts(counts.vertices).astype(np.int32), counts.triangles)
        materials = np.repeat(self.ranges["material"].astype(np.int32), self.ranges["cluster_count"].astype(np.int64))
        targets = self.descriptor.morph_targets
        return Mesh(
            name="",
            positions=attributes.decode_lattice(codes["position"], spec.position_step),
            normals=normals,
            tangents=tangent_angles.decode(codes["tangent"], normals, spec.tangent_scale)
            if spec.tangent_scale
            else None,
            triangles=self.read_strips().decode() + first_vertices[:, None],
            materials=np.repeat(materials, counts.triangles),
            uvs=layers("uv", spec.uv_steps),
            colors=layers("color", spec.color_steps),
            attributes=layers("attribute", spec.attribute_steps),
            skin=self._skin(codes) if self.descriptor.influences else None,
            morphs=self._moves().decode(counts.vertices, targets, spec) if targets else None,
        )

    def _skin(self, codes: dict[str, Ints]) -> Skin:
        joints = self.joint_table.take(codes["joints"])
        return attributes.decode_skin(joints, codes["weights"], self.descriptor.spec.weight_scale)

    def _moves(self) -> morphs.Moves:
        return morphs.Moves.unpack(self.morph_records, np.diff(self.morph_directory) // MORPH_WORDS, self.data)
