import numpy as np
import pytest

from vertpack.encoding.topology.weld import distinct, weld


@pytest.mark.parametrize("count", [3, 900, 1025, 40_000])
def test_corners_merge_exactly_when_they_agree_in_everything(count):
    rng = np.random.default_rng(count)
    positions, corner_vertices = (
        rng.integers(0, 3, (60, 3)).astype(np.float32),
        rng.integers(0, 60, count).astype(np.int32),
    )
    uvs = rng.integers(0, 2, (count, 2)).astype(np.float32)
    corners, vertex_of = weld(corner_vertices, [positions], [uvs])
    rows = np.column_stack([positions[corner_vertices], uvs])
    assert len(corners) == len(set(map(tuple, rows)))
    assert (rows[corners][vertex_of] == rows).all()


def test_the_two_zeros_are_one_value():
    kept, merged = distinct([np.float32([[1], [0.0], [-0.0], [1]])])
    assert (kept.tolist(), merged.tolist()) == ([0, 1], [0, 1, 1, 0])
