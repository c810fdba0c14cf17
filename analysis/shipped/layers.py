"""Which of the file's UV maps and colours stand for which of the scene's.

Names do not survive most tools, and a tool may rescale UVs and undo that on its textures. So each layer of the scene
gets whichever layer of the file, through whichever of its textures, is most like it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from ...model.arrays import Floats, Ints, length, pair_keys
from ...model.drawing import Drawn
from ...model.materials import Material, Texture
from ...model.mesh import Mesh
from .rows import grouped, spread_over
from .soup import Soup

_SAMPLES = 64
_UNCHANGED = np.reshape(Texture.uv_transform, (2, 3))
_SMALL_SHIFT = 1e-2  # of an image, or of a colour's range: layers that differ by this much are told apart


class Name(NamedTuple):
    kind: Literal["uvs", "colors"]
    name: str

    def of(self, mesh: Mesh) -> Floats:
        return getattr(mesh, self.kind)[self.name]


class Origin(NamedTuple):
    """Where the file has a layer of the scene's."""

    layer: Name
    matrix: Floats | None = None  # (2, 3) from the file's UVs to the scene's


class Blends(NamedTuple):
    """Points of the file's surface. Each is a vertex, or a blend of a triangle's three."""

    vertices: Ints  # (n, 1 or 3) of the soup
    weights: Floats

    @classmethod
    def at(cls, vertices: Ints) -> "Blends":
        return cls(vertices[:, None], np.ones((len(vertices), 1), np.float32))

    def take(self, rows: Ints) -> "Blends":
        return Blends(self.vertices.take(rows, axis=0), self.weights.take(rows, axis=0))

    def mixed(self, values: Floats) -> Floats:
        """Of (n * (1 or 3), ...) values at `vertices.ravel()`."""
        if self.vertices.shape[1] == 1:
            return values
        return np.einsum("nc,nc...->n...", self.weights, values.reshape(*self.vertices.shape, *values.shape[1:]))

    def of(self, values: Floats) -> Floats:
        """Of (V, ...) values of the soup's vertices."""
        return self.mixed(values.take(self.vertices.ravel(), axis=0))


class Matches(NamedTuple):
    """Vertices of the scene, each with a point of the file, and the triangles that these are on."""

    vertices: Ints
    triangles: Ints
    points: Blends
    shipped_triangles: Ints

    def take(self, rows: Ints) -> "Matches":
        return Matches(self.vertices[rows], self.triangles[rows], self.points.take(rows), self.shipped_triangles[rows])

    @staticmethod
    def joined(several: Sequence["Matches"]) -> "Matches":
        vertices, triangles, points, theirs = zip(*several, strict=True)
        blends = Blends(*map(np.concatenate, zip(*points, strict=True)))
        return Matches(np.concatenate(vertices), np.concatenate(triangles), blends, np.concatenate(theirs))


@dataclass(frozen=True, eq=False)
class _Meeting:
    """The matches between one material slot of the scene and one of the file."""

    rows: Ints
    source: Drawn
    slot: int
    shipped: Drawn
    shipped_slot: int
    vertices: Ints  # in those two meshes
    points: Blends

    def values(self, origin: Origin, some: Ints | None = None) -> Floats:
        values = (self.points if some is None else self.points.take(some)).of(origin.layer.of(self.shipped.mesh))
        return values if origin.matrix is None else values @ origin.matrix[:, :2].T + origin.matrix[:, 2]


