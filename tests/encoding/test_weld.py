import numpy as np
import pytest

from vertpack.encoding.topology.weld import distinct, once_for_repeats, weld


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


def test_many_rows_are_told_apart_as_a_dict_would():
    rows = np.random.default_rng(0).integers(0, 40, (50_000, 3)).astype(np.float32)
    numbers = {}
    expected = [numbers.setdefault(row, len(numbers)) for row in map(tuple, rows.tolist())]
    kept, merged = distinct([rows[:, :2], rows[:, 2:]])
    assert merged.tolist() == expected
    assert kept.tolist() == np.unique(expected, return_index=True)[1].tolist()


def test_rows_with_one_hash_stay_apart(monkeypatch):
    monkeypatch.setattr("vertpack.encoding.topology.weld._multipliers", lambda _, count: np.zeros(count, np.uint64))
    rows = np.arange(2000, dtype=np.float32)[:, None]
    assert distinct([rows])[1].tolist() == list(range(2000))


def test_a_repeated_row_is_computed_once():
    rng, asked = np.random.default_rng(0), []
    rows = rng.normal(size=(1000, 3)).repeat(rng.integers(1, 5, 1000), axis=0)
    rows[-1, 2] += 1

    def doubled(some):
        asked.append(len(some))
        return 2 * some

    assert (once_for_repeats(doubled, rows) == 2 * rows).all()
    assert asked == [len(np.unique(rows, axis=0))]
