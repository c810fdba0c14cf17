"""What saves time must change nothing."""

from itertools import product

import numpy as np
import pytest
from motions import erratic_motion, random_motion, random_values, settings_of, simulated

from vertpack.model.animation.bones import bone_boxes
from vertpack.model.job import run
from vertpack.refit import schedule, snapshots
from vertpack.refit.facts import facts_of
from vertpack.refit.tuning import search


@pytest.mark.parametrize("make", [random_motion, erratic_motion])
def test_the_table_holds_what_following_the_snapshots_gives(make, monkeypatch):
    monkeypatch.setattr(snapshots, "_AT_A_TIME", 1)  # so that it is made in several parts
    rng = np.random.default_rng(1)
    motion = make(rng, frames=150)
    cases = [random_values(rng, policy) | {"max_staleness": 7} for policy in ("cadence", "bounded", "budget")]
    tabled = [simulated(motion, **values).schedule for values in cases]
    monkeypatch.setattr(schedule, "TABLED_AGES", 0)
    for values, expected in zip(cases, tabled, strict=True):
        followed = simulated(motion, **values).schedule
        assert (followed.outcomes == expected.outcomes).all()
        assert (followed.bound_px == expected.bound_px).all()


@pytest.mark.parametrize("make", [random_motion, erratic_motion])
def test_the_bound_is_the_furthest_move_of_a_corner(make):
    motion = make(np.random.default_rng(2))
    for group in motion.groups:
        bones = bone_boxes(group.mesh)
        corners = np.array([[[*c, 1] for box in bone["boxes"] for c in product(*box.T)] for bone in bones])
        posed = np.einsum("fjab,jcb->fjca", group.palettes[:, bones["joint"]].astype(float), corners)
        boxes, drifts = snapshots.measure(group, bones)
        moves = np.einsum("fab,fjcb->fjca", group.matrices[2:, :3, :3], posed[2:] - posed[:-2])
        assert drifts[2:, 2, 0] == pytest.approx(1.0001 * np.linalg.norm(moves, axis=-1).max(axis=(1, 2)), rel=2e-5)
        placed = np.einsum("fab,fjcb->fjca", group.matrices[:, :3, :3], posed) + group.matrices[:, None, None, :3, 3]
        assert boxes == pytest.approx(np.stack([placed.min(axis=(1, 2)), placed.max(axis=(1, 2))], axis=1), abs=1e-4)


@pytest.mark.parametrize("lead", [False, True])
def test_each_trial_of_a_tuning_has_the_figures_of_a_whole_simulation(lead):
    motion, again = (erratic_motion(np.random.default_rng(3), frames=15) for _ in range(2))
    for trial in run(search(run(facts_of(motion)), settings_of(lead=lead), 2, None)).trials[::3]:
        totals = simulated(again, lead=lead, **trial.values).totals
        expected = totals.cost_ratio, totals.peak_cost_ratio, totals.max_error_px
        assert (trial.cost_ratio, trial.peak_cost_ratio, trial.max_error_px) == pytest.approx(expected, rel=1e-5)
