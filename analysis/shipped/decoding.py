"""What the file has at some corners of one mesh of the scene, in that mesh's own space."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...model.arrays import Bools, Floats, Ints, dot, length
from ...model.drawing import Drawn
from ...model.mesh import Mesh, Morphs
from .comparison import Comparison
from .layers import Blends, Matches, Name
from .links import NONE
from .soup import Owned, Soup, cofactors, times, unit

_UNMOVED_M = 2e-6  # noise up to this is taken out. More would part vertices that have moved together


class Corners(NamedTuple):
    """Of one mesh of the scene, in any of its instances."""

    vertices: Ints  # of the soup
    triangles: Ints
    places: Ints  # the points of the file that they are linked to
    looks: Ints

    def take(self, rows: Ints) -> "Corners":
        return Corners(*(own.take(rows) for own in self))


class Decoded(NamedTuple):
    """By corner. Whatever the file lacks at a corner is as the scene has it."""

    positions: Floats
    normals: Floats
    tangents: Floats | None
    layers: Mapping[Name, Floats]  # but for those that it lacks altogether, or where a material uses them
    moves: Floats | None  # (K, n, 3) of the scene's morph targets

    def on(self, source: Mesh, rows: Ints, vertices: Ints, triangles: Ints, slots: Ints) -> Mesh:
        """With these `rows`, which are of these `vertices` of the scene's mesh. Layers are named after channels."""
        morphs = None
        if source.morphs and self.moves is not None:
            morphs = replace(source.morphs.take(vertices), positions=self.moves[:, rows])
        channels: dict[str, dict[str, Floats]] = {"uvs": {}, "colors": {}}
        for name, values in self.layers.items():
            channels[name.kind][channel_of(name, source)] = values.take(rows, axis=0)
        return Mesh(
            source.name,
            self.positions.take(rows, axis=0),
            self.normals.take(rows, axis=0),
            None if self.tangents is None else self.tangents.take(rows, axis=0),
            triangles,
            slots,
            channels["uvs"],
            channels["colors"],
            skin=source.skin and source.skin.take(vertices),
            morphs=morphs,
        )


def channel_of(name: Name, mesh: Mesh) -> str:
    return f"{name.kind.removesuffix('s')}{list(getattr(mesh, name.kind)).index(name.name)}"


def decode(comparison: Comparison, number: int, corners: Corners) -> Decoded:
    source, shipped, links = comparison.source, comparison.shipped, comparison.links
    [owned] = source.by_mesh(corners.vertices)
    mesh, linear = owned.drawn.mesh, source.linear(owned)
    to_mesh = inverses(linear)
    places, looks, has_look = links.blends(corners.places), links.blends(corners.looks), corners.looks != NONE

    misses = places.of(shipped.positions) - source.positions.take(corners.vertices, axis=0)
    misses *= ((corners.places != NONE) & (length(misses) > min(source.noise_m[number], _UNMOVED_M)))[:, None]
    positions = mesh.positions.take(owned.vertices, axis=0) + times(to_mesh, misses).astype(np.float32)

    in_world = looks.of(shipped.normals), source.normals.take(corners.vertices, axis=0)
    theirs, ours = (unit(times(linear.swapaxes(1, 2).astype(np.float32), own.astype(np.float32))) for own in in_world)
    if owned.drawn.true_normals is not None:  # a file may hold the shape itself, or morph targets
        true = owned.drawn.true_normals.take(owned.vertices, axis=0)
        ours = np.where((length(theirs - true) < length(theirs - ours))[:, None], true, ours)
    normals = unit(mesh.normals.take(owned.vertices, axis=0) + (theirs - ours) * has_look[:, None])

    rows = np.flatnonzero(has_look)
    matches = Matches(corners.vertices, corners.triangles, looks, links.triangles.take(corners.looks))
    found = comparison.layers.values(matches if has_look.all() else matches.take(rows))
    layers = _filled(found, owned, rows, source.slots.take(corners.triangles))
    tangents = _tangents(shipped, looks, owned, to_mesh, has_look)
    return Decoded(positions, normals, tangents, layers, _moves(shipped, places, owned, to_mesh, has_look))


