"""Second Life's download weight and levels, in the sidebar."""

from collections.abc import Sequence
from typing import Any

from ..analysis.figures import Figures
from ..analysis.secondlife.weight import DownloadLevel
from ..reports.download import weight_text
from .widgets import figure_cells, option_rows, paragraph, short_figure, table_row

_BUTTON_SHARE = 0.26  # of a row


def download_box(box: Any, saved: Any, totals: Figures) -> None:
    box.label(text=weight_text(totals), icon="WORLD")
    download_rows(box, totals.download_levels)
    option_rows(box, saved, "max_download_weight")
    if saved.use_max_download_weight and not saved.fit:
        paragraph(box, "Press Fit for the levels that look best at that weight.", "INFO")


def download_rows(layout: Any, levels: Sequence[DownloadLevel]) -> None:
    """Each with a button that shows it from where the viewer will."""
    column = layout.column(align=True)
    for headings in (("Tris", "Share", "From", "Error"), ("", "%", "m", "px")):
        table_row(column, "", *headings, label_share=_BUTTON_SHARE)
    for level in levels:
        split = column.split(factor=_BUTTON_SHARE)
        button = split.operator("vertpack.show_viewer_level", text=level.name)
        button.level, button.object = level.level, level.object
        figures = (level.triangles, 100 * level.weight_share, level.viewer_distance_m, level.error_px)
        figure_cells(split, (short_figure(round(value, 1), 5) for value in figures))
