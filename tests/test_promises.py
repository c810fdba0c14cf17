"""What a release offered is still there, and what it stored still opens. Only ever add to the `released` files."""

import json

import interface
import pytest
from support import ROOT

from vertpack import api

STORED = api.Settings(
    pack=api.PackOptions(format="cluster", precision_m=5e-4, attributes=("wind=uv1",)),
    budgets=api.Budgets(max_uv_error_texels=1, max_bytes=20e6),
    memory=api.MemoryOptions(generated_levels=2),
    refit=api.RefitOptions(policy="bounded", resolution=(1280, 720), large_share=0.2, pose_turn_deg=2),
)
ROCK = {"format": "vertex20", "grid": "slot", "weight_bytes": 8, "box": (-1, -1, -1, 1, 1, 1)}
ROCK |= {"max_position_error_m": 0.002, "pinned_period": 3}


@pytest.mark.once
def test_no_public_name_has_gone():
    released, now = json.loads(interface.RELEASED.read_text()), interface.everything()
    assert {kind: gone for kind, names in released.items() if (gone := set(names) - set(now[kind]))} == {}


@pytest.mark.once
def test_only_what_the_docs_show_is_promised():
    released = json.loads(interface.RELEASED.read_text())
    assert interface.shown(released) == released
    assert interface.shown({"flags": ["report --compare", "report --no-fit", "batch --task"]}) == {
        "flags": ["report --compare", "report --no-fit"]
    }


def test_a_settings_file():
    assert api.read_settings(ROOT / "tests" / "released.toml") == STORED.with_rules([api.Rule("Rock", ROCK)])


def test_settings_in_a_blend():
    settings = api.saved_settings(api.open_file(ROOT / "tests" / "released.blend"))
    stored = STORED.updated(blas_bytes_per_triangle=25.7)  # the default of its day, which this file holds as a value
    assert settings == stored.with_rules([api.Rule("Rock", ROCK)])
