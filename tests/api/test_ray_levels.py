"""Ray LODs on Blender's own scenes."""

import json

import bpy
import numpy as np
import pytest
from crowds import posed, surface_distance
from lod_scenes import bulging_limb
from mathutils import Matrix
from rigs import add, add_camera, key, limb, shown_vertices
from support import MANNEQUIN, sample_asset, vertpack_here

from vertpack import api
from vertpack.jobs.session import Session
from vertpack.model.job import run
from vertpack.scene.animation.actions import SlotAction, add_strip, clear_tracks
from vertpack.scene.files import save_copy

RAY_LODS = api.Settings().updated(policy="bounded", ray_lods=True)


def far_limb(shape_keys=False):
    body = bulging_limb()
    if not shape_keys:
        body.shape_key_clear()
    add_camera(location=(1, -200, 1))
    bpy.context.scene.frame_set(1)
    return body


def triangles_of(simulation):
    return [level.triangles for level in simulation.levels]


@pytest.mark.parametrize("shape_keys", [False, True])
def test_rays_see_the_levels_of_an_export_within_the_limit_of_blenders_own_mesh(shape_keys):
    far_limb(shape_keys)
    simulation = api.simulate(settings=RAY_LODS)
    [group], schedule = simulation.motion.groups, simulation.schedule
    [exported] = api.to_json(api.analyze(settings=api.Settings().updated(generated_levels=3)))["objects"]
    assert triangles_of(simulation) == [level["triangles"] for level in exported["lods"]]
    assert len(group.lower) == 3
    assert schedule.levels.all()
    assert simulation.totals.max_error_px <= 1
    if shape_keys:  # they force every refit, and the distances cover them
        distances = [level["max_distance_m"] for level in exported["lods"][1:]]
        assert all(own.distance > distance - 1e-3 for own, distance in zip(group.lower, distances, strict=True))
        return
    frame = simulation.totals.worst_frame
    level = group.levels[schedule.levels[frame, 0]].mesh
    traced = posed(level, schedule.snapshot(group, 0, frame), group.matrices[frame])
    [(points, matrix)] = shown_vertices(bpy.context.scene, simulation.motion.scene_frames[frame], "Body")
    drawn = (points @ matrix[:3, :3].T + matrix[:3, 3])[group.mesh.corner_vertices]
    assert 0.3 < surface_distance(drawn, traced[level.triangles]) / simulation.totals.max_error_m <= 1


def test_an_artists_own_hidden_level_is_used():
    rig, body = limb()
    body.name = "Body_LOD0"
    lower = add("Body_LOD1", body.data.copy())
    lower.modifiers.new("Armature", "ARMATURE").object, lower.hide_viewport = rig, True
    body.modifiers.new("Subdivide", "SUBSURF").levels = 1
    body.modifiers.move(1, 0)
    add_camera(location=(0, -400, 1))
    simulation = api.simulate(settings=RAY_LODS)
    assert triangles_of(simulation) == [128, 32]
    assert simulation.groups[0].frames_by_level[0] == 0
    assert simulation.levels[1].max_distance_m > 0.03  # subdividing rounds the corners off


def test_characters_that_play_different_clips_share_their_levels():
    rig = far_limb().parent
    first_clip = rig.animation_data.action
    first_clip.use_fake_user, rig.animation_data.action = True, None
    key(rig.pose.bones["upper"], "rotation_euler", {1: (0, 0, 0), 9: (0, 0, -1.2)})
    party = api.build_crowd(count=2, clips=[first_clip.name, rig.animation_data.action.name])
    party.frame_end = 9
    first, second = api.simulate(party, RAY_LODS).motion.groups
    assert not np.allclose(first.palettes, second.palettes)
    assert first.lower[0].mesh is second.lower[0].mesh


