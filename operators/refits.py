"""Simulating refits, finding the worst of them, and tuning."""

import json
import math
from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty
from bpy_extras.io_utils import ExportHelper

from ..model.job import Job
from ..model.messages import listed
from ..preview.controls import controls
from ..preview.live import live
from ..preview.navigation import look_at
from ..scene.lookup import objects_by_name
from ..scene.settings import saved
from ..scene.write import editing
from ..views.modes import MODES
from .base import JobOperator, NeedsSimulation, Operator


class VERTPACK_OT_simulate(JobOperator):
    """Play the frame range at the engine's rate and schedule the refits. Changing a setting then only reschedules"""

    bl_idname = "vertpack.simulate"
    bl_label = "Simulate"

    def job(self, context: Any) -> Job[None]:
        scene = context.scene
        yield from live.simulate(scene)
        if not MODES[controls().mode].simulation:
            self.switch_to("staleness")
        if controls().preview and not live.analysis_of(scene):
            yield from live.analyze(scene)


class VERTPACK_OT_go_to_worst_refit(NeedsSimulation, Operator):
    """Go to the frame and the avatar with the largest stale error on screen"""

    bl_idname = "vertpack.go_to_worst_refit"
    bl_label = "Go to Worst"

    def act(self, context: Any) -> None:
        from ..views.refits import group_sphere

        simulation = live.simulation_of(context.scene)
        assert simulation
        frame, motion = simulation.totals.worst_frame, simulation.motion
        if frame is None:
            self.report({"INFO"}, "Nothing is ever stale")
            return
        group = next(group for group in motion.groups if group.name == simulation.totals.worst_group)
        scene_frame = float(motion.scene_frames[frame])
        context.scene.frame_set(math.floor(scene_frame), subframe=scene_frame % 1)
        obj = objects_by_name().get(group.object)
        if obj and obj.visible_get() and context.mode == "OBJECT":
            editing.select_only([obj])
        centre, radius = group_sphere(group, frame)
        if (
            not (controls().mode == "stale-error" or MODES[controls().mode].simulation == "used")
            or not controls().preview
        ):
            controls().mode = "stale-ghost"
        look_at(context, centre, 4 * radius, motion.cameras[frame].position - centre)


class VERTPACK_OT_tune(NeedsSimulation, JobOperator):
    """Search every policy's settings for the cheapest within a pixel limit, or the most accurate within a cost"""

    bl_idname = "vertpack.tune"
    bl_label = "Tune"

    goal: EnumProperty(  # type: ignore[valid-type]
        name="Limit",
        description="What must not be passed",
        items=[
            ("ERROR", "Lag", "The least work within a lag"),
            ("COST", "Work", "The least lag within a share of work"),
        ],
    )
    max_error_px: FloatProperty(  # type: ignore[valid-type]
        name="Lag (px)", description="How far behind rays may see a character", default=1, min=0
    )
    max_cost_ratio: FloatProperty(  # type: ignore[valid-type]
        name="Work", description="The largest share of refitting everything in every frame", default=0.4, min=0, max=1
    )

    def invoke(self, context: Any, event: Any) -> Any:
        return context.window_manager.invoke_props_dialog(self, confirm_text="Tune")

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.row().prop(self, "goal", expand=True)
        layout.prop(self, self._limit)
        if self.goal == "COST":
            layout.label(text=f"Skips at least {1 - self.max_cost_ratio:.0%} of the work", icon="INFO")

    @property
    def _limit(self) -> str:
        return "max_error_px" if self.goal == "ERROR" else "max_cost_ratio"

    def job(self, context: Any) -> Job[None]:
        from ..jobs.simulation import tune_job

        results, limit = live.begin(context.scene), {self._limit: round(getattr(self, self._limit), 6)}
        assert results.simulation
        results.tuning = yield from tune_job(results.simulation.facts, saved.saved_settings(context.scene), **limit)
        controls().chart = "TUNING"


class VERTPACK_OT_apply_tuning(Operator):
    """Use the best settings that tuning found, here and in the scene that this crowd was built from"""

    bl_idname = "vertpack.apply_tuning"
    bl_label = "Apply Best"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        results = live.results_of(context.scene)
        return bool(results and results.tuning and results.tuning.best)

    def act(self, context: Any) -> None:
        scenes = [context.scene, *filter(None, [context.scene.vertpack.crowd_of])]
        for scene in scenes:
            saved.save(scene, live.tuned(context.scene))
        self.report({"INFO"}, f"Applied to {listed(scene.name for scene in scenes)}")
        controls().chart = "TIMELINE"


class VERTPACK_OT_export_statistics(NeedsSimulation, JobOperator, ExportHelper):  # type: ignore[misc]
    """Write the simulation's statistics to a file"""

    bl_idname = "vertpack.export_statistics"
    bl_label = "Export Statistics"

    content: EnumProperty(  # type: ignore[valid-type]
        name="Content",
        description="What to write",
        items=[
            ("FRAMES", "Frames (CSV)", "A row for each simulated frame"),
            ("GROUPS", "Groups (CSV)", "A row for each skinned mesh"),
            ("JSON", "Everything (JSON)", "Totals, groups and frames"),
        ],
    )

    @property
    def filename_ext(self) -> str:
        return ".json" if self.content == "JSON" else ".csv"

    def job(self, context: Any) -> Job[None]:
        from ..files import output
        from ..reports.simulation import frames_csv, groups_csv, simulation_json

        scene, results = context.scene, live.begin(context.scene)
        yield from live.update(scene, results)
        assert results.simulation
        path = Path(bpy.path.abspath(self.filepath))  # type: ignore[attr-defined]
        if self.content == "JSON":
            output.write(path, json.dumps(simulation_json(results.simulation), indent=2).encode())
        else:
            output.write_csv(path, (frames_csv if self.content == "FRAMES" else groups_csv)(results.simulation))
        self.report({"INFO"}, f"Wrote {path}")


CLASSES = (
    VERTPACK_OT_simulate,
    VERTPACK_OT_go_to_worst_refit,
    VERTPACK_OT_tune,
    VERTPACK_OT_apply_tuning,
    VERTPACK_OT_export_statistics,
)
