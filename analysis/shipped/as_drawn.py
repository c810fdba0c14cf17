"""A mesh for pictures, where the file has other triangles than the scene.

It has the triangles of both. Those that one side lacks have shrunk to a point on that side, so whatever draws a mesh
beside its decoded form draws each side as it is.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ...encoding.packed import Encoded
from ...encoding.parts import PackedMesh
from ...encoding.plain import Plain
from ...model.arrays import Ints, length
from .comparison import Comparison
from .decoding import Corners, decode
from .parts import Linked, layers_of


def as_drawn(comparison: Comparison, linked: Linked) -> Callable[[], PackedMesh] | None:
    """What makes it when a picture first asks. None where the measured mesh is that already."""
    triangles = linked.triangles[0]  # instances that share a part have no lone triangles
    differs = comparison.is_remeshed[triangles].any() or comparison.gaps.distances_m[triangles].any()
    return cache(partial(_of_both, comparison, linked)) if differs else None


def _of_both(comparison: Comparison, linked: Linked) -> PackedMesh:
    source, gaps, triangles = comparison.source, comparison.gaps, linked.triangles[0]
    is_gone = comparison.is_remeshed[triangles]
    is_own = (gaps.owners >= triangles[0]) & (gaps.owners <= triangles[-1])
    measured, added, owners = linked.packed.mesh, gaps.added[is_own], gaps.owners[is_own]

    kept, gone = measured.decoded_corners[~is_gone], measured.decoded_corners[is_gone]
    own = Corners(*(each[0] for each in linked.corners))
    lone = corners_in_file(comparison, linked, added, owners)
    corners = Corners(*map(np.concatenate, zip(own, own.take(gone.ravel()), lone, strict=True)))
    first_gone, first_added, count = len(own.vertices), len(own.vertices) + gone.size, len(corners.vertices)
    faces = np.vstack([kept, np.arange(first_gone, count, dtype=np.int32).reshape(-1, 3)])
    origins = np.concatenate([np.flatnonzero(~is_gone), np.flatnonzero(is_gone), owners - triangles[0]])
    vertices = (corners.vertices - source.first_vertices[linked.number]) % len(measured.source.positions)

    decoded = decode(comparison, linked.number, corners)
    before, after = np.arange(count), np.arange(count)
    before[first_added:], after[first_gone:first_added] = (
        before[first_added::3].repeat(3),
        after[first_gone:first_added:3].repeat(3),
    )
    slots = measured.source.materials[origins]
    faces, slots = faces[np.argsort(slots, kind="stable")], np.sort(slots)
    ours = replace(measured.source.take(vertices[before], faces), materials=slots, corner_vertices=None)
    theirs = decoded.on(measured.source, after, vertices[after], faces, slots)
    return PackedMesh(
        ours, Encoded(Plain.whole(theirs), np.arange(count), np.arange(len(faces)), layers_of(decoded, ours))
    )


def corners_in_file(comparison: Comparison, linked: Linked, theirs: Ints, owners: Ints) -> Corners:
    """Of these of the file's triangles, which stand for those `owners` in the part's first instance."""
    source, triangles = comparison.source, linked.triangles[0]
    instance = int(triangles[0] - source.first_triangles[linked.number]) // len(triangles)
    points = comparison.shipped.triangles[theirs, :: -1 if source.is_mirrored[linked.number][instance] else 1]
    anchors = _nearest_corners(comparison, owners, points)
    return Corners(anchors.ravel(), owners.repeat(3), points.ravel(), points.ravel())


def _nearest_corners(comparison: Comparison, owners: Ints, points: Ints) -> Ints:
    """(n, 3) for each of the file's vertices, a vertex of the scene's same instance whose skin it can take."""
    source = comparison.source
    options = source.triangles[owners]
    distances = length(comparison.shipped.positions[points][:, :, None] - source.positions[options][:, None])
    return np.take_along_axis(options, distances.argmin(axis=2), axis=1)
