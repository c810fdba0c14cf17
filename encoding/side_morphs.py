"""Morph targets for a format that has no room for them. Its mesh stays as it is, in the keys' current shape."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..model.arrays import Ints, Records, length
from ..model.mesh import Mesh, Morphs
from .codecs import morph_offsets
from .packed import Encoded, Packed


@dataclass(frozen=True, eq=False)
class SideMorphs:
    source: Morphs  # by decoded vertex
    parted: float  # how far the keys would part corners that the format holds as one vertex, in the mesh's units

    @cached_property
    def stored(self) -> list[tuple[float, Records]]:
        """The step and the offsets of each."""
        return list(map(morph_offsets.encode, self.source.positions, self.source.normals))

    @cached_property
    def decoded(self) -> Morphs:
        offsets = [morph_offsets.decode(*target, self.source.positions.shape[1]) for target in self.stored]
        return Morphs(self.source.names, *np.stack(offsets, axis=1))


def side_morphs(source: Mesh, encoded: Encoded[Packed], decoded: Mesh, morphed: Mesh) -> SideMorphs:
    """`source` is what was packed, and `morphed` the same Blender mesh with its keys as morph targets."""
    assert morphed.morphs
    chosen, parted = _matched(decoded, _same_corners(source, morphed)[encoded.source_triangles], morphed.morphs)
    return SideMorphs(morphed.morphs.take(chosen), parted)


def parts_corners(source: Mesh, morphed: Mesh) -> bool:
    """Whether a shape key parts corners that are one vertex of `source`."""
    return bool(morphed.morphs and _matched(source, _same_corners(source, morphed), morphed.morphs)[1])


def _matched(mesh: Mesh, wanted: Ints, morphs: Morphs) -> tuple[Ints, float]:
    """For each vertex, one of the morphed vertices `wanted` at its corners; and how far the others part from that."""
    corners, wanted, chosen = mesh.triangles.ravel(), wanted.ravel(), np.zeros(len(mesh.positions), np.intp)
    chosen[corners] = wanted
    others = chosen[corners] != wanted
    gaps = morphs.positions[:, chosen[corners[others]]] - morphs.positions[:, wanted[others]]
    return chosen, float(length(gaps).max(initial=0))


def _same_corners(source: Mesh, morphed: Mesh) -> Ints:
    """(T, 3) the vertex of `morphed` at each corner of `source`.

    Blender cuts a face into triangles by its shape, so the two may differ; but a face's triangles have the same numbers
    in both. So a corner is matched with that of the same Blender vertex in the triangle of the nearest number.
    """
    ours, theirs = (_corner_keys(mesh) for mesh in (source, morphed))
    order = np.argsort(theirs)
    after = np.searchsorted(theirs[order], ours)
    below, above = order.take(after - 1, mode="clip"), order.take(after, mode="clip")
    nearest = np.where(np.abs(theirs[below] - ours) < np.abs(theirs[above] - ours), below, above)
    return morphed.triangles.ravel()[nearest].reshape(-1, 3)


def _corner_keys(mesh: Mesh) -> Ints:
    vertices = mesh.triangles if mesh.corner_vertices is None else mesh.corner_vertices
    return (vertices.astype(np.int64) << 32 | np.arange(len(vertices))[:, None]).ravel()
