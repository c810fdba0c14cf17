"""For each corner of the scene's triangles, the point of the file that stands for it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...encoding.topology.weld import distinct
from ...model.arrays import Floats, Ints, dot, length, pair_keys
from ...surface.nearest import blocks
from .gaps import Gaps
from .layers import Blends, Layers, Matches
from .rows import least_of_each, looked_up
from .soup import Soup, unit
from .twins import OTHER_NAME, Twins

NONE = -1  # in place of a point: the corner is taken as it is in the scene
_ELSEWHERE = 2.0  # in pixels: a surface that is further off is a problem already, and may be that of another piece
_CROWD = 2.0  # in lengths of the nearest triangle: a search that went further would meet too many


@dataclass(frozen=True, eq=False)
class Links:
    """A point is numbered as the file's vertex, or after those as one of the `between` its vertices."""

    places: Ints  # (T, 3) where each corner is
    looks: Ints  # (T, 3) whose normal, UVs and colours it has. At a seam that may be a point up to a pixel further
    between: Blends
    triangles: Ints  # by point, one of the file's that it is on

    def blends(self, points: Ints) -> Blends:
        """NONE gives any."""
        first = len(self.triangles) - len(self.between.vertices)
        plain = Blends.at(points.clip(0, first - 1))
        if not len(rows := np.flatnonzero(points >= first)):
            return plain
        blends = Blends(plain.vertices.repeat(3, axis=1), np.tile([1.0, 0, 0], (len(points), 1)))
        blends.vertices[rows], blends.weights[rows] = self.between.take(points[rows] - first)
        return blends


class _Lone(NamedTuple):
    """Corners of the scene for which the file has no vertex."""

    vertices: Ints
    triangles: Ints
    spots: Ints  # equal for those in one place
    copies: Ints  # the file's vertex for another corner in that place, or NONE


