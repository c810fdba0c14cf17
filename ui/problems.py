"""Every problem with buttons to show and accept it, and the accepted ones with a button to take that back."""

from collections.abc import Sequence
from typing import Any

from ..analysis.checks import CHECKS
from ..analysis.verdict import Problem
from .widgets import Panel, WithAnalysis, paragraph, report_of

_LISTED = 8


class VERTPACK_PT_problems(Panel):
    bl_label = "Problems"
    bl_order = 3
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        """A single one is in the verdict already."""
        return WithAnalysis.poll(context) and len(report_of(context).problems) > 1

    def show(self, layout: Any, context: Any) -> None:
        _list(layout, context, report_of(context).problems, "vertpack.accept")


class VERTPACK_PT_accepted(Panel):
    bl_label = "Accepted"
    bl_order = 3

    @classmethod
    def poll(cls, context: Any) -> bool:
        return WithAnalysis.poll(context) and bool(report_of(context).accepted)

    def show(self, layout: Any, context: Any) -> None:
        _list(layout, context, report_of(context).accepted, "vertpack.stop_accepting")


def problem_button(layout: Any, problem: Problem, operator: str) -> None:
    """The total size is no object's problem, so it has none."""
    if problem.object and problem.accept:
        button = layout.operator(operator)
        button.object, button.entry = problem.object, problem.accept


def _list(layout: Any, context: Any, problems: Sequence[Problem], operator: str) -> None:
    """In a long list the active object's come first, so that each can be reached."""
    if problems[_LISTED:] and context.object:
        problems = sorted(problems, key=lambda problem: problem.object != context.object.name_full)
    for problem in problems[:_LISTED]:
        box = layout.box()
        paragraph(box, f"{problem.message}.")
        row = box.row(align=True)
        if problem.check in CHECKS:
            show = row.operator("vertpack.go_to_worst", text="Show", icon="ZOOM_SELECTED")
            show.measure, show.object = problem.check, problem.object
        problem_button(row, problem, operator)
    if problems[_LISTED:]:
        layout.label(text=f"and {len(problems) - _LISTED:,} more, shown when selected")


CLASSES = (VERTPACK_PT_problems, VERTPACK_PT_accepted)
