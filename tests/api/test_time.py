"""A file moves as the scene does, between frames too. A .glb is played by three.js, and a .vpack by Blender."""

import json

import bpy
import numpy as np
import pytest
from builders import add_cube, add_rock, link
from glbs import File
from playing import FILES, LIMIT_M, assert_plays_as_the_scene, curves_of, file_at, gap_m, interpolate, scene_at
from rigs import add, drive, key, limb
from support import vertpack

from vertpack import api
from vertpack.files.vpack.reader import read_vpack
from vertpack.scene.animation.actions import SlotAction, add_strip


@pytest.fixture(
    params=[(name, fit) for name in FILES for fit in (False, True) if not (fit and "vpack" in name)], ids=str
)
def plays(request, tmp_path):
    name, fit = request.param
    return lambda *arguments: assert_plays_as_the_scene(tmp_path / name, *arguments, fit=fit, compress=fit)


@pytest.fixture(params=FILES)
def path(request, tmp_path):
    return tmp_path / request.param


def between(first, last):
    return np.arange(first, last, 0.23).tolist()


def cube(name="Cube", **keywords):
    return add_cube(name, size=0.5, **keywords)


def shelved(obj, name):
    """Its action, saved under this name and no longer playing."""
    action = SlotAction.of(obj.animation_data)
    action.action.name, action.action.use_fake_user, obj.animation_data.action = name, True, None
    return action


def test_a_ball_touches_the_floor_between_two_frames(plays):
    key(ball := cube(), "location", {1: (0, 0, 1), 3.5: (0, 0, 0), 6: (0, 0, 1)})
    interpolate(ball, "LINEAR")
    plays("CubeAction", 1, [3.5, *between(1, 6)])


def test_keys_that_were_baked_at_a_higher_rate_get_none_at_the_scenes_frames(tmp_path):
    key(ball := cube(), "location", {step * 0.8: (0, 0, step % 2) for step in range(10)})
    interpolate(ball, "LINEAR")
    assert_plays_as_the_scene(tmp_path / "a.vpack", "CubeAction", 0, between(0, 7))
    [clip] = json.loads(vertpack("inspect", tmp_path / "a.vpack", "--json").stdout)["clips"]
    assert clip["keys"] == 10


def test_an_eased_swing_holds_between_its_frames(plays):
    key(cube(), "rotation_euler", {1: (0, 0, 0), 2: (0, 2, 0), 6: (1, -1, 3)})
    plays("CubeAction", 1, between(1, 6))


def test_a_crate_jumps_back_after_a_constant_key(plays):
    key(crate := cube(), "location", {1: (0, 0, 0), 9: (2, 0, 0), 10: (0, 0, 0), 12: (0.5, 0, 0)})
    interpolate(crate, "LINEAR")
    interpolate(crate, "CONSTANT", [9])
    plays("CubeAction", 1, [9, 9.5, 9.95, 10, *between(1, 12)])


@pytest.mark.parametrize("is_relative", [False, True])
def test_props_go_with_their_bone_and_with_each_other(path, is_relative):
    rig, _ = limb()
    key(rig.pose.bones["upper"], "scale", {1: (1, 1, 1), 9: (1.5, 1.5, 1.5)})
    rig.data.bones["upper"].use_relative_parent = is_relative
    sword, gem, aim = cube("Sword", location=(1, 0, 0)), cube("Gem", location=(0, 1, 0)), add("Aim", location=(0, 0, 2))
    sword.parent, sword.parent_type, sword.parent_bone = rig, "BONE", "upper"
    sword.delta_rotation_euler.x, gem.parent, aim.parent = 0.4, sword, sword
    gem.matrix_parent_inverse.translation.z = 0.3
    cube("Sheath", location=(3, 0, 0)).parent = gem
    cube("Eye", location=(-3, 0, 0)).constraints.new("DAMPED_TRACK").target = aim
    assert_plays_as_the_scene(path, "RigAction", 1, between(1, 9))


def test_a_bone_that_copies_a_stepped_control_jumps(plays):
    rig, _ = limb(bend=0)
    key(control := add("Control"), "rotation_euler", {1: (0, 0, 0), 4: (1, 0, 0), 7: (-1, 0, 0)})
    interpolate(control, "CONSTANT")
    rig.pose.bones["upper"].constraints.new("COPY_ROTATION").target = control
    plays("ControlAction", 1, [3.5, 4, 6.9, 7, *between(1, 7)])


@pytest.mark.parametrize("degrees", [225, 360])
def test_a_fast_propeller_turns_forwards(plays, degrees):
    key(blade := add_rock(), "rotation_euler", {1: (0, 0, 0), 5: (0, 0, np.radians(4 * degrees))})
    interpolate(blade, "LINEAR")
    plays("RockAction", 1, between(1, 5))