def link(source: Soup, shipped: Soup, twins: Twins, gaps: Gaps, layers: Layers, pixel_m: float) -> Links:
    looks = np.full(source.triangles.shape, NONE, np.int32)
    looks[twins.pairs.source] = twins.pairs.corners
    triangles = np.empty(len(shipped.positions), np.int32)
    triangles[shipped.triangles] = np.arange(len(shipped.triangles), dtype=np.int32)[:, None]
    between = Blends(np.zeros((0, 3), np.int32), np.zeros((0, 3)))
    places, unseen = looks.copy(), _without_area(source, shipped, twins)
    if not len(lone := twins.lone_source[~gaps.is_missing[twins.lone_source]]):
        looks[unseen] = NONE
        return Links(places, looks, between, triangles)

    # A vertex that a twin has too is where that has it. A sliver may also follow another vertex in its place.
    vertices, slots = source.triangles[lone].ravel(), source.slots[lone].repeat(3)
    neighbours = twins.pairs.source[np.isin(source.mesh_of[twins.pairs.source], source.mesh_of[lone])]
    known, known_points = source.triangles[neighbours].ravel(), looks[neighbours].ravel()
    near = _near(source, known, vertices)
    known, known_points, known_slots = known[near], known_points[near], source.slots[neighbours].repeat(3)[near]
    own_looks = looked_up(pair_keys(known, known_slots), known_points, pair_keys(vertices, slots))
    _, spots = distinct([source.positions[np.concatenate([known, vertices])].astype(np.float32)])
    is_sliver = gaps.is_sliver[lone].repeat(3)
    known_spots, spots = np.split(spots, [len(known)])
    known_submeshes, submeshes = source.submeshes[neighbours].repeat(3)[near], source.submeshes[lone].repeat(3)
    in_place = looked_up(pair_keys(known_spots, known_submeshes), known_points, pair_keys(spots, submeshes))
    in_place = np.where(in_place == NONE, looked_up(known_spots, known_points, spots), in_place)
    own_places = np.where(is_sliver & (own_looks == NONE), in_place, own_looks)

    if len(rows := np.flatnonzero(own_places == NONE)):
        rows = rows[np.argsort(is_sliver[rows], kind="stable")]  # so that a wide triangle speaks for a vertex
        firsts, which = distinct([np.column_stack([vertices[rows], slots[rows]]).astype(np.int32)])
        asking = rows[firsts]
        corners = _Lone(vertices[asking], lone[asking // 3], spots[asking], in_place[asking])
        matches = Matches.joined(_on_the_file(source, shipped, corners, layers, pixel_m))
        between = matches.points
        own_places[rows] = len(triangles) + which
        apart_m = length(between.take(which).of(shipped.positions) - source.positions[vertices[rows]])
        is_dropped = is_sliver[rows[firsts]][which]
        own_looks[rows] = np.where(is_dropped | (apart_m > _ELSEWHERE * pixel_m), NONE, own_places[rows] + len(firsts))
        # A sliver that was dropped with no surface near it leaves nothing to measure.
        own_places[rows[is_dropped & (apart_m > twins.rounding_m[lone[rows // 3]])]] = NONE
        triangles = np.concatenate([triangles, matches.shipped_triangles])
    looks[unseen] = NONE
    places[lone], looks[lone] = own_places.reshape(-1, 3), own_looks.reshape(-1, 3)
    return Links(places, looks, between, triangles)


def _without_area(source: Soup, shipped: Soup, twins: Twins) -> Ints:
    """The scene's triangles that differ from their twins, where neither has an area to show that on."""
    pairs = twins.pairs.take(twins.pairs.costs > 2 * OTHER_NAME + 0.01)
    heights = np.maximum(source.shapes(pairs.source)[2], shipped.shapes(pairs.shipped)[2])
    return pairs.source[heights <= source.noise_m[source.mesh_of[pairs.source]]]


def _near(source: Soup, known: Ints, vertices: Ints) -> Ints:
    """Those of the `known` that may be in the place of one of the `vertices`, which spares sorting the rest."""
    cells = source.positions[:, 0].astype(np.float32).view(np.uint32) % np.uint32(1_000_003)
    return np.flatnonzero((np.bincount(cells[vertices], minlength=1_000_003) > 0)[cells].take(known))


def _on_the_file(source: Soup, shipped: Soup, lone: _Lone, layers: Layers, pixel_m: float) -> tuple[Matches, Matches]:
    """Where each corner is, and whose look it has. Corners in one place part only as far as the file's surfaces do."""

    def projected(points: Floats, rows: Ints) -> list[Matches]:
        found = [
            _projected(
                source, shipped, points[own], lone.vertices[rows[own]], lone.triangles[rows[own]], layers, pixel_m
            )
            for own in blocks(len(rows))
        ]
        return [Matches.joined(side) for side in zip(*found, strict=True)]

    has_copy, rows = lone.copies != NONE, np.arange(len(lone.vertices))
    points = np.where(has_copy[:, None], shipped.positions[lone.copies], source.positions[lone.vertices])
    places, looks = projected(points, rows)
    # Where a border between two surfaces has moved, the corner that had to go furthest has found it.
    reached = places.points.of(shipped.positions)
    moves_m = length(reached - points)
    furthest = least_of_each(lone.spots, -moves_m)
    leaders = looked_up(lone.spots[furthest], furthest, lone.spots)
    is_parted = (reached != reached[leaders]).any(axis=1) & (moves_m[leaders] <= pixel_m) & ~has_copy
    if not len(parted := np.flatnonzero(is_parted)):
        return places, looks
    rows[parted] = len(rows) + np.arange(len(parted))
    return Matches.joined([places, projected(reached[leaders[parted]], parted)[0]]).take(rows), looks


def _projected(
    source: Soup, shipped: Soup, points: Floats, vertices: Ints, triangles: Ints, layers: Layers, pixel_m: float
) -> tuple[Matches, Matches]:
    """For these vertices of these triangles: the file's surface nearest to their `points`, and the likest nearby."""
    nearest, distances_m = shipped.surface.nearest(points)
    slack_m = np.minimum(pixel_m + np.minimum(distances_m, pixel_m), _CROWD * shipped.shapes(nearest)[1])
    asking, found, apart_m = shipped.surface.around(points, (nearest, distances_m), slack_m)
    near = Matches(vertices[asking], triangles[asking], Blends(*shipped.surface.blend(points[asking], found)), found)

    further: Floats = (apart_m - distances_m[asking]) / np.maximum(slack_m[asking], 1e-30)
    chords = length(unit(near.points.of(shipped.normals)) - source.normals[near.vertices])
    costs = chords + 0.01 * further + OTHER_NAME * source.names_differing(near.triangles, shipped, found)
    layers.learn(near.take(least_of_each(asking, costs + further)))
    looks = least_of_each(asking, costs + layers.unlike(near))
    is_other = shipped.submeshes[found] != shipped.submeshes[found[looks]][asking]
    faces_away = dot(shipped.shapes(found)[0], source.normals[near.vertices]) < 0
    faces_away &= apart_m > shipped.noise_m[shipped.mesh_of[found]]  # which matters only to where it is
    return near.take(least_of_each(asking, further + 4 * is_other + 2 * faces_away)), near.take(looks)
