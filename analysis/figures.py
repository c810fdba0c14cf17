"""The figures of one object, or of many together. Field names are the JSON keys."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..encoding.cluster.format import Clusters
from ..encoding.packed import Sizes
from ..model.camera import Camera
from ..model.mesh import Mesh
from .checks.measures import MEASURES, POSITION, Errors, Measure
from .memory.account import source_sizes
from .plan import PackedPart
from .spread import Spread, spread


@dataclass(frozen=True, kw_only=True)
class Figures:
    """Triangles are counted as drawn, vertices and bytes as stored, at all levels. What does not apply is None."""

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
    cluster_triangle_fill: float | None  # the mean share of a cluster's 64 places that are taken
    cluster_vertex_fill: float | None
    max_position_error_m: float | None
    max_screen_error_px: float | None
    max_posed_error_m: float | None
    max_normal_error_deg: float | None
    max_tangent_error_deg: float | None
    max_uv_error_texels: float | None
    max_crack_m: float | None
    one_pixel_distance_m: float | None  # nearer than this, the position error passes a pixel
    collapsed_triangles: int
    flipped_triangles: int
    errors: Mapping[str, Spread | None]  # by measure, such as "position_error_m"


@dataclass(frozen=True, kw_only=True)
class ObjectFigures(Figures):
    name: str
    format: str
    shares_geometry_with: str | None  # the object under which its vertices and bytes are counted


@dataclass(frozen=True, eq=False)
class MeasuredPart:
    packed: PackedPart
    errors: Mapping[Measure, Errors]
    first_user: PackedPart  # the first part with the same buffers: they are counted there
    stored: tuple[PackedPart, ...] = ()  # those of its levels that no earlier part has stored
    in_baseline: tuple[Mesh, ...] = ()  # the same for the baseline, which does not merge identical meshes


def total_figures(parts: Sequence[MeasuredPart], camera: Camera | None) -> Figures:
    return Figures(**_figures(parts, camera))


def object_figures(parts: Sequence[MeasuredPart], camera: Camera | None) -> ObjectFigures:
    """`parts` are those of one object."""
    name = parts[0].packed.part.object
    others = (part.first_user.part.object for part in parts if part.first_user.part.object != name)
    return ObjectFigures(
        name=name,
        format=parts[0].packed.recipe.options.format,
        shares_geometry_with=next(others, None),
        **_figures(parts, camera),
    )


def _figures(parts: Sequence[MeasuredPart], camera: Camera | None) -> dict[str, Any]:
    drawn = [(len(part.packed.part.matrices), part.packed.mesh) for part in parts]
    stored = [level for part in parts for level in part.stored]
    sources = [mesh for part in parts for mesh in part.in_baseline]
    before = sum(map(source_sizes, sources), Sizes())
    after = sum((packed.mesh.packed.sizes for packed in stored), Sizes())
    triangles = sum(len(packed.part.mesh.triangles) for packed in stored)
    by_attribute: Counter[str] = Counter()
    for packed in stored:
        by_attribute.update(packed.mesh.packed.attribute_bytes)
    errors = {}
    for key, measure in MEASURES.items():
        measured = [(part.packed, part.errors[measure]) for part in parts if measure in part.errors]
        errors[key] = spread(measured) if measured else None
    position = errors[POSITION.key]

    def pieces(packed_format: str) -> int | None:
        if parts and all(part.packed.recipe.options.format != packed_format for part in parts):
            return None
        return sum(len(p.mesh.packed.piece_vertices) for p in stored if p.recipe.options.format == packed_format)

    return {
        "triangles": sum(count * len(mesh.source.triangles) for count, mesh in drawn),
        "instances": sum(count for count, _ in drawn),
        "source_vertices": sum(len(mesh.positions) for mesh in sources),
        "packed_vertices": sum(len(packed.mesh.positions) for packed in stored),
        "duplicated_vertices": sum(packed.mesh.duplicates for packed in stored),
        "slots": pieces("vertex20"),
        "clusters": pieces("cluster"),
        "source_bytes": before.total,
        "packed_bytes": after.total,
        "source_bytes_by_category": before,
        "packed_bytes_by_category": after,
        "packed_bytes_by_attribute": dict(by_attribute),
        "packed_bytes_per_triangle": after.total / triangles if triangles else None,
        **_cluster_figures([p.mesh.packed for p in stored if isinstance(p.mesh.packed, Clusters)]),
        **{f"max_{key}": of_measure and of_measure.max for key, of_measure in errors.items()},
        "one_pixel_distance_m": position.max * camera.focal_px
        if position and camera and not camera.orthographic
        else None,
        "collapsed_triangles": sum(count * len(mesh.damaged[0]) for count, mesh in drawn),
        "flipped_triangles": sum(count * len(mesh.damaged[1]) for count, mesh in drawn),
        "errors": errors,
    }


def _cluster_figures(meshes: Sequence[Clusters]) -> dict[str, Any]:
    if not meshes:
        return dict.fromkeys(("mean_position_bits", "cluster_triangle_fill", "cluster_vertex_fill"))
    bits, triangles, vertices = (
        np.concatenate([getattr(mesh.fields, name) for mesh in meshes])
        for name in ("bits", "triangle_counts", "vertex_counts")
    )
    return {
        "mean_position_bits": tuple(np.average(bits, axis=0, weights=vertices).tolist()),
        "cluster_triangle_fill": float(triangles.mean() / 64),
        "cluster_vertex_fill": float(vertices.mean() / 64),
    }
