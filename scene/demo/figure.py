"""The fox: its skinned mesh, its hat, and copies of both on a rig."""

from dataclasses import replace
from typing import cast

import bpy
import numpy as np
from mathutils import Matrix

from .materials import plain
from .rig import BONES, SIDES
from .shapes import Floats, Patch, add_object, ball, build_mesh, lathe, limb, rounded, weld


def build_body() -> bpy.types.Mesh:
    """The mesh in its rest pose, with a vertex group for each bone."""
    parts = _parts()
    cells = int(np.ceil(np.sqrt(len(parts))))
    atlas = [replace(part, uvs=(part.uvs * 0.9 + divmod(i, cells)) / cells) for i, (part, _) in enumerate(parts)]
    mesh = build_mesh("Fox", atlas, sharp_deg=180)

    # Groups and weights are stored in the mesh, but can be written only through an object.
    obj = bpy.data.objects.new(mesh.name, mesh)
    groups = {name: obj.vertex_groups.new(name=name) for name in BONES}
    first = 0
    for part, bones in parts:
        weights = _weights(weld(part)[0], bones)
        for vertex, bone in np.argwhere(weights).tolist():
            groups[bones[bone]].add([first + vertex], weights[vertex, bone], "REPLACE")
        first += len(weights)
    bpy.data.objects.remove(obj)
    return mesh


def build_hat() -> bpy.types.Mesh:
    """A small top hat, in its place on the resting head."""
    felt, ribbon = plain("Hat", "5b3a8c"), plain("Ribbon", "ffc93c")
    brim = [(0, 0), (0.105, 0), (0.115, 0.01), (0.105, 0.018), (0.066, 0.018)]
    crown = lathe([*brim, (0.068, 0.08), (0.08, 0.15), (0.072, 0.158), (0, 0.16)], felt, 24)
    band = lathe([(0.066, 0.019), (0.071, 0.02), (0.072, 0.055), (0.066, 0.056)], ribbon, 24)
    return build_mesh("Hat", [part.placed((0.005, -0.03, 1.575), (8, 5, 0)) for part in (crown, band)])


def binding(scene: bpy.types.Scene, rig: bpy.types.Object, body: bpy.types.Mesh, hat: bpy.types.Mesh) -> None:
    """Give an armature object a skinned body and a rigid hat."""
    skin = add_object(scene, f"{rig.name} Body", body)
    skin.parent = rig
    cast(bpy.types.ArmatureModifier, skin.modifiers.new("Armature", "ARMATURE")).object = rig

    assigned = add_object(scene, f"{rig.name} Hat", hat)
    assigned.parent, assigned.parent_type, assigned.parent_bone = rig, "BONE", "head"
    # A bone's children hang from its tail.
    head = cast(bpy.types.Armature, rig.data).bones["head"]
    assigned.matrix_parent_inverse = (head.matrix_local @ Matrix.Translation((0, head.length, 0))).inverted()


def _weights(points: Floats, bones: list[str]) -> Floats:
    """Weights (points, bones) that fall off with the distance to each bone and sum to 1."""
    heads, tails = np.array([(BONES[name].head, BONES[name].tail) for name in bones]).swapaxes(0, 1)
    axes, offsets = tails - heads, points[:, None] - heads
    along = np.clip((offsets * axes).sum(-1) / (axes * axes).sum(-1), 0, 1)
    weights: Floats = (np.linalg.norm(offsets - along[..., None] * axes, axis=-1) + 0.02) ** -8
    weights[weights < 0.01 * weights.max(1, keepdims=True)] = 0
    weights /= weights.sum(1, keepdims=True)
    return weights


