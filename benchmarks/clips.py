"""Exporting clips to a .glb: beside glTF Transform, and at ten times the size."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..scene import files
from ..scene.animation.actions import SlotAction
from .measuring import Inputs, Row, Time
from .scaling import grown

_ONLY_IMPORT = """
import bpy, os, sys
bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
bpy.ops.import_scene.gltf(filepath=sys.argv[1])
os._exit(0)
"""
_LIMB_BONES, _BONE_M = 5, 0.1


def commands(inputs: Inputs) -> Iterator[Row]:
    """Whole processes, on a character that is a glTF file."""
    if not (path := inputs.character):
        return
    python, out = [sys.executable, "-P"], inputs.folder / "out.glb"
    cases: dict[str, list[str | Path]] = {
        "`gltf-transform optimize`": ["gltf-transform", "optimize", path, out],
        "Starting Blender and importing the file": [*python, "-c", _ONLY_IMPORT, path],
        "`vertpack export --compress`": [*python, "-m", "vertpack", "export", path, "-o", out, "--compress"],
    }
    cases["The same, with `--fit`"] = [*cases["`vertpack export --compress`"], "--fit"]
    rounds = [[_process_time(command) for command in cases.values()] for _ in range(inputs.runs)]
    found = [Time(*map(statistics.median, zip(*own, strict=True))) for own in zip(*rounds, strict=True)]
    for name, own in zip(cases, found, strict=True):
        yield {"Process": name, "Time": str(own), "Ratio": own.over(found[0])}


def scaling(inputs: Inputs) -> Iterator[Row]:
    for what, usual in {"clips": 8, "bones": 50, "keys": 12}.items():
        yield from grown(what, partial(_scaled, what, usual), ("glb", "fitted-glb"), inputs.folder)


def _process_time(command: Sequence[str | Path]) -> Time:
    before, wall = os.times(), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Time(cpu, time.perf_counter() - wall)


def _scaled(what: str, usual: int, factor: int) -> None:
    _waving_limbs(**{what: usual * factor})


def _waving_limbs(clips: int = 8, bones: int = 50, keys: int = 12) -> None:
    """Upright limbs in a row, skinned by one ribbon each. After its first, a bone has `keys` Bezier keys."""
    files.start_empty()
    limb, joint = np.divmod(np.arange(bones), _LIMB_BONES)
    heads = _BONE_M * np.column_stack([limb % 10, limb // 10, joint])
    rig = _armature(heads)
    corners = _BONE_M * np.array([[-0.2, 0, 0.1], [0.2, 0, 0.1], [0.2, 0, 0.9], [-0.2, 0, 0.9]])
    mesh: Any = bpy.data.meshes.new("Ribbons")
    mesh.from_pydata((heads[:, None] + corners).reshape(-1, 3), [], np.arange(4 * bones).reshape(-1, 4).tolist())
    body: Any = bpy.data.objects.new("Ribbons", mesh)
    body.parent, body.modifiers.new("Armature", "ARMATURE").object = rig, rig
    rig.users_collection[0].objects.link(body)
    for index, bone in enumerate(rig.pose.bones):
        body.vertex_groups.new(name=bone.name).add(range(4 * index, 4 * index + 4), 1, "REPLACE")
    rng = np.random.default_rng(0)
    for _ in range(clips):
        rig.animation_data_create().action = None
        for bone in rig.pose.bones:
            bone.rotation_mode = "XYZ"
            bone.keyframe_insert("rotation_euler", frame=0)
        for curve in SlotAction.of(rig.animation_data).curves:
            curve.keyframe_points.add(keys)
            points = np.column_stack([5 * np.arange(keys + 1), rng.uniform(-0.1, 0.1, keys + 1)])
            curve.keyframe_points.foreach_set("co", points.ravel())
            curve.update()
        rig.animation_data.action.use_fake_user = True


def _armature(heads: Any) -> Any:
    bpy.ops.object.armature_add(enter_editmode=True)
    rig: Any = bpy.context.object
    bones = rig.data.edit_bones
    bones.remove(bones[0])
    for index, (x, y, z) in enumerate(heads.tolist()):
        bone = bones.new(f"Bone {index}")
        bone.head, bone.tail, bone.parent = (x, y, z), (x, y, z + _BONE_M), bones[index - 1] if z else None
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig
