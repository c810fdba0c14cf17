"""All that the GPU holds for one mesh. Whatever only some modes need is uploaded when one first asks."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ..encoding.cluster.format import Clusters
from ..encoding.dense.packed import Dense
from ..encoding.flex.packed import Flex
from ..encoding.indexed.buffers import Indexed
from ..encoding.parts import PackedMesh
from ..model.arrays import Floats, length
from ..model.mesh import Weights
from ..refit import bvh
from . import tables
from .clusters import ClusterGeometry
from .flex import FlexGeometry
from .geometry import OUT, PRESKIN, Geometry, Posing, dispatch
from .indexed import IndexedGeometry
from .programs import Program, bind

# By the kind of packed mesh. Any format with ordinary vertex buffers is drawn from its layout alone.
GEOMETRIES: dict[type, Callable[[Any], Geometry]] = {
    Indexed: IndexedGeometry,
    Clusters: ClusterGeometry,
    Dense: ClusterGeometry,
    Flex: FlexGeometry,
}
_LEAF_TRIANGLES = 4


class Resident:
    def __init__(self, mesh: PackedMesh) -> None:
        self._mesh = mesh
        self._count = len(mesh.encoded.source_vertices)
        self._posed: dict[str, tuple[Any, Floats | None, Weights | None]] = {}
        self._values: tuple[Floats, Any] | None = None
        self.geometry = next(made(mesh.packed) for kind, made in GEOMETRIES.items() if isinstance(mesh.packed, kind))

    def vertices(
        self, palette: Floats | None, weights: Weights | None = None, role: str = "drawn", preskin_bytes: int = 48
    ) -> Any:
        """The table of decoded vertices in this pose. Each `role` has one, which all instances take turns with."""
        table, is_current = self._table(f"{role} {preskin_bytes}", palette, weights)
        if not is_current:
            morphs = self._mesh.decoded.morphs if weights else None
            offsets = morphs.mixed(weights) if morphs and weights else None
            self.geometry.preskin(Posing(palette, offsets, preskin_bytes, self.other_uvs), table)
        return table

    def source(self, palette: Floats | None, weights: Weights | None = None) -> Any:
        """The table of the source's vertices in this pose, in the order of the decoded ones."""
        if palette is None and not weights:
            return self._source
        table, is_current = self._table("source", palette, weights)
        if not is_current:
            morphs = self._mesh.source.morphs
            offsets = morphs.take(self._mesh.encoded.source_vertices).mixed(weights) if morphs and weights else None
            posing = Posing(palette, offsets)
            groups, influences = self._influences if posing.skinned else (0, self._source)
            program = Program(
                compute=(*PRESKIN, "preskin_source.comp"),
                defines=posing.defines,
                constants=(("u_count", "INT"), ("u_groups", "INT")),
                floats=(*Posing.TABLES, "u_source", "u_influences"),
                images=OUT,
            )
            inputs = {"u_source": self._source, "u_influences": influences, **posing.inputs}
            dispatch(bind(program, u_count=self._count, u_groups=groups, u_out=table, **inputs), -(-self._count // 64))
        return table

    def values(self, values: Floats) -> Any:
        """(V,) as a table of four to a texel. The last one is kept."""
        if not self._values or self._values[0] is not values:
            self._values = values, tables.floats(np.pad(values, (0, -len(values) % 4)))
        return self._values[1]

    @cached_property
    def other_uvs(self) -> Floats | None:
        """(V, 2) the decoded UV map that its textures sample, unless that is the first."""
        channel = self._mesh.uv_channel
        return None if channel == "uv0" else self._mesh.decoded.uvs[channel]

    @cached_property
    def tree(self) -> bvh.Tree:
        """Over the decoded triangles in bind pose. Every pose is fitted to this one tree."""
        decoded = self._mesh.decoded
        return bvh.build(*bvh.triangle_boxes(decoded.positions, decoded.triangles), _LEAF_TRIANGLES)

    @cached_property
    def largest_error(self) -> float:
        return float(length(self._mesh.displacement).max())

    @cached_property
    def errors(self) -> Any:
        """A texel a vertex: its displacement, and its piece."""
        return tables.floats(np.column_stack([self._mesh.displacement, self._mesh.pieces]))

    def _table(self, role: str, palette: Floats | None, weights: Weights | None) -> tuple[Any, bool]:
        """The role's table, and whether it holds that pose already."""
        table, *pose = self._posed.get(role) or (tables.empty(3 * self._count),)
        self._posed[role] = table, palette, weights
        return table, bool(pose) and pose[0] is palette and pose[1] == weights

    @cached_property
    def _source(self) -> Any:
        source = self._mesh.source
        # Zeros stand for no tangents, as they do from a decoder.
        tangents = np.zeros((len(source.positions), 4), np.float32) if source.tangents is None else source.tangents
        columns = [source.positions, source.uv[:, 0], source.normals, source.uv[:, 1], tangents]
        return tables.floats(self._mesh.original(np.column_stack(columns)))

    @cached_property
    def _influences(self) -> tuple[int, Any]:
        """How many groups of four a vertex has, and a texel of joints and one of weights for each."""
        skin = self._mesh.source.skin
        assert skin
        groups = -(-skin.joints.shape[1] // 4)
        skin = skin.take(self._mesh.encoded.source_vertices).strongest(4 * groups)
        return groups, tables.floats(np.stack([skin.joints.reshape(-1, 4), skin.weights.reshape(-1, 4)], axis=1))
