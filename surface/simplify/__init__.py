"""A simplifier that keeps a limit.

A place is collapsed onto a neighbour, so whatever is left is a vertex of the source, with its weights and shape keys.
Each round tries many collapses that do not touch, measures each against the source, and takes those within the limit.
The limit rises no faster than the wanted count needs, which keeps the largest error low, not just the mean.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.job import Job, Progress
from ...model.mesh import Mesh
from ..distance import batches
from .choosing import apart, cheapest, nth_cheapest
from .fans import Fans
from .islands import Islands
from .level import Level
from .proposals import Proposals
from .source import Source, Task
from .trial import Trial

_RISE = 1.1  # of the limit, after a round that got too little done
_ENOUGH = 0.3  # of the collapses that a round tried, or that were needed


class Goal(NamedTuple):
    """Simplifying stops at whichever it meets first."""

    triangles: int = 0
    limit: float = np.inf  # in the mesh's units. It is held at samples, so the true error can be somewhat more


def simplified(tasks: Sequence[Task], goals: Sequence[Sequence[Goal]]) -> Job[list[list[Mesh]]]:
    """Each mesh at each of its goals, of which each must ask for more than the one before."""
    found: list[list[Mesh]] = [[] for _ in tasks]
    kinds = [(len(own), task.motion and task.motion.kind) for task, own in zip(tasks, goals, strict=True)]
    sizes, done = [len(task.mesh.triangles) for task in tasks], 0
    for batch in batches(kinds, sizes):
        yield (progress := Progress("Simplifying", done, sum(sizes)))
        level = Level(Source([tasks[index] for index in batch]))
        yield progress
        rounds = _Rounds(level)
        yield progress
        for step in zip(*(goals[index] for index in batch), strict=True):
            counts, limits = (
                np.array([own.triangles for own in step]),
                np.array([own.limit for own in step], np.float32),
            )
            while rounds.next(counts, limits):
                yield Progress("Simplifying", done + rounds.removed, sum(sizes))
            for index, mesh in zip(batch, rounds.level.meshes(), strict=True):
                found[index].append(mesh or tasks[index].mesh)
        done += sum(sizes[index] for index in batch)
    return found


class _Rounds:
    def __init__(self, level: Level) -> None:
        self.level, self._proposals, self._islands = level, Proposals(level), Islands(level)
        self._limits = np.zeros(len(level.source.meshes), np.float32)

    @property
    def removed(self) -> int:
        return len(self.level.source.materials) - len(self.level.faces)

    def next(self, counts: Ints, ceilings: Floats) -> bool:
        """One round towards these `counts` of faces, with no limit above its ceiling. False if none is possible."""
        level, proposals, meshes = self.level, self._proposals, self.level.source.place_meshes
        if not (needed := np.maximum(level.counts - counts, 0)).any():
            return False
        # No fewer collapses than these will do, so a limit that allows fewer is too low.
        expected = proposals.expected()
        least = nth_cheapest(expected, meshes, needed // 2)
        least = np.where(np.isfinite(least), least, self._islands.least_costs())
        is_going = (needed > 0) & np.isfinite(least)
        limits = self._limits = np.where(is_going, np.minimum(np.maximum(self._limits, least), ceilings), self._limits)
        if (dropped := self._islands.drop(limits, needed)) is not None:
            proposals.changed(dropped)
            return True
        if not len(places := apart(level.places, expected <= np.where(is_going, limits, -1).take(meshes), expected)):
            return False

        own = meshes.take(places)
        fans = Fans(level, places, proposals.targets(places, limits.take(own)), proposals.is_on_border)
        trial = Trial(level, fans, limits.take(own))
        failed, chosen = trial.costs > limits.take(own), np.zeros(len(places), bool)
        savings, passed = np.bincount(fans.go_collapses, minlength=len(places)), np.flatnonzero(~failed)
        chosen[passed] = cheapest(trial.costs[passed], own[passed], savings[passed], needed)
        chosen = fans.without_twins(chosen)
        trial.commit(chosen)
        proposals.failed(places[failed], fans.targets[failed], trial.costs[failed])
        proposals.collapsed(places[chosen], fans.targets[chosen])
        proposals.changed(fans.touched(chosen))

        taken, tried = (np.bincount(own, some, len(needed)) for some in (chosen, np.isfinite(trial.costs)))
        limits[taken < _ENOUGH * np.minimum(tried, needed / 2)] *= _RISE
        return True
