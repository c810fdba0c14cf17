import numpy as np
import pytest
from support import array_mesh

from vertpack.encoding.indexed.vertex_cache import shaded_vertices
from vertpack.targets.alone import encode_alone
from vertpack.targets.options import PackOptions


def slowly_counted(triangles):
    count, batch, size = 0, set(), 0
    for triangle in triangles.tolist():
        if size == 32 or len(batch | set(triangle)) > 32:
            batch, size = set(), 0
        count += len(set(triangle) - batch)
        batch, size = batch | set(triangle), size + 1
    return count


def grid(side, shuffled):
    index = np.arange(side * side).reshape(side, side)
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    positions = np.column_stack([*np.divmod(index.ravel(), side), 0 * index.ravel()])
    return array_mesh(positions, np.random.default_rng(0).permutation(triangles) if shuffled else triangles)


@pytest.mark.parametrize("vertices", [5, 40, 500])
def test_the_count_is_that_of_a_batch_by_batch_walk(vertices):
    triangles = np.random.default_rng(vertices).integers(0, vertices, (700, 3))
    assert shaded_vertices(triangles) == slowly_counted(triangles)


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_grid_comes_near_patches_of_four_by_four_quads_and_keeps_every_triangle(shuffled):
    mesh = grid(65, shuffled)
    encoded = encode_alone(mesh, PackOptions(reorder=True))
    triangles = encoded.packed.decode().triangles
    assert slowly_counted(triangles) / len(triangles) < 1.15 * 25 / 32
    assert np.array_equal(np.sort(encoded.source_triangles), np.arange(len(triangles)))
    assert np.array_equal(encoded.source_vertices[triangles], mesh.triangles[encoded.source_triangles])
    first_uses = np.unique(triangles, return_index=True)[1]
    assert (np.diff(first_uses) > 0).all()


def test_an_order_that_cannot_be_bettered_stays():
    strip = array_mesh(np.random.default_rng(0).random((500, 3)))
    assert np.array_equal(encode_alone(strip, PackOptions(reorder=True)).source_triangles, np.arange(498))
