"""What a page says about packing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...analysis.advice import Advice
from ...analysis.checks import CHECKS
from ...analysis.checks.check import Check
from ...analysis.checks.cracks import CRACK
from ...analysis.checks.position import POSITION
from ...analysis.checks.uv import UV
from ...analysis.memory.account import Memory, Savings
from ...analysis.report import Analysis, Report
from ...analysis.spread import histogram
from ...analysis.verdict import SAFE, headline
from ...model.arrays import Ints
from ...model.messages import counted
from ...model.units import BYTES, TRIANGLES, change
from ..tables import MEMORY_CATEGORIES, comparison_table, fix_lines, memory_notes, objects_table, switches_table
from . import page
from .charts import histogram_chart
from .page import Html, tag

_NO_GPU = "There are no pictures: the machine that wrote this report has no GPU or software driver."


@dataclass(frozen=True, eq=False)
class HeatMap:
    name: str
    check: Check
    value: float
    over: bool  # its limit
    pixels: Ints  # (height, width, 3) uint8


def report_top(report: Report) -> Html:
    """The verdict, every problem, and the main figures."""
    verdict = tag("h3", headline(report.verdict, report.verdict_message))
    problems = page.bullets([problem.message for problem in report.problems]) if report.problems[1:] else ""
    return page.joined(
        [tag("div", verdict, problems, class_="card good" if report.verdict == SAFE else "alert"), _tiles(report)]
    )


def _tiles(report: Report) -> Html:
    def worst(label: str, check: Check) -> tuple[str, str, str]:
        spread = totals.errors[check.key]
        return (
            label,
            check.unit.show(spread.max if spread else None),
            spread.worst.object if spread and spread.worst else "",
        )

    totals = report.totals
    if not report.objects:
        return tag("p", "Nothing to pack: no visible object has faces.", class_="card")
    saving = f"{change(totals.source_bytes, totals.packed_bytes)} from {BYTES.show(totals.source_bytes)}"
    formats = " and ".join(sorted({figures.format for figures in report.objects}))
    return page.tiles(
        (f"Packed as {formats}", BYTES.show(totals.packed_bytes), saving),
        ("Triangles", f"{totals.triangles:,}", f"in {counted(len(report.objects), 'object')}"),
        worst("Worst position error", POSITION),
        worst("Worst UV error", UV),
        worst("Widest crack", CRACK),
    )


def report_sections(analysis: Analysis, heat_maps: Sequence[HeatMap] | None) -> Iterator[Html]:
    """`heat_maps` is None where they could not be drawn."""
    report = analysis.report
    if not report.objects:
        return
    yield page.section("Advice", page.card(page.bullets([_advice(advice) for advice in report.advice])))
    yield page.section(
        "Worst objects",
        page.aside(_NO_GPU) if heat_maps is None else page.grid([_figure(heat_map) for heat_map in heat_maps]),
    )
    if report.memory:
        yield _memory(report.memory)
    yield page.section(
        "Errors",
        page.grid(list(_histograms(analysis)), "small"),
        note="How many vertices have each error, measured on the decoded data. Each tick is ten times the last; "
        "the first bar includes all that is smaller.",
    )
    yield page.section("Objects", page.table(objects_table(report)), note="Click a heading to sort.")
    if report.comparison:
        totals = ", ".join(f"{BYTES.show(of.totals.packed_bytes)} as {name}" for name, of in report.comparison.items())
        yield page.section(
            "Formats compared", page.table(comparison_table(report.comparison)), note=f"In all, {totals}."
        )


def _advice(advice: Advice) -> Html:
    fix = (tag("code", line) for line in fix_lines(advice))
    return page.about(advice.objects, advice.message, " ", *fix)


def _figure(heat_map: HeatMap) -> Html:
    what = f"{heat_map.check.label}: up to {heat_map.check.unit.show(heat_map.value)}"
    remark = tag("small", f"{what}, over its limit", class_="over") if heat_map.over else tag("small", what)
    caption = tag("figcaption", tag("b", heat_map.name), remark)
    return tag("figure", page.image(heat_map.pixels, f"Heat map of {heat_map.name}"), caption)


def _memory(memory: Memory) -> Html:
    before, after = vars(memory.before_bytes), vars(memory.after_bytes)
    rows = {label: (before[key], after[key]) for key, label in MEMORY_CATEGORIES.items() if before[key] or after[key]}
    estimate = " ".join(["A BLAS is the structure that a ray tracer keeps for each mesh.", *memory_notes(memory)])
    return page.section("Memory", _bars(rows), _savings(memory.savings) if memory.savings else "", note=estimate)


def _savings(savings: Savings) -> Html:
    totals = f"Video memory: {BYTES.show(savings.none_bytes)} with no switch, {BYTES.show(savings.all_bytes)} with all."
    return page.joined([page.aside(totals), page.table(switches_table(savings))])


def _bars(rows: Mapping[str, tuple[int, int]]) -> Html:
    longest = max(max(sizes) for sizes in rows.values())
    cells = []
    for label, (before, after) in rows.items():
        bars = (tag("i", style=f"width:{size / longest:.2%}") for size in (before, after))
        difference = tag("small", f" {change(before, after)}" * bool(before), class_="good" * (after < before) or None)
        figures = tag("span", f"{BYTES.show(before)} → ", tag("b", BYTES.show(after)), difference)
        cells += [tag("span", label), tag("div", *bars), figures]
    key = page.key({"Before": "var(--source)", "After packing": "var(--accent)"})
    return page.card(tag("div", *cells, class_="bars"), key)


def _histograms(analysis: Analysis) -> Iterator[Html]:
    for key, check in CHECKS.items():
        measured = [level.errors[check] for part in analysis.parts for level in part.levels if check in level.errors]
        if (
            check.unit is not TRIANGLES
            and (spread := analysis.report.totals.errors[key])
            and (counts := histogram(measured))
        ):
            show = check.unit.show
            exact = f"; {counts.exact:,} exact" if counts.exact else ""
            summary = tag("small", f"Worst {show(spread.max)}{exact}", tag("br"), f"99% within {show(spread.p99)}")
            chart = histogram_chart(counts, check.unit, getattr(analysis.settings.budgets, check.budget))
            yield tag("div", tag("h3", check.label), summary, chart)
