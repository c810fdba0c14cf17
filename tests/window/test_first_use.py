"""What a new user meets: the question of the target, and a preview that stays as they left it."""

import numpy as np

NEW_SCENE = 'live.clear(); bpy.context.scene.property_unset("vertpack")'
TARGET = "module('targets.table').target_of(module('scene.settings.saved').saved_settings(bpy.context.scene).pack).name"
# From the left and the top of the sidebar.
FIRST_ANSWER, ANALYZE = (75, 120), (120, 100)


def click(window, place):
    window.settle()
    x, y, _, height = window.box("UI")
    window.click(x + place[0], y + height - place[1])
    window.settle()


def test_the_first_answer_is_offered_for_the_next_scene_but_not_to_a_script_or_a_stored_file(window):
    window.run(NEW_SCENE)
    click(window, FIRST_ANSWER)
    assert window.run(f"{TARGET}, bpy.context.preferences.is_dirty") == ["gltf", True]

    window.run(NEW_SCENE)
    window.settle()
    window.run("bpy.ops.vertpack.analyze()")
    assert window.run(TARGET) == "auto"

    window.run(f"{NEW_SCENE}; bpy.context.scene.vertpack.closest_view_m = 2")
    assert not window.run("module('ui.widgets').awaits_target(bpy.context)")

    window.run(NEW_SCENE)
    click(window, ANALYZE)
    assert window.run(f"{TARGET}, live.results.analysis.report.totals.file_kind") == ["gltf", ".glb"]


def test_a_fit_leaves_the_preview_as_it_is(window):
    for preview in (True, False):
        window.run(f"controls().mode = 'uv-error'; controls().preview = {preview}")
        window.run("bpy.ops.vertpack.fit('INVOKE_DEFAULT')")
        window.settle()
        assert window.run("controls().mode, controls().preview") == ["uv-error", preview]


def test_a_selected_object_has_an_outline(window):
    def orange_around_the_ball():
        x, y = map(round, window.run("pixel((-2.5, 0, 0))"))
        red, green, blue = np.moveaxis(window.screen()[y - 130 : y + 130, x - 130 : x + 130], 2, 0)
        return int(((red > 200) & (green > blue + 50)).sum())

    window.run("controls().mode = 'shaded'; controls().exaggeration = 2")  # which leaves nothing of Blender's drawing
    window.run("module('scene.write.editing').select_only([])")
    assert orange_around_the_ball() == 0
    window.run("objects()['Sphere'].select_set(True)")
    radius = np.ptp(window.run("pixel((-2.5, 0, 0))[0], pixel((-1.5, 0, 0))[0]"))
    assert 1 < orange_around_the_ball() / (2 * np.pi * radius) < 2
    window.run("controls().exaggeration = 1")


def test_a_crowds_mode_ends_with_its_scene(window):
    window.run("first = bpy.context.scene; bpy.ops.vertpack.build_crowd(count=1)")
    window.settle()
    window.run("controls().mode = 'stale-ghost'")
    window.settle()
    assert window.run("controls().mode") == "stale-ghost"
    window.run("view.view_perspective, view.view_location, view.view_distance = 'PERSP', (40, 40, 0), 1")
    window.run("party = bpy.context.scene; bpy.context.window.scene = first")
    window.settle()
    assert window.run("controls().mode, controls().preview, view.view_perspective") == ["shaded", False, "PERSP"]
    x, y, width, height = window.box("WINDOW")
    ball_x, ball_y = window.run("pixel((-2.5, 0, 0))")
    assert (x < ball_x < x + width, y < ball_y < y + height) == (True, True)
    window.run("bpy.data.batch_remove([*party.objects, party])")
