"""Characters as artists leave them: away from the origin, bound, scattered, half edited."""

from itertools import product

import bmesh
import bpy
import numpy as np
import pytest
from builders import add_mesh, asset, codes, link, report
from rigs import assert_as_blender_shows, key, limb, sampled, shown_vertices

from vertpack import api


def duplicate(obj, name):
    copy = obj.copy()
    copy.name, copy.data = name, obj.data.copy()
    bpy.context.scene.collection.objects.link(copy)
    return copy


def collected(name, *objects):
    collection = bpy.data.collections.new(name)
    for obj in objects:
        collection.objects.link(obj)
        bpy.context.scene.collection.objects.unlink(obj)
    return link(name, None, instance_type="COLLECTION", instance_collection=collection)


def edit(obj):
    bpy.ops.object.select_all(action="DESELECT")
    bpy.context.view_layer.objects.active = obj
    bpy.ops.object.mode_set(mode="EDIT")


def assert_bind_pose(rig, name):
    """Against what Blender shows in Rest Position."""
    mesh = next(part.mesh for part in asset().parts if part.object == name)
    rig.data.pose_position = "REST"
    [(shown, _)] = shown_vertices(bpy.context.scene, bpy.context.scene.frame_current, name)
    assert mesh.positions == pytest.approx(shown[mesh.blender_vertices], abs=1e-5)


@pytest.mark.parametrize("by_parent", [False, True])
def test_a_modifier_finds_its_object_where_it_stands(by_parent):
    rig, body = limb(location=(5, 0, 0))
    if by_parent:
        body.modifiers.clear()
        body.parent_type = "ARMATURE"
    body.matrix_parent_inverse.translation = (1, 0, 0)
    body.modifiers.new("Mirror", "MIRROR").mirror_object = rig
    bpy.context.scene.frame_set(9)
    assert_bind_pose(rig, body.name)


def test_clothes_are_wrapped_to_the_body_in_bind_pose():
    rig, body = limb()
    duplicate(body, "Shirt").modifiers.new("Wrap", "SHRINKWRAP").target = body
    bpy.context.scene.frame_set(9)
    assert_bind_pose(rig, "Shirt")


def test_edit_mode_of_a_mesh_changes_no_figure():
    _, body = limb()
    bpy.context.scene.frame_set(5)
    before = report(weight_bytes=8).totals.max_posed_error_m
    edit(body)
    assert report(weight_bytes=8).totals.max_posed_error_m == pytest.approx(before, rel=1e-3)
    assert codes(sampled().notices) == {"default-camera"}
    assert body.mode == "EDIT"
    assert not body.modifiers["Armature"].show_in_editmode


@pytest.mark.parametrize(
    ("deformed_by", "keyed"),
    [*product(["modifier", "modifier shown in Edit Mode", "parent"], [False, True]), ("its keys alone", True)],
)
def test_an_edit_in_progress_counts_as_it_will_once_it_is_finished(deformed_by, keyed):
    _, body = limb()
    body.modifiers["Armature"].show_in_editmode = deformed_by == "modifier shown in Edit Mode"
    if not deformed_by.startswith("modifier"):
        body.modifiers.clear()
        body.parent_type = "ARMATURE" if deformed_by == "parent" else "OBJECT"
    body.modifiers.new("Mirror", "MIRROR").show_in_editmode = False
    body.modifiers.move(body.modifiers.find("Mirror"), 0)
    if keyed:
        body.shape_key_add(name="Basis")
        bulge = body.shape_key_add(name="Bulge")
        bulge.data[8].co.x += 0.5
        key(bulge, "value", {1: 0, 9: 1})
    bpy.context.scene.collection.objects.link(body.copy())  # shares the mesh, but stays in Object Mode
    bpy.context.scene.frame_set(5)
    edit(body)
    edited = bmesh.from_edit_mesh(body.data)
    bmesh.ops.poke(edited, faces=list(edited.faces)[:1], offset=0.2)
    list(edited.verts)[8].co.y += 0.3
    bmesh.update_edit_mesh(body.data)

    during, shape = report(weight_bytes=8), asset().parts[0].mesh.positions
    bpy.ops.object.mode_set(mode="OBJECT")
    after = report(weight_bytes=8)
    assert (during.totals.triangles, during.warnings) == (after.totals.triangles, after.warnings)
    assert during.totals.max_posed_error_m == pytest.approx(after.totals.max_posed_error_m, rel=1e-3)
    assert shape == pytest.approx(asset().parts[0].mesh.positions, abs=1e-6)
    if keyed:
        assert tuple(bulge.data[8].co - bulge.relative_key.data[8].co) == pytest.approx((0.5, 0, 0), abs=1e-6)


