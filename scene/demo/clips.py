"""The fox's looping actions. Each is a function from a phase, 0 to 2 pi, to a pose."""

from collections.abc import Callable
from dataclasses import dataclass
from math import acos, cos, pi, radians, sin

import bpy
import numpy as np
from mathutils import Euler, Quaternion, Vector

from ..write.actions import add_slot
from .rig import BONES, SIDES
from .shapes import Triple


@dataclass(frozen=True)
class Stance:
    """One side of a pose, written as for the left; the right is mirrored. Angles are in degrees."""

    arm: Triple
    forearm: Triple
    hand: Triple
    ankle_m: Triple
    foot: Triple


@dataclass(frozen=True)
class Pose:
    """Turns are in degrees about the armature's axes, on top of the parent's turn."""

    hips_offset_m: Triple
    turns: dict[str, Triple]
    left: Stance
    right: Stance


def build_actions(armature: bpy.types.Armature) -> dict[str, bpy.types.Action]:
    """Dance, Idle and Walk, by name. Their lengths divide 120 frames, and they repeat for ever."""
    clips = {"Dance": (_dance, 60), "Idle": (_idle, 120), "Walk": (_walk, 30)}
    return {name: _bake(name, armature, *clip) for name, clip in clips.items()}


def play(rig: bpy.types.Object, action: bpy.types.Action) -> None:
    """Make `action` the one that moves `rig`."""
    animation = rig.animation_data_create()
    animation.action = action
    if bpy.app.version >= (4, 4, 0):
        animation.action_slot = action.slots[0]


def _dance(phase: float) -> Pose:
    def side(t: float) -> Stance:
        up, kick = (1 + cos(t)) / 2, max(0, -cos(t)) ** 2
        return Stance(
            arm=(0, 38 - 66 * up, -12),
            forearm=(0, -22 - 62 * (1 - up) + 10 * sin(4 * t), -20),
            hand=(0, 22 * sin(4 * t - 1), 0),
            ankle_m=(0.14 + 0.13 * kick, -0.16 * kick, 0.1 + 0.2 * kick),
            foot=(-22 * kick, 0, 18),
        )

    sway, bounce = cos(phase), cos(4 * phase)
    turns: dict[str, Triple] = {
        "hips": (0, 7 * sway, 14 * sin(phase)),
        "spine": (2 - 2 * bounce, -8 * sway, -6 * sin(phase)),
        "chest": (0, -7 * sway, -6 * sin(phase)),
        "neck": (-3 * bounce, 0, 0),
        "head": (-3 * cos(4 * phase - 1), 17 * cos(phase - 0.3), 10 * sway),
    }
    hips = (0.07 * sway, 0, -0.06 + 0.028 * bounce)
    return Pose(hips, turns | _tail(phase + pi, 36), side(phase), side(phase + pi))


def _idle(phase: float) -> Pose:
    breath = sin(2 * phase)
    side = Stance((0, 70 - 2 * breath, 0), (0, 4, -18 - 3 * breath), (40, 0, 0), (0.12, 0, 0.1), (0, 0, 12))
    turns: dict[str, Triple] = {
        "hips": (0, 2 * sin(phase), 0),
        "chest": (-2 * breath, -3 * sin(phase), 0),
        "head": (2 * breath, 4 * cos(phase), 16 * sin(phase)),
    }
    return Pose((0.02 * sin(phase), 0, -0.014 + 0.004 * breath), turns | _tail(2 * phase, 18), side, side)


