"""Analyze and Export agree, and with no flags the export is safe. Files are judged by three.js or by Blender."""

import bpy
import numpy as np
import pytest
from builders import add_armature, add_cube, add_material, add_mesh, add_rock, add_sheet, codes, deformed
from consumers import three_draws
from damages import add_quads, add_road, flat_quad
from playing import interpolate
from rigs import key, limb
from support import vertpack_here

from vertpack import api
from vertpack.analysis.budgets import VerdictOptions
from vertpack.analysis.contacts import search
from vertpack.gltf.container import Glb

PIXEL_M = VerdictOptions().pixel_m
SEEN_M = PIXEL_M / 4


def settings(**options):
    return api.Settings().updated(**options)


def both(path, **options):
    """The export, once its verdict has been found to be the report's."""
    report, result = api.analyze(settings=settings(**options)), api.export(path, settings=settings(**options))
    for name in ("verdict", "verdict_message", "problems", "kept_safe"):
        assert getattr(report, name) == getattr(result, name)
    return result


def in_world(obj, frame):
    bpy.context.scene.frame_set(frame)
    matrix = np.array(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world)
    return deformed(obj) @ matrix[:3, :3].T + matrix[:3, 3]


def furthest(points, others):
    """From the nearest of the others, both ways."""
    gaps = np.linalg.norm(np.reshape(points, (-1, 1, 3)) - np.reshape(others, (1, -1, 3)), axis=2)
    return max(gaps.min(axis=0).max(), gaps.min(axis=1).max())


def opened(path, name):
    return api.open_file(path).objects[name]


def add_ball(small):
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.93, segments=16, ring_count=8)
    ball = bpy.context.object
    key(ball, "scale", {1: (small,) * 3, 10: (1, 1, 1)})
    return ball


@pytest.mark.parametrize("fit", [False, True])
@pytest.mark.parametrize("small", [0, 0.01, 0.1])
@pytest.mark.parametrize("name", ["dense", "cluster"])
def test_a_ball_that_a_clip_scales_up_is_packed_for_its_full_size(tmp_path, name, small, fit):
    full = in_world(add_ball(small), 10)
    bpy.context.scene.frame_set(1)
    assert both(tmp_path / "a.vpack", format=name, fit=fit).verdict == "safe"
    assert furthest(full, deformed(opened(tmp_path / "a.vpack", "Sphere"))) <= (PIXEL_M / 2 if fit else SEEN_M)


def test_a_precision_that_is_named_is_judged_at_full_size(tmp_path):
    full = in_world(add_ball(0.01), 10)
    bpy.context.scene.frame_set(1)
    problems = both(tmp_path / "a.vpack", format="cluster", precision_m=0.005).problems
    [problem] = (problem for problem in problems if problem.check == "position_error_m")
    assert 'in "SphereAction", frame 10' in problem.message
    assert problem.value == pytest.approx(furthest(full, deformed(opened(tmp_path / "a.vpack", "Sphere"))), rel=0.01)


def test_a_road_that_grows_with_its_markings_is_kept_from_flickering(tmp_path):
    road = add_quads("Road", flat_quad(-100, 100, -4, 4, 0), flat_quad(-100, -99, 5, 6, -0.002))
    marking = add_quads("Marking", flat_quad(-9, 9, -1, 1, 0.001), flat_quad(0, 200, 8, 9, 0), parent=road)
    key(road, "scale", {1: (0, 0, 0), 10: (1, 1, 1)})
    bpy.context.scene.frame_set(1)
    options = {"format": "gltf", "closest_view_m": 50}
    usual = both(tmp_path / "a.glb", **options, keep_safe=False)
    assert [(problem.object, problem.check) for problem in usual.problems] == [(marking.name, "fighting_triangles")]
    assert both(tmp_path / "a.glb", **options).verdict == "safe"


@pytest.mark.once
@pytest.mark.parametrize("keep_safe", [False, True])
def test_playback_finds_the_frame_at_which_a_mesh_is_largest(tmp_path, keep_safe):
    rock = add_rock()
    key(rock, "scale", {1: (1, 1, 1), 25: (200, 200, 200)})
    interpolate(rock, "LINEAR")
    full = in_world(rock, 25)
    bpy.context.scene.frame_set(1)
    result = both(path := tmp_path / "a.glb", format="gltf", keep_safe=keep_safe)
    [(drawn, _)] = three_draws(path, [("RockAction", 10)])
    assert result.playback.max_distance_m == pytest.approx(furthest(full, drawn), rel=0.02, abs=2e-5)
    assert (result.verdict, furthest(full, drawn) <= SEEN_M) == (("safe", True) if keep_safe else ("visible", False))


