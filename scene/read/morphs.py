"""Shape keys as morph targets, taken through the object's modifiers."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from ...encoding.topology.weld import distinct
from ...model.arrays import Floats, Ints, length
from ...model.mesh import Mesh, Morphs
from ..bulk import read, read_positions
from ..scratch import scratch_scene
from .layers import require_finite
from .meshes import read_geometry

_LEAST_TURN = 1e-5  # a normal that changes less has only been summed in another order


def shape_keys(obj: Any) -> list[Any]:
    """The keys that Blender's exporter makes targets of."""
    keys = obj.data.shape_keys if obj.type == "MESH" else None
    if not keys or not keys.use_relative or obj.show_only_shape_key:
        return []
    return [key for key in keys.key_blocks[1:] if not key.mute and key.relative_key != key]


def read_morphs(scene: Any, obj: Any, armature: Any, attributes: Collection[str]) -> Mesh | None:
    """The mesh in bind pose with no key applied, and its keys. None if they change how many vertices it has."""
    with scratch_scene(scene) as scratch:
        copy = scratch.copy(obj)
        scratch.own_data(copy)
        copy.animation_data_clear()
        copy.data.shape_keys.animation_data_clear()
        copy.hide_viewport, copy.parent = False, None
        for modifier in copy.modifiers:
            modifier.show_viewport &= modifier.type != "ARMATURE"
        keys = shape_keys(copy)

        def evaluated(applied: Any) -> Any:
            for key in keys:
                key.slider_min, key.slider_max, key.value = 0, 1, float(key == applied)
            return copy.evaluated_get(scratch.evaluate(scene.frame_float))

        basis = evaluated(None)
        corners = read(basis.data.loop_triangles, "loops", np.uint32, 3).ravel()
        positions, normals = _shape(basis.data)
        mesh = read_geometry(basis, obj.name_full, attributes, armature).mesh
        shapes = [_shape(evaluated(key).data) for key in keys]
        if not mesh or any(len(p) != len(positions) or len(n) != len(normals) for p, n in shapes):
            return None
        names = tuple(key.name for key in keys)
    return _unwelded(mesh, corners, names, [p - positions for p, _ in shapes], [n - normals for _, n in shapes])


def read_weights(obj: Any, depsgraph: Any) -> dict[str, float]:
    """The value of each of the object's shape keys."""
    keys = getattr(obj.data, "shape_keys", None)
    return {block.name: block.value for block in keys.evaluated_get(depsgraph).key_blocks[1:]} if keys else {}


def has_animated_keys(obj: Any) -> bool:
    animation = shape_keys(obj) and obj.data.shape_keys.animation_data
    return bool(animation and (animation.action or animation.nla_tracks or animation.drivers))


def _shape(data: Any) -> tuple[Floats, Floats]:
    return read_positions(data), read(data.corner_normals, "vector", np.float32, 3)


def _unwelded(mesh: Mesh, corners: Ints, names: tuple[str, ...], moves: list[Floats], turns: list[Floats]) -> Mesh:
    """Corners that are one vertex at rest, such as those of closed lips, must be able to part."""
    assert mesh.corner_vertices is not None
    welded, points = mesh.triangles.ravel(), mesh.corner_vertices.ravel()
    kept, labels = distinct([welded[:, None], points[:, None]])
    for turn in turns:
        turn[~(length(turn) > _LEAST_TURN)] = 0
        own = turn.take(corners, axis=0)
        if (own != own.take(kept[labels], axis=0)).any():  # on a smooth mesh, a vertex's corners all turn alike
            kept, labels = distinct([labels[:, None], own.round(4)])
    moved = np.array([move[points[kept]] for move in moves])
    for name, offsets in zip(names, moved, strict=True):
        require_finite(offsets, f'position in shape key "{name}"', mesh.name, points[kept])
    morphs = Morphs(names, moved, np.array([turn[corners[kept]] for turn in turns]))
    return replace(mesh.take(welded[kept], labels.reshape(-1, 3)), morphs=morphs)
