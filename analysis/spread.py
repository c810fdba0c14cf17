"""Per-vertex errors summed up: as a few figures, and as a histogram."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..encoding.parts import PackedPart
from ..model.arrays import Floats, Ints, transformed
from .blocks import in_blocks
from .checks import CHECKS
from .checks.check import Check
from .checks.findings import Errors
from .measuring import MeasuredPart


@dataclass(frozen=True)
class Place:
    object: str
    vertex: int  # Blender's index, in the mesh with its modifiers applied
    position_m: tuple[float, ...]  # in the world; a skinned mesh's in bind pose
    frame: float | None  # for posed error
    clip: str | None  # the one that has that frame, if it is not a frame of the scene
    level: int  # of detail


@dataclass(frozen=True)
class Spread:
    """Over the packed vertices of the worst instance, in the measure's unit."""

    max: float
    p99: float
    rms: float
    worst: Place | None  # None where there is no error at all


class _Gathered(NamedTuple):
    values: Floats
    errors: Errors  # of the worst level
    worst: PackedPart
    object: str


def spreads(parts: Sequence[MeasuredPart]) -> dict[str, Spread | None]:
    """By the key of each check, over all levels of detail. None where it applies to none of them."""
    blocks = in_blocks(_gathered, parts)
    return {key: _spread([own[key] for own in blocks if key in own]) for key in CHECKS}


def _gathered(parts: Sequence[MeasuredPart]) -> Iterator[dict[str, _Gathered]]:
    by_check: dict[Check, list[tuple[Errors, PackedPart, str]]] = {}
    for part in parts:
        for level in part.levels:
            for check, errors in level.errors.items():
                by_check.setdefault(check, []).append((errors, level.packed, part.packed.part.object))
    gathered = {}
    for check, found in by_check.items():
        values = [errors.values if errors.among is None else errors.values[errors.among] for errors, *_ in found]
        worst = max(found, key=lambda each: each[0].figure)
        gathered[check.key] = _Gathered(np.concatenate(values) if values[1:] else values[0], *worst)
    yield gathered


def _spread(blocks: Sequence[_Gathered]) -> Spread | None:
    if not blocks:
        return None
    if not any(block.values.any() for block in blocks):
        return Spread(0.0, 0.0, 0.0, None)
    values = np.concatenate([block.values for block in blocks], dtype=np.float64)
    _, errors, worst, name = max(blocks, key=lambda block: block.errors.figure)
    part = worst.part
    vertex = worst.mesh.encoded.source_vertices[errors.values.argmax() if errors.vertex is None else errors.vertex]
    position = transformed(part.matrices[errors.instance], part.mesh.positions[vertex])
    number = int(part.mesh.blender_vertices[vertex])
    place = Place(name, number, tuple(position.tolist()), errors.frame, errors.clip, part.level)
    rank = math.ceil(0.99 * len(values)) - 1
    rms = math.sqrt(np.einsum("i,i", values, values) / len(values))
    values.partition(rank)
    return Spread(float(values[rank:].max()), float(values[rank]), rms, place)


DECADES = 4
_BINS_A_DECADE = 8


@dataclass(frozen=True, eq=False)
class Histogram:
    """On a logarithmic scale, since one scene's errors span orders of magnitude."""

    top: float  # a power of ten, DECADES above the scale's start
    counts: Ints  # of vertices; the first bin also has all that is smaller, and none has those without error
    exact: int  # vertices without any error

    def place(self, value: float) -> float:
        """0 at the start of the scale, 1 at its top."""
        return 1 + math.log10(value / self.top) / DECADES


def histogram(measured: Sequence[Errors]) -> Histogram | None:
    """Over the same vertices as a `Spread`. None where there is no such error."""
    largest = max((float(errors.values.max()) for errors in measured), default=0)
    if not largest:
        return None
    exponent, bins = math.ceil(math.log10(largest)), DECADES * _BINS_A_DECADE
    inner_edges = np.logspace(exponent - DECADES, exponent, bins + 1)[1:-1]
    counts, exact = np.zeros(bins, np.int64), 0
    for errors in measured:
        values = errors.values if errors.among is None else errors.values[errors.among]
        counts += np.bincount(inner_edges.searchsorted(values[values > 0]), minlength=bins)
        exact += int(np.count_nonzero(values == 0))
    return Histogram(10.0**exponent, counts, exact)
