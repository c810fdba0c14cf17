"""Indexed triangle meshes: what is read from Blender, and what decoding gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from .animation.skin import Skin
from .arrays import Bools, Floats, Ints, bounds, digest_of, normalized, product
from .columns import inverse

Weights = Mapping[str, float]  # the value of each shape key, by name
P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Morphs:
    """Shape keys as morph targets: offsets from the vertices of a mesh that has none of them applied."""

    names: tuple[str, ...]  # (K,)
    positions: Floats  # (K, V, 3)
    normals: Floats  # (K, V, 3)

    def take(self, vertices: Ints) -> "Morphs":
        return Morphs(self.names, self.positions[:, vertices], self.normals[:, vertices])

    def mixed(self, weights: Weights) -> tuple[Floats, Floats]:
        """(V, 3) what the keys add to the positions and to the normals at these values."""
        values = np.array([weights.get(name, 0) for name in self.names], np.float32)
        return np.tensordot(values, self.positions, 1), np.tensordot(values, self.normals, 1)


@dataclass(frozen=True)
class Usage:
    """What materials do with a mesh, each thing beside its material slot. The UV map "" is the render map."""

    sampled: tuple[tuple[int, str], ...] = ()  # the UV maps that images sample, those of base colours first
    tangents: tuple[tuple[int, str], ...] = ()  # the UV maps whose tangents they shade with
    blended: frozenset[int] = frozenset()  # faces that are blended look right only in their own order


@dataclass(frozen=True, eq=False)
class Mesh:
    """V distinct vertices and T triangles in the mesh's own space. Floats are float32; every vertex is used."""

    name: str
    positions: Floats  # (V, 3)
    normals: Floats  # (V, 3) unit
    tangents: Floats | None  # (V, 4) unit, then the bitangent's sign; None from a format that stores none
    triangles: Ints  # (T, 3)
    materials: Ints  # (T,) material slot of each triangle
    uvs: Mapping[str, Floats] = field(default_factory=dict)  # (V, 2) each, in Blender's order
    colors: Mapping[str, Floats] = field(default_factory=dict)  # (V, 4) each, linear RGBA, the render one first
    attributes: Mapping[str, Floats] = field(default_factory=dict)  # (V, 1 to 4) each: the user's own, on request
    skin: Skin | None = None
    corner_vertices: Ints | None = None  # (T, 3) Blender's vertex at each corner; None unless read from Blender
    blender_vertex_count: int = 0  # loose ones included
    morphs: Morphs | None = None
    morph_gaps: Mapping[str, float] = field(default_factory=dict)  # how far some targets are from Blender's shape keys
    unread: tuple[str, ...] = ()  # the user's attributes that were not asked for
    reference: "Mesh | None" = None  # the scene's own mesh, if a transform has made this one from it
    render_uv_map: str = ""  # empty for the first
    usage: Usage = Usage()  # by the materials of all its users, in the slots that have faces

    def uv_map_for(self, name: str) -> str:
        """Like Blender's glTF exporter, it takes the render map in place of one that the mesh lacks."""
        return name if name in self.uvs else self.render_uv_map or next(iter(self.uvs), "")

    @cached_property
    def sampled_uv_maps(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.uv_map_for(name) for _, name in self.usage.sampled if self.uvs))

    @cached_property
    def unsampled_uv_maps(self) -> tuple[str, ...]:
        """Those that may be a lightmap or a shader's data. A mesh without images will get them on its first map."""
        ordinary = self.sampled_uv_maps or tuple(self.uvs)[:1]
        return tuple(name for name in self.uvs if name not in ordinary)

    @cached_property
    def ranked_uv_maps(self) -> tuple[str, ...]:
        """All of them, those first that would be missed most."""
        return tuple(dict.fromkeys([*self.sampled_uv_maps, self.uv_map_for(""), *self.uvs])) if self.uvs else ()

    @property
    def uv(self) -> Floats:
        """(V, 2) the UV map that matters most; zeros where there is none."""
        return self.uvs[self.ranked_uv_maps[0]] if self.uvs else np.zeros((len(self.positions), 2), np.float32)

    @cached_property
    def material_slots(self) -> list[int]:
        """Those that have faces."""
        return np.bincount(self.materials).nonzero()[0].tolist()

    @cached_property
    def box(self) -> tuple[Floats, Floats]:
        """The `bounds` of its positions."""
        return bounds(self.positions)

    @property
    def blended(self) -> Bools:
        """(T,) the triangles that must keep their order."""
        return np.isin(self.materials, list(self.usage.blended))

    @cached_property
    def blender_vertices(self) -> Ints:
        """(V,) a Blender vertex that each vertex came from."""
        vertices = np.arange(len(self.positions), dtype=np.int32)
        if self.corner_vertices is not None:
            vertices[self.triangles] = self.corner_vertices
        return vertices

    @cached_property
    def digest(self) -> bytes:
        """Equal for meshes of equal content and equal references, whatever their names."""
        return digest_of(self.own_digest, self.reference.digest) if self.reference else self.own_digest

    @cached_property
    def own_digest(self) -> bytes:
        layers = (self.uvs, self.colors, self.attributes)
        skin = (self.skin.joints, self.skin.weights) if self.skin else ()
        morphs = (np.array(self.morphs.names), self.morphs.positions, self.morphs.normals) if self.morphs else ()
        arrays = (self.positions, self.normals, self.tangents, self.triangles, self.materials, self.corner_vertices)
        names: list[Any] = [self.blender_vertex_count, *map(list, layers)]
        names += [self.uv_map_for(""), self.ranked_uv_maps, self.unsampled_uv_maps, sorted(self.usage.blended)]
        return digest_of(names, *arrays, *skin, *morphs, *(values for layer in layers for values in layer.values()))

    @property
    def compared_with(self) -> "Mesh":
        """The mesh that its errors are measured from, vertex by vertex: its reference, if that has its triangles."""
        return self.reference if self.reference and self._has_same_triangles else self

    @cached_property
    def _has_same_triangles(self) -> bool:
        """As its reference. Were the mesh itself cached here, only a garbage collection could free it."""
        return bool(self.reference and np.array_equal(self.reference.triangles, self.triangles))

    @cached_property
    def _derived(self) -> dict[str, Any]:
        """What `cached_on_mesh` keeps. It is not a field, so that a changed copy starts without it."""
        return {}

    def take(self, vertices: Ints, triangles: Ints) -> "Mesh":
        """With these of its vertices, and `triangles` between them."""

        def taken(layers: Mapping[str, Floats]) -> dict[str, Floats]:
            return {name: values[vertices] for name, values in layers.items()}

        return replace(
            self,
            positions=self.positions[vertices],
            normals=self.normals[vertices],
            tangents=None if self.tangents is None else self.tangents[vertices],
            triangles=triangles,
            uvs=taken(self.uvs),
            colors=taken(self.colors),
            attributes=taken(self.attributes),
            skin=self.skin and self.skin.take(vertices),
            morphs=self.morphs and self.morphs.take(vertices),
            reference=self.reference if self.compared_with is self else self.compared_with.take(vertices, triangles),
        )

    def posed(self, palette: Floats | None, weights: Weights, vertices: Ints | slice = slice(None)) -> Floats:
        """(N, 3) where an engine puts these `vertices`: morphed first, then skinned."""
        positions = self.positions[vertices]
        if self.morphs and weights:
            positions = positions + self.morphs.mixed(weights)[0][vertices]
        return self.skin.take(vertices).deform(positions, palette) if self.skin and palette is not None else positions

    def transformed(self, linear: Floats) -> "Mesh":
        """Through an invertible (3, 3) matrix. One that mirrors reverses the triangles, so that they face as before."""
        forward, of_normals = linear.T.astype(np.float32), inverse(linear).astype(np.float32)
        sign = int(np.sign(np.linalg.det(linear)))
        normals, tangents = normalized(product(self.normals, of_normals)), self.tangents
        if tangents is not None:
            tangents = np.column_stack([normalized(product(tangents[:, :3], forward)), sign * tangents[:, 3]])
        morphs = self.morphs
        if morphs:
            still = ~morphs.normals.any(axis=2, keepdims=True)  # they must stay exactly so, to be stored sparsely
            turned = normalized((self.normals + morphs.normals) @ of_normals) - normals
            morphs = Morphs(morphs.names, morphs.positions @ forward, np.where(still, np.float32(0), turned))
        return replace(
            self,
            positions=product(self.positions, forward),
            normals=normals,
            tangents=tangents,
            triangles=self.triangles[:, ::sign],
            corner_vertices=None if self.corner_vertices is None else self.corner_vertices[:, ::sign],
            morphs=morphs,
        )


def cached_on_mesh(derive: Callable[Concatenate[Mesh, P], T]) -> Callable[Concatenate[Mesh, P], T]:
    """Like `cached_property`, for a function of a mesh: the mesh keeps the result for the latest further arguments."""
    name = f"{derive.__module__}.{derive.__qualname__}"

    @wraps(derive)
    def cached(mesh: Mesh, /, *args: P.args, **keywords: P.kwargs) -> T:
        arguments, result = mesh._derived.get(name, (None, None))
        if arguments != (args, keywords):
            result = derive(mesh, *args, **keywords)
            mesh._derived[name] = (args, keywords), result
        return result

    return cached
