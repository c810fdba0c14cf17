"""Each check on a page: its worst figure beside its limit, and how its errors are spread."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from ...analysis.checks import CHECKS
from ...analysis.checks.check import Check
from ...analysis.checks.departure import SURFACE
from ...analysis.checks.findings import common_limit
from ...analysis.measuring import MeasuredPart
from ...analysis.report import Report
from ...analysis.spread import histogram
from ...analysis.totals import TOTALS
from ...analysis.verdict import LEFT_OUT, NOT_HELD, SIZE, by_object, stored_bytes
from ...analysis.verify import Analysis
from ...model.units import BYTES, DISTANCE, NUMBER, TRIANGLES, Unit
from . import page
from .charts import histogram_chart
from .page import Cell, Html, tag


@dataclass(frozen=True)
class _Reading:
    """One object's figure, beside its limit."""

    object: str
    value: float
    limit: float
    is_budget: bool
    severity: tuple[float, ...] = ()


def checks_section(analysis: Analysis) -> Html:
    return page.section(
        "Checks",
        page.sortable(
            ["Check", "Result", "Figure", "Limit", "Set by", "Worst object"],
            sorted(
                (*_checks(analysis), *_sizes(analysis), *_left_out(analysis.report)), key=lambda row: not row[1].over
            ),
        ),
        note="Each figure is measured on the decoded data. Without a budget, the limit is what an eye could notice "
        f"from {_closest_view(analysis)}.",
    )


def errors_section(analysis: Analysis) -> Html:
    return page.section(
        "Errors",
        page.grid(list(_histograms(analysis)), "small"),
        note="How many vertices have each error, measured on the decoded data. Each tick is ten times the last; "
        "the first bar includes all that is smaller.",
    )


def _checks(analysis: Analysis) -> Iterator[list[Cell]]:
    for check in CHECKS.values():
        readings = [
            _Reading(part.packed.part.object, judged.value, judged.limit, bool(judged.budget), judged.severity)
            for part in analysis.parts
            for level in part.levels
            if (judged := level.judged.get(check))
        ]
        yield from _check_row(check.label, check.help, check.unit, readings, _accepted_on(analysis.report, check.key))


def _sizes(analysis: Analysis) -> Iterator[list[Cell]]:
    settings, limited = analysis.settings, []
    for name, parts in by_object(analysis.parts).items():
        own = settings.for_object(*(name for part in parts for name in part.packed.part.names))
        if own.budgets.max_object_bytes is not None:
            size, limit = stored_bytes(parts), own.budgets.max_object_bytes
            limited.append(_Reading(name, size, limit, True, (size / max(limit, 1),)))
    accepted = _accepted_on(analysis.report, SIZE)
    yield from _check_row("Object Size", "The packed size of one object", BYTES, limited, accepted)
    if limits := [limit for limit in (settings.budgets.max_bytes, settings.budgets.fit_bytes) if limit is not None]:
        total = _Reading("", stored_bytes(analysis.parts), min(limits), True)
        yield from _check_row("Total Size", "The packed size of all objects", BYTES, [total])
    for key, whole in TOTALS.items():
        value, most = getattr(analysis.report.totals, key), getattr(settings.budgets, f"max_{key}")
        if value is not None and most is not None:
            yield from _check_row(whole.label, "Of the whole asset", whole.unit, [_Reading("", value, most, True)])


def _left_out(report: Report) -> Iterator[list[Cell]]:
    failing, accepted = (
        [problem.object or "" for problem in problems if problem.check in (LEFT_OUT, NOT_HELD)]
        for problems in (report.problems, report.accepted)
    )
    if names := failing or accepted:
        meaning = "Objects that show something which the file does not hold"
        count = _Reading(names[0], len(names), 0, False)
        yield from _check_row("Left Out", meaning, NUMBER, [count], () if failing else accepted)


def _accepted_on(report: Report, check: str) -> set[str | None]:
    return {problem.object for problem in report.accepted if problem.check == check}


def _check_row(
    label: str, meaning: str, unit: Unit, readings: Sequence[_Reading], accepted: Collection[str | None] = ()
) -> Iterator[list[Cell]]:
    """Of the worst reading, if there is any. One that fails comes before one on an object where it is `accepted`."""
    if not readings:
        return
    failing = [own for own in readings if own.value > own.limit and own.object not in accepted]
    worst = max(failing or readings, key=lambda own: own.severity)
    result = "Accepted" if worst.object in accepted else "Passes"
    yield [
        Cell(page.joined([label, tag("small", meaning)])),
        Cell("Over" if failing else result, over=bool(failing)),
        *(page.number(figure, unit) for figure in (worst.value, worst.limit)),
        Cell("your budget" if worst.is_budget else "the default"),
        Cell(worst.object if worst.value else ""),
    ]


def _closest_view(analysis: Analysis) -> str:
    distance_m, *others = {level.settings.verdict.closest_view_m for part in analysis.parts for level in part.levels}
    return "each object's closest view" if others else f"{DISTANCE.show(distance_m)} away"


def _measured(analysis: Analysis, check: Check) -> list[MeasuredPart]:
    return [level for part in analysis.parts for level in part.levels if check in level.errors]


def _histograms(analysis: Analysis) -> Iterator[Html]:
    for key, check in CHECKS.items():
        if check.unit is TRIANGLES or not (spread := analysis.report.totals.errors[key]):
            continue
        levels = _measured(analysis, check)
        measured, title, unit = [level.errors[check] for level in levels], check.label, check.unit
        judged = [level.judged[check] for level in levels if check in level.judged]
        if check is SURFACE and any(level.packed.part.level for level in levels):  # only a budget limits those
            judged = [own for own in judged if own.budget]
        limit = common_limit(judged) if len(judged) == len(levels) else None
        if limit is None and len(judged) == len(levels) and all(own.limit for own in judged):
            measured = [replace(own.errors, values=own.ratios) for own in judged]
            title, unit, limit = f"{check.label}, in multiples of its limit at each place", NUMBER, 1
        if counts := histogram(measured):
            show = check.unit.show
            exact = f"; {counts.exact:,} exact" if counts.exact else ""
            summary = tag("small", f"Worst {show(spread.max)}{exact}", tag("br"), f"99% within {show(spread.p99)}")
            yield tag("div", tag("h3", title), summary, histogram_chart(counts, unit, limit))
