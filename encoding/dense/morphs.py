"""Morph targets, kept sparse: a record for each cluster that a target moves, and offsets for the vertices it moves."""

from dataclasses import dataclass

import numpy as np

from ...model.arrays import Ints, Records
from ...model.mesh import Morphs
from .. import runs
from ..topology.clustering import Clustering
from .attributes import decode_lattice, encode_lattice
from .fields import Fields
from .layout import LIMIT, MORPH
from .spec import Spec


@dataclass(frozen=True, eq=False)
class Moves:
    """The M pairs of a stored vertex and a target that moves it, sorted by cluster, target and vertex."""

    clusters: Ints  # (M,)
    targets: Ints  # (M,)
    vertices: Ints  # (M,) among the cluster's own
    codes: Ints  # (6, M) the offsets of the position and of the normal

    @classmethod
    def encode(cls, morphs: Morphs, clustering: Clustering, spec: Spec) -> "Moves":
        moved, codes = [], []
        for positions, normals in zip(morphs.positions, morphs.normals, strict=True):
            offsets = np.vstack(
                [encode_lattice(positions, spec.morph_step), encode_lattice(normals, spec.morph_normal_step)]
            )
            moved.append(np.flatnonzero(offsets.any(axis=0).take(clustering.vertices)))
            codes.append(offsets.take(clustering.vertices.take(moved[-1]), axis=1))
        counts, stored = clustering.vertex_counts, np.concatenate(moved)
        clusters = runs.owners(counts).take(stored)
        targets = np.repeat(np.arange(len(moved)), list(map(len, moved)))
        order = np.argsort(clusters, kind="stable")
        vertices = stored - runs.starts(counts).take(clusters)
        return cls(clusters[order], targets[order], vertices[order], np.hstack(codes).take(order, axis=1))

    def decode(self, vertex_counts: Ints, target_count: int, spec: Spec) -> Morphs:
        positions, normals = np.zeros((2, target_count, vertex_counts.sum(), 3), np.float32)
        moved = self.targets, runs.starts(vertex_counts).take(self.clusters) + self.vertices
        positions[moved] = decode_lattice(self.codes[:3], spec.morph_step)
        normals[moved] = decode_lattice(self.codes[3:], spec.morph_normal_step)
        return Morphs(tuple(f"morph{index}" for index in range(target_count)), positions, normals)

    def pack(self, cluster_count: int) -> tuple[Records, Ints, Fields]:
        """The records, but for their `data_offset`; how many each cluster has; and their fields."""
        _, firsts, counts = np.unique(self.clusters << 16 | self.targets, return_index=True, return_counts=True)
        fields = Fields.fitting(self.codes, counts)
        moved = np.zeros((len(counts), LIMIT), bool)
        moved[runs.owners(counts), self.vertices] = True
        records = np.zeros(len(counts), MORPH)
        records["target"], records["fields"] = self.targets[firsts], fields.pack()
        records["moved"] = np.packbits(moved, axis=1, bitorder="little").view("<u4")
        return records, np.bincount(self.clusters[firsts], minlength=cluster_count), fields

    @classmethod
    def unpack(cls, records: Records, record_counts: Ints, data: Ints) -> "Moves":
        owners, vertices = moved_vertices(records)
        codes = fields_of(records).read(data, 32 * records["data_offset"].astype(np.int64))
        clusters = runs.owners(record_counts)
        return cls(clusters.take(owners), records["target"].take(owners), vertices, codes)


def moved_vertices(records: Records) -> tuple[Ints, ...]:
    """The record and the vertex of each move."""
    return np.unpackbits(np.ascontiguousarray(records["moved"]).view(np.uint8), axis=1, bitorder="little").nonzero()


def fields_of(records: Records) -> Fields:
    return Fields.unpack(records["fields"], np.bincount(moved_vertices(records)[0], minlength=len(records)))
