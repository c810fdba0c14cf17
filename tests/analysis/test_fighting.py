"""Layers that packing sinks into what is under them, and those that it does not."""

import math

import bpy
import numpy as np
import pytest
from builders import add_armature, add_mesh, add_sheet, codes, figures, link
from damages import QUAD, add_quads, add_road, flat_quad, found, uncured, uncured_report
from mathutils import Euler

from vertpack import api
from vertpack.analysis.checks.fighting import FIGHTING
from vertpack.analysis.contacts import search
from vertpack.jobs.session import Session
from vertpack.model.job import run
from vertpack.reports.tables import errors_table
from vertpack.targets.formats import FORMATS

STEP = 200 / 65535  # of a .glb's grid on the road


def fighting(**options):
    return uncured_report(**{"format": "gltf"} | options).totals.fighting_triangles


def test_markings_that_end_in_the_roads_plane_fight_in_the_file(tmp_path):
    add_road()
    result = api.export(tmp_path / "road.glb", settings=uncured(max_fighting_triangles=19))
    assert result.totals.fighting_triangles == 20
    assert [(excess.object, excess.value) for excess in result.over_budget] == [("Road", 20)]

    api.open_file(tmp_path / "road.glb")
    [road] = (obj for obj in bpy.context.scene.objects if obj.type == "MESH")
    assert np.ptp([(road.matrix_world @ vertex.co).z for vertex in road.data.vertices]) < 1e-5


def test_the_verdict_counts_them_and_the_marks_are_on_them():
    add_road(location=(0, 0, 5))
    assert uncured_report(format="gltf").verdict_message.startswith("Road: 20 triangles will flicker")
    marks = found(FIGHTING, format="gltf")["Road"].marks_m
    assert len(marks) == 20
    assert np.abs(marks[:, 1:] - (0, 5.001)).max() < 0.1


def test_the_worst_place_is_the_decal_that_lost_the_largest_share():
    add_quads("Road", flat_quad(-100, 100, -4, 4, 10.6 * STEP), flat_quad(0, 1, 9, 10, 0))
    add_quads("Decals", *(flat_quad(x, x + 1, 0, 1, lift * STEP) for x, lift in ((0, 11.2), (3, 10.8), (6, 11.1))))
    result = uncured_report(format="gltf")
    assert result.totals.fighting_triangles == 6
    assert 3 <= result.totals.errors["fighting_triangles"].worst.position_m[0] <= 4
    assert [row["max"] for row in errors_table(result.totals).rows if row["check"] == "Fighting"] == ["6 triangles"]


def test_only_a_grid_with_a_step_for_each_axis_keeps_them_apart():
    add_road()
    assert fighting(format="vertex20") == 0
    assert fighting(format="vertex20", grid="shared") == 20
    assert fighting(format="cluster") == 20  # a cluster of 200 m has 16 bits too


@pytest.mark.parametrize(("kept", "count"), [(-0.5, 2), (0, 2), (0.45, 2), (0.55, 0), (1, 0), (1.4, 0)])
def test_a_decal_fights_once_it_has_lost_half_its_gap(kept, count):
    """The road rises by 0.4 of a step, and the decal, in a mesh of its own, stays."""
    add_quads("Road", flat_quad(-100, 100, -4, 4, 10.6 * STEP), flat_quad(0, 1, 9, 10, 0))
    add_quads("Decal", flat_quad(0, 1, 0, 1, 0), location=(0, 0, 10.6 * STEP + 0.4 * STEP / max(1 - kept, 0.1)))
    result = uncured_report(format="gltf")
    assert (figures(result, "Decal").fighting_triangles, figures(result, "Road").fighting_triangles) == (count, 0)


@pytest.mark.parametrize(
    "placed",
    [
        {"scale": (-1, 1, 1)},
        {"scale": (1, 0.2, 30)},
        {"scale": (0.01, 0.01, 0.01)},
        {"rotation_euler": (1, 2, 3), "location": (9000, 0, 0)},
    ],
)
def test_placing_the_road_changes_nothing(placed):
    add_road(**placed)
    assert fighting() == 20


