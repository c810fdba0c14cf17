"""Accepting in the sidebar."""

import bpy
from builders import add_rock

from vertpack import api
from vertpack.preview.live import live
from vertpack.scene.settings import saved


def report():
    return live.current(bpy.context.scene).report


def press(operator, problem):
    operator(object=problem.object, entry=problem.accept)


def test_it_is_saved_comes_back_from_a_settings_file_and_can_be_taken_back(tmp_path):
    road, scene, path = add_rock("Road", size=400), bpy.context.scene, str(tmp_path / "vertpack.toml")
    saved.save(scene, {"format": "vertex20", "keep_safe": False, "max_normal_error_deg": 0.0})
    problems = report().problems
    assert len(problems) > 1
    for problem in problems:
        press(bpy.ops.vertpack.accept, problem)
    assert (report().verdict, len(report().accepted)) == ("safe", len(problems))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), copy=True)
    before = saved.saved_settings(scene)
    bpy.ops.vertpack.export_settings(filepath=path)
    road.property_unset("vertpack")
    bpy.ops.vertpack.import_settings(filepath=path)
    assert saved.saved_settings(scene) == before
    press(bpy.ops.vertpack.stop_accepting, report().accepted[0])
    assert report().problems == problems[:1]
    for problem in report().accepted:
        press(bpy.ops.vertpack.stop_accepting, problem)
    assert (report().problems, saved.overridden(road)) == (problems, [])
    assert api.saved_settings(api.open_file(tmp_path / "a.blend")) == before


def test_accepting_again_replaces_the_size():
    field = add_rock("Field", size=400)
    saved.save(bpy.context.scene, {"format": "vertex20", "keep_safe": False})
    press(bpy.ops.vertpack.accept, report().problems[0])
    field.scale = (3, 3, 3)
    [worse] = report().problems
    press(bpy.ops.vertpack.accept, worse)
    assert (report().verdict, field.vertpack.accept) == ("safe", worse.accept)


def test_a_loaded_file_keeps_what_each_rule_accepts_and_the_scenes_can_be_taken_back(tmp_path):
    field = add_rock("Field", size=400)
    text = 'format = "vertex20"\nkeep-safe = false\naccept = "position"\n'
    (tmp_path / "a.toml").write_text(f'{text}[objects."*"]\naccept = "crack"\n[objects.Field]\naccept = "uv=3"\n')
    bpy.ops.vertpack.import_settings(filepath=str(tmp_path / "a.toml"))
    assert (report().verdict, field.vertpack.accept) == ("safe", "crack, uv=3")
    press(bpy.ops.vertpack.stop_accepting, report().accepted[0])
    assert (report().verdict, field.vertpack.accept) == ("visible", "crack, uv=3")
