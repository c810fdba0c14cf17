"""Clusters on the GPU. Blender has no mesh shaders, so a compute pass in their shape decodes them into tables."""

from typing import Any

import gpu
import numpy as np

from ..encoding.cluster.format import Clusters
from ..encoding.dense.packed import Dense
from ..model.arrays import Ints
from . import tables
from .geometry import FROM_CLUSTERS, OUT, PRESKIN, Draw, Posing, dispatch, unread_vertices
from .programs import Program, bind


class ClusterGeometry:
    def __init__(self, packed: Clusters | Dense) -> None:
        self.format = "dense" if isinstance(packed, Dense) else "cluster"
        self.decoder = ("cluster_words", f"decode_{self.format}")
        self.count = len(packed.headers)
        counts = np.column_stack([packed.piece_vertices, packed.piece_triangles])
        firsts = np.cumsum(np.vstack([(0, 0), counts]), axis=0)
        self.words = {"u_headers": tables.words(packed.headers), "u_data": tables.words(packed.data)}
        self._firsts = tables.words(firsts.astype("<u4"))
        self.indices = tables.empty(3 * int(firsts[-1, 1]), "R32UI")  # written by `preskin`
        self.draws = [
            _draw(material, firsts[[first, first + count], 1]) for material, first, count in packed.ranges.tolist()
        ]

    def preskin(self, posing: Posing, out: Any) -> None:
        program = Program(
            compute=(*PRESKIN, *self.decoder, "store_triangle", f"preskin_{self.format}.comp"),
            defines=posing.defines,
            constants=(("u_count", "INT"),),
            floats=Posing.TABLES,
            words=(*self.words, "u_firsts"),
            images=(*OUT, ("u_indices", "R32UI")),
        )
        inputs = {"u_firsts": self._firsts, **posing.inputs, **self.words}
        dispatch(bind(program, u_count=self.count, u_out=out, u_indices=self.indices, **inputs), self.count)


def _draw(material: int, triangles: Ints) -> Draw:
    unused = unread_vertices(3 * int(triangles[1] - triangles[0]))
    block = tables.block(np.zeros(24), ints=(0, triangles[0], 0, 0))
    return Draw(gpu.types.GPUBatch(type="TRIS", buf=unused), block, material, FROM_CLUSTERS)
