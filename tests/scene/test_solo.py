"""Posing armatures on their own gives the very bits that playing the scene does, or is not done."""

import bpy
import numpy as np
import pytest
from rigs import add, assert_as_blender_shows, drive, key, limb, reach_for, sampled
from support import MANNEQUIN, sample_asset

from vertpack import api
from vertpack.scene.animation.actions import SlotAction, add_strip, clear_tracks
from vertpack.scene.animation.crowd import motion as sampling
from vertpack.scene.animation.crowd import solo


def compared(monkeypatch, scene=None, rate_hz=60.0):
    """The armatures that were posed on their own, and the motion, which is that of the plain way."""
    posed = []

    def noting(*arguments):
        poses = yield from solo.solo_poses(*arguments)
        posed.extend(poses)
        return poses

    monkeypatch.setattr(sampling, "solo_poses", noting)
    before = [len(blocks) for blocks in (bpy.data.actions, bpy.data.objects, bpy.data.scenes)]
    quick = sampled(scene, rate_hz)
    assert [len(blocks) for blocks in (bpy.data.actions, bpy.data.objects, bpy.data.scenes)] == before
    monkeypatch.setattr(sampling, "only_posing", lambda drawn: [])
    for ours, plain in zip(quick.groups, sampled(scene, rate_hz).groups, strict=True):
        for name in ("palettes", "matrices", "visible", "reshaped", "heads"):
            assert np.array_equal(getattr(ours, name), getattr(plain, name)), name
    return sorted(posed), quick


def clip_of(rig):
    return SlotAction(rig.animation_data.action, getattr(rig.animation_data, "action_slot", None))


def looped(rig, start=-2.3, repeats=3):
    clip = clip_of(rig)
    return add_strip(clear_tracks(rig).nla_tracks.new(), clip, start, repeats)


def level_curve(rig):
    """One that holds the lower bone away from its unkeyed place."""
    bone = rig.pose.bones["lower"]
    key(bone, "location", {1: (0.25, 0, 0), 9: (0.25, 0, 0)})
    bone.location.x = 7
    return next(curve for curve in clip_of(rig).curves if curve.data_path.endswith("location"))


@pytest.mark.parametrize(
    "kind",
    [
        "action",
        "strip",
        "slow strip",
        "level",
        "bulging",
        "noisy",
        "elastic",
        "hidden",
        "carried",
        "blinks",
        "on a bone",
    ],
)
def test_one_clip_is_posed_on_its_own(kind, monkeypatch):
    rig, body = limb(location=(1, 2, 3))
    match kind:
        case "strip":
            looped(rig)
        case "slow strip":
            looped(rig).scale = 1.37
        case "level":
            level_curve(rig)
        case "bulging":
            point = level_curve(rig).keyframe_points[0]
            point.handle_right_type, point.handle_right = "FREE", (3, 2)
        case "noisy":
            level_curve(rig).modifiers.new("NOISE")
        case "elastic":
            level_curve(rig).keyframe_points[0].interpolation = "ELASTIC"
        case "hidden":
            rig.hide_viewport = True
        case "carried":
            rig.parent = add("Cart")
            key(rig.parent, "location", {1: (0, 0, 0), 9: (1, 0, 0)})
        case "blinks":
            key(body, "hide_viewport", {1: False, 3: True, 5: False})
        case "on a bone":
            body.parent_type, body.parent_bone = "BONE", "upper"
    monkeypatch.setattr(solo, "_COMPARED_FRAMES", 0)  # it must be right without that safeguard
    posed, motion = compared(monkeypatch)
    assert posed == ["Rig"]
    assert_as_blender_shows(motion, frames=(0, 18))


@pytest.mark.parametrize(
    "kind",
    ["ik", "driver", "object keys", "muted", "reversed", "fades", "ends", "two tracks", "remapped", "shape keys"],
)
def test_anything_else_is_played_the_plain_way(kind, monkeypatch):
    rig, body = limb()
    limb("Other", (3, 0, 0))
    match kind:
        case "ik":
            reach_for(rig)
        case "driver":
            drive(rig.pose.bones["lower"], "location", 0, rig)
        case "object keys":
            key(rig, "location", {1: (0, 0, 0), 9: (1, 0, 0)})
        case "muted":
            level_curve(rig).mute = True
        case "reversed":
            looped(rig).use_reverse = True
        case "fades":
            looped(rig).blend_in = 6
        case "ends":
            looped(rig, repeats=1)
        case "two tracks":
            clip = clip_of(rig)
            looped(rig)
            add_strip(rig.animation_data.nla_tracks.new(), clip, 4)
        case "remapped":
            bpy.context.scene.render.frame_map_new = 50
        case "shape keys":
            body.shape_key_add()
            key(body.shape_key_add(), "value", {1: 0, 9: 1})
    monkeypatch.setattr(solo, "_COMPARED_FRAMES", 0)
    assert compared(monkeypatch)[0] == ([] if kind == "remapped" else ["Other"])


def test_copies_that_differ_in_an_unkeyed_bone_keep_their_own_poses(monkeypatch):
    limb()
    crowd = api.build_crowd(count=3)
    crowd.frame_end = 12
    crowd.objects["Rig.001"].pose.bones["lower"].scale.x = 2
    monkeypatch.setattr(solo, "_COMPARED_FRAMES", 0)
    assert compared(monkeypatch, crowd)[0] == ["Rig.000", "Rig.001", "Rig.002"]


def test_poses_that_blender_does_not_confirm_are_dropped(monkeypatch):
    looped(limb()[0])
    monkeypatch.setattr(solo, "_strip_moments", lambda strip, times: times)
    assert compared(monkeypatch)[0] == []


def test_the_meshes_of_a_character_share_their_palettes():
    body = limb()[1]
    for name, x in (("Same", 0), ("Shifted", 1)):
        copy = body.copy()
        copy.name, copy.location.x = name, x
        bpy.context.scene.collection.objects.link(copy)
    motion = sampled()
    first, same, shifted = (group.palettes for group in motion.groups)
    assert first is same is not shifted
    assert_as_blender_shows(motion)


@pytest.mark.once
def test_a_real_crowd(monkeypatch):
    crowd = api.build_crowd(api.open_file(sample_asset(MANNEQUIN)), count=5)
    assert len(compared(monkeypatch, crowd, rate_hz=3.7)[0]) == 5
