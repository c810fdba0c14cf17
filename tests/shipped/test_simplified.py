"""Simplifying and the check of a shipped file have one rule for the places where triangles differ."""

import bmesh
import bpy
import numpy as np
import pytest
from builders import add_material, add_sheet
from lod_scenes import bulging_limb
from mathutils.bvhtree import BVHTree
from shapes import dense_points
from textured import Panel, photo

from vertpack import api
from vertpack.analysis.checks.check import PIXEL_M
from vertpack.benchmarks.scenes import large_mesh

STEPS = np.linspace(0, 1, 41) ** 1.1


def dunes(name="Dunes", size=0.3, xs=STEPS, **properties):
    """With ripples that are too low to see, but that turn its normals by several degrees."""

    def height(x, y):
        return 0.03 * size * np.sin(5 * x / size) * np.cos(4 * y / size) + 4e-4 * size * np.sin(97 * (x + y) / size)

    obj = add_sheet(name, size * xs, size * STEPS, height, **properties)
    obj.data.shade_smooth()
    return obj


def normal_mapped(obj, folder):
    panel = Panel(folder)
    panel.image(photo()), panel.image(photo(seed=1), "Normal")
    obj.data.materials.append(panel.object.data.materials[0])
    bpy.data.objects.remove(panel.object)
    return obj


def painted(obj, shade):
    layer = obj.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    for vertex, point in zip(obj.data.vertices, layer.data, strict=True):
        point.color = (*[shade(*vertex.co.xy)] * 3, 1)
    obj.data.color_attributes.render_color_index = 0
    return obj


def in_two_materials(_):
    obj = dunes()
    add_material(obj, "Sand", (512, 512)), add_material(obj, "Clay", color=(1, 0, 0))
    for face in obj.data.polygons:
        face.material_index = int(face.center.x > 0.15)


def tiles(_):
    """They meet along straight lines, on which neither needs its vertices."""
    for x in range(2):
        add_sheet(f"Tile {x}", 1.37 * (x + STEPS[::2]), STEPS[::2], lambda x, y: 0.3 * x + 0.11 * y + abs(x - 1.37) / 3)


SCENES = {
    "normal map": lambda folder: normal_mapped(dunes(), folder),
    "mirrored and stretched": lambda folder: normal_mapped(dunes(scale=(-2, 1, 1), location=(9, 4, 0)), folder),
    "flat shading": lambda _: dunes().data.shade_flat(),
    "vertex colours": lambda _: painted(dunes(), lambda x, y: 0.3 + x + y * y),
    "two materials": in_two_materials,
    "tiles": tiles,
    "character": lambda _: bulging_limb(),
}


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("options", [{}, pytest.param({"fit": True, "closest_view_m": 3}, marks=pytest.mark.once)])
def test_a_simplified_export_is_as_safe_as_it_said(scene, options, tmp_path):
    SCENES[scene](tmp_path)
    settings = api.Settings().updated(**options | ({"closest_view_m": 20} if scene == "character" else {}))
    result = api.export(path := tmp_path / "a.glb", settings=settings.updated(simplify=True))
    report = api.judge_shipped(path, settings=api.Settings().updated(closest_view_m=settings.verdict.closest_view_m))
    assert ([own.message for own in report.problems], report.verdict, result.verdict) == ([], "safe", "safe")
    assert report.shipped.triangles < report.shipped.source_triangles


@pytest.mark.once
def test_layers_that_have_become_one_do_not_flicker(tmp_path):
    """From far away, Suzanne's eyes merge with their sockets, and rounding makes many triangles look like twins."""
    large_mesh(levels=2)
    settings = api.Settings().updated(closest_view_m=20)
    assert api.export(path := tmp_path / "a.glb", settings=settings.updated(smallest=True)).verdict == "safe"
    assert [own.message for own in api.judge_shipped(path, settings=settings).problems] == []


def test_a_decal_that_has_sunk_into_other_triangles_flickers(tmp_path):
    def stained(quads, height_m):
        stain = add_sheet("Stain", *[np.linspace(0.2, 0.8, quads)] * 2, lambda x, y: 0 * x + height_m)
        add_material(stain, "Ink", color=(0, 0, 0))
        return [wall(quads), stain]

    coarse = stained(3, 0.00005)
    bpy.ops.export_scene.gltf(filepath=str(path := tmp_path / "a.glb"))
    bpy.data.batch_remove(coarse)
    stained(10, 0.0005)
    assert [(own.object, own.check) for own in api.judge_shipped(path).problems] == [("Stain", "fighting_triangles")]


