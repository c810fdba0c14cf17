"""Morph targets. A format that has no room for them holds the current shape, and their offsets lie beside it."""

from dataclasses import replace
from typing import Any

import numpy as np

from ....encoding.codecs import morph_offsets
from ....encoding.parts import PackedPart
from ....model.mesh import Mesh, Morphs
from .. import layout
from ..formats import STORAGES
from ..layout import Vpack
from ..sections import Sections, Span
from ..storage import require, rising


def write(sections: Sections, level: PackedPart) -> Span:
    weights, inside = level.part.weights, level.part.mesh.morphs
    rows: list[tuple[Any, ...]] = []
    for name in inside.names if inside else ():
        rows.append((sections.name(name), weights.get(name, 0), 0, 0, sections.nothing("morph_offsets")))
    if beside := level.side_morphs:
        for name, (step, offsets) in zip(beside.source.names, beside.stored, strict=True):
            weight = weights.get(name, 0)
            rows.append((sections.name(name), weight, weight, step, sections.array("morph_offsets", offsets)))
    return sections.rows("morph_targets", rows)


def check(content: Vpack) -> None:
    """The meshes themselves have been checked."""
    meshes, counts = content["meshes"], content["morph_targets"]["morph_offsets"]["count"]
    owners = np.repeat(np.repeat(np.arange(len(meshes)), meshes["morph_targets"]["count"]), counts)
    vertices = content["morph_offsets"]["vertex"]
    beside = np.array([storage.morph_count is None for storage in STORAGES])[meshes["format"]]
    in_range = vertices < np.where(beside, meshes["vertex_count"], 0)[owners]
    require(in_range.all() and rising(vertices, counts), "a morph target's vertices are out of range or order")


def read(content: Vpack, record: Any, mesh: Mesh) -> Morphs | None:
    """Of the mesh that `record` has been decoded to."""
    targets = content.of(record, "morph_targets")
    names = tuple(map(content.name, targets))
    if mesh.morphs or not names:
        return mesh.morphs and replace(mesh.morphs, names=names)
    offsets = [morph_offsets.decode(t["step"], content.of(t, "morph_offsets"), len(mesh.positions)) for t in targets]
    moves, turns = np.stack(offsets, axis=1)
    layout.require_finite(f'the mesh "{content.name(record)}"', moves)
    return Morphs(names, moves, turns)
