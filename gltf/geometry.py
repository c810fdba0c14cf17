"""Packed meshes as glTF primitives, in the order that compresses best if the file is compressed."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..encoding import runs
from ..encoding.indexed.buffers import Submesh
from ..encoding.topology import rings
from ..encoding.topology.weld import distinct
from ..model.arrays import Ints
from ..model.job import Job, Progress
from .buffers import BufferWriter, Values
from .container import Json
from .packing import morphs
from .packing.primitives import Primitives
from .pooling import Pool, Vertices, vertex_rows

_TRIANGLES_AT_ONCE = 1 << 15  # of small primitives, which are ordered together
WRITING = Progress("Putting the file together", 0, 1)
_MOST_INTERLEAVED = 8  # attributes, since glTF allows no stride above 252 bytes


class Geometry(NamedTuple):
    primitives: list[Json]  # without materials
    vertices: Ints  # (V,) for each decoded vertex, its place among theirs


class _Order(NamedTuple):
    vertices: Ints  # (v,) old numbers
    numbers: Ints  # the new number of each old vertex
    indices: Ints  # (t, 3) new numbers


class _Pooled(NamedTuple):
    """A primitive, in the pool that has its vertices."""

    pool: Pool
    numbers: Ints  # the place there of each of its vertices
    indices: Ints
    borrowed: bool  # whether the pool began with another


def write_geometry(
    buffers: BufferWriter, meshes: Sequence[Primitives], finer: Mapping[Primitives, Sequence[Primitives]]
) -> Job[list[Geometry]]:
    """A mesh that is ordered for the vertex cache stays so, and blended triangles keep their order.

    A level of detail shares the vertices of its `finer` levels where it can.
    """
    blended = {each for mesh in meshes for each in mesh.primitives if each.material in mesh.blended}
    free = [primitive for mesh in meshes if buffers.compress and not mesh.spec.reorder for primitive in mesh.primitives]
    orders: dict[Submesh, _Order] = {}
    for batch in _batches(free):
        yield WRITING
        orders.update(zip(batch, _in_rings(batch, blended), strict=True))
    pools: dict[Submesh, Pool] = {}  # by the primitive that each began with

    def pooled(mesh: Primitives, number: int) -> _Pooled:
        primitive = mesh.primitives[number]
        order = orders.get(primitive) or _as_it_is(primitive)
        vertices = Vertices(primitive, mesh.filtered[number], order.vertices)
        for pool in (pools[each] for level in finer.get(mesh, ()) for each in level.primitives if each in pools):
            if (places := pool.add(mesh, vertices)) is not None:
                return _Pooled(pool, places[order.numbers], places[order.indices].astype("<u2"), borrowed=True)
        pools[primitive] = Pool(mesh, vertices)
        return _Pooled(pools[primitive], order.numbers, order.indices, borrowed=False)

    by_mesh = [[pooled(mesh, number) for number in range(len(mesh.primitives))] for mesh in meshes]
    every_pool = dict.fromkeys(each.pool for own in by_mesh for each in own)
    accessors = {}
    for pool in every_pool:
        yield WRITING
        accessors[pool] = _write_vertices(buffers, pool.mesh, pool.joined())
    geometries = []
    for own in by_mesh:
        primitives = [accessors[each.pool] | {"indices": buffers.indices(each.indices, each.borrowed)} for each in own]
        firsts = runs.starts(np.array([each.pool.count for each in own]))
        places = np.concatenate([each.numbers + first for each, first in zip(own, firsts, strict=True)])
        geometries.append(Geometry(primitives, places))
    return geometries


def _write_vertices(buffers: BufferWriter, mesh: Primitives, vertices: Vertices) -> Json:
    """A primitive, but for its indices."""
    primitive, filtered, chosen = vertices

    def stored(semantic: str) -> Values:
        return filtered[semantic][chosen] if semantic in filtered else primitive.codes(semantic).take(chosen, axis=0)

    def offsets(name: str, codes: NDArray[Any]) -> int:
        rows = morphs.sparse_rows(codes := codes.take(chosen, axis=0))
        # The compression takes no list of 16-bit rows, and makes little of zeros anyway.
        if rows is None or buffers.compress:
            return buffers.attributes("morphs", {name: codes})[name]
        return buffers.sparse("morphs", name, codes, rows)

    attributes: dict[str, int] = {}
    for dtype in primitive.layout.dtypes:
        names = dtype.names or ()
        for first in range(0, len(names), _MOST_INTERLEAVED):
            together = names[first : first + _MOST_INTERLEAVED]
            attributes |= buffers.attributes("geometry", {mesh.shown_name(name): stored(name) for name in together})
    written: Json = {"attributes": attributes}
    if primitive.morphs:
        targets = morphs.stored(primitive.morphs, mesh.span, mesh.spec.precision)
        written["targets"] = [{name: offsets(name, codes) for name, codes in target.items()} for target in targets]
    return written


def _batches(primitives: Sequence[Submesh]) -> Iterator[list[Submesh]]:
    batch, triangles = [], 0
    for primitive in primitives:
        batch.append(primitive)
        triangles += len(primitive.indices)
        if triangles >= _TRIANGLES_AT_ONCE or primitive is primitives[-1]:
            yield batch
            batch, triangles = [], 0


def _as_it_is(primitive: Submesh) -> _Order:
    return _Order(numbers := np.arange(primitive.count), numbers, primitive.indices)


def _in_rings(primitives: Sequence[Submesh], in_order: Collection[Submesh]) -> Iterator[_Order]:
    """Vertices that have rounded to the same codes become one."""
    kept, merged = zip(*(distinct(vertex_rows(each)) for each in primitives), strict=True)
    counts, sizes = np.array([(len(own), len(each.indices)) for own, each in zip(kept, primitives, strict=True)]).T
    firsts, owners = runs.starts(counts), np.arange(len(counts), dtype=np.int32)
    merged = tuple((own + first).astype(np.int32) for own, first in zip(merged, firsts, strict=True))
    triangles = np.concatenate([own.take(each.indices) for own, each in zip(merged, primitives, strict=True)])
    positions = np.concatenate([each.codes("position")[own] for own, each in zip(kept, primitives, strict=True)])
    order = rings.order(triangles, distinct([positions.astype(np.float32), np.repeat(owners, counts)[:, None]])[1])
    order = order[np.argsort(np.repeat(owners, sizes)[order], kind="stable")]
    stays = np.repeat([each in in_order for each in primitives], sizes)
    triangles = triangles.take(np.where(stays, np.arange(len(order)), order), axis=0)

    first_uses = np.empty(counts.sum(), np.int32)
    first_uses[triangles.ravel()[::-1]] = np.arange(triangles.size)[::-1]
    vertices = np.argsort(first_uses)
    numbers = np.empty_like(first_uses)
    numbers[vertices] = np.arange(len(vertices)) - np.repeat(firsts, counts)
    by_primitive = (
        np.split(np.concatenate(kept)[vertices], firsts[1:]),
        np.split(numbers[triangles], np.cumsum(sizes)[:-1]),
    )
    for primitive, own, old, indices in zip(primitives, merged, *by_primitive, strict=True):
        yield _Order(old, numbers[own], indices.astype(primitive.indices.dtype))
