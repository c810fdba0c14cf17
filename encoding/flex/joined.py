"""An importer packs a joined mesh as one, so each member's grids span all that shares its material."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...model.arrays import Floats, bounds
from ...model.asset import Join, Part
from ...model.mesh import Mesh, cached_on_mesh
from .records import UV_MAPS


class Span(NamedTuple):
    slot: int
    semantic: str
    ends: tuple[float, ...]  # the least of each component, then the greatest


def joined_spans(parts: Sequence[Part]) -> dict[Part, tuple[Span, ...]]:
    """For those that are in a join."""
    members = [(part, part.join) for part in parts if part.join]
    ends: dict[tuple[Join, str, str], list[Floats]] = {}
    for part, join in members:
        for (slot, semantic), own in _ends(part.mesh).items():
            ends.setdefault((join, part.materials[slot].name, semantic), []).extend(own)
    whole = {key: tuple(np.ravel(bounds(np.array(own))).tolist()) for key, own in ends.items()}
    return {
        part: tuple(Span(slot, name, whole[join, part.materials[slot].name, name]) for slot, name in _ends(part.mesh))
        for part, join in members
    }


def widened(values: Mapping[str, Floats], spans: Sequence[Span], slot: int) -> dict[str, Floats]:
    """The `values` of one slot's vertices, by semantic; or where it is joined, two that span as much as the join's."""
    own = (span for span in spans if span.slot == slot and span.semantic in values)
    return {**values, **{span.semantic: np.reshape(np.array(span.ends, np.float32), (2, -1)) for span in own}}


@cached_on_mesh
def _ends(mesh: Mesh) -> dict[tuple[int, str], tuple[Floats, Floats]]:
    layers = {"position": mesh.positions, **dict(zip(UV_MAPS, mesh.uvs.values(), strict=False))}
    return {
        (slot, semantic): bounds(values[mesh.triangles[mesh.materials == slot].ravel()])
        for slot in mesh.material_slots
        for semantic, values in layers.items()
    }
