"""The longest step of each of the sidebar's jobs. The window answers only between two steps. Linux only."""

import gc
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any
from unittest.mock import patch

from .. import api, register, unregister
from ..analysis.checks import CHECKS
from ..jobs.adding_levels import add_levels_job
from ..jobs.close_ups import choose_shot
from ..jobs.exporting import export_job
from ..jobs.session import Session
from ..model.job import Job
from ..model.messages import InputError
from ..preview.live import live
from ..scene.gpu_context import has_gpu_context
from ..scene.read import asset
from ..scene.settings import saved
from . import scenes
from .alone import THREE_LEVELS
from .measuring import Inputs, Row, Time

_ROOT = str(Path(__file__).parents[1])
_CALLERS = tuple(f"{_ROOT}/{name}" for name in ("scene/", "gpu_draw/", "preview/watching"))
_SAMPLE_S, _LONG_CALL_S = 0.005, 0.03
_FULL = 2  # the oldest generation


@dataclass
class Step:
    """Times are CPU times."""

    task: str = ""
    total_s: float = 0
    call_s: float = 0  # its longest call into Blender
    collecting_s: float = 0  # in full garbage collections

    @property
    def own_s(self) -> float:
        return self.total_s - self.call_s


def rows(inputs: Inputs) -> Iterator[Row]:
    has_gpu_context()  # which makes one
    register()
    try:
        with patch.object(asset, "_SLICE_S", asset.WINDOW_SLICE_S):
            for name, scene in _scenes(inputs):
                for label, job in jobs(scene, inputs.folder).items():
                    with suppress(InputError):  # it has nothing to work on
                        if steps := list(steps_of(job())):
                            yield _row(f"{name}, {label}", steps)
                live.clear()
    finally:
        unregister()


def _scenes(inputs: Inputs) -> Iterator[tuple[str, Any]]:
    yield from inputs.scenes(many_objects=True)
    yield "flickering road", scenes.flickering_road()
    yield "twenty 4K images", scenes.large_images(inputs.folder)


def _row(name: str, steps: list[Step]) -> Row:
    worst, call_s = max(steps, key=lambda step: step.own_s), max(step.call_s for step in steps)
    return {
        "Job": name,
        "Time": _shown(sum(step.total_s for step in steps)),
        "Longest step": _shown(max(step.total_s for step in steps)),
        "Longest call into Blender": _shown(call_s) if call_s else "",
        "Longest without its call": _shown(worst.own_s),
        "That is in": "a garbage collection" if worst.collecting_s > worst.own_s / 2 else worst.task,
    }


def _shown(seconds: float) -> str:
    return str(Time(seconds, seconds))


def jobs(scene: Any, folder: Path) -> dict[str, Callable[[], Job[Any]]]:
    """In an order in which each finds what it needs."""

    def show() -> Job[None]:
        saved.save(scene, {"format": "vertex20", "keep_safe": False})
        analysis = live.current(scene)
        scene.property_unset("vertpack")
        return _shots(analysis)

    return {
        "Analyze": lambda: live.analyze(scene),
        "Show": show,
        "Fit": lambda: live.fit(scene),
        "export `.vpack`": lambda: export_job(scene, api.Settings(), folder / "stalls.vpack", None),
        "export `.glb`": lambda: export_job(scene, api.Settings(), folder / "stalls.glb", None),
        "shipped file": lambda: live.analyze(scene, folder / "stalls.glb"),
        "Simulate": lambda: live.simulate(scene),
        "Add LODs": lambda: add_levels_job(scene, THREE_LEVELS, None, Session()),
    }


def _shots(analysis: Any) -> Job[None]:
    """Of the worst problem of each check."""
    worst = {problem.check: problem.object for problem in reversed(analysis.report.problems) if problem.check in CHECKS}
    if not worst:
        raise InputError("there is no problem")
    for check, name in worst.items():
        yield from choose_shot(analysis, name, check)


def steps_of(job: Job[Any]) -> Iterator[Step]:
    task, is_done = "its start", False
    with closing(job), live.paused():
        while not is_done:
            with _sampled(step := Step(task)):
                progress = next(job, None)
            task, is_done = progress.task if progress else "", not progress
            yield step


@contextmanager
def _sampled(step: Step) -> Iterator[None]:
    """Python handles a signal only between its own instructions, so a long call shows as a gap between two."""
    start = ours_at = time.process_time()

    def sample(_: int, frame: FrameType | None) -> None:
        nonlocal ours_at
        now, is_inside = time.process_time(), _is_in_an_add_on(frame)
        if now - ours_at > _LONG_CALL_S and (is_inside or _calls_blender(frame)):
            step.call_s = max(step.call_s, now - ours_at)
        ours_at = ours_at if is_inside else now

    def on_collection(phase: str, about: dict[str, int]) -> None:
        nonlocal ours_at
        if about["generation"] == _FULL:
            now = time.process_time()
            step.collecting_s += now - ours_at if phase == "stop" else 0
            ours_at = now

    gc.callbacks.append(on_collection)
    signal.signal(signal.SIGALRM, sample)
    signal.setitimer(signal.ITIMER_REAL, _SAMPLE_S, _SAMPLE_S)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        gc.callbacks.remove(on_collection)
        step.total_s = time.process_time() - start


def _is_in_an_add_on(frame: FrameType | None) -> bool:
    """Blender's glTF exporter is written in Python, but is one call too."""
    while frame and "addons" not in frame.f_code.co_filename:
        frame = frame.f_back
    return frame is not None


def _calls_blender(frame: FrameType | None) -> bool:
    """In a job only these modules do, and an update of the scene ends in the preview's handler."""
    while frame and not frame.f_code.co_filename.startswith(_ROOT):
        if "numpy" in frame.f_code.co_filename:
            return False
        frame = frame.f_back
    return bool(frame and frame.f_code.co_filename.startswith(_CALLERS))
