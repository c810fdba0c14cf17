"""An artist's session, in a real window. The tests run in order and share it."""

import numpy as np
import pytest
from blender_window import wait_for

BALL, BOX = (-2.8, -1, 0.3), (0.8, -1, 0.3)
ANALYZE_BELOW_TOP = 170  # pixels from the top of the sidebar to the button


def color(window, point):
    screen = window.screen()
    x, y = window.run(f"pixel({point})")
    return screen[round(y), round(x)]


def is_red(pixel):
    return pixel[0] > 2 * max(pixel[1:])


def is_grey(pixel):
    return np.ptp(pixel) < 20


def change(window, code):
    window.run(code)
    window.settle()


def test_clicking_analyze(window):
    x, y, width, height = window.box("UI")
    window.click(x + width / 2, y + height - ANALYZE_BELOW_TOP)
    window.settle()
    assert window.run("live.results.analysis.report.totals.triangles") == 960 + 12


def test_the_preview_switch_and_modes(window):
    assert is_grey(color(window, BALL))
    change(window, "controls().preview = True")
    assert is_red(color(window, BALL))
    change(window, "controls().mode = 'position-error'")
    assert not is_red(color(window, BALL))
    assert color(window, BOX)[1] < 20 < color(window, BOX)[2]  # a cube is exact: the ramp's dark violet
    for mode in window.run("[item.identifier for item in controls().bl_rna.properties['mode'].enum_items]"):
        change(window, f"controls().mode = {mode!r}")
        assert window.run("controls().preview, live.message") == [True, None], mode


def test_analyze_leaves_a_crowds_mode_even_if_all_is_safe(window):
    change(window, "controls().mode = 'stale-ghost'; bpy.ops.vertpack.analyze('INVOKE_DEFAULT')")
    assert window.run("live.results.analysis.report.verdict, controls().mode") == ["safe", "damage"]
    change(window, "controls().mode = 'shaded'")


