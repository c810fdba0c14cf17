"""Shape keys under modifiers that change the faces, pinned and absolute, judged by the mesh that Blender shows."""

import bpy
import numpy as np
import pytest
from builders import add_cube, add_mesh, add_rock, add_sheet, codes, deformed
from consumers import three_draws, validator_errors
from glbs import assert_same_triangles, drawn, reimport, triangulate
from mathutils.bvhtree import BVHTree

from vertpack import api
from vertpack.scene.read.key_weights import key_weights

FILES = {
    "glb": ("a.glb", {}),
    "fitted": ("a.glb", {"fit": True}),
    "auto": ("a.vpack", {}),
    "dense": ("a.vpack", {"format": "dense", "fit": True}),
}
LIMIT_M = 1.1e-3


def export(folder, kind, **further):
    name, values = FILES[kind]
    return folder / name, api.export(folder / name, None, api.Settings().updated(**values, **further))


def add_key(obj, name, moves):
    """`moves` are by vertex."""
    if not obj.data.shape_keys:
        obj.shape_key_add(name="Basis")
    key = obj.shape_key_add(name=name, from_mix=False)
    key.value = 0
    for vertex, move in moves.items():
        key.data[vertex].co = np.add(key.data[vertex].co, move)
    return key


def half_face():
    """Its first four vertices lie on the mirror's plane."""
    obj = add_sheet("Face", np.linspace(0, 0.3, 4), np.linspace(0, 0.3, 4), lambda x, y: 0.3 * y - 0.2 * x)
    obj.modifiers.new("Mirror", "MIRROR")
    add_key(obj, "Smile", {9: (0, 0, 0.05)})
    add_key(obj, "Seam", {1: (0.002, 0, 0.01)})
    add_key(obj, "Frown", {2: (0, 0, -0.03), 14: (0.02, 0, 0)})
    return obj


def welded():
    obj = add_sheet("Sheet", np.linspace(0, 0.3, 4), np.linspace(0, 0.3, 4))
    obj.modifiers.new("Weld", "WELD")
    add_key(obj, "Close", dict.fromkeys(range(12, 16), (-0.1, 0, 0)))
    return obj


def edge_split():
    obj = add_sheet("Sheet", np.linspace(0, 0.3, 4), np.linspace(0, 0.3, 4))
    obj.modifiers.new("Split", "EDGE_SPLIT")
    add_key(obj, "Fold", dict.fromkeys(range(12, 16), (0, 0, 0.2)))
    return obj


def cut_anew():
    obj = add_sheet("Sheet", np.linspace(0, 0.3, 4), [0, 0.1, 0.22])
    triangulate(obj)
    add_key(obj, "Left", dict.fromkeys(range(1, 12, 3), (-0.04, 0, 0)))
    add_key(obj, "Right", dict.fromkeys(range(1, 12, 3), (0.04, 0, 0)))
    return obj


def drilled(move=(0.03, 0, 0)):
    """The key slides the faces under the drill."""
    obj = add_sheet("Sheet", np.linspace(-1, 1, 6), np.linspace(-1, 1, 6))
    obj.modifiers.new("Thick", "SOLIDIFY").thickness = 0.1
    drill = add_cube("Drill", size=0.3, location=(0.01, 0.02, 0))
    obj.modifiers.new("Boolean", "BOOLEAN").object = drill
    drill.hide_set(True)
    add_key(obj, "Slide", dict.fromkeys(range(36), move))
    return obj


def showing(name=None, value=1.0):
    for keys in bpy.data.shape_keys:
        for key in keys.key_blocks[1:]:
            key.value = value * (key.name == name)
    return drawn()


def load(path):
    if path.suffix == ".glb":
        reimport(path)
        return
    bpy.ops.wm.read_homefile(use_empty=True)
    api.import_file(path)
    for animation in filter(None, (keys.animation_data for keys in bpy.data.shape_keys)):
        animation.nla_tracks[0].mute = False


