"""Vertices that lie on a face (a vertex-face contact), on an open edge (a T-junction) or on another vertex (a seam)."""

import math

import numpy as np

from ...encoding.topology.weld import distinct
from ...model.arrays import Bools, Floats, Ints, Records
from ...model.columns import length
from ...surface.trees import Allowance
from .surfaces import Surfaces
from .triangle_pairs import TrianglePairs

_LEVEL = 0.002  # a slope under this lies in the face
_FOLDED = math.cos(math.radians(15))  # a surface that leaves an edge nearer than this to its face lies over the face

VERTEX_FACE = np.dtype(
    [
        ("instance_pair", "i4"),
        ("flipped", "?"),  # whether the vertex is on the instance pair's second mesh
        ("triangles", "i4", 2),  # one of the vertex's, and the face
        ("corners", "i1", (2, 3)),  # their order: the vertex first; at a junction, both triangles' open edges first
        ("weights", "f4", 3),  # of the face's corners, in that order
    ]
)
SEAM = np.dtype([("instance_pair", "i4"), ("flipped", "?"), ("triangles", "i4", 2), ("corners", "i1", (2, 1))])
# Where the triangles around a vertex go, seen from the face that it touches.
_IN_FRONT, _BEHIND, _IN_PLANE, _EDGE_IN_PLANE = 1, 2, 4, 8


