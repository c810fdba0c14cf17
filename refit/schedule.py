"""Plays a Motion through a policy, frame by frame."""

from dataclasses import dataclass, replace

import numpy as np

from ..analysis.settings import Settings
from ..model.arrays import Floats, Ints
from ..model.job import Job, Progress
from ..model.motion import Avatar, Motion
from ..model.options.refit import AvatarOptions
from . import policies
from .facts import facts_of
from .importance import periods_of, tiers_of
from .outcome import Outcome, is_refit
from .stagger import Turns, staggered

_STATELESS = {"every-frame": policies.every_frame, "bounded": policies.bounded, "budget": policies.budget}
_FRAMES_A_STEP = 200


@dataclass(frozen=True, eq=False)
class Schedule:
    """The state at the end of each frame. All are (frames, groups); a hidden group is not stale."""

    outcomes: Ints  # of `Outcome`
    staleness: Ints  # frames since the last refit
    tiers: Ints  # of `Tier`; only the cadence policy acts on them
    pixels_per_metre: Floats  # at the nearest point of the group's box
    bound_px: Floats  # never below the true error
    error_m: Floats | None = None  # the true error, where it was asked for

    @property
    def snapshots(self) -> Ints:
        """The frame whose pose the ray tracer sees."""
        return np.arange(len(self.staleness))[:, None] - self.staleness

    @property
    def error_px(self) -> Floats | None:
        return None if self.error_m is None else self.error_m * self.pixels_per_metre


def make_schedule(motion: Motion, settings: Settings) -> Job[Schedule]:
    facts, options = (yield from facts_of(motion)), settings.refit
    sight = facts.sight(options.resolution)
    by_avatar = [_options_of(avatar, settings) for avatar in motion.avatars]
    avatars = [by_avatar[group.avatar] for group in motion.groups]
    tiers = tiers_of(sight, options, avatars)
    periods = periods_of(tiers, options, avatars) * facts.visible
    free = facts.visible & (facts.forced == Outcome.HIDDEN)

    frames, groups = shape = free.shape
    outcomes, staleness, bound_px = facts.forced.copy(), np.zeros(shape, np.int32), np.zeros(shape)
    turns = Turns(np.zeros(groups, int), np.zeros(groups, int))
    for frame in range(frames):
        if frame % _FRAMES_A_STEP == 0:
            yield Progress("Scheduling refits", frame, frames)
        ages = (staleness[frame - 1] + 1) * free[frame]
        bound_m, move_m, turn_deg = facts.drifts(frame, ages).T
        triangles, bounds = facts.triangles * facts.visible[frame], bound_m * sight.pixels_per_metre[frame]
        now = policies.Now(frame, triangles, ages, sight.distance_m[frame], bounds, move_m, turn_deg)
        if options.policy == "cadence":
            turns = staggered(turns, periods[frame], frame, ages, triangles, options.max_staleness)
            decided = policies.cadence(now, options, turns)
        else:
            decided = _STATELESS[options.policy](now, options)
        np.copyto(outcomes[frame], decided, where=free[frame])
        stale = ~is_refit(decided)
        staleness[frame], bound_px[frame] = ages * stale, bounds * stale
    return Schedule(outcomes, staleness, tiers, sight.pixels_per_metre, bound_px)


def with_errors(motion: Motion, schedule: Schedule) -> Job[Schedule]:
    facts = yield from facts_of(motion)
    error_m = np.zeros(schedule.staleness.shape)
    for index, ages in enumerate(schedule.staleness.T):
        yield Progress("Measuring stale error", index, len(motion.groups))
        error_m[:, index] = facts.errors_m(index, ages)
    return replace(schedule, error_m=error_m)


def _options_of(avatar: Avatar, settings: Settings) -> AvatarOptions:
    """Instances share their armature, so a rule for the instancer comes first."""
    own = settings.for_object(avatar.object).avatar
    return own if own != settings.avatar else settings.for_object(avatar.armature).avatar
