"""Putting measured errors on the user's own vertices: as a selection, or as an attribute."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from ..analysis.checks.check import Check
from ..analysis.measuring import MeasuredPart
from ..analysis.verify import Analysis
from ..model.arrays import Floats
from ..scene.lookup import objects_by_name
from ..scene.read.layers import BAKED_PREFIX
from ..scene.write import editing


def select_over_budget(analysis: Analysis) -> tuple[int, list[str]]:
    """Enter Edit Mode with just those vertices selected. Returns their number, and the objects left out."""

    def over(part: MeasuredPart) -> Floats:
        failing = [judged.over for judged in part.over_limit().values() if judged.budget]
        return np.any([np.zeros(len(part.packed.mesh.positions), bool), *failing], axis=0).astype(np.float32)

    failing = {part.packed.part.object for part in analysis.parts if over(part).any()}
    marked, skipped = _on_own_vertices(analysis, failing, over)
    editing.edit_selected({obj: values > 0 for obj, values in marked.items()})
    return sum(int(np.count_nonzero(values)) for values in marked.values()), skipped


def bake(analysis: Analysis, check: Check) -> tuple[str, int, list[str]]:
    """Returns the attribute's name, how many meshes got it, and the objects that could not."""
    names = {part.packed.part.object for part in analysis.parts if check in part.errors}
    marked, skipped = _on_own_vertices(analysis, names, lambda part: part.errors[check].values)
    for obj, values in marked.items():
        editing.write_attribute(obj, BAKED_PREFIX + check.key, values)
    return BAKED_PREFIX + check.key, len(marked), skipped


def _on_own_vertices(
    analysis: Analysis, names: Collection[str], values_of: Callable[[MeasuredPart], Floats]
) -> tuple[dict[Any, Floats], list[str]]:
    """For one object of each Blender mesh, the largest value at each of its vertices; and the objects left out."""
    objects = objects_by_name()
    by_data: dict[Any, tuple[Any, Floats]] = {}
    skipped = []
    for part in (part for part in analysis.parts if part.packed.part.object in names):
        mesh, obj = part.packed.mesh, objects.get(part.packed.part.object)
        if (
            not obj
            or len(part.packed.part.matrices) > 1
            or not editing.has_vertices(obj, mesh.source.blender_vertex_count)
        ):
            skipped.append(part.packed.part.object)
            continue
        assert mesh.source.corner_vertices is not None
        _, values = by_data.setdefault(obj.data, (obj, np.zeros(mesh.source.blender_vertex_count, np.float32)))
        at_corners = values_of(part).astype(np.float32)[mesh.decoded_corners]
        np.maximum.at(values, mesh.source.corner_vertices.ravel(), at_corners.ravel())
    return dict(by_data.values()), list(dict.fromkeys(skipped))
