"""Plays a Motion through a policy, frame by frame."""

from dataclasses import dataclass, replace

import numpy as np

from ..analysis.settings import Settings
from ..model.animation.crowd import Avatar, Group, Motion
from ..model.arrays import Floats, Ints
from ..model.job import Job, Progress
from ..model.options.refit import AvatarOptions, RefitOptions
from . import policies
from .facts import Facts
from .importance import periods_of, tiers_of
from .outcome import Outcome, is_refit
from .policies import Now
from .snapshots import TABLED_AGES, Followed, Tabled, snapshot_palettes
from .stagger import Turns, staggered

_STATELESS = {"bounded": policies.bounded, "budget": policies.budget}
_FRAMES_A_STEP = 100
_FIRST_MEASURED = 32


@dataclass(frozen=True, eq=False)
class Schedule:
    """The state at the end of each frame. All are (frames, groups); a hidden group is not stale."""

    outcomes: Ints  # of `Outcome`
    staleness: Ints  # frames since the last refit
    leads: Floats  # frames by which the snapshot ran ahead of the pose when it was taken
    tiers: Ints  # of `Tier`; only the cadence policy acts on them
    pixels_per_metre: Floats  # at the nearest point of the group's box
    bound_px: Floats  # never below the true error
    error_m: Floats | None = None  # the true error, where it was asked for

    @property
    def snapshots(self) -> Ints:
        """The frame in which the snapshot that the ray tracer sees was taken."""
        return np.arange(len(self.staleness))[:, None] - self.staleness

    def snapshot(self, group: Group, index: int, frame: int) -> Floats:
        """The palette that the ray tracer sees in this frame, of the group at `index`."""
        at = slice(frame, frame + 1), index
        return snapshot_palettes(group, frame - self.staleness[at], self.leads[at])[0]

    @property
    def error_px(self) -> Floats | None:
        return None if self.error_m is None else self.error_m * self.pixels_per_metre


def make_schedule(facts: Facts, settings: Settings) -> Job[Schedule]:
    motion, options = facts.motion, settings.refit
    sight, avatars = facts.sight(options.resolution), avatar_options(motion, settings)
    tiers = tiers_of(sight, options, avatars)
    free = facts.visible & (facts.forced == Outcome.HIDDEN.value)
    frames, groups = shape = free.shape
    staleness, leads, bound_px = np.zeros(shape, np.int32), np.zeros(shape, np.float32), np.zeros(shape)
    if options.policy == "every-frame" or not groups:
        outcomes = np.where(free, np.int8(Outcome.DUE), facts.forced)
        return Schedule(outcomes, staleness, leads, tiers, sight.pixels_per_metre, bound_px)

    is_tabled = options.max_staleness < TABLED_AGES and not options.lead
    snapshots = Tabled(facts.drifts) if is_tabled else Followed(motion.groups, facts.bones)
    periods, triangles = periods_of(tiers, options, avatars) * facts.visible, facts.triangles * facts.visible
    decided, turns = np.zeros(shape, np.int8), Turns(np.zeros(groups, int), np.zeros(groups, int))
    ages, held = np.zeros(groups, int), np.zeros(groups)
    for frame, (is_free, pixels_per_metre) in enumerate(zip(free, sight.pixels_per_metre, strict=True)):
        if frame % _FRAMES_A_STEP == 0:
            yield Progress("Scheduling refits", frame, frames)
        ages, held = (ages + 1) * is_free, held * is_free
        bound_m, move_m, turn_deg = snapshots.drifts(frame, ages)
        bound_px[frame] = bound_m * pixels_per_metre
        now = Now(frame, triangles[frame], ages, held, sight.distance_m[frame], bound_px[frame], move_m, turn_deg)
        if options.policy == "cadence":
            turns = staggered(turns, periods[frame], frame, ages, now.triangles, options.max_staleness)
            decided[frame] = policies.cadence(now, options, turns)
        else:
            decided[frame] = _STATELESS[options.policy](now, options)
        refitted = is_refit(decided[frame])
        bound_px[frame][refitted] = 0
        staleness[frame] = ages = np.where(refitted, 0, ages)
        if isinstance(snapshots, Followed):
            if options.lead:
                step_px = (facts.drifts[frame, :, 1, 0] * pixels_per_metre).astype(np.float64)
                wanted = policies.wanted_leads(now, options, turns, step_px) * (is_free & refitted)
                taken, fresh_px = _within_limit(wanted, snapshots.bounds_ahead_m(wanted) * pixels_per_metre, options)
                leads[frame] = held = np.where(refitted, taken, held)
                bound_px[frame] += fresh_px
            snapshots.refit(ages == 0, leads[frame])
    return Schedule(np.where(free, decided, facts.forced), staleness, leads, tiers, sight.pixels_per_metre, bound_px)


def _within_limit(leads: Floats, bound_px: Floats, options: RefitOptions) -> tuple[Floats, Floats]:
    """Both, but 0 where rounding would have a snapshot of `bounded` begin over its limit."""
    allowed = (bound_px.astype(np.float64) <= options.max_error_px) | (options.policy != "bounded")
    return leads * allowed, bound_px * allowed


def with_errors(facts: Facts, schedule: Schedule) -> Job[Schedule]:
    error_m, frames = np.zeros(schedule.staleness.shape), np.arange(len(schedule.staleness))
    for index, (ages, leads) in enumerate(zip(schedule.staleness.T, schedule.leads.T, strict=True)):
        yield Progress("Measuring stale error", index, len(facts.motion.groups))
        error_m[:, index] = facts.errors_m(frames, np.full(len(frames), index), ages, leads)
    return replace(schedule, error_m=error_m)


def worst_error_px(facts: Facts, schedule: Schedule) -> float:
    """The greatest of `with_errors`, measuring only where the bound is above the worst so far, largest bounds first."""
    bounds = schedule.bound_px.ravel()
    worst, cells, count = 0.0, np.flatnonzero(bounds), _FIRST_MEASURED
    while len(cells):
        order = np.argpartition(-bounds[cells], min(count, len(cells) - 1))
        at, cells = np.unravel_index(cells[order[:count]], schedule.bound_px.shape), cells[order[count:]]
        errors_m = facts.errors_m(at[0], at[1], schedule.staleness[at], schedule.leads[at]).astype(np.float64)
        worst = max(worst, float((errors_m * schedule.pixels_per_metre[at]).max()))
        cells, count = cells[bounds[cells] > worst], 4 * count
    return worst


def avatar_options(motion: Motion, settings: Settings) -> list[AvatarOptions]:
    """For each group."""
    by_avatar = [_options_of(avatar, settings) for avatar in motion.avatars]
    return [by_avatar[group.avatar] for group in motion.groups]


def _options_of(avatar: Avatar, settings: Settings) -> AvatarOptions:
    """Instances share their armature, so a rule for the instancer comes first."""
    own = settings.for_object(avatar.object).avatar
    return own if own != settings.avatar else settings.for_object(avatar.armature).avatar
