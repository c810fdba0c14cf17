"""Figures in the sidebar's narrow tables."""

import pytest

from vertpack.ui.widgets import short_figure


@pytest.mark.parametrize(
    ("value", "shown"),
    [(0.00125, "0.00125"), (8641, "8,641"), (69162, "69.2k"), (169162, "169k"), (999700, "1M"), (1234567, "1.23M")],
)
def test_a_long_figure_is_shortened_and_not_cut(value, shown):
    assert short_figure(value, 5) == shown
