"""Each piece of advice promises a figure; following it must give that figure."""

import bmesh
import numpy as np
import pytest
from builders import add_armature, add_mesh, add_rock, add_sheet
from damages import flat_quad, uncured, uncured_report
from support import sample_asset

from vertpack import api
from vertpack.targets.formats import FORMATS


def only_advice(code, **options):
    [advice] = [advice for advice in uncured_report(**options).advice if advice.code == code]
    return advice


def followed(advice):
    rules = [api.Rule(name, advice.fix) for name in advice.objects]
    return getattr(api.analyze(settings=uncured().with_rules(rules)).totals, f"max_{advice.measure}")


def test_a_sound_mesh_gets_none_and_a_loose_vertex_changes_nothing():
    rock = add_rock()
    before = uncured_report()
    rock.data.vertices.add(1)
    rock.data.vertices[-1].co = (500, 0, 0)
    assert (uncured_report().totals.max_position_error_m, uncured_report().advice) == (
        before.totals.max_position_error_m,
        (),
    )


def test_a_stray_vertex():
    data = add_rock().data
    data.vertices[77].co = (500, 0, 0)
    advice = only_advice("stray-vertex")
    assert advice.message.startswith("vertex 77 lies 500 m")
    assert advice.before > 100 * advice.after
    mesh = bmesh.new()
    mesh.from_mesh(data)
    mesh.verts.remove(list(mesh.verts)[77])
    mesh.to_mesh(data)
    assert uncured_report().totals.max_position_error_m == pytest.approx(advice.after, rel=0.05)


def add_town(*far_faces):
    """Forty metres of bumps, and in the same mesh these faces."""
    town = add_rock("Town", size=40).data
    mesh = bmesh.new()
    mesh.from_mesh(town)
    for corners in far_faces:
        mesh.faces.new([mesh.verts.new(corner) for corner in corners])
    mesh.to_mesh(town)


GROUND = flat_quad(-1000, 1000, -1000, 1000, -9)


@pytest.mark.parametrize(
    "face",
    [GROUND, flat_quad(20, 1400, -2, 2, 0), flat_quad(1400, 1401, 0, 1, 0), [(20, -20, 0), (1400, 0, 0), (20, 20, 0)]],
    ids=["ground", "road", "far hut", "headland"],
)
def test_what_carries_a_surface_is_no_stray(face):
    add_town(face)
    [advice] = uncured_report().advice
    assert (advice.code, followed(advice) < 1e-3) == ("too-large", True)


def test_a_speck_beyond_the_ground_is_a_stray_and_the_ground_is_not():
    add_town(GROUND, [(50000, 0, 0), (50000, 0.01, 0), (50000, 0, 0.01)])
    assert only_advice("stray-vertex").message.startswith("vertex 148 (with 2 more) lies 50,0")


@pytest.mark.parametrize("tile", [(300, -40), (9, 1)], ids=["far", "udim"])
def test_a_uv_island_tiles_away(tile):
    rng = np.random.default_rng(0)
    uvs = rng.random((60, 2))
    strips = [(start + i, start + i + 1, start + i + 2) for start in (0, 30) for i in range(28)]
    positions = rng.random((60, 3))
    obj = add_mesh("Islands", positions, strips, uvs + np.repeat([(0, 0), tile], 30, axis=0))
    advice = only_advice("far-uv-islands", max_uv_error_texels=0.1)
    obj.hide_viewport = True
    add_mesh("Gathered", positions, strips, uvs)
    assert uncured_report().totals.max_uv_error_texels == pytest.approx(advice.after, rel=0.2)
    assert advice.before > 3 * advice.after


def test_a_mesh_too_large_for_16_bits():
    steps = 300 * np.linspace(0, 1, 80) ** 1.1
    add_sheet("Field", steps, steps)
    advice = only_advice("too-large")
    assert "spans 300 m" in advice.message
    assert followed(advice) == advice.after <= 1e-4


def test_a_crack_that_another_grid_closes_leaves_other_objects_alone():
    add_sheet("Left", [-1.3, 0], [0, 0.3, 1]), add_sheet("Right", [0, 2], [0, 0.3, 1, 2.7])
    add_rock("Bystander", location=(0, 0, 5))
    assert not uncured_report().advice  # too narrow to see
    advice = only_advice("crack", max_crack_m=0)
    assert (advice.objects, advice.fix["grid"]) == (("Left", "Right"), "shared")
    assert followed(advice) == advice.after == 0


def test_uvs_from_minus_177_to_112():
    api.open_file(sample_asset("static/zdm2.glb"))
    advice = only_advice("wide-uvs", closest_view_m=100, max_uv_error_texels=0.25)  # it has no image
    assert "-177 to 112" in advice.message
    assert 4 < advice.before < 289 / 65535 / 2 * 2048 * 2**0.5
    assert followed(advice) == advice.after == 0


def test_a_fix_that_makes_anything_worse_is_not_offered():
    """Clusters would cure its UVs, but its long triangles then force a coarser grid than vertex20's."""
    api.open_file(sample_asset("static/zdm2.glb"))
    assert not [advice for advice in uncured_report().advice if (advice.fix or {}).get("format") == "cluster"]


def test_an_object_gets_one_fix_which_says_if_it_would_still_fail(monkeypatch):
    steps = 300 * np.linspace(0, 1, 80) ** 1.1
    add_sheet("Field", steps, steps)
    [advice] = uncured_report(max_normal_error_deg=0, max_position_error_m=1e-3).advice
    assert (advice.code, "still" in advice.message) == ("too-large", False)
    [advice] = uncured_report(max_position_error_m=1e-5).advice
    assert (advice.fix, advice.after) == ({"format": "flex", "layout": "position=float32"}, 0)
    monkeypatch.delitem(FORMATS, "flex")
    [advice] = uncured_report(max_position_error_m=1e-5).advice
    assert "It would still fail: vertices move by up to" in advice.message


def test_a_size_budget_gets_advice():
    add_armature(add_rock(), 1, np.ones((144, 1)))
    size = uncured_report().totals.packed_bytes
    for budget in ("max_bytes", "max_object_bytes"):
        advice = only_advice("packed-bytes", **{budget: size - 1})
        assert (advice.before, uncured_report(**advice.fix).totals.packed_bytes) == (size, advice.after)
        assert advice.after < size


def test_no_edit_is_credited_with_the_error_of_a_fit_to_size():
    add_rock().data.vertices[77].co = (5, 0, 0)
    result = uncured_report(format="dense", fit_bytes=1300)
    assert result.verdict == "visible"
    assert "stray-vertex" not in {advice.code for advice in result.advice}


def test_a_mesh_without_weights_gets_no_advice_on_them():
    add_rock().data.uv_layers.new(name="Unused")
    [advice] = uncured_report(format="cluster", max_bytes=100).advice
    assert "weight_bytes" not in advice.fix
    assert advice.message.startswith("all objects together")


def test_a_dense_mesh_that_is_too_coarse_stays_dense():
    add_rock()
    advice = only_advice("too-large", format="dense", precision_m=0.005)
    assert list(advice.fix) == ["precision_m"]
    assert uncured_report(format="dense", **advice.fix).verdict == "safe"
