"""Second Life's physics shapes: an object named X_PHYS is what avatars bump into in place of X, and is never drawn."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...model.arrays import Floats, bounds, transformed
from ...model.asset import Part
from ...model.levels import family_name
from ...model.mesh import Mesh
from ..lookup import objects_by_name
from .in_steps import read_bind_poses

_SUFFIX = re.compile(r"_PHYS(?=$|\.\d| \[)", re.IGNORECASE)


def without_physics(parts: Sequence[Part]) -> tuple[Part, ...]:
    shapes = _shapes(parts, (part.object for part in parts)).values()
    return tuple(part for part in parts if part.object not in shapes)


def read_physics(scene: Any, parts: Sequence[Part]) -> dict[Hashable, Mesh]:
    """By the key of a part, in the space of its mesh. A shape may be hidden. What is worn has no physics."""
    objects, found = objects_by_name(), {}
    shapes = _shapes(parts, (obj.name_full for obj in scene.objects if obj.type == "MESH"))
    pairs = [(part, objects[shape]) for part, shape in shapes.items() if not part.rig]
    for (part, shape), geometry in zip(
        pairs, read_bind_poses(scene, [(obj, None) for _, obj in pairs], ()), strict=True
    ):
        to_part = np.linalg.pinv(_world(objects[part.object])) @ _world(shape)
        if geometry.mesh and np.linalg.matrix_rank(to_part) == 4:
            found[part.key] = _placed(geometry.mesh, to_part, part.mesh)
    return found


def _shapes(parts: Sequence[Part], names: Iterable[str]) -> dict[Part, str]:
    """Of the objects with these names."""
    by_owner = {_SUFFIX.sub("", name): name for name in names if _SUFFIX.search(name)}
    return {part: shape for part in parts if not part.inner and (shape := by_owner.get(family_name(part.object)))}


def _world(obj: Any) -> Floats:
    """Blender does not update the matrix of an object that is disabled in viewports."""
    if not obj.hide_viewport:
        return np.array(obj.matrix_world)
    above = _world(obj.parent) @ np.array(obj.matrix_parent_inverse) if obj.parent else np.eye(4)
    return above @ np.array(obj.matrix_basis)


def _placed(shape: Mesh, to_part: Floats, drawn: Mesh) -> Mesh:
    """Where it stands; or origin on origin if it stands beside its object, as levels of detail often do."""
    (low, high), (own_low, own_high) = bounds(drawn.positions), bounds(transformed(to_part, shape.positions))
    stands_beside = (own_low > high).any() or (own_high < low).any()
    turned = shape.transformed(to_part[:3, :3])
    return turned if stands_beside else replace(turned, positions=turned.positions + to_part[:3, 3].astype(np.float32))
