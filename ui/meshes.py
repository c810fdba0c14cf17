"""The Meshes task: is it safe, where is the problem, how small can it be, and the file."""

from typing import Any

from ..analysis.verdict import LABELS, LEFT_OUT, SAFE, SIZE
from ..encoding.formats import FORMATS
from ..model.messages import counted
from ..model.units import BYTES, change
from ..operators.targets import target_of
from ..preview.live import Results, live
from ..scene.lookup import selected_uids
from .widgets import VERDICT_ICONS, job_button, paragraph

_EXPORTERS = {".vpack": "vertpack.export_vpack", ".glb": "vertpack.export_glb"}


def meshes_task(layout: Any, context: Any) -> None:
    saved, results = context.scene.vertpack, live.results_of(context.scene)
    analysis, target = results and results.analysis, target_of(saved)
    column = layout.column()
    column.prop(saved, "scope", text="Pack")
    if saved.scope == "COLLECTION":
        column.prop(saved, "collection")
    split = column.split(factor=0.4)
    label = split.row()
    label.alignment = "RIGHT"
    label.label(text="For")
    split.operator_menu_enum("vertpack.choose_target", "target", text=target.label)
    column.prop(saved, "closest_view_m", text="Seen From (m)")

    is_stale = analysis and results and saved.scope == "SELECTION" and results.selection != selected_uids(context.scene)
    text = "Analyze New Selection" if is_stale else "Analyze"
    job_button(layout, context, "vertpack.analyze", large=not analysis, text=text, icon="VIEWZOOM")
    if not (results and analysis):
        return
    if is_stale:
        earlier = counted(len(analysis.report.objects), "object")
        paragraph(layout, f"These results are of the earlier selection: {earlier}.", "INFO")
    if not analysis.report.objects:
        paragraph(layout, "There is nothing to pack: no visible object here has faces.", "INFO")
        return
    _verdict(layout.box(), analysis.report)
    _fit(layout, saved, results)
    row = layout.row(align=True)
    row.scale_y = 1.4
    row.operator(_EXPORTERS[target.file], text=f"Export {target.file}", icon="EXPORT").use_analyzed = True
    row.operator("vertpack.html_report", text="", icon="FILE_TEXT")


def _verdict(box: Any, report: Any) -> None:
    before, after = report.totals.source_bytes, report.totals.packed_bytes
    column = box.column(align=True)
    is_safe = report.verdict == SAFE
    title = report.verdict_message.partition(";")[0] if is_safe else LABELS[report.verdict]
    heading = column.row()
    heading.alert = not is_safe
    heading.label(text=title, icon=VERDICT_ICONS[report.verdict])
    column.label(text=f"{BYTES.show(after)}, from {BYTES.show(before)} ({change(before, after)})", icon="BLANK1")
    if title != report.verdict_message:
        paragraph(box, report.verdict_message.removeprefix(f"{title}; "))
    if report.problems:
        _show_and_fix(box, report)
    # What is lost matters even where nothing in the file uses it, since the game may.
    lost = [notice for notice in report.warnings if notice.code.endswith("left-out") and notice.object]
    if lost and not any(problem.check == LEFT_OUT for problem in report.problems[:1]):
        more = f" (and {len(lost) - 1:,} more under Warnings)" * bool(lost[1:])
        paragraph(box, f"{lost[0].object}: {lost[0].message}{more}", "INFO")


def _show_and_fix(box: Any, report: Any) -> None:
    worst = report.problems[0]
    own = (index for index, advice in enumerate(report.advice) if worst.object in (None, *advice.objects))
    index = next(own, None)
    if index is not None and not report.advice[index].fix:
        paragraph(box, f"{report.advice[index].objects[0]} {report.advice[index].message}.", "LIGHT")
    row = box.row(align=True)
    if worst.check != SIZE:
        row.operator("vertpack.show_problem", icon="ZOOM_SELECTED")
    if index is not None and report.advice[index].fix:
        row.operator("vertpack.apply_advice", text="Fix", icon="CHECKMARK").index = index


def _fit(layout: Any, saved: Any, results: Results) -> None:
    column = layout.column(align=True)
    row = column.row(align=True)
    row.scale_y, row.use_property_split = 1.4, False
    row.operator("vertpack.fit", text="Fitted" if saved.fit else "Fit", icon="FULLSCREEN_EXIT", depress=saved.fit)
    if saved.fit:
        row.prop(saved, "fit", text="", icon="X")
    if not (saved.fit and results.fits):
        return
    table = column.box().column(align=True)
    for name, figures in sorted(results.fits.items(), key=lambda entry: entry[1].totals.packed_bytes):
        split = table.split(factor=0.36)
        chosen = target_of(saved).name == name
        split.operator("vertpack.choose_target", text=FORMATS[name].label, depress=chosen).target = name
        split = split.split(factor=0.46)
        size = split.row()
        size.alignment = "RIGHT"
        size.label(text=BYTES.show(figures.totals.packed_bytes))
        split.label(text=LABELS[figures.verdict].split()[0], icon=VERDICT_ICONS[figures.verdict])
