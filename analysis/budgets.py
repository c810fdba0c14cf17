"""Holding figures against their limits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..encoding.options import Budgets
from .checks.measures import MEASURES
from .figures import Figures, ObjectFigures
from .plan import PackedPart
from .settings import OPTIONS, Settings


@dataclass(frozen=True)
class Excess:
    """A figure over its budget. `object` is None for a total."""

    object: str | None
    budget: str  # the option, such as "max_position_error_m"
    value: float
    limit: float
    message: str


def excess(name: str | None, budget: str, value: float | None, budgets: Budgets) -> Iterator[Excess]:
    """One, if `value` is over that budget."""
    limit, option = getattr(budgets, budget), OPTIONS[budget]
    if limit is not None and value is not None and value > limit:
        shown, allowed = option.unit.show(value), option.unit.show(limit)
        if shown == allowed:
            shown, allowed = option.text(float(value)), option.text(float(limit))
        yield Excess(name, budget, value, limit, f"{name or 'Total'}: {shown} is over {option.key} of {allowed}")


def over_budget(
    objects: Sequence[ObjectFigures], parts: Sequence[PackedPart], totals: Figures, settings: Settings
) -> Iterator[Excess]:
    # A figure counts a shared mesh under its first user alone, but it must not let the others pass.
    sizes: dict[str, dict[object, int]] = {}
    for packed in parts:
        sizes.setdefault(packed.part.object, {}).update({p.storage: p.mesh.packed.sizes.total for p in packed.levels})
    for figures in objects:
        budgets = settings.for_object(figures.name).budgets
        for key in MEASURES:
            yield from excess(figures.name, f"max_{key}", getattr(figures, f"max_{key}"), budgets)
        yield from excess(figures.name, "max_object_bytes", sum(sizes[figures.name].values()), budgets)
    yield from excess(None, "max_bytes", totals.packed_bytes, settings.budgets)
