"""Refitting to where the pose is going."""

import numpy as np
import pytest
from motions import FRAMES, erratic_motion, figure, motion_of, random_values, settings_of, simulated, timeline

from vertpack.model.job import run
from vertpack.refit.facts import facts_of
from vertpack.refit.tuning import search
from vertpack.reports.simulation import simulation_text


def test_a_lead_splits_the_error_over_both_ends_of_a_period():
    schedule = simulated(motion_of(figure(50)), lead=True).schedule
    # The first refit has no earlier frame to go by.
    assert schedule.error_m[:9, 0] == pytest.approx([0, 0.1, 0.2, 0.3, 0.15, 0.05, 0.05, 0.15, 0.15], abs=1e-6)
    assert schedule.leads[:9, 0].tolist() == [0] * 4 + [1.5] * 5


@pytest.mark.parametrize(
    ("step", "expected", "lead"),
    [
        (0.025, "FOOOOOOOOOOOO", 0),  # 2.5 px a frame: no lead would make it last two
        (0.014, "FOpOpOpOpOpOp", 0.7),
        (0.007, "FpOppOppOppOp", 1.4),
        (0.0036, "FppOppp!ppp!p", 1.5),  # the middle of the cap
        (0.0, "Fppp!ppp!ppp!", 0),
    ],
)
def test_bounded_leads_as_far_as_the_limit_allows(step, expected, lead):
    simulation = simulated(motion_of(figure(10, step=step)), policy="bounded", lead=True)
    assert timeline(simulation) == [expected]
    assert simulation.schedule.leads[-1, 0] == pytest.approx(lead, abs=1e-3)


def test_a_forced_refit_takes_the_pose_as_it_is():
    schedule = simulated(motion_of(figure(50), cuts=np.arange(FRAMES) == 6), lead=True).schedule
    assert (schedule.leads[5:7, 0].tolist(), schedule.error_m[6, 0]) == ([1.5, 0], 0)


def test_the_extra_skinning_is_counted_and_stated():
    motion = motion_of(figure(10, triangles=8), figure(50, triangles=3))  # 10 and 5 vertices; only the far one leads
    simulation, plain = simulated(motion, lead=True), simulated(motion)
    totals = simulation.totals
    assert (totals.extra_skinned_vertices_per_frame, totals.extra_skinning_ratio) == (3 * 5 / 12, 3 * 5 / (12 * 15))
    assert [group.extra_skinning_ratio for group in simulation.groups] == [0, 0.25]
    assert "Extra skinning:   1.25 vertices a frame, 8.33% of those visible" in simulation_text(simulation)
    assert plain.totals.extra_skinning_ratio == 0
    assert "skinning" not in simulation_text(plain)


@pytest.mark.parametrize("seed", range(12))
def test_the_limit_holds_through_turns_stops_and_changes_of_clip(seed):
    rng = np.random.default_rng(seed)
    motion, limit_px = erratic_motion(rng), rng.uniform(0.5, 3)
    values = {"policy": "bounded", "max_error_px": limit_px, "max_staleness": int(rng.integers(2, 12))}
    schedule = simulated(motion, lead=True, **values).schedule
    errors_m = np.zeros(schedule.leads.shape)
    for (frame, index), taken in np.ndenumerate(schedule.snapshots):
        group, lead = motion.groups[index], schedule.leads[frame, index]
        now, then, before = (group.palette(f).astype(float) for f in (frame, taken, taken - 1))
        snapshot = schedule.snapshot(group, index, frame)
        assert np.abs(snapshot - ((1 + lead) * then - lead * before)).max() < 1e-6
        moves = group.mesh.skin.deform(group.mesh.positions, now - snapshot) @ group.matrices[frame, :3, :3].T
        errors_m[frame, index] = np.linalg.norm(moves, axis=1).max()
    assert (schedule.leads > 0).mean() > 0.1
    assert (errors_m * schedule.pixels_per_metre <= schedule.bound_px).all()
    assert schedule.bound_px.max() <= limit_px
    assert schedule.error_m == pytest.approx(errors_m, abs=1e-6)


@pytest.mark.parametrize("policy", ["cadence", "budget"])
def test_the_bound_and_the_cap_hold_under_the_other_policies(policy):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        simulation = simulated(erratic_motion(rng), lead=True, **random_values(rng, policy))
        assert (simulation.schedule.bound_px >= simulation.schedule.error_px).all()
        assert simulation.totals.max_staleness_frames <= simulation.options.max_staleness


def test_tuning_keeps_the_lead_and_gains_by_it():
    facts = run(facts_of(motion_of(figure(10, step=0.007))))
    plain, leading = (run(search(facts, settings_of(lead=lead), 1, None)).best for lead in (False, True))
    assert (plain.cost_ratio, leading.cost_ratio) == (6 / 12, 4 / 12)
