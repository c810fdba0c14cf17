"""Analysing, and acting on what was found."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.props import EnumProperty, StringProperty

from ..analysis.checks import CHECKS
from ..model.arrays import bounds, length, transformed
from ..model.job import Job
from ..model.messages import InputError, counted, listed
from ..preview.controls import CHECK_ITEMS, controls
from ..preview.live import Results, live
from ..preview.navigation import look_at, take_aim
from ..scene.lookup import depsgraph_of, names_in_scope, objects_by_name
from ..scene.settings.saved import saved_settings
from ..scene.write import editing
from ..views.modes import MODES
from .base import JobOperator, NeedsAnalysis, Operator


class VERTPACK_OT_analyze(JobOperator):
    """Pack the meshes in scope and measure what that costs and saves. The figures then follow your edits"""

    bl_idname = "vertpack.analyze"
    bl_label = "Analyze"

    target: StringProperty(name="Target", description="To choose first, if any", options={"SKIP_SAVE", "HIDDEN"})  # type: ignore[valid-type]

    def job(self, context: Any) -> Job[None]:
        scene = context.scene
        if self.target:
            bpy.ops.vertpack.choose_target(target=self.target)  # type: ignore[attr-defined]
        yield from live.analyze(scene)
        analysis = live.analysis_of(scene)
        shows_meshes = controls().preview and not MODES[controls().mode].simulation
        if not shows_meshes and (controls().preview or (analysis and analysis.report.problems)):
            self.switch_to("damage")


class VERTPACK_OT_clear(Operator):
    """Drop the results, turn the preview off and stop following the scene"""

    bl_idname = "vertpack.clear"
    bl_label = "Clear Results"

    def act(self, context: Any) -> None:
        controls().property_unset("mode")  # it may have been a close-up or a crowd's, of which nothing is left
        controls().preview = False
        live.clear()


class VERTPACK_OT_go_to_worst(NeedsAnalysis, JobOperator):
    """Go to where this error is worst: source beside packed if it is a problem, and otherwise in its heat map"""

    bl_idname = "vertpack.go_to_worst"
    bl_label = "Go to Worst"

    measure: EnumProperty(name="Measure", items=CHECK_ITEMS)  # type: ignore[valid-type]
    object: StringProperty(name="Object", description="All objects if empty", options={"SKIP_SAVE"})  # type: ignore[valid-type]

    def job(self, context: Any) -> Job[None]:
        return _go_to_worst(self, context, self.object or None, self.measure)


def _go_to_worst(operator: Operator, context: Any, name: str | None, check: str) -> Job[None]:
    from ..scene.read.asset import read_placements
    from ..views.picking import worst_vertex

    results = live.begin(context.scene)
    assert results.shown
    if (yield from _show_close_up(results, name, check)):
        return
    if not (worst := worst_vertex(results.shown, CHECKS[check], name)):
        operator.report({"INFO"}, "There is no such error")
        return
    picked, errors = worst
    if errors.clip:
        operator.report({"INFO"}, f'It is worst in the clip "{errors.clip}", at frame {errors.frame:g}')
    elif errors.frame is not None:
        context.scene.frame_set(round(errors.frame))
    placements = read_placements(depsgraph_of(context.scene), results.shown.asset.parts)
    part = (placements | results.shown.split_parts).get(picked.key)
    if not part:
        raise InputError(f'"{picked.object}" is no longer visible')
    results.picked = picked
    position, normal = picked.locate(part)
    look_at(context, position, picked.neighbourhood_m, normal)
    controls().mode, controls().level = CHECKS[check].mode, 0


def _show_close_up(results: Results, name: str | None, check: str) -> Job[bool]:
    """Unless there is no such problem."""
    from ..jobs.close_ups import choose_shot
    from ..views.picking import picked_vertex

    assert results.shown
    if not (shot := (yield from choose_shot(results.shown, name, check))):
        return False
    packed = shot.place.measured.packed
    results.shot = replace(shot, aim=take_aim(bpy.context, shot.aim))
    results.picked = picked_vertex(packed.part, packed.mesh, shot.place.judged.errors.instance, shot.place.vertex)
    controls().mode = "close-up"
    live.changed()
    return True


class VERTPACK_OT_show_problem(NeedsAnalysis, JobOperator):
    """Go to the worst problem, and see the source beside the packed mesh in a light that shows it"""

    bl_idname = "vertpack.show_problem"
    bl_label = "Show"
    bl_options = {"INTERNAL"}

    def job(self, context: Any) -> Job[None]:
        analysis = live.begin(context.scene).analysis
        if not (analysis and analysis.report.problems and (name := analysis.report.problems[0].object)):
            raise InputError("No object has a problem to show")
        if (check := analysis.report.problems[0].check) in CHECKS:
            yield from _go_to_worst(self, context, name, check)
        else:
            if not (obj := objects_by_name().get(name)):
                raise InputError(f'"{name}" is no longer there')
            parts = [part.packed.part for part in analysis.parts if part.packed.part.object == name]
            points = [transformed(part.matrices[0], part.mesh.positions) for part in parts]
            corners = transformed(np.array(obj.matrix_world), np.array(obj.bound_box)) * analysis.asset.metres_per_unit
            low, high = bounds(np.concatenate(points or [corners]))
            look_at(context, (low + high) / 2, 2 * float(length(high - low)), np.array([0.5, -1, 0.5]))
            controls().mode = "damage"


class VERTPACK_OT_select_over_budget(NeedsAnalysis, Operator):
    """Select the vertices whose error is over a budget, in Edit Mode"""

    bl_idname = "vertpack.select_over_budget"
    bl_label = "Select Over Budget"
    bl_options = {"REGISTER", "UNDO"}

    def act(self, context: Any) -> None:
        from ..jobs.marking import select_over_budget

        editing.leave_edit_mode()
        count, skipped = select_over_budget(live.current(context.scene))
        _report(self, f"{counted(count, 'vertex', 'vertices')} over budget selected", skipped)


class VERTPACK_OT_bake_error(NeedsAnalysis, Operator):
    """Store an error as a float attribute on each mesh's vertices, for shaders, Geometry Nodes or the spreadsheet"""

    bl_idname = "vertpack.bake_error"
    bl_label = "Bake to Attribute"
    bl_options = {"REGISTER", "UNDO"}

    measure: EnumProperty(name="Measure", items=CHECK_ITEMS)  # type: ignore[valid-type]

    def act(self, context: Any) -> None:
        from ..jobs.marking import bake

        editing.leave_edit_mode()
        name, count, skipped = bake(live.current(context.scene), CHECKS[self.measure])
        _report(self, f'"{name}" written to {counted(count, "mesh", "meshes")}', skipped)


