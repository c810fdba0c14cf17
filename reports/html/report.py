"""What a page says about packing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...analysis.advice import Advice
from ...analysis.checks.measures import CRACK, MEASURES, POSITION, UV, Measure
from ...analysis.figures import Figures, ObjectFigures
from ...analysis.memory.account import Memory, Savings, Switch
from ...analysis.report import Analysis, FormatFigures, Report
from ...analysis.settings import OPTIONS
from ...analysis.spread import histogram
from ...encoding.options import Budgets
from ...model.arrays import Ints
from ...model.messages import counted
from ...model.units import BYTES, LENGTH, NUMBER, change
from ..memory import CATEGORIES, SWITCHES, price
from . import page
from .charts import histogram_chart
from .page import Cell, Html, tag

_NO_GPU = "There are no pictures: the machine that wrote this report has no GPU or software driver."


@dataclass(frozen=True, eq=False)
class HeatMap:
    name: str
    measure: Measure
    value: float
    over: bool  # its budget
    pixels: Ints  # (height, width, 3) uint8


def report_tiles(report: Report) -> Html:
    def worst(label: str, measure: Measure) -> tuple[str, str, str]:
        spread = totals.errors[measure.key]
        return (
            label,
            measure.unit.show(spread.max if spread else None),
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


def report_sections(analysis: Analysis, budgets: Budgets, heat_maps: Sequence[HeatMap] | None) -> Iterator[Html]:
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
        page.grid(list(_histograms(analysis, budgets)), "small"),
        note="How many vertices have each error, measured on the decoded data. Each tick is ten times the last; "
        "the first bar includes all that is smaller.",
    )
    yield page.section("Objects", _objects(report), note="Click a heading to sort.")
    if report.comparison:
        yield page.section("Formats compared", _comparison(report.comparison))


def _advice(advice: Advice) -> Html:
    fix = (tag("code", f"{OPTIONS[name].key} = {OPTIONS[name].text(v)}") for name, v in (advice.fix or {}).items())
    return page.about(advice.objects, advice.message, " ", *fix)


def _figure(heat_map: HeatMap) -> Html:
    what = f"{heat_map.measure.label}: up to {heat_map.measure.unit.show(heat_map.value)}"
    remark = tag("small", f"{what}, over budget", class_="over") if heat_map.over else tag("small", what)
    caption = tag("figcaption", tag("b", heat_map.name), remark)
    return tag("figure", page.image(heat_map.pixels, f"Heat map of {heat_map.name}"), caption)


def _memory(memory: Memory) -> Html:
    before, after = vars(memory.before_bytes), vars(memory.after_bytes)
    rows = {label: (before[key], after[key]) for key, label in CATEGORIES.items() if before[key] or after[key]}
    rate = memory.blas_bytes_per_triangle
    estimate = f"A BLAS, which a ray tracer keeps for each mesh, is estimated at {rate:g} B a triangle."
    return page.section("Memory", _bars(rows), _savings(memory.savings) if memory.savings else "", note=estimate)


def _savings(savings: Savings) -> Html:
    def row(of: Switch) -> list[Cell]:
        saved = (page.number(size, BYTES) for size in (of.saved_alone_bytes, of.saved_together_bytes))
        return [Cell(SWITCHES[of.name]), Cell("on" if of.on else "off"), *saved, Cell(price(of))]

    headers = ["Switch", "In the settings", "Saves alone", "Saves with the others", "Costs up to"]
    totals = f"Video memory: {BYTES.show(savings.none_bytes)} with no switch, {BYTES.show(savings.all_bytes)} with all."
    return page.joined([page.aside(totals), page.sortable(headers, map(row, savings.switches))])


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


def _histograms(analysis: Analysis, budgets: Budgets) -> Iterator[Html]:
    for key, measure in MEASURES.items():
        measured = [part.errors[measure] for part in analysis.parts if measure in part.errors]
        if (spread := analysis.report.totals.errors[key]) and (counts := histogram(measured)):
            show = measure.unit.show
            exact = f"; {counts.exact:,} exact" if counts.exact else ""
            summary = tag("small", f"Worst {show(spread.max)}{exact}", tag("br"), f"99% within {show(spread.p99)}")
            chart = histogram_chart(counts, measure.unit, getattr(budgets, f"max_{key}"))
            yield tag("div", tag("h3", measure.label), summary, chart)


def _objects(report: Report) -> Html:
    measures = {f"max_{key}": measure for key, measure in MEASURES.items() if report.totals.errors[key]}
    over = {(excess.object, excess.budget) for excess in report.over_budget}
    damaged = bool(_damaged(report.totals))

    def row(of: ObjectFigures) -> list[Cell]:
        shared = tag("small", f" shares {of.shares_geometry_with}") if of.shares_geometry_with else ""
        return [
            Cell(page.joined([of.name, shared])),
            page.number(of.triangles, NUMBER),
            page.number(of.source_bytes, BYTES),
            page.number(of.packed_bytes, BYTES, (of.name, "max_object_bytes") in over),
            *(page.number(getattr(of, key), measure.unit, (of.name, key) in over) for key, measure in measures.items()),
            *[page.number(_damaged(of), NUMBER)] * damaged,
        ]

    headers = ["Object", "Triangles", "Source", "Packed", *(measure.label for measure in measures.values())]
    return page.sortable([*headers, *["Collapsed or flipped"] * damaged], map(row, report.objects))


def _damaged(figures: Figures) -> int:
    return figures.collapsed_triangles + figures.flipped_triangles


def _comparison(formats: Mapping[str, FormatFigures]) -> Html:
    def row(alike: Sequence[ObjectFigures]) -> list[Cell]:
        sizes = (page.number(figures.packed_bytes, BYTES) for figures in alike)
        return [Cell(alike[0].name), *sizes, *(page.number(f.max_position_error_m, LENGTH) for f in alike)]

    headers = ["Object", *(f"{name} {what}" for what in ("size", "error") for name in formats)]
    totals = ", ".join(f"{BYTES.show(of.totals.packed_bytes)} as {name}" for name, of in formats.items())
    rows = (row(alike) for alike in zip(*(of.objects for of in formats.values()), strict=True) if alike[0].packed_bytes)
    return page.joined([page.aside(f"In all, {totals}."), page.sortable(headers, rows)])