def test_a_clip_starts_at_zero(plays, tmp_path):
    key(cube(), "location", {25: (0, 0, 0), 37: (1, 0, 0), 49: (0, 0, 0)})
    assert plays("CubeAction", 25, [25, 31.5, 37, 49]).animations == ("CubeAction",)
    for written in tmp_path.glob("*.glb"):
        document = File(written).json
        times = [document["accessors"][own["input"]] for own in document["animations"][0]["samplers"]]
        assert (min(own["min"][0] for own in times), max(own["max"][0] for own in times)) == (0, 1)


@pytest.mark.parametrize("fit", [False, True])
def test_clips_that_key_different_bones_mix(tmp_path, fit):
    rig, _ = limb()
    nod = shelved(rig, "Nod")
    key(rig.pose.bones["lower"], "location", {1: (0, 0, 0), 9: (0.8, 0, 0)})
    rig.animation_data.action.name = "Lean"
    rig.pose.bones["upper"].rotation_euler = (0, 0, 0)
    bpy.context.scene.frame_set(5)
    for name in FILES:
        api.export(tmp_path / name, settings=api.Settings().updated(fit=fit))
    content = read_vpack(tmp_path / "a.vpack")
    moved = {content.name(clip): content["nodes"][content.of(clip, "tracks")["node"]] for clip in content["clips"]}
    assert {clip: set(map(content.name, nodes)) for clip, nodes in moved.items()} == {
        "Lean": {"lower"},
        "Nod": {"upper"},
    }
    add_strip(rig.animation_data.nla_tracks.new(), nod, 1)
    truths = scene_at([1, 5, 9])
    assert max(map(gap_m, truths, file_at(tmp_path / "a.glb", ["Lean", "Nod"], [0, 4 / 24, 8 / 24]))) <= LIMIT_M


def reversed_strip():
    key(obj := cube(), "location", {1: (0, 0, 0), 5: (1, 2, 0)})
    action = shelved(obj, "Slide")
    strip = add_strip(obj.animation_data.nla_tracks.new(), action, 1)
    strip.use_reverse, strip.scale = True, 3


def combine_layer():
    rig, _ = limb()
    action = shelved(rig, "Bend")
    add_strip(rig.animation_data.nla_tracks.new(), action, 1)
    key(rig.pose.bones["upper"], "rotation_euler", {1: (0, 0, 0), 12: (0.3, 0, 1)})
    rig.animation_data.action_blend_type = "COMBINE"


def driven_parent():
    cube().parent = parent = add("Parent")
    parent.driver_add("location", 2).driver.expression = "sin(frame / 2)"


def driven_by_the_scenes_frame():
    driver = cube().driver_add("location", 0).driver
    target = driver.variables.new().targets[0]
    driver.type, target.id_type, target.id, target.data_path = "SUM", "SCENE", bpy.context.scene, "frame_current"


def along_a_path():
    bpy.ops.curve.primitive_bezier_circle_add(radius=2)
    curve = bpy.context.object
    curve.data.use_path, curve.data.path_duration = True, 13
    key(curve.data, "eval_time", {1: 0, 13: 9})
    follow = cube().constraints.new("FOLLOW_PATH")
    follow.target, follow.use_curve_follow = curve, True


def going_on_beyond_its_keys():
    key(obj := cube(), "location", {1: (0, 0, 0), 3: (1, 0, 0)})
    interpolate(obj, "LINEAR")
    curves_of(obj.animation_data.action)[0].extrapolation = "LINEAR"


@pytest.mark.parametrize(
    "build",
    [reversed_strip, combine_layer, driven_parent, driven_by_the_scenes_frame, along_a_path, going_on_beyond_its_keys],
)
def test_motion_that_no_action_holds_becomes_a_clip(plays, build):
    build()
    bpy.context.scene.frame_end = 13
    bpy.context.scene.frame_set(4)
    assert plays("Scene", 1, between(1, 13)).animations[-1] == "Scene"


def test_there_is_no_further_clip_where_the_actions_play_as_the_scene_does(path):
    rig, _ = limb()
    drive(follower := cube("Follower"), "location", 0, rig)
    key(looping := cube("Looping"), "location", {1: (0, 0, 0), 3: (1, 0, 0), 5: (0, 0, 0)})
    for curve in curves_of(looping.animation_data.action):
        curve.modifiers.new("CYCLES")
    cube("Watching").constraints.new("TRACK_TO").target = follower
    bpy.context.scene.frame_end = 40
    assert api.export(path).animations == ("LoopingAction", "RigAction")


def test_a_saved_action_goes_to_the_armature_that_it_fits(path):
    other, _ = limb("Another", location=(3, 0, 0), bend=0)
    for bone in other.data.bones:
        bone.name = f"other {bone.name}"
    rig, _ = limb()
    truths = scene_at([1, 5, 9])
    shelved(rig, "Run")
    assert api.export(path).animations == ("Run",)
    assert max(map(gap_m, truths, file_at(path, ["Run"], [0, 4 / 24, 8 / 24]))) <= LIMIT_M


