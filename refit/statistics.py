"""A schedule summed up: in total, by group and by frame.

Rates, costs and reasons leave out the first frame, which builds everything under any policy. A measure that does not
apply is None, as are the errors where only their bounds were asked for.
"""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..analysis.verdict import Note, warnings_and_notes
from ..model.animation.crowd import Motion
from ..model.arrays import Floats, Ints
from ..model.hardware import Hardware
from ..model.messages import Notice
from ..model.options.refit import RefitOptions
from .cost import Work, estimate, work_of
from .facts import Facts
from .level_statistics import LevelStatistics, level_statistics, ray_memory
from .outcome import REASONS, Outcome, is_refit
from .schedule import Schedule


@dataclass(frozen=True, kw_only=True)
class _Figures:
    triangles: int
    refits_per_frame: float | None
    builds_per_frame: float | None  # those of the refits that change the level, and so are builds
    skipped_by_cadence_per_frame: float | None
    skipped_by_pose_per_frame: float | None
    max_staleness_frames: int
    cost_ratio: float | None
    estimated_ms: float | None  # a frame: see `cost`
    extra_skinned_vertices_per_frame: (
        float | None
    )  # of refits with a lead or a lower level, which are not what is drawn
    extra_skinning_ratio: float | None  # those vertices over the visible ones
    max_bound_px: float | None
    max_error_m: float | None
    max_error_px: float | None
    max_seam_m: float | None  # the widest that a seam between two meshes opens. None if there is no seam
    max_seam_px: float | None
    worst_frame: int | None  # simulated, from 0: of the largest error in pixels, or else bound. None if that is 0
    refits_by_reason: Mapping[str, int]


@dataclass(frozen=True, kw_only=True)
class GroupStatistics(_Figures):
    name: str
    avatar: str
    frames_by_level: tuple[int, ...]  # in which rays see each level, from the finest


@dataclass(frozen=True, kw_only=True)
class SimulationTotals(_Figures):
    groups: int
    avatars: int
    frames: int
    peak_cost_ratio: float | None
    estimated_every_frame_ms: float | None
    card: str | None  # that the times are estimated for; None where the user gave the time
    worst_group: str | None
    blas_bytes: int  # the mean of the frames
    peak_blas_bytes: int
    finest_blas_bytes: int  # the mean, were rays to see every finest level
    snapshot_bytes: int
    peak_snapshot_bytes: int

    @property
    def worst_px(self) -> float | None:
        """What is held against the pixel limit: the largest error or open seam."""
        return None if self.max_error_px is None else max(self.max_error_px, self.max_seam_px or 0)


@dataclass(frozen=True, eq=False)
class FrameStatistics:
    """(F,) arrays, the first frame included."""

    scene_frame: Floats
    refits: Ints
    skipped_by_cadence: Ints
    skipped_by_pose: Ints
    max_staleness_frames: Ints
    cost_ratio: Floats
    estimated_ms: Floats
    max_bound_px: Floats
    max_error_m: Floats | None
    max_error_px: Floats | None
    refits_by_reason: Mapping[str, Ints]
    builds: Ints
    blas_bytes: Ints
    snapshot_bytes: Ints
    max_seam_px: Floats | None


@dataclass(frozen=True, eq=False)
class Simulation:
    options: RefitOptions
    totals: SimulationTotals
    groups: tuple[GroupStatistics, ...]  # in the order of `motion.groups`
    frames: FrameStatistics
    warnings: tuple[Notice, ...]
    facts: Facts
    schedule: Schedule
    over_budget: tuple[Any, ...] = ()  # of `analysis.budgets.Excess`, which is above this package
    levels: tuple[LevelStatistics, ...] = ()  # where rays may see lower ones
    notes: tuple[Note, ...] = ()
    schema: int = 1

    @property
    def motion(self) -> Motion:
        return self.facts.motion

    @property
    def worst_avatar(self) -> str | None:
        return next((group.avatar for group in self.groups if group.name == self.totals.worst_group), None)


