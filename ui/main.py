"""The first panel: what to analyze, and the totals."""

from typing import Any

from ..analysis.checks import CHECKS
from ..analysis.verdict import SAFE, headline
from ..encoding.formats import FORMATS
from ..model.messages import counted
from ..model.units import BYTES, change
from ..preview.live import live
from .widgets import Panel, fact, paragraph


class VERTPACK_PT_main(Panel):
    bl_label = "VertPack"

    def show(self, layout: Any, context: Any) -> None:
        saved, analysis = context.scene.vertpack, live.analysis_of(context.scene)
        column = layout.column()
        column.prop(saved, "scope")
        if saved.scope == "COLLECTION":
            column.prop(saved, "collection")
        column.prop(saved, "renderable_only")
        column.prop(saved, "format")
        column.prop(saved, "closest_view_m")

        row = layout.row(align=True)
        row.scale_y = 1.4
        if progress := live.progress:
            row.progress(factor=progress.done / max(progress.total, 1), text=live.progress_text)
        else:
            row.operator("vertpack.analyze", icon="VIEWZOOM")
        if live.results_of(context.scene):
            row.operator("vertpack.clear", text="", icon="X")
        if live.message:
            box = layout.box()
            box.alert = True
            paragraph(box, live.message, "ERROR")

        if not analysis:
            layout.operator("vertpack.demo", icon="SCENE_DATA")
        elif not analysis.report.objects:
            paragraph(layout, "Nothing to pack: no visible object in scope has faces", "INFO")
        else:
            _totals(layout, analysis.report)
            row = layout.row(align=True)
            row.operator("vertpack.html_report")
            suffix = FORMATS[saved.format].file
            row.operator(f"vertpack.export_{suffix[1:]}", text=f"Export {suffix}", icon="EXPORT").use_analyzed = True


def errors(layout: Any, figures: Any, failing: set[str], name: str) -> None:
    """Each check's worst, with a button to go there."""
    column = layout.column(align=True)
    for key, check in CHECKS.items():
        if spread := figures.errors[key]:
            row = fact(column, check.label, check.unit.show(figures.of(check)), fails=key in failing)
            button = row.row()
            button.enabled = spread.worst is not None
            go = button.operator("vertpack.go_to_worst", text="", icon="ZOOM_SELECTED", emboss=False)
            go.measure, go.object = key, name
    if figures.collapsed_triangles or figures.flipped_triangles:
        fact(column, "Collapsed", counted(figures.collapsed_triangles, "triangle"))
        fact(column, "Flipped", counted(figures.flipped_triangles, "triangle"))


def _totals(layout: Any, report: Any) -> None:
    box = layout.box()
    box.alert = report.verdict != SAFE
    paragraph(box, headline(report.verdict, report.verdict_message), "ERROR" if box.alert else "CHECKMARK")
    totals, column = report.totals, layout.column(align=True)
    fact(column, "Triangles", f"{totals.triangles:,}")
    fact(column, "Source", BYTES.show(totals.source_bytes))
    fact(column, "Packed", f"{BYTES.show(totals.packed_bytes)} ({change(totals.source_bytes, totals.packed_bytes)})")
    errors(layout, totals, {problem.check for problem in report.problems}, "")


CLASSES = (VERTPACK_PT_main,)
