"""The Meshes task: is it safe, where is the problem, how small can it be, and the file."""

from collections.abc import Iterator
from typing import Any

from ..analysis.totals import TOTALS
from ..analysis.verdict import INCOMPLETE_VERDICT, LABELS, LEFT_OUT, NOT_HELD, SAFE, SIZE
from ..analysis.verify import Analysis
from ..encoding.flex.engines import engine_of
from ..encoding.flex.text import words_of
from ..model.messages import CANNOT_HOLD, INCOMPLETE, counted
from ..model.units import BYTES, change
from ..operators.fixing import first_fixes
from ..preview.live import live
from ..reports.table import some
from ..reports.tables import what_is_modelled
from ..scene.lookup import selected_uids
from ..targets.formats import FORMATS
from ..targets.table import target_of
from .fit import fit_section
from .problems import problem_button
from .secondlife import download_box
from .targets import target_menu
from .widgets import VERDICT_ICONS, job_button, labelled, paragraph, table_row

_EXPORTERS = {".vpack": "vertpack.export_vpack", ".glb": "vertpack.export_glb"}


def meshes_task(layout: Any, context: Any) -> None:
    saved, results = context.scene.vertpack, live.results_of(context.scene)
    analysis, target = results and results.analysis, target_of(saved)
    column = layout.column()
    column.prop(saved, "scope", text="Pack")
    if saved.scope == "COLLECTION":
        column.prop(saved, "collection")
    if results and results.shipped:
        _shipped(layout, column, context, results.shipped[0].name, results.analysis)
        return
    target_menu(column, target)
    column.prop(saved, "closest_view_m", text="Seen From (m)")
    if not target.engine:
        column.prop(saved, "keep_safe")

    is_stale = analysis and results and saved.scope == "SELECTION" and results.selection != selected_uids(context.scene)
    text = "Analyze New Selection" if is_stale else "Analyze"
    job_button(layout, context, "vertpack.analyze", large=not analysis, text=text, icon="VIEWZOOM")
    if not (results and analysis):
        layout.operator("vertpack.check_shipped", icon="FILEBROWSER")
        return
    if is_stale:
        earlier = counted(len(analysis.report.objects), "object")
        paragraph(layout, f"These results are of the earlier selection: {earlier}.", "INFO")
    if not analysis.report.objects:
        paragraph(layout, "There is nothing to pack: no visible object here has faces.", "INFO")
        return
    box = layout.box()
    _verdict(box, analysis.report)
    _sizes(layout.box(), analysis.report.totals)
    for line in (*_kept_safe(analysis.report), *other_formats(analysis)):
        paragraph(box, line, "INFO")
    for line in engine_switches(analysis) if target.engine else ():
        paragraph(box, line, "PREFERENCES")
    if modelled := what_is_modelled(analysis.report.importers):
        paragraph(box, modelled, "IMPORT")
    if analysis.report.totals.download_levels:
        download_box(layout.box(), saved, analysis.report.totals)
    fit_section(layout, saved, results, bool(saved.layout or any(other_formats(analysis))))
    row = layout.row(align=True)
    row.scale_y = 1.4
    row.operator(_EXPORTERS[target.file], text=f"Export {target.file}", icon="EXPORT").use_analyzed = True
    row.operator("vertpack.check_shipped", text="", icon="FILEBROWSER")
    row.operator("vertpack.html_report", text="", icon="FILE_TEXT")


def _shipped(layout: Any, column: Any, context: Any, name: str, analysis: Analysis | None) -> None:
    """In place of all that is about packing."""
    labelled(column, "Shipped").operator("vertpack.check_shipped", text=name, icon="FILEBROWSER", translate=False)
    column.prop(context.scene.vertpack, "closest_view_m", text="Seen From (m)")
    job_button(layout, context, "vertpack.analyze", large=False, text="Check Again", icon="FILE_REFRESH")
    if analysis:
        _verdict(layout.box(), analysis.report)
        layout.operator("vertpack.html_report", icon="FILE_TEXT")


