"""A fitted .glb: smaller, and still within the limits when another program plays it."""

import bpy
import numpy as np
import pytest
from builders import add_armature, add_material, add_mesh, add_rock
from consumers import three_draws, validator_errors
from glbs import File, assert_alike, assert_same_triangles, drawn, triangulate
from rigs import key, limb

from vertpack import api

pytestmark = pytest.mark.once
FIT = api.Settings().updated(fit=True, compress=True)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.glb"


def dancer():
    """A long clip of a limb with a hat, and one of its shape key."""
    rig, body = limb(bend=0)
    triangulate(body)
    body.modifiers["Triangles"].quad_method = "FIXED"
    key(rig.pose.bones["upper"], "rotation_euler", {1: (0, 0, 0), 150: (1.5, 0.3, 0), 300: (0, 0, 1)})
    key(rig.pose.bones["lower"], "location", {1: (0, 0, 0), 300: (0.2, 0, 1)})
    add_rock("Hat", 0.3, parent=rig, parent_type="BONE", parent_bone="upper")
    bpy.context.scene.frame_set(1)
    return body


@pytest.mark.outside
@pytest.mark.parametrize("textured", [False, True])
def test_coarser_limits_give_a_smaller_file_whose_errors_are_as_reported(path, textured):
    rock = add_rock()
    rock.modifiers.new("Smooth", "SUBSURF").levels = 2
    if textured:
        add_material(rock, image_size=(2048, 2048))
    sizes = [api.export(path, options=api.GltfOptions(compress=True)).file_bytes_by_content.geometry]
    for times in (1, 8):
        limits = {"position_error_m": 2e-4, "normal_error_deg": 0.8, "tangent_error_deg": 0.8, "uv_error_texels": 0.25}
        result = api.export(path, None, FIT.updated(**{f"max_{name}": times * limit for name, limit in limits.items()}))
        totals = result.totals
        assert (result.over_budget, validator_errors(path)) == ((), {})
        assert totals.max_position_error_m > 0.9 * times * 2e-4
        errors = totals.max_position_error_m, totals.max_normal_error_deg, totals.max_uv_error_texels / 2048
        assert_alike(drawn(), File(path).drawn(), *errors)
        sizes.append(result.file_bytes_by_content.geometry)
    assert sizes[2] < 0.85 * sizes[1] < 0.85**2 * sizes[0]


@pytest.mark.parametrize("compress", [False, True])
def test_a_report_has_the_exports_figures(path, compress):
    dancer()
    settings = FIT.updated(compress=compress, format="gltf")
    reported, exported = (
        vars(result.totals) for result in (api.analyze(None, settings), api.export(path, None, settings))
    )
    keys = ("packed_bytes", "max_position_error_m", "max_normal_error_deg", "max_uv_error_texels")
    assert [reported[name] for name in keys] == [exported[name] for name in keys]


@pytest.mark.outside
@pytest.mark.parametrize("compress", [False, True])
def test_clips_are_thinned_within_the_posed_limit(path, compress):
    dancer()
    whole = api.export(path, options=api.GltfOptions(compress=compress))
    result = api.export(path, None, FIT.updated(compress=compress, max_posed_error_m=2e-3))
    at_every_frame = 300 * 4 * (1 + 4 + 3)  # the floats of a time, a rotation and a translation
    assert result.file_bytes_by_content.clips < min(whole.file_bytes_by_content.clips, at_every_frame / 4)
    assert 5e-4 < result.totals.max_posed_error_m <= 2e-3
    document = File(path).json
    moved = {
        (document["nodes"][each["target"]["node"]]["name"], each["target"]["path"])
        for each in document["animations"][0]["channels"]
    }
    assert (moved, validator_errors(path)) == ({("upper", "rotation"), ("lower", "translation")}, {})
    frames = (2, 77, 151, 260, 300)
    for frame, (positions, _) in zip(
        frames, three_draws(path, [("RigAction", (frame - 1) / 24) for frame in frames]), strict=True
    ):
        assert_same_triangles(drawn(frame), positions, 2e-3)


def test_a_clip_in_which_nothing_moves_keeps_its_length(path):
    key(add_rock(), "location", {1: (0, 0, 0), 49: (0, 0, 0)})
    assert api.export(path, None, FIT).animations == ("RockAction",)
    document = File(path).json
    assert document["accessors"][document["animations"][0]["samplers"][0]["input"]]["max"] == [2]


def test_morph_targets_are_integers_unless_they_reach_too_far(path):
    rock = add_rock()
    rock.shape_key_add(name="Basis")
    near, far = (rock.shape_key_add(name=name, from_mix=False) for name in ("Near", "Far"))
    near.data[5].co.z += 0.01
    far.data[5].co.z += 40
    key(near, "value", {1: 0, 60: 1})
    far.value = 0
    result = api.export(path, None, api.Settings().updated(compress=True))
    file = File(path)
    assert [file.codes(target["POSITION"]).dtype for target in file.primitives[0]["targets"]] == ["i2", "f4"]
    assert 0 < result.totals.max_morph_error_m < 5e-5
    assert api.export(path, None, FIT).verdict == "safe"


@pytest.mark.parametrize("compress", [False, True])
def test_markings_stay_above_a_long_road(path, compress):
    corners = np.array([(0, 0, 0), (200, 0, 0), (200, 8, 0), (0, 8, 0)])
    marking = corners * (0.01, 0.02, 0) + (50, 4, 0.001)
    add_material(road := add_mesh("Road", [*corners, *marking], [(0, 1, 2, 3), (4, 5, 6, 7)]))
    add_material(road, "Paint", color=(1, 1, 0))
    road.data.polygons[1].material_index = 1
    assert api.export(path, None, api.Settings().updated(keep_safe=False)).totals.fighting_triangles
    for settings in (FIT, api.Settings()):
        assert api.export(path, None, settings.updated(compress=compress)).verdict == "safe"
        written = File(path).drawn()
        assert written.positions[written.materials == "Paint", :, 2].min() > 5e-4


def test_a_character_without_clips_may_spend_its_whole_budget(path):
    add_armature(add_rock(), 2, np.random.default_rng(0).random((144, 2)))
    budgets = {"max_position_error_m": 2e-3, "max_posed_error_m": 2e-3}
    result = api.export(path, None, FIT.updated(compress=True, **budgets))
    assert 1e-3 < result.totals.max_position_error_m <= 2e-3
