"""Close-ups of planted damage. They are judged by their pixels and by Blender's own rays, which no verdict uses."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from builders import add_cube, add_material, add_mesh, add_rock, link
from damages import add_quads, flat_quad, uncured
from mathutils import Vector
from props import face
from rigs import key, limb, shown_vertices

from vertpack import api
from vertpack.analysis.checks import CHECKS
from vertpack.benchmarks.eye import planted
from vertpack.gpu_draw.pairs import PairOnGpu
from vertpack.jobs.close_ups import choose_shot, close_ups
from vertpack.jobs.rendering import render_job
from vertpack.jobs.session import Session
from vertpack.model.job import run
from vertpack.scene.images.gpu_textures import gpu_texture
from vertpack.scene.lookup import depsgraph_of
from vertpack.views.close_up.shots import shot_of

pytestmark = pytest.mark.usefixtures("gpu_context")
SIZE = (200, 180)
FLOATS = "position=float32, normal=float32, tangent=float32, uv=float32, color=float32"


def vast_rock():
    add_rock(size=400)
    return {}


def seen_from_a_camera():
    add_rock()
    bpy.context.scene.camera = link("Camera", bpy.data.cameras.new("Camera"), location=(0, 0, 3))
    return {"max_screen_error_px": 0}


def chrome_panel():
    planted.panel(roughness=0.02)
    return {"format": "flex", "layout": "normal=snorm8"}


def turned_tangents():
    return chrome_panel() | {"layout": "normal=float32, tangent=snorm8", "max_tangent_error_deg": 0.05}


def tiled_wall():
    planted.wall(tiles=100)
    return {"format": "flex", "layout": "uv=half"}


def palette():
    planted.palette(32, "Closest", tiles=60)
    return {"format": "flex", "layout": "uv=half"}


def capped_texture():
    planted.wall(tiles=1)
    return {"format": "gltf", "max_texture_size": 32}


def dark_colours():
    rock = add_rock()
    colours = np.pad(0.01 + 0.002 * np.random.default_rng(2).random((144, 3)), ((0, 0), (0, 1)), constant_values=1)
    rock.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT").data.foreach_set("color", colours.ravel())
    tree = add_material(rock).node_tree
    node = tree.nodes.new("ShaderNodeVertexColor")
    tree.links.new(node.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    return {"format": "flex", "layout": "color=unorm8", "max_color_error_levels": 0.1}


def seam(side=1):
    """On each half's grid the seam lies 0.4 steps past a line, so that both round away from it."""
    for name, way in (("Left", -1), ("Right", 1)):
        step = 200 / 65535
        far = (60_000 + 0.4 * side) * step
        ends, strip = sorted([0, way * far]), sorted([way * (far - 200), way * (far - 199)])
        add_quads(name, flat_quad(*ends, 0, 0.3, 0), flat_quad(*strip, 3 + way, 4 + way, 0))
    return {}


def overlapping_seam():
    return seam(side=-1)


def decals():
    planted.road(lift_m=4e-4)
    return {}


def thin_gap():
    """The decal keeps a third of its gap, so it flickers only from afar."""
    step = 100 / 65535
    add_material(add_quads("Road", flat_quad(-1, 1, -1, 1, 0)), color=(0.05, 0.05, 0.05))
    strays = (flat_quad(5, 6, 5, 6, z) for z in (0.2 * step, 0.2 * step + 100))
    add_material(add_quads("Decal", flat_quad(-0.1, 0.1, -0.1, 0.1, 0.6 * step), *strays), color=(0.9, 0.9, 0.9))
    return {}


def kept_volume():
    """No engine does what Blender does here."""
    _, body = limb()
    body.modifiers[0].use_deform_preserve_volume = True
    bpy.context.scene.frame_set(1)
    return {}


def coarse_weights():
    _, body = limb()
    body.vertex_groups["upper"].add(range(4, 16), 0.3137, "REPLACE")
    return {"weight_bytes": 8, "max_posed_error_m": 2e-4}


def shear():
    """No node of a .glb can follow it."""
    leader = link("Leader", None, parent=link("Stretcher", None, scale=(3, 1, 1)))
    key(leader, "rotation_euler", {1: (0, 0, 0), 5: (0, 0, np.pi / 4), 9: (0, 0, 0)})
    add_cube().constraints.new("COPY_TRANSFORMS").target = leader
    bpy.context.scene.frame_set(1)
    return {"format": "gltf"}


def shape_keys():
    face()
    return {"format": "gltf", "max_morph_error_m": 0}


def shape_keys_beside_the_mesh():
    return shape_keys() | {"format": "vertex20"}


def coarse_level():
    add_rock()
    return {"generated_levels": 1, "level_ratio": 0.15, "max_surface_distance_m": 1e-3}


