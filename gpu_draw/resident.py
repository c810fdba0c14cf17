"""All that the GPU holds for one mesh. Whatever only some modes need is uploaded when one first asks."""

from functools import cached_property
from typing import Any

import numpy as np

from ..analysis.deviation import PackedMesh
from ..encoding.cluster.format import Clusters
from ..encoding.indexed.vertex20 import Vertex20
from ..model.arrays import Floats, length
from ..refit import bvh
from . import tables
from .geometry import OUT, PRESKIN, ClusterGeometry, Vertex20Geometry, dispatch, palette_table
from .programs import Program, bind

_LEAF_TRIANGLES = 4
_PRESKIN_SOURCE = Program(
    compute=(*PRESKIN, "preskin_source.comp"),
    constants=(("u_count", "INT"), ("u_groups", "INT")),
    floats=("u_palette", "u_source", "u_influences"),
    images=OUT,
)


class Resident:
    def __init__(self, mesh: PackedMesh) -> None:
        self._mesh = mesh
        self._count = len(mesh.encoded.source_vertices)
        self._posed: dict[str, tuple[Any, Floats | None]] = {}
        packed = mesh.packed
        assert isinstance(packed, Vertex20 | Clusters)
        self.geometry = Vertex20Geometry(packed) if isinstance(packed, Vertex20) else ClusterGeometry(packed)

    def vertices(self, palette: Floats | None, role: str = "drawn") -> Any:
        """The table of decoded vertices in this pose. Each `role` has one, which all instances take turns with."""
        table, is_current = self._table(role, palette)
        if not is_current:
            self.geometry.preskin(palette, table)
        return table

    def source(self, palette: Floats | None) -> Any:
        """The table of the source's vertices in this pose, in the order of the decoded ones."""
        if palette is None:
            return self._source
        table, is_current = self._table("source", palette)
        if not is_current:
            groups, influences = self._influences
            inputs = {"u_palette": palette_table(palette), "u_source": self._source, "u_influences": influences}
            shader = bind(_PRESKIN_SOURCE, u_count=self._count, u_groups=groups, u_out=table, **inputs)
            dispatch(shader, -(-self._count // 64))
        return table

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
        """Three texels a vertex: displacement and piece; normal, tangent and UV error; position bits."""
        mesh, values = self._mesh, np.zeros((self._count, 12), np.float32)
        values[:, :3], values[:, 3], values[:, 4] = mesh.displacement, mesh.pieces, mesh.normal_deg
        values[:, 5] = 0 if mesh.tangent_deg is None else mesh.tangent_deg
        values[:, 6:8] = 0 if mesh.uv_displacement is None else mesh.uv_displacement
        values[:, 8] = mesh.packed.fields.vertex_bits[mesh.pieces] if isinstance(mesh.packed, Clusters) else 0
        return tables.floats(values)

    def _table(self, role: str, palette: Floats | None) -> tuple[Any, bool]:
        """The role's table, and whether it holds that pose already."""
        is_current = role in self._posed and self._posed[role][1] is palette
        table = self._posed[role][0] if role in self._posed else tables.empty(3 * self._count)
        self._posed[role] = table, palette
        return table, is_current

    @cached_property
    def _source(self) -> Any:
        source = self._mesh.source
        assert source.tangents is not None
        columns = [source.positions, source.uv[:, 0], source.normals, source.uv[:, 1], source.tangents]
        return tables.floats(self._mesh.original(np.column_stack(columns)))

    @cached_property
    def _influences(self) -> tuple[int, Any]:
        """How many groups of four a vertex has, and a texel of joints and one of weights for each."""
        skin = self._mesh.source.skin
        assert skin
        groups = -(-skin.joints.shape[1] // 4)
        skin = skin.take(self._mesh.encoded.source_vertices).strongest(4 * groups)
        return groups, tables.floats(np.stack([skin.joints.reshape(-1, 4), skin.weights.reshape(-1, 4)], axis=1))
