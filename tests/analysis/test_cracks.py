"""Gaps at contacts without a shared vertex, and in poses. Expected widths are worked out from the grid's step."""

import bpy
import numpy as np
import pytest
from builders import add_armature, add_cube, add_mesh, deformed, figures
from damages import add_quads, flat_quad, found, uncured, uncured_report

from vertpack import api
from vertpack.analysis.checks import cracks
from vertpack.analysis.checks.cracks import CRACK

STEP = 100 / 65535  # of a .glb's grid on the floor
DROP = 0.22 - 144 * STEP  # 0.27 mm


def widest(**options):
    return uncured_report(**{"format": "gltf"} | options).totals.max_crack_m


def add_floor(top=0.22, **properties):
    """The upper side of a slab of 100 m."""
    return add_quads("Floor", flat_quad(-50, 50, -50, 50, top), flat_quad(-50, 50, -50, 50, 0)[::-1], **properties)


def add_wall(bottom=0.22, rise=2, y=1.0, **properties):
    """With two corners on a grid's origin, so that its foot is stored exactly."""
    return add_quads("Wall", [(0, 0, 0), (2, 0, 0), (2, 0, rise), (0, 0, rise)], location=(3, y, bottom), **properties)


def test_a_wall_on_the_middle_of_a_floor_has_a_gap_under_it_in_the_file(tmp_path):
    add_floor(), add_wall()
    result = api.export(tmp_path / "room.glb", settings=uncured())
    assert figures(result, "Wall").max_crack_m == pytest.approx(0.27e-3, rel=0.02)
    assert sorted(found(CRACK, format="gltf")["Wall"].marks_m.round(3).tolist()) == [[3, 1, 0.22], [5, 1, 0.22]]

    api.open_file(tmp_path / "room.glb")
    meshes = sorted((obj for obj in bpy.context.scene.objects if obj.type == "MESH"), key=lambda obj: obj.name)
    floor, wall = ([(obj.matrix_world @ vertex.co).z for vertex in obj.data.vertices] for obj in meshes)
    assert min(wall) - max(floor) == pytest.approx(result.totals.max_crack_m, rel=0.01)


def test_the_shared_grid_closes_it():
    add_floor()
    add_quads("Wall", [(3, 1, 0.22), (5, 1, 0.22), (5, 1, 2), (3, 1, 2)])
    assert widest() > 2e-4
    assert widest(grid="shared") == 0


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1), (1, 1, 0.5)])
def test_a_closed_box_rests_on_it_too(scale):
    add_floor()
    add_cube(location=(7, 2, 0.22 + scale[2])).scale = scale
    assert widest() == pytest.approx(DROP, rel=0.01)


def test_a_single_point_rests_on_it_too():
    add_floor()
    add_mesh(
        "Top", [(0, 0, 0), (1, 0, 1), (0, 1, 1), (-1, -1, 1)], [(0, 2, 1), (0, 3, 2), (0, 1, 3)], location=(7, 2, 0.22)
    )
    assert widest() == pytest.approx(DROP, rel=0.01)


def test_the_gap_is_in_the_world():
    add_floor(scale=(1, 1, 3)), add_wall(0.66)
    assert widest() == pytest.approx(3 * DROP, rel=0.01)


def test_a_wall_that_hangs_from_a_sheet_parts_from_it_when_that_rises():
    add_floor(144.7 * STEP), add_wall(144.7 * STEP, rise=-2)
    assert widest() == pytest.approx(0.3 * STEP, rel=0.01)


@pytest.mark.parametrize(
    "build",
    [
        pytest.param(lambda: (add_floor(144.7 * STEP), add_wall(144.7 * STEP)), id="the floor rises into the wall"),
        pytest.param(lambda: (add_floor(), add_wall(0.2205)), id="the wall hovered already"),
        pytest.param(
            lambda: (
                add_floor(144.7 * STEP),
                add_mesh("Spike", [(0, 0, 0), (1, 0, -1), (0, 0, -1)], [(0, 1, 2)], location=(7, 2, 144.7 * STEP)),
            ),
            id="a point touches it from inside",
        ),
        pytest.param(
            lambda: (add_floor(), add_quads("Fence", [(50, 0, 0.22), (52, 0, 0.22), (52, 0, 1), (50, 0, 1)])),
            id="a fence leads away from its edge",
        ),
        pytest.param(lambda: (add_floor(), add_wall(y=51)), id="the wall is beside the floor"),
        pytest.param(lambda: (add_floor(), add_quads("Rug", flat_quad(0, 1, 2, 3, 0.22))), id="a rug lies in it"),
        pytest.param(
            lambda: (add_floor(144.7 * STEP), add_cube(location=(7, 2, 144.7 * STEP - 1))), id="a box is flush"
        ),
        pytest.param(
            lambda: (add_floor(), add_armature(add_wall(), 1, np.ones((4, 1)))), id="only a bind pose touches"
        ),
        pytest.param(
            lambda: (
                add_floor(),
                add_quads("Post", *([(3, 1, z), (5, 1, z), (5, 1, 0.22), (3, 1, 0.22)] for z in (-1.78, 2.22))),
            ),
            id="a post goes through it",
        ),
    ],
)
def test_what_opens_no_gap(build):
    build()
    assert widest(max_crack_m=0) == 0