@pytest.mark.parametrize("motion", ["curves", "out of step", "driven"])
def test_the_levels_are_an_exports_vertex_for_vertex_however_many_keys_that_adds(motion):
    rig = far_limb().parent
    action = SlotAction.of(rig.animation_data)
    if motion == "out of step":
        add_strip(clear_tracks(rig).nla_tracks.new(), action, 2).scale = 0.7
    if motion == "driven":
        clear_tracks(rig)
        bpy.data.actions.remove(action.action)
        rig.pose.bones["upper"].driver_add("rotation_euler", 0).driver.expression = "frame * frame / 60"
        key(add("Door"), "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    [group] = api.simulate(settings=RAY_LODS).motion.groups
    asset, still = (run(Session().read(bpy.context.scene, RAY_LODS.updated(animations=own))) for own in (True, False))
    assert any(len(clip.frames) > len(clip.first_keys) for clip in asset.clips)
    assert any(clip.is_scene for clip in asset.clips) == (motion != "curves")
    simulated, exported, unposed = (
        [level.mesh.positions.tolist() for level in own.lower] for own in (group, asset.parts[0], still.parts[0])
    )
    assert simulated == exported != unposed


def test_a_mesh_too_small_for_levels_is_named_and_other_levels_need_a_new_simulation():
    limb()
    add_camera()
    simulation = api.simulate(settings=RAY_LODS)
    assert [(own.code, "Rig Body" in own.message) for own in simulation.warnings] == [("no-ray-levels", True)]
    assert api.reschedule(simulation, RAY_LODS.updated(ray_lods=False)).levels == ()
    with pytest.raises(api.InputError, match="simulate again with ray-lods"):
        api.reschedule(simulation, RAY_LODS.updated(level_ratio=0.3))


def test_a_seam_is_found_between_objects_whose_origins_differ_and_in_each_instance():
    rig, body = limb()
    bpy.context.view_layer.objects.active = body
    for element in (*body.data.vertices, *body.data.edges, *body.data.polygons):
        element.select = False
    for face in body.data.polygons:
        face.select = face.center.z > 1
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.separate(type="SELECTED")
    bpy.ops.object.mode_set(mode="OBJECT")
    body.data.transform(Matrix.Translation((0, 0, -3)))
    body.location.z = 3
    character = bpy.data.collections.new("Character")
    for obj in (rig, *rig.children):
        character.objects.link(obj)
    copy = add("Copy", location=(4, 0, 0))
    copy.instance_type, copy.instance_collection = "COLLECTION", character
    add_camera(location=(0, -200, 1))
    bounded, budget = (api.simulate(settings=api.Settings().updated(policy=own)) for own in ("bounded", "budget"))
    assert [seam.stitches.vertices.shape for seam in bounded.facts.seams] == [(2, 4)] * 2
    assert bounded.totals.max_seam_m == 0
    assert budget.totals.max_seam_m > 0.003


@pytest.mark.once
def test_the_command(tmp_path):
    far_limb()
    save_copy(path := tmp_path / "limb.blend")
    flags = ["--generated-levels", 1, "--level-ratio", 0.25, "--max-error-px", 4]
    done = vertpack_here("simulate", path, *flags, "--ray-lods", "--json", "--html", tmp_path / "page.html")
    document = json.loads(done.stdout)
    finest, lower = document["levels"]
    assert lower["triangles"] == pytest.approx(finest["triangles"] / 4, abs=1)
    assert (lower["groups_per_frame"], document["warnings"]) == (1, [])
    assert "Ray bias" in (tmp_path / "page.html").read_text()
    assert (
        "no effect without --ray-lods: --generated-levels, --level-ratio"
        in vertpack_here("simulate", path, *flags).stdout
    )


@pytest.mark.outside
def test_the_reference_party_costs_a_tenth():
    source = api.open_file(sample_asset(MANNEQUIN))
    simulation = api.simulate(api.build_crowd(source, count=65), RAY_LODS)
    totals = simulation.totals
    assert totals.cost_ratio <= 0.10
    assert totals.peak_cost_ratio <= 0.16
    assert totals.peak_blas_bytes <= totals.finest_blas_bytes / 4
    assert totals.max_error_px < 1
    assert np.max(simulation.schedule.built.sum(axis=0)) <= 1
