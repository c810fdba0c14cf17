"""Holding the findings against their limits, and saying in one sentence what they come to."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..model.messages import CANNOT_HOLD, INCOMPLETE, Notice, counted
from ..model.units import BYTES, DISTANCE
from .budgets import Excess, excess
from .checks import CHECKS
from .left_out import missed, unfollowed_key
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


@dataclass(frozen=True)
class Note:
    """Something that can be measured, but not seen on the asset as it is. It fails nothing. Fields are JSON keys."""

    object: str
    check: str  # its key
    value: float
    message: str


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


def find_notes(parts: Sequence[MeasuredPart], problems: Sequence[Problem]) -> list[Note]:
    """At most one for each object and check, and none beside a problem or a budget. By check, the largest first."""
    failing = {(problem.object, problem.check) for problem in problems}
    notes: dict[tuple[str, str], Note] = {}
    for name, own in by_object(parts).items():
        for note in (note for part in own for level in part.levels for note in _notes_of(name, level)):
            key = name, note.check
            if key not in failing and (key not in notes or note.value > notes[key].value):
                notes[key] = note
    return sorted(notes.values(), key=lambda note: (note.check, -note.value))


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
    distance_m = safe_from_m(parts, problems)
    further = f"; safe from {DISTANCE.show(distance_m)} away" if distance_m else ""
    return Verdict(OVER_BUDGET if worst.budget else VISIBLE, f"{worst.message}{more}{further}{partly}")


def _how_safe(parts: Sequence[MeasuredPart]) -> str:
    """A budget may allow more than an eye could notice, and then the closest view promises nothing."""
    levels = [level for part in parts for level in part.levels]
    for level in levels:
        if any(seen.is_over for seen in level.seen.values()):
            distance = DISTANCE.show(level.settings.verdict.closest_view_m)
            return f"Safe by your budgets, which allow errors that show from {distance} away"
    nearest, *others = map(DISTANCE.show, sorted({level.settings.verdict.closest_view_m for level in levels}))
    return f"Safe from each object's closest view, {nearest} to {others[-1]}" if others else f"Safe from {nearest} away"


def safe_from_m(parts: Sequence[MeasuredPart], problems: Sequence[Problem]) -> float | None:
    """The least closest view from which there would be no problem."""
    if any(problem.budget or problem.check not in CHECKS for problem in problems):
        return None
    distances = [0.0]
    for level in (level for part in parts for level in part.levels):
        # What a budget allows is no problem from any distance, though it shows.
        fading = (
            seen for check, seen in level.seen.items() if seen.safe_from < math.inf or level.judged[check].is_over
        )
        distances += [seen.safe_from * level.settings.verdict.closest_view_m for seen in fading]
    if (furthest := max(distances)) == math.inf:
        return None
    return _rounded_up(furthest) if furthest else 0.0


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
    subject = _subject(name, level)
    for check, judged in level.over_limit().items():
        errors, limit, budget = judged.errors, judged.limit, judged.budget
        when = f' in "{errors.clip}", frame {errors.frame:g}' if errors.clip else ""
        allowed = f"; the budget is {check.unit.show(limit)}" if budget else ""
        message = f"{subject}: {check.said(judged.value)}{when}{allowed}"
        yield Problem(name, check.key, judged.value, limit, budget, message)
    if clauses := missed(level):
        message = f"{subject}: {' and '.join(clauses)}, which {level.packed.format.name} leaves out"
        yield Problem(name, LEFT_OUT, len(clauses), 0, None, message)
    if unfollowed := unfollowed_key(level):
        gap_m, limit_m, sentence = unfollowed
        yield Problem(name, NOT_HELD, gap_m, limit_m, None, f"{subject}: {sentence}")


def _notes_of(name: str, level: MeasuredPart) -> Iterator[Note]:
    for check, judged in level.judged.items():
        errors = level.errors[check]
        if check.note and not judged.budget and errors.figure > (level.settings.limit(check) or 0):
            yield Note(name, check.key, errors.figure, f"{_subject(name, level)}: {check.note(level.packed, errors)}")


def _subject(name: str, level: MeasuredPart) -> str:
    return f"{name}, LOD {number}" if (number := level.packed.part.level) else name


def _too_large(name: str | None, budget: str, size: int, settings: Settings) -> Iterator[Problem]:
    if size > (limit := getattr(settings.budgets, budget)):
        message = f"{name or 'Everything together'} takes {BYTES.show(size)}; the budget is {BYTES.show(limit)}"
        yield Problem(name, SIZE, size, limit, budget, message)


def _rounded_up(value: float) -> float:
    """To two digits, so that the distance as it is shown is far enough."""
    step = 10.0 ** (math.floor(math.log10(value)) - 1)
    return math.ceil(value / step) * step
