"""How far a decoded mesh lies from its source, in the mesh's own space. Nothing here depends on where it stands."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..encoding.packed import Encoded, Packed
from ..encoding.topology.weld import distinct
from ..model.arrays import FLOAT32_EPSILON, Bools, Floats, Ints, angle_deg, dot
from ..model.mesh import Mesh

_BLOCK = 16384  # triangles at a time: the temporaries then stay in the cache


@dataclass(frozen=True, eq=False)
class PackedMesh:
    """A mesh and its packed form. Each array is by decoded vertex or triangle, and is computed when first needed."""

    source: Mesh
    encoded: Encoded[Packed]

    @property
    def packed(self) -> Packed:
        return self.encoded.packed

    @cached_property
    def decoded(self) -> Mesh:
        return self.packed.decode()

    def original(self, values: NDArray[Any]) -> NDArray[Any]:
        """One of the source's per-vertex arrays, in the order of the decoded vertices."""
        return values.take(self.encoded.source_vertices, axis=0)

    @cached_property
    def positions(self) -> Floats:
        """(V, 3) the source's."""
        return self.original(self.source.positions)

    @cached_property
    def displacement(self) -> Floats:
        """(V, 3) decoded minus source."""
        return self.decoded.positions - self.positions

    @cached_property
    def uv_displacement(self) -> Floats | None:
        return self.decoded.uv - self.original(self.source.uv) if self.source.uvs else None

    @cached_property
    def normal_deg(self) -> Floats:
        return angle_deg(self.decoded.normals, self.original(self.source.normals))

    @cached_property
    def tangent_deg(self) -> Floats | None:
        if self.decoded.tangents is None or self.source.tangents is None:
            return None
        return angle_deg(self.decoded.tangents[:, :3], self.original(self.source.tangents)[:, :3])

    @cached_property
    def pieces(self) -> Ints:
        """(V,) each vertex's slot or cluster."""
        counts = self.packed.piece_vertices
        return np.repeat(np.arange(len(counts), dtype=np.int32), counts)

    @cached_property
    def duplicates(self) -> int:
        vertices = self.encoded.source_vertices
        return len(vertices) - int(np.count_nonzero(np.bincount(vertices)))

    @cached_property
    def grids(self) -> Ints:
        """(V,) equal for vertices that are rounded alike."""
        return self.packed.piece_grids.astype(np.int32)[self.pieces]

    @cached_property
    def places(self) -> tuple[Ints, Ints]:
        """One vertex for each source position on each grid, and (V,) which of those each vertex is."""
        return distinct([self.positions, self.grids[:, None]])

    @cached_property
    def damaged(self) -> tuple[Ints, Ints, int]:
        """The triangles that collapsed, those that flipped, and how many had no area to begin with."""
        triangles = self.decoded.triangles
        before, after = np.ascontiguousarray(self.positions.T), np.ascontiguousarray(self.decoded.positions.T)
        rounding = FLOAT32_EPSILON * float(np.abs(before).max())
        had_area, has_area, turned = np.empty((3, len(triangles)), bool)
        for start in range(0, len(triangles), _BLOCK):
            block = slice(start, start + _BLOCK)
            corners = np.ascontiguousarray(triangles[block].T, np.intp)
            facing, had_area[block] = _facings(before, corners, rounding)
            new_facing, has_area[block] = _facings(after, corners, rounding)
            turned[block] = dot(facing.T, new_facing.T) < 0
        collapsed, flipped = had_area & ~has_area, had_area & has_area & turned
        return np.flatnonzero(collapsed), np.flatnonzero(flipped), int(np.count_nonzero(~had_area))


def _facings(columns: Floats, corners: Ints, rounding: float) -> tuple[Floats, Bools]:
    """(3, T) cross products, and whether each triangle is any higher than float32 `rounding`."""
    a, b, c = (columns.take(corner, axis=1).astype(np.float64) for corner in corners)
    u, v = b - a, c - a
    facing = np.array([u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]])
    edge_squared = np.maximum(dot(u.T, u.T), dot(v.T, v.T))
    return facing, dot(facing.T, facing.T) > rounding**2 * edge_squared
