import json

import bmesh
import bpy
import numpy as np
import pytest
from builders import add_cube, add_material, add_mesh, add_rock, add_sheet
from rigs import add, key, limb
from support import vertpack

from vertpack import api
from vertpack.preview.controls import controls
from vertpack.preview.live import live
from vertpack.scene.settings import saved
from vertpack.targets.formats import FORMATS
from vertpack.ui.meshes import advice_on_worst, engine_switches, other_formats

STEP = 1 / 65535
# The box is the unit cube, so only the last two vertices are off the lattice: by a quarter and by 0.4 of a step.
VERTICES = [(0, 0, 0), (1, 0, 0), (1, 1, 1), (100.25 * STEP, 1, 0), (0, 200.4 * STEP, 1)]


def report():
    return live.current(bpy.context.scene).report


def analyzed_fan():
    fan = add_mesh("Fan", VERTICES, [(0, 1, 2), (0, 2, 3), (0, 3, 4)])
    bpy.ops.vertpack.analyze()
    return fan


def test_scope():
    add_rock("Outside")
    collection = bpy.data.collections.new("Kit")
    bpy.context.scene.collection.children.link(collection)
    collection.objects.link(add_rock("Inside"))
    add_cube("Selected")
    settings = bpy.context.scene.vertpack
    settings.collection = collection
    for scope, names in (
        ("SELECTION", {"Selected"}),
        ("COLLECTION", {"Inside"}),
        ("SCENE", set(bpy.data.objects.keys())),
    ):
        settings.scope = scope
        bpy.ops.vertpack.analyze()
        assert {row.name for row in controls().rows} == names


def test_clearing_takes_away_what_needs_results():
    analyzed_fan()
    controls().preview = True
    assert bpy.ops.vertpack.bake_error.poll()
    bpy.ops.vertpack.clear()
    assert (bpy.ops.vertpack.bake_error.poll(), controls().preview) == (False, False)


def test_baking_gives_each_vertex_its_error():
    fan = analyzed_fan()
    bpy.ops.vertpack.bake_error(measure="position_error_m")
    baked = [entry.value for entry in fan.data.attributes["vertpack_position_error_m"].data]
    assert baked == pytest.approx([0, 0, 0, 0.25 * STEP, 0.4 * STEP], abs=2e-7)
    assert [notice.code for notice in report().warnings if "vertpack_" in notice.message] == []


def test_baking_leaves_a_mesh_whose_vertices_a_modifier_replaces():
    rock = add_rock()
    rock.modifiers.new("Subdivide", "SUBSURF")
    bpy.ops.vertpack.analyze()
    bpy.ops.vertpack.bake_error(measure="position_error_m")
    assert "vertpack_position_error_m" not in rock.data.attributes


def test_selecting_over_budget_uses_the_latest_budget():
    fan = analyzed_fan()
    saved.save(bpy.context.scene, {"max_position_error_m": 0.3 * STEP, "keep_safe": False})
    bpy.ops.vertpack.select_over_budget()
    assert [vertex.index for vertex in bmesh.from_edit_mesh(fan.data).verts if vertex.select] == [4]


def test_advice_is_applied_to_its_objects_alone():
    steps = 300 * np.linspace(0, 1, 80) ** 1.1
    field, rock = add_sheet("Field", steps, steps), add_rock(location=(0, 0, 9))
    saved.save(bpy.context.scene, {"format": "vertex20", "keep_safe": False})
    bpy.ops.vertpack.analyze()
    [advice] = report().advice
    bpy.ops.vertpack.apply_advice(index=0)
    assert (report().totals.max_position_error_m, report().advice) == (pytest.approx(advice.after), ())
    assert (bool(saved.overridden(field)), bool(saved.overridden(rock))) == (True, False)
    with pytest.raises(RuntimeError, match="no setting to apply"):
        bpy.ops.vertpack.apply_advice(index=0)


def test_a_what_if_changes_the_picture_and_not_the_report():
    add_rock()
    before = report().totals.max_position_error_m
    controls().position_bits = 8
    assert report().totals.max_position_error_m == before
    assert live.results.shown.report.totals.max_position_error_m > 0.5 / 255  # half a step of its 1 m


def test_measuring_savings_finds_identical_meshes_and_changes_no_setting():
    add_rock("One"), add_rock("Two", location=(3, 0, 0))
    saved.save(bpy.context.scene, {"merge_identical": False})
    settings = saved.saved_settings(bpy.context.scene)
    bpy.ops.vertpack.analyze()
    bpy.ops.vertpack.measure_savings()
    switches = {switch.name: switch.saved_alone_bytes for switch in report().memory.savings.switches}
    assert switches["merge"] >= report().objects[0].packed_bytes
    assert saved.saved_settings(bpy.context.scene) == settings


