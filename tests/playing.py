"""An exported file as others play it, beside Blender's own scene. Points are (N, 3) in metres, in Blender's axes."""

import math

import bpy
import numpy as np
from consumers import three_draws
from props import apart

from vertpack import api
from vertpack.analysis.checks.posed import POSED

LIMIT_M = api.Settings().limit(POSED)
FILES = ("a.glb", "a.vpack")


def curves_of(action):
    if bpy.app.version < (4, 4):
        return list(action.fcurves)
    return [curve for bag in action.layers[0].strips[0].channelbags for curve in bag.fcurves]


def interpolate(obj, kind, frames=None):
    """The keys of its action at these frames, or all of them."""
    for curve in curves_of(obj.animation_data.action):
        for point in curve.keyframe_points:
            if frames is None or point.co.x in frames:
                point.interpolation = kind
        curve.update()


def scene_at(frames):
    """The vertices that Blender renders and shows."""
    scene, now, found = bpy.context.scene, bpy.context.scene.frame_current, []
    for frame in frames:
        scene.frame_set(math.floor(frame), subframe=frame % 1)
        found.append(_drawn(scene))
    scene.frame_set(now)
    return found


def _drawn(scene):
    points = [np.empty((0, 3))]
    for each in scene.view_layers[0].depsgraph.object_instances:
        matrix = np.array(each.matrix_world)
        if each.object.type == "MESH" and matrix[:3, :3].any() and not each.object.hide_render:
            points.append(
                np.array([vertex.co for vertex in each.object.data.vertices]) @ matrix[:3, :3].T + matrix[:3, 3]
            )
    return np.concatenate(points) * scene.unit_settings.scale_length


def file_at(path, clips, seconds):
    """With these `clips` playing together: a .glb in three.js, and a .vpack imported into Blender."""
    if path.suffix == ".glb":
        drawn = three_draws(path, [(clips, time) for time in seconds])
        return [corners[np.ptp(corners, axis=1).any(axis=1)].reshape(-1, 3) for corners, _ in drawn]
    scene = api.open_file(path)
    starts = set()
    for player in (*bpy.data.objects, *bpy.data.shape_keys):
        for track in player.animation_data.nla_tracks if player.animation_data else ():
            track.mute = track.name not in clips
            starts |= set() if track.mute else {track.strips[0].frame_start}
    [start] = starts or {0}
    return scene_at([start + time * scene.render.fps / scene.render.fps_base for time in seconds])


def gap_m(these, those):
    """Between two sets of points, of which both may be empty."""
    return apart(these, those) if len(these) and len(those) else 0 if len(these) == len(those) else math.inf


def assert_plays_as_the_scene(path, clip, start, frames, **options):
    """The export is safe, and its `clip` is the scene from the frame `start` on. Returns the result."""
    render, truths = bpy.context.scene.render, scene_at(frames)
    seconds = [(frame - start) * render.fps_base / render.fps for frame in frames]
    result = api.export(path, settings=api.Settings().updated(**options))
    assert result.verdict == "safe", result.verdict_message
    gaps = [gap_m(*pair) for pair in zip(truths, file_at(path, [clip], seconds), strict=True)]
    assert max(gaps) <= LIMIT_M, {frame: gap for frame, gap in zip(frames, gaps, strict=True) if gap > LIMIT_M}
    return result
