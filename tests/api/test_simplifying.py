"""Levels of detail and `simplify`, judged by Blender's own BVH."""

import bmesh
import bpy
import numpy as np
import pytest
from builders import add_cube, add_material, add_sheet, link, report
from mathutils.bvhtree import BVHTree
from props import face
from rigs import key, limb
from shapes import dense_points

from vertpack import api
from vertpack.analysis.checks.check import PIXEL_M
from vertpack.analysis.checks.posed import clip_palettes
from vertpack.jobs.session import Session
from vertpack.model.arrays import transformed
from vertpack.model.job import run


def analysis(**options):
    return run(Session().analyze(bpy.context.scene, api.Settings().updated(**options)))


def shown(obj):
    """Blender's own mesh, in the world."""
    mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    positions = transformed(np.array(obj.matrix_world), np.array([vertex.co for vertex in mesh.vertices]))
    return positions, np.array([triangle.vertices for triangle in mesh.loop_triangles])


def decoded(level, palette=None, weights=None):
    positions = level.packed.posed(palette, weights or level.packed.part.weights)
    return transformed(level.packed.part.matrices[0], positions), level.packed.mesh.decoded.triangles


def apart(a, b, steps=4):
    furthest = 0
    for ours, theirs in ((a, b), (b, a)):
        tree = BVHTree.FromPolygons(theirs[0].tolist(), theirs[1].tolist())
        furthest = max(furthest, *(tree.find_nearest(point)[3] for point in dense_points(*ours, steps).tolist()))
    return furthest


def random_prop(rng):
    """A few crumpled shapes that run through each other, with holes, smooth or flat."""
    mesh = bmesh.new()
    mesh.loops.layers.uv.new()
    bmesh.ops.create_icosphere(mesh, subdivisions=2, radius=rng.uniform(0.3, 1), calc_uvs=True)
    bmesh.ops.create_grid(mesh, x_segments=7, y_segments=5, size=rng.uniform(0.5, 2), calc_uvs=True)
    bmesh.ops.create_cone(mesh, cap_ends=True, segments=9, radius1=rng.uniform(0.01, 0.3), radius2=0, depth=3)
    roughness, is_smooth = 10 ** rng.uniform(-3, -1), bool(rng.integers(2))
    for vertex in mesh.verts:
        vertex.co = np.array(vertex.co) + rng.normal(0, roughness, 3)
    bmesh.ops.delete(mesh, geom=[own for own in mesh.faces if rng.random() < 0.05], context="FACES")
    for own in mesh.faces:
        own.smooth = is_smooth
    data = bpy.data.meshes.new("Prop")
    mesh.to_mesh(data)
    return link("Prop", data, scale=[10 ** rng.uniform(-1, 1)] * 3, location=rng.normal(0, 5, 3))


@pytest.mark.parametrize("seed", range(6))
def test_blenders_tree_finds_no_distance_above_the_claimed_one(seed):
    prop = random_prop(np.random.default_rng(seed))
    [part] = analysis(generated_levels=3, level_ratio=0.6).parts
    assert len(part.lower) == 3
    for level in part.lower:
        assert 0.7 * level.lod.max_distance_m < apart(decoded(level), shown(prop), 6) <= level.lod.max_distance_m
        assert level.lod.switch_distance_m * PIXEL_M >= level.lod.max_distance_m * (1 - 1e-6)


def test_the_distance_holds_while_a_character_bends():
    _, body = limb()
    smoothing = body.modifiers.new("Subdivide", "SUBSURF")
    smoothing.levels = 2
    body.modifiers.move(1, 0)
    found = analysis(generated_levels=2)
    [part] = found.parts
    palettes, motion = clip_palettes(part.packed.part, found.asset.bone_motions["Rig"]), found.asset.bone_motions["Rig"]
    for level in part.lower:
        measured = []
        for frame in (1, 5, 9):
            bpy.context.scene.frame_set(frame)
            palette = palettes[[moment.frame for moment in motion.moments].index(frame)]
            measured.append(apart(decoded(level, palette), shown(body), 3))
        assert level.lod.max_distance_m / 3 < max(measured) <= level.lod.max_distance_m


def test_levels_keep_shape_keys_and_the_distance_holds_through_them():
    face()
    obj, [part] = bpy.data.objects["Face"], analysis(generated_levels=1).parts
    bpy.context.scene.frame_set(9)
    [level] = part.lower
    assert level.packed.morph_names == ("Jaw", "Brow")
    measured = apart(decoded(level, weights={"Jaw": 1.5, "Brow": 0.5}), shown(obj), 2)
    assert level.lod.max_distance_m / 3 < measured <= level.lod.max_distance_m