@pytest.mark.parametrize(("target", "file"), [("vertex20", "a.vpack"), ("gltf", "a.glb")])
@pytest.mark.parametrize("playing", ["Walk", "Junk"])
def test_only_the_chosen_clips_count(tmp_path, target, file, playing):
    rig, body = limb()
    body.data.vertices[5].co.x += 0.0123  # off any grid
    rig.animation_data.action.name = "Walk"
    rig.animation_data.action.use_fake_user, rig.animation_data.action = True, None
    key(rig.pose.bones["lower"], "scale", {1: (1, 1, 1), 9: (5000, 5000, 5000)})
    rig.animation_data.action.name = "Junk"
    rig.animation_data.action.use_fake_user, rig.animation_data.action = True, bpy.data.actions[playing]
    rig.pose.bones["lower"].scale = (1, 1, 1)
    bpy.context.scene.frame_set(1)
    options = {"format": target, "keep_safe": False, "max_posed_error_m": 1e-3}
    every = both(tmp_path / file, **options)
    assert (every.verdict, 'in "Junk"' in every.verdict_message) == ("over-budget", True)
    walk = both(tmp_path / file, **options, export_clips=("Walk",))
    assert (walk.verdict, walk.animations) == ("safe", ("Walk",))


def add_six_bones():
    rock = add_rock()
    armature = add_armature(rock, 6, np.random.default_rng(0).dirichlet(np.ones(6) * 5, len(rock.data.vertices)))
    for bone in armature.pose.bones:
        key(bone, "location", {1: (0, 0, 0), 9: tuple(bone.location)})
        bone.keyframe_insert("rotation_quaternion", frame=1)
    return rock


@pytest.mark.parametrize(
    ("options", "verdict"),
    [({"layout": "godot"}, "safe"), ({"layout": "unity, fbx"}, "visible"), ({"format": "gltf"}, "safe")],
    ids=str,
)
def test_six_bones_a_vertex_have_one_answer(tmp_path, options, verdict):
    posed = in_world(add_six_bones(), 9)
    result = both(tmp_path / "a.glb", **options)
    assert result.verdict == verdict
    assert [cure.encodings for cure in result.kept_safe] == ([("8 influences",)] if "format" in options else [])
    rock = next(obj for obj in api.open_file(tmp_path / "a.glb").objects if obj.modifiers)
    assert furthest(posed, in_world(rock, 9)) <= SEEN_M


def test_with_no_flags_a_vpack_keeps_the_layers_that_a_material_reads(tmp_path):
    add_rock("Plain", location=(3, 0, 0))
    rock, rng = add_rock(), np.random.default_rng(0)
    colors = np.column_stack([rng.random((len(rock.data.vertices), 3)), np.ones(len(rock.data.vertices))])
    rock.data.color_attributes.new("Dirt", "FLOAT_COLOR", "POINT").data.foreach_set("color", colors.ravel())
    rock.data.uv_layers.new(name="Detail")
    tree = add_material(rock, image_size=(64, 64)).node_tree
    uv, paint = tree.nodes.new("ShaderNodeUVMap"), tree.nodes.new("ShaderNodeVertexColor")
    uv.uv_map, paint.layer_name = "Detail", "Dirt"
    tree.links.new(uv.outputs[0], tree.nodes["Image Texture"].inputs["Vector"])
    tree.links.new(paint.outputs[0], tree.nodes["Principled BSDF"].inputs["Emission Color"])

    assert both(tmp_path / "a.vpack", format="vertex20").verdict == "visible"
    result = both(tmp_path / "a.vpack")
    assert result.verdict == "safe"
    assert [cure.message for cure in result.kept_safe] == [
        "Rock has the Flex format: Vertex20 has no room for its further UV maps and colours"
    ]
    assert {figures.name: figures.format for figures in api.analyze().objects} == {"Rock": "flex", "Plain": "vertex20"}
    back = opened(tmp_path / "a.vpack", "Rock").data
    assert [layer.name for layer in back.uv_layers] == ["UVMap", "Detail"]
    assert furthest([each.color[:3] for each in back.color_attributes["Dirt"].data], colors[:, :3]) < 0.01


