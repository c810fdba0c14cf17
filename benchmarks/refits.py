"""The reference party, beside Blender playing it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from .. import api
from ..jobs.simulation import reschedule_job
from ..model.arrays import Floats
from ..model.job import run
from ..model.motion import Motion
from ..scene.animate.motion import sample_motion
from . import scenes
from .measuring import Inputs, Row, medians

_MOST_RUNS = 3  # each takes a minute
_POLICIES = ("cadence", "bounded", "budget")


def rows(inputs: Inputs) -> Iterator[Row]:
    party, settings = scenes.party(inputs.character), api.Settings()
    motion = api.simulate(party).motion
    simulating, playing, sampling = medians(
        min(inputs.runs, _MOST_RUNS),
        lambda: api.simulate(party),
        lambda: _play(party, motion.scene_frames),
        lambda: run(sample_motion(party, settings.refit.rate_hz)),
    )
    peer = f"Blender's playback, {playing}"
    yield {
        "Work": "Sampling and simulating",
        "Time": str(simulating),
        "Beside": peer,
        "Ratio": simulating.over(playing),
    }

    for policy in _POLICIES:
        [time] = medians(inputs.runs, partial(_reschedule, motion, settings.updated(policy=policy)))
        peer = f"sampling, {sampling}"
        yield {"Work": f"Rescheduling `{policy}`", "Time": str(time), "Beside": peer, "Ratio": time.over(sampling)}


def _reschedule(motion: Motion, settings: api.Settings) -> None:
    run(reschedule_job(motion, settings, exact=False))


def _play(party: Any, frames: Floats) -> None:
    """With every mesh deformed."""
    for frame in frames.tolist():
        party.frame_set(int(frame), subframe=frame % 1)
