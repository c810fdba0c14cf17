"""What VertPack's operators have in common."""

import time
from typing import Any

import bpy

from ..model.job import Job, run
from ..model.messages import InputError
from ..preview.controls import controls
from ..preview.live import live, redraw

_LEAST_STEP_S, _MOST_STEP_S = 0.05, 1.0  # of work between two chances for the window to answer
_NAVIGATION = ("MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPAD", "NDOF_MOTION", "MOUSEMOVE", "TIMER")


class Operator(bpy.types.Operator):
    """Give it `act`. Bad input becomes a message instead of a traceback."""

    def act(self, context: Any) -> None:
        raise NotImplementedError

    def execute(self, context: Any) -> Any:
        try:
            self.act(context)
        except InputError as error:
            return self.refuse(error)
        redraw()
        return {"FINISHED"}

    def switch_to(self, mode: str) -> None:
        """Show a job's result in the preview. A script gets no such side effect."""
        if self.options.is_invoke and not bpy.app.background:
            controls().mode = mode

    def refuse(self, error: InputError) -> Any:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


class JobOperator(Operator):
    """Give it `job`. From a script that runs to its end; from the interface it shows progress and stops on Esc.

    Meanwhile the user can only look around, since a job holds on to Blender's data. `context` is stale after a step.
    """

    _timer: Any = None

    def job(self, context: Any) -> Job[None]:
        raise NotImplementedError

    def act(self, context: Any) -> None:
        with live.paused():
            run(self.job(context))

    def execute(self, context: Any) -> Any:
        if bpy.app.background or not self.options.is_invoke:
            return super().execute(context)
        self._job, self._rested_at = self._paused_job(context), time.monotonic()
        if "RUNNING_MODAL" not in (result := self._step()):
            return result
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)
        return result

    def modal(self, context: Any, event: Any) -> Any:
        if event.type not in ("TIMER", "ESC"):
            return {"PASS_THROUGH"} if event.type.startswith(_NAVIGATION) else {"RUNNING_MODAL"}
        result = {"CANCELLED"}
        try:
            if event.type == "TIMER":
                result = self._step()
            else:
                self.report({"INFO"}, f"{self.bl_label} stopped")
        finally:
            if "RUNNING_MODAL" not in result:
                self.cancel(context)
        if "RUNNING_MODAL" in result and live.progress:
            context.workspace.status_text_set(f"VertPack: {live.progress.text}. Esc stops it")
        return result

    def cancel(self, context: Any) -> None:
        if not self._timer:  # Blender also calls this when a dialog is dismissed, before any job has begun
            return
        self._job.close()
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)

    def _paused_job(self, context: Any) -> Job[None]:
        with live.paused():
            yield from self.job(context)

    def _step(self) -> Any:
        # Stepping through frames makes Blender redraw. Where that is slow, the work still gets most of the time.
        now = time.monotonic()
        deadline = now + min(max(2 * (now - self._rested_at), _LEAST_STEP_S), _MOST_STEP_S)
        try:
            while time.monotonic() < deadline:
                live.progress = next(self._job)
        except StopIteration:
            return {"FINISHED"}
        except InputError as error:
            return self.refuse(error)
        finally:
            self._rested_at = time.monotonic()
            redraw(sidebars_only=True)
        return {"RUNNING_MODAL"}


class NeedsAnalysis:
    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("Press Analyze first")
        return live.analysis_of(context.scene) is not None


class NeedsSimulation:
    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("Press Simulate first")
        simulation = live.simulation_of(context.scene)
        return bool(simulation and simulation.groups)
