"""Holding a simulation against its limits."""

from collections.abc import Iterator
from typing import Any

from ..analysis.budgets import Excess, excess
from ..analysis.settings import Settings
from .statistics import Simulation

# Budget -> the figure that it limits.
_OF_GROUP = {"max_stale_error_m": "max_error_m", "max_stale_error_px": "max_error_px"}
_OF_TOTALS = {"max_cost_ratio": "cost_ratio", "max_peak_cost_ratio": "peak_cost_ratio"}


def over_refit_budgets(simulation: Simulation, settings: Settings) -> Iterator[Excess]:
    """A rule may name a group's mesh, its instancer or its armature; the first of those that has a limit wins."""
    usual: Any = settings.refit_budgets
    for budget, figure in _OF_TOTALS.items():
        yield from excess(None, budget, getattr(simulation.totals, figure), usual)
    for group, figures in zip(simulation.motion.groups, simulation.groups, strict=True):
        names = (group.rig.object, group.object, group.rig.armature)
        candidates: list[Any] = [settings.for_object(name).refit_budgets for name in names]
        for budget, figure in _OF_GROUP.items():
            own = (of for of in candidates if getattr(of, budget) != getattr(usual, budget))
            yield from excess(group.name, budget, getattr(figures, figure), next(own, usual))
