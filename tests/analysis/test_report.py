"""Error measures on the kinds of scene that break mesh compressors."""

import math

import bpy
import numpy as np
import pytest
from builders import (
    add_armature,
    add_camera,
    add_cube,
    add_material,
    add_mesh,
    add_rock,
    add_sheet,
    codes,
    figures,
    link,
)
from damages import uncured, uncured_report

from vertpack import api
from vertpack.analysis.checks.cracks import CRACK
from vertpack.jobs.session import Session
from vertpack.model.job import run


def rounding(values):
    """What 16 bits over each column's range does to `values`, worked out in float64."""
    step = np.ptp(values, axis=0) / 65535
    return values.min(axis=0) + np.rint((values - values.min(axis=0)) / step) * step - values


def points(obj):
    return np.array([vertex.co for vertex in obj.data.vertices])


def add_neighbours():
    """Unequal sheets, 2 m apart, that share an edge. Its heights are those of neither's lattice."""
    ys, height = np.linspace(0, 1, 9), lambda x, y: (np.rint(np.sin(5 * y) * 2**18) + 2**18 * x * x) / 2**20
    add_sheet("Small", [0.25, 0.5, 1], ys, lambda x, y: height(x - 1, y))
    add_sheet("Large", [-1, 0, 3.5], ys, lambda x, y: height(x + 1, y), location=(2, 0, 0))


def test_bytes_before_and_after():
    cube = add_cube()
    link("Twin", cube.data, location=(5, 0, 0))
    result = uncured_report()
    totals = result.totals
    assert (totals.triangles, totals.source_vertices, totals.packed_vertices, totals.slots) == (24, 24, 24, 1)
    assert (totals.source_bytes, totals.packed_bytes) == (24 * 48 + 36 * 4, 24 * 20 + 36 * 2 + 68)
    assert (figures(result, "Twin").packed_bytes, figures(result, "Twin").shares_geometry_with) == (0, "Cube")
    assert (totals.max_screen_error_px, totals.max_posed_error_m, totals.clusters) == (None, None, None)


def test_position_error_is_in_world_metres_at_the_worst_instance():
    rock = add_rock(scale=(2, 2, 2))
    link("Stretched", rock.data, scale=(1, 1, -30), location=(0, 9, 0))
    group = bpy.data.collections.new("Group")
    for obj in list(bpy.data.objects):
        group.objects.link(obj)
        bpy.context.scene.collection.objects.unlink(obj)
    link("Both", None, instance_type="COLLECTION", instance_collection=group)
    bpy.context.scene.unit_settings.scale_length = 10
    errors = np.linalg.norm(rounding(points(rock)) * (10, 10, 300), axis=1)
    spread = uncured_report().totals.errors["position_error_m"]
    expected = errors.max(), np.sort(errors)[142], np.sqrt((errors**2).mean())
    assert (spread.max, spread.p99, spread.rms) == pytest.approx(expected, rel=0.02)
    assert errors[spread.worst.vertex] == pytest.approx(errors.max(), rel=0.02)
    assert spread.worst.position_m == pytest.approx(points(rock)[spread.worst.vertex] * (10, 10, -300) + (0, 90, 0))


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
def test_screen_error(kind):
    rock = add_rock(size=10)
    add_camera((0, 0, 20), type=kind, lens=36, sensor_width=36, ortho_scale=4)
    errors = np.linalg.norm(rounding(points(rock)), axis=1)
    totals = uncured_report().totals
    scale = 1920 / 4 if kind == "ORTHO" else 1920 / np.linalg.norm(points(rock) - (0, 0, 20), axis=1)
    assert totals.max_screen_error_px == pytest.approx((errors * scale).max(), rel=0.02)
    assert totals.one_pixel_distance_m == (None if kind == "ORTHO" else pytest.approx(errors.max() * 1920, rel=0.02))


def test_uv_error_is_in_texels_of_each_material_set():
    rock = add_rock()
    add_material(rock, "Small", (64, 16))
    add_rock("Bare")
    twin = link("Twin", rock.data)
    twin.material_slots[0].link = "OBJECT"
    twin.material_slots[0].material = add_material(add_cube(), "Large", (512, 512))
    moved = rounding(np.array([uv.vector for uv in rock.data.uv_layers[0].uv]))
    result = uncured_report()
    for name, size in (("Rock", (64, 16)), ("Twin", 512), ("Bare", 2048)):
        assert figures(result, name).max_uv_error_texels == pytest.approx(
            np.linalg.norm(moved * size, axis=1).max(), rel=0.02
        )