@pytest.mark.parametrize("scale", [(1, 1, 0), (-1, 1, 1)])
def test_a_flattened_or_mirrored_decal_is_still_one(scale):
    add_quads("Road", flat_quad(-100, 100, -4, 4, 10.6 * STEP), flat_quad(0, 1, 9, 10, 0))
    add_quads("Decal", flat_quad(0, 1, 0, 1, 0), location=(0, 0, 11 * STEP), scale=scale)
    assert fighting() == 2


def test_every_instance_counts_but_a_triangle_over_two_surfaces_counts_once():
    tiles = [add_quads("Tile", flat_quad(0, 200, -4, 4, 10.6 * STEP), flat_quad(0, 1, 9, 10, 0))]
    tiles.append(link("Other Tile", tiles[0].data, location=(-200, 0, 0)))
    decal = add_quads("Decal", flat_quad(-1, 1, 0, 1, 0))
    heights = 11 * STEP
    decal.parent = add_mesh(
        "Scatter", [(0, 0, heights), (5, 0, heights), (9, 0, heights), (9, 0, 1)], [], instance_type="VERTS"
    )
    assert fighting() == 6


@pytest.mark.parametrize(("lift", "count"), [(0.001, 2), (0, 0)])
def test_a_millimetre_is_more_than_rounding_on_a_sloping_road_of_two_kilometres(lift, count):
    turn = np.array(Euler((0.1, 0.3, 0.7)).to_matrix())
    markings = (flat_quad(x, x + 3, 0, 1, lift) for x in np.linspace(-990, 990, 20))
    add_quads("Road", *(np.array([flat_quad(-1000, 1000, -4, 4, 0), *markings]) @ turn.T))
    assert min(fighting(), 2) == count


def test_strips_that_only_cross_are_layers():
    add_quads("Cross", flat_quad(-100, 100, -0.1, 0.1, 0), flat_quad(29.9, 30.1, -50, 60, 0.001))
    assert fighting() == 2


def test_a_lower_level_is_checked_too():
    add_sheet("Road_LOD0", np.linspace(-100, 100, 30), [-4, 4])
    add_road("Road_LOD1")
    result = uncured_report(grid="shared", max_fighting_triangles=0)
    assert [excess.value for excess in result.over_budget] == [20]
    assert "LOD 1" in result.verdict_message


@pytest.mark.parametrize(
    "other",
    [
        pytest.param(flat_quad(0, 3, 0, 1, 0), id="in the road already"),
        pytest.param(flat_quad(0, 3, 0, 1, 0.001)[::-1], id="facing it"),
        pytest.param(flat_quad(0, 3, 4, 5, 0.001), id="beside it"),
        pytest.param([(0, 0, -0.001), (3, 0, 0.001), (3, 1, 0.001), (0, 1, -0.001)], id="through it"),
        pytest.param([(0, 0, 0.001), (1, 0, 1), (1, 1, 1), (0, 1, 0.001)], id="steep"),
        pytest.param(flat_quad(0, 3, 0, 1, 0.002), id="rounded away from it"),
    ],
)
def test_what_is_no_sunken_layer(other):
    add_quads("Road", flat_quad(-100, 100, -4, 4, 0), other)
    assert fighting() == 0


def test_hills_that_run_through_each_other_do_not_fight():
    steps = np.linspace(-20, 20, 60)
    add_sheet("Hills", steps, steps, lambda x, y: 0.1 * np.sin(x) * np.cos(y))
    add_sheet("Other Hills", steps + 0.1, steps * 0.9, lambda x, y: 0.1 * np.sin(0.7 * y + 1) + 0.004 * x)
    assert fighting() == 0


def add_tube(name, radius, sides=16):
    around, along = (axis.ravel() for axis in np.mgrid[:sides, :12])
    angles = around * math.tau / sides
    faces = [[(i + a) % sides * 12 + j + b for a, b in QUAD] for i in range(sides) for j in range(11)]
    tube = add_mesh(name, np.column_stack([along / 11, radius * np.cos(angles), radius * np.sin(angles)]), faces)
    return tube, np.column_stack([1 - along / 11, along / 11])


