"""A mesh beside its packed form, and a part that is drawn from one."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.arrays import FLOAT32_EPSILON, Bools, Floats, Ints, bounds, dot, length
from ..model.asset import Part
from ..model.columns import cross
from ..model.mesh import Mesh, Weights
from .format import Format
from .packed import Encoded, Packed, Sizes
from .side_morphs import SideMorphs, side_morphs
from .topology.weld import distinct

_BLOCK = 16384  # triangles at a time: the temporaries then stay in the cache
_REACH, _NOISE = 8, 1e-5  # in largest errors, and of coordinates: both more than the search for contacts allows


@dataclass(frozen=True, eq=False)
class PackedMesh:
    """A mesh and its packed form. Each array is by decoded vertex or triangle, and is computed when first needed."""

    source: Mesh
    encoded: Encoded[Packed]
    _side_morphs: dict[bytes, SideMorphs] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, mesh: Mesh, encoded: Encoded[Packed]) -> "PackedMesh":
        """What a transform has done to the mesh counts as an error, just as what its format does."""
        return cls(mesh.compared_with, encoded)

    @property
    def packed(self) -> Packed:
        return self.encoded.packed

    @cached_property
    def decoded(self) -> Mesh:
        """With its morph targets under the source's names, which a format need not store."""
        mesh, named = self.packed.decode(), self.source.morphs
        return replace(mesh, morphs=replace(mesh.morphs, names=named.names)) if mesh.morphs and named else mesh

    def side_morphs(self, morphed: Mesh) -> SideMorphs:
        if morphed.digest not in self._side_morphs:
            self._side_morphs[morphed.digest] = side_morphs(self.source, self.encoded, self.decoded, morphed)
        return self._side_morphs[morphed.digest]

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
    def largest_displacement(self) -> float:
        return float(length(self.displacement).max())

    @cached_property
    def decoded_corners(self) -> Ints:
        """(T, 3) the decoded vertex at each corner of each source triangle."""
        corners = np.empty_like(self.source.triangles)
        corners[self.encoded.source_triangles] = self.decoded.triangles
        # A format may begin a triangle at another corner, and may merge vertices that differ in what it leaves out.
        doubtful = np.flatnonzero(self.encoded.source_vertices.take(corners[:, 0]) != self.source.triangles[:, 0])
        wanted = self.source.positions.take(self.source.triangles[doubtful], axis=0)
        for _ in range(2):
            turned = (self.positions.take(corners[doubtful], axis=0) != wanted).any(axis=(1, 2))
            doubtful, wanted = doubtful[turned], wanted[turned]
            corners[doubtful] = np.roll(corners[doubtful], 1, axis=1)
        return corners

    def layers(self, kind: str) -> Iterator[tuple[str, Floats, Floats]]:
        """The name, the source's values and the decoded ones, of each layer of this `Layer.kind` that it holds."""
        decoded = {**self.decoded.uvs, **self.decoded.colors, **self.decoded.attributes}
        for channel, layer in self.encoded.layers.items():
            if layer.kind == kind and layer.components:
                yield layer.name, self.original(layer.values(self.source)), decoded[channel][:, : layer.components]

    @cached_property
    def uv_channel(self) -> str:
        """The one that holds the source's `uv`, or else the first."""
        wanted = [("uvs", name) for name in self.source.ranked_uv_maps[:1]]
        return next((channel for channel, layer in self.encoded.layers.items() if layer[:2] in wanted), "uv0")

    @cached_property
    def materials(self) -> Ints:
        """(V,) the material slot of each vertex's triangles."""
        materials = np.empty(len(self.positions), np.int32)
        materials[self.decoded.triangles] = self.decoded.materials[:, None]
        return materials

    @property
    def material_slots(self) -> list[int]:
        return self.source.material_slots

    @cached_property
    def source_sizes(self) -> Sizes:
        """The baseline: what is packed, as float32 with 32-bit indices, and 16 bytes for each four influences."""
        source, held = self.source, self.decoded
        layers = (*held.uvs.values(), *held.colors.values(), *held.attributes.values())
        floats = 6 + 4 * (held.tangents is not None) + sum(values.shape[1] for values in layers)
        vertices, morphs = len(source.positions), 0
        if held.morphs and source.morphs:  # each with an index for the vertices that it moves, where that is smaller
            moved = np.concatenate([source.morphs.positions, source.morphs.normals]).any(axis=2).sum(axis=1)
            morphs = int(np.minimum(16 * moved, 12 * vertices).sum())
        groups = -(-held.skin.joints.shape[1] // 4) if held.skin else 0
        return Sizes(4 * floats * vertices + morphs, 4 * source.triangles.size, 16 * groups * vertices)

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


@dataclass(frozen=True)
class Fitted:
    """What a fit chose for one attribute of one mesh. Field names are the JSON keys."""

    mesh: str
    level: int
    attribute: str
    encoding: str  # in words
    held_by: str | None  # the check that the next smaller encoding fails; None if there is no smaller one


@dataclass(frozen=True, eq=False)
class PackedPart:
    part: Part
    mesh: PackedMesh
    format: Format[Any]
    spec: Hashable
    stored: Mesh  # the first mesh of equal content, where those are stored once; otherwise its own
    lower: tuple["PackedPart", ...] = ()  # `part.lower`, packed
    fitted: tuple[Fitted, ...] = ()

    @property
    def levels(self) -> tuple["PackedPart", ...]:
        return (self, *self.lower)

    @cached_property
    def storage(self) -> tuple[Mesh, PackedMesh]:
        """Equal for parts that an engine would draw from the same buffers."""
        return self.stored, self.mesh

    @cached_property
    def digests(self) -> tuple[bytes, ...]:
        """Of the mesh of each level."""
        return tuple(level.part.mesh.digest for level in self.levels)

    @cached_property
    def reach_m(self) -> Floats:
        """(2, 3) a box in the world around all instances, levels and growths, with room for what packing damages."""
        points = np.concatenate([level.part.mesh.positions for level in self.levels])
        low, high = bounds(points)
        matrices = np.concatenate([self.part.matrices, *(own.matrices for own in self.part.growths)])[:, :3]
        margin = _REACH * max(level.mesh.largest_displacement for level in self.levels)
        centres = matrices[..., :3] @ ((low + high) / 2) + matrices[..., 3]
        halves = np.abs(matrices[..., :3]) @ ((high - low) / 2 + margin)
        halves += _NOISE * (np.abs(matrices[..., 3]).max() + self.part.most_stretch * np.abs(points).max())
        return np.array([(centres - halves).min(axis=0), (centres + halves).max(axis=0)])

    @property
    def morph_names(self) -> tuple[str, ...]:
        """Of the shape keys that a file holds as morph targets, in the mesh or beside it."""
        morphs = (self.part.morphed or self.part.mesh).morphs
        return morphs.names if morphs else ()

    def posed(self, palette: Floats | None, weights: Weights) -> Floats:
        """(V, 3) where an engine puts the decoded vertices."""
        if not (beside := self.side_morphs):
            return self.mesh.decoded.posed(palette, weights)
        further = {name: weight - self.part.weights.get(name, 0) for name, weight in weights.items()}
        return replace(self.mesh.decoded, morphs=beside.decoded).posed(palette, further)

    @property
    def side_morphs(self) -> SideMorphs | None:
        """What a .vpack holds beside a mesh whose format has no room for its shape keys."""
        morphed = self.part.morphed
        return self.mesh.side_morphs(morphed) if morphed and morphed.morphs and not self.part.mesh.morphs else None


def _facings(columns: Floats, corners: Ints, rounding: float) -> tuple[Floats, Bools]:
    """(3, T) cross products, and whether each triangle is any higher than float32 `rounding`."""
    a, b, c = (columns.take(corner, axis=1).astype(np.float64) for corner in corners)
    u, v = b - a, c - a
    facing = cross(u, v)
    edge_squared = np.maximum(dot(u.T, u.T), dot(v.T, v.T))
    return facing, dot(facing.T, facing.T) > rounding**2 * edge_squared
