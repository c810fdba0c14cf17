"""What the asset is for: the question of a first use, and the menu that answers it later."""

from typing import Any

import bpy

from ..operators.preferences import remembered_target
from ..targets.table import Target, all_targets
from .widgets import job_button, labelled, paragraph

_HEADINGS = {".glb": "Web or Engine", ".vpack": "Your Renderer"}


class VERTPACK_MT_targets(bpy.types.Menu):
    """The engine or format to pack every object for"""

    bl_label = "For"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        row = layout.row()
        for file, heading in _HEADINGS.items():
            column = row.column()
            column.label(text=heading)
            column.separator()
            _buttons(column, file)


def target_menu(layout: Any, target: Target) -> None:
    labelled(layout, "For").menu(VERTPACK_MT_targets.__name__, text=target.label)


def first_use(layout: Any, context: Any) -> None:
    """The scene gets the remembered target only when the user presses Analyze, so no file changes by being opened."""
    if target := remembered_target():
        target_menu(layout, target)
        job_button(layout, context, "vertpack.analyze", large=True, icon="VIEWZOOM").target = target.name
        return
    layout.label(text="What is this asset for?", icon="QUESTION")
    for file, heading in _HEADINGS.items():
        column = layout.column(align=True)
        column.label(text=f"{heading} ({file})")
        _buttons(column.grid_flow(row_major=True, columns=2, even_columns=True, align=True), file)
    paragraph(layout, "For three.js, Babylon.js and the web, choose glTF. You can change this at any time.")


def _buttons(layout: Any, file: str) -> None:
    """The formats in their own order, and then the engines by name."""
    for target in sorted(all_targets(), key=lambda target: target.label if target.engine else ""):
        if target.file == file:
            button = layout.operator("vertpack.choose_target", text=target.label)
            button.target, button.remember = target.name, True


CLASSES = (VERTPACK_MT_targets,)
