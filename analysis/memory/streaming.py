"""Which levels of detail a moving camera needs."""

import numpy as np

from ...model.arrays import Ints, length
from ...model.asset import CameraPath, Part


def levels_needed(part: Part, path: CameraPath, full_detail_share: float) -> Ints:
    """(frames, levels) how many instances are at each level, by the size of their bounding sphere on screen.

    Where the camera looks plays no part: it can turn in an instant, and rays see what is behind it.
    """
    low, high = part.mesh.box
    centres = part.matrices @ np.append((low + high) / 2, 1)
    diameters = length(high - low) * part.stretch
    moves = path.moves.get(part.object, np.broadcast_to(np.eye(4), (len(path.cameras), 4, 4)))
    growth = np.linalg.norm(moves[:, :3, :3], 2, axis=(1, 2))
    thresholds = full_detail_share / 2.0 ** np.arange(len(part.lower))

    counts = np.zeros((len(path.cameras), len(part.levels)), np.int64)
    for frame, camera in enumerate(path.cameras):
        distances = length(centres @ moves[frame, :3].T - camera.position)
        shares = growth[frame] * diameters * camera.pixels_per_metre(distances) / camera.resolution[1]
        counts[frame] = np.bincount((shares[:, None] < thresholds).sum(axis=1), minlength=len(part.levels))
    return counts
