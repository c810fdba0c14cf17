"""The Fit button, the savings that it turns on, and the formats to choose from."""

from typing import Any

from ..analysis.verdict import LABELS, OVER_BUDGET, VISIBLE
from ..model.messages import counted
from ..model.units import BYTES
from ..preview.live import Results
from ..targets.formats import FORMATS
from ..targets.table import target_of
from .widgets import VERDICT_ICONS, paragraph

_VERDICT_WORDS = LABELS | {VISIBLE: "Damage", OVER_BUDGET: "Over"}  # for a narrow column


def fit_section(layout: Any, saved: Any, results: Results, is_mixed: bool) -> None:
    """`is_mixed` tells that not every object has the format that is chosen."""
    is_on, target = saved.fit or saved.smallest, target_of(saved)
    column = layout.column(align=True)
    row = column.row(align=True)
    row.scale_y, row.use_property_split = 1.4, False
    text = "Fitted" if is_on else "Fit"
    row.operator("vertpack.fit", text=text, icon="FULLSCREEN_EXIT", depress=is_on).smallest = True
    if is_on:
        row.operator("vertpack.unfit", text="", icon="X")
        _savings(column.box().column(align=True), results, target.name)
        if not target.engine and (results.fits or results.earlier_fits):
            _formats(column.box().column(align=True), results, None if is_mixed else target.name)
        if not results.is_fit_current or results.saved_for != target.name:
            paragraph(layout, "Press Fitted to measure these again.", "INFO")
        if target.engine and not target.is_second_life:  # whose own box says what a fit does
            paragraph(layout, f"{target.engine.why_bits_are_fixed}, so Fewer Bits only thins out animation keys.")


def _savings(table: Any, results: Results, target: str) -> None:
    figures = results.saved if results.saved_for == target else {}
    for saving, is_on in results.savings.items():
        split = table.split(factor=0.62)
        left = split.row()
        left.alignment = "LEFT"
        icon = "CHECKBOX_HLT" if is_on else "CHECKBOX_DEHLT"
        left.operator("vertpack.toggle_saving", text=saving.label, icon=icon, emboss=False).option = saving.option
        own = figures.get(saving.option) if is_on else None
        _figure(split, _change(own.file_bytes) if own else "", results)
        if own and own.draw_calls > 0:
            _figure(table, f"-{counted(own.draw_calls, 'draw call')}", results)


def _figure(layout: Any, text: str, results: Results) -> None:
    cell = layout.row()
    cell.alignment, cell.active = "RIGHT", results.is_fit_current
    cell.label(text=text)


def _change(saved_bytes: int) -> str:
    return f"{'-' if saved_bytes > 0 else '+'}{BYTES.show(abs(saved_bytes))}" if saved_bytes else "nothing"


def _formats(table: Any, results: Results, chosen: str | None) -> None:
    table.active, fits = bool(results.fits), results.fits or results.earlier_fits or {}
    table.label(text="The meshes in each format")
    for name, figures in sorted(fits.items(), key=lambda entry: entry[1].totals.packed_bytes):
        split = table.split(factor=0.36)
        button = split.operator("vertpack.choose_target", text=FORMATS[name].label, depress=name == chosen)
        button.target, button.with_fixes = name, False  # the row's figures are those of that format alone
        split = split.split(factor=0.46)
        size = split.row()
        size.alignment = "RIGHT"
        size.label(text=BYTES.show(figures.totals.packed_bytes))
        split.label(text=_VERDICT_WORDS[figures.verdict], icon=VERDICT_ICONS[figures.verdict])