@pytest.mark.once
@pytest.mark.parametrize("compress", [False, True])
def test_with_no_flags_markings_stay_above_their_road(tmp_path, compress):
    add_road()
    add_rock(location=(0, 20, 0))
    heights = {}
    for keep_safe in (False, True):
        result = both(path := tmp_path / "a.glb", format="gltf", compress=compress, keep_safe=keep_safe)
        [(drawn, _)] = three_draws(path, [(None, 0)])
        heights[result.verdict] = np.sort(drawn[drawn[..., 1].max(axis=1) < 5][..., 2].min(axis=1))
    assert heights["visible"][2:].max() < 5e-4
    assert (heights["safe"][2:] - heights["safe"][:2].max()).min() > 5e-4
    [cure] = result.kept_safe
    assert (cure.object, "fighting_triangles" in cure.checks) == ("Road", True)
    assert "20 triangles will flicker" in cure.message


def test_auto_takes_another_grid_before_another_format():
    steps = np.linspace(0, 1, 7) ** 1.3
    add_sheet("Left", -20 * steps[::-1], 9 * steps, lambda x, y: np.sin(y) + x / 7)
    add_sheet("Right", 13 * steps, 9 * steps, lambda x, y: np.sin(y) + x / 3)
    crack_m = api.analyze(settings=settings(keep_safe=False)).totals.max_crack_m
    report = api.analyze(settings=settings(closest_view_m=0.9 * crack_m / SEEN_M, max_position_error_m=1))
    assert (report.verdict, {figures.format for figures in report.objects}) == ("safe", {"vertex20"})
    assert {cure.checks for cure in report.kept_safe} == {("crack_m",)}
    assert report.totals.max_crack_m < 0.9 * crack_m


def test_a_neighbour_that_needs_no_cure_keeps_its_format():
    plateaus = (flat_quad(x, x + 1, 0, 1, 0.0001 * x) for x in range(1, 10))
    add_quads("Slope", flat_quad(-9, -8, 0, 1, 0), *plateaus, flat_quad(20, 21, 0, 1, 65.535))
    add_quads("Sign", *(flat_quad(x + 0.2, x + 0.8, 0.2, 0.8, 0.0001 * x + 1e-4) for x in range(1, 10)))
    report = api.analyze(settings=settings(closest_view_m=20))
    assert api.analyze(settings=settings(closest_view_m=20, keep_safe=False)).totals.fighting_triangles
    assert report.verdict == "safe"
    assert {figures.name: figures.format for figures in report.objects} == {"Slope": "flex", "Sign": "vertex20"}


@pytest.mark.parametrize("name", ["auto", "flex", "gltf", "cluster", "dense"])
def test_every_format_is_kept_safe_from_a_closer_view(name):
    add_rock()
    usual, kept = (
        api.analyze(settings=settings(format=name, closest_view_m=0.015 / 4, keep_safe=on)) for on in (False, True)
    )
    assert (usual.verdict, kept.verdict) == ("visible", "safe")
    [cure] = kept.kept_safe
    assert (cure.checks, len(cure.encodings)) == (("position_error_m",), 1)
    assert kept.totals.max_normal_error_deg == pytest.approx(usual.totals.max_normal_error_deg, abs=0.01)


@pytest.mark.parametrize("fit", [False, True])
@pytest.mark.parametrize(
    ("named", "check"),
    [
        ({"format": "gltf", "normal_bits": 8}, "normal_error_deg"),
        ({"format": "dense", "precision_m": 0.01}, "position_error_m"),
        ({"layout": "position=half", "closest_view_m": 0.25}, "position_error_m"),
        ({"format": "vertex20", "closest_view_m": 0.01}, "position_error_m"),
    ],
    ids=str,
)
def test_what_the_user_names_is_obeyed_and_judged(named, check, fit):
    add_rock(scale=(0.1, 1, 9))
    assert check in {problem.check for problem in api.analyze(settings=settings(**named, fit=fit)).problems}


def test_a_tight_budget_only_judges_unless_there_is_a_fit():
    add_rock()
    reports = (api.analyze(settings=settings(max_position_error_m=1e-7, fit=fit)) for fit in (False, True))
    assert [(report.verdict, report.objects[0].format) for report in reports] == [
        ("over-budget", "vertex20"),
        ("safe", "flex"),
    ]


@pytest.mark.parametrize("name", ["auto", "gltf"])
def test_what_no_encoding_cures_makes_no_mesh_larger(name):
    _, body = limb()
    body.modifiers["Armature"].use_deform_preserve_volume = True
    usual, kept = (api.analyze(settings=settings(format=name, keep_safe=on)) for on in (False, True))
    assert (kept.verdict, kept.kept_safe, kept.totals.packed_bytes) == ("visible", (), usual.totals.packed_bytes)


