"""Searching each policy's settings for the least cost within a pixel limit, or the least error within a cost."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..analysis.settings import Settings
from ..analysis.verdict import warnings_and_notes
from ..model.job import Job, Progress
from ..model.messages import Notice
from .cost import work_of
from .facts import Facts
from .schedule import Schedule, make_schedule
from .true_errors import worst_error_px

_HALVINGS = 11
_LARGEST_BAND_M = _LARGEST_LIMIT_PX = 1000.0


@dataclass(frozen=True)
class Trial:
    """One setting tried, with its true error."""

    values: Mapping[str, Any]  # for `Settings.updated`; "policy" is one of them
    cost_ratio: float
    peak_cost_ratio: float
    max_error_px: float
    within_limit: bool

    @property
    def policy(self) -> str:
        return self.values["policy"]


@dataclass(frozen=True)
class Tuning:
    trials: tuple[Trial, ...]  # by policy, cheapest first
    best: Trial | None  # None where no setting keeps to the limits
    warnings: tuple[Notice, ...]
    schema: int = 1


def search(facts: Facts, settings: Settings, max_error_px: float | None, max_cost_ratio: float | None) -> Job[Tuning]:
    """With both limits, the cheapest that keeps to both. What no dial turns, such as the cap, stays as it is."""
    trials: list[Trial] = []

    def attempt(values: dict[str, Any]) -> Job[Trial]:
        progress = Progress("Tuning", len(trials), len(_DIALS) * (_HALVINGS + 2) + 1)
        if known := next((trial for trial in trials if trial.values == values), None):
            return known
        schedule = yield from _as_one_step(make_schedule(facts, settings.updated(**values)), progress)
        refitted, shown = work_of(facts, schedule).total[1:].sum(axis=1), facts.visible[1:] @ facts.triangles
        cost, peak = refitted.sum() / max(shown.sum(), 1), (refitted / np.maximum(shown, 1)).max(initial=0)
        error_px = worst_error_px(facts, schedule)
        within = _keeps(error_px, max_error_px) and _keeps(float(cost), max_cost_ratio)
        trials.append(Trial(values, float(cost), float(peak), error_px, within))
        return trials[-1]

    yield from attempt({"policy": "every-frame"})
    # Under every policy, the levels go by the pixel limit.
    for_levels = {"max_error_px": max_error_px} if settings.refit.ray_lods and max_error_px is not None else {}
    for dial in _DIALS:
        low, high = 0.0, 1.0
        for effort in (low, high):
            yield from attempt(_turned(dial, effort, for_levels))
        for _ in range(_HALVINGS):
            effort = (low + high) / 2
            trial = yield from attempt(_turned(dial, effort, for_levels))
            if max_error_px is None:
                needs_more = _keeps(trial.cost_ratio, max_cost_ratio)
            else:
                needs_more = not _keeps(trial.max_error_px, max_error_px)
            low, high = (effort, high) if needs_more else (low, effort)

    def merit(trial: Trial) -> tuple[float, ...]:
        first = trial.max_error_px if max_error_px is None else trial.cost_ratio
        return first, trial.cost_ratio, trial.peak_cost_ratio, trial.max_error_px

    best = min((trial for trial in trials if trial.within_limit), key=merit, default=None)
    trials.sort(key=lambda trial: (trial.policy, trial.cost_ratio))
    warnings, _ = warnings_and_notes(facts.motion.notices)  # the simulation has the notes
    return Tuning(tuple(trials), best, warnings)


def _turned(dial: Callable[[float], dict[str, Any]], effort: float, besides: dict[str, Any]) -> dict[str, Any]:
    values = dial(effort)
    return values | {name: value for name, value in besides.items() if name not in values}


def _as_one_step(job: Job[Schedule], progress: Progress) -> Job[Schedule]:
    """It pauses as often as `job` does, so that a window stays responsive."""
    try:
        while True:
            yield progress
            next(job)
    except StopIteration as finished:
        return finished.value


def _keeps(value: float, limit: float | None) -> bool:
    return limit is None or value <= limit + 1e-9


def _bands(effort: float) -> dict[str, Any]:
    near_m = _rounded(_LARGEST_BAND_M**effort - 1)
    return {"policy": "cadence", "near_m": near_m, "far_m": 2 * near_m}


def _limit(effort: float) -> dict[str, Any]:
    limit_px = _rounded(_LARGEST_LIMIT_PX ** (1 - 5 / 3 * effort))  # down to a hundredth of a pixel
    return {"policy": "bounded", "max_error_px": limit_px if effort < 1 else 0.0}


def _share(effort: float) -> dict[str, Any]:
    return {"policy": "budget", "budget": round(effort, 3)}


def _rounded(value: float) -> float:
    """To three digits, which a settings file keeps exactly."""
    return float(f"{value:.3g}")


# Each turns an effort from 0 to 1 into settings whose cost rises with it.
_DIALS: tuple[Callable[[float], dict[str, Any]], ...] = (_bands, _limit, _share)
