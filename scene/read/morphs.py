"""Shape keys as morph targets, taken through the object's modifiers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...encoding.topology.weld import distinct
from ...files.gltf.outline import Morphs
from ...model.arrays import Floats, Ints, length
from ...model.mesh import Mesh
from ..bulk import read, read_positions
from ..lookup import depsgraph_of, objects_by_name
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


def read_morphs(scene: Any, obj: Any, armature: Any, attributes: Collection[str]) -> tuple[Mesh, Morphs] | None:
    """The mesh in bind pose with no key applied, and its keys. None if they change how many vertices it has."""
    if obj.mode == "EDIT":
        obj.update_from_editmode()
    with scratch_scene(scene) as scratch:
        copy = scratch.copy(obj)
        copy.data = obj.data.copy()
        scratch.owned.append(copy.data)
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


def sample_weights(scene: Any, name: str, keys: Sequence[str], frames: Sequence[float]) -> list[Floats]:
    """The values of an object's `keys`: those on show, then those at each of `frames`."""
    obj = objects_by_name()[name]

    def weights(depsgraph: Any) -> Floats:
        blocks = obj.data.shape_keys.evaluated_get(depsgraph).key_blocks
        return np.array([blocks[key].value for key in keys], np.float32)

    on_show = weights(depsgraph_of(scene))
    with scratch_scene(scene) as scratch:
        scratch.playable(obj)
        return [on_show, *(weights(scratch.evaluate(frame)) for frame in frames)]


def _shape(data: Any) -> tuple[Floats, Floats]:
    return read_positions(data), read(data.corner_normals, "vector", np.float32, 3)


def _unwelded(
    mesh: Mesh, corners: Ints, names: tuple[str, ...], moves: list[Floats], turns: list[Floats]
) -> tuple[Mesh, Morphs]:
    """Corners that are one vertex at rest, such as those of closed lips, must be able to part."""
    assert mesh.corner_vertices is not None
    assert mesh.tangents is not None
    welded, points = mesh.triangles.ravel(), mesh.corner_vertices.ravel()
    kept, labels = distinct([welded[:, None], points[:, None]])
    for turn in turns:
        turn[~(length(turn) > _LEAST_TURN)] = 0
        kept, labels = distinct([labels[:, None], turn[corners].round(4)])
    vertices = welded[kept]

    def taken(layers: Mapping[str, Floats]) -> dict[str, Floats]:
        return {name: values[vertices] for name, values in layers.items()}

    parted = replace(
        mesh,
        positions=mesh.positions[vertices],
        normals=mesh.normals[vertices],
        tangents=mesh.tangents[vertices],
        triangles=labels.reshape(-1, 3),
        uvs=taken(mesh.uvs),
        colors=taken(mesh.colors),
        attributes=taken(mesh.attributes),
        skin=mesh.skin and mesh.skin.take(vertices),
    )
    moved = np.array([move[points[kept]] for move in moves])
    for name, offsets in zip(names, moved, strict=True):
        require_finite(offsets, f'position in shape key "{name}"', mesh.name, points[kept])
    return parted, Morphs(names, moved, np.array([turn[corners[kept]] for turn in turns]))
