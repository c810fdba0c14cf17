"""Morph targets as lists of the vertices that each one moves, with 16-bit offsets."""

import numpy as np

from ...model.arrays import Ints, Records
from ...model.mesh import Morphs
from .. import runs
from .records import DELTA, MORPH

_LARGEST = 32767


def encode(morphs: Morphs | None, vertices: Ints) -> tuple[Records, Records]:
    """The targets and their deltas, for these of the source's `vertices`."""
    targets, deltas = np.zeros(len(morphs.names) if morphs else 0, MORPH), [np.empty(0, DELTA)]
    for index, target in enumerate(targets):
        assert morphs
        every = np.zeros(len(vertices), DELTA)
        every["vertex"] = np.arange(len(vertices))
        for name, offsets in (("position", morphs.positions[index]), ("normal", morphs.normals[index])):
            target[f"{name}_scale"] = np.abs(offsets).max() / _LARGEST
            steps = offsets.take(vertices, axis=0) / (float(target[f"{name}_scale"]) or np.inf)
            every[name] = np.rint(steps).clip(-_LARGEST, _LARGEST)
        deltas.append(every[every["position"].any(axis=1) | every["normal"].any(axis=1)])
        target["delta_count"] = len(deltas[-1])
    targets["first_delta"] = runs.starts(targets["delta_count"].astype(np.int64))
    return targets, np.concatenate(deltas)


def decode(targets: Records, deltas: Records, vertex_count: int) -> Morphs | None:
    if not len(targets):
        return None
    owners = np.repeat(np.arange(len(targets)), targets["delta_count"])
    offsets = np.zeros((2, len(targets), vertex_count, 3), np.float32)
    for own, name in zip(offsets, ("position", "normal"), strict=True):
        own[owners, deltas["vertex"]] = deltas[name] * targets[f"{name}_scale"][owners, None]
    return Morphs(tuple(map(str, range(len(targets)))), *offsets)
