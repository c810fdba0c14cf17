"""Accepting a problem on an object, and taking that back."""

from typing import Any

from bpy.props import StringProperty

from ..analysis.accept_entries import parse
from ..model.messages import InputError
from ..preview.live import live
from ..scene.lookup import objects_by_name
from ..scene.settings import saved
from .base import Operator


class _OfProblem:
    object: StringProperty(name="Object")  # type: ignore[valid-type]
    entry: StringProperty(name="Problem", description="Its check and its size, such as crack=1.2mm")  # type: ignore[valid-type]


class VERTPACK_OT_accept(_OfProblem, Operator):
    """Keep this problem as it is. It is listed as accepted and fails nothing, until it gets clearly worse"""

    bl_idname = "vertpack.accept"
    bl_label = "Accept"
    bl_options = {"UNDO", "INTERNAL"}

    def act(self, context: Any) -> None:
        if not (obj := objects_by_name().get(self.object)):
            raise InputError(f'"{self.object}" is no longer there')
        saved.accept([obj], self.entry)
        self.report({"INFO"}, f"Accepted {self.entry} on {self.object}")


class VERTPACK_OT_stop_accepting(_OfProblem, Operator):
    """Let this problem count again. If the whole scene accepts its kind, that is taken back too"""

    bl_idname = "vertpack.stop_accepting"
    bl_label = "Take Back"
    bl_options = {"UNDO", "INTERNAL"}

    def act(self, context: Any) -> None:
        analysis, objects = live.analysis_of(context.scene), objects_by_name()
        parts = [part for part in analysis.asset.parts if part.object == self.object] if analysis else []
        names = {self.object, *(name for part in parts for level in part.levels for name in level.names)}
        saved.stop_accepting(context.scene, [objects[name] for name in names & objects.keys()], parse(self.entry).kind)


CLASSES = (VERTPACK_OT_accept, VERTPACK_OT_stop_accepting)
