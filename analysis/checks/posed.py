"""How far a deformed mesh is from where it should be, over all of the chosen clips.

In the asset's poses it is compared with Blender's own deformed mesh, so that whatever an engine's skinning cannot do
shows too. In every frame of the clips, and at lower levels of detail, it is compared with the linearly skinned source.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ...encoding.parts import PackedMesh, PackedPart
from ...encoding.topology.weld import distinct
from ...model.animation.clips import BoneMotion, Moment
from ...model.animation.skin import Pose, Skin, palette_of
from ...model.arrays import Floats, Ints
from ...model.asset import Asset, Part
from ...model.messages import Notice
from ...model.units import LENGTH
from .check import Check, lengths_in_world, worst_of
from .findings import Errors

_VERTICES, _FRAMES = 256, 512  # at a time: the products then stay in the cache
# Some vertices, the few joints that move them, and (V, 4 J) the factors of those joints' columns.
Block = tuple[Ints, Ints, Floats]
# The weights and positions of the decoded vertices, and those of their source.
_Sides = tuple[tuple[Skin, Floats], tuple[Skin, Floats]]


def _measure(parts: Sequence[PackedPart], asset: Asset) -> Iterator[Errors | None]:
    in_clips: dict[object, Errors] = {}  # a crowd repeats one mesh in one set of clips
    for packed in parts:
        part, found = packed.part, []
        skinned = bool(part.rig and packed.mesh.decoded.skin)
        if part.rig and part.binding and skinned and (motion := asset.bone_motions.get(part.rig.armature)):
            instance = int(part.stretch.argmax())
            linear = part.matrices[instance, :3, :3]
            key = (
                packed.mesh,
                motion.digest,
                instance,
                *map(rounded, (linear.T @ linear, part.binding.mesh_to_armature)),
            )
            if key not in in_clips:
                in_clips[key] = _against_source(packed, clip_palettes(part, motion), motion.moments)
            found.append(in_clips[key])
        deformed = skinned or (not part.rig and not part.level and packed.morph_names)
        yield _with_poses(packed, asset.poses.get(part.deformed_object, ()), found) if deformed else None


def clip_palettes(part: Part, motion: BoneMotion) -> Floats:
    """(F, J + 1, 3, 4)."""
    assert part.rig
    assert part.binding
    key = part.binding.mesh_to_armature.tobytes()
    if key not in motion.palettes:  # the meshes of a character usually stand in one place, and so share these
        motion.palettes.clear()
        motion.palettes[key] = palette_of(motion.bones @ part.rig.from_rest, part.binding.mesh_to_armature)
    return motion.palettes[key]


def rounded(matrix: Floats) -> tuple[float, ...]:
    """Equal for matrices that differ only by noise, as those of a crowd do."""
    size = float(f"{np.abs(matrix).max():.4g}") or 1
    return (size, *(matrix / size).round(4).ravel().tolist())


def _with_poses(packed: PackedPart, poses: Sequence[Pose], in_clips: Sequence[Errors]) -> Errors | None:
    part = packed.part
    comparable = [pose for pose in poses if not part.level and len(pose.positions) == part.mesh.blender_vertex_count]
    others = [pose for pose in poses if pose not in comparable]
    found = [*(_against_blender(packed, pose) for pose in comparable), *in_clips]
    if others and part.rig:
        found.append(_against_source(packed, np.array([p.palette for p in others]), [p.moment for p in others]))
    if not found:
        return None
    message = "its modifiers change the number of vertices when it is posed, so those frames are measured without them"
    partly = Notice("posed-error-partly-measured", part.deformed_object, message)
    return replace(worst_of(found), partly=partly if others and not part.level else None)


def _against_blender(packed: PackedPart, pose: Pose) -> Errors:
    shown = pose.positions.take(packed.mesh.original(packed.part.mesh.blender_vertices), axis=0)
    errors = lengths_in_world(packed.part, packed.posed(pose.palette, pose.weights) - shown)
    return replace(errors, clip=pose.moment.clip, frame=pose.moment.frame)


def _against_source(packed: PackedPart, palettes: Floats, moments: Sequence[Moment]) -> Errors:
    """In the largest instance. The gap is linear in the palette, so all frames come from one matrix product."""
    instance, mesh = int(packed.part.stretch.argmax()), packed.mesh

    @cache
    def in_world(joint: int) -> Floats:
        """By column, axis and frame."""
        return (packed.part.matrices[instance, :3, :3] @ np.ascontiguousarray(palettes[:, joint].T)).astype(np.float32)

    sides = _sides(mesh)
    one_each, which = _posed_alike(sides)
    squares, worst = np.zeros(len(mesh.positions), np.float32), np.zeros(len(moments), np.float32)
    for vertices, joints, terms in _blocks(sides, one_each):
        rows = np.array([in_world(joint) for joint in joints.tolist()])
        for start in range(0, len(moments), _FRAMES):
            frames = slice(start, start + _FRAMES)
            gaps = (terms @ rows[..., frames].reshape(terms.shape[1], -1)).reshape(len(vertices), 3, -1)
            sizes = np.einsum("vaf,vaf->vf", gaps, gaps)
            squares[vertices] = np.maximum(squares[vertices], sizes.max(axis=1))
            worst[frames] = np.maximum(worst[frames], sizes.max(axis=0))
    clip, frame = moments[int(worst.argmax())]
    return Errors(np.sqrt(squares[one_each][which]), instance, frame, clip)


def _sides(mesh: PackedMesh) -> _Sides:
    assert mesh.source.skin
    assert mesh.decoded.skin
    return (
        (mesh.decoded.skin, mesh.decoded.positions),
        (mesh.source.skin.take(mesh.encoded.source_vertices), mesh.positions),
    )


def _posed_alike(sides: _Sides) -> tuple[Ints, Ints]:
    """One of each set of vertices that only a normal or a UV tells apart, and which of those each vertex is like."""
    return distinct([rows for skin, at in sides for rows in (at, skin.weights, skin.joints.astype(np.int32))])


def _blocks(sides: _Sides, chosen: Ints) -> Iterator[Block]:
    """For the gaps of these posed decoded vertices from the posed source."""
    _, (source, _) = sides
    order = chosen[np.argsort(source.joints[chosen, 0], kind="stable")]
    for start in range(0, len(order), _VERTICES):
        vertices = order[start : start + _VERTICES]
        joints = np.unique(np.hstack([skin.joints[vertices] for skin, _ in sides]))
        terms = np.zeros((len(vertices), len(joints), 4))
        for (skin, positions), sign in zip(sides, (1, -1), strict=True):
            points = np.pad(positions[vertices], ((0, 0), (0, 1)), constant_values=1).astype(np.float64)
            at = np.arange(len(vertices))[:, None], np.searchsorted(joints, skin.joints[vertices])
            np.add.at(terms, at, sign * skin.weights[vertices, :, None] * points[:, None])
        yield vertices, joints, terms.reshape(len(vertices), -1).astype(np.float32)


POSED = Check(
    key="posed_error_m",
    label="Posed",
    unit=LENGTH,
    mode="posed-error",
    help="How far each vertex of a character is off, in the worst frame of the chosen clips",
    symptom="posed, vertices are up to {} off",
    budget_help="The largest error allowed on a posed mesh",
    suggested=1e-3,
    noticeable=lambda pixel_m: pixel_m,
    measure=_measure,
    reads=("position", "weights", "morph"),
)
