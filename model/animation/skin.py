"""Skeletons, skin weights and linear skinning.

A *palette* is (J + 1, 3, 4): one skinning matrix a bone, in the mesh's own space, then the identity.
Vertices that no bone deforms are bound to that last joint, so that they stay put as they do in Blender.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, digest_of
from .clips import Moment
from .matrices import inverted


@dataclass(frozen=True, eq=False)
class Skin:
    joints: Ints  # (V, I) rows of the palette; 0 where the weight is 0
    weights: Floats  # (V, I) float32, largest first, summing to 1

    @property
    def influences(self) -> int:
        """The most that any vertex has."""
        return int(self.weights.any(axis=0).sum())

    def take(self, vertices: Ints | slice) -> "Skin":
        return Skin(self.joints[vertices], self.weights[vertices])

    def strongest(self, count: int) -> "Skin":
        """Exactly `count` influences a vertex, padded or cut, and summing to 1 again."""
        padding = ((0, 0), (0, max(count - self.joints.shape[1], 0)))
        weights = np.pad(self.weights[:, :count], padding)
        return Skin(np.pad(self.joints[:, :count], padding), weights / weights.sum(axis=1, keepdims=True))

    def deform(self, positions: Floats, palette: Floats) -> Floats:
        """(V, 3) bind positions, posed."""
        blended = np.einsum("vi,vijk->vjk", self.weights, palette[self.joints])
        return np.einsum("vjk,vk->vj", blended[:, :, :3], positions) + blended[:, :, 3]


@dataclass(frozen=True, eq=False)
class Rig:
    """The armature that deforms one mesh object."""

    armature: str  # the armature object
    object: str  # the mesh object
    bones: tuple[str, ...]  # (J,) in palette order
    parents: Ints  # (J,) -1 for a root
    rest: Floats  # (J, 4, 4) bone to armature space, in the rest pose

    @cached_property
    def from_rest(self) -> Floats:
        return inverted(self.rest)


@dataclass(frozen=True, eq=False)
class Pose:
    """An object that bones or shape keys deform, at one moment, as Blender shows it."""

    moment: Moment
    palette: Floats | None  # None without an armature
    positions: Floats  # (Blender's vertices, 3) deformed by Blender itself, in the mesh's own space
    weights: Mapping[str, float] = field(default_factory=dict)  # of its shape keys

    @cached_property
    def digest(self) -> bytes:
        return digest_of(self.moment, self.palette, self.positions, self.weights)


def palette_of(deformations: Floats, mesh_to_armature: Floats) -> Floats:
    """Palettes from (..., J, 4, 4) `pose @ inv(rest)` in armature space and the (..., 4, 4) mesh-to-armature matrix."""
    # All joints go through one product, since numpy takes far longer over many small ones.
    *frames, joints = deformations.shape[:-2]
    rows = deformations.swapaxes(-2, -3).reshape(*frames, 4, 4 * joints)
    rows = (np.linalg.pinv(mesh_to_armature)[..., :3, :] @ rows).reshape(*frames, 3 * joints, 4) @ mesh_to_armature
    bones = rows.reshape(*frames, 3, joints, 4).swapaxes(-2, -3)
    return np.concatenate([bones, np.broadcast_to(np.eye(3, 4), (*bones.shape[:-3], 1, 3, 4))], axis=-3)


@dataclass(frozen=True, eq=False)
class Binding:
    """How a skinned mesh hangs on its armature at the current frame."""

    mesh_to_armature: Floats  # (4, 4)
    pose: Floats  # (J, 4, 4) bone to armature space, at the current frame
    lengths: Floats  # (J,)
