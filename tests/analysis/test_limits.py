"""Planted damage is a problem where an eye could see it, and a note where it could not."""

import bmesh
import bpy
import numpy as np
import pytest
from builders import add_rock, report
from damages import uncured, uncured_report
from lod_scenes import hill, with_levels
from mathutils.bvhtree import BVHTree

from vertpack import api
from vertpack.analysis.checks import CHECKS
from vertpack.analysis.checks.position import POSITION
from vertpack.analysis.contacts.rays import blocked
from vertpack.benchmarks.eye import planted
from vertpack.jobs.session import Session
from vertpack.model.finish import CELLS, RoughnessMap
from vertpack.model.job import run
from vertpack.reports.report import report_text

PIXEL_M = 2 * np.tan(np.pi / 6) / 1080
NORMAL, TANGENT, UV = "normal_error_deg", "tangent_error_deg", "uv_error_texels"
CRACK, FIGHTING = "crack_m", "fighting_triangles"
UNREAL = {"layout": "unreal"}  # 8-bit normals and tangents, and half floats for UVs


def outcome(check, **options):
    """What becomes of an error that the check has measured."""
    result = uncured_report(**options)
    assert result.totals.errors[check].max > 0
    failed, noted = (any(own.check == check for own in found) for found in (result.problems, result.notes))
    return "problem" if failed else "note" if noted else None


def shader(material):
    return material.node_tree.nodes["Principled BSDF"]


@pytest.mark.parametrize(
    ("panel", "expected"),
    [
        ({"roughness": 0.02}, "problem"),
        ({"roughness": 0.25}, "problem"),
        ({"roughness": 0.25, "metallic": 0}, "note"),
        ({"roughness": 0.5}, "note"),
        ({"roughness": 0.8, "coat": 0.03, "metallic": 0}, "problem"),
        ({"roughness": 0.02, "radius_m": 0.05}, "note"),
    ],
    ids=str,
)
def test_normals_show_by_the_glossiest_layer_and_not_on_a_tight_curve(panel, expected):
    planted.panel(**panel)
    assert outcome(NORMAL, **UNREAL) == expected


def test_a_curved_mirror_is_safe_from_the_distance_that_the_verdict_names():
    planted.panel(0.02)
    distance_m = uncured_report(**UNREAL).safe_from_m
    verdicts = [uncured_report(**UNREAL, closest_view_m=share * distance_m).verdict for share in (0.85, 1)]
    assert verdicts == ["visible", "safe"]


def test_with_no_flags_a_mirror_gets_finer_normals_and_a_matte_panel_does_not():
    cured = {}
    for roughness in (0.02, 0.6):
        planted.panel(roughness)
        result = report(format="gltf")
        cured[roughness] = result.verdict, bool(result.kept_safe), result.totals.max_normal_error_deg < 0.05
    assert cured == {0.02: ("safe", True, True), 0.6: ("safe", False, False)}


def over_limit_x(check, **options):
    """Of the vertices that are over."""

    [part] = run(Session().analyze(bpy.context.scene, uncured(**options))).parts
    return part.packed.mesh.positions[part.judged[CHECKS[check]].over, 0]


def test_one_mesh_has_a_limit_for_each_material():
    mesh = planted.panel(0.9).data
    mesh.materials.append(planted.material(Roughness=0, Metallic=1))
    for face in mesh.polygons:
        face.material_index = face.center.x > 0.3
    over = over_limit_x(NORMAL, **UNREAL)
    assert (len(over) > 100, over.min() > 0.25) == (True, True)