def inverses(linear: Floats) -> Floats:
    """Of (n, 3, 3) matrices. Nothing can be told of what one flattens, so it gives zeros."""
    adjugates = cofactors(linear).swapaxes(1, 2)
    volumes = dot(linear[:, 0], adjugates[:, :, 0])[:, None, None]
    return np.divide(adjugates, volumes, out=np.zeros_like(adjugates), where=volumes != 0)


def _filled(found: Mapping[Name, Floats], owned: Owned, rows: Ints, slots: Ints) -> dict[Name, Floats]:
    """`found` has these `rows` only. A tool may leave out white colours, which change nothing."""
    mesh, layers = owned.drawn.mesh, {}
    for name in (*(Name("uvs", own) for own in mesh.uvs), *(Name("colors", own) for own in mesh.colors)):
        values = name.of(mesh).take(owned.vertices, axis=0)
        is_there = ~np.isnan(found[name][:, 0]) if name in found else np.zeros(len(rows), bool)
        lacking = rows[~is_there]
        if name.kind == "colors":
            lacking = lacking[(values[lacking] != 1).any(axis=1)]
        if name in found:
            values[rows[is_there]] = found[name][is_there]
        if not len(lacking) or (name in found and not _is_used(name, owned.drawn, np.unique(slots[lacking]))):
            layers[name] = values
    return layers


def _is_used(name: Name, drawn: Drawn, slots: Ints) -> bool:
    mesh, materials = drawn.mesh, [drawn.materials[slot] for slot in slots]
    if name.kind == "uvs":
        return any(texture.uses(mesh, name.name) for material in materials for texture in material.textures)
    return any(material.shows_color(mesh, name.name) for material in materials)


def _tangents(shipped: Soup, looks: Blends, owned: Owned, to_mesh: Floats, has_look: Bools) -> Floats | None:
    """An engine works out those that a file lacks."""
    mesh = owned.drawn.mesh
    if mesh.tangents is None or all(own.mesh.tangents is None for own in shipped.meshes):
        return None
    in_world = np.zeros((looks.vertices.size, 3))
    for theirs in shipped.by_mesh(looks.vertices.ravel()):
        if (stored := theirs.drawn.mesh.tangents) is not None:
            in_world[theirs.rows] = unit(times(shipped.linear(theirs), stored[theirs.vertices, :3]))
    directions, tangents = unit(times(to_mesh, looks.mixed(in_world))), mesh.tangents.take(owned.vertices, axis=0)
    if not (has_one := has_look & directions.any(axis=1)).any():
        return None
    tangents[has_one, :3] = directions[has_one]
    return tangents


def _moves(shipped: Soup, places: Blends, owned: Owned, to_mesh: Floats, has_look: Bools) -> Floats | None:
    """A target that the file lacks moves nothing."""
    if not (morphs := owned.drawn.mesh.morphs):
        return None
    in_world = np.zeros((places.vertices.size, len(morphs.names), 3), np.float32)
    for theirs in shipped.by_mesh(places.vertices.ravel()):
        if stored := theirs.drawn.mesh.morphs:
            linear = shipped.linear(theirs)
            for ours, own in paired_targets(morphs, stored).items():
                in_world[theirs.rows, ours] = times(linear, stored.positions[own, theirs.vertices])
    moves = times(to_mesh, places.mixed(in_world).swapaxes(0, 1)).astype(np.float32)
    return np.where(has_look[:, None], moves, morphs.positions[:, owned.vertices])


def paired_targets(ours: Morphs, theirs: Morphs) -> dict[int, int]:
    """By name, or in order where the file has lost their names."""
    by_name = {number: theirs.names.index(name) for number, name in enumerate(ours.names) if name in theirs.names}
    return by_name or {number: number for number in range(min(len(ours.names), len(theirs.names)))}