@pytest.mark.parametrize("state", ["Edit Mode", "Rest Position"])
def test_an_armature_that_blender_does_not_pose_is_named(state):
    rig, _ = limb()
    bpy.context.scene.frame_set(5)
    if state == "Edit Mode":
        edit(rig)
    else:
        rig.data.pose_position = "REST"
    result = report(max_posed_error_m=2 / 65535)
    assert (result.totals.max_posed_error_m or 0) < 2 / 65535
    for notices in (result.warnings, sampled().notices):
        [notice] = [notice for notice in notices if notice.code in ("armature-not-posed", "not-linear-skinning")]
        assert notice.object == "Rig"
        assert state in notice.message


@pytest.mark.parametrize("cause", ["Vertex Groups turned off", "several Armature modifiers"])
def test_a_large_posed_error_comes_with_its_cause(cause):
    _, body = limb()
    if cause == "Vertex Groups turned off":
        body.modifiers["Armature"].use_vertex_groups = False
    else:
        body.parent_type = "ARMATURE"  # deforms it a second time
    [notice] = [notice for notice in report().warnings if notice.code == "not-linear-skinning"]
    assert cause in notice.message


def test_the_users_cloth_cache_is_not_written_to():
    _, body = limb()
    cache = body.modifiers.new("Cloth", "CLOTH").point_cache
    body.animation_data_create()
    for frame in (1, 2, 3):
        bpy.context.scene.frame_set(frame)
    assert cache.info.startswith("3 frames")
    report()
    sampled()
    bpy.context.scene.frame_set(2)
    assert cache.info.startswith("3 frames")


def test_each_copy_of_a_scattered_object_is_an_avatar():
    _, body = limb()
    body.parent = add_mesh("Points", [(3, 0, 0), (30, 0, 0), (60, 0, 0)], [], instance_type="VERTS")
    motion = sampled()
    assert len({group.avatar for group in motion.groups if group.object == "Points"}) == 3
    assert "no-faces" not in codes(asset().notices)


def test_a_crowd_of_a_character_that_is_only_instanced():
    rig, body = limb()
    hidden = duplicate(body, "Other Outfit")
    hidden.hide_viewport = True
    collected("Character", rig, body, hidden)
    party = api.build_crowd(count=3)
    motion = sampled(party)
    assert [group.name for group in motion.groups] == ["Rig Body.000", "Rig Body.001", "Rig Body.002"]
    assert np.ptp(motion.groups[0].palettes, axis=0).max() > 0.5
    assert_as_blender_shows(motion, party)


@pytest.mark.parametrize("kind", ["hidden", "instanced apart"])
def test_the_levels_that_are_drawn_are_simulated(kind):
    _, fine = limb()
    coarse, fine.name = duplicate(fine, "Body_LOD1"), "Body_LOD0"
    fine.modifiers.new("Finer", "SUBSURF")
    if kind == "hidden":
        fine.hide_viewport = True
        fine.animation_data_create()
    else:
        collected("Near", fine), collected("Far", coarse)
    expected = ["Body_LOD1"] if kind == "hidden" else ["Far", "Near"]
    assert [group.object for group in sampled().groups] == [part.object for part in asset().parts] == expected
