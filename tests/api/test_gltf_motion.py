"""A .glb in motion: it must play as Blender does, or the proof must say by how much it does not."""

import bpy
import numpy as np
import pytest
from builders import add_cube, add_rock, codes, link
from glbs import File, assert_survives, drawn, triangulate
from gltf_scenes import squashed_limb, swinging_door
from rigs import key, limb, reach_for

from vertpack import api
from vertpack.gltf import assembly


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.glb"


def within(metres):
    return api.Settings().updated(max_posed_error_m=metres)


def growing_limb():
    rig, body = limb(location=(1, 2, 0))
    triangulate(body)
    key(rig, "scale", {1: (0, 0, 0), 9: (1, 1, 1)})


def test_a_door_swings_under_a_stretched_wall(path):
    swinging_door()
    bpy.context.scene.frame_set(1)
    result = assert_survives(path, (5, 9), settings=within(5e-5))
    assert result.totals.max_posed_error_m < 5e-5
    corners = drawn(9).positions.reshape(-1, 3)
    assert np.linalg.norm(corners - (0.326, 0.839, 2), axis=1).min() < 1e-3


@pytest.mark.parametrize("inherit", ["NONE", "AVERAGE", "ALIGNED", "FIX_SHEAR"])
def test_a_bone_need_not_inherit_its_parents_scale(path, inherit):
    squashed_limb(inherit)
    bpy.context.scene.frame_set(1)
    assert assert_survives(path, (5, 9), settings=within(1e-4)).totals.max_posed_error_m < 1e-4


def test_a_rig_that_is_saved_without_size_grows(path):
    growing_limb()
    bpy.context.scene.frame_set(1)
    full_grown = drawn(9).positions
    bpy.context.scene.frame_set(1)
    assert api.export(path, settings=within(1e-4)).playback.max_distance_m < 1e-4
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    for limit in (np.min, np.max):
        np.testing.assert_allclose(limit(drawn(8).positions, (0, 1)), limit(full_grown, (0, 1)), atol=1e-4)


def test_a_shear_that_no_node_can_hold_is_measured(path):
    """The cube takes its whole matrix from a child that turns under a stretched parent."""
    leader = link("Leader", None, parent=link("Stretcher", None, scale=(3, 1, 1)))
    key(leader, "rotation_euler", {1: (0, 0, 0), 5: (0, 0, np.pi / 4), 9: (0, 0, 0)})
    add_cube().constraints.new("COPY_TRANSFORMS").target = leader
    bpy.context.scene.frame_set(1)
    result = api.export(path)
    assert (result.verdict, result.playback.clip) == ("visible", "LeaderAction")
    assert result.playback.frame == pytest.approx(5, abs=0.5)
    assert 0.5 < result.totals.max_posed_error_m == result.playback.max_distance_m


@pytest.mark.parametrize("channel", ["translation", "rotation", "scale", "weights"])
def test_one_corrupted_key_fails_the_proof(path, monkeypatch, channel):
    rig, body = limb()
    body.shape_key_add(name="Basis")
    (bulge := body.shape_key_add(name="Bulge")).data[19].co.x += 0.5
    key(bulge, "value", {1: 0, 9: 1})
    key(rig.pose.bones["upper"], "location", {1: (0, 0, 0), 9: (0, 0.1, 0)})
    key(rig.pose.bones["upper"], "scale", {1: (1, 1, 1), 9: (2, 2, 2)})
    bpy.context.scene.frame_set(1)
    budget = api.Settings().updated(max_posed_error_m=1e-3)
    assert api.export(path, None, budget).verdict == "safe"
    write_clip, frames = assembly.write_clip, []

    def corrupting(storage, clip, keys):
        for written, stored in keys:
            if written.path == channel and np.ptp(stored, axis=0).any():
                stored[2, 0] += 0.05
                frames.append(1 + 24 * written.seconds[2])
        write_clip(storage, clip, keys)

    monkeypatch.setattr(assembly, "write_clip", corrupting)
    result = api.export(path, None, budget)
    clip = (body.data.shape_keys if channel == "weights" else rig).animation_data.action.name
    assert (result.verdict, result.playback.object, result.playback.clip) == ("over-budget", "Rig Body", clip)
    assert f'in "{clip}", frame ' in result.verdict_message
    assert [result.playback.frame] == pytest.approx(frames)


