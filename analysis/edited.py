"""Measuring a scene again after an edit: only the parts that have changed, and those that may touch them."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from ..encoding.parts import PackedPart
from ..model.arrays import Bools
from ..model.asset import Asset, Part
from ..model.camera import Camera
from ..model.job import Job
from .measuring import MeasuredPart, measure
from .settings import Settings

_FIELDS = {kind: [field.name for field in fields(kind)] for kind in (PackedPart, Part, Camera)}
_FEW = 8
Exchanged = tuple[list[MeasuredPart], list[MeasuredPart]]


def remeasure(
    parts: Sequence[PackedPart], asset: Asset, settings: Settings, earlier: Sequence[MeasuredPart]
) -> Job[list[MeasuredPart]]:
    """What `measure` gives. `earlier` had these settings and this camera; those that still hold are given back.

    A character's rig is read anew each time, so it always counts as changed.
    """
    by_key = {old.packed.part.key: old for old in earlier}
    kept = [old if (old := by_key.get(new.part.key)) and alike(old.packed, new) else None for new in parts]
    gone = [old.packed for old in set(earlier).difference(kept)]
    if any(kept) and not any(old.stopped_early for old in earlier):
        current = [old.packed if old else new for old, new in zip(kept, parts, strict=True)]
        changed = [new for old, new in zip(kept, parts, strict=True) if not old]
        near = np.flatnonzero(_around([*gone, *changed], current)).tolist()
        known = [_without_pairs(old) for index in near if (old := kept[index])]
        found = yield from measure([current[index] for index in near], asset, settings, known)
        if len(near) == len(parts) or not any(new.stopped_early for new in found):
            by_index = dict(zip(near, found, strict=True))
            return [by_index[index] if index in by_index or not old else old for index, old in enumerate(kept)]
    # Where a search for contacts gives up depends on all that it is given.
    return (yield from measure(parts, asset, settings, [_without_pairs(old) for old in kept if old]))


def keeping_alike(asset: Asset, earlier: Asset) -> Asset:
    """With the `earlier` parts in place of those that equal them, so that all which is kept with those still holds."""
    by_key = {old.key: old for old in earlier.parts}
    parts = (by_key[new.key] if alike(by_key.get(new.key), new) else new for new in asset.parts)
    return replace(asset, parts=tuple(parts))


def exchanged(earlier: Sequence[MeasuredPart], parts: Sequence[MeasuredPart]) -> Exchanged | None:
    """The few parts that have changed, as they were and as they are. Any sum of bytes differs by theirs.

    None unless there are some, and each has either kept its buffers or shares them with no other.
    """
    if len(earlier) != len(parts):
        return None
    pairs = [(old, new) for old, new in zip(earlier, parts, strict=True) if old.packed is not new.packed]
    if not 0 < len(pairs) <= _FEW or any(old.packed.part.key != new.packed.part.key for old, new in pairs):
        return None
    for old, new in pairs:
        if old.lower or new.lower:
            return None
        is_repacked = (old.packed.storage, old.packed.part.mesh) != (new.packed.storage, new.packed.part.mesh)
        if is_repacked and (_shares_a_mesh(old, earlier) or _shares_a_mesh(new, parts)):
            return None
    return [old for old, _ in pairs], [new for _, new in pairs]


def _shares_a_mesh(part: MeasuredPart, parts: Sequence[MeasuredPart]) -> bool:
    return [digest for other in parts for digest in other.packed.digests].count(part.packed.part.mesh.digest) > 1


def alike(this: Any, that: Any) -> bool:
    """Whether two packed parts, parts or cameras are equal in every field. Meshes and rigs must be the same objects."""
    if this is that or type(this) is not type(that):
        return this is that
    if not (names := _FIELDS.get(type(this))):
        return this.tobytes() == that.tobytes() if isinstance(this, np.ndarray) else bool(this == that)
    ours, theirs = vars(this), vars(that)
    if "lower" in ours and not (len(this.lower) == len(that.lower) and all(map(alike, this.lower, that.lower))):
        return False
    return all(ours[name] is theirs[name] or name == "lower" or alike(ours[name], theirs[name]) for name in names)


def _around(edited: Sequence[PackedPart], parts: Sequence[PackedPart]) -> Bools:
    """The `edited` among `parts`, and enough others that none of the rest touches them or shares a mesh with them.

    Contacts are then found among these exactly as they would be among all.
    """
    if not edited or not parts:
        return np.zeros(len(parts), bool)
    every = [*parts, *edited]
    low, high = np.concatenate([packed.reach_m for packed in every]).reshape(-1, 2, 3).transpose(1, 2, 0).copy()
    near = np.arange(len(every)) >= len(parts)
    while True:
        reach = low[:, near].min(axis=1, keepdims=True), high[:, near].max(axis=1, keepdims=True)
        wider = ((high >= reach[0]) & (low <= reach[1])).all(axis=0)
        meshes = {digest for index in np.flatnonzero(near).tolist() for digest in every[index].digests}
        wider |= [not meshes.isdisjoint(packed.digests) for packed in every]
        if (wider == near).all():
            return near[: len(parts)]
        near = wider


def _without_pairs(part: MeasuredPart) -> MeasuredPart:
    findings = {check: found for check, found in part.findings.items() if check.domain != "pair"}
    return replace(part, findings=findings, lower=tuple(map(_without_pairs, part.lower)))
