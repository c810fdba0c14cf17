"""What the panels are built from."""

import textwrap
from collections.abc import Iterable
from typing import Any

import bpy

from ..analysis.settings import OPTIONS
from ..analysis.verdict import INCOMPLETE_VERDICT, OVER_BUDGET, SAFE, VISIBLE
from ..model.messages import Notice
from ..model.options.option import Option
from ..model.units import BYTES, LEVELS, MILLISECONDS, PIXELS, TEXELS, TRIANGLES, figure
from ..preview.controls import controls
from ..preview.live import live
from ..scene.settings.properties import get_value
from ..scene.settings.saved import has_settings

# Green, orange, red and grey. A panel has no other way to colour.
VERDICT_ICONS = {
    SAFE: "COLORSET_03_VEC",
    VISIBLE: "COLORSET_02_VEC",
    OVER_BUDGET: "COLORSET_01_VEC",
    INCOMPLETE_VERDICT: "COLORSET_13_VEC",
}
_CHARACTER_WIDTH, _MARGINS, _ICON = 6.0, 62, 18  # in interface units
_LISTED = 8
_UNITS_IN_FIELD = {
    BYTES: "MB",
    PIXELS: "px",
    TEXELS: "texels",
    LEVELS: "levels",
    TRIANGLES: "triangles",
    MILLISECONDS: "ms",
}  # Blender shows the others itself
_COMPONENTS = {
    2: ("Width", "Height"),
    3: ("X", "Y", "Z"),
    4: ("-U", "-V", "+U", "+V"),
    6: ("-X", "-Y", "-Z", "+X", "+Y", "+Z"),
}


class Panel(bpy.types.Panel):
    """Give it `show`."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "VertPack"

    def show(self, layout: Any, context: Any) -> None:
        raise NotImplementedError

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        self.show(layout, context)


def awaits_target(context: Any) -> bool:
    """Whether the Meshes task is open on a scene that VertPack has not been used on."""
    scene = context.scene
    return controls().task == "MESHES" and not (live.results_of(scene) or has_settings(scene))


class OfMeshes:
    @classmethod
    def poll(cls, context: Any) -> bool:
        return controls().task == "MESHES" and not awaits_target(context)


class OfPacking:
    """Not while a shipped file is judged, which has been packed already."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        results = live.results_of(context.scene)
        return OfMeshes.poll(context) and not (results and results.shipped)


class OfCrowds:
    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(controls().task == "CROWDS")


class WithAnalysis:
    @classmethod
    def poll(cls, context: Any) -> bool:
        return OfMeshes.poll(context) and live.analysis_of(context.scene) is not None


def report_of(context: Any) -> Any:
    """For a panel that is only drawn with an analysis."""
    analysis = live.analysis_of(context.scene)
    assert analysis
    return analysis.report


def job_button(layout: Any, context: Any, operator: str, large: bool, **looks: str) -> Any:
    """A task's main button, which shows the progress of any job. Returns its operator's properties.

    It does not become a progress bar: once under the mouse, that is left behind in place of the next box.
    Nor is it greyed: Blender would keep it so, and ignore clicks on it, until the mouse has moved off.
    """
    row = layout.row(align=True)
    row.scale_y = 1.4 if large else 1
    button = row.operator(operator, **({"text": live.progress.text, "icon": "SORTTIME"} if live.progress else looks))
    if live.results_of(context.scene):
        row.operator("vertpack.clear", text="", icon="X")
    return button


def option_row(layout: Any, group: Any, option: Option) -> Any:
    """An option that may be unset has a checkbox before its value. Returns the row."""
    if _is_set_by_fit(group, option):
        return fact(layout, option.label, "Set by Fit")
    if option.default is not None:
        row = layout.row(align=True)
        row.prop(group, option.name)
        return row
    row = layout.row(align=True, heading=option.label)
    row.prop(group, f"use_{option.name}", text="")
    used = getattr(group, f"use_{option.name}")
    value = row.column(align=True)
    value.active = used
    if not isinstance(option.example, tuple):
        value.prop(group, option.name, text=_UNITS_IN_FIELD.get(option.unit, ""))
    elif used:
        for index, name in enumerate(_COMPONENTS[len(option.example)]):
            value.prop(group, option.name, index=index, text=name)
    return row


def option_rows(layout: Any, group: Any, *names: str) -> None:
    column = layout.column()
    for name in names:
        option_row(column, group, OPTIONS[name])


def _is_set_by_fit(group: Any, option: Option) -> bool:
    """Whether `smallest` has turned an option on whose own field would still show it as off."""
    savings = live.results.savings if live.results and isinstance(group.id_data, bpy.types.Scene) else {}
    is_on = any(saving.option == option.name and is_on for saving, is_on in savings.items())
    return is_on and get_value(group, option) == option.default


def labelled(column: Any, text: str) -> Any:
    """Room for a button, in line with the properties."""
    split = column.split(factor=0.4)
    label = split.row()
    label.alignment = "RIGHT"
    label.label(text=text)
    return split


def fact(layout: Any, label: str, value: str, fails: bool = False) -> Any:
    """A label and a read-only value, aligned as properties are. Returns the value's row."""
    row = labelled(layout, label).row(align=True)
    cell = row.row()
    cell.alert = fails
    cell.label(text=value, icon="CANCEL" if fails else "NONE", translate=False)
    return row


def table_row(layout: Any, label: str, *values: str, label_share: float = 0.48) -> None:
    split = layout.split(factor=label_share)
    split.label(text=label)
    figure_cells(split, values)


def short_figure(value: float, letters: int) -> str:
    """In thousands or millions where it would take more `letters`, since Blender would cut its digits off."""
    if len(whole := figure(value)) <= letters or value < 1e3:
        return whole
    return f"{figure(value / 1e3)}k" if value < 999_500 else f"{figure(value / 1e6)}M"


def figure_cells(split: Any, values: Iterable[str]) -> None:
    cells = split.split()
    for value in values:
        cell = cells.row()
        cell.alignment = "RIGHT"
        cell.label(text=value)


def sidebar_width() -> float:
    """In interface units."""
    context: Any = bpy.context
    return float(context.region.width / context.preferences.system.ui_scale)


def letters_in(width: float) -> int:
    """About how many fit into so many interface units."""
    return int(width / _CHARACTER_WIDTH)


def paragraph(layout: Any, text: str, icon: str = "NONE") -> None:
    """Blender's labels do not wrap."""
    width, column = sidebar_width(), layout.column(align=True)
    column.scale_y = 0.8
    letters = max(letters_in(width - _MARGINS - _ICON * (icon != "NONE")), 12)
    for index, line in enumerate(textwrap.wrap(text, letters, break_on_hyphens=False)):
        column.label(text=line, icon="BLANK1" if index and icon != "NONE" else icon, translate=False)


def warnings(layout: Any, notices: Iterable[Notice]) -> None:
    from ..reports.table import warning_lines

    lines = warning_lines(notices)
    for line in lines[:_LISTED]:
        paragraph(layout, line, "ERROR")
    if len(lines) > _LISTED:
        layout.label(text=f"and {len(lines) - _LISTED:,} more, in the HTML report")
