"""Vertex-cache misses a triangle, as meshoptimizer counts them, beside its `optimizeVertexCache`."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ..model.arrays import Ints
from ..model.job import run
from ..model.mesh import Mesh
from ..scene.read.asset import read_asset
from ..targets.alone import encode_alone
from ..targets.options import PackOptions
from .measuring import Inputs, Row, medians
from .meshopt import cache_misses, optimize_vertex_cache


def rows(inputs: Inputs) -> Iterator[Row]:
    for name, scene in inputs.scenes():
        meshes = list({part.mesh: None for part in run(read_asset(scene)).parts})
        given = [mesh.triangles[mesh.materials == slot] for mesh in meshes for slot in np.unique(mesh.materials)]
        cases = partial(_slots, meshes, False), partial(_slots, meshes, True), partial(_optimized, given)
        plain, reordered, peer = (_misses_a_triangle(case()) for case in cases)
        plain_time, reordered_time, peer_time = medians(inputs.runs, *cases)
        yield {
            "Mesh": name,
            "Input": f"{_misses_a_triangle(given):.3f}",
            "Default": f"{plain:.3f}",
            "`--reorder`": f"{reordered:.3f}",
            "`optimizeVertexCache`": f"{peer:.3f}",
            "Ratio": f"{reordered / peer:.3f}",
            "Encoding": f"{plain_time}, or {reordered_time}",
            "The peer": str(peer_time),
        }


def _slots(meshes: Sequence[Mesh], reorder: bool) -> list[Ints]:
    packed = [encode_alone(mesh, PackOptions(reorder=reorder)).packed for mesh in meshes]
    return [draw.reshape(-1, 3) for each in packed for draw in np.split(each.indices, each.slots["first_index"][1:])]


def _optimized(draws: Sequence[Ints]) -> list[Ints]:
    return list(map(optimize_vertex_cache, draws))


def _misses_a_triangle(draws: Sequence[Ints]) -> float:
    return sum(map(cache_misses, draws)) / sum(map(len, draws))
