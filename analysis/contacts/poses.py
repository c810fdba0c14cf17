"""Where the vertices of a skinned part are in many poses, before and after packing."""

import numpy as np

from ...encoding.parts import PackedPart
from ...model.animation.skin import Skin
from ...model.arrays import Floats, Ints

_SMALL = 16384  # vertices times poses


class Poses:
    """F poses of a skinned part, in which its source and its decoded vertices can be put."""

    def __init__(self, packed: PackedPart, palettes: Floats) -> None:
        """`palettes` are those of all its rig's joints. Only the joints that the mesh is weighted to are kept."""
        self._mesh = mesh = packed.mesh
        assert mesh.source.skin
        assert mesh.decoded.skin
        self._skins = mesh.source.skin, mesh.decoded.skin
        self._joints = np.unique(np.concatenate([skin.joints.ravel() for skin in self._skins]))
        self._matrices = palettes[:, self._joints]  # (F, J, 3, 4)
        is_small = len(mesh.positions) * len(palettes) <= _SMALL
        self._whole = self._posed(np.arange(len(mesh.positions)), 1) if is_small else None

    def __len__(self) -> int:
        return len(self._matrices)

    def of(self, vertices: Ints, stride: int) -> Floats:
        """(source and decoded, ..., F, 3) of some decoded vertices, in one pose out of `stride`."""
        if self._whole is not None:  # in less time than it takes to ask numpy for a few of them
            return self._whole[:, :, ::stride].take(vertices, axis=1)
        return self._posed(vertices.ravel(), stride).reshape(2, *vertices.shape, -1, 3)

    def _posed(self, vertices: Ints, stride: int) -> Floats:
        mesh, (source, decoded) = self._mesh, self._skins
        sides = (
            (mesh.positions[vertices], source.take(mesh.encoded.source_vertices[vertices])),
            (mesh.decoded.positions[vertices], decoded.take(vertices)),
        )
        return np.array([self._skinned(*side, stride) for side in sides]).reshape(2, len(vertices), -1, 3)

    def _skinned(self, positions: Floats, skin: Skin, stride: int) -> Floats:
        """(V, F x 3). A posed position is linear in the palette, so all poses come from one matrix product."""
        joints, columns = np.unique(skin.joints, return_inverse=True)
        terms = np.zeros((len(positions), len(joints), 4))
        points = np.column_stack([positions, np.ones(len(positions))])
        at = np.arange(len(positions))[:, None], columns.reshape(skin.joints.shape)
        shares = skin.weights / skin.weights.sum(axis=1, keepdims=True, dtype=np.float64)
        np.add.at(terms, at, shares[:, :, None] * points[:, None])
        matrices = self._matrices[::stride, np.searchsorted(self._joints, joints)]
        return terms.reshape(len(positions), -1) @ matrices.transpose(1, 3, 0, 2).reshape(4 * len(joints), -1)
