"""Asking the artist before going on."""

import textwrap
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import bpy

_WIDTH_PX, _WIDTH_LETTERS = 420, 64


class _Question(NamedTuple):
    title: str
    text: str
    button: str
    action: Callable[[], object]


class VERTPACK_OT_ask(bpy.types.Operator):
    """Go on all the same"""

    bl_idname = "vertpack.ask"
    bl_label = "Go On"
    bl_options = {"INTERNAL"}

    question: ClassVar[Any] = None

    @classmethod
    def poll(cls, context: Any) -> bool:
        return cls.question is not None

    def invoke(self, context: Any, event: Any) -> Any:
        title, _, button, _ = self.question
        return context.window_manager.invoke_props_dialog(self, width=_WIDTH_PX, title=title, confirm_text=button)

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        column = layout.column(align=True)
        for line in textwrap.wrap(self.question.text, _WIDTH_LETTERS):
            column.label(text=line, translate=False)

    def execute(self, context: Any) -> Any:
        try:
            self.question.action()
        except RuntimeError as error:  # which is how an operator that is called from Python reports one
            self.report({"ERROR"}, str(error).removeprefix("Error: ").strip())
            return {"CANCELLED"}
        return {"FINISHED"}


def ask(title: str, text: str, button: str, action: Callable[[], object]) -> None:
    """Opens a dialog, and returns at once. The `action` is done if the artist presses the `button`."""
    VERTPACK_OT_ask.question = _Question(title, text, button, action)
    bpy.ops.vertpack.ask("INVOKE_DEFAULT")  # type: ignore[attr-defined]


CLASSES = (VERTPACK_OT_ask,)
