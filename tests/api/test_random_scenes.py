"""Random animated scenes: the file plays as the scene does at random times, or the verdict is not safe."""

import bpy
import numpy as np
import pytest
from builders import add_rock
from playing import FILES, LIMIT_M, curves_of, file_at, gap_m, scene_at
from rigs import key, limb

from vertpack import api
from vertpack.scene.animation.actions import SlotAction, add_strip

LAST = 12
KINDS = ("CONSTANT", "LINEAR", "BEZIER", "BOUNCE", "SINE")


def key_at_random(rng, owner, obj):
    """Over the whole range, so that its clip begins with the scene."""
    for path in rng.choice(["location", "rotation_euler", "scale"], rng.integers(1, 3), replace=False):
        frames = [1, *rng.uniform(1.5, LAST - 0.5, rng.integers(3)).round(rng.integers(2)), LAST]
        low, high = (0.5, 1.5) if path == "scale" else (-1.5, 1.5)
        key(owner, path, {frame: rng.uniform(low, high, 1 if path == "scale" else 3) * np.ones(3) for frame in frames})
    for curve in curves_of(obj.animation_data.action):
        for point in curve.keyframe_points:
            point.interpolation = rng.choice(KINDS)
        curve.update()


def animate_at_random(rng, obj, earlier):
    if rng.random() < 0.6:
        key_at_random(rng, obj.pose.bones["upper"] if obj.pose else obj, obj)
        if obj.type == "MESH" and rng.random() < 0.3:
            key(obj, "hide_viewport", {frame: bool(rng.integers(2)) for frame in (1, 4, 8)})
        if rng.random() < 0.4:
            action, obj.animation_data.action = SlotAction.of(obj.animation_data), None
            strip = add_strip(obj.animation_data.nla_tracks.new(), action, 1)
            strip.use_reverse, strip.scale = bool(rng.integers(2)), rng.choice([1, 0.7, 2])
    if earlier and rng.random() < 0.5:
        obj.parent = earlier[rng.integers(len(earlier))]
    if earlier and rng.random() < 0.3:
        constraint = obj.constraints.new(rng.choice(["COPY_LOCATION", "COPY_ROTATION", "DAMPED_TRACK"]))
        constraint.target, constraint.influence = earlier[rng.integers(len(earlier))], rng.uniform(0.3, 1)
    if rng.random() < 0.2:
        obj.driver_add("delta_location", 1).driver.expression = rng.choice(["sin(frame)", "floor(frame / 3) / 4"])


def build(seed):
    rng, scene, objects = np.random.default_rng(seed), bpy.context.scene, []
    scene.render.fps, scene.render.fps_base = [(24, 1), (30, 1.001), (60, 1), (12, 1)][rng.integers(4)]
    for index in range(4):
        place = rng.uniform(-2, 2, 3)
        is_rig = rng.random() < 0.25
        obj = limb(f"Rig {index}", place, bend=0)[0] if is_rig else add_rock(f"Rock {index}", 0.5, location=place)
        animate_at_random(rng, obj, objects)
        objects.append(obj)
    scene.frame_end = LAST
    scene.frame_set(int(rng.integers(1, LAST)))
    return rng.uniform(1, LAST, 12).tolist()


def worst_gap_m(seed, path, fit):
    """None unless it is called safe."""
    frames, render = build(seed), bpy.context.scene.render
    truths, seconds = scene_at(frames), [(frame - 1) * render.fps_base / render.fps for frame in frames]
    result = api.export(path, settings=api.Settings().updated(fit=fit, compress=fit))
    if result.verdict != "safe":
        return None
    clips = ["Scene"] if "Scene" in result.animations else list(result.animations)
    return max(map(gap_m, truths, file_at(path, clips, seconds)))


@pytest.mark.once
@pytest.mark.parametrize("name", FILES)
def test_the_file_plays_as_the_scene_or_is_not_called_safe(tmp_path, name):
    gaps = {}
    for seed in range(30):
        bpy.ops.wm.read_homefile(use_empty=True)
        gaps[seed] = worst_gap_m(seed, tmp_path / name, fit=seed % 3 == 0)
    safe = {seed: gap for seed, gap in gaps.items() if gap is not None}
    assert {seed: gap for seed, gap in safe.items() if gap > LIMIT_M} == {}
    assert len(safe) >= 25
