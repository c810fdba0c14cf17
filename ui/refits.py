"""The refit simulation: its settings, statistics and tuning."""

from typing import Any

from ..analysis.settings import OPTIONS
from ..model.messages import counted
from ..model.options.refit import AvatarOptions, RefitBudgets
from ..model.units import LENGTH, MILLISECONDS, NUMBER, PIXELS
from ..preview.controls import controls
from ..preview.live import live
from ..scene.rigs import character_of
from ..scene.settings.saved import overridden
from .settings import override_row
from .widgets import Panel, fact, option_rows, paragraph, warnings

_LISTED = 3


class VERTPACK_PT_refits(Panel):
    bl_label = "Refits"
    bl_order = 7
    bl_options = {"DEFAULT_CLOSED"}

    def show(self, layout: Any, context: Any) -> None:
        results = live.results_of(context.scene)
        option_rows(layout, context.scene.vertpack, "policy")
        row = layout.row(align=True)
        row.scale_y = 1.4
        if live.progress and live.is_paused:
            row.progress(factor=live.progress.done / max(live.progress.total, 1), text=live.progress_text)
        else:
            row.operator("vertpack.simulate", icon="PLAY")
            row.operator("vertpack.build_crowd", icon="COMMUNITY")
        if not results or not results.simulation:
            return
        if results.outdated:
            box = layout.box()
            box.alert = True
            paragraph(box, "Out of date: the animation has changed. Simulate again.", "ERROR")
        if results.simulation.groups:
            _statistics(layout, results.simulation.totals)
            _over_budget(layout, results.simulation.over_budget)
            layout.prop(controls(), "chart")
            row = layout.row(align=True)
            row.operator("vertpack.go_to_worst_refit", icon="ZOOM_SELECTED")
            row.operator("vertpack.export_statistics", text="Statistics", icon="EXPORT")
        warnings(layout, results.simulation.warnings)


class VERTPACK_PT_refit_rules(Panel):
    bl_label = "Rules"
    bl_parent_id = "VERTPACK_PT_refits"

    def show(self, layout: Any, context: Any) -> None:
        saved = context.scene.vertpack
        option_rows(layout, saved, *(name for name, option in OPTIONS.items() if saved.policy in option.policies))
        if armature := character_of(context.object):
            box = layout.box()
            box.label(text=armature.name, icon="ARMATURE_DATA", translate=False)
            for option in AvatarOptions.declared():
                if option in overridden(armature):
                    override_row(box, armature, option)
                else:
                    box.operator("vertpack.override", text=option.label, icon="ADD").option = option.name


class VERTPACK_PT_refit_budgets(Panel):
    bl_label = "Budgets"
    bl_parent_id = "VERTPACK_PT_refits"
    bl_options = {"DEFAULT_CLOSED"}

    def show(self, layout: Any, context: Any) -> None:
        option_rows(layout, context.scene.vertpack, *(option.name for option in RefitBudgets.declared()))


class VERTPACK_PT_engine(Panel):
    bl_label = "Engine"
    bl_parent_id = "VERTPACK_PT_refits"
    bl_options = {"DEFAULT_CLOSED"}

    def show(self, layout: Any, context: Any) -> None:
        option_rows(layout, context.scene.vertpack, "rate_hz", "resolution", "hardware", "every_frame_ms")


class VERTPACK_PT_tuning(Panel):
    bl_label = "Tuning"
    bl_parent_id = "VERTPACK_PT_refits"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return live.simulation_of(context.scene) is not None

    def show(self, layout: Any, context: Any) -> None:
        layout.operator("vertpack.tune", icon="SETTINGS")
        if not (tuning := live.begin(context.scene).tuning):
            return
        if not (best := tuning.best):
            paragraph(layout, "No setting keeps to the limit.", "INFO")
            return
        column = layout.column(align=True)
        for name, value in best.values.items():
            fact(column, OPTIONS[name].label, OPTIONS[name].text(value))
        fact(column, "Cost Ratio", _cost(best))
        fact(column, "Worst Error", PIXELS.show(best.max_error_px))
        row = layout.row(align=True)
        row.operator("vertpack.apply_tuning", icon="CHECKMARK")
        row.operator("vertpack.export_settings", text="Save File", icon="EXPORT").tuned = True


def _cost(figures: Any) -> str:
    return f"{NUMBER.show(figures.cost_ratio)}, peak {NUMBER.show(figures.peak_cost_ratio)}"


def _over_budget(layout: Any, excesses: Any) -> None:
    if excesses:
        box = layout.box()
        box.alert = True
        for excess in excesses[:_LISTED]:
            paragraph(box, excess.message, "CANCEL")
        if excesses[_LISTED:]:
            box.label(text=f"and {len(excesses) - _LISTED:,} more, in the HTML report")


def _statistics(layout: Any, totals: Any) -> None:
    from ..reports.simulation import times_source

    error = f"{PIXELS.show(totals.max_error_px)}, {LENGTH.show(totals.max_error_m)}"
    column = layout.column(align=True)
    for label, value in (
        ("Groups", f"{totals.groups:,} on {counted(totals.avatars, 'avatar')}"),
        ("Cost Ratio", _cost(totals)),
        ("Time, Est.", f"{NUMBER.show(totals.estimated_ms)} of {MILLISECONDS.show(totals.estimated_every_frame_ms)}"),
        ("Est. For", times_source(totals)),
        ("Worst Error", f"at most {PIXELS.show(totals.max_bound_px)}" if totals.max_error_px is None else error),
        ("Staleness", f"up to {counted(totals.max_staleness_frames, 'frame')}"),
        ("Refits", f"{NUMBER.show(totals.refits_per_frame)} a frame"),
        ("Skipped", f"{NUMBER.show(totals.skipped_by_cadence_per_frame)} by cadence"),
        ("", f"{NUMBER.show(totals.skipped_by_pose_per_frame)} by pose"),
    ):
        fact(column, label, value)
    if totals.extra_skinning_ratio:
        fact(column, "Extra Skinning", f"{NUMBER.show(100 * totals.extra_skinning_ratio)}% of vertices")
    for index, (reason, count) in enumerate(totals.refits_by_reason.items()):
        fact(column, "All Refits" * (not index), f"{count:,} {reason.replace('_', ' ')}")


CLASSES = (
    VERTPACK_PT_refits,
    VERTPACK_PT_tuning,
    VERTPACK_PT_refit_rules,
    VERTPACK_PT_refit_budgets,
    VERTPACK_PT_engine,
)