@pytest.mark.once
def test_fit_compares_the_formats_and_what_it_showed_is_what_the_saved_file_gives(tmp_path):
    rock = add_rock()
    bpy.ops.vertpack.fit()
    fits = live.results.fits
    assert list(fits) == list(FORMATS)
    bpy.ops.vertpack.choose_target(target="dense")
    assert (report().totals.of_meshes, live.results.fits) == (fits["dense"].totals, fits)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), copy=True)
    built = json.loads(vertpack("export", tmp_path / "a.blend", "-o", tmp_path / "a.vpack", "--json").stdout)
    assert built["totals"]["packed_bytes"] == fits["dense"].totals.packed_bytes
    rock.scale.x = 2
    report()
    assert (live.results.fits, live.results.earlier_fits) == (None, fits)


def test_a_fit_counts_its_progress_once_through_all_the_formats():
    add_rock("One"), add_rock("Two", size=2, location=(9, 0, 0))
    steps = list(live.fit(bpy.context.scene))
    steps = steps[next(index for index, step in enumerate(steps) if step.task.startswith("Fitting")) :]
    shares = [step.done / step.total for step in steps]
    assert shares == sorted(shares)
    assert {step.task for step in steps} >= {f"Fitting {own.label}" for own in FORMATS.values()}


def test_each_row_of_a_fit_is_what_choosing_it_gives():
    saved.override([add_rock()], {"format": "cluster"})
    saved.save(bpy.context.scene, {"layout": "position=float32"})
    bpy.ops.vertpack.fit()
    fits = live.results.fits
    for name in FORMATS:
        bpy.ops.vertpack.choose_target(target=name, with_fixes=False)
        assert (report().totals.of_meshes, live.results.fits) == (fits[name].totals, fits)


def test_the_sidebar_names_the_objects_that_are_in_another_format():
    add_rock("Plain")
    saved.override([add_rock("Ground", size=2, location=(9, 0, 0))], {"format": "cluster"})
    assert list(other_formats(live.current(bpy.context.scene))) == ["The Cluster format is used for Ground."]
    bpy.ops.vertpack.choose_target(target="dense")
    assert list(other_formats(live.current(bpy.context.scene))) == []


@pytest.mark.parametrize("target", ["unity", "gltf"])
def test_a_fit_for_an_engine_offers_no_format_that_it_cannot_load(target):
    add_rock()
    bpy.ops.vertpack.choose_target(target=target)
    bpy.ops.vertpack.fit()
    assert (live.results.fits, live.results.analysis.settings.fits) == (None, True)


def test_fix_all_cures_every_object_and_the_sidebar_names_the_engines_switch():
    fine = add_rock("Fine")
    for place, name in enumerate(("Wall", "Floor"), 1):
        rock = add_rock(name, size=4 * place, location=(19 * place, 0, 0))
        add_material(rock, name, image_size=(256, 256))
        uvs = rock.data.uv_layers[0].uv
        for corner in uvs:
            corner.vector *= 40.3
    for corner in fine.data.uv_layers[0].uv:
        corner.vector = (0.5, 0.5)
    bpy.ops.vertpack.choose_target(target="unreal")
    bpy.ops.vertpack.analyze()
    assert (report().verdict, list(engine_switches(live.results.analysis))) == ("visible", [])
    bpy.ops.vertpack.apply_all_advice()
    assert (report().verdict, saved.overridden(fine)) == ("safe", [])
    assert list(engine_switches(live.results.analysis)) == [
        "Use Full Precision UVs, in the mesh's Build Settings in Unreal, is needed for Floor, Wall."
    ]


@pytest.mark.parametrize("button", ["apply_advice", "apply_all_advice"])
def test_one_press_cures_an_object_that_needs_two_fixes(button):
    rock = add_rock(size=40)
    add_material(rock, image_size=(256, 256))
    for corner in rock.data.uv_layers[0].uv:
        corner.vector *= 40.3
    saved.save(bpy.context.scene, {"layout": "unreal", "max_normal_error_deg": 0.05})
    bpy.ops.vertpack.analyze()
    assert {"normal_error_deg", "uv_error_texels"} <= {problem.check for problem in report().problems}
    getattr(bpy.ops.vertpack, button)()
    assert report().verdict == "safe"
    assert set(rock.vertpack.layout.split(", ")) == {"unreal", "full-precision-uvs", "high-precision-tangents"}


def test_an_upload_limit_is_not_answered_with_the_advice_on_another_problem():
    add_rock(size=400)
    bpy.ops.vertpack.choose_target(target="secondlife")
    found = report()
    assert ("takes 64 m" in found.problems[0].message, bool(found.advice)) == (True, True)
    assert advice_on_worst(found) is None


