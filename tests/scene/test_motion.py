import bpy
import numpy as np
import pytest
from rigs import add, add_camera, assert_as_blender_shows, drive, key, limb, reach_for, sampled

from vertpack.model.messages import InputError
from vertpack.scene.animation.crowd.motion import sample_motion


def notices(motion):
    return {notice.code: notice.message for notice in motion.notices}


def instanced(*objects):
    collection = bpy.data.collections.new("Character")
    for obj in objects:
        bpy.context.scene.collection.objects.unlink(obj)
        collection.objects.link(obj)
    return collection


def instancer(name, collection, location):
    empty = add(name, location=location)
    empty.instance_type, empty.instance_collection = "COLLECTION", collection
    return empty


def test_subframes_at_the_engines_rate():
    limb()
    add_camera()
    motion = sampled()
    assert motion.scene_frames == pytest.approx(1 + 0.4 * np.arange(23))
    assert [motion.frame_at(frame) for frame in (-5, 3, 99)] == [0, 5, 22]
    assert not motion.notices
    assert_as_blender_shows(motion)


@pytest.mark.parametrize("kind", ["ik", "driver", "hidden", "offset", "unparented", "armature parent", "centimetres"])
def test_rigs_are_sampled_as_blender_plays_them(kind):
    rig, body = limb(location=(1, 2, 3))
    key(rig, "scale", {1: (1, 1, 1), 9: (2, 1, -3)})
    match kind:
        case "ik":
            reach_for(rig)
        case "driver":
            drive(rig.pose.bones["lower"], "location", 0, rig)
        case "hidden":
            rig.hide_viewport = True
        case "offset":
            key(body, "location", {1: (0, 0, 0), 9: (1, 0, 0)})
        case "unparented":
            body.parent = None
        case "armature parent":
            body.modifiers.clear()
            body.parent_type = "ARMATURE"
        case "centimetres":
            bpy.context.scene.unit_settings.scale_length = 0.01
    motion = sampled()
    assert list(notices(motion)) == ["default-camera"]
    assert_as_blender_shows(motion)


def test_the_users_scene_is_untouched_even_when_cancelled():
    rig, _ = limb()
    scene = bpy.context.scene
    scene.frame_set(4)
    rig.pose.bones["upper"].rotation_euler.x = -1

    def state():
        bpy.context.view_layer.update()
        counts = [len(blocks) for blocks in (bpy.data.objects, bpy.data.meshes, bpy.data.scenes)]
        return counts, scene.frame_float, rig.pose.bones["upper"].matrix.copy()

    before = state()
    sampled()
    job = sample_motion(scene, 60)
    for _ in range(5):
        next(job)
    job.close()
    assert state() == before


def test_rigid_and_hidden_meshes_are_not_groups():
    rig, body = limb()
    hat = add("Hat", body.data.copy())
    hat.parent, hat.parent_type, hat.parent_bone = rig, "BONE", "upper"
    limb("Eye closed")[1].hide_set(True)
    limb("Disabled")[1].hide_viewport = True
    motion = sampled()
    assert [group.object for group in motion.groups] == ["Rig Body"]
    assert [avatar.armature for avatar in motion.avatars] == ["Rig"]


def test_an_avatar_that_appears_later():
    for obj in limb():
        key(obj, "hide_viewport", {1: True, 3: False})
    bpy.context.scene.frame_set(1)
    motion = sampled()
    assert motion.groups[0].visible.tolist() == [False] * 5 + [True] * 18
    assert_as_blender_shows(motion, frames=(5, 18))


