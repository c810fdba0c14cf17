"""Which places on a part are shut in, and behind which there is something. Whatever is in doubt is neither."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ...model.arrays import Bools, Floats, Ints, normalized, transformed
from ...model.asset import Asset, Part
from ..contacts.rays import blocked
from .check import PIXEL_M

_ROOM_M = 2.0  # a viewer may be inside whatever has this much room, or as much as the closest view
_SKIN_M = 2e-4  # a ray stays this far from its place, clear of the surfaces that meet there
_FIRST, _MOST = 16, 4096  # places that are tried at first, and in all
_MOST_COVERS = 32


def _directions(count: int) -> Floats:
    """(count, 3) evenly spread: a Fibonacci lattice."""
    z, angles = 1 - (2 * np.arange(count) + 1) / count, (np.arange(count) + 0.3) * np.pi * (3 - 5**0.5)
    return np.column_stack([np.sqrt(1 - z**2) * np.cos(angles), np.sqrt(1 - z**2) * np.sin(angles), z])


_ROUNDS = [_directions(count) for count in (6, 32, 192)]  # most places that are in sight are done after the first
_ASLANT = 0.6 * _directions(6)  # added to a normal: up to 37 degrees from it


def while_harmless(count: int, are_harmless: Callable[[slice], Bools]) -> Bools:
    """(count,) of some places, worst first. One that is not harmless decides a verdict, so the rest go untried."""
    found, start = np.zeros(count, bool), 0
    while start < min(count, _MOST) and found[:start].all():
        some = slice(start, min(max(4 * start, _FIRST), count))
        found[some], start = are_harmless(some), some.stop
    return found


@dataclass(frozen=True)
class Sight:
    """Around the largest instance of a part. Points are (N, 3) in its mesh's space."""

    part: Part
    asset: Asset
    pixel_m: float

    def shut_in(self, points: Floats, places: Ints) -> Bools:
        """By place: whether nobody can see any of its points. `places` are (N,), from 0 and without a gap."""
        seen = np.zeros(places.max() + 1, bool)
        if self.part.rig or self.part.weights:  # a pose or a shape key may uncover anything
            return seen
        for directions in _ROUNDS:
            if len(doubtful := np.flatnonzero(~seen[places])):
                rays = np.broadcast_to(directions, (len(doubtful), *directions.shape))
                seen[places[doubtful[self._free(points[doubtful], rays, inward=True).any(axis=1)]]] = True
        return ~seen

    def backed(self, points: Floats, normals: Floats) -> Bools:
        """Whether a look through the surface at each point soon ends on something, and not on the background."""
        behind = -normalized(normals @ np.linalg.pinv(self._matrix[:3, :3]))
        return ~self._free(points, normalized(behind[:, None] + _ASLANT), inward=False).any(axis=1)

    @property
    def _matrix(self) -> Floats:
        return self.part.matrices[self.part.stretch.argmax()]

    def _free(self, points: Floats, directions: Floats, inward: bool) -> Bools:
        """(N, D) of (N, D, 3) rays. A viewer looks `inward` to the points, or on from them."""
        in_world, free = transformed(self._matrix, points.astype(np.float64)), np.ones(directions.shape[:2], bool)
        reach_m = min(self.pixel_m / PIXEL_M, _ROOM_M) if inward else _ROOM_M
        for cover, to_mesh, around in self._covers(in_world):
            point, ray = np.nonzero(free & around[:, None])
            near, far = (
                transformed(to_mesh, in_world[point] + at * directions[point, ray]) for at in (_SKIN_M, reach_m)
            )
            finishes = [material.finish for material in cover.materials]
            fronts = np.array([finish.opaque for finish in finishes])
            # An engine may cull a face that Blender draws, and that must not uncover what was called shut in.
            backs = np.array([finish.opaque and finish.two_sided and not inward for finish in finishes])
            free[point, ray] = ~blocked(cover.mesh, fronts, backs, *((far, near) if inward else (near, far)))
        return free

    def _covers(self, points: Floats) -> Iterator[tuple[Part, Floats, Bools]]:
        """Each part that has some of these points of the world in its box, the matrix into its mesh, and which."""
        yield self.part, np.linalg.pinv(self._matrix), np.ones(len(points), bool)
        low, high = self.asset.boxes_m.transpose(1, 0, 2)
        near = np.flatnonzero(((low <= points.max(axis=0)) & (high >= points.min(axis=0))).all(axis=1))
        count = 0
        for index in near:
            other, around = self.asset.parts[index], ((points >= low[index]) & (points <= high[index])).all(axis=1)
            if (
                count < _MOST_COVERS
                and around.any()
                and other.key != self.part.key
                and _stay_together(self.part, other)
            ):
                count += 1
                yield other.levels[min(self.part.level, len(other.lower))], np.linalg.pinv(other.matrices[0]), around


def _stay_together(part: Part, other: Part) -> bool:
    if len(part.matrices) > 1 or len(other.matrices) > 1:
        return False
    if part.rig and other.rig:
        return part.rig.armature == other.rig.armature
    return not any(own.moves or own.rig or own.weights for own in (part, other))
