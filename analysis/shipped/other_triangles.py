"""Judging the places where the file has other triangles, as a simplified export is judged.

No vertex has moved or turned there, since the file has none for it. The surface has moved, and its shading and textures
have drifted, which counts by the rule of `surface.appearance`.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...encoding.topology.weld import distinct
from ...model.arrays import Bools, Floats, Ints, dot, length
from ...model.asset import Asset
from ...model.job import Job
from ...model.mesh import Mesh
from ...surface.appearance import Look, Rounding
from ...surface.distance import drifts_within
from ...surface.matching import Pair
from ..checks.check import Check
from ..checks.color import COLOR
from ..checks.cracks import CRACK
from ..checks.departure import SURFACE
from ..checks.directions import NORMAL, TANGENT
from ..checks.findings import Errors, Judged
from ..checks.position import POSITION
from ..checks.uv import UV
from ..departures import look_of
from ..measuring import MeasuredPart
from .as_drawn import corners_in_file
from .causes import has_flipped_uvs
from .comparison import Comparison
from .decoding import decode
from .parts import Linked
from .soup import unit
from .twins import SLIGHT

_AT_A_VERTEX = 0.99  # the weight of a corner


class _Patch(NamedTuple):
    """The triangles of one part that differ, with those around them, in the mesh's own space."""

    pair: Pair  # the file's and the scene's
    look: Look
    owners: Ints  # for each of the file's, the part's triangle that it stands for


def with_other_triangles(
    comparison: Comparison, measured: Mapping[Linked, MeasuredPart], asset: Asset
) -> Job[dict[Linked, MeasuredPart]]:
    found, patches = dict[Linked, MeasuredPart](), dict[Linked, _Patch]()
    for linked, own in measured.items():
        count = round(comparison.stand_in_counts[linked.triangles].sum() / len(linked.triangles))
        found[linked] = own = replace(own, lod=replace(own.lod, triangles=count))
        triangles = linked.triangles[0]
        if comparison.is_lone[triangles].any() or comparison.gaps.distances_m[triangles].any():
            is_kept, is_merged = _twins_vertices(comparison, linked)
            checks = (
                [NORMAL, TANGENT, COLOR] if _slips_all_over(comparison, linked, own) else [NORMAL, TANGENT, COLOR, UV]
            )
            at_vertices = _only_at(~is_merged, _only_at(is_kept, own, checks), [CRACK])
            found[linked] = _with_distances(comparison, linked, at_vertices, is_kept, is_merged)
            if _needs_drift(found[linked]) and (patch := _patch(comparison, linked, own, is_kept, asset)):
                patches[linked] = patch
    reaches = [found[own].settings.verdict.pixel_m / own.packed.part.most_stretch for own in patches]
    drifts = yield from drifts_within(
        [own.pair for own in patches.values()], [own.look for own in patches.values()], reaches
    )
    for (linked, patch), drift in zip(patches.items(), drifts, strict=True):
        shifts_m = drift.shifts * np.float32(linked.packed.part.most_stretch)
        found[linked] = _with_shifts(linked, found[linked], patch.owners, shifts_m)
    return found


def _twins_vertices(comparison: Comparison, linked: Linked) -> tuple[Bools, Bools]:
    """By decoded vertex: those that the file has kept, and those where a twin may have a neighbour in their place.

    That can be so beside a lone triangle, if the twin is a loose one or the neighbour is about as near.
    """
    mesh, triangles = linked.packed.mesh, linked.triangles[0]
    corners, is_lone = mesh.decoded_corners, comparison.is_lone[triangles]
    spot_of = distinct([mesh.positions])[1]
    spots, moves = spot_of.take(corners), length(mesh.displacement)

    def among(some: Ints) -> Bools:
        return np.bincount(some.ravel(), minlength=len(spot_of)) > 0

    beside = np.flatnonzero(among(spots[is_lone])[spots].any(axis=1) & ~is_lone)
    moves_m = moves[corners[beside]].max(axis=1) * linked.packed.part.most_stretch
    is_loose = among(spots[beside[moves_m > SLIGHT * comparison.source.shapes(triangles[beside])[2]]])

    lone_corners, to_neighbour = mesh.positions[corners[is_lone]], np.full(len(spot_of), np.inf, np.float32)
    for step in (1, 2):
        sides = length(lone_corners - np.roll(lone_corners, step, axis=1))
        np.minimum.at(to_neighbour, spots[is_lone].ravel(), sides.ravel())
    has_twin, is_doubtful = among(corners[~is_lone]), is_loose[spot_of] | (2 * moves > to_neighbour[spot_of])
    return has_twin & ~is_doubtful, has_twin & is_doubtful


def _slips_all_over(comparison: Comparison, linked: Linked, measured: MeasuredPart) -> bool:
    """Then the UVs are judged at every vertex. Triangles under a pixel would each pass as a patch."""
    if UV not in measured.seen or measured.seen[UV].over.mean() < 1 / 2:
        return False
    heights_m = comparison.shipped.shapes(comparison.stand_ins_for(linked.triangles[0])[0])[2]
    return has_flipped_uvs(linked) or 2 * np.count_nonzero(heights_m < measured.settings.verdict.pixel_m) > len(
        heights_m
    )


def _only_at(is_kept: Bools, measured: MeasuredPart, checks: Collection[Check]) -> MeasuredPart:
    """With the errors of these checks only at those vertices."""
    findings, on_surface = dict(measured.findings), dict(measured.on_surface)
    for check in (check for check in checks if check in on_surface):
        errors, judged = measured.errors[check], on_surface[check]
        findings[check] = replace(errors, values=errors.values * is_kept)
        on_surface[check] = replace(judged, errors=replace(judged.errors, values=judged.errors.values * is_kept))
    return replace(measured, findings=findings, on_surface=on_surface)


