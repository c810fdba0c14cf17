"""Holding the findings against their limits, and saying in one sentence what they come to."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..model.messages import CANNOT_HOLD, INCOMPLETE, ROUTINE, Notice, counted
from ..model.units import BYTES, DISTANCE
from .accept_entries import SHAPE_KEY_GAP, Entry, entry_for, kind_of, parse
from .blocks import in_blocks
from .budgets import Budgets, Excess, excess
from .checks import CHECKS
from .left_out import missed, unfollowed_key
from .measuring import MeasuredPart
from .safe_distance import Pairs, how_safe, unseen_from_m
from .settings import Settings
from .totals import TOTALS, Totals

SAFE, VISIBLE, OVER_BUDGET, INCOMPLETE_VERDICT = "safe", "visible", "over-budget", "incomplete"
# From the best to the worst.
LABELS = {SAFE: "Safe", VISIBLE: "Visible damage", OVER_BUDGET: "Over budget", INCOMPLETE_VERDICT: "Incomplete"}
# The problems that are no check's: a size, what another format would hold, and what none would.
SIZE, LEFT_OUT, NOT_HELD = "packed_bytes", "left_out", "not_held"


@dataclass(frozen=True)
class Problem:
    """Something that keeps an object from being safe. Field names are the JSON keys."""

    object: str | None  # None for the total size
    check: str  # its key, or one of TOTALS, or SIZE, LEFT_OUT or NOT_HELD
    value: float
    limit: float
    budget: str | None  # the option that set the limit, if the user did
    message: str
    accept: str | None = None  # the entry of that option which accepts it as it is. None for the total size

    @property
    def severity(self) -> tuple[bool, float, float]:
        """A budget first, then how many times over its limit it is."""
        return self.budget is not None, self.value / self.limit if self.limit else math.inf, self.value


@dataclass(frozen=True)
class Note:
    """What can be measured but not seen, or a routine remark. It fails nothing. Fields are JSON keys."""

    object: str | None  # None for the whole scene
    check: str | None  # the key of the one that measured it
    value: float | None
    message: str
    code: str | None = None  # of a routine remark, which has no check and no value


class Verdict(NamedTuple):
    name: str
    message: str


class _Weighed(NamedTuple):
    problem: Problem
    counts: bool  # or else it is accepted


def by_object(parts: Iterable[MeasuredPart]) -> dict[str, list[MeasuredPart]]:
    found: dict[str, list[MeasuredPart]] = {}
    for part in parts:
        found.setdefault(part.packed.part.object, []).append(part)
    return found


def stored_bytes(parts: Sequence[MeasuredPart]) -> int:
    """With each buffer counted once."""
    return sum(dict(in_blocks(_buffer_bytes, parts)).values())


def _buffer_bytes(parts: Sequence[MeasuredPart]) -> Iterator[tuple[Hashable, int]]:
    return ((level.storage, level.mesh.packed.sizes.total) for part in parts for level in part.packed.levels)


def find_problems(
    parts: Sequence[MeasuredPart], totals: Totals, notices: Iterable[Notice], settings: Settings
) -> tuple[list[Problem], list[Problem]]:
    """Those that count, and those that the user has accepted, worst first.

    There is at most one for each object and check. What no file can hold has one for each cause.
    """
    found = in_blocks(_of_objects, parts, settings)
    losses = [notice for notice in notices if notice.code in CANNOT_HOLD]
    counts = Counter((lost.object, lost.code) for lost in losses)
    for lost in losses:
        accept = Entry(lost.code, counts[lost.object, lost.code]).text
        problem = Problem(lost.object, NOT_HELD, 1, 0, None, _sentence(lost), accept)
        found.append(_weighed(problem, settings.for_object(lost.object) if lost.object else settings))
    for budget in ("max_bytes", "fit_bytes"):
        if getattr(settings.budgets, budget) is not None:
            found += _too_large(None, budget, stored_bytes(parts), settings)
    found += (_Weighed(problem, True) for problem in _over_budgets(totals, settings.budgets))
    found.sort(key=lambda each: each.problem.severity, reverse=True)
    return [each.problem for each in found if each.counts], [each.problem for each in found if not each.counts]


def find_notes(parts: Sequence[MeasuredPart], problems: Sequence[Problem]) -> list[Note]:
    """At most one for each object and check, and none beside a problem or a budget. By check, the largest first."""
    failing = _pairs(problems)
    notes: dict[tuple[str | None, str | None], Note] = {}
    for note in in_blocks(_notes_of_parts, parts):
        key = note.object, note.check
        if key not in failing and (key not in notes or (note.value or 0) > (notes[key].value or 0)):
            notes[key] = note
    return sorted(notes.values(), key=lambda note: (note.check, -(note.value or 0)))


def warnings_and_notes(notices: Iterable[Notice]) -> tuple[tuple[Notice, ...], tuple[Note, ...]]:
    """Those to act on, and the routine ones."""
    distinct = dict.fromkeys(notices)
    notes = (Note(own.object, None, None, _sentence(own), own.code) for own in distinct if own.code in ROUTINE)
    return tuple(own for own in distinct if own.code not in ROUTINE), tuple(notes)


def excesses(problems: Sequence[Problem]) -> Iterator[Excess]:
    for problem in sorted(problems, key=lambda problem: problem.object is None):
        if problem.budget:
            limits: dict[str, Any] = {problem.budget: problem.limit}
            budgets = Budgets(**limits)
            yield from excess(problem.object, problem.budget, problem.value, budgets)


def judge(
    parts: Sequence[MeasuredPart], problems: Sequence[Problem], accepted: Sequence[Problem], notices: Sequence[Notice]
) -> Verdict:
    """`problems` are worst first."""
    if missing := incomplete(notices):
        return missing
    partly = "; see the warnings for what was only partly checked" * any("partly" in n.code for n in notices)
    if not problems:
        but = f"; {counted(len(accepted), 'problem is', 'problems are')} accepted" if accepted else ""
        return Verdict(SAFE, how_safe(parts, _pairs(accepted)) + but + partly)
    worst = problems[0]
    more = f" (and {counted(len(problems) - 1, 'more problem')})" if problems[1:] else ""
    distance_m = safe_from_m(parts, problems, accepted)
    further = f"; safe from {DISTANCE.show(distance_m)} away" if distance_m else ""
    return Verdict(OVER_BUDGET if worst.budget else VISIBLE, f"{worst.message}{more}{further}{partly}")


def safe_from_m(
    parts: Sequence[MeasuredPart], problems: Sequence[Problem], accepted: Sequence[Problem]
) -> float | None:
    """The least closest view from which there would be no problem."""
    if any(problem.budget or problem.check not in CHECKS for problem in problems):
        return None
    return unseen_from_m(parts, _pairs(accepted))


def _pairs(problems: Sequence[Problem]) -> Pairs:
    return frozenset((problem.object, problem.check) for problem in problems)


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


def _of_objects(parts: Sequence[MeasuredPart], settings: Settings) -> Iterator[_Weighed]:
    for name, own in by_object(parts).items():
        yield from _of_object(name, own, settings)


def _of_object(name: str, parts: Sequence[MeasuredPart], settings: Settings) -> Iterator[_Weighed]:
    levels = [level for part in parts for level in part.levels]
    found: dict[str, list[_Weighed]] = {}
    for level in levels:
        for problem in _of_level(name, level):
            found.setdefault(problem.check, []).append(_weighed(problem, level.settings))
    yield from (max(alike, key=lambda each: (each.counts, each.problem.severity)) for alike in found.values())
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
        message = f"{subject}: {level.symptoms.get(check) or check.said(judged.value)}{when}{allowed}"
        yield Problem(name, check.key, judged.value, limit, budget, message, _entry(check.key, judged.value))
    if clauses := missed(level):
        holder = level.settings.pack.target.holder(level.packed.format)
        message = f"{subject}: {' and '.join(clauses)}, which {holder} leaves out"
        yield Problem(name, LEFT_OUT, len(clauses), 0, None, message, _entry(LEFT_OUT, len(clauses)))
    if unfollowed := unfollowed_key(level):
        gap_m, limit_m, sentence = unfollowed
        yield Problem(name, NOT_HELD, gap_m, limit_m, None, f"{subject}: {sentence}", Entry(SHAPE_KEY_GAP, gap_m).text)


def _weighed(problem: Problem, settings: Settings) -> _Weighed:
    """Against what these settings accept, which its message then tells."""
    now = parse(problem.accept) if problem.accept else None
    if not (now and (then := entry_for(now.kind, settings.verdict.accept))):
        return _Weighed(problem, True)
    counts = not then.allows(now.size or 0)
    if counts:
        remark = f"clearly worse than the accepted {then.text}"
    else:
        remark = "accepted at any size" if then.size is None else f"accepted as {then.text}"
    return _Weighed(replace(problem, message=f"{problem.message} ({remark})"), counts)


def _entry(check: str, value: float) -> str:
    return Entry(kind_of(check), value).text


def _notes_of_parts(parts: Sequence[MeasuredPart]) -> Iterator[Note]:
    return (note for part in parts for level in part.levels for note in _notes_of(part.packed.part.object, level))


def _notes_of(name: str, level: MeasuredPart) -> Iterator[Note]:
    for check, judged in level.judged.items():
        errors = level.errors[check]
        if check.note and not judged.budget and errors.figure > (level.settings.limit(check) or 0):
            yield Note(name, check.key, errors.figure, f"{_subject(name, level)}: {check.note(level.packed, errors)}")


def _subject(name: str, level: MeasuredPart) -> str:
    return f"{name}, LOD {number}" if (number := level.packed.part.level) else name


def _too_large(name: str | None, budget: str, size: int, settings: Settings) -> Iterator[_Weighed]:
    if size > (limit := getattr(settings.budgets, budget)):
        message = f"{name or 'Everything together'} takes {BYTES.show(size)}; the budget is {BYTES.show(limit)}"
        accept = _entry(SIZE, size) if name else None
        yield _weighed(Problem(name, SIZE, size, limit, budget, message, accept), settings)


def _over_budgets(totals: Totals, budgets: Budgets) -> Iterator[Problem]:
    for key, total in TOTALS.items():
        value, limit = getattr(totals, key), getattr(budgets, budget := f"max_{key}")
        if value is not None and limit is not None and value > limit:
            message = f"{total.symptom.format(total.unit.show(value))}; the budget is {total.unit.show(limit)}"
            yield Problem(None, key, value, limit, budget, message)
