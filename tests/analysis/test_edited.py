"""An analysis after an edit, held against a fresh one."""

import bpy
import pytest
from builders import add_mesh, add_rock

from vertpack.analysis.settings import Settings
from vertpack.jobs.session import Session
from vertpack.model.job import run


def add_slope(name, lift, x):
    """Off its lattice in the middle, so that two of them crack or fight where they meet."""
    corners = [(0, 0, 0), (30.3, 0, 9.1), (30.3, 3.7, 9.1), (0, 3.7, 0), (100, 0, 70 + 1e3 * lift), (100, 3.7, 70)]
    slope = add_mesh(name, corners, [(0, 1, 2, 3), (1, 4, 5, 2)])
    slope.location = (x, 0, lift)
    return slope


@pytest.mark.parametrize("keep_safe", [False, True])
@pytest.mark.parametrize("format", ["vertex20", "dense"])
def test_every_edit_gives_the_report_of_a_fresh_analysis(format, keep_safe):
    scene, session, settings = bpy.context.scene, Session(), Settings().updated(format=format, keep_safe=keep_safe)
    rock, far = add_rock("Rock"), add_rock("Far")
    rock.location.y, far.location.y = 50, 90
    twin = rock.copy()
    twin.name, twin.location.y = "Twin", 60
    scene.collection.objects.link(twin)
    add_slope("Road", 0, 0)
    decal = add_slope("Decal", 1e-4, 500)
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)

    def reshape():
        rock.data.vertices[0].co.z += 0.3
        rock.data.update()
        session.forget({rock.session_uid, twin.session_uid})

    def analyzed():
        analysis = run(session.analyze(scene, settings))
        assert analysis.report == run(Session().analyze(scene, settings)).report
        return analysis

    def measured(analysis, name):
        return next(part for part in analysis.parts if part.packed.part.object == name)

    first = analyzed()
    decal.location.x = 0
    together = analyzed()
    assert measured(together, "Far") is measured(first, "Far")
    assert measured(together, "Road") is not measured(first, "Road")
    if format == "vertex20" and not keep_safe:
        assert together.report.totals.fighting_triangles > first.report.totals.fighting_triangles == 0
    for edit in (
        reshape,
        lambda: setattr(twin, "scale", (3, 1, 1)),
        lambda: setattr(rock, "name", "Zebra"),  # so that its twin has the bytes counted
        lambda: bpy.data.objects.remove(twin),
        lambda: bpy.data.objects.remove(decal),
        lambda: setattr(scene, "camera", camera),
        lambda: setattr(camera, "location", (0, 49, 3)),
    ):
        edit()
        analyzed()
