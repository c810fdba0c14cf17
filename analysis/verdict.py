"""Holding the findings against their limits, and saying in one sentence what they come to."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..model.messages import CANNOT_HOLD, INCOMPLETE, Notice, counted
from ..model.units import BYTES, DISTANCE, LENGTH
from .budgets import Excess, distance_m, excess
from .checks import CHECKS
from .left_out import missed
from .measuring import MeasuredPart
from .settings import Settings

SAFE, VISIBLE, OVER_BUDGET, INCOMPLETE_VERDICT = "safe", "visible", "over-budget", "incomplete"
# From the best to the worst.
LABELS = {SAFE: "Safe", VISIBLE: "Visible damage", OVER_BUDGET: "Over budget", INCOMPLETE_VERDICT: "Incomplete"}
# The problems that are no check's: a size, what another format would hold, and what none would.
SIZE, LEFT_OUT, NOT_HELD = "packed_bytes", "left_out", "not_held"


@dataclass(frozen=True)
class Problem:
    """Something that keeps an object from being safe. Field names are the JSON keys."""

    object: str | None  # None for the total size
    check: str  # its key, or SIZE, LEFT_OUT or NOT_HELD
    value: float
    limit: float
    budget: str | None  # the option that set the limit, if the user did
    message: str

    @property
    def severity(self) -> tuple[bool, float, float]:
        """A budget first, then how many times over its limit it is."""
        return self.budget is not None, self.value / self.limit if self.limit else math.inf, self.value


class Verdict(NamedTuple):
    name: str
    message: str


def by_object(parts: Iterable[MeasuredPart]) -> dict[str, list[MeasuredPart]]:
    found: dict[str, list[MeasuredPart]] = {}
    for part in parts:
        found.setdefault(part.packed.part.object, []).append(part)
    return found


def stored_bytes(parts: Iterable[MeasuredPart]) -> int:
    """With each buffer counted once."""
    return sum({p.storage: p.mesh.packed.sizes.total for part in parts for p in part.packed.levels}.values())


def find_problems(parts: Sequence[MeasuredPart], notices: Iterable[Notice], settings: Settings) -> list[Problem]:
    """At most one for each object and check, worst first. What no file can hold has one for each cause."""
    problems = [problem for name, own in by_object(parts).items() for problem in _of_object(name, own, settings)]
    for lost in (notice for notice in notices if notice.code in CANNOT_HOLD):
        problems.append(Problem(lost.object, NOT_HELD, 1, 0, None, _sentence(lost)))
    for budget in ("max_bytes", "fit_bytes"):
        if getattr(settings.budgets, budget) is not None:
            problems += _too_large(None, budget, stored_bytes(parts), settings)
    return sorted(problems, key=lambda problem: problem.severity, reverse=True)


def excesses(problems: Sequence[Problem], settings: Settings) -> Iterator[Excess]:
    for problem in sorted(problems, key=lambda problem: problem.object is None):
        if problem.budget:
            budgets = type(settings.budgets)(**{problem.budget: problem.limit})
            yield from excess(problem.object, problem.budget, problem.value, budgets)


def judge(parts: Sequence[MeasuredPart], problems: Sequence[Problem], notices: Sequence[Notice]) -> Verdict:
    """`problems` are worst first."""
    if missing := incomplete(notices):
        return missing
    partly = "; see the warnings for what was only partly checked" * any("partly" in n.code for n in notices)
    if not problems:
        return Verdict(SAFE, _how_safe(parts) + partly)
    worst = problems[0]
    more = f" (and {counted(len(problems) - 1, 'more problem')})" if problems[1:] else ""
    lengths = [p.value for p in problems if _fades(p)]
    further = (
        f"; safe from {DISTANCE.show(_rounded_up(distance_m(max(lengths))))} away"
        if len(lengths) == len(problems)
        else ""
    )
    return Verdict(OVER_BUDGET if worst.budget else VISIBLE, f"{worst.message}{more}{further}{partly}")


def _how_safe(parts: Sequence[MeasuredPart]) -> str:
    """A budget may allow more than an eye could notice, and then the closest view promises nothing."""
    levels = [level for part in parts for level in part.levels]
    for level in levels:
        view = level.settings.verdict
        for check, errors in level.errors.items():
            if (noticeable := check.noticeable(view.seen_m)) is not None and errors.figure > noticeable:
                distance = DISTANCE.show(view.closest_view_m)
                return f"Safe by your budgets, which allow errors that show from {distance} away"
    nearest, *others = map(DISTANCE.show, sorted({level.settings.verdict.closest_view_m for level in levels}))
    return f"Safe from each object's closest view, {nearest} to {others[-1]}" if others else f"Safe from {nearest} away"


def safe_from_m(parts: Sequence[MeasuredPart], problems: Sequence[Problem]) -> float | None:
    """The least closest view from which there would be no problem."""
    if not all(map(_fades, problems)):
        return None
    found = ((check, errors) for part in parts for level in part.levels for check, errors in level.errors.items())
    worst = max((errors.figure for check, errors in found if check.unit is LENGTH), default=0)
    return _rounded_up(distance_m(worst)) if worst else 0.0


def _fades(problem: Problem) -> bool:
    """Whether distance hides it."""
    return not problem.budget and problem.check in CHECKS and CHECKS[problem.check].unit is LENGTH


def incomplete(notices: Iterable[Notice], codes: Collection[str] = INCOMPLETE) -> Verdict | None:
    """That much can be told without measuring anything."""
    causes = list(dict.fromkeys(notice for notice in notices if notice.code in codes))
    if not causes:
        return None
    first, more = causes[0], f" (and {counted(len(causes) - 1, 'more cause')})" if causes[1:] else ""
    return Verdict(INCOMPLETE_VERDICT, _sentence(first) + more)


def _sentence(notice: Notice) -> str:
    return f"{notice.object}: {notice.message}" if notice.object else notice.message[0].upper() + notice.message[1:]


def object_verdicts(problems: Sequence[Problem], notices: Sequence[Notice]) -> Mapping[str | None, str]:
    """Of those that are not safe. What is missing from the whole scene is no one object's fault."""
    found = {problem.object: OVER_BUDGET if problem.budget else VISIBLE for problem in reversed(problems)}
    return found | {notice.object: INCOMPLETE_VERDICT for notice in notices if notice.code in INCOMPLETE}


