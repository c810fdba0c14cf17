"""Writing the results on show as a page."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy_extras.io_utils import ExportHelper

from ..model.job import Job
from ..model.messages import InputError
from ..preview.controls import is_only_simulated
from ..preview.live import live
from ..scene.settings.saved import saved_settings
from .base import JobOperator


class VERTPACK_OT_html_report(JobOperator, ExportHelper):  # type: ignore[misc]
    """Write the analysis, and the simulation if there is one, as one page that opens without Blender"""

    bl_idname = "vertpack.html_report"
    bl_label = "HTML Report"
    filename_ext = ".html"

    filter_glob: StringProperty(default="*.html", options={"HIDDEN"})  # type: ignore[valid-type]
    show: BoolProperty(name="Open in Browser", description="Show the page once it is written", default=True)  # type: ignore[valid-type]

    def job(self: Any, context: Any) -> Job[None]:
        from ..jobs.pages import page_job

        scene, results, path = context.scene, live.begin(context.scene), Path(bpy.path.abspath(self.filepath))
        if not results.wants_analysis:
            yield from live.analyze(scene)
        yield from live.update(scene, results)
        if not results.analysis:
            raise InputError(live.message)
        if results.simulation and (results.outdated or results.simulation.schedule.error_m is None):
            yield from live.simulate(scene)
        analysis = None if results.simulation and is_only_simulated(scene) else results.analysis
        yield from page_job(path, None, saved_settings(scene), analysis=analysis, simulation=results.simulation)
        self.report({"INFO"}, f"Wrote {path}")
        if self.show and not bpy.app.background:
            bpy.ops.wm.path_open(filepath=str(path))


CLASSES = (VERTPACK_OT_html_report,)