class VertexContactFinder:
    """Is shown batches of close pairs, and then gives what touches in them."""

    def __init__(self, surfaces: Surfaces, within: bool, allowance: Allowance) -> None:
        """`within` says that both triangles of a pair are of one instance."""
        self._surfaces, self._within, self._allowance = surfaces, within, allowance
        self._seams = [np.empty(0, SEAM)]
        self._junctions, self._touches = [np.empty(0, VERTEX_FACE)], [np.empty(0, VERTEX_FACE)]
        self._headings: list[Ints] = [np.empty(0, np.int64)]
        self._over: list[Bools] = [np.empty(0, bool)]  # whether each touch's triangle is over or under the face at all

    def add(self, pairs: TrianglePairs) -> None:
        points = self._surfaces.triangles[:, pairs.triangles]
        for side, directed in enumerate((pairs, pairs.turned())):
            in_plane = np.abs(directed.heights[0]) <= pairs.rounding_m
            if self._within:  # most such pairs are neighbours, and the points that they share need no closer look
                in_plane &= (points[:, side, None] != points[:, 1 - side]).all(axis=1)
            own, face = directed.corners
            low, high = face.min(axis=1) - pairs.rounding_m, face.max(axis=1) + pairs.rounding_m
            in_box = ((own >= low[:, None]) & (own <= high[:, None])).all(axis=0)
            if (chosen := (in_plane & in_box).any(axis=0)).any():
                self._add(directed.only(chosen))

    def _add(self, pairs: TrianglePairs) -> None:
        weights, altitudes = pairs.over_second()
        inside, rounding = weights * altitudes[:, None], pairs.rounding_m
        in_plane = np.abs(pairs.heights[0]) <= rounding
        corner, pair = np.nonzero(in_plane & (inside >= -rounding).all(axis=0))
        to_corners = length(pairs.corners[0][:, corner, pair][:, None] - pairs.corners[1][:, :, pair])
        is_seam = to_corners.min(axis=0) <= rounding[pair]
        self._add_seams(pairs, pair[is_seam], np.array([corner, to_corners.argmin(axis=0)])[:, is_seam])
        # Beyond a sharp corner, a vertex can be within rounding of two edges' lines and yet outside.
        kept = ~is_seam & (weights[:, corner, pair] < 1).all(axis=0)
        if self._within and kept.any():
            is_stitched = self._surfaces.stitched[self._surfaces.triangles[corner, pairs.triangles[0, pair]]]
            kept &= ~(is_stitched & (inside[:, corner, pair] <= rounding[pair]).any(axis=0))
        corner, pair = corner[kept], pair[kept]

        order = (corner + np.arange(3)[:, None]) % 3
        touches = np.zeros(len(pair), VERTEX_FACE)
        touches["instance_pair"], touches["flipped"] = pairs.instance_pair[pair], pairs.flipped[pair]
        touches["triangles"], touches["weights"] = pairs.triangles[:, pair].T, weights[:, corner, pair].T
        touches["corners"][:, 0], touches["corners"][:, 1] = order.T, np.arange(3)
        own = pairs.corners[0][:, order, pair]
        level = rounding[pair] + _LEVEL * length(own[:, 1:] - own[:, :1])
        heights, inside = pairs.heights[0][order[1:], pair], inside[:, order, pair]
        headings = _IN_FRONT * (heights > level).any(axis=0) | _BEHIND * (heights < -level).any(axis=0)
        on_edges, inside = inside[:, 0] <= rounding[pair], inside[:, 1:]
        beside = (on_edges & (inside <= level).all(axis=1) & (inside < -level).any(axis=1)).any(axis=0)
        self._over.append(~beside & (headings != 0))
        self._touches.append(touches)
        self._allowance.records -= len(touches)
        self._headings.append(
            np.where(headings, headings | _EDGE_IN_PLANE * (abs(heights) <= level).any(axis=0), _IN_PLANE)
        )
        self._add_junctions(touches, on_edges, inside, heights, level)

    def _add_junctions(self, touches: Records, on_edges: Bools, inside: Floats, heights: Floats, level: Floats) -> None:
        """Each vertex is on some of the face's (3, n) edges. Its two neighbours are (3, 2, n) `inside` those, and have
        (2, n) `heights` over the face; they are on an edge's line if they are nearer to it than `level`.
        """
        open_edges, (own, face) = self._surfaces.open_edges, touches["triangles"].T
        vertex, _, previous = touches["corners"][:, 0].T
        leads_to = open_edges[vertex, own], open_edges[previous, own]
        for opposite in range(3):  # the face's corner across from the edge
            turn = (opposite + 1 + np.arange(3)) % 3
            on_open_edge = on_edges[opposite] & open_edges[turn[0], face]
            off_line = np.hypot(inside[opposite], heights)
            for along, away in ((0, 1), (1, 0)):
                runs_along = leads_to[along] & (off_line[along] <= level[along])
                leaves = (off_line[away] > level[away]) & (inside[opposite, away] < _FOLDED * off_line[away])
                junctions = touches[on_open_edge & runs_along & leaves]
                junctions["corners"][:, 0] = junctions["corners"][:, 0][:, [0, 1 + along, 1 + away]]
                junctions["corners"][:, 1], junctions["weights"] = turn, junctions["weights"][:, turn]
                self._junctions.append(junctions)

    def _add_seams(self, pairs: TrianglePairs, pair: Ints, corners: Ints) -> None:
        seams = np.empty(len(pair), SEAM)
        seams["instance_pair"], seams["flipped"] = pairs.instance_pair[pair], pairs.flipped[pair]
        seams["triangles"], seams["corners"] = pairs.triangles[:, pair].T, corners.T[..., None]
        if self._within:
            points = self._points_of(seams)
            seams, points = seams[points[0] != points[1]], points[:, points[0] != points[1]]
            seams = seams[~self._surfaces.stitched[points].all(axis=0)] if len(seams) else seams
        self._seams.append(self._each_once(seams))
        self._allowance.records -= len(self._seams[-1])

    def _points_of(self, seams: Records) -> Ints:
        """(2, n)."""
        return self._surfaces.triangles[seams["corners"][..., 0].T, seams["triangles"].T]

    def _each_once(self, seams: Records) -> Records:
        """For each corner, one of the triangles around the point that it touches."""
        keys = seams["instance_pair"], seams["flipped"], seams["triangles"][:, 0], *self._points_of(seams)
        return seams[distinct([np.column_stack(keys)])[0]]

    def seams(self) -> Records:
        """SEAMs."""
        return self._each_once(np.concatenate(self._seams))

    def junctions(self) -> Records:
        """VERTEX_FACEs."""
        return np.concatenate(self._junctions)

    def vertex_faces(self) -> Records:
        """A surface that passes through a face, or lies in it, or is flush with it from inside, opens no gap."""
        touches, headings = np.concatenate(self._touches), np.concatenate(self._headings)
        vertices = self._surfaces.triangles[touches["corners"][:, 0, 0], touches["triangles"][:, 0]]
        same = np.column_stack([touches["instance_pair"], vertices, touches["triangles"][:, 1]])
        _, which = distinct([same])
        around = np.zeros(len(touches), headings.dtype)
        np.bitwise_or.at(around, which, headings)
        stands = around & (_IN_FRONT | _BEHIND) == _IN_FRONT
        hangs = around == _BEHIND | _EDGE_IN_PLANE  # a mere point behind a face is hidden inside something
        return touches[(stands | hangs)[which] & np.concatenate(self._over)]
