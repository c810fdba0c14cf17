"""The schedulers. Each decides one frame from what an engine knows in that frame, and changes nothing.

What they return for a group that is hidden, or whose refit is forced, is ignored.
"""

from typing import NamedTuple

import numpy as np

from ..model.arrays import Floats, Ints
from ..model.options.refit import RefitOptions
from .outcome import Outcome
from .stagger import Turns

THRESHOLD_DISTANCE_M = 10.0  # at which the pose thresholds are given
_SLACK = 1e-3  # triangles: a share of a sum is seldom exact


class Now(NamedTuple):
    """One frame. Arrays are (G,), and compare the current pose with the snapshot of the last refit."""

    frame: int
    triangles: Ints  # 0 where hidden
    ages: Ints  # frames since the last refit; 0 where one is forced now, or the group is hidden
    distance_m: Floats
    bound_px: Floats
    move_m: Floats
    turn_deg: Floats


def every_frame(now: Now, _options: RefitOptions) -> Ints:
    return np.full(len(now.ages), Outcome.DUE)


def cadence(now: Now, options: RefitOptions, turns: Turns) -> Ints:
    due = now.frame % np.maximum(turns.periods, 1) == turns.phases
    scale = now.distance_m / THRESHOLD_DISTANCE_M
    moved = (now.move_m > options.pose_move_m * scale) | (now.turn_deg > options.pose_turn_deg * scale)
    can_wait = now.ages + turns.periods <= options.max_staleness + 1

    outcomes = np.full(len(due), Outcome.SKIPPED_BY_CADENCE)
    outcomes[due] = Outcome.STALENESS_CAP
    outcomes[due & can_wait] = Outcome.SKIPPED_BY_POSE
    outcomes[due & moved] = Outcome.DUE
    return outcomes


def bounded(now: Now, options: RefitOptions) -> Ints:
    capped, over = now.ages > options.max_staleness, now.bound_px > options.max_error_px
    waiting = (now.ages > 0) & ~capped & ~over

    # If each bound goes on growing as it has, these are the periods, and their load is that of an average frame.
    lasts = np.where(now.bound_px > 0, options.max_error_px * now.ages / np.maximum(now.bound_px, 1e-12), np.inf)
    periods = np.floor(np.minimum(lasts, options.max_staleness)) + 1
    room = (now.triangles / periods).sum() - now.triangles[~waiting].sum()
    # Among equals the stillest go first: they then keep their new place, while the others drift apart anyway.
    order = np.lexsort((now.bound_px, -now.ages / periods))

    outcomes = np.full(len(over), Outcome.SKIPPED_BY_POSE)
    outcomes[_fitting(order[waiting[order]], now.triangles, room)] = Outcome.EARLY
    outcomes[capped] = Outcome.STALENESS_CAP
    outcomes[over] = Outcome.OVER_LIMIT
    return outcomes


def budget(now: Now, options: RefitOptions) -> Ints:
    capped, total = now.ages > options.max_staleness, now.triangles.sum()
    waiting = (now.ages > 0) & ~capped

    # Left alone, the groups with small bounds would reach the cap together and break the budget.
    allowance = max(options.budget, 1 / (options.max_staleness + 1)) * total
    order = np.lexsort((-now.bound_px, -now.ages))
    oldest = order[waiting[order]]
    queued = np.cumsum(now.triangles[oldest])
    excess = (queued - allowance * (options.max_staleness + 1 - now.ages[oldest])).max(initial=0)
    overflow = oldest[queued - now.triangles[oldest] < excess - _SLACK]
    early = _fitting(overflow, now.triangles, allowance - now.triangles[~waiting].sum())
    waiting[early] = False

    room = options.budget * total - now.triangles[~waiting].sum()
    order = np.argsort(-now.bound_px, kind="stable")
    moved = now.bound_px > 0
    outcomes = np.where(moved, Outcome.SKIPPED_BY_CADENCE, Outcome.SKIPPED_BY_POSE)
    outcomes[_fitting(order[(waiting & moved)[order]], now.triangles, room)] = Outcome.LARGEST_BOUND
    outcomes[early] = Outcome.EARLY
    outcomes[capped] = Outcome.STALENESS_CAP
    return outcomes


def _fitting(groups: Ints, triangles: Ints, room: float) -> list[int]:
    """Those of `groups` that fit into `room` triangles, taken in order. One that is too large is passed over."""
    chosen, left = [], float(room) + _SLACK
    for group, size in zip(groups.tolist(), triangles[groups].tolist(), strict=True):
        if size <= left:
            chosen.append(group)
            left -= size
    return chosen