def _walk(phase: float) -> Pose:
    def side(t: float) -> Stance:
        lift, push = max(0, -sin(t)), max(0, -cos(t - 0.6)) ** 2
        ankle = (0.1, -0.21 * cos(t), 0.1 + 0.06 * lift**2 + 0.08 * push)
        foot = (35 * push - 14 * max(0, cos(t)) ** 2, 0, 5)
        return Stance((32 * cos(t), 74, 0), (0, 0, -28 + 14 * cos(t)), (40, 0, 0), ankle, foot)

    turns: dict[str, Triple] = {
        "hips": (0, -2 * sin(phase), -7 * cos(phase)),
        "spine": (4, 2 * sin(phase), 6 * cos(phase)),
        "chest": (0, 0, 7 * cos(phase)),
        "head": (-4 + 2 * sin(2 * phase), 0, -6 * cos(phase)),
    }
    hips = (0.015 * sin(phase), 0, -0.026 - 0.016 * cos(2 * phase))
    return Pose(hips, turns | _tail(phase, 14), side(phase), side(phase + pi))


def _tail(phase: float, wag_deg: float) -> dict[str, Triple]:
    return {f"tail.{i + 1}": (12 + 12 * i, 0, -wag_deg * (1.5 - 0.5 * i) * cos(phase + pi - 0.6 * i)) for i in range(3)}


def _turn(angles_deg: Triple, x: int = 1) -> Quaternion:
    """A turn about Y, then Z, then X, so that an arm is lowered before it swings. Mirrored if `x` is -1."""
    pitch, roll, yaw = map(radians, angles_deg)
    return Euler((pitch, roll * x, yaw * x), "YZX").to_quaternion()


def _solve(pose: Pose) -> dict[str, Quaternion]:
    """Every bone's turn. The legs reach for their ankles, which keeps a standing foot planted."""
    turns = {name: _turn(pose.turns.get(name, (0, 0, 0))) for name in BONES}
    hips, pivot = turns["hips"], Vector(BONES["hips"].head)
    for (side, x), stance in zip(SIDES.items(), (pose.left, pose.right), strict=True):
        hip, ankle = Vector(BONES[f"thigh.{side}"].head), Vector(BONES[f"foot.{side}"].head)
        target = Vector(stance.ankle_m) * Vector((x, 1, 1))
        reach = hips.inverted() @ (target - pivot - Vector(pose.hips_offset_m)) - (hip - pivot)
        # Thigh and shin are equally long, so the knee bends by twice the hip's angle.
        bend = acos(min(1, reach.length / (ankle - hip).length))
        thigh = (
            (ankle - hip).rotation_difference(reach) @ _turn((0, 0, stance.foot[2]), x) @ Quaternion((1, 0, 0), -bend)
        )
        shin = Quaternion((1, 0, 0), 2 * bend)
        turns |= {
            f"arm.{side}": _turn(stance.arm, x),
            f"forearm.{side}": _turn(stance.forearm, x),
            f"hand.{side}": _turn(stance.hand, x),
            f"thigh.{side}": thigh,
            f"shin.{side}": shin,
            f"foot.{side}": (hips @ thigh @ shin).inverted() @ _turn(stance.foot, x),
        }
    return turns


def _bake(name: str, armature: bpy.types.Armature, clip: Callable[[float], Pose], length: int) -> bpy.types.Action:
    frames = range(0, length + 1, 2)
    poses = [clip(2 * pi * (frame % length) / length) for frame in frames]
    solved = [_solve(pose) for pose in poses]
    rest = {bone.name: bone.matrix_local.to_quaternion() for bone in armature.bones}
    channels = {
        f'pose.bones["{bone}"].rotation_quaternion': np.array(
            [axes.inverted() @ turns[bone] @ axes for turns in solved]
        )
        for bone, axes in rest.items()
    }
    offsets = [rest["hips"].inverted() @ Vector(pose.hips_offset_m) for pose in poses]
    channels['pose.bones["hips"].location'] = np.array(offsets)

    action = bpy.data.actions.new(name)
    action.use_fake_user = True
    _, curves = add_slot(action, "OBJECT", "Fox")
    for path, values in channels.items():
        for index, column in enumerate(values.T):
            curve = curves.new(path, index=index)
            curve.keyframe_points.add(len(frames))
            curve.keyframe_points.foreach_set("co", np.column_stack([np.add(frames, 1), column]).ravel())
            curve.modifiers.new("CYCLES")
            curve.update()
    return action
