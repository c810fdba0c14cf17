"""Boxes round the vertices that each node moves.

A skinned vertex is a blend of points in such boxes, so it strays no further than their corners do. That bounds the
error of a whole pose from a few matrices, and lets every frame of every clip be looked at.
"""

import itertools
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..mesh import Mesh
from .hierarchy import Placements
from .skin import Rig

_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))


class Probes(NamedTuple):
    nodes: Ints  # (B,)
    corners: Floats  # (B, 4, 8) in the axes of those nodes, with a last row of ones

    def gaps(self, a: Floats, b: Floats) -> Floats:
        """(B, F) the furthest that a corner of each box stands apart, under two sets of (B, F, 4, 4) matrices."""
        return furthest_corner(a[..., :3, :] - b[..., :3, :], self.corners)


def furthest_corner(matrices: Floats, corners: Floats) -> Floats:
    """(B, F) from the origin, for (B, F, 3, 4) matrices and (B, 4, 8) boxes. All frames go through one product."""
    boxes, frames = matrices.shape[:2]
    columns = matrices.transpose(0, 3, 2, 1).reshape(boxes, 4, 3 * frames)
    points = (corners.swapaxes(1, 2) @ columns).reshape(boxes, 8, 3, frames)
    return np.sqrt(np.einsum("bcaf,bcaf->bcf", points, points).max(axis=1))


def box_corners(low: Floats, high: Floats) -> Floats:
    """(..., 4, 8) from (..., 3)."""
    points = np.where(_CORNERS, high[..., None, :], low[..., None, :])
    return np.concatenate([points, np.ones((*points.shape[:-1], 1))], axis=-1).swapaxes(-1, -2)


def joint_nodes(armatures: Ints, bones: int) -> Ints:
    """(N, J + 1): each armature's bones, and then itself, for the vertices that no bone deforms."""
    return armatures[:, None] + np.append(np.arange(1, bones + 1), 0)


def to_joints(rig: Rig, placed: Placements) -> Floats:
    """(J + 1, 4, 4) from a mesh to those."""
    return np.concatenate([rig.from_rest, np.eye(4)[None]]) @ placed.to_armature


def probes_of(placed: Placements, mesh: Mesh, rig: Rig | None) -> Probes:
    """`rig` is given if it is skinned."""
    if rig is None:
        points = placed.locals @ box_corners(*mesh.box)
        nodes, owners = np.unique(placed.nodes, return_inverse=True)
        corners = _boxes(points[:, :3].min(axis=2), points[:, :3].max(axis=2), owners, len(nodes))
    else:
        assert mesh.skin
        assert placed.armatures is not None
        vertices, columns = np.nonzero(mesh.skin.weights)
        joints, owners = np.unique(mesh.skin.joints[vertices, columns], return_inverse=True)
        corners = to_joints(rig, placed)[joints] @ _boxes(
            mesh.positions[vertices], mesh.positions[vertices], owners, len(joints)
        )
        nodes, corners = (
            joint_nodes(placed.armatures, len(rig.bones))[:, joints].ravel(),
            np.tile(corners, (len(placed.armatures), 1, 1)),
        )
    return Probes(nodes, corners)


def _boxes(lows: Floats, highs: Floats, owners: Ints, count: int) -> Floats:
    order = np.argsort(owners, kind="stable")
    starts = np.searchsorted(owners[order], np.arange(count))
    return box_corners(np.minimum.reduceat(lows[order], starts), np.maximum.reduceat(highs[order], starts))
