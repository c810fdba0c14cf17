"""Flicker where the file has other triangles.

The check has seen the scene's triangles laid on the file's surface, where two layers meet as soon as the file has made
one of them. So there it counts only on the layers that the simplifier keeps apart: decals, and what lies under them.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...model.arrays import Bools
from ...model.asset import Asset
from ...surface.simplify.clearances import clearances
from ..checks.fighting import FIGHTING
from ..checks.findings import Counted
from ..checks.marks import counted_triangles
from ..measuring import MeasuredPart
from .comparison import Comparison
from .nearness import Triangles
from .parts import Linked


def with_true_flicker(
    comparison: Comparison, measured: Mapping[Linked, MeasuredPart], asset: Asset
) -> dict[Linked, MeasuredPart]:
    found, source = dict(measured), comparison.source
    fighting = {
        linked: errors.counted
        for linked, own in measured.items()
        if (errors := own.errors.get(FIGHTING)) and errors.counted and errors.count
    }
    if not (fighting and comparison.is_remeshed.any()):
        return found
    parts = [linked.packed.part for linked in measured]
    room = dict(zip(measured, clearances([own.mesh for own in parts], [own.matrices for own in parts]), strict=True))
    remeshed = Triangles(source.positions, source.triangles[comparison.is_remeshed])
    for linked, counted in fighting.items():
        triangles = linked.triangles[counted.instances.clip(0), counted.triangles]
        reach_m = source.shapes(triangles)[1] + measured[linked].settings.verdict.pixel_m
        counts = remeshed.nearest(source.corners(triangles).mean(axis=0))[1] > reach_m
        if (own := room[linked]) is not None:
            is_layered = (own > 0) & np.isfinite(own)
            counts |= is_layered[linked.packed.part.mesh.triangles[counted.triangles]].any(axis=1)
        found[linked] = _only(counts, counted, measured[linked], asset)
    return found


def _only(counts: Bools, counted: Counted, measured: MeasuredPart, asset: Asset) -> MeasuredPart:
    left = Counted(counted.triangles[counts], counted.instances[counts], counted.spots[counts], counted.differs[counts])
    before, errors = measured.errors[FIGHTING], counted_triangles(measured.packed, left.triangles, left.instances)
    errors = replace(errors, counted=left, partly=before.partly, partners=before.partners)
    assert FIGHTING.on_surface
    judged = FIGHTING.on_surface(measured.packed, errors, asset, measured.settings.verdict.pixel_m)
    return replace(
        measured, findings={**measured.findings, FIGHTING: errors}, on_surface={**measured.on_surface, FIGHTING: judged}
    )
