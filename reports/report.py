"""A report as text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..analysis.advice.words import Advice
from ..analysis.figures import Figures, ObjectFigures
from ..analysis.memory.account import Memory
from ..analysis.plan import Cure
from ..analysis.report import Report
from ..analysis.verdict import Note, Problem, headline
from ..model.messages import counted
from ..model.units import BYTES, DISTANCE, change, figure
from .download import ESTIMATE, download_table, weight_text
from .fit_savings import what_the_fit_saved
from .headline import sizes_text
from .images import images_table
from .shipped import shipped_lines
from .table import Table, cut_short, paragraphs, printable, section, some, table, warnings_text
from .tables import (
    comparison_table,
    errors_table,
    fit_table,
    fix_lines,
    how_to_accept,
    is_sum,
    lods_table,
    memory_notes,
    memory_rows,
    notes_in_short,
    objects_table,
    switches_table,
    what_is_modelled,
)


def report_text(report: Report) -> str:
    """The verdict and what to do about it, then the worst objects and the totals. The JSON has every object."""
    verdict = printable(headline(report.verdict, report.verdict_message))
    if not report.objects:
        return paragraphs(verdict, "Nothing to pack: 0 triangles, 0 bytes.", warnings_text(report.warnings))
    return paragraphs(
        verdict,
        what_is_modelled(report.importers),
        sizes_text(report.totals),
        problems_text(report.problems),
        section("Advice", cut_short([_advice(advice) for advice in report.advice])),
        printable(how_to_accept(report.problems)),
        accepted_text(report.accepted),
        kept_safe_text(report.kept_safe),
        _folded(objects_table(report)).text(),
        lods_text(report.objects),
        _download(report),
        _fit(report),
        images_table(report.images).text() if report.images else "",
        errors_table(report.totals).text(),
        section("Shipped file", shipped_lines(report)) if report.shipped else section("Totals", _totals(report.totals)),
        _memory(report.memory) if report.memory else "",
        comparison_table(report.comparison).text() if report.comparison else "",
        notes_text(report.notes),
        warnings_text(report.warnings),
        section("Over budget", (excess.message for excess in report.over_budget)),
    )


def problems_text(problems: Sequence[Problem]) -> str:
    """A single one is in the verdict already."""
    return section("Problems", cut_short([problem.message for problem in problems])) if problems[1:] else ""


def accepted_text(accepted: Sequence[Problem]) -> str:
    return section("Accepted", cut_short([problem.message for problem in accepted]))


def notes_text(notes: Sequence[Note]) -> str:
    return section("Notes", notes_in_short(notes))


def kept_safe_text(cures: Sequence[Cure]) -> str:
    return section("Kept safe", cut_short([cure.message for cure in cures]))


def lods_text(objects: Sequence[ObjectFigures]) -> str:
    levels = lods_table(objects)
    return levels.text() if levels.rows else ""


def _download(report: Report) -> str:
    if report.totals.download_weight is None:
        return ""
    levels = download_table(report.totals, len(report.objects) > 1)
    return f"{weight_text(report.totals)}. {ESTIMATE}\n{levels.text()}"


def _fit(report: Report) -> str:
    fit = fit_table(report.objects)
    if not fit.rows:
        return ""
    far = f"\nThis result is safe from {DISTANCE.show(report.safe_from_m)} away." if report.safe_from_m else ""
    return f"{fit.text()}\n{what_the_fit_saved(report)}".rstrip() + far


def _folded(objects: Table) -> Table:
    """Objects that only repeat another's geometry share its row."""
    groups: dict[str, list[Any]] = {}
    for row in objects.rows:
        groups.setdefault(
            row["name"] if row["packed_bytes"] else row["shares_geometry_with"] or row["name"], []
        ).append(row)

    def joined(name: str, alike: list[Any]) -> dict[str, Any]:
        row = {**alike[0], "name": name + (f" +{len(alike) - 1:,} alike" if alike[1:] else "")}
        for key in (column.key for column in objects.labelled if column.unit):
            if figures := [each[key] for each in alike if each[key] is not None]:
                row[key] = max(figures) if key.startswith("max_") else sum(figures)
        return row

    return replace(objects, rows=[joined(name, alike) for name, alike in groups.items()])


def _totals(totals: Figures) -> Iterator[str]:
    before, after = totals.source_bytes, totals.packed_bytes
    each = f"{figure(totals.packed_bytes_per_triangle or 0)} B a triangle"
    yield f"Size:      {BYTES.show(before)} -> {BYTES.show(after)} ({change(before, after)}), {each}"
    held = (f"{name} {BYTES.show(size)}" for name, size in totals.packed_bytes_by_attribute.items() if size)
    yield f"           {', '.join(held)}"
    kinds = ((totals.slots, "submesh", "submeshes"), (totals.clusters, "cluster", "clusters"))
    pieces = (counted(count, one, many) for count, one, many in kinds if count)
    vertices = f"{totals.source_vertices:,} -> {totals.packed_vertices:,}"
    yield f"Vertices:  {vertices} in {' and '.join(pieces)}, {totals.duplicated_vertices:,} of them duplicates"
    if totals.mean_position_bits:
        bits = " + ".join(f"{axis:.1f}" for axis in totals.mean_position_bits)
        fill = f"{totals.cluster_triangle_fill:.0%} full of triangles, {totals.cluster_vertex_fill:.0%} of vertices"
        yield f"Clusters:  {fill}; {bits} bits a position"
    yield f"Triangles: {totals.collapsed_triangles:,} collapsed, {totals.flipped_triangles:,} flipped"
    if totals.one_pixel_distance_m:
        yield f"Position error passes one pixel within {DISTANCE.show(totals.one_pixel_distance_m)} of the camera"


def _memory(memory: Memory) -> str:
    rows: list[list[str]] = []
    for label, sizes in memory_rows(memory).items():
        if is_sum(label):
            rows.append([])
        rows.append([label, *map(BYTES.show, sizes)])
    lines = [table(["Memory", "Before", "After"], rows), *map(printable, memory_notes(memory))]
    if memory.mean_video_bytes is not None:
        lines.append(f"After is the peak along the camera's path; the mean is {BYTES.show(memory.mean_video_bytes)}.")
    if savings := memory.savings:
        none, every = BYTES.show(savings.none_bytes), BYTES.show(savings.all_bytes)
        lines += ["", switches_table(savings).text(), f"Video memory is {none} with none and {every} with all."]
        if savings.resident_bytes is not None:
            peak, mean = map(BYTES.show, (savings.streamed_peak_bytes, savings.streamed_mean_bytes))
            streamed = (
                f"streamed, {peak} at the peak and {mean} on average"
                if savings.streamed_peak_bytes
                else "streaming needs a camera"
            )
            lines.append(f"All levels resident, {BYTES.show(savings.resident_bytes)}; {streamed}.")
    return "\n".join(lines)


def _advice(advice: Advice) -> str:
    return f"{some(advice.objects)}: {advice.message}" + (f" [{'; '.join(fix_lines(advice))}]" if advice.fix else "")
