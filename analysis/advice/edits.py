"""Edits that an artist could make to a mesh, made on arrays so that their gain can be measured."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...encoding.topology.connected import components
from ...encoding.topology.weld import distinct
from ...model.arrays import Bools, length
from ...model.asset import Asset
from ...model.job import Job, Progress, run
from ...model.mesh import Mesh
from ...model.units import LENGTH
from ..checks import CHECKS
from ..checks.position import POSITION
from ..checks.uv import UV
from ..measuring import MeasuredPart, measure
from ..plan import Packer, pack, plan
from ..search.group import WORTHWHILE
from ..settings import Settings
from ..verdict import Problem, by_object
from .words import Advice, cause, effect

_STRAY_RATIO = 4  # how many times further out than all the rest a stray vertex lies
_NEEDLE = 0.01  # a triangle's width over its length
_SPECK_M2 = 1e-3
_MEDIAN_SAMPLE = 1000


def advise_edits(
    parts: Sequence[MeasuredPart], problems: Sequence[Problem], asset: Asset, settings: Settings, packer: Packer
) -> Job[tuple[list[Advice], list[Problem]]]:
    """The advice, and the problems that would be left."""
    if settings.budgets.fit_bytes is not None:  # the errors then follow from the bytes that all meshes share
        return [], list(problems)
    objects, groups = by_object(parts), dict[object, tuple[MeasuredPart, list[Problem]]]()
    for problem in problems:
        if problem.object and problem.check in (POSITION.key, UV.key):
            check = CHECKS[problem.check]
            levels = (level for part in objects[problem.object] for level in part.levels if check in level.errors)
            worst = max(levels, key=lambda level: level.errors[check].figure)
            groups.setdefault((worst.packed.storage, check), (worst, []))[1].append(problem)
    advice, cured = [], set[tuple[str | None, str]]()
    for done, (worst, alike) in enumerate(groups.values()):
        yield Progress("Trying fixes", done, len(groups))
        problem, part = alike[0], worst.packed.part
        if not (edit := _edit(problem, worst)):
            continue
        code, words, mesh = edit
        edited = replace(part, mesh=mesh, morphed=None, lower=())
        [tried] = run(
            measure(run(pack(plan([edited], settings), packer)).parts, asset, settings, (), [CHECKS[problem.check]])
        )
        if (after := tried.errors[CHECKS[problem.check]].figure) * WORTHWHILE < problem.value:
            still = ". It would still be over the limit" * (after > problem.limit)
            names = tuple(str(each.object) for each in alike)
            message = f"{words} {effect(problem.check, problem.value, after)}{still}"
            advice.append(Advice(code, names, message, problem.check, problem.value, after))
            # Whatever else a stretched grid causes goes with the stray vertex.
            checks = (
                [UV.key]
                if problem.check == UV.key
                else [key for key, c in CHECKS.items() if c.unit is LENGTH or c.domain == "pair"]
            )
            if not still and not worst.settings.pack.target.engine:  # an engine's own switch is worth naming too
                cured |= {(name, key) for name in names for key in checks}
    return advice, [problem for problem in problems if (problem.object, problem.check) not in cured]


def _edit(problem: Problem, measured: MeasuredPart) -> tuple[str, str, Mesh] | None:
    """The advice's code, its first words, and the edited mesh."""
    part, options = measured.packed.part, measured.settings.pack
    mesh = part.mesh
    if problem.check == UV.key:
        remedy = "Moving each island by whole tiles to the origin (for UDIM: a material for each tile)"
        wide = np.ptp(mesh.uv, axis=0).max() > 1 and not options.uv_box
        return (
            ("far-uv-islands", f"{cause(problem, measured.packed)}. {remedy}", islands_gathered(mesh)) if wide else None
        )
    if options.box or options.grid == "shared" or (stray := strays(mesh, part.most_stretch)) is None:
        return None
    vertices = np.unique(mesh.blender_vertices[stray])
    more = f" (with {len(vertices) - 1} more)" if len(vertices) > 1 else ""
    distance = length(mesh.positions[stray] - mesh.positions[~stray].mean(axis=0)).max() * part.stretch.max()
    words = f"vertex {vertices[0]}{more} lies {LENGTH.show(distance)} from the rest and stretches the grid. Removing it"
    return "stray-vertex", words, without(mesh, stray)


def strays(mesh: Mesh, metres_per_unit: float) -> Bools | None:
    """(V,) a few vertices far outside a mesh, which carry next to no surface; None if there are none."""
    count = len(mesh.positions)
    centre = np.median(mesh.positions[:: max(count // _MEDIAN_SAMPLE, 1)], axis=0)
    distances = length(mesh.positions - centre)
    few = max(count // 50, min(count // 3, 64))
    furthest = np.sort(np.partition(distances, count - few - 1)[count - few - 1 :])
    for jump in np.flatnonzero(furthest[1:] > _STRAY_RATIO * furthest[:-1]):
        if _carry_no_surface(mesh, far := distances > furthest[jump], metres_per_unit):
            return far
    return None


def _carry_no_surface(mesh: Mesh, far: Bools, metres_per_unit: float) -> bool:
    """Each of their triangles is a needle from the rest to one of them, or a speck. A ground or a road is neither."""
    far_corners = far[mesh.triangles].sum(axis=1)
    if far_corners.all():
        return False
    corners = mesh.positions[mesh.triangles[far_corners > 0]].astype(np.float64) * metres_per_unit
    edges = corners - np.roll(corners, 1, axis=1)
    areas = length(np.cross(edges[:, 0], edges[:, 1])) / 2
    is_needle = (far_corners[far_corners > 0] == 1) & (2 * areas < _NEEDLE * length(edges).max(axis=1) ** 2)
    return bool(areas[~is_needle].sum() < _SPECK_M2)


def without(mesh: Mesh, removed: Bools) -> Mesh:
    """Less these vertices and their triangles."""
    kept = ~removed[mesh.triangles].any(axis=1)
    used, triangles = np.unique(mesh.triangles[kept], return_inverse=True)
    return replace(mesh.take(used, triangles.reshape(-1, 3)), materials=mesh.materials[kept], corner_vertices=None)


def islands_gathered(mesh: Mesh) -> Mesh:
    """Each UV island moved by whole tiles, so that its centre lies in the first."""
    uv = mesh.uv
    kept, merged = distinct([mesh.positions, uv])  # a hard edge splits vertices, but not an island
    islands = components(merged[mesh.triangles], len(kept))[merged]
    centres = np.column_stack([np.bincount(islands, column) for column in uv.T])[islands]
    tiles = np.floor(centres / np.bincount(islands)[islands, None]).astype(np.float32)
    return replace(mesh, uvs={**mesh.uvs, mesh.ranked_uv_maps[0]: uv - tiles})
