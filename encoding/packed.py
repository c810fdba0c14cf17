"""What packed meshes have in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import add
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

import numpy as np

from ..model.arrays import Floats, Ints
from ..model.mesh import Mesh
from ..model.messages import Notice


@dataclass(frozen=True)
class Sizes:
    """Bytes of geometry, by category."""

    vertices: int = 0
    indices: int = 0
    weights: int = 0
    tables: int = 0

    @property
    def total(self) -> int:
        return self.vertices + self.indices + self.weights + self.tables

    def __add__(self, other: "Sizes") -> "Sizes":
        return Sizes(*map(add, vars(self).values(), vars(other).values()))


class ClusterFigures(NamedTuple):
    position_bits: Ints  # (C, 3)
    triangle_fill: Floats  # (C,) the share of a cluster's places that are taken
    vertex_fill: Floats


class Packed(Protocol):
    """A mesh as an engine holds it: nothing but the format's own buffers. A *piece* is a slot or a cluster."""

    @property
    def sizes(self) -> Sizes: ...

    @property
    def attribute_bytes(self) -> dict[str, int]:
        """The same bytes by what they hold."""

    @property
    def piece_vertices(self) -> Ints:
        """(pieces,) the vertex count of each piece. Decoded vertices come piece by piece."""

    @property
    def piece_grids(self) -> Ints:
        """(pieces,) a label shared by the pieces that round positions alike, between which no crack can open."""

    @property
    def clusters(self) -> ClusterFigures | None:
        """None where the pieces are slots."""

    def decode(self) -> Mesh:
        """In float32, as a shader decodes it. Its layers are named after their channels: uv0, color0 and so on."""

    def vertex_bytes(self, vertex: int) -> dict[str, bytes]:
        """What is stored for one decoded vertex, by attribute."""


class Layer(NamedTuple):
    """One of the source mesh's layers."""

    kind: Literal["uvs", "colors", "attributes"]  # the field of the Mesh that has it
    name: str
    components: int  # how many of its components are stored

    def values(self, mesh: Mesh) -> Floats:
        return getattr(mesh, self.kind)[self.name][:, : self.components]


P_co = TypeVar("P_co", bound=Packed, covariant=True)


@dataclass(frozen=True, eq=False)
class Encoded(Generic[P_co]):
    """A packed mesh, and where each of its elements came from.

    A triangle keeps its winding but may begin at another corner, so corners are matched through `source_vertices`.
    """

    packed: P_co
    source_vertices: Ints  # (decoded vertices,)
    source_triangles: Ints  # (decoded triangles,)
    layers: Mapping[str, Layer] = field(default_factory=dict)  # by channel. What is not here was left out
    notices: tuple[Notice, ...] = ()  # their `object` is the mesh's name


@dataclass(frozen=True, eq=False)
class _Decoded:
    """Of `Packed`, only what the checks read."""

    mesh: Mesh

    @property
    def piece_vertices(self) -> Ints:
        return np.array([len(self.mesh.positions)])

    @property
    def piece_grids(self) -> Ints:
        return np.zeros(1, np.int32)

    def decode(self) -> Mesh:
        return self.mesh


def as_decoded(mesh: Mesh, layers: Mapping[str, Layer]) -> Encoded[Any]:
    """For measuring a mesh that was rounded but not packed, and so has its source's vertices and triangles."""
    vertices, triangles = (np.arange(len(each), dtype=np.int32) for each in (mesh.positions, mesh.triangles))
    return Encoded(_Decoded(mesh), vertices, triangles, layers)
