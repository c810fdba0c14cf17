"""The figures of one object, or of many together. Field names are the JSON keys."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from ..encoding.packed import Sizes
from ..encoding.parts import Fitted, PackedPart
from ..model.camera import Camera
from ..model.options.option import with_fields
from ..model.units import TRIANGLES
from .blocks import Block, blocks_of, in_blocks, of_block
from .checks import CHECKS
from .checks.check import Check
from .checks.position import POSITION
from .lods import Lod, of_several
from .measuring import MeasuredPart
from .secondlife.weight import DownloadLevel, download_levels, download_weight
from .spread import Spread, spreads


@dataclass(frozen=True, kw_only=True)
class _Amounts:
    triangles: int
    instances: int
    source_vertices: int
    packed_vertices: int
    duplicated_vertices: int  # further copies of vertices that several slots or clusters use
    slots: int | None
    clusters: int | None
    source_bytes: int
    packed_bytes: int
    source_bytes_by_category: Sizes
    packed_bytes_by_category: Sizes
    packed_bytes_by_attribute: Mapping[str, int]
    packed_bytes_per_triangle: float | None  # of those stored
    mean_position_bits: tuple[float, ...] | None  # of the clusters' vertices, for x, y and z
    cluster_triangle_fill: float | None  # the mean share of a cluster's places that are taken
    cluster_vertex_fill: float | None


@dataclass(frozen=True, kw_only=True)
@with_fields({check.figure: field() for check in CHECKS.values()})
class Figures(_Amounts):
    """Triangles are counted as drawn, vertices and bytes as stored, at all levels. What does not apply is None.

    It also has the `figure` of each check.
    """

    one_pixel_distance_m: float | None  # nearer than this, the position error passes a pixel
    collapsed_triangles: int
    flipped_triangles: int
    download_weight: float | None  # an estimate, for Second Life
    download_levels: tuple[DownloadLevel, ...]
    errors: Mapping[str, Spread | None]  # by check, such as "position_error_m"

    def of(self, check: Check) -> float | None:
        return getattr(self, check.figure)


@dataclass(frozen=True, kw_only=True)
class ObjectFigures(Figures):
    name: str
    format: str
    shares_geometry_with: str | None  # the object under which its vertices and bytes are counted
    verdict: str
    fit: tuple[Fitted, ...]
    lods: tuple[Lod, ...]  # from the most detailed


# For each level: the object that has its buffers first, if that is an earlier level, and whether one has its mesh.
_Sharing = list[tuple[str | None, bool]]


class Tally:
    """Sums up parts of one scene. A buffer that several share is counted for the first of them."""

    def __init__(self, parts: Sequence[MeasuredPart], camera: Camera | None) -> None:
        self._camera = camera
        self._owners: dict[PackedPart, str] = {}  # of the levels whose buffers an earlier one has: that one's object
        self._repeats: set[PackedPart] = set()  # those whose mesh an earlier one has; the baseline merges no others
        users: dict[Hashable, PackedPart] = {}
        sources: dict[Hashable, PackedPart] = {}
        for level in in_blocks(_levels, parts):
            if (first := users.setdefault(level.storage, level)) is not level:
                self._owners[level] = first.part.object
            if sources.setdefault(level.part.mesh, level) is not level:
                self._repeats.add(level)

    def total(self, parts: Sequence[MeasuredPart]) -> Figures:
        return Figures(**self._figures(parts))

    def knows(self, parts: Sequence[MeasuredPart]) -> bool:
        """Whether this object has been summed up before."""
        return ObjectFigures in parts[0].summed

    def of_object(self, parts: Sequence[MeasuredPart], verdict: str) -> ObjectFigures:
        """They are kept with its first part, which an edit of another object leaves as it is."""
        asked, summed = (verdict, parts[1:], self._sharing(parts)), parts[0].summed
        if not (known := summed.get(ObjectFigures)) or known[0] != asked:
            known = summed[ObjectFigures] = asked, self._of_object(parts, verdict)
        figures: ObjectFigures = known[1]
        return figures

    def _sharing(self, parts: Sequence[MeasuredPart]) -> _Sharing:
        """Empty if there is none."""
        if not (self._owners or self._repeats):
            return []
        sharing = [(self._owners.get(level), level in self._repeats) for level in _levels(parts)]
        return sharing if any(map(any, sharing)) else []

    def _of_object(self, parts: Sequence[MeasuredPart], verdict: str) -> ObjectFigures:
        name = parts[0].packed.part.object
        owners = (self._owners.get(part.packed, name) for part in parts)
        return ObjectFigures(
            name=name,
            format=parts[0].packed.format.name,
            shares_geometry_with=next((owner for owner in owners if owner != name), None),
            verdict=verdict,
            fit=tuple(dict.fromkeys(own for level in _levels(parts) for own in level.fitted)),
            lods=of_several([[level.lod for level in part.levels] for part in parts]),
            **self._figures(parts),
        )

    def _figures(self, parts: Sequence[MeasuredPart]) -> dict[str, Any]:
        blocks = [of_block(_sums, block, self._sharing(block))[0] for block in blocks_of(parts)]
        sums = (
            {name: reduce(add, (own[name] for own in blocks)) for name in blocks[0]} if blocks[1:] else dict(blocks[0])
        )
        before, after = sums["source_bytes_by_category"], sums["packed_bytes_by_category"]
        triangles, kinds = sums.pop("stored_triangles"), sums.pop("kinds")
        sums |= {name: None for name in ("slots", "clusters") if parts and name not in kinds}
        errors, downloads = spreads(parts), download_levels(parts)
        for key, check in CHECKS.items():
            sums[check.figure] = sums.get(check.figure, found.max) if (found := errors[key]) else None
        position, camera = errors[POSITION.key], self._camera
        return {
            **_cluster_figures(sums.pop("clustered")),
            **sums,
            "source_bytes": before.total,
            "packed_bytes": after.total,
            "packed_bytes_by_attribute": _added(sums["packed_bytes_by_attribute"]),
            "packed_bytes_per_triangle": after.total / triangles if triangles else None,
            "one_pixel_distance_m": position.max * camera.focal_px
            if position and camera and not camera.orthographic
            else None,
            "download_weight": download_weight(downloads),
            "download_levels": downloads,
            "errors": errors,
        }


def _levels(parts: Block) -> list[PackedPart]:
    return [level for part in parts for level in part.packed.levels]


def _sums(parts: Block, sharing: _Sharing) -> Iterator[dict[str, Any]]:
    """What adds up from block to block, mostly by the name of its figure."""
    stored = sources = levels = _levels(parts)
    if sharing:
        stored = [level for level, (owner, _) in zip(levels, sharing, strict=True) if owner is None]
        sources = [level for level, (_, is_repeat) in zip(levels, sharing, strict=True) if not is_repeat]
    drawn = [(len(part.packed.part.matrices), part.packed.mesh) for part in parts]
    yield {
        "triangles": sum(len(part.packed.part.matrices) * part.lod.triangles for part in parts),
        "stored_triangles": sum(len(level.part.mesh.triangles) for level in stored),
        "instances": sum(count for count, _ in drawn),
        "source_vertices": sum(len(level.mesh.source.positions) for level in sources),
        "packed_vertices": sum(len(level.mesh.positions) for level in stored),
        "duplicated_vertices": sum(level.mesh.duplicates for level in stored),
        "kinds": list({"clusters" if level.format.clustered else "slots" for level in levels}),
        "slots": sum(len(level.mesh.packed.piece_vertices) for level in stored if not level.format.clustered),
        "clusters": sum(len(level.mesh.packed.piece_vertices) for level in stored if level.format.clustered),
        "clustered": [level for level in stored if level.format.clustered],
        "source_bytes_by_category": sum((level.mesh.source_sizes for level in sources), Sizes()),
        "packed_bytes_by_category": sum((level.mesh.packed.sizes for level in stored), Sizes()),
        "packed_bytes_by_attribute": [_added(level.mesh.packed.attribute_bytes for level in stored)],
        "collapsed_triangles": sum(count * len(mesh.damaged[0]) for count, mesh in drawn),
        "flipped_triangles": sum(count * len(mesh.damaged[1]) for count, mesh in drawn),
        **{check.figure: _count(parts, check) for check in CHECKS.values() if check.unit is TRIANGLES},
    }


def _count(parts: Block, check: Check) -> float:
    """A part shows one level at a time, so its worst counts."""
    return sum(
        max((level.errors[check].figure for level in part.levels if check in level.errors), default=0) for part in parts
    )


def _added(amounts: Iterable[Mapping[str, int]]) -> dict[str, int]:
    total: dict[str, int] = {}
    for own in amounts:
        for name, amount in own.items():
            total[name] = total.get(name, 0) + amount
    return total


def _cluster_figures(stored: Sequence[PackedPart]) -> dict[str, Any]:
    meshes = [(*clusters, p.mesh.packed.piece_vertices) for p in stored if (clusters := p.mesh.packed.clusters)]
    if not meshes:
        return dict.fromkeys(("mean_position_bits", "cluster_triangle_fill", "cluster_vertex_fill"))
    bits, triangle_fill, vertex_fill, vertices = map(np.concatenate, zip(*meshes, strict=True))
    return {
        "mean_position_bits": tuple(np.average(bits, axis=0, weights=vertices).tolist()),
        "cluster_triangle_fill": float(triangle_fill.mean()),
        "cluster_vertex_fill": float(vertex_fill.mean()),
    }