@pytest.mark.parametrize(("steps", "gap"), [(1000.3, 0.3), (1000.7, 0)])
def test_a_t_junction_opens_where_the_edge_draws_back_and_not_where_it_overlaps(steps, gap):
    edge = steps * STEP
    add_quads("Floor", flat_quad(0, edge, 0, 100, 0))
    add_quads("Step", flat_quad(0, 1, 0, 1, 0), location=(edge, 40, 0))
    assert widest() == pytest.approx(gap * STEP, rel=0.01)


def test_a_t_junction_inside_one_flat_mesh():
    """The long edge runs from corner to corner of the grid, and the vertex on it is rounded off it."""
    x = 1000.6 * STEP
    points = [(0, 0, 0), (100, 40, 0), (0, 40, 0), (100, 0, 0), (x, 0.4 * x, 0), (0, 100, 0)]
    add_mesh("Floor", points, [(0, 1, 2), (0, 3, 4), (4, 3, 1), (2, 1, 5)])
    rounded = np.rint(np.float32(points) / STEP) * STEP
    beside = (rounded[4, 0] * rounded[1, 1] - rounded[4, 1] * rounded[1, 0]) / np.linalg.norm(rounded[1])
    assert beside > 0.3 * STEP
    assert widest() == pytest.approx(beside, rel=0.01)


@pytest.mark.parametrize("stitched", [False, True])
def test_a_triangle_without_area_closes_a_t_junction(stitched):
    """A wall of four triangles hangs from the floor's long edge, and its vertices on that are rounded downward."""
    on_edge = [(x, 0, x / 100 * 7.6 * STEP) for x in (0, 31, 44, 57, 100)]
    points = [*on_edge, (50, 30, 0), (50, 0, -10 * STEP)]
    stitches = [(0, 1, 4), (1, 2, 4), (2, 3, 4)] * stitched
    add_mesh("Ledge", points, [(0, 4, 5), *((i + 1, i, 6) for i in range(4)), *stitches])
    assert (widest() == 0) == stitched


def test_every_instance_is_marked():
    add_floor()
    add_wall(0, y=0).parent = add_mesh("Row", [(0, y, 0.22) for y in range(4, 9)], [], instance_type="VERTS")
    bpy.data.objects["Wall"].location = (0, 0, 0)
    assert len(found(CRACK, format="gltf")["Row"].marks_m) == 10


def add_halves(share=0.3, other_share=0.3):
    """Two skinned meshes with a seam that is exact in bind pose."""
    left = add_quads("Left", flat_quad(-1, 0, 0, 1, 0))
    armature = add_armature(left, 2, np.tile([share, 1 - share], (4, 1)))
    right = add_quads("Right", flat_quad(0, 1, 0, 1, 0))
    right.modifiers.new("Armature", "ARMATURE").object = armature
    for bone, weight in enumerate((other_share, 1 - other_share)):
        right.vertex_groups.new(name=str(bone)).add(range(4), weight, "REPLACE")
    return left, right, armature


def coarse_on_the_right(**options):
    settings = uncured(weight_bytes=16, **options)
    return api.analyze(settings=settings.with_rules([api.Rule("Right", {"weight_bytes": 8})]))


def test_a_seam_that_opens_only_in_a_pose():
    *_, armature = add_halves(0.302, 0.302)
    bpy.context.view_layer.update()
    first, second = (np.array(bone.matrix @ bone.bone.matrix_local.inverted()) for bone in armature.pose.bones)
    apart = max(np.linalg.norm((first - second) @ (0, y, 0, 1)) for y in (0, 1))
    assert uncured_report().totals.max_crack_m == 0
    lost = abs(round(0.302 * 255) / 255 - round(0.302 * 65535) / 65535)
    assert coarse_on_the_right().totals.max_crack_m == pytest.approx(lost * apart, rel=0.02)


def test_weights_that_differ_in_the_source_are_not_the_packings_fault():
    left, right, _ = add_halves(0.302, 0.35)
    assert np.linalg.norm(deformed(left)[1] - deformed(right)[0]) > 0.01
    assert coarse_on_the_right().totals.max_crack_m == 0


def test_a_clip_that_is_not_playing_is_named(monkeypatch):
    *_, armature = add_halves(0.302, 0.302)
    bone = armature.pose.bones[0]
    for frame, reach in ((1, 0), (7, 30), (12, 0)):
        bone.location = (reach, 0, 0)
        bone.keyframe_insert("location", frame=frame)
    action = armature.animation_data.action
    action.name, action.use_fake_user, armature.animation_data.action = "Lunge", True, None
    assert 'in "Lunge", frame 7' in next(
        p.message for p in coarse_on_the_right(max_crack_m=0).problems if p.check == CRACK.key
    )

    monkeypatch.setattr(cracks, "MOST_POSED", 10)
    assert "cracks-partly-measured" in {notice.code for notice in coarse_on_the_right().warnings}
