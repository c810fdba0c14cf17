"""What a .vpack must know of a packed format, and what the checks of all formats have in common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import numpy as np

from ...encoding import runs
from ...encoding.indexed.slots import MAX_VERTICES
from ...encoding.packed import Layer, Packed
from ...model.arrays import Floats, Ints, Records
from ...model.messages import InputError
from ...model.options.export import VpackOptions

# A field of this type is named after the section whose elements it counts.
SPAN = np.dtype([("first", "<u4"), ("count", "<u4")])

P = TypeVar("P", bound=Packed)
Buffers = Mapping[str, Records]  # one mesh's elements, by section
Box = tuple[Floats, Floats]  # the least and the greatest corner


@dataclass(frozen=True, eq=False, kw_only=True)
class Storage(Generic[P]):
    name: str  # the format's
    version: int  # the first version of the file that can hold it
    sections: Mapping[str, np.dtype[Any]]  # its own, in the directory's order. A mesh has a span into each
    dxr2_sections: tuple[str, ...] = ()  # those that repeat its positions, and so are not among its packed bytes
    pieces: Literal["slots", "clusters"]
    buffers: Callable[[P, VpackOptions], Buffers]  # a section that is not named gets nothing
    packed: Callable[[Buffers], P]  # it must not look into them: they have not been checked yet
    check: Callable[[P, Buffers, Any], None]  # against the mesh's record. Its floats are known to be finite
    channels: Callable[[P], Mapping[str, int]]  # the components of each channel that is stored
    morph_count: Callable[[P], int] | None = None  # of the targets that it holds. None if they must lie beside it
    boxes: Callable[[Sequence[P]], Box]  # of the decoded positions, with a row for each mesh
    # The options that pack the decoded mesh to the same codes again, from what its channels hold
    # and the most metres that one unit of it becomes in the world.
    lossless_options: Callable[[P, Mapping[str, Layer], float], dict[str, Any]]


def one_by_one(box: Callable[[P], Box]) -> Callable[[Sequence[P]], Box]:
    def boxes(meshes: Sequence[P]) -> Box:
        low, high = zip(*map(box, meshes), strict=True)
        return np.array(low), np.array(high)

    return boxes


def require(holds: Any, otherwise: str) -> None:
    if not np.all(holds):
        raise InputError(f"the file is damaged: {otherwise}")


def tile(firsts: Ints, counts: Ints, total: int) -> bool:
    """Whether the runs lie end to end and cover `total` elements."""
    counts = counts.astype(np.int64)
    return bool((firsts == runs.starts(counts)).all() and counts.sum() == total)


def rising(values: Records, counts: Ints) -> bool:
    """Whether each run of `values` is in strictly rising order."""
    begins = np.zeros(len(values) + 1, bool)
    begins[runs.starts(counts.astype(np.int64))] = True
    return bool(((values[1:] > values[:-1]) | begins[1:-1]).all())


def check_counts(mesh: Any, vertices: int, triangles: int, materials: Ints) -> None:
    require(mesh["vertex_count"] == vertices and mesh["triangle_count"] == triangles, "a mesh's counts are wrong")
    require(materials < mesh["material_count"], "a material is missing")


def check_slots(mesh: Any, slots: Records, vertex_count: int, indices: Ints, tables_covered: bool) -> None:
    """`tables_covered` says whether the slots share out the format's own tables too."""
    vertices, corners = slots["vertex_count"], slots["index_count"]
    covered = tile(slots["vertex_offset"], vertices, vertex_count) and tile(slots["first_index"], corners, len(indices))
    require(len(slots) and covered and tables_covered, "a mesh's slots do not cover its buffers")
    require((vertices <= MAX_VERTICES) & (corners > 0) & (corners % 3 == 0), "a slot's counts are impossible")
    check_counts(mesh, vertex_count, len(indices) // 3, slots["material"])
    require(np.maximum.reduceat(indices, slots["first_index"]) < vertices, "an index is out of range")


def check_ranges(ranges: Records, cluster_count: int) -> None:
    covered = tile(ranges["first_cluster"], ranges["cluster_count"], cluster_count)
    require(cluster_count and covered, "a mesh's ranges do not cover its clusters")