def apart(a, b):
    """The furthest that a corner of either lies from the other's triangles."""

    def furthest(points, surface):
        corners = surface.positions.reshape(-1, 3)
        tree = BVHTree.FromPolygons(corners.tolist(), np.arange(len(corners)).reshape(-1, 3).tolist())
        return max(tree.find_nearest(point)[3] for point in points.positions.reshape(-1, 3).tolist())

    return max(furthest(a, b), furthest(b, a))


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("build", [half_face, welded, edge_split, cut_anew, drilled])
def test_every_key_gives_the_shape_that_blender_shows(build, kind, tmp_path):
    names = build().data.shape_keys.key_blocks.keys()[1:]
    shapes = {(name, value): showing(name, value) for name in names for value in (0.6, 1)}
    showing()
    path, result = export(tmp_path, kind)
    assert result.verdict == "safe", result.verdict_message
    assert "shape-keys-left-out" not in codes(result.warnings)
    load(path)
    assert bpy.data.shape_keys[0].key_blocks.keys()[1:] == names
    for (name, value), shape in shapes.items():
        assert apart(shape, showing(name, value)) < LIMIT_M


@pytest.mark.parametrize("values", [{}, {"format": "cluster"}, {"format": "vertex20"}, {"format": "dense"}])
def test_a_key_that_has_opened_the_seam_closes_it_again(values, tmp_path):
    half_face()
    closed, opened = showing(), showing("Seam")
    path = tmp_path / "a.vpack"
    assert api.export(path, None, api.Settings().updated(**values)).verdict == "safe"
    load(path)
    assert_same_triangles(opened, drawn().positions, 3e-4)
    assert_same_triangles(closed, showing().positions, 3e-4)


@pytest.mark.outside
@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("kind", ["glb", "fitted"])
def test_three_js_opens_the_seam(kind, compress, tmp_path):
    seam = half_face().data.shape_keys.key_blocks["Seam"]
    for frame, value in ((24, 1), (0, 0)):
        seam.value = value
        seam.keyframe_insert("value", frame=frame)
    path, result = export(tmp_path, kind, compress=compress)
    assert result.verdict == "safe", result.verdict_message
    assert not validator_errors(path)
    [(positions, _)] = three_draws(path, [(bpy.data.actions[0].name, 1)])
    assert_same_triangles(drawn(24), positions, 6e-4)


@pytest.mark.parametrize("kind", ["glb", "auto"])
@pytest.mark.parametrize("move", [(0, 0, 0.4), (0.3, 0, 0)], ids=["the hole closes", "other faces are cut"])
def test_a_key_that_no_morph_target_can_follow_is_a_problem(move, kind, tmp_path):
    drilled(move)
    _, result = export(tmp_path, kind)
    assert result.verdict == "visible"
    assert all(words in result.verdict_message for words in ('"Slide"', "Apply the modifiers"))


@pytest.mark.parametrize("kind", ["glb", "auto"])
def test_a_key_that_changes_the_faces_at_once_stays_as_it_is_and_the_others_are_kept(kind, tmp_path):
    obj = add_sheet("Sheet", np.linspace(0, 0.3, 4), np.linspace(0, 0.3, 4))
    obj.modifiers.new("Mirror", "MIRROR").merge_threshold = 1e-6
    obj.modifiers.new("Thick", "SOLIDIFY")  # which gives an open seam a rim
    add_key(obj, "Open", {1: (0.05, 0, 0)})
    add_key(obj, "Lift", {15: (0, 0, 0.05)})
    shown = showing("Open")
    path, result = export(tmp_path, kind)
    assert (result.verdict, "shape-keys-not-held" in codes(result.warnings)) == ("visible", True)
    load(path)
    assert bpy.data.shape_keys[0].key_blocks.keys()[1:] == ["Lift"]
    assert apart(shown, drawn()) < 1e-4


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("pinned", [0, 1, 3])
def test_pinned_keys_are_kept_with_the_shape_on_show(pinned, kind, tmp_path):
    obj = half_face()
    blocks = obj.data.shape_keys.key_blocks
    blocks["Frown"].relative_key = blocks["Smile"]
    shapes = {name: showing(name) for name in ("Smile", "Frown")}
    obj.show_only_shape_key, obj.active_shape_key_index = True, pinned
    shown = drawn()
    path, result = export(tmp_path, kind)
    assert result.verdict == "safe"
    load(path)
    assert apart(shown, drawn()) < LIMIT_M
    assert all(apart(shape, showing(name)) < LIMIT_M for name, shape in shapes.items())