def test_the_distance_is_that_of_blenders_tree_in_any_order_of_the_faces(tmp_path):
    obj = dunes()
    decimate = obj.modifiers.new("Decimate", "DECIMATE")
    decimate.ratio = 0.1
    bpy.ops.export_scene.gltf(filepath=str(path := tmp_path / "a.glb"), export_apply=True)
    coarse = corners_of(obj)
    obj.modifiers.remove(decimate)
    (mesh := bmesh.new()).from_mesh(obj.data)
    mesh.faces.sort(key=lambda face: face.index * 617 % 1600)
    mesh.to_mesh(obj.data)
    fine, expected = corners_of(obj), 0
    for ours, theirs in ((coarse, fine), (fine, coarse)):
        tree = BVHTree.FromPolygons(theirs[0].tolist(), theirs[1].tolist())
        expected = max(expected, *(tree.find_nearest(point)[3] for point in dense_points(*ours, 4).tolist()))
    assert api.judge_shipped(path).shipped.max_surface_distance_m == pytest.approx(expected, rel=0.1)


def corners_of(obj):
    mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    return np.array([own.co for own in mesh.vertices]), np.array([own.vertices for own in mesh.loop_triangles])


def wall(quads, size=1.0):
    obj = add_sheet("Wall", *[np.linspace(0, size, quads + 1)] * 2)
    image = add_material(obj, image_size=(128, 128)).node_tree.nodes["Image Texture"].image
    image.pixels.foreach_set(np.float32(photo() / 255).ravel())
    return obj


def tilt_normals(obj):
    obj.data.normals_split_custom_set([(0.2, 0, 1)] * len(obj.data.loops))


def slip_a_corner(obj):
    obj.data.uv_layers[0].uv[0].vector.x += 0.03


def flip_uvs(obj):
    for corner in obj.data.uv_layers[0].uv:
        corner.vector.y = 1 - corner.vector.y


def turn_uvs(obj):
    for corner in obj.data.uv_layers[0].uv:
        corner.vector = corner.vector.y, 1 - corner.vector.x


@pytest.mark.parametrize(
    ("fault", "size_m", "words"),
    [
        (lambda _: None, 1, None),
        (tilt_normals, 1, "its shading or its textures"),
        (slip_a_corner, 1, "its shading or its textures"),
        (flip_uvs, 1, "upside down"),
        (turn_uvs, 6 * PIXEL_M, "textures shift"),  # no triangle is a pixel wide
    ],
)
def test_a_fault_is_found_where_no_triangle_is_the_scenes(fault, size_m, words, tmp_path):
    fault(coarse := wall(7, size_m))
    bpy.ops.export_scene.gltf(filepath=str(path := tmp_path / "a.glb"))
    bpy.data.objects.remove(coarse)
    wall(30, size_m)
    messages = [own.message for own in api.judge_shipped(path).problems]
    assert any(words in own for own in messages) if words else not messages


def test_a_crack_between_other_triangles_is_found(tmp_path):
    def floor(quads, gap_m):
        return [
            add_sheet(f"Tile {x}", x * (1 + gap_m) + np.linspace(0, 1, quads + 1), np.linspace(0, 1, quads + 1))
            for x in range(2)
        ]

    coarse = floor(3, 0.0004)
    bpy.ops.export_scene.gltf(filepath=str(path := tmp_path / "a.glb"))
    bpy.data.batch_remove(coarse)
    floor(10, 0)
    assert {(own.check, round(own.value, 5)) for own in api.judge_shipped(path).problems} == {("crack_m", 0.0004)}


def test_the_colours_of_a_mesh_without_a_material_are_kept(tmp_path):
    """A glTF viewer draws them."""
    painted(add_sheet("Sign", *[np.linspace(0, 1, 21)] * 2), lambda x, y: float(np.hypot(x - 0.5, y - 0.5) < 0.06))
    settings = api.Settings().updated(generated_levels=1, level_ratio=0.2)
    api.add_lods(None, settings)
    lower = bpy.data.objects["Sign_LOD1"].data
    assert sum(own.color[0] > 0.99 for own in lower.color_attributes[0].data) >= 4
    assert api.analyze().objects[0].lods[1].switch_distance_m < 1
    for own in lower.color_attributes[0].data:
        own.color = (0, 0, 0, 1)
    assert api.analyze().objects[0].lods[1].switch_distance_m > 10


def test_tangents_keep_the_triangles_that_a_normal_map_needs(tmp_path):
    """The UVs of a flat sheet wave by less than a texel, but so steeply that its tangents swing."""
    counts = []
    for has_map in (False, True):
        obj = add_sheet("Sheet", np.linspace(0, 1, 41), np.linspace(0, 1, 5))
        for loop, corner in zip(obj.data.loops, obj.data.uv_layers[0].uv, strict=True):
            x, y = obj.data.vertices[loop.vertex_index].co.xy
            corner.vector = 0.002 * x, 0.002 * y + 1e-4 * np.sin(25 * x)
        normal_mapped(obj, tmp_path) if has_map else add_material(obj, image_size=(128, 128))
        counts.append(api.analyze(settings=api.Settings().updated(simplify=True)).totals.triangles)
        bpy.data.objects.remove(obj)
    assert counts[0] < 10
    assert counts[1] > 25
