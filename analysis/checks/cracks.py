"""Gaps between decoded vertices that coincide in the source, across slots, instances and objects."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...model.arrays import FLOAT32_EPSILON, Bools, Floats, Ints, length, normalized
from ...model.messages import Notice
from ...model.stage import Stage
from ...model.units import LENGTH
from ..packed import PackedPart
from .check import Check, Errors

MAX_VERTICES = 20_000_000  # as drawn; about 2 GB while they are compared
_POINT = 16  # an instance no larger than this many roundings of its place has been scaled away
_SWEEP = normalized(np.array([1, 2**0.5, np.pi]))  # along no modelled plane or edge


def _find(parts: Sequence[PackedPart], _stage: Stage) -> list[Errors]:
    """For each part, the widest gap at each vertex, in any instance."""
    if sum(len(p.part.matrices) * (1 + p.mesh.packed.piece_grids.any()) for p in parts) < 2:  # one grid cannot crack
        return [Errors(np.zeros(len(p.mesh.positions)), among=np.zeros(len(p.mesh.positions), bool)) for p in parts]

    matrices = [p.part.matrices for p in parts]
    partly = None
    if sum(len(p.part.matrices) * len(p.mesh.places[0]) for p in parts) > MAX_VERTICES:
        matrices = [of_part[:1] for of_part in matrices]
        message = (
            f"over {MAX_VERTICES:,} vertices are drawn, so cracks are measured on each object's first instance only"
        )
        partly = Notice("cracks-partly-measured", None, message)

    placed = [_placed(packed, own) for packed, own in zip(parts, matrices, strict=True)]
    source, decoded, rounding, tolerance, grids = (np.concatenate(arrays) for arrays in zip(*placed, strict=True))
    counts = [len(arrays[0]) for arrays in placed]
    grids += np.repeat(np.cumsum(counts) - counts, counts)

    widths = np.full(len(source), -1.0)  # negative where a vertex meets no other grid's
    # All the vertices of a point coincide, and comparing each with each would take minutes.
    extended = rounding > _POINT * FLOAT32_EPSILON * tolerance
    for a, b in _neighbours(source, tolerance, grids, extended):
        apart = length(source[a] - source[b])
        gaps = length(decoded[a] - decoded[b])
        gaps[gaps <= apart + rounding[a] + rounding[b]] = 0
        coincide = apart <= tolerance[a] + tolerance[b]
        for side in (a[coincide], b[coincide]):
            widths[side] = np.maximum(widths[side], gaps[coincide])

    errors, borders = [], np.cumsum(counts)[:-1]
    for packed, own, of_part, places in zip(
        parts, matrices, np.split(widths, borders), np.split(source, borders), strict=True
    ):
        by_instance, cracked = of_part.reshape(len(own), -1), np.flatnonzero(of_part > 0)
        widest, instance = by_instance.max(axis=0)[packed.mesh.places[1]], int(by_instance.max(axis=1).argmax())
        marks = places[cracked[np.argsort(-of_part[cracked])]]
        errors.append(Errors(np.maximum(widest, 0), instance, among=widest >= 0, marks_m=marks, partly=partly))
    return errors


def _placed(packed: PackedPart, matrices: Floats) -> tuple[Floats, Floats, Floats, Floats, Ints]:
    """By instance and place: source and decoded position, float32 rounding without and with the translation, grid."""
    mesh, vertices = packed.mesh, packed.mesh.places[0]
    linear, translation = matrices[:, :3, :3].transpose(0, 2, 1), matrices[:, None, :3, 3]
    source, decoded = (p.take(vertices, axis=0) @ linear for p in (mesh.positions, mesh.decoded.positions))
    rounding = FLOAT32_EPSILON * np.abs(source).max(axis=(1, 2))
    tolerance = rounding + FLOAT32_EPSILON * np.abs(translation).max(axis=(1, 2))
    grids = mesh.grids[vertices] + len(vertices) * np.arange(len(matrices))[:, None]
    return (
        (source + translation).reshape(-1, 3),
        (decoded + translation).reshape(-1, 3),
        np.repeat(rounding, len(vertices)),
        np.repeat(tolerance, len(vertices)),
        grids.ravel(),
    )


def _neighbours(points: Floats, radii: Floats, grids: Ints, among: Bools) -> Iterator[tuple[Ints, Ints]]:
    """Sweep and prune: pairs on different grids that overlap along one line. No point is twice on a side of a batch."""
    along = points @ _SWEEP
    order = np.argsort(along - radii)
    order = order[among[order]]
    starts, ends, grids = np.append((along - radii)[order], np.inf), (along + radii)[order], grids[order]
    active, ahead = np.arange(len(order)), 1
    while len(active := active[starts[active + ahead] <= ends[active]]):
        pairs = active[grids[active] != grids[active + ahead]]
        yield order[pairs], order[pairs + ahead]
        ahead += 1


CRACK = Check(
    key="crack_m",
    label="Crack",
    unit=LENGTH,
    mode="cracks",
    help="Gaps that have opened, and triangles that have collapsed or flipped",
    symptom="cracks open up to {} wide",
    budget_help="The widest crack allowed",
    suggested=0.0,
    noticeable=lambda seen_m: seen_m,
    measure=_find,
    reads=("position", "weights"),
    domain="pair",
)
