"""How far each group is from its snapshot, as a schedule is played: looked up in a table, or worked out as it goes."""

from collections.abc import Sequence

import numpy as np

from ..model.animation.crowd import Group
from ..model.arrays import Bools, Floats, Ints, Records
from . import drift

TABLED_AGES = 8  # all that a cap of 7 reaches
_AT_A_TIME = 16_000  # bones times frames: the arrays stay in the cache


def measure(group: Group, bones: Records) -> tuple[Floats, Floats]:
    """(F, 2, 3) its box in the world, and (F, ages, 3) its drift from the pose of 0 to `TABLED_AGES` frames before.

    A drift is the bound on the stale error (m), the furthest move of a joint (m) and the largest turn (degrees).
    """
    frames, count = len(group.palettes), len(bones)
    shapes = drift.Shapes.of(bones, group.heads[bones["joint"]])
    factors, linear = drift.split_scale(group.matrices)
    placed = group.matrices[:, :3].T.astype(np.float32)
    boxes, squares = np.zeros((2, 3, frames), np.float32), np.zeros((3, TABLED_AGES + 1, frames), np.float32)
    step = max(_AT_A_TIME // count, 8 * TABLED_AGES)
    for start in range(0, frames, step):
        # Each bone's frames lie end to end, so that one shift pairs them all with an earlier frame. What that pairs
        # with the bone before is in the overlap, or before the first frame, and is not used.
        overlap = min(start, TABLED_AGES)
        part, kept = slice(start - overlap, start + step), slice(start, start + step)
        poses = np.ascontiguousarray(group.palettes[part, bones["joint"]].transpose(3, 2, 1, 0)).reshape(4, 3, -1)
        repeated = shapes.take(np.arange(count).repeat(len(factors[part])))
        low, high = drift.posed_box(drift.mapped(np.tile(placed[:3, :, part], count), poses), repeated)
        boxes[0, :, part], boxes[1, :, part] = low.reshape(3, count, -1).min(1), high.reshape(3, count, -1).max(1)
        maps = None if linear is None else np.tile(linear[..., part], count)
        for age in range(1, TABLED_AGES + 1):
            of_bones = _squares(poses, np.roll(poses, age, axis=-1), maps, repeated)
            squares[:, age, kept] = of_bones.reshape(3, count, -1).max(axis=1)[:, overlap:]
    return (boxes + placed[3]).transpose(2, 0, 1), _drifts(squares, factors).T


def snapshot_palettes(group: Group, taken: Ints, leads: Floats) -> Floats:
    """(N, J + 1, 3, 4) of the snapshots that were taken in these frames with these leads."""
    if not leads.any():
        return group.palettes[taken]
    return drift.ahead(group.palettes[taken], group.palettes[taken - 1], leads[:, None, None, None])


class Tabled:
    """For snapshots that are the poses of earlier frames, at most `TABLED_AGES` ago."""

    def __init__(self, table: Floats) -> None:
        """`table` is (F, G, ages, 3)."""
        frames, groups, ages, _ = table.shape
        self._table, self._firsts = table.reshape(frames, groups * ages, 3), np.arange(groups) * ages

    def drifts(self, frame: int, ages: Ints) -> Floats:
        """(3, G), and zero at age 0."""
        return self._table[frame].take(self._firsts + ages, axis=0).T


class Followed:
    """For any snapshots: keeps them as an engine does, with the bones of all groups side by side."""

    def __init__(self, groups: Sequence[Group], bones: Sequence[Records]) -> None:
        self._groups, self._counts = groups, np.array([len(of) for of in bones])
        self._owners = np.arange(len(groups)).repeat(self._counts)
        firsts = np.cumsum([0, *(len(group.heads) for group in groups[:-1])])
        records = np.concatenate(bones)
        self._rows = firsts[self._owners] + records["joint"]
        self._shapes = drift.Shapes.of(records, np.concatenate([group.heads for group in groups])[self._rows])
        factors, linear = drift.split_scale(np.stack([group.matrices for group in groups], 1).reshape(-1, 4, 4))
        self._factors = factors.reshape(-1, len(groups))
        self._linear = None if linear is None else linear.reshape(3, 3, -1, len(groups))
        self._now = self._before = self._snapshots = self._poses(0)
        self._frame = 0

    def drifts(self, frame: int, ages: Ints) -> Floats:
        """(3, G), and zero at age 0. Frames come one after another."""
        self._frame, self._before, self._now = frame, self._now, self._poses(frame)
        squares = _squares(self._now, self._snapshots, self._maps(self._owners), self._shapes)
        return _drifts(_greatest(squares, self._counts), self._factors[frame]) * (ages > 0)

    def bounds_ahead_m(self, leads: Floats) -> Floats:
        """(G,) the bound in this very frame, were the snapshots taken with these leads."""
        bounds, leading = np.zeros(len(leads), np.float32), leads > 0
        if leading.any():
            bones = np.flatnonzero(leading[self._owners])
            owners, now = self._owners[bones], self._now.take(bones, axis=-1)
            change = now - drift.ahead(now, self._before.take(bones, axis=-1), leads[owners])
            squares = drift.furthest_squared(drift.mapped(self._maps(owners), change), self._shapes.take(bones))
            furthest = _greatest(squares, self._counts[leading])
            bounds[leading] = drift.bound_m(furthest, self._factors[self._frame, leading])
        return bounds

    def refit(self, groups: Bools, leads: Floats) -> None:
        taken = drift.ahead(self._now, self._before, leads[self._owners])
        self._snapshots = np.where(groups[self._owners], taken, self._snapshots)

    def _poses(self, frame: int) -> Floats:
        palettes = np.concatenate([group.palettes[frame] for group in self._groups])
        return np.ascontiguousarray(palettes.take(self._rows, axis=0).T)

    def _maps(self, owners: Ints) -> Floats | None:
        return None if self._linear is None else self._linear[:, :, self._frame].take(owners, axis=-1)


def _squares(now: Floats, then: Floats, linear: Floats | None, shapes: drift.Shapes) -> Floats:
    change = now - then
    moves = drift.mapped(linear, change)
    return np.array(
        [drift.furthest_squared(moves, shapes), drift.head_squared(moves, shapes), drift.turn_squared(change, then)]
    )


def _drifts(squares: Floats, factors: Floats) -> Floats:
    furthest, head, turn = squares
    return np.array([drift.bound_m(furthest, factors), np.sqrt(head) * factors, drift.turn_deg(turn)])


def _greatest(of_bones: Floats, counts: Ints) -> Floats:
    return np.maximum.reduceat(of_bones, np.cumsum(counts) - counts, axis=-1)
