"""How wide a crack has to be to show, by what is behind it."""

from dataclasses import replace

import numpy as np

from ...encoding.parts import PackedMesh, PackedPart
from ...model.arrays import Bools, Ints
from ...model.asset import Asset
from .check import FIT_SHARE
from .findings import Errors, Judged
from .marks import marked
from .sight import Sight, while_harmless

ON_FACE, SEAM, JUNCTION = 1, 2, 3  # how a vertex touches. The last two open the surface itself
PIXELS = 1 / 4  # a line of another colour shows long before it is a pixel wide
_BACKLIT_PIXELS = 1 / 32  # and a line of sky in a dark wall sooner still


def in_sight(packed: PackedPart, errors: Errors, asset: Asset, pixel_m: float) -> Judged:
    """Cracks that are too narrow to matter to a verdict or a fit are not looked into."""
    if errors.touches is None or errors.figure <= FIT_SHARE * _BACKLIT_PIXELS * pixel_m:
        return Judged(errors, fading=PIXELS * pixel_m)
    mesh, sight = packed.mesh, Sight(packed.part, asset, pixel_m)
    limits = np.where(errors.touches >= SEAM, _BACKLIT_PIXELS, PIXELS) * pixel_m
    widths = errors.values.copy()
    wide = np.flatnonzero(widths > FIT_SHARE * limits)
    wide = wide[np.argsort(-widths[wide], kind="stable")]

    def are_harmless(some: slice) -> Bools:
        vertices = wide[some]
        backed = sight.backed(mesh.positions[vertices], mesh.original(mesh.source.normals)[vertices])
        limits[vertices[backed]] = PIXELS * pixel_m
        if len(left := vertices[widths[vertices] > FIT_SHARE * limits[vertices]]):
            widths[left[_shut_in(mesh, errors, left, sight)]] = 0
        return widths[vertices] <= limits[vertices]

    while_harmless(len(wide), are_harmless)
    if (widths == errors.values).all():
        return Judged(errors, fading=limits)
    left = wide[widths[wide] > 0]
    marks_m = marked(packed.part, mesh.positions[left], np.full(len(left), errors.instance))
    return Judged(replace(errors, values=widths, marks_m=marks_m), fading=limits)


def _shut_in(mesh: PackedMesh, errors: Errors, vertices: Ints, sight: Sight) -> Bools:
    """A crack runs on along the edges to other touching vertices, and from a T-junction along any edge."""
    assert errors.touches is not None
    assert errors.among is not None
    places = np.full(len(errors.values), -1)
    places[vertices] = np.arange(len(vertices))
    triangles, corners = np.nonzero(places[mesh.decoded.triangles] >= 0)
    starts = np.tile(mesh.decoded.triangles[triangles, corners], 2)
    ends = np.concatenate([mesh.decoded.triangles[triangles, (corners + step) % 3] for step in (1, 2)])
    runs = errors.among[ends] | (errors.touches[starts] == JUNCTION)
    first, last = mesh.positions[starts[runs]], mesh.positions[ends[runs]]
    points = np.vstack([mesh.positions[vertices], *(first + share * (last - first) for share in (0.4, 0.8))])
    return sight.shut_in(points, places[np.concatenate([vertices, starts[runs], starts[runs]])])
