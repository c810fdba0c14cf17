"""The matrices and shape keys of objects and their bones, frame by frame."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...model.animation.matrices import inverted, relative
from ...model.arrays import Floats
from ...model.messages import InputError
from ..bulk import read_matrices
from ..read.key_weights import key_weights
from .relations import keys_of, with_carriers

Member = tuple[Any, str | None]  # an object, and one of its bones, or CARRIER, or None
# An object that vanishes has a further node above its own. That one moves it, and carries its children.
CARRIER = ""
_OF_BONES = ("matrix", "matrix_basis")


class Samples(NamedTuple):
    locals: Floats  # (F, 4, 4)
    worlds: Floats  # (F, 4, 4)
    weights: Floats  # (F, K) of all its shape keys


def parent_of(obj: Any) -> Member | None:
    if not (parent := obj.parent):
        return None
    on_bone = obj.parent_type == "BONE" and parent.pose and obj.parent_bone in parent.pose.bones
    return parent, obj.parent_bone if on_bone else None


def sample(
    objects: Sequence[Any], played: Mapping[Any, Any], depsgraphs: Iterable[Any], switches: Mapping[Any, Sequence[str]]
) -> dict[Member, Samples]:
    """`objects` include their parents. Each is read, at each step of `depsgraphs`, from what `played` has for it.

    `switches` has the objects that vanish, with the properties that hide them.
    """
    rigs, keyed = [obj for obj in objects if obj.pose], [obj for obj in objects if keys_of(obj)]
    vanishing = {obj: switches[obj] for obj in objects if obj in switches}
    matrices, poses, weights, hidden = [], [], [], []
    for depsgraph in depsgraphs:
        shown = {obj: played[obj].evaluated_get(depsgraph) for obj in objects}
        matrices.append([_numbers(matrix) for obj in shown.values() for matrix in (obj.matrix_world, obj.matrix_basis)])
        poses.append([[read_matrices(shown[rig].pose.bones, name) for name in _OF_BONES] for rig in rigs])
        hidden.append([any(getattr(shown[obj], name) for name in names) for obj, names in vanishing.items()])
        weights.append([key_weights(played[obj], depsgraph) for obj in keyed])

    own, bases = np.array(matrices).reshape(len(matrices), -1, 2, 4, 4).transpose(2, 1, 0, 3, 4)
    worlds = dict(zip(objects, own, strict=True))
    _require_finite(worlds, own)
    found: dict[Member, Samples] = {}
    for rig, frames in zip(rigs, zip(*poses, strict=True), strict=True):
        found |= _bones(rig, worlds[rig], *np.array(frames, np.float64).transpose(1, 2, 0, 3, 4))

    above = np.broadcast_to(np.eye(4), own.shape).copy()
    for index, obj in enumerate(objects):
        if parent := parent_of(obj):
            above[index] = found[parent].worlds if parent[1] else worlds[obj.parent]
            bases[index] = parent_inverse(obj) @ bases[index]
    no_weights = np.empty((len(matrices), 0))
    values = {obj: np.array(frames) for obj, frames in zip(keyed, zip(*weights, strict=True), strict=True)}
    locals_ = relative(*(each.reshape(-1, 4, 4) for each in (above, own, bases))).reshape(own.shape)
    for index, obj in enumerate(objects):
        found[obj, None] = Samples(locals_[index], own[index], values.get(obj, no_weights))
    for obj, is_hidden in zip(vanishing, np.transpose(hidden), strict=True):
        carrier, sizes = found[obj, None], np.where(is_hidden[:, None, None], np.diag([0.0, 0, 0, 1]), np.eye(4))
        found[obj, CARRIER] = carrier._replace(weights=no_weights)
        found[obj, None] = Samples(sizes, carrier.worlds @ sizes, carrier.weights)
    return found


def with_riders(samples: Mapping[Member, Samples], riders: Iterable[Any]) -> dict[Member, Samples]:
    """And those of objects that stand still on their parents."""
    found = dict(samples)
    for obj in sorted(riders, key=lambda obj: len(with_carriers([obj]))):  # parents first
        parent = parent_of(obj)
        assert parent
        above = found[parent].worlds
        local = parent_inverse(obj) @ np.reshape(_numbers(obj.matrix_basis), (4, 4))
        found[obj, None] = Samples(np.broadcast_to(local, above.shape), above @ local, np.empty((len(above), 0)))
    return found


def parent_inverse(obj: Any) -> Floats:
    """The child of a bone hangs from its tail."""
    matrix, parent = np.array(obj.matrix_parent_inverse), parent_of(obj)
    if parent and parent[1]:
        matrix[1, 3] += obj.parent.data.bones[parent[1]].length
    return matrix


def rest_of(rig: Any) -> tuple[list[int], Floats, Floats]:
    """For each bone: its parent or -1, and its (4, 4) to that and to the armature."""
    bones = [pose_bone.bone for pose_bone in rig.pose.bones]
    numbers = {bone.name: number for number, bone in enumerate(bones)}
    parents = [numbers[bone.parent.name] if bone.parent else -1 for bone in bones]
    rests = np.array([*(_numbers(bone.matrix_local) for bone in bones), np.eye(4).ravel()]).reshape(-1, 4, 4)
    return parents, inverted(rests[parents]) @ rests[:-1], rests[:-1]


def _bones(rig: Any, world: Floats, poses: Floats, bases: Floats) -> dict[Member, Samples]:
    """`poses` and `bases` are (J, F, 4, 4)."""
    _require_finite([rig], poses[None])
    parents, rests, _ = rest_of(rig)
    above = np.concatenate([poses, np.broadcast_to(np.eye(4), (1, *world.shape))])[parents]
    locals_ = relative(*(each.reshape(-1, 4, 4) for each in (above, poses, rests[:, None] @ bases)))
    each = zip(rig.pose.bones.keys(), locals_.reshape(poses.shape), world @ poses, strict=True)
    return {(rig, name): Samples(local, in_world, np.empty((len(world), 0))) for name, local, in_world in each}


def _numbers(matrix: Any) -> tuple[float, ...]:
    """Several times faster than letting numpy walk through a mathutils matrix."""
    first, second, third, fourth = matrix.row
    return first[:] + second[:] + third[:] + fourth[:]


def _require_finite(objects: Iterable[Any], matrices: Floats) -> None:
    for obj, finite in zip(objects, np.isfinite(matrices).reshape(len(matrices), -1).all(axis=1), strict=True):
        if not finite:
            raise InputError(f'"{obj.name_full}" has a NaN or infinite transform or pose')
