"""`every-frame`, `bounded` and `budget` by hand; then what must hold for any motion and any settings."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from motions import FRAMES, camera_at, figure, motion_of, random_motion, random_values, simulated, timeline

from vertpack.refit.outcome import Outcome, is_refit

POLICIES = ["every-frame", "cadence", "bounded", "budget"]


def test_every_frame():
    totals = simulated(motion_of(figure(50, step=0), figure(5)), policy="every-frame").totals
    assert (totals.cost_ratio, totals.refits_per_frame, totals.max_error_m, totals.worst_frame) == (1, 2, 0, None)


@pytest.mark.parametrize(
    ("step", "expected"), [(0.011, "FOOOOOOOOOOOO"), (0.004, "FppOppOppOppO"), (0.001, "Fppp!ppp!ppp!")]
)
def test_bounded_refits_what_would_pass_the_limit(step, expected):
    assert timeline(simulated(motion_of(figure(10, step=step)), policy="bounded")) == [expected]


def test_bounded_refits_early_to_flatten_the_load():
    motion = motion_of(*[figure(10, step=0.006)] * 2)
    assert timeline(simulated(motion, policy="bounded")) == ["FepOpOpOpOpOp", "FpOpOpOpOpOpO"]


def test_budget_goes_to_the_largest_bound():
    motion = motion_of(figure(10, step=0.025), figure(10, step=0.01))
    assert timeline(simulated(motion, policy="budget", budget=0.5)) == ["FLL.LL.LL.LL.", "F..L..L..L..L"]


def test_budget_passes_over_what_does_not_fit_but_keeps_the_cap():
    motion = motion_of(figure(triangles=9), figure(step=0.01))
    assert timeline(simulated(motion, policy="budget", budget=0.5)) == ["F...!...!...!", "FLLL.LLL.LLL."]


def test_budget_keeps_quiet_groups_from_reaching_the_cap_together():
    motion = motion_of(*[figure(5)] * 4, *[figure(50, step=0)] * 16)
    assert simulated(motion, policy="budget", budget=0.3).totals.peak_cost_ratio <= 0.3


def test_statistics():
    simulation = simulated(motion_of(figure(10, triangles=3), figure(50)), every_frame_ms=2.0)
    totals, (_, far) = simulation.totals, simulation.groups
    assert (totals.cost_ratio, totals.peak_cost_ratio, totals.estimated_ms) == (13 / 16, 1, 13 / 8)
    assert (totals.refits_per_frame, totals.skipped_by_cadence_per_frame) == (1.25, 0.75)
    assert (totals.worst_group, totals.worst_frame % 4, totals.refits_by_reason) == ("Body 1", 3, {"due": 15})
    assert (far.max_error_m, far.max_error_px) == pytest.approx((0.3, 6))
    assert (far.cost_ratio, far.max_staleness_frames) == (0.25, 3)
    assert simulation.schedule.snapshots[:6, 1].tolist() == [0, 0, 0, 0, 4, 4]


def test_one_frame_has_no_cost():
    totals = simulated(motion_of(figure(frames=1))).totals
    assert (totals.cost_ratio, totals.peak_cost_ratio, totals.refits_per_frame) == (None, None, None)


def test_pixels_follow_the_resolution_and_an_orthographic_camera():
    assert simulated(motion_of(figure(50)), resolution=(100, 2000)).totals.max_error_px == pytest.approx(12)
    flat = motion_of(figure(50), cameras=(camera_at(half_extent=25, orthographic=True),) * FRAMES)
    assert simulated(flat).totals.max_error_px == pytest.approx(0.3 * 1000 / 50)


def test_the_facts_are_freed_with_their_simulation():
    facts = weakref.ref(simulated(motion_of(figure())).facts)
    gc.collect()
    assert facts() is None


@pytest.mark.parametrize("seed", range(25))
def test_properties(seed):
    rng = np.random.default_rng(seed)
    motion = random_motion(rng)
    visible = np.array([group.visible for group in motion.groups]).T
    triangles = np.array([len(group.mesh.triangles) for group in motion.groups])
    for policy in POLICIES:
        simulation = simulated(motion, **random_values(rng, policy))
        frames, schedule, options = simulation.frames, simulation.schedule, simulation.options
        assert (frames.refits + frames.skipped_by_cadence + frames.skipped_by_pose == visible.sum(axis=1)).all()
        assert schedule.staleness.max() <= options.max_staleness
        assert ((schedule.staleness == 0) == is_refit(schedule.outcomes))[visible].all()
        assert (schedule.bound_px >= schedule.error_px).all()
        if policy == "bounded":
            assert schedule.error_px.max() <= options.max_error_px
        if policy == "budget":
            chose = (schedule.outcomes == Outcome.LARGEST_BOUND).any(axis=1)
            assert (is_refit(schedule.outcomes) @ triangles <= options.budget * visible @ triangles + 0.01)[chose].all()


@pytest.mark.parametrize("seed", range(4))
def test_errors_match_skinning_every_vertex(seed):
    motion = random_motion(np.random.default_rng(seed))
    simulated(motion)  # what this leaves in the cache must not show
    schedule = simulated(motion, policy="bounded", max_error_px=30.0, max_staleness=7).schedule
    for (frame, index), snapshot in np.ndenumerate(schedule.snapshots):
        group = motion.groups[index]
        now, then = (group.mesh.skin.deform(group.mesh.positions, group.palette(f)) for f in (frame, snapshot))
        expected = np.linalg.norm((now - then) @ group.matrices[frame, :3, :3].T, axis=1).max()
        assert schedule.error_m[frame, index] == pytest.approx(expected, abs=1e-5)


def test_long_motions_are_measured_across_their_blocks():
    schedule = simulated(motion_of(figure(50, step=0.125, frames=2100))).schedule
    assert schedule.error_m == pytest.approx(0.125 * schedule.staleness)
    assert schedule.bound_px == pytest.approx(schedule.error_px, rel=2e-4)


@pytest.mark.parametrize("lead", [False, True])
@pytest.mark.parametrize("policy", POLICIES)
def test_no_policy_looks_ahead(policy, lead):
    motion = random_motion(np.random.default_rng(5))

    def start(of, names):
        return replace(of, **{name: getattr(of, name)[:17] for name in names})

    groups = tuple(start(group, ("palettes", "matrices", "visible", "reshaped")) for group in motion.groups)
    short = replace(start(motion, ("scene_frames", "cameras", "cuts", "sun")), groups=groups)
    early, whole = (simulated(of, policy=policy, lead=lead, max_error_px=30.0) for of in (short, motion))
    assert timeline(early) == [word[:17] for word in timeline(whole)]
    assert (early.schedule.bound_px == whole.schedule.bound_px[:17]).all()
