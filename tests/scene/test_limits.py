import bpy
import numpy as np
import pytest
from batches import save_blend
from builders import add_cube, link
from rigs import limb
from support import vertpack

from vertpack import api
from vertpack.scene.animation.crowd import motion
from vertpack.scene.read import asset, survey


def test_nested_collections_are_refused_without_being_expanded(monkeypatch):
    monkeypatch.delattr(asset, "survey")
    monkeypatch.delattr(motion, "skinned_by_owner")
    inner = bpy.data.collections.new("0")
    inner.objects.link(add_cube())
    for level in range(1, 10):
        outer = bpy.data.collections.new(str(level))
        for _ in range(10):
            empty = bpy.data.objects.new("Instance", None)
            empty.instance_type, empty.instance_collection = "COLLECTION", inner
            outer.objects.link(empty)
        inner = outer
    link("All", None, instance_type="COLLECTION", instance_collection=inner)
    for job in (api.analyze, api.simulate):
        # A thousand million cubes, and the empties above them.
        with pytest.raises(api.InputError, match="2,111,111,110 instances, more than the limit of 5,000,000"):
            job()


def test_scattered_instances_count(monkeypatch):
    points = bpy.data.meshes.new("Points")
    points.from_pydata(np.arange(300).reshape(100, 3).tolist(), [], [])
    add_cube().parent = link("Points", points, instance_type="VERTS")
    monkeypatch.setattr(survey, "MOST_INSTANCES", 99)
    with pytest.raises(api.InputError, match="instances, more than the limit of 99"):
        api.analyze()


def test_stored_triangles_are_counted_before_any_is_read(monkeypatch):
    cube = add_cube()
    link("Twin", cube.data)
    add_cube("Dense").modifiers.new("Subdivision", "SUBSURF").levels = 2
    monkeypatch.setattr(survey, "MOST_TRIANGLES", 12 + 192)
    assert api.analyze().totals.triangles == 2 * 12 + 192
    monkeypatch.setattr(survey, "MOST_TRIANGLES", 203)
    assert api.analyze(objects=["Dense"]).totals.triangles == 192
    monkeypatch.delattr(asset, "read_until")
    with pytest.raises(api.InputError, match=r'204 triangles, more than the limit of 203: .*"Dense", which has 192'):
        api.analyze()


def test_a_stray_key_is_refused_before_its_clip_is_sampled(tmp_path, frames_played):
    rig, _ = limb()
    rig.pose.bones["upper"].keyframe_insert("rotation_euler", frame=1_000_000)
    action = rig.animation_data.action
    with pytest.raises(api.InputError, match=f'1,000,000 frames in the action "{action.name}".*stray key'):
        api.export(tmp_path / "a.glb")
    assert len(frames_played) < 100
    action.use_frame_range, action.frame_start, action.frame_end = True, 1, 9
    assert len(api.export(tmp_path / "a.glb").animations) == 1
    assert 9 in frames_played


def test_a_scenes_own_avatars_count():
    character = bpy.data.collections.new("Character")
    for obj in limb():
        character.objects.link(obj)
    for _ in range(2000):
        link("Extra", None, instance_type="COLLECTION", instance_collection=character)
    with pytest.raises(api.InputError, match="2,001 avatars, more than the limit of 2,000"):
        api.simulate()


@pytest.mark.parametrize("command", ["report", pytest.param("batch", marks=pytest.mark.once)])
def test_a_files_scripts_run_only_when_asked(tmp_path, command):
    def said():
        """A batch has each file's notes in that file's own document."""
        return result.stdout if command == "report" else next(tmp_path.rglob("a.blend.json")).read_text()

    marker = tmp_path / "ran"
    file = save_blend(tmp_path / "a.blend", script=f"open({str(marker)!r}, 'w').close()")
    result = vertpack(command, file, "--json", cwd=tmp_path)
    assert (result.returncode, marker.exists()) == (0, False)
    assert "scripts-skipped" in said()
    result = vertpack(command, file, "--json", "--run-scripts", cwd=tmp_path)
    assert (result.returncode, marker.exists()) == (0, True)
    assert "scripts-skipped" not in said()
