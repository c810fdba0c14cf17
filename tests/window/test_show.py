"""Show, in a real window: a seam between two long floors."""

import numpy as np

SEAM = """
    bpy.data.batch_remove(list(objects()))
    far = 60_000.4 * 200 / 65535  # so that each half rounds away from the seam
    for way in (-1, 1):
        spans = sorted([0, way * far]), sorted([way * (far - 200), way * (far - 199)])
        corners = (0, 0), (1, 0), (1, 1), (0, 1)
        points = [(span[x], front + y, 0) for span, front in zip(spans, (0, 3 + way)) for x, y in corners]
        mesh = bpy.data.meshes.new("Floor")
        mesh.from_pydata(points, [], [range(4), range(4, 8)])
        bpy.context.scene.collection.objects.link(bpy.data.objects.new("Floor", mesh))
    bpy.context.scene.vertpack.format, bpy.context.scene.vertpack.keep_safe = "vertex20", False
    bpy.ops.vertpack.analyze()
"""


def light_in_the_packed_side_only(window):
    """The share of the pixels around the middle of each pane."""
    screen, (_, bottom, _, height) = window.screen(), window.box("WINDOW")
    toolbar, sidebar = window.box("TOOLS"), window.box("UI")
    start, width, y = toolbar[0] + toolbar[2], sidebar[0] - toolbar[0] - toolbar[2], bottom + height // 2
    source, packed = (
        screen[y - 150 : y + 150, x - 150 : x + 150].min(axis=2) for x in (start + width // 4, start + 3 * width // 4)
    )
    dark_nearby = np.all([np.roll(source, step, axis=(0, 1)) < 100 for step in ((2, 2), (2, -2), (-2, 2), (-2, -2))], 0)
    return (dark_nearby & (packed > 200)).mean()


def test_show_gives_the_pair_and_keeps_it_through_a_fix(window):
    window.run(SEAM)
    window.settle()
    assert window.run("live.results.analysis.report.problems[0].check") == "crack_m"
    window.run("bpy.ops.vertpack.show_problem('INVOKE_DEFAULT')")  # in steps, as from its button
    assert light_in_the_packed_side_only(window) > 0.005
    window.run("view.view_perspective = 'ORTHO'")
    assert light_in_the_packed_side_only(window) > 0.005
    window.run("view.view_perspective = 'PERSP'; bpy.context.scene.vertpack.keep_safe = True")
    assert light_in_the_packed_side_only(window) == 0
    assert window.run("controls().mode, bool(drawing._viewport._picture.pair)") == ["close-up", True]