def test_a_roughness_map_counts_by_its_pixels_and_is_read_again_after_painting():
    mesh, roughness = planted.panel(0.9).data, np.ones((64, 64, 3))
    roughness[:, 40:56] = 0
    mesh.materials[0] = planted.textured(roughness, socket="Roughness")
    shader(mesh.materials[0]).inputs["Metallic"].default_value = 1
    xs = np.array([vertex.co.x for vertex in mesh.vertices]).reshape(25, 25)
    over = over_limit_x(NORMAL, **UNREAL)
    assert len(over) > 100
    assert xs[13].min() < over.min() < over.max() < xs[23].max()  # the map is glossy from column 15 to 21 of 24

    session, verdicts = Session(), []
    for _ in range(2):
        verdicts.append(run(session.analyze(bpy.context.scene, uncured(**UNREAL))).report.verdict)
        bpy.data.images["Image"].pixels.foreach_set(np.ones(4 * 64 * 64, np.float32))
    assert verdicts == ["visible", "safe"]


def test_a_roughness_that_cannot_be_told_is_a_mirror_s():
    material = planted.panel(0.9).data.materials[0]
    noise = material.node_tree.nodes.new("ShaderNodeTexNoise")
    material.node_tree.links.new(noise.outputs[0], shader(material).inputs["Roughness"])
    assert outcome(NORMAL, **UNREAL) == "problem"


def test_the_lowest_roughness_under_a_triangle_is_never_too_high():
    rng = np.random.default_rng(0)
    cells = rng.integers(256, size=(CELLS, CELLS), dtype=np.uint8)
    corners = rng.uniform(-3, 3, (300, 2)) + rng.uniform(-1, 1, (3, 300, 2)) * 10 ** rng.uniform(-4, 0, (300, 2))
    lowest = RoughnessMap("", (1, 0, 0, 0, 1, 0), cells.tobytes()).lowest(corners)
    points = np.einsum("sc,cti->sti", rng.dirichlet([0.3] * 3, 500), corners)
    column, row = (np.floor(points * CELLS) % CELLS).astype(int).transpose(2, 0, 1)
    sampled = cells[row, column].min(axis=0) / 255
    assert (lowest <= sampled).all()
    assert (lowest == sampled).mean() > 0.4


def test_tangents_count_only_under_a_material_that_uses_them():
    material = planted.panel(0.02).data.materials[0]
    coarse = {"layout": "tangent=angle5"}
    assert outcome(TANGENT, **coarse) == "note"
    shader(material).inputs["Anisotropic"].default_value = 0.5
    assert outcome(TANGENT, **coarse) == "problem"


def test_uvs_count_only_under_an_image_and_where_they_shift_it_by_a_pixel():
    planted.wall(60)
    assert (outcome(UV, **UNREAL), outcome(UV, **UNREAL, closest_view_m=30)) == ("problem", "note")
    planted.wall(60, image=False)
    result = uncured_report(**UNREAL)
    [note] = [note for note in result.notes if note.check == UV]
    assert (result.verdict, note.value) == ("safe", result.totals.max_uv_error_texels)
    assert note.message.startswith("Wall: a 2,048 texture added in the engine would shift by ")
    assert note.message in report_text(result)


def test_a_procedural_texture_on_uvs_counts_like_an_image():
    planted.wall(60, image=False)
    material = bpy.data.objects["Wall"].data.materials[0]
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    checker = nodes.new("ShaderNodeTexChecker")
    link(nodes.new("ShaderNodeTexCoord").outputs["UV"], checker.inputs["Vector"])
    link(checker.outputs["Color"], shader(material).inputs["Base Color"])
    assert outcome(UV, **UNREAL) == "problem"


@pytest.mark.parametrize(("filtering", "expected"), [("Linear", "problem"), ("Closest", None)])
def test_a_part_of_a_texel_shows_in_a_palette_that_is_filtered(filtering, expected):
    planted.palette(10, filtering, tiles=16)
    assert outcome(UV, **UNREAL) == expected
    assert uncured_report(**UNREAL).totals.max_uv_error_texels < 0.25


@pytest.mark.parametrize(("how", "expected"), [({}, "problem"), ({"alike": True}, "note"), ({"covered": True}, "note")])
def test_markings_flicker_unless_they_look_like_the_road_or_are_shut_in(how, expected):
    planted.road(3e-4, **how)
    assert outcome(FIGHTING) == expected