OF_LEVELS = [(coarse_level, "surface_distance_m")]
STILL = [
    (vast_rock, "position_error_m"),
    (seen_from_a_camera, "screen_error_px"),
    (chrome_panel, "normal_error_deg"),
    (turned_tangents, "tangent_error_deg"),
    (tiled_wall, "uv_error_texels"),
    (palette, "wrong_texel_triangles"),
    (capped_texture, "texture_blur_m"),
    (dark_colours, "color_error_levels"),
    (seam, "crack_m"),
    (overlapping_seam, "crack_m"),
    (decals, "fighting_triangles"),
    (thin_gap, "fighting_triangles"),
]
MOVING = [
    (kept_volume, "posed_error_m"),
    (coarse_weights, "posed_error_m"),
    (shear, "posed_error_m"),
    (shape_keys, "morph_error_m"),
    (shape_keys_beside_the_mesh, "morph_error_m"),
]


def analyzed(**options):
    return run(Session().analyze(bpy.context.scene, uncured(**options)))


def shot_at(analysis, check):
    problem = next(problem for problem in analysis.report.problems if problem.check == check)
    return run(choose_shot(analysis, problem.object, check))


def pictures(shot, analysis, aim=None):
    return np.array(PairOnGpu(shot.pair(analysis), gpu_texture).pictures(aim or shot.aim, SIZE), int)


def changed(first, second):
    """The share of pixels that differ by a fifth of the range."""
    return (np.abs(first - second).max(axis=2) > 50).mean()


def first_hit(aim):
    """What Blender's scene has on the line from the eye to the spot."""
    eye = aim.spot_m + aim.distance_m * aim.back
    found, point, *_ = bpy.context.scene.ray_cast(depsgraph_of(bpy.context.scene), Vector(eye), Vector(-aim.back))
    return np.array(point) if found else None


def test_every_check_has_planted_damage():
    assert {check for _, check in STILL + MOVING + OF_LEVELS} == set(CHECKS)


@pytest.mark.parametrize(("plant", "check"), STILL + MOVING + OF_LEVELS)
def test_the_pair_differs_far_more_than_a_shift_by_a_quarter_of_a_pixel(plant, check):
    analysis = analyzed(**plant())
    shot = shot_at(analysis, check)
    source, packed = pictures(shot, analysis)
    shifted = (0.75 * source + 0.25 * np.roll(source, (1, 1), axis=(0, 1)))[1:, 1:]
    assert changed(source, packed) > 0.01
    assert np.abs(source - packed).mean() > 3 * np.abs(source[1:, 1:] - shifted).mean()


@pytest.mark.parametrize(("plant", "check"), STILL)
def test_the_worst_place_is_in_the_middle_and_in_sight(plant, check):
    analysis = analyzed(**plant())
    aim = (shot := shot_at(analysis, check)).aim
    worst = next(
        figures for figures in analysis.report.objects if figures.name == shot.place.measured.packed.part.object
    )
    if (
        check not in ("normal_error_deg", "tangent_error_deg", "uv_error_texels", "texture_blur_m")
        or shot.place.judged.budget
    ):
        assert np.linalg.norm(aim.spot_m - worst.errors[check].worst.position_m) < aim.radius_m
    hit = first_hit(aim)
    assert hit is None or (hit - aim.spot_m) @ aim.back < 0.01 * aim.radius_m  # a ray may slip past a corner
    assert "cut away" not in shot.caption


@pytest.mark.parametrize(("plant", "check"), STILL)
def test_the_same_view_of_an_undamaged_mesh_has_two_equal_pictures(plant, check):
    shot = shot_at(analyzed(**plant()), check)
    whole = analyzed(format="flex", layout=FLOATS)
    source, packed = pictures(shot, whole)
    assert shot.fits(whole)
    assert changed(source, packed) == 0
    assert len(np.unique(source.reshape(-1, 3), axis=0)) > 1 or check == "crack_m"  # a closed seam is all dark
    assert run(choose_shot(whole, None, check)) is None


@pytest.mark.once
@pytest.mark.parametrize("target", [{"format": "vertex20"}, {"format": "flex", "layout": "unreal"}], ids=str)
def test_every_problem_of_the_seeded_scenes_shows(target):
    shown = {}
    for name, plant in planted.seeded():
        plant()
        for close_up in run(close_ups(analyzed(**target))):
            shown[f"{name}: {close_up.problem.message}"] = changed(*np.array(close_up.pictures, int))
    assert len(shown) > 5
    assert {problem: share for problem, share in shown.items() if share < 0.003} == {}


def test_a_crack_is_light_where_the_source_is_dark():
    analysis = analyzed(**seam())
    source, packed = pictures(shot_at(analysis, "crack_m"), analysis).min(axis=3)
    assert ((source < 100) & (packed > 240)).mean() > 0.005


