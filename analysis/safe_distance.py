"""From how far away no finding can be seen."""

import math
from collections.abc import Iterator, Sequence

from ..model.units import DISTANCE
from .blocks import in_blocks
from .checks.check import Check
from .checks.findings import Judged
from .measuring import MeasuredPart

Pairs = frozenset[tuple[str | None, str]]  # of an object and the key of a check


def how_safe(parts: Sequence[MeasuredPart], accepted: Pairs) -> str:
    """A budget may allow more than an eye could notice, and then the closest view promises nothing."""
    if views_m := in_blocks(_views_that_show, parts, accepted):
        return f"Safe by your budgets, which allow errors that show from {DISTANCE.show(views_m[0])} away"
    nearest, *others = map(DISTANCE.show, sorted(set(in_blocks(_closest_views, parts))))
    return f"Safe from each object's closest view, {nearest} to {others[-1]}" if others else f"Safe from {nearest} away"


def unseen_from_m(parts: Sequence[MeasuredPart], accepted: Pairs) -> float | None:
    """None where no distance hides them."""
    if (furthest := max(in_blocks(_furthest, parts, accepted))) == math.inf:
        return None
    return _rounded_up(furthest) if furthest else 0.0


def _closest_views(parts: Sequence[MeasuredPart]) -> set[float]:
    return {level.settings.verdict.closest_view_m for part in parts for level in part.levels}


def _views_that_show(parts: Sequence[MeasuredPart], accepted: Pairs) -> Iterator[float]:
    return (level.settings.verdict.closest_view_m for level, _, seen in _not_accepted(parts, accepted) if seen.is_over)


def _furthest(parts: Sequence[MeasuredPart], accepted: Pairs) -> Iterator[float]:
    distances = [0.0]
    for level, check, seen in _not_accepted(parts, accepted):
        # What a budget allows is no problem from any distance, though it shows.
        if seen.safe_from < math.inf or level.judged[check].is_over:
            distances.append(seen.safe_from * level.settings.verdict.closest_view_m)
    yield max(distances)


def _not_accepted(parts: Sequence[MeasuredPart], accepted: Pairs) -> Iterator[tuple[MeasuredPart, Check, Judged]]:
    """Each level's findings, beside what an eye could notice."""
    for part in parts:
        for level in part.levels:
            for check, seen in level.seen.items():
                if (part.packed.part.object, check.key) not in accepted:
                    yield level, check, seen


def _rounded_up(value: float) -> float:
    """To two digits, so that the distance as it is shown is far enough."""
    step = 10.0 ** (math.floor(math.log10(value)) - 1)
    return math.ceil(value / step) * step
