import csv
import json

import bpy
import numpy as np
import pytest
from motions import figure, motion_of
from rigs import add_camera, key, limb, shown_vertices
from support import MANNEQUIN, sample_asset

from vertpack.analysis.settings import Settings
from vertpack.jobs.simulation import reschedule_job, simulate_job, tune_job
from vertpack.model.job import run
from vertpack.model.messages import InputError
from vertpack.refit.facts import facts_of
from vertpack.reports.simulation import (
    frames_csv,
    groups_csv,
    simulation_json,
    simulation_text,
    tuning_json,
    tuning_text,
)
from vertpack.scene.files import open_file
from vertpack.scene.write.crowd import build_crowd, play_clips


def simulate(scene=None, **values):
    return run(simulate_job(scene or bpy.context.scene, Settings().updated(**values)))


def test_stale_error_is_that_of_blenders_own_meshes():
    scene = open_file(sample_asset("rigged/Fox.glb"))
    play_clips(scene, None, ["Walk"])
    scene.unit_settings.scale_length = 0.01
    add_camera(location=(0, -5000, 0))
    simulation = simulate(scene)
    motion, schedule = simulation.motion, simulation.schedule
    assert (simulation.totals.max_staleness_frames, simulation.warnings) == (3, ())
    shown = [shown_vertices(scene, frame, motion.groups[0].object)[0] for frame in motion.scene_frames]
    for frame, (points, matrix) in enumerate(shown):
        moves = (points - shown[schedule.snapshots[frame, 0]][0]) @ matrix[:3, :3].T / 100
        error_m = np.linalg.norm(moves, axis=1).max()
        world, eye = (points @ matrix[:3, :3].T + matrix[:3, 3]) / 100, (0, -50, 0)
        distance_m = np.linalg.norm(np.clip(eye, world.min(axis=0), world.max(axis=0)) - eye)
        assert schedule.error_m[frame, 0] == pytest.approx(error_m, abs=1e-5)
        assert schedule.error_px[frame, 0] == pytest.approx(error_m * 1920 * 50 / 36 / distance_m, rel=0.01)


def test_a_rigid_pose_on_a_moving_object_is_never_wrong():
    rig, body = limb(bend=0)
    rig.pose.bones["upper"].rotation_euler.x, body.location = 1, (0.3, 0.1, 0)
    key(rig, "location", {1: (900, 0, 0), 9: (905, 0, 0)})
    key(rig, "rotation_euler", {1: (0, 0, 0), 9: (1, 2, 3)})
    key(rig, "scale", {1: (0, 0, 0), 3: (1, 1, 1)})
    totals = simulate().totals
    assert (totals.max_staleness_frames, totals.max_error_m) == (3, 0)


@pytest.mark.once
def test_the_reference_party():
    party = build_crowd(open_file(sample_asset(MANNEQUIN)), None, [], 65, 60)
    party.frame_end = 48  # the first 120 frames; docs/reference/refit.md has the figures for all 600
    simulation = simulate(party)
    cadence = simulation.totals
    assert cadence.cost_ratio <= 0.44
    assert cadence.peak_cost_ratio <= 1.25 * cadence.cost_ratio
    assert 3.5 < cadence.max_error_px < 5
    for policy, most_px in (("bounded", 1), ("budget", 1.6)):
        totals = run(reschedule_job(simulation.facts, Settings().updated(policy=policy))).totals
        assert totals.cost_ratio == pytest.approx(0.4, abs=0.005)
        assert totals.peak_cost_ratio <= 0.5
        assert totals.max_error_px <= most_px


def test_without_a_skinned_mesh():
    simulation = simulate()
    document = simulation_json(simulation)
    assert (document["totals"]["groups"], document["groups"]) == (0, [])
    assert [document["totals"][name] for name in ("max_error_m", "max_error_px", "cost_ratio")] == [None] * 3
    assert [warning["code"] for warning in document["warnings"]] == ["nothing-to-pack", "no-skinned-meshes"]
    assert "nothing is refitted" in simulation_text(simulation)
    assert len(groups_csv(simulation).splitlines()) == 1
    for policy in ("every-frame", "bounded", "budget"):
        assert simulate(policy=policy).totals.max_error_px is None
    with pytest.raises(InputError, match="nothing to tune"):
        run(tune_job(simulation.facts, Settings(), max_error_px=1))


def test_rescheduling_with_bounds_alone():
    facts = run(facts_of(motion_of(figure(50))))
    simulation = run(reschedule_job(facts, Settings(), exact=False))
    assert (simulation.totals.max_error_px, simulation.totals.worst_group) == (None, "Body 0")
    assert "at most 6 px" in simulation_text(simulation)
    assert simulation_json(simulation)["frames"][3]["max_error_m"] is None
    with pytest.raises(InputError, match="sampled at 60 Hz"):
        run(reschedule_job(facts, Settings().updated(rate_hz=30)))


def test_text_json_and_csv():
    limb("A still", bend=0)
    limb("=1+1")
    limb("Worst", bend=3)
    add_camera()
    simulation = simulate()
    text = simulation_text(simulation)
    assert text.index("Worst Body") < text.index("=1+1 Body") < text.index("A still Body") < text.index("estimate")
    document = json.loads(json.dumps(simulation_json(simulation), allow_nan=False))
    assert document["schema"] == 1
    assert document["totals"].keys() >= {
        *("groups", "frames", "refits_per_frame", "skipped_by_cadence_per_frame", "skipped_by_pose_per_frame"),
        *("max_staleness_frames", "cost_ratio", "peak_cost_ratio", "max_error_m", "max_error_px"),
    }
    frames, groups = (list(csv.DictReader(to_csv(simulation).splitlines())) for to_csv in (frames_csv, groups_csv))
    assert (len(frames), frames[0]["refits_first_frame"]) == (23, "3")
    assert [group["name"] for group in groups] == ["'=1+1 Body", "A still Body", "Worst Body"]


@pytest.mark.parametrize(
    ("limits", "cost", "error_px"),
    [({"max_error_px": 1.5}, 0.5, 1), ({"max_cost_ratio": 0.34}, 1 / 3, 2), ({"max_error_px": 0}, 1, 0)],
)
def test_tuning(limits, cost, error_px):
    facts = run(facts_of(motion_of(figure(50, step=0.05))))  # a pixel a frame
    tuning = run(tune_job(facts, Settings(), **limits))
    totals = run(reschedule_job(facts, Settings().updated(**tuning.best.values))).totals
    assert (totals.cost_ratio, totals.max_error_px) == pytest.approx((cost, error_px), abs=1e-4)
    assert len({trial.policy for trial in tuning.trials}) == 4
    assert f"Best: --policy {tuning.best.policy}" in tuning_text(tuning)
    assert json.loads(json.dumps(tuning_json(tuning)))["best"]["cost_ratio"] == totals.cost_ratio


def test_tuning_for_a_cost_below_what_the_cap_needs():
    facts = run(facts_of(motion_of(figure())))
    tuning = run(tune_job(facts, Settings(), max_cost_ratio=0.1))
    assert tuning.best is None
    assert "No setting" in tuning_text(tuning)
    with pytest.raises(InputError, match="needs a pixel limit or a cost limit"):
        run(tune_job(facts, Settings()))