@pytest.mark.parametrize("kind", ["glb", "auto"])
def test_the_clip_of_pinned_keys_is_kept(kind, tmp_path):
    obj = half_face()
    smile = obj.data.shape_keys.key_blocks["Smile"]
    for frame, value in ((24, 1), (0, 0)):
        smile.value = value
        smile.keyframe_insert("value", frame=frame)
    smiling = drawn(24)
    bpy.context.scene.frame_set(0)
    obj.show_only_shape_key, obj.active_shape_key_index = True, 0
    path, result = export(tmp_path, kind)
    assert result.verdict == "safe", result.verdict_message
    load(path)
    assert apart(smiling, drawn(24)) < LIMIT_M


def absolute_rock(*interpolations):
    obj, rng = add_rock(), np.random.default_rng(0)
    triangulate(obj)
    for name in "ABC":
        add_key(obj, name, dict(enumerate(rng.normal(0, 0.01, (144, 3)))))
    keys = obj.data.shape_keys
    keys.use_relative = False
    for key, interpolation in zip(keys.key_blocks, interpolations * 4, strict=False):
        key.interpolation = interpolation
    return obj, keys


@pytest.mark.parametrize(
    "interpolations",
    [["KEY_LINEAR"], ["KEY_CARDINAL"], ["KEY_CATMULL_ROM"], ["KEY_BSPLINE"], ["KEY_LINEAR", "KEY_BSPLINE"]],
)
def test_absolute_keys_get_the_weights_of_blenders_spline(interpolations):
    obj, keys = absolute_rock(*interpolations)
    shapes = np.array([[point.co for point in key.data] for key in keys.key_blocks])
    for keys.eval_time in (0, 3, 10, 14, 20, 27, 30, 45):
        weights = key_weights(obj, bpy.context.evaluated_depsgraph_get())
        assert np.tensordot(weights, shapes, 1) == pytest.approx(deformed(obj), abs=1e-6), keys.eval_time


@pytest.mark.parametrize("kind", FILES)
def test_absolute_keys_play_as_in_blender(kind, tmp_path):
    _, keys = absolute_rock("KEY_CARDINAL")
    for frame, keys.eval_time in ((0, 0), (24, 30)):
        keys.keyframe_insert("eval_time", frame=frame)
    shown = {frame: drawn(frame) for frame in (24, 0, 17, 9)}
    path, result = export(tmp_path, kind)
    assert result.verdict == "safe", result.verdict_message
    load(path)
    for key in bpy.data.shape_keys[0].key_blocks if path.suffix == ".glb" else ():
        key.slider_min, key.slider_max = -1, 2  # or Blender's importer would clamp the spline's weights
    for frame, source in shown.items():
        back = drawn(frame).positions.reshape(-1, 1, 3)
        assert np.linalg.norm(back - source.positions.reshape(-1, 3), axis=2).min(axis=1).max() < LIMIT_M


@pytest.mark.parametrize("packed", ["vertex20", "cluster"])
@pytest.mark.parametrize(("parting_m", "verdict"), [(0.25, "visible"), (1e-4, "safe")])
def test_corners_that_a_format_joins_are_a_problem_where_that_would_show(packed, parting_m, verdict, tmp_path):
    lips = add_mesh("Lips", [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 0), (0, -1, 0), (1, 0, 0)], [(0, 1, 2), (3, 4, 5)])
    add_key(lips, "Open", {3: (0, -parting_m, 0)})
    result = api.export(tmp_path / "a.vpack", None, api.Settings().updated(format=packed))
    assert (result.verdict, "shape-keys-joined" in codes(result.warnings)) == (verdict, True)
