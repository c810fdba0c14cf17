"""Levels of detail: their settings, their figures, and the ways to look at them."""

from typing import Any

from ..analysis.measuring import MeasuredPart
from ..analysis.secondlife.weight import download_levels
from ..preview.controls import controls
from ..preview.live import live
from ..views.levels import BY_DISTANCE, LEVEL_MODES, subject_of
from ..views.modes import MODES
from .secondlife import download_rows
from .widgets import OfPacking, Panel, figure_cells, option_rows, paragraph, short_figure, table_row

_BUTTON_SHARE = 0.1  # of a row


class VERTPACK_PT_levels(OfPacking, Panel):
    bl_label = "LODs"
    bl_order = 2
    bl_options = {"DEFAULT_CLOSED"}

    def show(self, layout: Any, context: Any) -> None:
        saved, analysis, active = context.scene.vertpack, live.analysis_of(context.scene), context.active_object
        shown = {
            "simplify": True,
            "generated_levels": True,
            "level_ratio": saved.generated_levels or saved.ray_lods,
            "lod_error_px": True,
        }
        option_rows(layout, saved, *filter(shown.get, shown))
        if not analysis:
            paragraph(layout, "Press Analyze to see each level's error, and the distance that hides it.", "INFO")
        elif subject := subject_of(analysis.parts, active and active.name_full):
            _table(layout.box(), subject)
            _views(layout)
        elif left_out := [own for own in analysis.report.warnings if own.code == "levels-left-out"]:
            paragraph(layout, f"{left_out[0].object}: {left_out[0].message}.", "INFO")
        else:
            paragraph(layout, "No mesh has LODs. Raise Make Levels, or name your own X_LOD1, X_LOD2 and so on.", "INFO")
        layout.operator("vertpack.add_lods", icon="MOD_DECIM")


def _table(box: Any, subject: MeasuredPart) -> None:
    view, column = controls(), box.column(align=True)
    column.label(text=subject.packed.part.object, icon="OBJECT_DATA", translate=False)
    if downloads := download_levels([subject]):
        download_rows(column, downloads)
        return
    is_picking = view.preview and "level" in MODES[view.mode].controls
    for headings in (("Tris", "Size", "Error", "From"), ("", "kB", "mm", "m")):  # a cell has no room for its unit
        table_row(column, "", *headings, label_share=_BUTTON_SHARE)
    for number, lod in enumerate(level.lod for level in subject.levels):
        split = column.split(factor=_BUTTON_SHARE)
        is_picked = is_picking and number == min(view.level, len(subject.lower))
        split.operator("vertpack.show_level", text=str(number), depress=is_picked).level = number
        figures = (lod.triangles, lod.packed_bytes / 1e3, lod.max_distance_m * 1e3, lod.switch_distance_m)
        figure_cells(split, (short_figure(round(value, 3), 6) for value in figures))


def _views(layout: Any) -> None:
    view, column = controls(), layout.column(align=True)
    column.use_property_split = False
    for mode in LEVEL_MODES:
        column.prop_enum(view, "mode", mode.name)
    if view.mode == BY_DISTANCE.name:
        layout.prop(view, "level_colors")


CLASSES = (VERTPACK_PT_levels,)
