"""A report as text, and for a spreadsheet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields

from ..analysis.advice import Advice
from ..analysis.checks.measures import MEASURES
from ..analysis.figures import Figures, ObjectFigures
from ..analysis.report import FormatFigures, Report
from ..analysis.settings import OPTIONS
from ..model.messages import counted
from ..model.units import BYTES, DISTANCE, LENGTH, change, figure
from .memory import memory_text
from .table import csv_text, paragraphs, section, some, table, warnings_text

_LISTED = 25


def report_text(report: Report) -> str:
    """The worst objects, then the totals. The JSON has every object."""
    if not report.objects:
        return paragraphs("Nothing to pack: 0 triangles, 0 bytes.", warnings_text(report.warnings))
    return paragraphs(
        _objects(report),
        _errors(report.totals),
        section("Totals", _totals(report.totals)),
        memory_text(report.memory) if report.memory else "",
        _comparison(report.comparison) if report.comparison else "",
        section("Advice", map(_advice, report.advice)),
        warnings_text(report.warnings),
        section("Over budget", (excess.message for excess in report.over_budget)),
    )


def _objects(report: Report) -> str:
    measures = [measure for key, measure in MEASURES.items() if report.totals.errors[key]]

    def row(name: str, alike: Sequence[Figures]) -> list[str]:
        counts = (f"{sum(getattr(f, key) for f in alike):,}" for key in ("triangles", "packed_vertices"))
        sizes = (BYTES.show(sum(getattr(f, key) for f in alike)) for key in ("source_bytes", "packed_bytes"))
        spreads = ((measure, [s.max for f in alike if (s := f.errors[measure.key])]) for measure in measures)
        return [name, *counts, *sizes, *(measure.unit.show(max(worst, default=None)) for measure, worst in spreads)]

    # Objects that only repeat another's geometry share its row.
    groups: dict[str, list[Figures]] = {}
    for figures in report.objects:
        groups.setdefault(figures.name if figures.packed_bytes else figures.shares_geometry_with or "", []).append(
            figures
        )
    rows = [row(name + (f" +{len(alike) - 1:,} alike" if alike[1:] else ""), alike) for name, alike in groups.items()]
    headers = ["Object", "Triangles", "Vertices", "Source", "Packed", *(measure.label for measure in measures)]
    return table(headers, [*_cut(rows), [], row("Total", [report.totals])])


def _cut(rows: list[list[str]]) -> list[list[str]]:
    if len(rows) <= _LISTED + 1:
        return rows
    return [*rows[:_LISTED], [f"and {len(rows) - _LISTED:,} more", *[""] * (len(rows[0]) - 1)]]


def _errors(totals: Figures) -> str:
    rows = []
    for key, measure in MEASURES.items():
        if spread := totals.errors[key]:
            place = spread.worst
            frame = f", frame {place.frame:g}" if place and place.frame is not None else ""
            where = f"{place.object}, vertex {place.vertex}{frame}" if place else ""
            rows.append([measure.label, *map(measure.unit.show, (spread.max, spread.p99, spread.rms)), where])
    return table(["Error", "Maximum", "99%", "RMS", "Worst at"], rows)


def _totals(totals: Figures) -> Iterator[str]:
    before, after = totals.source_bytes, totals.packed_bytes
    each = f"{figure(totals.packed_bytes_per_triangle or 0)} B a triangle"
    yield f"Size:      {BYTES.show(before)} -> {BYTES.show(after)} ({change(before, after)}), {each}"
    held = (f"{name} {BYTES.show(size)}" for name, size in totals.packed_bytes_by_attribute.items() if size)
    yield f"           {', '.join(held)}"
    pieces = (counted(count, noun) for count, noun in ((totals.slots, "slot"), (totals.clusters, "cluster")) if count)
    vertices = f"{totals.source_vertices:,} -> {totals.packed_vertices:,}"
    yield f"Vertices:  {vertices} in {' and '.join(pieces)}, {totals.duplicated_vertices:,} of them duplicates"
    if totals.mean_position_bits:
        bits = " + ".join(f"{axis:.1f}" for axis in totals.mean_position_bits)
        fill = f"{totals.cluster_triangle_fill:.0%} full of triangles, {totals.cluster_vertex_fill:.0%} of vertices"
        yield f"Clusters:  {fill}; {bits} bits a position"
    yield f"Triangles: {totals.collapsed_triangles:,} collapsed, {totals.flipped_triangles:,} flipped"
    if totals.one_pixel_distance_m:
        yield f"Position error passes one pixel within {DISTANCE.show(totals.one_pixel_distance_m)} of the camera"


def _comparison(formats: Mapping[str, FormatFigures]) -> str:
    def row(name: str, plain: Figures, clustered: Figures) -> list[str]:
        sizes = (BYTES.show(plain.packed_bytes), BYTES.show(clustered.packed_bytes))
        errors = (LENGTH.show(figures.max_position_error_m) for figures in (plain, clustered))
        return [name, *sizes, change(plain.packed_bytes, clustered.packed_bytes), *errors]

    vertex20, cluster = formats["vertex20"], formats["cluster"]
    rows = [row(a.name, a, b) for a, b in zip(vertex20.objects, cluster.objects, strict=True) if a.packed_bytes]
    headers = ["Formats compared", "vertex20", "cluster", "Change", "vertex20 error", "cluster error"]
    return table(headers, [*_cut(rows), [], row("Total", vertex20.totals, cluster.totals)])


def _advice(advice: Advice) -> str:
    fix = ", ".join(f"{OPTIONS[name].key} = {OPTIONS[name].text(value)}" for name, value in (advice.fix or {}).items())
    return f"{some(advice.objects)}: {advice.message}" + (f" [{fix}]" if fix else "")


_FIRST = ("name", "format", "shares_geometry_with")
_NUMBERS = tuple(field.name for field in fields(ObjectFigures) if field.type in (int, int | None, float | None))


def report_csv(report: Report) -> str:
    """A row for each object, under the JSON's keys. There is no row of totals to upset sorting and sums."""
    exceeded: dict[str | None, list[str]] = {}
    for excess in report.over_budget:
        exceeded.setdefault(excess.object, []).append(excess.budget)
    keys = (*_FIRST, *_NUMBERS)
    rows = ([*(getattr(of, key) for key in keys), " ".join(exceeded.get(of.name, ()))] for of in report.objects)
    return csv_text([*keys, "over_budget"], rows)