def test_each_instance_of_a_character_is_an_avatar():
    character = instanced(*limb(location=(0, 1, 0)))
    pair = instanced(instancer("a", character, (1, 0, 0)), instancer("b", character, (2, 0, 0)))
    key(instancer("Walker", character, (0, 0, 0)), "location", {1: (0, 0, 0), 9: (0, 4, 0)})
    key(instancer("Pair", pair, (0, 9, 0)), "hide_viewport", {1: True, 3: False})
    bpy.context.scene.frame_set(1)
    motion = sampled()
    assert [avatar.name for avatar in motion.avatars] == ["Pair/Rig", "Pair/Rig #2", "Walker/Rig"]
    assert [group.object for group in motion.groups] == ["Pair", "Pair", "Walker"]
    assert_as_blender_shows(motion, frames=(5, 18))


def test_one_armature_alone():
    limb("A"), limb("B")
    assert [group.name for group in sampled(armature="B").groups] == ["B Body"]
    with pytest.raises(InputError, match='"A", "B"'):
        sampled(armature="C")


def test_markers_switch_cameras():
    limb()
    for frame, camera in {2: add_camera("First"), 5: add_camera("Second", (1, -50, 1))}.items():
        bpy.context.scene.timeline_markers.new("", frame=frame).camera = camera
    camera.hide_viewport = True
    motion = sampled()
    assert np.flatnonzero(motion.cuts).tolist() == [10]
    assert [camera.position[0] for camera in motion.cameras] == [0] * 10 + [1] * 13


def test_the_default_camera_is_stated():
    limb(location=(5, 5, 0))
    motion = sampled()
    assert "10 m in front" in notices(motion)["default-camera"]
    assert motion.cameras[0].position == pytest.approx((5, -5.1, 1))


def test_the_sun():
    limb()
    assert sampled().sun[0] == pytest.approx((0, 0, -1))
    add("Sun", bpy.data.lights.new("Sun", "SUN")).rotation_euler.x = np.pi / 2
    assert sampled().sun[0] == pytest.approx((0, 1, 0), abs=1e-6)


@pytest.mark.parametrize("cause", ["Preserve Volume", "B-Bones", "shape keys", '"Smooth"', '"Build"'])
def test_what_is_not_linear_skinning_is_named_and_measured(cause):
    rig, body = limb()
    match cause:
        case "Preserve Volume":
            body.modifiers[0].use_deform_preserve_volume = True
        case "B-Bones":
            rig.data.bones["upper"].bbone_segments = 4
            rig.data.bones["upper"].bbone_curveinx = 0.3
            key(rig.pose.bones["upper"], "bbone_curveoutx", {1: 0, 9: 1})
        case "shape keys":
            _, bulge = body.shape_key_add(), body.shape_key_add()
            bulge.data[0].co.x += 0.5
            key(bulge, "value", {3: 0, 5: 1})
        case '"Smooth"':
            body.modifiers.new("Smooth", "SMOOTH")
        case '"Build"':
            body.modifiers.new("Build", "BUILD").frame_duration = 8
            bpy.context.scene.frame_set(9)
    motion = sampled()
    message = notices(motion)["not-linear-skinning"]
    assert cause in message
    assert ("number of vertices" if cause == '"Build"' else "mm from linear") in message
    if cause == "shape keys":
        assert np.flatnonzero(motion.groups[0].reshaped).tolist() == [6, 7, 8, 9, 10]
    else:
        assert motion.groups[0].reshaped.any() == (cause == '"Build"')


def test_an_armature_without_bones():
    _, body = limb()
    body.modifiers[0].object = add("Boneless", bpy.data.armatures.new("Boneless"))
    assert_as_blender_shows(sampled())


def test_nothing_moves():
    rig, _ = limb()
    rig.animation_data.action.name = "Bow"
    rig.animation_data.action = None
    assert '--clips: "Bow"' in notices(sampled())["nothing-moves"]


def test_absurd_sizes_are_refused():
    for i in range(30):
        limb(f"Rig {i}")
    for end, complaint in ((1_000_000, "simulated frames, more than"), (99_000, "poses")):
        bpy.context.scene.frame_end = end
        with pytest.raises(InputError, match=complaint):
            sampled()
    assert len(bpy.data.scenes) == 1