@pytest.mark.parametrize("format", FORMATS)
def test_no_false_alarm_on_a_sleeve_a_cable_and_two_sided_cards(format):
    body, weights = add_tube("Body", 0.05)
    armature = add_armature(body, 2, weights)
    for name, radius, location in (("Sleeve", 0.0505, (0, 0, 0)), ("Cable", 0.0005, (0, 0.3, 0))):
        tube, _ = add_tube(name, radius)
        tube.location, tube.modifiers.new("Armature", "ARMATURE").object = location, armature
        for bone, column in enumerate(weights.T):
            group = tube.vertex_groups.new(name=str(bone))
            for vertex, weight in enumerate(column):
                group.add([vertex], weight, "REPLACE")
    cards = np.random.default_rng(0).random((20, 1, 3)) + np.array(flat_quad(0, 0.3, 0, 0.3, 2)) @ [
        [1, 0, 0.4],
        [0, 1, 0.2],
        [0, 0, 1],
    ]
    add_quads("Cards", *cards, *cards[:, ::-1])
    result = uncured_report(format=format)
    assert (result.totals.fighting_triangles, result.totals.wrong_texel_triangles, result.totals.max_crack_m) == (
        0,
        0,
        0,
    )
    assert result.verdict == "safe"


@pytest.mark.parametrize("format", ["cluster", "dense"])
def test_a_sleeve_does_fight_on_a_grid_coarser_than_its_gap(format):
    add_tube("Body", 0.05), add_tube("Sleeve", 0.0505)
    result = uncured_report(format=format, precision_m=0.002)
    assert figures(result, "Sleeve").fighting_triangles > 50
    assert figures(result, "Body").fighting_triangles == 0


@pytest.mark.parametrize("format", FORMATS)
def test_each_corner_is_followed_however_a_format_turns_its_triangles(format):
    add_tube("Body", 0.05)
    analysis = run(Session().analyze(bpy.context.scene, uncured(format=format)))
    mesh = analysis.parts[0].packed.mesh
    moved = mesh.decoded.positions[mesh.decoded_corners] - mesh.source.positions[mesh.source.triangles]
    assert np.abs(moved).max() < 1e-3


def test_a_fit_keeps_a_sleeve_off_its_body_where_the_position_limit_would_not():
    add_tube("Body", 0.05), add_tube("Sleeve", 0.0505)
    far = {"format": "cluster", "fit": True, "closest_view_m": 20}
    loose, kept = uncured_report(**far, max_fighting_triangles=1000), uncured_report(**far)
    assert loose.totals.fighting_triangles > 0
    assert (kept.totals.fighting_triangles, kept.verdict) == (0, "safe")
    assert "fighting_triangles" in {fitted.held_by for own in kept.objects for fitted in own.fit}


def test_the_search_ends_among_5000_cards_that_run_through_each_other(monkeypatch):
    """A road runs under them, and each of its ten markings sinks into it."""
    rng = np.random.default_rng(0)
    turns, _ = np.linalg.qr(rng.normal(size=(5000, 3, 3)))
    add_quads("Cards", *(flat_quad(-0.5, 0.5, -0.5, 0.5, 0) @ turns + rng.uniform(1, 4, (5000, 1, 3))))
    add_road()
    whole = {own: errors for own, errors in found(FIGHTING, format="gltf").items() if not errors.partly}
    assert (whole.keys(), whole["Road"].count) == ({"Cards", "Road"}, 20)

    monkeypatch.setattr(search, "BASE_TESTS", 0)
    assert "thin out the densest pile" in found(FIGHTING, format="gltf")["Cards"].partly.message


def test_a_search_that_stops_early_says_so(monkeypatch):
    monkeypatch.setattr(search, "BASE_TESTS", 0)
    add_quads("Pile", *(flat_quad(0, 1, 0, 1, height) for height in np.linspace(0, 1e-5, 200)))
    result = uncured_report(format="gltf")
    assert {"fighting-partly-measured", "cracks-partly-measured"} <= codes(result.warnings)
    assert (result.verdict, "only some were checked" in result.verdict_message) == ("incomplete", True)
    assert uncured_report(format="gltf", max_fighting_triangles=0).verdict == "incomplete"
