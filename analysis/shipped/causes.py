"""Saying what a tool has done, where a check alone would only say how far something is off."""

from collections.abc import Iterator

import numpy as np

from ...model.arrays import Floats, length
from ...model.mesh import Mesh, cached_on_mesh
from ...model.messages import counted, listed
from ...model.units import LENGTH
from ..checks.check import Check
from ..checks.cracks import CRACK
from ..checks.departure import SURFACE
from ..checks.fighting import FIGHTING
from ..checks.morph import MORPH
from ..checks.position import POSITION
from ..checks.uv import UV
from ..measuring import MeasuredPart
from .comparison import Comparison
from .links import NONE
from .parts import Linked

_SIMPLIFIED = 0.9  # of the triangles are left, or fewer
_TELLING = 6  # gaps between coordinates: fewer may be multiples of the least by design
_OF_POSITIONS = {POSITION, SURFACE, CRACK, FIGHTING}
_FAR_BETTER = 20.0


def symptoms(comparison: Comparison, linked: Linked, measured: MeasuredPart) -> dict[Check, str]:
    """In place of those of the checks that are over their limits."""
    found, over = dict[Check, str](), measured.over_limit()
    if not over:
        return {}
    if SURFACE in over and (said := _of_surface(comparison, linked, measured)):
        found[SURFACE] = said
    if UV in over and has_flipped_uvs(linked):
        found[UV] = f"its UVs are upside down in the file, so {UV.said(over[UV].value)}"
    if MORPH in over and (names := list(_lost_keys(linked))):
        found[MORPH] = (
            f"the file lacks its shape {'keys' if names[1:] else 'key'} {listed(names[:3])}"
            + f" and {len(names) - 3:,} more" * (len(names) > 3)
        )
    step_m = _rounding_step_m(comparison, linked)
    if step_m / 8 < measured.lod.max_distance_m <= 2 * step_m:
        remark, checks = f"positions are rounded to steps of {LENGTH.show(step_m)}", over.keys() & _OF_POSITIONS
    elif simplified := _simplified(comparison, linked):
        remark, checks = simplified, set(over)
    else:
        return found
    return {check: f"{check.said(over[check].value)} ({remark})" for check in checks} | found


def _of_surface(comparison: Comparison, linked: Linked, measured: MeasuredPart) -> str | None:
    gaps, triangles, off_m = comparison.gaps, linked.triangles[0], measured.judged[SURFACE].value
    worst, distance = triangles[gaps.distances_m[triangles].argmax()], LENGTH.show(off_m)
    if off_m > 1.01 * measured.errors[SURFACE].figure:
        cause = _simplified(comparison, linked) or "the file has other triangles there"
        return f"its shading or its textures have changed as visibly as a shift of {distance} ({cause})"
    if gaps.distances_m[worst] >= 0.99 * off_m:
        if gaps.is_added_to[worst]:
            names = (
                comparison.shipped.meshes[own].name
                for own in comparison.shipped.mesh_of[gaps.added[gaps.owners == worst]]
            )
            name = next(filter(None, names), None)
            return f"the file has a surface that the scene lacks, up to {distance} from it" + (
                f', in "{name}"' if name else ""
            )
        if gaps.is_missing[worst]:
            if (gaps.is_missing | gaps.is_sliver)[triangles].all():
                instances = len(comparison.source.meshes[linked.number].joints)
                return "it is missing from the file" if instances == 1 else "an instance of it is missing from the file"
            return (
                f"the file lacks {np.count_nonzero(gaps.is_missing[triangles]):,} of its {len(triangles):,} triangles"
            )
        if gaps.is_reversed[worst]:
            count = np.count_nonzero(gaps.is_reversed[triangles])
            return f"{counted(count, 'triangle faces', 'triangles face')} the other way in the file"
    return None


def _rounding_step_m(comparison: Comparison, linked: Linked) -> float:
    """Of the grid that the file's vertices lie on, where the part is furthest off. 0 if they lie on none."""
    point = linked.corners.places[0, length(linked.packed.mesh.displacement).argmax()]
    if point == NONE:
        return 0
    [owned] = comparison.shipped.by_mesh(comparison.links.blends(point[None]).vertices[0, :1])
    return float((_steps(owned.drawn.mesh) * length(comparison.shipped.linear(owned)[0].T)).max())


@cached_on_mesh
def _steps(mesh: Mesh) -> Floats | float:
    """One for all axes, or else one for each."""
    by_axis = [np.diff(np.unique(column)) for column in mesh.positions.T]
    return _step(np.concatenate(by_axis)) or np.array([_step(gaps) for gaps in by_axis])


def _step(gaps: Floats) -> float:
    """The least, if the others are multiples of it."""
    if len(gaps) < _TELLING or np.abs(gaps / gaps.min() - np.rint(gaps / gaps.min())).max() > 0.02:
        return 0
    return float(gaps.min())


def _simplified(comparison: Comparison, linked: Linked) -> str | None:
    triangles = linked.triangles[0]
    count, is_remeshed = comparison.stand_in_counts[triangles].sum(), comparison.is_remeshed[triangles]
    is_simplified = count <= _SIMPLIFIED * len(triangles) and comparison.stand_in_counts[triangles[is_remeshed]].any()
    return f"simplified from {len(triangles):,} triangles to {count:,}" if is_simplified else None


def has_flipped_uvs(linked: Linked) -> bool:
    for _, source, decoded in linked.packed.mesh.layers("uvs"):
        mirrored = decoded * (1, -1) - source
        mirrored -= np.median(mirrored, axis=0)
        if _FAR_BETTER * np.median(length(mirrored)) < np.median(length(decoded - source)):
            return True
    return False


def _lost_keys(linked: Linked) -> Iterator[str]:
    ours, theirs = linked.packed.mesh.source.morphs, linked.packed.mesh.decoded.morphs
    if ours and theirs:
        is_linked = linked.corners.looks[0] >= 0
        for name, moves, their_moves in zip(ours.names, ours.positions, theirs.positions, strict=True):
            if moves.any() and not their_moves[is_linked].any():
                yield name