class _Tally:
    """Each group's sums and maxima over the frames, from which the figures of any run of groups follow."""

    def __init__(self, facts: Facts, schedule: Schedule, work: Work, ms: Floats | None) -> None:
        outcomes, error_px, triangles = schedule.outcomes, schedule.error_px, facts.triangles
        self._steps, self._triangles, self._ms = len(outcomes) - 1, triangles.tolist(), _listed(ms)
        self._counts = np.stack([(outcomes[1:] == outcome.value).sum(axis=0) for outcome in Outcome], axis=1)
        shown, vertices = self._steps - self._counts[:, Outcome.HIDDEN], facts.level_vertices
        is_own = is_refit(outcomes) & ((schedule.leads > 0) | (schedule.levels > 0))
        by_frame = work.total, schedule.of_levels(vertices) * is_own, schedule.built
        spent, skinned_again, builds = (own[1:].sum(axis=0) for own in by_frame)
        self._work = np.column_stack([spent, triangles * shown, skinned_again, vertices[:, 0] * shown, builds])
        self._seams = {
            "max_seam_m": _by_group(facts, schedule.seam_m),
            "max_seam_px": _by_group(facts, schedule.seam_px),
        }
        measures = {"max_bound_px": schedule.bound_px, "max_error_m": schedule.error_m, "max_error_px": error_px}
        self._largest = {key: _listed(None if of is None else of.max(axis=0)) for key, of in measures.items()}
        self._staleness = schedule.staleness.max(axis=0).tolist()
        badness = schedule.bound_px if error_px is None else error_px
        self.badness, self._worst_frames = badness.max(axis=0).tolist(), badness.argmax(axis=0).tolist()

    def figures(self, groups: slice) -> dict[str, Any]:
        counts = self._counts[groups].sum(axis=0).tolist()
        refitted, shown, skinned_again, skinned, builds = self._work[groups].sum(axis=0).tolist()
        by_reason = {reason.key: counts[reason] for reason in REASONS if counts[reason]}
        worst = max(self.badness[groups], default=0)
        frames = (f for f, of in zip(self._worst_frames[groups], self.badness[groups], strict=True) if of == worst)
        return {
            "triangles": sum(self._triangles[groups]),
            "refits_per_frame": _ratio(sum(by_reason.values()), self._steps),
            "builds_per_frame": _ratio(builds, self._steps),
            "skipped_by_cadence_per_frame": _ratio(counts[Outcome.SKIPPED_BY_CADENCE], self._steps),
            "skipped_by_pose_per_frame": _ratio(counts[Outcome.SKIPPED_BY_POSE], self._steps),
            "max_staleness_frames": max(self._staleness[groups], default=0),
            "cost_ratio": _ratio(refitted, shown),
            "estimated_ms": math.fsum(self._ms[groups]) if self._ms else None,
            "extra_skinned_vertices_per_frame": _ratio(skinned_again, self._steps),
            "extra_skinning_ratio": _ratio(skinned_again, skinned),
            **{key: max(values[groups], default=None) for key, values in self._largest.items()},
            **{key: max(itertools.chain(*values[groups]), default=None) for key, values in self._seams.items()},
            "worst_frame": min(frames) if worst else None,
            "refits_by_reason": by_reason,
        }


def summarize(facts: Facts, schedule: Schedule, options: RefitOptions, hardware: Hardware) -> Simulation:
    outcomes, error_m, error_px = schedule.outcomes, schedule.error_m, schedule.error_px
    motion, triangles = facts.motion, facts.triangles
    work, shown = work_of(facts, schedule), (outcomes != Outcome.HIDDEN.value) * triangles
    memory = ray_memory(facts, schedule, options, hardware)
    times = estimate(triangles, work, shown, hardware, options.every_frame_ms)
    tally = _Tally(facts, schedule, work, times.by_group)
    cost_ratio = work.total.sum(axis=1) / np.maximum(shown.sum(axis=1), 1)
    frames = FrameStatistics(
        scene_frame=motion.scene_frames,
        refits=is_refit(outcomes).sum(axis=1),
        skipped_by_cadence=(outcomes == Outcome.SKIPPED_BY_CADENCE.value).sum(axis=1),
        skipped_by_pose=(outcomes == Outcome.SKIPPED_BY_POSE.value).sum(axis=1),
        max_staleness_frames=schedule.staleness.max(axis=1, initial=0),
        cost_ratio=cost_ratio,
        estimated_ms=times.by_frame,
        max_bound_px=schedule.bound_px.max(axis=1, initial=0),
        max_error_m=None if error_m is None else error_m.max(axis=1, initial=0),
        max_error_px=None if error_px is None else error_px.max(axis=1, initial=0),
        refits_by_reason={reason.key: (outcomes == reason.value).sum(axis=1) for reason in REASONS},
        builds=schedule.built.sum(axis=1),
        blas_bytes=memory.blas,
        snapshot_bytes=memory.snapshot,
        max_seam_px=schedule.seam_px.max(axis=1) if facts.seams and schedule.seam_px is not None else None,
    )
    groups = tuple(
        GroupStatistics(
            name=group.name,
            avatar=motion.avatars[group.avatar].name,
            frames_by_level=tuple(
                np.bincount(schedule.levels[facts.visible[:, i], i], minlength=len(group.levels)).tolist()
            ),
            **tally.figures(slice(i, i + 1)),
        )
        for i, group in enumerate(motion.groups)
    )
    totals = SimulationTotals(
        groups=len(groups),
        avatars=len(motion.avatars),
        frames=len(outcomes),
        peak_cost_ratio=float(cost_ratio[1:].max()) if shown[1:].any() else None,
        estimated_every_frame_ms=times.every_frame if groups else None,
        card=times.card,
        worst_group=groups[np.argmax(tally.badness)].name if any(tally.badness) else None,
        blas_bytes=round(memory.blas.mean()),
        peak_blas_bytes=int(memory.blas.max()),
        finest_blas_bytes=round(memory.finest_blas.mean()),
        snapshot_bytes=round(memory.snapshot.mean()),
        peak_snapshot_bytes=int(memory.snapshot.max()),
        **tally.figures(slice(None)),
    )
    levels = tuple(level_statistics(facts, schedule)) if options.uses_levels else ()
    warnings, notes = warnings_and_notes(motion.notices)
    return Simulation(options, totals, groups, frames, warnings, facts, schedule, levels=levels, notes=notes)


def _by_group(facts: Facts, by_seam: Floats | None) -> list[list[float]]:
    """The largest figure of each of a group's seams, from (F, seams)."""
    found: list[list[float]] = [[] for _ in facts.motion.groups]
    for seam, largest in zip(facts.seams, _listed(None if by_seam is None else by_seam.max(axis=0)), strict=False):
        for group in seam.groups:
            found[group].append(largest)
    return found


def _listed(values: Floats | None) -> list[float]:
    return [] if values is None else values.tolist()


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
