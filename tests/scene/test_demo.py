"""The generated demo scene, checked through what Blender evaluates."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from vertpack.scene.demo import build_demo_scene
from vertpack.scene.files import open_file


@pytest.fixture
def scene(demo_blend):
    return open_file(demo_blend)


def world_positions(scene, name, frame=1):
    scene.frame_set(frame)
    obj = scene.objects[name].evaluated_get(scene.view_layers[0].depsgraph)
    return np.array([obj.matrix_world @ vertex.co for vertex in obj.data.vertices])


@pytest.mark.parametrize(("rig", "clip"), [("Dancer", "Dance"), ("Onlooker", "Idle"), ("Walker", "Walk")])
def test_clips_move_loop_and_stay_on_the_ground(scene, rig, clip):
    action = scene.objects[rig].animation_data.action
    assert (action.name, action.use_fake_user) == (clip, True)
    for name in (f"{rig} Body", f"{rig} Hat"):
        first = world_positions(scene, name)
        assert np.abs(world_positions(scene, name, 12) - first).max() > 0.01
        for frame in (int(action.frame_range[1]), 121):
            np.testing.assert_allclose(world_positions(scene, name, frame), first, atol=1e-5)
    for frame in range(1, 121, 11):
        assert world_positions(scene, f"{rig} Body", frame)[:, 2].min() == pytest.approx(0, abs=0.025)


def test_weights_sum_to_one_over_at_most_four_bones(scene):
    weights = [[group.weight for group in vertex.groups] for vertex in scene.objects["Dancer Body"].data.vertices]
    assert max(map(len, weights)) <= 4
    np.testing.assert_allclose(list(map(sum, weights)), 1, atol=1e-6)


def test_every_triangle_has_an_area(scene):
    for mesh in {obj.data for obj in scene.objects if obj.type == "MESH"}:
        assert not mesh.validate(), mesh.name
        assert all(triangle.area > 1e-8 for triangle in mesh.loop_triangles), mesh.name


def test_walls_share_a_seam_exactly(scene):
    long, short = (set(map(tuple, world_positions(scene, name))) for name in ("Wall Long", "Wall Short"))
    assert len(long & short) >= 8


def test_a_figure_is_in_view_in_each_distance_band(scene):
    for name, near_m, far_m in [("Dancer", 0, 20), ("Walker", 20, 40), ("Straggler", 40, 60)]:
        x, y, depth = world_to_camera_view(scene, scene.camera, scene.objects[name].location + Vector((0, 0, 1)))
        assert 0 < x < 1
        assert 0 < y < 1
        assert near_m < depth < far_m


def test_images_are_packed(scene):
    nodes = [node for slot in scene.objects["Ground"].material_slots for node in slot.material.node_tree.nodes]
    images = [node.image for node in nodes if node.type == "TEX_IMAGE"]
    assert all(image.packed_file for image in images)
    assert {image.colorspace_settings.name for image in images} == {"sRGB", "Non-Color"}


@pytest.mark.parametrize("mode", [pytest.param("OBJECT", marks=pytest.mark.once), "EDIT"])
def test_the_current_scene_is_untouched(mode):
    current = bpy.context.scene
    bpy.ops.mesh.primitive_cube_add()
    cube, before = bpy.context.object, list(current.objects)
    bpy.ops.object.mode_set(mode=mode)

    demo = build_demo_scene()

    assert demo.name == "VertPack Demo"
    assert (bpy.context.scene, bpy.context.object, list(current.objects)) == (current, cube, before)
    assert (cube.mode, cube.select_get()) == (mode, True)
    assert len(demo.objects["Dancer"].pose.bones) == 20
