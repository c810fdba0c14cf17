"""Bytes and worst errors beside gltfpack's. Both get the same vertices, with one UV map, as they stand in the world."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..encoding.formats import encode_alone
from ..encoding.options import PackOptions
from ..model.arrays import Floats, Ints, angle_deg, length, transformed
from ..model.job import run
from ..model.mesh import Mesh
from ..model.units import BYTES, DEGREES, LENGTH, figure
from ..scene.read.stage import read_stage
from . import gltfpack
from .measuring import Inputs, Row

_TEXELS = 2048

Decoded = tuple[Ints, Floats, Floats, Floats]  # as from `gltfpack.decoded`


def rows(inputs: Inputs) -> Iterator[Row]:
    for name, scene in inputs.scenes():
        parts = {part.mesh: part for part in run(read_stage(scene)).parts}
        meshes = [
            replace(mesh, positions=transformed(part.matrices[0], mesh.positions).astype(np.float32), skin=None)
            for mesh, part in parts.items()
        ]
        encoded = [encode_alone(mesh, PackOptions()) for mesh in meshes]
        size, peer_size = (
            sum(each.packed.sizes.total for each in encoded),
            gltfpack.geometry_bytes(meshes, inputs.folder),
        )
        ours, theirs = (
            _worst(meshes, _decoded(meshes, encoded)),
            _worst(meshes, gltfpack.decoded(meshes, inputs.folder)),
        )
        shown = {"Position": LENGTH.show, "Normal": DEGREES.show, f"UV, texels of {_TEXELS}": figure}
        yield {
            "Mesh": name,
            "`vertex20`": BYTES.show(size),
            "gltfpack": BYTES.show(peer_size),
            "Ratio": f"{size / peer_size:.3f}",
            **{key: f"{show(a)} / {show(b)}" for (key, show), a, b in zip(shown.items(), ours, theirs, strict=True)},
        }


def _decoded(meshes: Sequence[Mesh], encoded: Sequence[Any]) -> Iterator[Decoded]:
    first = 0
    for mesh, each in zip(meshes, encoded, strict=True):
        decoded = each.packed.decode()
        yield first + each.source_vertices, decoded.positions, decoded.normals, decoded.uv
        first += len(mesh.positions)


def _worst(meshes: Sequence[Mesh], decoded: Iterable[Decoded]) -> tuple[float, float, float]:
    numbers, *after = map(np.concatenate, zip(*decoded, strict=True))
    before = [np.concatenate([getattr(m, name) for m in meshes])[numbers] for name in ("positions", "normals", "uv")]
    return (
        length(after[0] - before[0]).max(),
        angle_deg(after[1], before[1]).max(),
        _TEXELS * length(after[2] - before[2]).max(),
    )
