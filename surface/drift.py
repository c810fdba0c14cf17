"""How far normals, UVs and colours differ between the points that two meshes have in one place.

They are sampled at the centre of every triangle of both meshes. A seam or a hard edge may itself have moved by the
distance between the meshes, so a sample that would show counts with the best match that is no further away than that.
"""

from collections.abc import Sequence

import numpy as np

from ..encoding import runs
from ..model.arrays import Floats, Ints, weighted_quantile
from ..model.departure import Drift
from .appearance import Appearance, Look, widths_of
from .matching import Matching, Points, raise_largest
from .nearest import blocks
from .projection import heights_of

_SHARE = 0.99  # of the area. The largest drift is always that of some sliver


def drifts(matching: Matching, centres: Points, looks: Sequence[Look]) -> list[Drift]:
    """For each pair, with the look of its reference, once its distance has been `reached`."""
    pair_of = np.empty(len(matching.meshes), np.intp)
    pair_of[matching.sides] = np.arange(len(looks))[:, None]
    references = [matching.pairs[pair].reference for pair in pair_of]
    appearance = Appearance(matching.meshes, [looks[pair] for pair in pair_of], references)
    surface = matching.surface
    widths = widths_of(surface.corners(slice(None)))
    # A triangle that rounding can collapse is not judged by its length.
    heights, rounding = heights_of(surface.frames), np.array([looks[pair].rounding.position for pair in pair_of])
    widths = np.where(heights < 2 * rounding.take(surface.meshes), np.minimum(widths, heights / 2), widths)
    at_centres = sum(appearance.values.take(corner, axis=1) for corner in surface.triangles) / np.float32(3)

    def figures(points: Points) -> Floats:
        """(4, n) the shift, the turn, the slip and the tint."""
        theirs = points.match.triangles
        values = at_centres.take(points.own, axis=1), surface.interpolate(appearance.values, points.positions, theirs)
        on_reference = points.own + theirs - matching.on_the_mesh(points)
        shifts, slips = appearance.shifts(*values, on_reference, widths.take(points.own)), appearance.slips(*values)
        return np.array([shifts, appearance.turns(*values), slips.max(axis=0, initial=0), appearance.tints(*values)])

    def at_best(some: Ints) -> Floats:
        points = centres.take(some)
        radii = points.match.distances + matching.reached.take(points.pairs)
        best = matching.likest(points, radii, lambda tried: figures(tried)[0])
        sampled[:, some] = figures(points._replace(match=best))
        return sampled[0, some]

    sampled = np.hstack([figures(centres.take(block)) for block in blocks(len(centres.own))])
    raise_largest(matching.reached.copy(), sampled[0], centres.pairs, at_best)
    shifts, found = np.zeros_like(widths), []
    np.maximum.at(shifts, matching.on_the_mesh(centres), sampled[0])
    rows = np.vstack([widths.take(centres.own) ** 2, sampled[1:]])
    for pair, (areas, *own) in enumerate(np.split(rows, runs.starts(np.bincount(centres.pairs))[1:], axis=1)):
        chord, slip, tint = (weighted_quantile(values, areas, _SHARE) if values.any() else 0 for values in own)
        turn_deg = float(np.degrees(2 * np.arcsin(min(chord / 2, 1))))
        found.append(Drift(turn_deg, slip, 255 * tint, matching.by_vertex(pair, shifts)))
    return found