class VERTPACK_OT_measure_savings(NeedsAnalysis, JobOperator):
    """Find what each memory switch saves, alone and together. Changes neither the scene nor its settings"""

    bl_idname = "vertpack.measure_savings"
    bl_label = "Measure Savings"

    def job(self, context: Any) -> Job[None]:
        scene = context.scene
        results = live.begin(scene)
        yield from live.update(scene, results)  # or a pending update would at once replace what is measured here
        names, compare = names_in_scope(scene, results.selection), controls().compare
        results.analysis = yield from results.session.analyze(scene, saved_settings(scene), names, compare, memory=True)


def _report(operator: Operator, done: str, skipped: list[str]) -> None:
    if skipped:
        why = "its vertices are linked, instanced or changed by modifiers"
        operator.report({"WARNING"}, f"{done}. Not {listed(skipped[:3])}{'...' * (len(skipped) > 3)}: {why}")
    else:
        operator.report({"INFO"}, done)


CLASSES = (
    VERTPACK_OT_analyze,
    VERTPACK_OT_clear,
    VERTPACK_OT_go_to_worst,
    VERTPACK_OT_show_problem,
    VERTPACK_OT_select_over_budget,
    VERTPACK_OT_bake_error,
    VERTPACK_OT_measure_savings,
)
