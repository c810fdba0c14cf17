"""The cluster format beside meshoptimizer's `buildMeshlets`. Both get the same vertices, and keep materials apart."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..encoding.topology import clustering
from ..model.arrays import Floats, Ints
from ..model.job import run
from ..model.mesh import Mesh
from ..scene.read.asset import read_asset
from ..targets.alone import encode_alone
from ..targets.options import PackOptions
from .measuring import Inputs, Row, Time, medians
from .meshopt import build_meshlets


def rows(inputs: Inputs) -> Iterator[Row]:
    for name, scene in inputs.scenes():
        scales: dict[Mesh, float] = {}
        for part in run(read_asset(scene)).parts:
            scales[part.mesh] = max(float(part.stretch.max()), scales.get(part.mesh, 0))
        counts, times = zip(*(_measure(mesh, scale, inputs.runs) for mesh, scale in scales.items()), strict=True)
        triangles, vertices, peer_vertices, clusters, peer_clusters = np.sum(counts, axis=0)
        ours, peer, whole = (Time(*time) for time in np.sum(times, axis=0))
        yield {
            "Mesh": name,
            "Triangles": f"{triangles:,}",
            "Stored vertices": f"{vertices:,} ({vertices / peer_vertices:.3f})",
            "Clusters": f"{clusters:,} ({clusters / peer_clusters:.3f})",
            "Clustering": str(ours),
            "`buildMeshlets`": str(peer),
            "Ratio": ours.over(peer),
            "Whole encode": str(whole),
        }


def _measure(mesh: Mesh, scale: float, runs: int) -> tuple[list[int], list[Time]]:
    encode = partial(
        encode_alone, mesh, PackOptions(format="cluster", precision_m=PackOptions().encoding.precision_m / scale)
    )
    encoded = encode()
    welded = np.empty_like(mesh.triangles)
    welded[encoded.source_triangles] = encoded.source_vertices[encoded.packed.decode().triangles]
    whole = _compacted(mesh.positions, welded)
    by_material = [_compacted(mesh.positions, welded[mesh.materials == slot]) for slot in np.unique(mesh.materials)]

    def peer() -> Ints:
        return np.concatenate([build_meshlets(*geometry) for geometry in by_material])

    ours, theirs = encoded.packed.piece_vertices, peer()
    times = medians(runs, partial(clustering.split, *whole, mesh.materials), peer, encode)
    return [len(welded), int(ours.sum()), int(theirs.sum()), len(ours), len(theirs)], times


def _compacted(positions: Floats, triangles: Ints) -> tuple[Floats, Ints]:
    used, indices = np.unique(triangles, return_inverse=True)
    return positions[used], indices.reshape(-1, 3).astype(np.int32)