def test_a_gap_between_objects_closes_on_the_shared_grid():
    add_neighbours()
    large, small = (points(bpy.data.objects[name]) for name in ("Large", "Small"))
    gap = np.linalg.norm(rounding(large)[:9] - rounding(small)[-9:], axis=1).max()
    assert uncured_report().totals.max_crack_m == pytest.approx(gap, rel=0.02)
    assert gap > 1e-5
    assert uncured_report(grid="shared").totals.max_crack_m == 0


def test_quarter_turns_stay_closed_on_the_shared_grid():
    def height(x, y):
        return 0.1 * np.cos(3 * x) * np.cos(3 * y) + (y > 1)

    steps = np.array([-1, -0.37, 0, 0.37, 1])
    add_sheet("Plain", steps, steps, height)
    add_sheet("Turned", steps, [*steps, 1.9], height, location=(-2, 0, 0), rotation_euler=(0, 0, math.pi / 2))
    assert uncured_report().totals.max_crack_m > 0
    assert uncured_report(grid="shared").totals.max_crack_m == 0


@pytest.mark.parametrize("location", [(0, 0, 0), (5000, 0, 0)])
def test_a_material_border_cracks_only_on_the_slot_grid(location):
    rock = add_rock(location=location)
    add_material(rock), add_material(rock)
    for face in rock.data.polygons[:44]:
        face.material_index = 1
    assert uncured_report().totals.max_crack_m == 0
    assert 1e-6 < uncured_report(grid="slot").totals.max_crack_m < 3e-5


def test_a_prop_beside_a_plane_keeps_its_precision_unless_the_grid_is_shared():
    add_rock("Prop", size=0.01, location=(0, 0, 300)), add_rock("Plane", size=1000)
    assert figures(uncured_report(), "Prop").max_position_error_m < 2e-7
    shared = uncured_report(grid="shared")
    assert figures(shared, "Prop").max_position_error_m > 1e-3
    [loss] = [notice for notice in shared.warnings if notice.code == "shared-grid-loss"]
    assert (loss.object, '"Plane"' in loss.message) == ("Prop", True)


def test_far_from_its_origin_error_is_that_of_float32_decoding():
    rock = add_rock(size=50)
    rock.data.transform(np.array([[1, 0, 0, 1e4], [0, 1, 0, 1e4], [0, 0, 0, 0], [0, 0, 0, 1]]).T.tolist())
    source = points(rock).astype(np.float32)[:, :2]
    step = (np.ptp(source.astype(float), axis=0) / 65535).astype(np.float32)
    codes = np.rint((source.astype(float) - source.min(axis=0)) / step).astype(np.float32)
    expected = np.linalg.norm(source.min(axis=0) + step * codes - source, axis=1).max()
    assert source.min() > 9000
    assert uncured_report().totals.max_position_error_m == pytest.approx(expected, abs=1e-9)
    assert abs(expected - np.linalg.norm(rounding(source.astype(float)), axis=1).max()) > 1e-4


def test_a_single_triangle_and_a_zero_scale():
    add_mesh("Triangle", [(0, 0, 0.3), (1, 0, 0.3), (0, 1, 0.3)], [(0, 1, 2)])
    add_rock("Squashed", scale=(0, 0, 0), location=(5, 5, 5))
    assert uncured_report().totals.max_position_error_m < 1e-7


def test_collapsed_and_flipped_triangles():
    # The first triangle makes the step 1, so the others round to whole numbers.
    corners = [(0, 0), (65535, 0), (0, 65535), (9.8, 10), (10.2, 10), (10, 10.3), (20, 20.4), (24, 21.4), (21, 20.55)]
    add_mesh("Slivers", [(x, y, 0) for x, y in corners], np.arange(9).reshape(3, 3))
    totals = uncured_report().totals
    assert (totals.collapsed_triangles, totals.flipped_triangles) == (1, 1)


def test_posed_error_measures_what_weights_lose():
    rock = add_rock()
    rng = np.random.default_rng(0)
    add_armature(rock, 10, np.where(np.arange(10) < 4, rng.random((144, 10)), 0))
    fine, coarse = (uncured_report(weight_bytes=size).totals.max_posed_error_m for size in (16, 8))
    assert fine < 5e-5 < 1e-3 < coarse < 1e-2
    for group in rock.vertex_groups:
        group.add([5], 0.1, "REPLACE")
    result = uncured_report()
    assert (result.totals.errors["posed_error_m"].worst.vertex, result.totals.max_posed_error_m > 0.05) == (5, True)
    assert "influences-left-out" in codes(result.warnings)