def test_a_cube_that_is_named_as_a_level_takes_over_only_from_far_away():
    bpy.ops.mesh.primitive_uv_sphere_add()
    bpy.context.object.name = "Helmet_LOD0"
    add_cube("Helmet_LOD2")
    found = report()
    finest, cube = found.objects[0].lods
    assert (finest.triangles, finest.switch_distance_m, cube.triangles) == (960, 0, 12)
    assert cube.max_distance_m == pytest.approx(3**0.5 - 1, rel=0.06)
    assert found.totals.max_surface_distance_m == pytest.approx(cube.max_distance_m, rel=1e-3)
    assert cube.switch_distance_m == pytest.approx(700, rel=0.06)
    assert report(lod_error_px=4).objects[0].lods[1].switch_distance_m == pytest.approx(cube.switch_distance_m / 4)
    assert (found.verdict, report(max_surface_distance_m=0.1).verdict) == ("safe", "over-budget")


def hills():
    steps = np.linspace(0, 2, 30)
    return add_sheet("Hills", steps, steps, lambda x, y: 0.1 * np.sin(3 * x) * np.maximum(y - 1, 0) ** 2)


@pytest.mark.parametrize("options", [{}, {"format": "gltf", "fit": True}, {"format": "dense", "fit": True}])
def test_simplify_leaves_out_more_the_further_the_closest_view_is(options):
    obj, counts = hills(), []
    for view_m in (1, 10):
        found = analysis(simplify=True, closest_view_m=view_m, **options)
        assert found.report.verdict == "safe"
        assert (
            apart(decoded(found.parts[0]), shown(obj), 2)
            <= found.report.totals.max_surface_distance_m
            < view_m * PIXEL_M
        )
        counts.append(found.report.totals.triangles)
    assert 29 * 29 > counts[0] > 2 * counts[1]


def test_simplify_keeps_a_flat_mesh_that_a_shape_key_will_bend():
    obj = add_sheet("Flag", np.linspace(0, 1, 15), np.linspace(0, 1, 15))
    obj.shape_key_add(name="Basis")
    wave = obj.shape_key_add(name="Wave", from_mix=False)
    for point in wave.data:
        point.co.z = 0.1 * np.sin(6 * point.co.x)
    key(wave, "value", {1: 0, 9: 1})
    found = analysis(simplify=True, format="gltf")
    bpy.context.scene.frame_set(9)
    assert found.report.verdict == "safe"
    assert found.report.totals.triangles < 100
    assert apart(decoded(found.parts[0], weights={"Wave": 1}), shown(obj)) < PIXEL_M


@pytest.mark.parametrize("data", ["colours", "uv map"])
def test_simplify_leaves_a_mesh_alone_whose_vertices_carry_data(data):
    obj = hills()
    add_material(obj)
    if data == "colours":
        obj.data.color_attributes.new("Wind", "FLOAT_COLOR", "POINT")
    else:
        indices = [(loop.vertex_index, 0) for loop in obj.data.loops]
        obj.data.uv_layers.new(name="Columns").uv.foreach_set("vector", np.float32(indices).ravel())
    assert report(simplify=True, format="flex").totals.triangles == 2 * 29 * 29


@pytest.mark.parametrize(("other_colour", "least_m", "most_m"), [(0.5, 0, 1), (0.0, 20, 1000)])
def test_uvs_that_slip_on_a_palette_count_only_where_the_colour_changes(other_colour, least_m, most_m):
    steps = np.linspace(0, 1, 5)
    finest, lower = add_sheet("Wall_LOD0", steps, steps), add_sheet("Wall_LOD1", steps[::4], steps[::4])
    lower.data.materials.append(add_material(finest, image_size=(8, 8)))
    pixels = np.full((8, 8, 4), 0.5, np.float32)
    pixels[:, 4:, :3] = other_colour
    bpy.data.images["Material"].pixels.foreach_set(pixels.ravel())
    for obj, u in ((finest, 0.2), (lower, 0.8)):
        obj.data.uv_layers[0].uv.foreach_set("vector", [u, 0.5] * len(obj.data.loops))
    assert least_m <= report().objects[0].lods[1].switch_distance_m < most_m


@pytest.mark.parametrize("moves", [False, True])
def test_a_character_under_an_empty_is_deformed_by_blender_only_if_that_moves(moves):
    rig, body = limb()
    body.parent = group = link("Group", None, parent=rig)
    if moves:
        key(group, "location", {1: (0, 0, 0), 9: (0.5, 0, 0)})
    assert any(pose.moment.clip for pose in analysis().asset.poses[body.name]) == moves