class Layers:
    """It learns where each layer is from the first matches that it is shown of each pair of material slots."""

    def __init__(self, source: Soup, shipped: Soup) -> None:
        self._source, self._shipped = source, shipped
        self._origins: dict[tuple[Drawn, int, Drawn, int], dict[Name, Origin]] = {}

    def learn(self, matches: Matches) -> None:
        for meeting in self._meetings(matches):
            self._origins_at(meeting)

    def values(self, matches: Matches) -> dict[Name, Floats]:
        """The file's, in the scene's terms, for matches on one mesh of the scene. NaN where the file has none."""
        found: dict[Name, Floats] = {}
        for meeting in self._meetings(matches):
            for name, origin in self._origins_at(meeting).items():
                if name not in found:
                    found[name] = np.full(
                        (len(matches.vertices), name.of(meeting.source.mesh).shape[1]), np.nan, np.float32
                    )
                found[name][meeting.rows] = meeting.values(origin)
        return found

    def unlike(self, matches: Matches) -> Floats:
        """(n,) from 0 for equal layers, to 1 for each layer that is clearly different."""
        costs = np.zeros(len(matches.vertices))
        for meeting in self._meetings(matches):
            for name, origin in self._origins_at(meeting).items():
                shifts = length(meeting.values(origin) - name.of(meeting.source.mesh).take(meeting.vertices, axis=0))
                costs[meeting.rows] += shifts / (shifts + _SMALL_SHIFT)
        return costs

    def _meetings(self, matches: Matches) -> Iterator[_Meeting]:
        soups, triangles = (self._source, self._shipped), (matches.triangles, matches.shipped_triangles)
        meshes = [soup.mesh_of.take(own) for soup, own in zip(soups, triangles, strict=True)]
        slots = [soup.slots.take(own) for soup, own in zip(soups, triangles, strict=True)]
        keys = [mesh * (int(slot.max(initial=0)) + 1) + slot for mesh, slot in zip(meshes, slots, strict=True)]
        for rows in grouped(pair_keys(*keys)):
            ours, theirs = (int(own[rows[0]]) for own in meshes)
            source, shipped, points = self._source.meshes[ours], self._shipped.meshes[theirs], matches.points.take(rows)
            if source.mesh.uvs or source.mesh.colors:
                vertices = (matches.vertices.take(rows) - self._source.first_vertices[ours]) % len(
                    source.mesh.positions
                )
                blended = (points.vertices - self._shipped.first_vertices[theirs]) % len(shipped.mesh.positions)
                slot, their_slot = (int(own[rows[0]]) for own in slots)
                yield _Meeting(rows, source, slot, shipped, their_slot, vertices, Blends(blended, points.weights))

    def _origins_at(self, meeting: _Meeting) -> dict[Name, Origin]:
        key = meeting.source, meeting.slot, meeting.shipped, meeting.shipped_slot
        if key not in self._origins:
            some = spread_over(len(meeting.rows), _SAMPLES)
            self._origins[key] = _assigned(list(_uv_origins(meeting, some))) | _assigned(
                list(_color_origins(meeting, some))
            )
        return self._origins[key]


class _Offer(NamedTuple):
    rank: tuple[bool, float]  # whether nothing uses the scene's layer, and how far the file's is from it
    name: Name
    origin: Origin


def _assigned(offers: list[_Offer]) -> dict[Name, Origin]:
    """Each of the file's layers stands for one of the scene's, or for several that are equal."""
    found: dict[Name, Origin] = {}
    taken: dict[Name, float] = {}
    for (_, shift), name, origin in sorted(offers, key=lambda offer: offer.rank):
        if name not in found and taken.setdefault(origin.layer, shift) == shift:
            found[name] = origin
    return found


def _uv_origins(meeting: _Meeting, some: Ints) -> Iterator[_Offer]:
    mesh, material = meeting.source.mesh, meeting.source.materials[meeting.slot]
    their_mesh, their_material = meeting.shipped.mesh, meeting.shipped.materials[meeting.shipped_slot]
    for name, other in product(mesh.uvs, their_mesh.uvs):
        wanted, layer = mesh.uvs[name][meeting.vertices[some]], Name("uvs", other)
        ours, theirs = _transforms(material, mesh, name), _transforms(their_material, their_mesh, other)
        if ours and not theirs and their_material.textures:
            continue
        for own, their in product(ours or [np.eye(3)], theirs) if theirs else [(np.eye(3), np.eye(3))]:
            if abs(np.linalg.det(own)) < 1e-12:  # its image shows one texel whatever the UVs are
                own = their = np.eye(3)
            matrix = (np.linalg.inv(own) @ their)[:2]
            shifts = (wanted - meeting.values(Origin(layer, matrix), some)) @ own[:2, :2].T
            repeats = np.rint(np.median(shifts, axis=0))  # an image repeats, and a UDIM tile is moved to the first
            matrix[:, 2] += np.linalg.solve(own[:2, :2], repeats)
            is_plain = np.allclose(matrix, _UNCHANGED, rtol=0, atol=1e-7)
            rank = not ours, float(np.quantile(length(shifts - repeats), 0.75))
            yield _Offer(rank, Name("uvs", name), Origin(layer, None if is_plain else matrix))


def _transforms(material: Material, mesh: Mesh, uv_map: str) -> list[Floats]:
    """(3, 3) each, from a UV map to the images that sample it."""
    rows = dict.fromkeys(texture.uv_transform for texture in material.textures if texture.uses(mesh, uv_map))
    return [np.reshape([*own, 0, 0, 1], (3, 3)) for own in rows]


def _color_origins(meeting: _Meeting, some: Ints) -> Iterator[_Offer]:
    """An exporter writes white in place of colours that the material does not use."""
    mesh, material = meeting.source.mesh, meeting.source.materials[meeting.slot]
    for name, other in product(mesh.colors, meeting.shipped.mesh.colors):
        origin, is_used = Origin(Name("colors", other)), material.shows_color(mesh, name)
        values = meeting.values(origin, some)[:, :3]
        shift = float(length(values - mesh.colors[name][meeting.vertices[some], :3]).mean())
        if is_used or not shift or (values != 1).any():
            yield _Offer((not is_used, shift), Name("colors", name), origin)