def test_show_and_fix_act_on_the_worst_problem():
    add_rock("Small", location=(500, 0, 0))
    add_rock("Vast", size=400)
    saved.save(bpy.context.scene, {"format": "vertex20", "keep_safe": False})
    bpy.ops.vertpack.analyze()
    bpy.ops.vertpack.show_problem()
    assert (live.results.picked.object, controls().mode) == ("Vast", "close-up")
    bpy.ops.vertpack.apply_advice(index=0)
    assert report().verdict == "safe"
    bpy.ops.vertpack.choose_target(target="gltf")  # the fix was another format, which a .glb cannot keep
    assert {figures.format for figures in report().objects} == {"gltf"}


def grow_further():
    for curve in curves_of(bpy.data.actions["BallAction"]):
        curve.keyframe_points[1].co.y = 900
        curve.update()
    bpy.data.actions["BallAction"].update_tag()


def curves_of(action):
    return action.layers[0].strips[0].channelbags[0].fcurves if bpy.app.version >= (4, 4) else action.fcurves


EDITS = {
    "action": grow_further,
    "new clip": lambda: key(bpy.data.objects["Rock"], "scale", {9: (900, 900, 900), 1: (1, 1, 1)}),
    "clip taken away": lambda: bpy.data.objects["Ball"].animation_data_clear(),
    "modifier": lambda: setattr(bpy.data.objects["Rig Body"].modifiers[0], "use_deform_preserve_volume", True),
    "parent": lambda: setattr(bpy.data.objects["Ball"], "parent", None),
}


@pytest.mark.parametrize("edit", EDITS)
def test_after_an_edit_to_the_motion_the_live_report_is_a_fresh_one(edit):
    scene = bpy.context.scene
    limb()
    add_rock(location=(9, 0, 0))
    ball = add_rock("Ball", location=(20, 0, 0), parent=add("Holder", location=(0, 5, 0)))
    key(ball, "scale", {9: (360, 360, 360), 1: (1, 1, 1)})
    saved.save(scene, {"format": "gltf", "keep_safe": False})
    bpy.ops.vertpack.analyze()
    before = report()
    EDITS[edit]()
    bpy.context.evaluated_depsgraph_get()  # which tells the preview what has changed
    after = report()
    assert after.problems == api.analyze(settings=saved.saved_settings(scene)).problems
    assert after.problems != before.problems or edit == "parent"  # which must not make a problem


def test_the_clips_are_not_played_again_for_a_move_a_pose_or_another_frame(frames_played):
    rig, _ = limb()
    bpy.ops.vertpack.analyze()
    rig.location.x = 3
    bpy.context.evaluated_depsgraph_get()
    rig.pose.bones["lower"].location.x = 1
    bpy.context.evaluated_depsgraph_get()
    bpy.context.scene.frame_set(4)
    frames_played.clear()
    report()
    assert 9 not in frames_played


def test_an_analysis_that_is_interrupted_shows_its_early_result_again():
    limb()
    scene = bpy.context.scene
    results = live.begin(scene)
    results.wants_analysis = True
    for _ in range(2):
        results.analysis, job = None, live.update(scene, results)
        while not results.analysis:
            next(job)
        job.close()
        assert "clips-not-played" in [notice.code for notice in results.analysis.report.warnings]


def test_the_previews_own_work_is_not_taken_for_an_edit():
    limb()
    scene = bpy.context.scene
    results = live.begin(scene)
    results.wants_analysis = True
    for _ in live.update(scene, results):
        bpy.context.evaluated_depsgraph_get()  # as the window does between two steps
    analysis = results.analysis
    bpy.context.evaluated_depsgraph_get()
    assert live.current(scene) is analysis


def test_undoing_an_edit_to_an_action_brings_back_its_report():
    key(add_rock("Ball"), "scale", {9: (360, 360, 360), 1: (1, 1, 1)})
    saved.save(bpy.context.scene, {"keep_safe": False})
    bpy.ops.ed.undo_push()
    bpy.ops.vertpack.analyze()
    before = report().problems
    grow_further()
    bpy.ops.ed.undo_push()
    bpy.ops.vertpack.analyze()
    assert report().problems != before
    bpy.ops.ed.undo()
    assert report().problems == before


def test_the_size_of_the_file_follows_edits_that_change_no_mesh(tmp_path):
    shader = add_material(add_cube()).node_tree.nodes["Principled BSDF"]
    bpy.context.scene.vertpack.format = "gltf"
    sizes = [report().totals.file_bytes]
    shader.inputs["Metallic"].default_value = 0.123456
    sizes.append(report().totals.file_bytes)
    add("Marker")
    bpy.ops.vertpack.export_glb(filepath=str(path := tmp_path / "a.glb"))
    assert sizes[0] < sizes[1] < report().totals.file_bytes == path.stat().st_size
