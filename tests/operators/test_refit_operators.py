import csv
import json
import tomllib

import bpy
import pytest
from lod_scenes import bulging_limb
from rigs import add_camera, limb

from vertpack.model.options.refit import RefitOptions
from vertpack.preview.controls import controls
from vertpack.preview.live import live
from vertpack.scene.settings import saved


@pytest.fixture
def rig():
    add_camera()
    rig, _ = limb()
    bpy.ops.vertpack.simulate()
    return rig


def totals():
    bpy.ops.vertpack.simulate()
    return live.results.simulation.totals


def test_tuning_changes_nothing_until_it_is_applied(rig, tmp_path):
    path, before = tmp_path / "vertpack.toml", saved.saved_settings(bpy.context.scene)
    with pytest.raises(RuntimeError, match="press Tune first"):
        bpy.ops.vertpack.export_settings(filepath=str(path), tuned=True)
    assert totals().max_error_px > 3
    bpy.ops.vertpack.tune(max_error_px=3)
    best = live.results.tuning.best
    bpy.ops.vertpack.export_settings(filepath=str(path), tuned=True)
    assert saved.saved_settings(bpy.context.scene) == before
    assert tomllib.loads(path.read_text()).get("policy", "cadence") == best.policy
    bpy.ops.vertpack.apply_tuning()
    assert totals().max_error_px <= 3
    assert totals().cost_ratio == pytest.approx(best.cost_ratio)


def test_the_players_own_avatar_is_marked_through_its_mesh(rig):
    assert totals().skipped_by_cadence_per_frame > 0.5
    bpy.context.view_layer.objects.active = bpy.data.objects["Rig Body"]
    bpy.ops.vertpack.override(option="own_avatar")
    assert [option.name for option in saved.overridden(rig)] == ["own_avatar"]
    assert totals().skipped_by_cadence_per_frame == 0


def test_statistics_follow_the_latest_settings(rig, tmp_path):
    saved.save(bpy.context.scene, {"policy": "every-frame"})
    bpy.ops.vertpack.export_statistics(filepath=str(tmp_path / "a.json"), content="JSON")
    bpy.ops.vertpack.export_statistics(filepath=str(tmp_path / "a.csv"), content="FRAMES")
    written = json.loads((tmp_path / "a.json").read_text())["totals"]
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert (written["cost_ratio"], written["max_error_px"], len(rows)) == (1, 0, written["frames"])


def test_a_crowd_is_a_new_scene_with_the_same_settings(rig):
    source = bpy.context.scene
    saved.save(source, {"policy": "bounded"})
    objects = set(source.objects)
    rig.select_set(True)
    with pytest.raises(RuntimeError, match="Samba"):
        bpy.ops.vertpack.build_crowd(count=3, dance="Samba")
    assert len(bpy.data.scenes) == 1
    bpy.ops.vertpack.build_crowd(count=3, dance=rig.animation_data.action.name)
    [party] = set(bpy.data.scenes) - {source}
    assert sum(obj.type == "ARMATURE" for obj in party.objects) == 3
    assert (saved.saved_settings(party).refit.policy, set(source.objects)) == ("bounded", objects)
    assert (list(party.view_layers[0].objects.selected), rig.select_get(view_layer=source.view_layers[0])) == ([], True)


def test_a_preview_that_is_on_follows_into_the_scene_that_is_simulated(rig):
    controls().preview = True
    bpy.ops.vertpack.build_crowd(count=2)
    party = bpy.data.scenes["VertPack Crowd"]
    with bpy.context.temp_override(scene=party):
        bpy.ops.vertpack.simulate()
    assert len(live.results_of(party).shown.parts) == 2


def test_a_crowd_of_a_fitted_character_is_drawn_without_a_fit_until_its_meshes_are_asked_for(rig, tmp_path):
    saved.save(bpy.context.scene, {"format": "dense", "fit": True})
    controls().task, controls().preview = "CROWDS", True
    bpy.ops.vertpack.build_crowd(count=2)
    party = bpy.context.scene
    party.frame_end = 5
    bpy.ops.vertpack.simulate()
    drawn = live.analysis_of(party)
    assert (drawn.asset.clips, [own.fit for own in drawn.report.objects]) == ((), [(), ()])
    bpy.ops.vertpack.html_report(filepath=str(tmp_path / "a.html"))
    assert [word in (tmp_path / "a.html").read_text() for word in ("Refits over time", "Checks")] == [True, False]
    controls().task = "MESHES"
    judged = live.current(party)
    assert judged.asset.clips
    assert all(own.fit for own in judged.report.objects)


def test_clearing_the_results_ends_their_view_mode():
    controls().mode = "staleness"
    bpy.ops.vertpack.clear()
    assert (controls().mode, controls().preview) == ("shaded", False)


def test_tuning_a_crowd_reaches_the_scene_that_it_came_from_and_its_analysis_is_still_there(rig):
    home = bpy.context.scene
    bpy.ops.vertpack.analyze()
    analysis = live.analysis_of(home)
    bpy.ops.vertpack.build_crowd(count=3)
    crowd = bpy.context.scene
    assert [obj.name for obj in crowd.objects if obj.type == "ARMATURE" and obj.visible_get()] == []
    crowd.frame_end = 12
    assert totals().avatars == 3
    bpy.ops.vertpack.tune(max_error_px=0.2)
    bpy.ops.vertpack.apply_tuning()
    assert saved.saved_settings(home).refit == saved.saved_settings(crowd).refit != RefitOptions()
    assert live.analysis_of(home) is analysis


def test_the_sidebar_makes_levels_without_playing_the_scene_again():
    bulging_limb().shape_key_clear()
    add_camera(location=(1, -200, 1))
    bpy.ops.vertpack.simulate()
    before, scene = live.results.simulation, bpy.context.scene
    scene.vertpack.ray_lods = True
    list(live.update(scene, live.results))
    after = live.results.simulation
    assert after.motion.groups[0].palettes is before.motion.groups[0].palettes
    assert after.totals.cost_ratio < 0.6 * before.totals.cost_ratio


def test_ray_lods_wait_for_a_new_simulation_once_the_skeleton_has_changed():
    body = bulging_limb()
    body.shape_key_clear()
    bpy.ops.vertpack.simulate()
    bpy.context.view_layer.objects.active = body.parent
    bpy.ops.object.mode_set(mode="EDIT")
    for name in ("a", "b"):
        body.parent.data.edit_bones.new(name).tail = (1, 0, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    body.vertex_groups["upper"].name = "b"
    bpy.context.scene.vertpack.ray_lods = True
    list(live.update(bpy.context.scene, live.results))
    assert len(live.results.simulation.levels) == 1
    bpy.ops.vertpack.simulate()
    assert len(live.results.simulation.levels) == 4