def test_posed_error_is_against_blenders_own_mesh():
    rock = add_rock()
    add_armature(rock, 2, np.full((144, 2), 0.5)).pose.bones["1"].rotation_quaternion = (1, 0, 1, 0)
    rock.modifiers["Armature"].use_deform_preserve_volume = True
    result = uncured_report()
    assert result.totals.max_posed_error_m > 0.01
    assert any(n.code == "not-linear-skinning" and "Preserve Volume" in n.message for n in result.warnings)


def test_an_empty_scene_gives_zeros():
    link("Lamp", bpy.data.lights.new("Lamp", "SUN"))
    result = uncured_report(max_bytes=0)
    assert (result.totals.triangles, result.totals.packed_bytes, result.over_budget) == (0, 0, ())
    assert codes(result.warnings) == {"nothing-to-pack"}


def test_budgets_name_the_object_the_figure_and_the_limit():
    (
        add_rock("Big", size=100),
        add_rock("Bigger", size=200, location=(0, 0, 99)),
        add_rock("Small", location=(0, 0, -99)),
    )
    settings = uncured(max_position_error_m=5e-4, max_bytes=1000)
    result = api.analyze(settings=settings.with_rules([api.Rule("Bigger", {"max_position_error_m": None})]))
    assert [(excess.object, excess.budget) for excess in result.over_budget] == [
        ("Big", "max_position_error_m"),
        (None, "max_bytes"),
    ]
    assert result.over_budget[0].message.endswith("mm is over max-position-error of 0.5 mm")
    assert [entry.name for entry in result.objects] == ["Big", "Bigger", "Small"]


def test_clusters_keep_their_precision_in_the_world_and_say_where_they_are_larger():
    add_rock("Scaled", scale=(7, 7, 7))
    add_armature(add_rock("Skinned", location=(0, 0, 9)), 2, np.full((144, 2), 0.5))
    result = uncured_report(format="cluster", precision_m=1e-3)
    assert 2e-4 < figures(result, "Scaled").max_position_error_m <= 1e-3
    assert (result.totals.max_tangent_error_deg, result.totals.slots) == (None, None)
    assert sum(result.totals.packed_bytes_by_attribute.values()) == result.totals.packed_bytes
    assert result.comparison["vertex20"].totals.packed_bytes == uncured_report().totals.packed_bytes
    assert "Skinned" in {notice.object for notice in result.warnings if notice.code == "larger-than-vertex20"}


def test_attributes_travel_in_spare_channels():
    add_rock().data.attributes.new("wind", "FLOAT", "POINT")
    without, carried = (
        uncured_report(format="cluster"),
        uncured_report(format="cluster", attributes=("wind=uv1", "wnid=uv2")),
    )
    assert "attributes-left-out" in codes(without.warnings) - codes(carried.warnings)
    assert carried.totals.packed_bytes_by_attribute["uv"] == 2 * without.totals.packed_bytes_by_attribute["uv"]
    assert any('"wnid"' in notice.message for notice in carried.warnings)


@pytest.mark.parametrize(("kind", "scale"), [("POINT", (-20, 20, 1)), ("TEXTURE", (0.05, 0.05, 1))])
def test_uv_error_grows_with_the_tiling_of_the_image(kind, scale):
    tree = add_material(add_rock(), image_size=(256, 256)).node_tree
    plain = uncured_report().totals.max_uv_error_texels
    mapping = tree.nodes.new("ShaderNodeMapping")
    mapping.vector_type, mapping.inputs["Scale"].default_value = kind, scale
    tree.links.new(mapping.outputs["Vector"], tree.nodes["Image Texture"].inputs["Vector"])
    assert uncured_report().totals.max_uv_error_texels == pytest.approx(20 * plain, rel=1e-5)


def test_objects_scaled_to_a_point_are_not_searched_for_cracks():
    """Each of their vertices meets all the others, and the floor's."""
    add_sheet("Floor", [-1, 0, 0.7], [-1, 0, 0.7])
    for name in ("Gone", "Gone Too"):
        add_rock(name, scale=(0, 0, 0))
    analysis = run(Session().analyze(bpy.context.scene, uncured()))
    assert not any(part.errors[CRACK].among.any() for part in analysis.parts)
