import numpy as np
import pytest

from vertpack.encoding.topology import clustering


def sheet(columns, rows, cell=(1, 1)):
    x, y = np.meshgrid(np.arange(columns + 1) * cell[0], np.arange(rows + 1) * cell[1])
    corner = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).reshape(-1, 1)
    triangles = corner + np.array([0, 1, columns + 2, 0, columns + 2, columns + 1])
    return np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel()]).astype(np.float32), triangles.reshape(-1, 3)


def check(clusters, triangles, materials):
    assert sorted(clusters.triangles) == list(range(len(triangles)))
    assert (np.diff(materials[clusters.triangles]) >= 0).all()
    by_triangle, by_vertex = np.cumsum(clusters.triangle_counts)[:-1], np.cumsum(clusters.vertex_counts)[:-1]
    pieces = np.split(clusters.triangles, by_triangle), np.split(clusters.indices, by_triangle)
    for chosen, indices, vertices in zip(*pieces, np.split(clusters.vertices, by_vertex), strict=True):
        assert 1 <= len(chosen) <= 64
        assert len(vertices) <= 64
        assert len(set(materials[chosen])) == 1
        assert vertices.tolist() == list(dict.fromkeys(triangles[chosen].ravel().tolist()))
        np.testing.assert_array_equal(vertices[indices], triangles[chosen])
    return clusters


def split(positions, triangles, materials=None):
    materials = np.zeros(len(triangles), np.int32) if materials is None else materials
    return check(clustering.split(positions, triangles.astype(np.int32), materials), triangles, materials)


@pytest.mark.parametrize("seed", range(40))
def test_any_triangles_are_kept_within_the_limits(seed):
    rng = np.random.default_rng(seed)
    count, vertices = int(2 ** rng.uniform(0, 11)), int(2 ** rng.uniform(0, 11))
    reach = rng.choice([3, 8, vertices])  # short: islands, with repeated and degenerate triangles
    triangles = (rng.integers(0, vertices, (count, 1)) + rng.integers(0, reach, (count, 3))) % vertices
    positions = (rng.normal(size=(vertices, 3)) * rng.choice([0, 1e-30, 1, 1e30], 3)).astype(np.float32)
    split(positions, triangles, rng.integers(0, rng.choice([1, 2, 9]), count).astype(np.int32) * 2)


@pytest.mark.parametrize("cell", [(1, 1), (30, 1)])
def test_a_sheet_is_cut_into_full_compact_patches_whatever_the_shape_of_its_cells(cell):
    clusters = split(*sheet(64, 48, cell))
    assert (clusters.triangle_counts == 64).all()
    assert clusters.vertex_counts.mean() < 1.12 * 45  # 8 x 4 cells have 45; a column of 32 thin ones has 66


def test_islands_that_overlap_in_space_are_not_mixed():
    positions, triangles = sheet(16, 16)
    clusters = split(np.vstack([positions, positions]), np.vstack([triangles, triangles + len(positions)]))
    assert (np.ptp(clusters.triangles.reshape(-1, 64) // len(triangles), axis=1) == 0).all()


def test_flat_shading_fills_clusters_to_the_vertex_limit_with_neighbours():
    positions, triangles = sheet(63, 50)
    corners = positions[np.random.default_rng(0).permutation(triangles)].reshape(-1, 3)
    clusters = split(corners, np.arange(len(corners)).reshape(-1, 3))
    assert (clusters.triangle_counts == 21).all()
    low, high = clusters.boxes(corners)
    assert (high - low).max() <= 10


def test_a_strip_is_cut_at_the_vertex_limit_rather_than_halved():
    assert len(split(*sheet(3100, 1)).triangle_counts) <= 6200 / 62 * 1.1


@pytest.mark.parametrize("extent", [3, 4, 9, 100])
def test_narrowing_splits_only_the_clusters_that_are_too_wide(extent):
    positions, triangles = sheet(20, 20, (3, 1))
    codes, materials = positions.astype(np.int32) - 7, (np.arange(len(triangles)) // 500).astype(np.int32)
    whole = split(positions, triangles, materials)
    narrow = check(clustering.narrowed(whole, codes, triangles, extent), triangles, materials)
    low, high = narrow.boxes(codes)
    assert (high - low).max() <= extent
    assert (narrow is whole) == (extent == 100)
