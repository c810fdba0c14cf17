"""The reference party, beside Blender playing it; and refit.h scheduling a larger one."""

import re
import statistics
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import api
from ..files.sdk import write_decoders
from ..jobs.simulation import reschedule_job, tune_job
from ..model.animation.crowd import Group, Motion
from ..model.animation.skin import Skin
from ..model.arrays import Floats
from ..model.job import run
from ..model.mesh import Mesh
from ..refit.facts import Facts, facts_of
from ..refit.schedule import make_schedule
from ..refit.trace import trace_bytes
from ..scene.animation.crowd.motion import sample_motion
from . import scenes
from .measuring import Inputs, Row, Time, medians

_MOST_RUNS = 3  # each takes a minute
_POLICIES = ("cadence", "bounded", "budget")
_VARIANTS: dict[str, dict[str, Any]] = {"": {}, ", cap 7": {"max_staleness": 7}, ", lead": {"lead": True}}
_GROUPS, _BONES, _FRAMES = 1000, 60, 60
_BUILDS = {"AVX": "-mavx", "SSE2": "-msse2", "Plain C": "-DREFIT_NO_SIMD"}


def rows(inputs: Inputs) -> Iterator[Row]:
    party, settings, runs = scenes.party(inputs.character), api.Settings(), min(inputs.runs, _MOST_RUNS)
    sampled = partial(_sampled, party)
    facts = api.simulate(party).facts
    simulate, play = partial(api.simulate, party), partial(_play, party, facts.motion.scene_frames)
    simulating, playing, sampling = medians(runs, simulate, play, sampled)
    yield _row("Sampling and simulating", simulating, "Blender's playback", playing)

    for policy in _POLICIES:
        for label, values in _VARIANTS.items():
            [time] = medians(inputs.runs, partial(_reschedule, facts, settings.updated(policy=policy, **values)))
            yield _row(f"Rescheduling `{policy}`{label}", time, "sampling", sampling)
    # Each run tunes facts of its own, since true errors are kept once they have been measured.
    fresh = [run(reschedule_job(run(facts_of(facts.motion)), settings)).facts for _ in range(runs)]
    [time] = medians(runs, lambda: run(tune_job(fresh.pop(), settings, max_error_px=1)))
    yield _row("Tuning to 1 px", time, "sampling", sampling)

    _share_nothing(party)
    simulating, playing = medians(runs, simulate, play)
    yield _row("Sampling and simulating, no clip shared", simulating, "Blender's playback", playing)


def scheduler_rows(inputs: Inputs) -> Iterator[Row]:
    """Milliseconds of CPU a frame, as refit_replay.c measures them. It also checks every decision."""
    facts, folder = run(facts_of(_enlarged(_sampled(scenes.party(inputs.character))))), inputs.folder
    write_decoders(folder)
    for build, flag in _BUILDS.items():
        subprocess.run(["cc", "-O2", "-std=c99", flag, "refit_replay.c", "-o", build, "-lm"], cwd=folder, check=True)
    trace, times = folder / "party.trace", {}
    for policy in _POLICIES:
        for lead in (False, True):
            settings = api.Settings().updated(policy=policy, lead=lead)
            trace.write_bytes(trace_bytes(facts, run(make_schedule(facts, settings)), settings))
            times = {build: _replay(folder / build, trace, inputs.runs) for build in _BUILDS}
            yield {"Work": f"`{policy}`{' with a lead' * lead}", **{build: ms for build, (ms, _) in times.items()}}
    yield {"Work": "`refit_fit_box` for every group", **{build: ms for build, (_, ms) in times.items()}}


def _row(work: str, time: Time, peer: str, beside: Time) -> Row:
    return {
        "Work": work,
        "Time": str(time),
        "By the clock": str(Time(time.wall_s, time.wall_s)),
        "Beside": f"{peer}, {beside}",
        "Ratio": time.over(beside),
    }


def _sampled(party: Any) -> Motion:
    return run(sample_motion(party, api.RefitOptions().rate_hz))


def _reschedule(facts: Facts, settings: api.Settings) -> None:
    run(reschedule_job(facts, settings, exact=False))


def _play(party: Any, frames: Floats) -> None:
    """With every mesh deformed."""
    for frame in frames.tolist():
        party.frame_set(int(frame), subframe=frame % 1)


def _share_nothing(party: Any) -> None:
    """Each character gets a clip of its own, at a speed at which not even its own loop repeats a pose."""
    for index, armature in enumerate(obj for obj in party.objects if obj.type == "ARMATURE"):
        strip = armature.animation_data.nla_tracks[0].strips[0]
        strip.action = strip.action.copy()
        strip.scale = 1 + (index + 1) * np.pi / 1000


def _enlarged(party: Motion) -> Motion:
    """`_GROUPS` groups of `_BONES` bones: the party over and over, each time a little later in its clips."""
    meshes = {group.mesh: _with_all_bones(group) for group in party.groups}
    groups = []
    for index in range(_GROUPS):
        again, group = index // len(party.groups), party.groups[index % len(party.groups)]
        (mesh, heads, joints), part = meshes[group.mesh], slice(7 * again, 7 * again + _FRAMES)
        rig = replace(group.rig, parents=np.arange(_BONES) - 1)
        frames = {name: getattr(group, name)[part] for name in ("matrices", "visible", "reshaped")}
        palettes = group.palettes[part][:, joints]
        groups.append(replace(group, avatar=index, mesh=mesh, rig=rig, heads=heads, palettes=palettes, **frames))
    frames = {name: getattr(party, name)[:_FRAMES] for name in ("scene_frames", "cameras", "cuts", "sun")}
    return replace(party, groups=tuple(groups), avatars=party.avatars[:1] * _GROUPS, **frames)


def _with_all_bones(group: Group) -> tuple[Mesh, Floats, list[int]]:
    """Its mesh and heads on exactly `_BONES` joints, and the joint that each copies and shares vertices with."""
    skin = group.mesh.skin
    assert skin
    used = np.unique(skin.joints[skin.weights > 0])[:_BONES]
    first = np.minimum(np.searchsorted(used, skin.joints), len(used) - 1)
    copies = (_BONES - 1 - first) // len(used) + 1
    joints = first + len(used) * (np.arange(len(first))[:, None] % copies)
    copied = [*np.resize(used, _BONES).tolist(), -1]
    return replace(group.mesh, skin=Skin(joints, skin.weights)), group.heads[copied], copied


def _replay(program: Path, trace: Path, runs: int) -> list[str]:
    """The medians for scheduling and for fitting boxes."""
    printed = (subprocess.run([program, trace], capture_output=True, text=True, check=True).stdout for _ in range(runs))
    times = [map(float, re.findall(r"([\d.]+) ms", text)) for text in printed]
    return [f"{statistics.median(column):.2f} ms" for column in zip(*times, strict=True)]