@pytest.mark.parametrize("now", [1, 12])
@pytest.mark.parametrize("switch", ["hide_viewport", "hide_render"])
def test_an_object_is_shown_on_time_and_its_child_throughout(plays, switch, now):
    flash = cube("Flash", location=(2, 0, 0))
    cube("Child", location=(0, 3, 0)).parent = flash
    key(flash, "location", {1: (2, 0, 0), 20: (2, 0, 1)})
    key(flash, switch, {1: True, 10: False, 15: True})
    bpy.context.scene.frame_set(now)
    plays("FlashAction", 1, [1, 5, 9.9, 10, 12.5, 14.9, 15, 20])


def test_an_object_that_is_never_shown_is_left_out(path):
    cube()
    key(cube("Never"), "hide_viewport", {1: True, 10: True})
    assert [figures.name for figures in api.analyze().objects] == ["Cube"]


def test_a_rig_that_is_posed_by_hand_keeps_its_pose(path):
    rig, _ = limb(bend=0)
    rig.pose.bones["upper"].rotation_euler = (1, 0, 0.3)
    [truth] = scene_at([1])
    assert api.export(path).verdict == "safe"
    assert gap_m(truth, file_at(path, [], [0])[0]) <= LIMIT_M


def test_a_bone_that_no_key_moves_keeps_its_pose_in_the_clips(plays):
    rig, _ = limb()
    rig.pose.bones["lower"].location = (0.4, 0, 0)
    plays("RigAction", 1, [1, 4.5, 9])


RECOIL = {0: 0.0, 30: 0.0, 31: 0.3, 32: 0.0, 60: 0.0}  # by sixtieth of a second
USD = """#usda 1.0
(
    startTimeCode = 0
    endTimeCode = 60
    timeCodesPerSecond = 60
    upAxis = "Z"
    metersPerUnit = 1
)
def Mesh "Slide"
{
    int[] faceVertexCounts = [3]
    int[] faceVertexIndices = [0, 1, 2]
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
    double3 xformOp:translate.timeSamples = {%s}
    uniform token[] xformOpOrder = ["xformOp:translate"]
}
"""


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".usda"])
def test_an_input_at_sixty_frames_a_second_keeps_its_recoil(tmp_path, path, suffix):
    source, scene = tmp_path / f"gun{suffix}", bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end = 60, 0, 60
    mesh = bpy.data.meshes.new("Slide")
    mesh.from_pydata([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [], [(0, 1, 2)])
    key(slide := link("Slide", mesh), "location", {frame: (x, 0, 0) for frame, x in RECOIL.items()})
    interpolate(slide, "LINEAR")
    if suffix == ".glb":
        bpy.ops.export_scene.gltf(filepath=str(source))
    elif suffix == ".fbx":
        bpy.ops.export_scene.fbx(filepath=str(source), bake_anim_use_all_actions=False, bake_anim_use_nla_strips=False)
    elif bpy.app.build_options.usd:
        source.write_text(USD % ", ".join(f"{code}: ({x}, 0, 0)" for code, x in RECOIL.items()))
    else:
        pytest.skip("this Blender is built without USD")
    api.open_file(source)
    [clip] = api.export(path).animations
    played = file_at(path, [clip], [sixtieth / 60 for sixtieth in (30, 30.5, 31, 32, 60)])
    assert [points[:, 0].min() for points in played] == pytest.approx([0, 0.15, 0.3, 0, 0], abs=LIMIT_M)


def test_motion_that_never_settles_is_not_called_safe(path):
    cube().driver_add("location", 0).driver.expression = "sin(frame * 1000)"
    bpy.context.scene.frame_end = 20
    result = api.export(path)
    assert (result.verdict, result.problems[0].check) == ("visible", "posed_error_m")


def waving():
    add_rock().modifiers.new("Wave", "WAVE")


def hidden_skin():
    key(limb()[1], "hide_viewport", {1: True, 5: False})


def falling():
    cube()
    bpy.ops.rigidbody.object_add()


def skin_that_stays_behind():
    rig, body = limb()
    body.parent = None
    key(rig, "location", {1: (0, 0, 0), 9: (1, 0, 0)})


@pytest.mark.parametrize(
    ("build", "remedy"),
    [
        (waving, "Bake that"),
        (hidden_skin, "Scale its bones"),
        (falling, "Bake to Keyframes"),
        (skin_that_stays_behind, "Parent it"),
    ],
)
def test_what_no_clip_can_hold_is_visible_and_says_what_to_do(path, build, remedy):
    build()
    target = {"format": "gltf"} if path.suffix == ".glb" else {}
    for result in (api.analyze(settings=api.Settings().updated(**target)), api.export(path)):
        assert (result.verdict, any(remedy in problem.message for problem in result.problems)) == ("visible", True)
