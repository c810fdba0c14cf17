"""How far a skinned mesh is from where it should be, over all of its character's clips.

In the frames of the scene it is compared with Blender's own deformed mesh, so that whatever an engine's skinning cannot
do shows too. In the clips, and at lower levels of detail, it is compared with the source under linear skinning.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...encoding.parts import PackedMesh, PackedPart
from ...model.animation.skin import Clip, Pose, Skin, palette_of
from ...model.arrays import Floats, Ints
from ...model.asset import Asset, Part
from ...model.messages import Notice
from ...model.units import LENGTH
from .check import Check, Errors, lengths_in_world

_VERTICES, _FRAMES = 256, 512  # at a time: the products then stay in the cache
Moment = tuple[str | None, float]  # a clip, or None for the scene; and a frame of it
# Some vertices, the few joints that move them, and (V, 4 J) the factors of those joints' columns.
Block = tuple[Ints, Ints, Floats]
_KEPT = 16  # meshes whose blocks are kept for the next character that has them


def _measure(parts: Sequence[PackedPart], asset: Asset) -> Iterator[Errors | None]:
    in_clips: dict[object, list[Errors]] = {}  # a crowd repeats one mesh in one set of clips
    blocks_of = lru_cache(_KEPT)(lambda mesh: list(_blocks(mesh, less_source=False)))
    for packed in parts:
        part = packed.part
        if not (part.rig and packed.mesh.decoded.skin):
            yield None
            continue
        clips, instance = asset.clips.get(part.rig.armature, ()), int(part.stretch.argmax())
        linear = part.matrices[instance, :3, :3]
        key = (
            packed.mesh,
            id(clips),
            instance,
            _rounded(linear.T @ linear),
            part.binding and _rounded(part.binding.mesh_to_armature),
        )
        if key not in in_clips:
            moments = [(clip.name, frame) for clip in clips for frame in clip.frames.tolist()]
            in_clips[key] = [_against_source(packed, clip_palettes(part, clips), moments)] if clips else []
        yield _joined(packed, asset.poses.get(part.rig.object, ()), in_clips[key], blocks_of(packed.mesh))


def clip_palettes(part: Part, clips: Sequence[Clip]) -> Floats:
    """(F, J + 1, 3, 4) for the frames of all the clips, end to end."""
    assert part.rig
    assert part.binding
    deformations = np.concatenate([clip.bones for clip in clips]) @ np.linalg.inv(part.rig.rest)
    return palette_of(deformations, part.binding.mesh_to_armature)


def _rounded(matrix: Floats) -> tuple[float, ...]:
    size = float(f"{np.abs(matrix).max():.4g}") or 1
    return (size, *(matrix / size).round(4).ravel().tolist())


def _joined(
    packed: PackedPart, poses: Sequence[Pose], in_clips: Sequence[Errors], blocks: Sequence[Block]
) -> Errors | None:
    part = packed.part
    assert part.rig
    comparable = [pose for pose in poses if not part.level and len(pose.positions) == part.mesh.blender_vertex_count]
    found = [*_against_blender(packed, comparable, blocks), *in_clips]
    if others := [pose for pose in poses if pose not in comparable]:
        found.append(_against_source(packed, np.array([p.palette for p in others]), [(None, p.frame) for p in others]))
    if not found:
        return None
    message = "its modifiers change the number of vertices when it is posed, so those frames are measured without them"
    return replace(
        max(found, key=lambda errors: errors.figure),
        values=np.max([errors.values for errors in found], axis=0),
        partly=Notice("posed-error-partly-measured", part.rig.object, message) if others and not part.level else None,
    )


def _against_blender(packed: PackedPart, poses: Sequence[Pose], blocks: Sequence[Block]) -> Iterator[Errors]:
    vertices = packed.mesh.original(packed.part.mesh.blender_vertices)
    morphing = any(pose.weights for pose in poses)
    posed = (packed.posed(p.palette, p.weights) for p in poses) if morphing or not poses else _skinned(blocks, poses)
    for pose, positions in zip(poses, posed, strict=True):
        gaps = positions - pose.positions.take(vertices, axis=0)
        yield replace(lengths_in_world(packed.part, gaps), frame=pose.frame)


def _skinned(blocks: Sequence[Block], poses: Sequence[Pose]) -> Floats:
    """(F, V, 3) in all the poses at once."""
    rows = np.ascontiguousarray(np.array([pose.palette for pose in poses]).transpose(1, 3, 0, 2))
    posed = np.empty((sum(len(vertices) for vertices, _, _ in blocks), 3 * len(poses)))
    for vertices, joints, terms in blocks:
        posed[vertices] = terms @ rows[joints].reshape(terms.shape[1], -1)
    return posed.reshape(len(posed), -1, 3).swapaxes(0, 1)


def _against_source(packed: PackedPart, palettes: Floats, moments: Sequence[Moment]) -> Errors:
    """In the largest instance. The gap is linear in the palette, so all frames come from one matrix product."""
    instance = int(packed.part.stretch.argmax())
    in_world = (packed.part.matrices[instance, :3, :3] @ palettes).astype(np.float32)
    rows = np.ascontiguousarray(in_world.transpose(1, 3, 2, 0))  # by joint, column, axis and frame
    squares, worst = np.zeros(len(packed.mesh.positions), np.float32), np.zeros(len(moments), np.float32)
    for vertices, joints, terms in _blocks(packed.mesh, less_source=True):
        for start in range(0, len(moments), _FRAMES):
            frames = slice(start, start + _FRAMES)
            gaps = (terms @ rows[joints, ..., frames].reshape(terms.shape[1], -1)).reshape(len(vertices), 3, -1)
            sizes = np.einsum("vaf,vaf->vf", gaps, gaps)
            squares[vertices] = np.maximum(squares[vertices], sizes.max(axis=1))
            worst[frames] = np.maximum(worst[frames], sizes.max(axis=0))
    clip, frame = moments[int(worst.argmax())]
    return Errors(np.sqrt(squares), instance, frame, clip)


def _blocks(mesh: PackedMesh, less_source: bool) -> Iterator[Block]:
    """For the posed decoded vertices, or for their gaps from the posed source."""
    assert mesh.source.skin
    assert mesh.decoded.skin
    source = mesh.source.skin.take(mesh.encoded.source_vertices)
    sides: tuple[tuple[Skin, Floats, int], ...] = (
        (mesh.decoded.skin, mesh.decoded.positions, 1),
        (source, mesh.positions, -1),
    )[: 1 + less_source]
    order = np.argsort(source.joints[:, 0], kind="stable")
    for start in range(0, len(order), _VERTICES):
        vertices = order[start : start + _VERTICES]
        joints = np.unique(np.hstack([skin.joints[vertices] for skin, _, _ in sides]))
        terms = np.zeros((len(vertices), len(joints), 4))
        for skin, positions, sign in sides:
            points = np.pad(positions[vertices], ((0, 0), (0, 1)), constant_values=1).astype(np.float64)
            at = np.arange(len(vertices))[:, None], np.searchsorted(joints, skin.joints[vertices])
            np.add.at(terms, at, sign * skin.weights[vertices, :, None] * points[:, None])
        yield vertices, joints, terms.reshape(len(vertices), -1).astype(np.float32)


POSED = Check(
    key="posed_error_m",
    label="Posed",
    unit=LENGTH,
    mode="posed-error",
    help="How far each vertex of a character is off, in the worst frame of all its clips",
    symptom="posed, vertices are up to {} off",
    budget_help="The largest error allowed on a posed mesh",
    suggested=1e-3,
    noticeable=lambda seen_m: seen_m,
    measure=_measure,
    reads=("position", "weights", "morph"),
)