def _parts() -> list[tuple[Patch, list[str]]]:
    """Each piece of the body, with the bones that may move it."""
    fur, cream, dark = plain("Fur", "f27a21"), plain("Cream", "fff3dd"), plain("Dark Fur", "3b2620")
    coat, gold, scarf = plain("Coat", "119c9c"), plain("Gold", "ffc93c"), plain("Scarf", "e0343c")
    trousers, pink = plain("Trousers", "33477f"), plain("Pink", "f58f8f")

    skull = [ball(fur, 24, (-12, 90)), ball(cream, 24, (-90, -12))]
    coat_profile = [
        (0, 0.76),
        (0.2, 0.72),
        (0.195, 0.76),
        (0.165, 0.88),
        (0.17, 1),
        (0.18, 1.12),
        (0.1, 1.19),
        (0, 1.2),
    ]
    ring = [(0.095 + 0.04 * np.sin(turn), -0.036 * np.cos(turn)) for turn in np.linspace(0, 2 * np.pi, 9)]
    brush = rounded([(0, 0), (0.04, 0.02), (0.055, 0.14), (0.125, 0.3), (0.145, 0.46), (0.12, 0.58)], 2)
    tip = rounded([(0.12, 0.58), (0.095, 0.68), (0.03, 0.76), (0, 0.83)])
    centre = {
        "head": [
            *(half.placed((0, 0, 1.405), (-8, 0, 0), (0.225, 0.19, 0.185)) for half in skull),
            limb((0, -0.12, 1.36), (0, -0.245, 1.365), (0.08, 0.06, 0.036), cream, 16),
            limb((0, -0.13, 1.41), (0, -0.25, 1.383), (0.052, 0.038, 0.024), fur),
            ball(dark).placed((0, -0.281, 1.385), scale=(0.032, 0.024, 0.023)),
            ball(dark, 16).placed((0, -0.145, 1.328), (30, 0, 0), (0.095, 0.09, 0.03)),
            ball(pink).placed((0, -0.203, 1.298), (30, 0, 0), (0.036, 0.028, 0.018)),
            ball(cream).placed((0, -0.14, 1.308), (30, 0, 0), (0.092, 0.09, 0.036)),
        ],
        "hips spine chest": [
            lathe(rounded(coat_profile), coat, 20).placed(scale=(1, 0.8, 1)),
            *(ball(gold, 8).placed((0, -0.137, z), scale=(0.018, 0.012, 0.018)) for z in (0.86, 0.94, 1.02)),
        ],
        "hips": [ball(trousers).placed((0, 0, 0.72), scale=(0.165, 0.125, 0.11))],
        "chest neck": [
            lathe(ring, scarf).placed((0, -0.005, 1.2), (8, 0, 0)),
            limb((0.05, -0.115, 1.17), (0.1, -0.14, 1.05), (0.022, 0.036, 0.016), scarf, 8),
        ],
        "tail.1 tail.2 tail.3": [
            lathe(profile, colour).placed((0, 0.07, 0.74), (-90, 0, 0))
            for profile, colour in [(brush, fur), (tip, cream)]
        ],
    }
    ear = rounded([(0.06, 0), (0.095, 0.07), (0.055, 0.18), (0, 0.27)])
    left = {
        "head": [
            lathe(ear, fur, 12).placed((0.115, 0.01, 1.5), (0, 24, 0), (1, 0.5, 1)),
            lathe(ear, dark, 8).placed((0.13, -0.018, 1.535), (-3, 24, 0), (0.62, 0.3, 0.72)),
            limb((0.15, -0.03, 1.35), (0.265, -0.02, 1.315), (0.065, 0.045, 0.005), cream, 8),
            ball(cream).placed((0.09, -0.152, 1.455), (-12, 0, 22), (0.047, 0.027, 0.057)),
            ball(dark).placed((0.088, -0.169, 1.455), (-12, 0, 20), (0.03, 0.016, 0.039)),
            ball(cream, 8).placed((0.081, -0.184, 1.471), scale=0.009),
            limb((0.066, -0.124, 1.538), (0.114, -0.106, 1.533), (0.009, 0.006), dark, 6),
        ],
        "arm.{0} forearm.{0}": [limb((0.16, 0, 1.1), (0.52, 0, 1.1), np.linspace(0.064, 0.048, 7).tolist(), coat)],
        "forearm.{0}": [
            limb((0.525, 0, 1.1), (0.55, 0, 1.1), (0.054, 0.054), gold).placed((0.215, 0, 0), scale=(0.6, 1, 1))
        ],
        "hand.{0}": [
            ball(cream).placed((0.625, 0, 1.1), scale=(0.062, 0.032, 0.054)),
            *(
                limb((0.65, 0, 1.1 + z), (0.72, -0.01, 1.1 + 1.7 * z), (0.019, 0.018), cream, 6)
                for z in (-0.03, 0, 0.03)
            ),
            limb((0.61, 0, 1.13), (0.63, -0.012, 1.185), (0.02, 0.018), cream, 6),
        ],
        "thigh.{0} shin.{0}": [limb((0.09, 0, 0.68), (0.09, 0, 0.2), np.linspace(0.085, 0.052, 8).tolist(), trousers)],
        "shin.{0} foot.{0}": [limb((0.09, 0, 0.07), (0.09, 0, 0.17), (0.05, 0.045), cream, 8)],
        "foot.{0}": [
            ball(scarf, 14, (0, 90)).placed((0.09, -0.06, 0.025), scale=(0.072, 0.14, 0.1)),
            lathe([(0, 0), (1, 0), (1.04, 0.015), (1, 0.03), (0, 0.03)], cream, 14).placed(
                (0.09, -0.06, 0), scale=(0.074, 0.143, 1)
            ),
        ],
    }
    parts = [(part, bones.split()) for bones, group in centre.items() for part in group]
    for side, x in SIDES.items():
        for bones, group in left.items():
            parts += [(part if x > 0 else part.mirrored(), bones.format(side).split()) for part in group]
    return parts
