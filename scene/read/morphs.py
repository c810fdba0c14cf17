"""Shape keys as morph targets, taken through the object's modifiers."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...encoding.topology import frames
from ...encoding.topology.weld import distinct
from ...model.arrays import Ints, normalized
from ...model.mesh import Mesh, Morphs, Weights
from ...model.messages import APPLY_MODIFIERS, Notice, listed
from ..scratch import Scratch, scratch_scene
from .key_targets import Shape, Target, follow
from .key_weights import read_weights
from .layers import require_finite
from .meshes import Geometry, read_geometry


def shape_keys(obj: Any) -> list[Any]:
    """The keys that can have an effect."""
    keys = obj.data.shape_keys if obj.type == "MESH" else None
    if not keys:
        return []
    return [key for key in keys.key_blocks[1:] if not keys.use_relative or not (key.mute or key.relative_key == key)]


def has_animated_keys(obj: Any) -> bool:
    animation = shape_keys(obj) and obj.data.shape_keys.animation_data
    return bool(animation and (animation.action or animation.nla_tracks or animation.drivers))


def with_morphs(geometry: Geometry, depsgraph: Any, obj: Any, armature: Any, attributes: Collection[str]) -> Geometry:
    """`geometry` is the object's in bind pose, in the current shape. It gains the same mesh with morph targets."""
    mesh, weights, scene = geometry.mesh, read_weights(obj, depsgraph), depsgraph.scene.original
    assert mesh
    with scratch_scene(scene) as scratch:
        keyed = _Keyed(scratch, obj, scene.frame_float)
        # Geometry that an object's nodes instance is not the mesh that has its keys.
        has_nodes = any(modifier.type == "NODES" for modifier in obj.modifiers)
        if has_nodes and len(keyed.shape(weights).triangles) != len(mesh.triangles):
            return replace(geometry, morphed=mesh)
        fixed, targets = keyed.targets(weights)
        basis = keyed.evaluated(fixed)
        corners = Shape.of(basis.data).triangles.ravel()
        at_rest = read_geometry(basis, obj.name_full, attributes, armature, geometry.usage).mesh

    if fixed:
        message = f"its modifiers make other faces for every value of the shape keys {listed(fixed)}. {APPLY_MODIFIERS}"
        geometry = replace(geometry, notices=(*geometry.notices, Notice("shape-keys-not-held", obj.name_full, message)))
    if not at_rest or not targets:
        return replace(geometry, morphed=mesh)
    morphed = _unwelded(at_rest, corners, targets)
    if (morphed.blender_vertex_count, len(morphed.triangles)) != (mesh.blender_vertex_count, len(mesh.triangles)):
        mesh = _applied(morphed, weights)  # the morph targets that a .vpack holds beside it need the same corners
    return replace(geometry, mesh=mesh, morphed=morphed)


class _Keyed:
    """A copy of an object in bind pose, whose shape keys are all relative and take any value."""

    def __init__(self, scratch: Scratch, obj: Any, frame: float) -> None:
        self._scratch, self._frame, self._name = scratch, frame, obj.name_full
        self._copy = copy = scratch.copy(obj)
        scratch.own_data(copy)
        copy.animation_data_clear()
        copy.hide_viewport, copy.parent, copy.show_only_shape_key = False, None, False
        for modifier in copy.modifiers:
            modifier.show_viewport &= modifier.type != "ARMATURE"
        keys, self._keys = copy.data.shape_keys, shape_keys(copy)
        keys.animation_data_clear()
        for key in self._keys:
            key.slider_min, key.slider_max = -10, 10
            if not keys.use_relative:
                key.relative_key, key.vertex_group, key.mute = keys.key_blocks[0], "", False
        keys.use_relative = True

    def evaluated(self, weights: Weights) -> Any:
        for key in self._keys:
            key.value = weights.get(key.name, 0)
        return self._copy.evaluated_get(self._scratch.evaluate(self._frame))

    def shape(self, weights: Weights) -> Shape:
        return Shape.of(self.evaluated(weights).data)

    def targets(self, shown: Weights) -> tuple[Weights, dict[str, Target]]:
        """The keys that cannot be followed, which stay at the weights on show, and the targets of the others."""
        fixed: dict[str, float] = {}
        while True:
            basis = self.shape(fixed)
            names = [key.name for key in self._keys if key.name not in fixed]
            found = {name: self._follow(basis, fixed, name) for name in names}
            lost = {name: shown[name] for name, target in found.items() if not target}
            fixed |= lost
            if not any(lost.values()):  # or the basis has changed
                return fixed, {name: target for name, target in found.items() if target}

    def _follow(self, basis: Shape, fixed: Weights, name: str) -> Target | None:
        if not len(basis.triangles):
            return None
        distances = (getattr(own, "merge_threshold", 0) for own in self._copy.modifiers if own.show_viewport)

        def shape_at(weight: float) -> Shape:
            shape = self.shape({**fixed, name: weight})
            require_finite(shape.corners, f'position in shape key "{name}"', self._name, shape.corner_vertices)
            return shape

        return follow(basis, shape_at, max(distances, default=0))


def _unwelded(mesh: Mesh, corners: Ints, targets: Mapping[str, Target]) -> Mesh:
    """Corners that are one vertex at rest, such as those of closed lips, must be able to part."""
    assert mesh.corner_vertices is not None
    welded, points = mesh.triangles.ravel(), mesh.corner_vertices.ravel()
    kept, labels = distinct([welded[:, None], points[:, None]])
    for target in targets.values():
        moves, turns = target.moves.take(corners, axis=0), target.turns.take(corners, axis=0)
        firsts = kept[labels]
        # On a smooth mesh, a vertex's corners all move and turn alike.
        if (moves != moves.take(firsts, axis=0)).any() or (turns != turns.take(firsts, axis=0)).any():
            kept, labels = distinct([labels[:, None], moves, turns.round(4)])
    own = corners[kept]
    morphs = Morphs(
        tuple(targets),
        np.array([target.moves[own] for target in targets.values()]),
        np.array([target.turns[own] for target in targets.values()]),
    )
    gaps = {name: target.gap for name, target in targets.items() if target.gap}
    return replace(mesh.take(welded[kept], labels.reshape(-1, 3)), morphs=morphs, morph_gaps=gaps)


def _applied(mesh: Mesh, weights: Weights) -> Mesh:
    assert mesh.morphs
    assert mesh.tangents is not None
    moves, turns = mesh.morphs.mixed(weights)
    normals = normalized(mesh.normals + turns)
    tangents = np.column_stack([frames.unit_tangents(mesh.tangents[:, :3], normals), mesh.tangents[:, 3]])
    return replace(mesh, positions=mesh.positions + moves, normals=normals, tangents=tangents, morphs=None)
