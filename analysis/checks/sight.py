"""Which places on a part are shut in, and behind which there is something. Whatever is in doubt is neither."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product

import numpy as np

from ...model.arrays import FLOAT32_EPSILON, Bools, Floats, Ints, normalized, transformed
from ...model.asset import Asset, Part
from ..contacts.rays import blocked
from .check import PIXEL_M

_ROOM_M = 2.0  # a viewer may be inside whatever has this much room, or as much as the closest view
_SKIN_M = 2e-4  # a ray stays this far from its place, clear of the surfaces that meet there
_THIN_SKIN_M = 2e-5  # and this far where float32 allows it, if it seeks a backing: a decal lies just over its own
_FIRST, _MOST = 16, 4096  # places that are tried at first, and in all
_MOST_COVERS = 32  # of one point
_FEW_RAYS = 1024  # are followed to their ends at once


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
        for turn, directions in enumerate(_ROUNDS):
            doubtful = np.flatnonzero(~seen[places])
            is_seen = self._once(("in sight", turn), points[doubtful], partial(self._is_seen, directions))
            seen[places[doubtful[is_seen]]] = True
        return ~seen

    def backed(self, points: Floats, normals: Floats) -> Bools:
        """Whether a look through the surface at each point soon ends on something, and not on the background."""
        return self._once("backed", np.hstack([points, normals]), self._is_backed)

    @property
    def _matrix(self) -> Floats:
        return self.part.matrices[self.part.stretch.argmax()]

    @property
    def _thin_skin_m(self) -> float:
        size_m = self.part.most_stretch * np.abs(self.part.mesh.positions).max() + np.abs(self._matrix[:3, 3]).max()
        return float(np.clip(64 * FLOAT32_EPSILON * size_m, _THIN_SKIN_M, _SKIN_M))

    def _once(self, question: Hashable, rows: Floats, answer: Callable[[Floats], Bools]) -> Bools:
        """(N,) the answer for each of (N, n) rows. The trials of a search ask about the same ones again and again."""
        key = question, self.part.key, self.part.level, self._matrix.tobytes(), self.pixel_m
        known: dict[bytes, bool] = self.asset.derived.setdefault(key, {})
        names = np.ascontiguousarray(rows, np.float32).view(f"V{4 * rows.shape[1]}").ravel().tolist()
        if new := [name for name in dict.fromkeys(names) if name not in known]:
            found = answer(np.frombuffer(b"".join(new), np.float32).reshape(len(new), -1))
            known.update(zip(new, found.tolist(), strict=True))
        return np.array([known[name] for name in names], bool)

    def _is_seen(self, directions: Floats, points: Floats) -> Bools:
        rays = np.broadcast_to(directions, (len(points), *directions.shape))
        return self._free(points, rays, inward=True).any(axis=1)

    def _is_backed(self, points_and_normals: Floats) -> Bools:
        points, normals = np.hsplit(points_and_normals, 2)
        behind = -normalized(normals @ np.linalg.pinv(self._matrix[:3, :3]))
        return ~self._free(points, normalized(behind[:, None] + _ASLANT), inward=False).any(axis=1)

    def _free(self, points: Floats, directions: Floats, inward: bool) -> Bools:
        """(N, D) of (N, D, 3) rays. A viewer looks `inward` to the points, or on from them."""
        in_world, free = transformed(self._matrix, points.astype(np.float64)), np.ones(directions.shape[:2], bool)
        reach_m = min(self.pixel_m / PIXEL_M, _ROOM_M) if inward else _ROOM_M
        covers, skin_m = list(self._covers(in_world)), _SKIN_M if inward else self._thin_skin_m
        stages_m = _stages_m(skin_m, reach_m) if free.size > _FEW_RAYS else (skin_m, reach_m)
        for (start_m, end_m), (cover, to_mesh, around) in product(pairwise(stages_m), covers):
            point, ray = np.nonzero(free & around[:, None])
            if not len(point):
                continue
            near, far = (transformed(to_mesh, in_world[point] + at * directions[point, ray]) for at in (start_m, end_m))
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
        counts = np.zeros(len(points), int)
        for index in near:
            other = self.asset.parts[index]
            around = ((points >= low[index]) & (points <= high[index])).all(axis=1) & (counts < _MOST_COVERS)
            if around.any() and other.key != self.part.key and _stay_together(self.part, other):
                counts += around
                yield other.levels[min(self.part.level, len(other.lower))], np.linalg.pinv(other.matrices[0]), around


def _stages_m(skin_m: float, reach_m: float) -> list[float]:
    """Most rays end close by, and a short one is cheap to follow."""
    return [skin_m, *(own for own in (reach_m / 64, reach_m / 8) if own > skin_m), reach_m]


def _stay_together(part: Part, other: Part) -> bool:
    if len(part.matrices) > 1 or len(other.matrices) > 1:
        return False
    if part.rig and other.rig:
        return part.rig.armature == other.rig.armature
    return not any(own.moves or own.rig or own.weights for own in (part, other))
