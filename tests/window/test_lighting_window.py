from blender_window import wait_for

LEGEND = "drawing._viewport.in_view(bpy.context).legend"
IS_REFINED = "drawing._viewport and [frame.is_full for frame in drawing._viewport._refiner._frames.values()] == [True]"


def refined(window, code):
    window.run(code)
    window.settle()
    wait_for(lambda: window.run(IS_REFINED), "the full resolution")
    return window.screen()


def differing_percent(window):
    return float(window.run(f"{LEGEND}.notes[-1]").partition("%")[0])


def test_the_lighting_modes_while_scrubbing_and_orbiting(window):
    window.run("controls().use_probe_position, controls().probe_position = True, (3, 0, 0)")
    for mode in ("shadow", "probe", "ray-reflection", "ray-shadow"):
        screen = refined(window, f"controls().mode, controls().preview, controls().chart = {mode!r}, True, 'NONE'")
        ball, sky = (screen[round(y), round(x)] for x, y in window.run("pixel((-2.8, -1, 0.3)), pixel((-4, 0, 3))"))
        assert ball[0] > 1.5 * max(ball[1:]), mode
        assert sky[2] > sky[0] + 20, mode

    window.run("s = bpy.context.scene.vertpack; s.policy, s.budget, s.max_staleness = 'budget', 0, 99")
    refined(window, "bpy.ops.vertpack.simulate(); remember()")
    assert differing_percent(window) == 0
    before = refined(window, "bpy.context.scene.frame_set(8)")  # the box has risen out of its snapshot
    assert differing_percent(window) > 0.1
    after = refined(window, "bpy.ops.view3d.view_orbit(angle=0.3, type='ORBITUP')")
    assert (before != after).any(axis=2).mean() > 0.2
    assert window.run(f"repacked(), {LEGEND}.caution") == [[[], 0], None]

    window.run("objects()['Armature'].location.x += 1")
    window.settle()
    assert "press Simulate again" in window.run(f"{LEGEND}.caution")
