"""Refits that no policy may put off."""

import numpy as np

from ..model.animation.crowd import Group, Motion
from ..model.arrays import Bools, Floats, Ints, length
from .outcome import Outcome

JUMP_M = 2.0  # in one frame


def camera_cuts(motion: Motion) -> Bools:
    """(F,) another camera takes over, or the camera jumps."""
    return motion.cuts | _jumps(np.array([camera.position for camera in motion.cameras]))


def avatar_teleports(motion: Motion) -> Bools:
    """(avatars, F)."""
    teleports = np.zeros((len(motion.avatars), len(motion.cuts)), bool)
    for group in motion.groups:
        teleports[group.avatar] |= _teleports(group) & group.visible & np.roll(group.visible, 1)
    return teleports


def forced_refits(motion: Motion, cuts: Bools, teleports: Bools) -> Ints:
    """(F, G) the reason for each forced refit, and 0 elsewhere."""
    forced = np.zeros((len(cuts), len(motion.groups)), np.int8)
    for column, group in zip(forced.T, motion.groups, strict=True):
        reasons = {
            Outcome.FIRST_FRAME: np.arange(len(cuts)) == 0,
            Outcome.APPEARED: ~np.roll(group.visible, 1),
            Outcome.GEOMETRY_CHANGED: group.reshaped,
            Outcome.TELEPORTED: teleports[group.avatar],
            Outcome.CAMERA_CUT: cuts,
        }
        column[:] = np.select(list(reasons.values()), list(reasons)) * group.visible
    return forced


def _teleports(group: Group) -> Bools:
    """The object jumps, or the skeleton does within it: all its roots, since an IK target can be one of them."""
    origins, roots = group.matrices[:, :3, 3], np.flatnonzero(group.rig.parents < 0)
    if not len(roots):
        return _jumps(origins)
    palettes = group.palettes[:, roots]
    heads = np.einsum("fjab,jb->fja", palettes[..., :3], group.heads[roots]) + palettes[..., 3]
    return _jumps(origins) | _jumps(heads @ group.matrices[:, :3, :3].swapaxes(1, 2) + origins[:, None]).all(axis=1)


def _jumps(points: Floats) -> Bools:
    return length(np.diff(points, axis=0, prepend=points[:1])) > JUMP_M