def test_what_linear_skinning_cannot_do_is_measured_and_named(path):
    rig, body = limb()
    body.modifiers.new("Again", "ARMATURE").object = rig
    bpy.context.scene.frame_end = 1  # so that only the clip has the bend
    bpy.context.scene.frame_set(2)
    result = api.export(path)
    assert (result.playback.frame, result.playback.max_distance_m > 0.5) == (9, True)
    assert any("several Armature modifiers" in notice.message for notice in result.warnings)


def test_a_clip_holds_what_follows_it_by_constraints(path):
    rig, _ = limb(bend=0)
    reach_for(rig).hide_set(True)
    add_rock().constraints.new("COPY_LOCATION").target = bpy.data.objects["Target"]
    bpy.context.scene.frame_set(1)
    result = api.export(path)
    document = File(path).json
    moved = {document["nodes"][channel["target"]["node"]]["name"] for channel in document["animations"][0]["channels"]}
    assert (result.animations, moved) == (("TargetAction",), {"lower", "upper", "Rock"})
    assert (result.verdict, "motion-left-out" in codes(result.warnings)) == ("safe", False)


def test_keys_that_jump_are_written_as_steps(path):
    cube = add_cube()
    key(cube, "scale", {1: (1, 1, 1), 9: (2, 2, 2)})
    key(cube, "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    action = cube.animation_data.action
    curves = action.fcurves if bpy.app.version < (4, 4) else action.layers[0].strips[0].channelbags[0].fcurves
    for point in (point for curve in curves if curve.data_path == "location" for point in curve.keyframe_points):
        point.interpolation = "CONSTANT"
    api.export(path)
    [clip] = File(path).json["animations"]
    kinds = {
        each["target"]["path"]: clip["samplers"][each["sampler"]].get("interpolation") for each in clip["channels"]
    }
    assert kinds == {"translation": "STEP", "scale": None}


def three_clips():
    rig, _ = limb()
    for name in ("Run", "Run [fast]", "Idle"):
        rig.animation_data.action.copy().name = name
    return rig


@pytest.mark.parametrize(
    ("patterns", "clips"),
    [
        ((), ("Idle", "RigAction", "Run", "Run [fast]")),
        (("run*",), ("Run", "Run [fast]")),
        (("Run [fast]", "idle"), ("Idle", "Run [fast]")),
    ],
)
def test_clips_are_chosen_by_name(path, patterns, clips):
    three_clips()
    assert api.export(path, options=api.GltfOptions(export_clips=patterns)).animations == clips


def test_a_clip_that_is_not_there_is_named(path):
    three_clips()
    with pytest.raises(api.InputError, match=r'no clip "Walk".*"Idle"'):
        api.export(path, options=api.GltfOptions(export_clips=("Walk",)))


@pytest.mark.parametrize("rigged", [False, True])
def test_a_stray_key_is_refused_at_once_unless_its_clip_is_left_out(path, rigged, frames_played):
    key(add_cube(), "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    stray = limb()[0].pose.bones["upper"] if rigged else add_rock()
    key(stray, "location", {1: (0, 0, 0), 1_000_000: (1, 0, 0)})
    with pytest.raises(api.InputError, match=rf'"{"Rig" if rigged else "Rock"}Action", from 1 to 1,000,000'):
        api.export(path)
    assert (len(frames_played) < 100, path.exists()) == (True, False)
    assert api.export(path, options=api.GltfOptions(export_clips=("CubeAction",))).animations == ("CubeAction",)
