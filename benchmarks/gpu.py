"""The shipped decoders on a real driver: `python -m vertpack.benchmarks.gpu`. Needs numpy and moderngl, not Blender.

Checks the decoders against numpy, then prints Markdown tables. One mesh is encoded and stored many times over,
each copy in memory of its own, so that no cache holds what is timed.
"""

import argparse

import moderngl
import numpy as np

from ..model.arrays import Floats, normalized
from ..model.mesh import Mesh
from ..targets.alone import encode_alone
from ..targets.options import PackOptions
from . import gpu_checks, gpu_clusters, gpu_dense, gpu_drawing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=512, help="the mesh has 4 * SIDE^2 triangles (default: 512)")
    parser.add_argument("--copies", type=int, default=32, help="how many times it is stored (default: 32)")
    parser.add_argument("--runs", type=int, default=21, help="samples in each median (default: 21)")
    parser.add_argument("--reorder", action="store_true", help="draw both formats in the vertex-cache order")
    arguments = parser.parse_args()
    if min(arguments.side, arguments.copies, arguments.runs) < 1:
        parser.error("--side, --copies and --runs must be at least 1")

    context = moderngl.create_standalone_context(require=430, backend="egl")  # type: ignore[arg-type]
    print(f"{context.info['GL_RENDERER']}, OpenGL {context.info['GL_VERSION']}")
    gpu_checks.check_decoders(context)
    gpu_dense.check(context)
    print("The decoders match numpy.")

    mesh, copies, runs = _bumpy_torus(arguments.side), arguments.copies, arguments.runs
    print(f"{copies * len(mesh.triangles):,} triangles, medians of {runs}.\n")
    packed = encode_alone(mesh, PackOptions(reorder=arguments.reorder)).packed
    print(gpu_drawing.table(context, packed, copies, runs), end="\n\n")
    clusters, dense = (encode_alone(mesh, PackOptions(format=name)).packed for name in ("cluster", "dense"))
    print(gpu_clusters.table(context, clusters, dense, copies, runs))


def _bumpy_torus(side: int) -> Mesh:
    """About 2 m across and smooth, with its triangles row by row."""

    def surface(u: Floats, v: Floats) -> Floats:
        ring, tube = 2 * np.pi * u, 2 * np.pi * v
        thickness = 0.3 + 0.02 * np.sin(17 * ring) * np.sin(9 * tube)
        radius = 0.66 + thickness * np.cos(tube)
        return np.column_stack([radius * np.cos(ring), radius * np.sin(ring), thickness * np.sin(tube)])

    u, v = np.meshgrid(np.linspace(0, 1, 2 * side + 1), np.linspace(0, 1, side + 1))
    index = np.arange(u.size, dtype=np.int32).reshape(u.shape)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    u, v = u.ravel(), v.ravel()
    positions = surface(u, v)
    along_u, along_v = surface(u + 1e-6, v) - positions, surface(u, v + 1e-6) - positions
    return Mesh(
        name="Torus",
        positions=positions.astype(np.float32),
        normals=normalized(np.cross(along_u, along_v)).astype(np.float32),
        tangents=np.column_stack([normalized(along_u), np.ones(len(u))]).astype(np.float32),
        triangles=triangles,
        materials=np.zeros(len(triangles), np.int32),
        uvs={"UVMap": np.column_stack([u, v]).astype(np.float32)},
    )


if __name__ == "__main__":
    main()