def test_dragging_the_split_line(window):
    change(window, "controls().mode = 'split'")
    x, y, width, height = window.box("WINDOW")
    for step in (2, 0):
        window.move(x + width / 2 + step, y + height / 2)
    window.xdotool("mousedown", 1)
    window.move(x + width / 4, y + height / 2)
    window.xdotool("mouseup", 1)
    row = window.screen()[y + height // 2 + 200]  # clear of the pointer, which the screen shows too
    assert row[x + round(width / 4) - 1 : x + round(width / 4) + 2].max(axis=0).min() > 220
    assert window.run("controls().split") == pytest.approx(25, abs=0.5)
    change(window, "controls().mode = 'shaded'")


def test_picking(window):
    window.run("bpy.ops.vertpack.pick('INVOKE_DEFAULT')")
    window.click(*window.run("pixel((1.4, -1, 0.9))"))
    window.settle()
    name, vertex = window.run("live.results.picked.object, live.results.picked.blender_vertex")
    assert (name, window.run(f"objects()['Cube'].data.vertices[{vertex}].co[:]")) == ("Cube", [1, -1, 1])


def test_moving_posing_playing_and_orbiting_repack_and_upload_nothing(window):
    window.run("remember()")
    change(window, "objects()['Sphere'].location.z = 2.5")
    assert is_red(color(window, (-2.8, -1, 2.8)))
    assert not is_red(color(window, BALL))
    change(window, "objects()['Sphere'].location.z = 0; controls().isolate = True")
    background = color(window, (0.8, -1, 3))
    change(window, "bpy.context.scene.frame_set(21)")
    assert (color(window, (0.8, -1, 3)) > background + 40).all()
    change(
        window,
        "objects()['Armature'].pose.bones[0].location.y = 0; bpy.ops.view3d.view_orbit(angle=0.01, type='ORBITLEFT')",
    )
    assert (color(window, (0.8, -1, 3)) == background).all()
    window.run("bpy.ops.screen.animation_play()")
    wait_for(lambda: 1 < window.run("bpy.context.scene.frame_current") < 21, "playback")
    change(window, "bpy.ops.screen.animation_cancel(); bpy.context.scene.frame_set(1)")
    assert window.run("repacked()") == [[], 0]


def test_clips_that_take_many_steps_to_play_are_played_to_the_end(window):
    window.run("watching = module('preview.watching'); step, watching._STEP_S = watching._STEP_S, 1e-4")
    window.run("saved = [objects()['Armature'].animation_data.action.copy() for _ in range(3)]")
    change(window, "live.results.forget_clips(); watching.on_setting(None, None)")
    assert window.run("{own.name for own in saved} < {clip.name for clip in live.results.analysis.asset.clips}")
    change(window, "watching._STEP_S = step; bpy.data.batch_remove(saved)")


def test_a_skinned_mesh_is_edited_in_bind_pose(window):
    change(window, "bpy.context.scene.frame_set(21); module('scene.write.editing').select_only([objects()['Cube']])")
    posed = color(window, (0.8, -1, 3))
    change(window, "bpy.ops.object.mode_set(mode='EDIT')")
    assert (color(window, (0.8, -1, 3)) < posed - 20).all()
    change(window, "objects()['Cube'].modifiers[0].show_in_editmode = True")
    assert window.run("any(item.part.palette is not None for item in drawing._viewport._picture.items)")
    change(window, "bpy.ops.object.mode_set(mode='OBJECT'); bpy.context.scene.frame_set(1)")


def test_editing_repacks_that_mesh_alone_and_undo_brings_it_back(window):
    beside = (-4, 0, 0)
    window.run("remember(); module('scene.write.editing').select_only([objects()['Sphere']])")
    window.run("bpy.ops.ed.undo_push(message='Before')")
    window.move(*window.run("pixel((-2, 0, -3))"))  # over the view for the key; the screen shows the pointer too
    change(window, "bpy.ops.object.mode_set(mode='EDIT'); bpy.ops.transform.resize(value=(1.8, 1, 1))")
    assert window.run("repacked()") == [["Sphere"], 1]
    change(window, "bpy.ops.object.mode_set(mode='OBJECT'); bpy.ops.ed.undo_push(message='After'); remember()")
    assert is_red(color(window, beside))
    window.xdotool("key", "ctrl+z")
    window.settle()
    assert not is_red(color(window, beside))
    assert is_red(color(window, BALL))
    assert window.run("repacked()[0]") == ["Sphere"]


def test_budgets_go_to_worst_and_select(window):
    change(window, "bpy.context.scene.vertpack.keep_safe = False")
    change(window, "s = bpy.context.scene.vertpack; s.use_max_position_error_m, s.max_position_error_m = True, 0.02")
    assert window.run("[excess.object for excess in live.results.analysis.report.over_budget]") == ["Sphere"]
    view = window.run("view.view_rotation[:], view.view_location[:], view.view_distance")
    change(window, "bpy.ops.vertpack.go_to_worst(measure='position_error_m')")
    worst = window.run("live.results.analysis.report.totals.errors['position_error_m'].worst.position_m")
    toolbar, sidebar, whole = map(window.box, ("TOOLS", "UI", "WINDOW"))
    x, y = window.run(f"pixel({worst})")
    assert x == pytest.approx((toolbar[0] + toolbar[2] + sidebar[0]) / 2, abs=5)
    assert y == pytest.approx(whole[1] + whole[3] / 2, abs=0.1 * whole[3])
    change(window, "bpy.ops.vertpack.select_over_budget()")
    mode, selected = window.run("bpy.context.mode, objects()['Sphere'].data.total_vert_sel")
    assert (mode, 0 < selected < 200) == ("EDIT_MESH", True)
    change(
        window,
        f"bpy.ops.object.mode_set(mode='OBJECT'); view.view_rotation, view.view_location, view.view_distance = {view}",
    )


def test_simulating_rescheduling_and_the_chart(window):
    change(window, "bpy.ops.vertpack.simulate('INVOKE_DEFAULT'); controls().mode = 'staleness'")
    window.run("motion = live.results.simulation.motion")
    assert window.run("live.results.simulation.totals.cost_ratio > 0.8, live.results.outdated") == [True, False]
    change(window, "s = bpy.context.scene.vertpack; s.near_m, s.far_m, s.large_share = 0, 0, 900")
    state = "r = live.results; r.simulation.totals.cost_ratio < 0.3, r.simulation.motion is motion, r.outdated"
    assert window.run(state) == [True, True, False]
    window.click(500, window.box("WINDOW")[1] + 100)
    assert 5 < window.run("bpy.context.scene.frame_float") < 16
    window.settle()
    assert window.run(state) == [True, True, False]
    change(window, "objects()['Armature'].pose.bones[0].keyframe_insert('scale', frame=9)")
    assert window.run("live.results.outdated") is True
    change(window, "controls().mode, controls().chart = 'shaded', 'NONE'; bpy.context.scene.frame_set(1)")


STALL_SIMULATION = """
    import contextlib
    jobs = module('jobs.simulation')
    simulate_job = jobs.simulate_job

    def stalled(*arguments):
        with contextlib.closing(simulate_job(*arguments)) as job:
            begun = next(progress for progress in job if progress.done)
            while True:
                yield begun

    jobs.simulate_job = stalled
"""


def test_esc_stops_long_work(window):
    window.run(STALL_SIMULATION)
    window.run("bpy.context.scene.frame_end = 40; bpy.ops.vertpack.simulate('INVOKE_DEFAULT')")
    wait_for(lambda: window.run("bool(live.progress and live.progress.done)"), "progress")
    window.xdotool("key", "Escape")
    change(window, "jobs.simulate_job = simulate_job; bpy.context.scene.frame_end = 21")
    assert window.run("live.results.simulation.motion is motion, len(bpy.data.scenes), len(objects())") == [True, 1, 3]


def test_renaming_and_deleting(window):
    change(window, "objects()['Cube'].name = 'Crate'")
    assert window.run("sorted(row.name for row in controls().rows)") == ["Crate", "Sphere"]
    change(window, "before = None; bpy.data.objects.remove(objects()['Crate'])")
    assert (color(window, BOX) == color(window, (3, 0, 3))).all()
    assert window.run("[row.name for row in controls().rows], len(on_gpu())") == [["Sphere"], 1]


def test_a_second_viewport_draws_from_the_same_buffers(window):
    change(window, "remember(); bpy.ops.screen.area_split(direction='HORIZONTAL', factor=0.4)")
    red = np.apply_along_axis(is_red, 2, window.screen()[::10, 100:800:10]).any(axis=1)
    assert np.count_nonzero(np.diff(red.astype(int)) == 1) == 2
    assert window.run("repacked()") == [[], 0]


def test_a_fault_in_drawing_turns_the_preview_off_with_one_message(window):
    seen = len(window.log)
    change(window, "drawing._viewport.renderer = None")
    wait_for(lambda: not window.run("controls().preview"), "the preview to turn off")
    window.settle()
    assert window.log[seen:].count("Traceback") == 1
    assert "turned off" in window.run("live.message")
    (window.folder / "log").write_text("")
    change(window, "controls().preview = True")
    assert is_red(color(window, BALL))


def test_saving_keeps_settings_but_not_the_preview_and_loading_clears_it(window):
    path = str(window.folder / "saved.blend")
    window.run(f"bpy.ops.wm.save_as_mainfile(filepath={path!r})")
    window.run(f"bpy.app.timers.register(lambda: bpy.ops.wm.open_mainfile(filepath={path!r}) and None)")
    wait_for(lambda: window.run("live.results is None"), "the file to load")
    assert is_grey(color(window, BALL))
    state = "controls().preview, drawing._viewport, bpy.context.scene.vertpack.use_max_position_error_m"
    assert window.run(state) == [False, None, True]


def test_disabling_leaves_nothing_behind_and_enabling_works_again(window):
    handlers = "sum('vertpack' in h.__module__ for e in bpy.app.handlers if isinstance(e, list) for h in e)"
    change(window, "controls().preview = True")
    assert is_red(color(window, BALL))
    window.run("before = None; bpy.ops.preferences.addon_disable(module='bl_ext.user_default.vertpack')")
    assert is_grey(color(window, BALL))
    buffers = "import gc, gpu; gc.collect(); sum(type(o).__name__ == 'Resident' for o in gc.get_objects())"
    assert (window.run(handlers), window.run(buffers), window.run("len(module('gpu_draw.programs')._compiled)")) == (
        0,
        0,
        0,
    )
    window.run("bpy.ops.preferences.addon_enable(module='bl_ext.user_default.vertpack')")
    change(window, "controls().preview = True")
    assert is_red(color(window, BALL))