def headline(verdict: str, message: str) -> str:
    return message if verdict == SAFE else f"{LABELS[verdict]}. {message}"


def _of_object(name: str, parts: Sequence[MeasuredPart], settings: Settings) -> Iterator[Problem]:
    levels = [level for part in parts for level in part.levels]
    found: dict[str, list[Problem]] = {}
    for level in levels:
        for problem in _of_level(name, level):
            found.setdefault(problem.check, []).append(problem)
    yield from (max(alike, key=lambda problem: problem.severity) for alike in found.values())
    # A figure counts a shared mesh under its first user alone, but that must not let the others pass.
    own = settings.for_object(*(name for part in parts for name in part.packed.part.names))
    if own.budgets.max_object_bytes is not None:
        yield from _too_large(name, "max_object_bytes", stored_bytes(parts), own)


def _of_level(name: str, level: MeasuredPart) -> Iterator[Problem]:
    subject = f"{name}, LOD {number}" if (number := level.packed.part.level) else name
    for check, errors in level.over_limit().items():
        limit = level.settings.limit(check) or 0.0
        budget = None if getattr(level.settings.budgets, check.budget) is None else check.budget
        when = f' in "{errors.clip}", frame {errors.frame:g}' if errors.clip else ""
        allowed = f"; the budget is {check.unit.show(limit)}" if budget else ""
        message = f"{subject}: {check.said(errors.figure)}{when}{allowed}"
        yield Problem(name, check.key, errors.figure, limit, budget, message)
    if clauses := missed(level.packed):
        message = f"{subject}: {' and '.join(clauses)}, which {level.packed.format.name} leaves out"
        yield Problem(name, LEFT_OUT, len(clauses), 0, None, message)


def _too_large(name: str | None, budget: str, size: int, settings: Settings) -> Iterator[Problem]:
    if size > (limit := getattr(settings.budgets, budget)):
        message = f"{name or 'Everything together'} takes {BYTES.show(size)}; the budget is {BYTES.show(limit)}"
        yield Problem(name, SIZE, size, limit, budget, message)


def _rounded_up(value: float) -> float:
    """To two digits, so that the distance as it is shown is far enough."""
    step = 10.0 ** (math.floor(math.log10(value)) - 1)
    return math.ceil(value / step) * step