def make_of_glass(obj):
    shader(obj.data.materials[0]).inputs["Transmission Weight"].default_value = 1


def open_one_side(obj):

    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    mesh.faces.remove(next(face for face in mesh.faces if face.normal.y > 0.5))
    mesh.to_mesh(obj.data)


def make_a_room(obj):
    obj.scale = (8, 8, 8)


def animate(obj):
    obj.keyframe_insert("location", frame=1)
    obj.location.z += 2
    obj.keyframe_insert("location", frame=5)
    bpy.context.scene.frame_set(1)


@pytest.mark.parametrize("change", [make_of_glass, open_one_side, make_a_room, animate])
def test_a_crack_is_shut_in_only_by_what_is_closed_opaque_small_and_still(change):
    planted.seams(190, covered=True)
    assert outcome(CRACK) == "note"
    change(bpy.data.objects["Post"])
    assert outcome(CRACK) == "problem"


def test_a_hairline_shows_against_the_sky_but_not_against_a_wall():
    planted.seams(100)
    distance_m = 8 * uncured_report().totals.max_crack_m / PIXEL_M  # from where it is an eighth of a pixel wide
    assert outcome(CRACK, closest_view_m=distance_m) == "problem"
    for side in (-1, 1):
        planted.boxes("Backing", np.array([[0, side * 0.49, 0.15]]), 1)
    bpy.data.objects["Backing"].data.flip_normals()  # so that nothing is shut in
    bpy.data.objects["Backing.001"].data.flip_normals()
    assert outcome(CRACK, closest_view_m=distance_m) is None


def test_a_budget_is_exact_whatever_can_be_seen():
    planted.road(3e-4, covered=True)
    count = uncured_report().totals.fighting_triangles
    result = uncured_report(max_fighting_triangles=count - 1)
    [problem] = [problem for problem in result.problems if problem.check == FIGHTING]
    assert (result.verdict, problem.value) == ("over-budget", count)
    assert FIGHTING not in {note.check for note in result.notes}


def test_a_fit_spends_half_of_a_default_limit_and_all_of_a_budget():
    add_rock()
    errors = [
        report(format="dense", fit=True, max_position_error_m=own).totals.max_position_error_m
        for own in (None, PIXEL_M)
    ]
    assert PIXEL_M / 4 < errors[0] <= PIXEL_M / 2 < errors[1] <= PIXEL_M


def test_rays_hit_what_blender_s_do():
    add_rock()
    [part] = run(Session().read(bpy.context.scene, api.Settings())).parts
    mesh, (eyes, ends) = part.mesh, np.random.default_rng(0).uniform(-0.8, 0.8, (2, 500, 3))
    tree = BVHTree.FromPolygons(mesh.positions.tolist(), mesh.triangles.tolist())
    hits = [tree.ray_cast(eye, end - eye, np.linalg.norm(end - eye))[0] for eye, end in zip(eyes, ends, strict=True)]
    yes, no = np.array([True]), np.array([False])
    found = blocked(mesh, yes, yes, eyes, ends)
    assert 50 < found.sum() < 450
    assert found.tolist() == [hit is not None for hit in hits]
    assert (blocked(mesh, yes, no, eyes, ends) == blocked(mesh, no, yes, ends, eyes)).all()


def test_packing_is_judged_on_a_lower_level_from_where_that_takes_over():
    hill(scale=(40, 40, 40))

    def over_limit(**options):
        settings = with_levels(1, format="cluster", precision_m=0.05, keep_safe=False, **options)
        [part] = run(Session().analyze(bpy.context.scene, settings)).parts
        assert all(level.errors[POSITION].figure > 0.005 for level in part.levels)
        return [POSITION in level.over_limit() for level in part.levels]

    assert over_limit() == [True, False]
    assert over_limit(lod_error_px=100) == [True, True]
    assert over_limit(max_position_error_m=0.001) == [True, True]