@pytest.mark.parametrize("file", ["a.vpack", "a.glb"])
def test_a_missing_library_leaves_the_good_file_whole(tmp_path, file):
    add_cube("Linked")
    bpy.ops.wm.save_as_mainfile(filepath=str(library := tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    add_rock()
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.objects = ["Linked"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    bpy.ops.wm.save_as_mainfile(filepath=str(blend := tmp_path / "level.blend"))
    command = "export", blend, "-o", tmp_path / file
    assert vertpack_here(*command).returncode == 0
    good = (tmp_path / file).read_bytes()

    library.unlink()
    refused = vertpack_here(*command)
    assert (refused.returncode, "library.blend" in refused.stderr, "allow-incomplete" in refused.stderr) == (
        2,
        True,
        True,
    )
    assert (tmp_path / file).read_bytes() == good
    assert vertpack_here(*command, "--allow-incomplete").returncode == 0
    assert len((tmp_path / file).read_bytes()) < len(good)


def test_a_missing_texture_stops_only_the_file_that_would_hold_it(tmp_path):
    image = add_material(add_rock(), image_size=(4, 4)).node_tree.nodes["Image Texture"].image
    image.source, image.filepath = "FILE", str(tmp_path / "gone.png")
    assert both(tmp_path / "a.vpack").verdict == "safe"
    with pytest.raises(api.InputError, match=r"nothing was written.*images not found"):
        api.export(tmp_path / "a.glb")
    assert not (tmp_path / "a.glb").exists()
    assert both(tmp_path / "a.glb", format="gltf", allow_incomplete=True).verdict == "incomplete"


def test_a_search_that_stops_early_is_never_safe(tmp_path, monkeypatch):
    add_road()
    monkeypatch.setattr(search.Search, "_allowance", lambda *_: search.Allowance(0))
    result = both(tmp_path / "a.vpack", format="cluster")  # which has no floats, where there is nothing to search for
    assert (result.verdict, "fighting-partly-measured" in codes(result.warnings)) == ("incomplete", True)
    with pytest.raises(api.InputError, match="nothing was written"):
        api.export(tmp_path / "b.vpack", settings=settings(format="cluster", strict=True))


def test_a_fit_finds_the_ground_under_a_decal_that_is_seen_from_far(tmp_path):
    steps = np.linspace(-50, 50, 14)
    add_sheet("Ground", steps, steps, lambda x, y: 0.37 + x / 40)
    add_mesh("Decal", [(x, y, 0.42 + x / 40) for x, y in ((-9, -9), (9, -9), (9, 9), (-9, 9))], [range(4)])
    result = both(tmp_path / "a.vpack", format="dense", fit=True, closest_view_m=2000)
    assert (result.verdict, "fit-limit-not-kept" in codes(result.warnings)) == ("safe", False)
    ground = opened(tmp_path / "a.vpack", "Ground")
    for corner in deformed(bpy.data.objects["Decal"]):
        hit, below, *_ = ground.ray_cast((*corner[:2], 100), (0, 0, -1))
        assert (hit, corner[2] - below.z > 0.025) == (True, True)


@pytest.mark.parametrize(
    ("options", "compressed"),
    [(api.GltfOptions(compress=False), False), (api.GltfOptions(normal_bits=16), True), (None, True)],
)
def test_the_options_of_an_export_win_over_the_settings(tmp_path, options, compressed):
    add_rock()
    api.export(tmp_path / "a.glb", settings=settings(compress=True), options=options)
    used = Glb.parse((tmp_path / "a.glb").read_bytes()).json["extensionsUsed"]
    assert ("EXT_meshopt_compression" in used) == compressed


def test_without_keep_safe_a_vpack_is_checked_only_on_request(tmp_path):
    add_road()
    verdicts = (
        api.export(tmp_path / "a.vpack", settings=settings(keep_safe=False, **asking)).verdict
        for asking in ({}, {"strict": True})
    )
    assert list(verdicts) == [None, "visible"]


@pytest.mark.parametrize("switch", ["keep_safe", "fit"])
def test_a_rule_that_cures_an_object_cures_its_levels_too(switch):
    add_rock(size=300)
    add_sheet("Rock_LOD1", [0, 101.3, 300], [0, 77.7, 300])
    usual = settings(keep_safe=False, max_position_error_m=0.0011)  # which holds however far away a level is drawn
    assert "LOD 1" in api.analyze(settings=usual).verdict_message
    assert api.analyze(settings=usual.with_rules([api.Rule("Rock", {switch: True})])).verdict == "safe"
