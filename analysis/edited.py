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


def remeasure(
    parts: Sequence[PackedPart], asset: Asset, settings: Settings, earlier: Sequence[MeasuredPart]
) -> Job[list[MeasuredPart]]:
    """What `measure` gives. `earlier` had these settings and this camera; those that still hold are given back.

    A character's rig is read anew each time, so it always counts as changed.
    """
    by_key = {old.packed.part.key: old for old in earlier}
    kept = [old if (old := by_key.get(new.part.key)) and alike(old.packed, new) else None for new in parts]
    gone = [old.packed for old in set(earlier).difference(kept)]
    if any(kept) and not any(map(_stopped_early, earlier)):
        current = [old.packed if old else new for old, new in zip(kept, parts, strict=True)]
        changed = [new for old, new in zip(kept, parts, strict=True) if not old]
        near = np.flatnonzero(_around([*gone, *changed], current)).tolist()
        known = [_without_pairs(old) for index in near if (old := kept[index])]
        found = yield from measure([current[index] for index in near], asset, settings, known)
        if len(near) == len(parts) or not any(map(_stopped_early, found)):
            by_index = dict(zip(near, found, strict=True))
            return [by_index[index] if index in by_index or not old else old for index, old in enumerate(kept)]
    # Where a search for contacts gives up depends on all that it is given.
    return (yield from measure(parts, asset, settings, [_without_pairs(old) for old in kept if old]))


def alike(this: Any, that: Any) -> bool:
    """Whether two packed parts, parts or cameras are equal in every field. Meshes and rigs must be the same objects."""
    if type(this) is not type(that):
        return False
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
    every, numbers = [*parts, *edited], dict[bytes, int]()
    low, high = np.array([packed.reach_m for packed in every]).transpose(1, 0, 2)
    levels = [(index, level.part.mesh.digest) for index, packed in enumerate(every) for level in packed.levels]
    users, meshes = np.array([(index, numbers.setdefault(digest, len(numbers))) for index, digest in levels]).T
    near = np.arange(len(every)) >= len(parts)
    while True:
        wider = ((low <= high[near].max(axis=0)) & (high >= low[near].min(axis=0))).all(axis=1)
        wider[users[np.isin(meshes, meshes[near[users]])]] = True
        if (wider == near).all():
            return near[: len(parts)]
        near = wider


def _stopped_early(part: MeasuredPart) -> bool:
    return any(errors.partly for level in part.levels for errors in level.errors.values())


def _without_pairs(part: MeasuredPart) -> MeasuredPart:
    findings = {check: found for check, found in part.findings.items() if check.domain != "pair"}
    return replace(part, findings=findings, lower=tuple(map(_without_pairs, part.lower)))