def _with_distances(
    comparison: Comparison, linked: Linked, measured: MeasuredPart, is_kept: Bools, is_merged: Bools
) -> MeasuredPart:
    """They count at the corners of the scene's triangles."""
    mesh, triangles = linked.packed.mesh, linked.triangles[0]
    distances_m = comparison.gaps.distances_m[triangles]
    corners, moved = mesh.decoded_corners, measured.errors[POSITION]
    if not (distances_m.any() or comparison.is_remeshed[triangles].any() or is_merged.any()):
        return measured
    # A vertex that was merged with its neighbour has mostly slid along the surface.
    across = np.abs(dot(unit(mesh.displacement), mesh.original(mesh.source.normals)))
    surface = Errors(moved.values * np.where(is_merged, across, ~is_kept))
    kept = replace(moved, values=moved.values * is_kept)
    np.maximum.at(surface.values, corners.ravel(), distances_m.repeat(3).astype(moved.values.dtype))
    return replace(
        measured,
        findings={**measured.findings, POSITION: kept, SURFACE: surface},
        on_surface={**measured.on_surface, SURFACE: Judged(surface, fading=measured.settings.verdict.pixel_m)},
        lod=replace(measured.lod, max_distance_m=max(surface.figure, kept.figure)),
    )


def _needs_drift(measured: MeasuredPart) -> bool:
    """A budget is for the distance alone, and a surface that is too far off is a problem already."""
    is_judged = measured.settings.budget(SURFACE) is None and measured.packed.part.most_stretch > 0
    return is_judged and not measured.over_limit().keys() & {SURFACE, POSITION}


def _patch(
    comparison: Comparison, linked: Linked, measured: MeasuredPart, is_kept: Bools, asset: Asset
) -> _Patch | None:
    part, mesh, triangles = linked.packed.part, linked.packed.mesh.source, linked.triangles[0]
    differs = comparison.is_remeshed[triangles] | ~is_kept[linked.packed.mesh.decoded_corners].all(axis=1)
    if not differs.any():
        return None
    spots = distinct([mesh.positions])[1].take(mesh.triangles)
    is_touched = np.bincount(spots[differs].ravel(), minlength=len(mesh.positions)) > 0
    around = np.flatnonzero(is_touched[spots].any(axis=1) & ~comparison.gaps.is_missing[triangles])
    theirs, owners = comparison.stand_ins_for(triangles[around])
    if not len(theirs):
        return None
    decoded = decode(comparison, linked.number, corners_in_file(comparison, linked, theirs, owners))
    uvs, colors = (
        {name.name: values for name, values in decoded.layers.items() if name.kind == kind}
        for kind in ("uvs", "colors")
    )
    faces, owners = np.arange(3 * len(theirs), dtype=np.int32).reshape(-1, 3), owners - triangles[0]
    in_file = Mesh("", decoded.positions, decoded.normals, decoded.tangents, faces, mesh.materials[owners], uvs, colors)
    look = look_of(part, mesh, asset)
    look = look._replace(  # a layer that the file lacks is a problem of its own, and an engine works out tangents
        blur_deg=look.blur_deg[around],
        uv_maps=look.uv_maps if uvs.keys() >= set(look.uv_maps) else (),
        colors=tuple(name for name in look.colors if name in colors),
        tangent_blur_deg=None
        if look.tangent_blur_deg is None or decoded.tangents is None
        else look.tangent_blur_deg[around],
        rounding=_rounding(comparison, linked, measured, is_kept),
    )
    in_scene = replace(mesh, triangles=mesh.triangles[around], materials=mesh.materials[around], corner_vertices=None)
    return _Patch(Pair(in_file, in_scene), look, owners)


def _rounding(comparison: Comparison, linked: Linked, measured: MeasuredPart, is_kept: Bools) -> Rounding:
    """The most that the file differs at the vertices that both have, where that is within the limits."""
    in_both = is_kept | (comparison.links.blends(linked.corners.looks[0]).weights.max(axis=1) > _AT_A_VERTEX)

    def most(check: Check, values: Floats | None = None) -> float:
        if check not in measured.seen:
            return 0
        values = measured.errors[check].values if values is None else values
        is_within = measured.errors[check].values <= measured.seen[check].limits
        return float(values[in_both & is_within].max(initial=0))

    slips = [most(UV, length(theirs - ours)) for _, ours, theirs in linked.packed.mesh.layers("uvs")]
    return Rounding(
        most(POSITION) / linked.packed.part.most_stretch,
        most(NORMAL),
        most(TANGENT),
        max(slips, default=0),
        most(COLOR) / 255,
    )


def _with_shifts(linked: Linked, measured: MeasuredPart, owners: Ints, shifts_m: Floats) -> MeasuredPart:
    """`shifts_m` are by corner of the file's triangles."""
    mesh, pixel_m = linked.packed.mesh, measured.settings.verdict.pixel_m
    distances = measured.errors.get(SURFACE) or Errors(np.zeros(len(mesh.positions), np.float32))
    seen = distances.values.copy()
    np.maximum.at(seen, mesh.decoded_corners[owners].ravel(), shifts_m.astype(seen.dtype))
    return replace(
        measured,
        findings={**measured.findings, SURFACE: distances},
        on_surface={**measured.on_surface, SURFACE: Judged(Errors(seen), fading=pixel_m)},
    )