def _verdict(box: Any, report: Any) -> None:
    column = box.column(align=True)
    is_safe = report.verdict == SAFE
    title = report.verdict_message.partition(";")[0] if is_safe else LABELS[report.verdict]
    heading = column.row()
    heading.alert = not is_safe
    heading.label(text=title, icon=VERDICT_ICONS[report.verdict])
    if title != report.verdict_message:
        paragraph(box, report.verdict_message.removeprefix(f"{title}; "))
    if report.problems:
        if report.verdict == INCOMPLETE_VERDICT:  # which names what is missing, and not what the buttons are for
            paragraph(box, report.problems[0].message)
        _show_and_fix(box, report)
    for notice in (notice for notice in report.warnings if notice.code == "unlikely-scale"):
        paragraph(box, f"{notice.object} {notice.message}.", "QUESTION")
    # What is lost matters even where nothing in the file uses it, since the game may.
    lost = [notice for notice in report.warnings if notice.code.endswith("left-out") and notice.object]
    lost = [notice for notice in lost if notice.code not in CANNOT_HOLD | INCOMPLETE]  # the verdict has those
    if lost and not any(problem.check in (LEFT_OUT, NOT_HELD) for problem in report.problems[:1]):
        more = f" (and {len(lost) - 1:,} more under Warnings)" * bool(lost[1:])
        paragraph(box, f"{lost[0].object}: {lost[0].message}{more}", "INFO")


def _sizes(box: Any, totals: Any) -> None:
    from ..reports.headline import sizes_of

    before, after = totals.source_bytes, totals.packed_bytes
    for size in sizes_of(totals):
        column = box.column(align=True)
        table_row(column, size.label, size.total)
        split = column.column()
        split.active = False
        paragraph(split, size.split)
    column = box.column(align=True)
    table_row(column, "Meshes", f"{BYTES.show(after)} ({change(before, after)})")
    table_row(column, "Draw calls", f"{totals.draw_calls:,}")


def _kept_safe(report: Any) -> Iterator[str]:
    if cures := report.kept_safe:
        more = f" ({counted(len(cures) - 1, 'more mesh', 'more meshes')} changed too: see Objects)" if cures[1:] else ""
        yield f"{cures[0].message}{more}."


def other_formats(analysis: Analysis) -> Iterator[str]:
    """A fix can move an object to a format that the user's renderer does not read."""
    by_format: dict[str, list[str]] = {}
    expected = {own.name for own in analysis.settings.pack.target.formats}
    for figures in analysis.report.objects:
        if figures.format not in expected:
            by_format.setdefault(figures.format, []).append(figures.name)
    for name, objects in by_format.items():
        yield f"The {FORMATS[name].label} format is used for {some(sorted(objects))}."


def engine_switches(analysis: Analysis) -> Iterator[str]:
    """What the verdict counts on, and only the user can set: no exported file carries it."""
    by_layout: dict[str, set[str]] = {}
    for part in analysis.parts:
        by_layout.setdefault(part.settings.pack.layout, set()).add(part.packed.part.object)
    by_switch: dict[str, set[str]] = {}
    for text, objects in by_layout.items():
        if engine := engine_of(text):
            for word in (word for word in words_of(text) if word in engine.switches):
                by_switch.setdefault(engine.switches[word].words, set()).update(objects)
    for words, objects in by_switch.items():
        yield f"{words} is needed for {some(sorted(objects))}."


def advice_on_worst(report: Any) -> int | None:
    """Its index. What a file cannot hold says in its own message what to do, and other advice would mislead."""
    worst = report.problems[0]
    if worst.check == NOT_HELD:
        return None
    of_objects = ((index, advice) for index, advice in enumerate(report.advice) if advice.measure not in TOTALS)
    return next((index for index, advice in of_objects if worst.object in (None, *advice.objects)), None)


def _show_and_fix(box: Any, report: Any) -> None:
    worst = report.problems[0]
    if worst.check in TOTALS:
        for remedy in (advice.message for advice in report.advice if advice.measure == worst.check):
            paragraph(box, f"{remedy[0].upper()}{remedy[1:]}.", "LIGHT")
        return
    index = advice_on_worst(report)
    if index is not None and not report.advice[index].fix:
        paragraph(box, f"{report.advice[index].objects[0]} {report.advice[index].message}.", "LIGHT")
    column = box.column(align=True)
    row = column.row(align=True)
    if worst.check != SIZE:
        row.operator("vertpack.show_problem", icon="ZOOM_SELECTED")
    if index is not None and report.advice[index].fix:
        row.operator("vertpack.apply_advice", text="Fix", icon="CHECKMARK").index = index
    if len(first_fixes(report.advice)) > 1:
        row = column.row(align=True)  # four buttons would cut each other short
        row.operator("vertpack.apply_all_advice")
    problem_button(row, worst, "vertpack.accept")