def test_flicker_is_shown_from_where_the_source_is_still_whole():
    analysis = analyzed(**thin_gap())
    shot = shot_at(analysis, "fighting_triangles")
    near_source, near_packed = pictures(shot, analysis, replace(shot.aim, distance_m=3.0))
    source, packed = pictures(shot, analysis)
    decal = [((red - blue) > 100).mean() for red, _, blue in (p.T for p in (near_source, near_packed, source, packed))]
    assert 10 < shot.aim.distance_m < 100  # 24 bits tell 0.3 mm apart up to 22 m, and 0.9 mm up to 39 m
    assert decal[:3] == pytest.approx([decal[0]] * 3, rel=0.05)
    assert decal[3] < 0.8 * decal[0]
    for size in ((400, 360), (240, 216), (150, 150)):
        source, packed = PairOnGpu(shot.pair(analysis), gpu_texture).pictures(shot.aim, size)
        whole, torn = (((p[..., 0].astype(int) - p[..., 2]) > 100).sum() / size[1] ** 2 for p in (source, packed))
        assert whole == pytest.approx(decal[0] * SIZE[0] / SIZE[1], rel=0.08)
        assert torn < 0.9 * whole


def test_posed_error_is_shown_in_the_worst_pose_on_blenders_own_mesh():
    analysis = analyzed(**kept_volume())
    shot = shot_at(analysis, "posed_error_m")
    assert 'at frame 9 of "RigAction"' in shot.caption
    assert bpy.context.scene.frame_current == 1
    [(vertices, _)] = shown_vertices(bpy.context.scene, 9, "Rig Body")
    assert np.linalg.norm(vertices - shot.aim.spot_m, axis=1).min() < 1e-5


def test_the_view_goes_round_what_hides_the_place_and_cuts_into_what_shuts_it_in():
    rock = add_rock(size=400)
    free = shot_at(analysis := analyzed(), "position_error_m").aim
    screen = add_cube("Screen", size=0.6 * free.radius_m, location=free.spot_m + 1.5 * free.radius_m * free.back)
    assert np.linalg.norm(first_hit(free) - free.spot_m) > free.radius_m
    for images in (gpu_texture, None):
        aim = run(shot_of(analyzed(), rock.name, "position_error_m", images)).aim
        assert (hit := first_hit(aim)) is None or np.linalg.norm(hit - free.spot_m) < 0.1 * free.radius_m
        np.testing.assert_array_equal(aim.spot_m, free.spot_m)

    screen.location, screen.scale = free.spot_m, (6, 6, 6)
    shot = run(choose_shot(analysis := analyzed(), rock.name, "position_error_m"))
    assert "cut away" in shot.caption
    assert changed(*pictures(shot, analysis)) > 0.01


def test_a_caption_admits_it_where_no_view_shows_the_problem():
    """A budget of 0 counts a rounding that no screen can show."""
    shot = shot_at(analyzed(**dark_colours()), "color_error_levels")
    assert "no view shows it" not in shot.caption
    paint = bpy.data.meshes["Rock"].color_attributes["Paint"]
    paint.data.foreach_set("color", np.tile([51.0001 / 255, 0.2, 0.2, 1], 144))
    analysis = analyzed(format="flex", layout="color=unorm8", max_color_error_levels=0)
    shot = shot_at(analysis, "color_error_levels")
    assert changed(*pictures(shot, analysis)) == 0
    assert "no view shows it" in shot.caption


def test_a_problem_of_a_lower_level_is_shown_on_that_level():
    add_rock("Rock_LOD0")
    add_mesh("Rock_LOD1", [(-200, -200, 0), (200, -190, 3), (77.7, 31.3, 9), (-190, 200, 1)], [range(4)])
    analysis = analyzed(max_position_error_m=0.001)
    shot = shot_at(analysis, "position_error_m")
    assert "LOD 1" in analysis.report.problems[0].message
    assert np.linalg.norm(shot.aim.spot_m) > 50
    assert changed(*pictures(shot, analysis)) > 0.01


def test_the_worst_of_mirrored_instances_far_from_the_origin():
    rock = add_rock()
    link("Vast", rock.data, location=(9000, 0, 0), scale=(-400, 300, 400))
    analysis = analyzed()
    shot = shot_at(analysis, "position_error_m")
    assert shot.aim.spot_m[0] > 8000
    assert shot.aim.back[2] > 0
    assert changed(*pictures(shot, analysis)) > 0.01


def test_a_page_has_a_pair_for_each_problem_that_has_a_place():
    add_rock("First", size=400)
    add_rock("Second", size=300, location=(1000, 0, 0))
    analysis = analyzed(max_bytes=1)
    placed = [problem for problem in analysis.report.problems if problem.object]
    assert {"First", "Second"} == {problem.object for problem in placed}
    assert [close_up.problem for close_up in run(close_ups(analysis))] == placed != list(analysis.report.problems)


def test_the_mode_renders_the_worst_problem_side_by_side():
    settings, view = uncured(**seam(), max_crack_m=0), api.ViewOptions(mode="close-up")
    framing = api.Framing(size=(640, 320))
    pixels = run(render_job(bpy.context.scene, settings, view, api.WhatIf(), framing, None)).pixels[:240].astype(int)
    source, packed = pixels[100:, 10:310].min(axis=2), pixels[100:, 330:630].min(axis=2)
    assert ((source < 100) & (packed > 240)).mean() > 0.005
    assert ((source > 240) & (packed < 100)).mean() < 0.02
