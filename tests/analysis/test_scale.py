"""A size that suggests a wrong unit is asked about."""

import pytest
from builders import add_cube, add_rock, report
from damages import uncured
from support import sample_asset

from vertpack import api


def questions(result):
    return [f"{notice.object} {notice.message}" for notice in result.warnings if notice.code == "unlikely-scale"]


def test_the_fox_is_asked_about_until_its_scale_or_its_view_is_changed(tmp_path):
    scene = api.open_file(sample_asset("rigged/Fox.glb"))
    [question] = questions(report(animations=False))
    assert question.startswith("fox is 155 m long, and is judged from 1 m away. Is that scale meant?")
    assert questions(api.export(tmp_path / "a.vpack", settings=uncured(animations=False))) == [question]
    assert not questions(report(animations=False, closest_view_m=100))
    scene.unit_settings.scale_length = 0.01
    assert not questions(report(animations=False))


@pytest.mark.parametrize(("size_m", "is_asked"), [(0.005, True), (0.05, False), (12, False), (60, True)])
def test_a_lone_prop(size_m, is_asked):
    add_cube().scale = (size_m / 2,) * 3
    assert bool(questions(report())) == is_asked


def test_a_level_may_be_large_and_have_small_things():
    add_rock("Ground", size=600)
    assert not questions(report())
    add_cube("Tower", size=60, location=(99, 0, 0))
    add_cube("Screw", size=0.004, location=(0, 0, 50))
    assert not questions(report())
