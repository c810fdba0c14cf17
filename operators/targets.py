"""What to pack for, and making it as small as is safe."""

from typing import Any

from bpy.props import EnumProperty

from ..model.job import Job
from ..model.messages import counted
from ..preview.live import live
from ..scene.settings import saved
from ..targets.table import all_targets, target_named
from .base import JobOperator, Operator


class VERTPACK_OT_choose_target(Operator):
    """The engine or format to pack every object for"""

    bl_idname = "vertpack.choose_target"
    bl_label = "Pack For"
    bl_options = {"UNDO", "INTERNAL"}

    target: EnumProperty(name="Target", items=[(own.name, own.label, own.help) for own in all_targets()])  # type: ignore[valid-type]

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return target_named(properties.target).help

    def act(self, context: Any) -> None:
        values = target_named(self.target).values
        saved.save(context.scene, values)
        if freed := saved.lift_overrides(context.scene, values):
            self.report({"INFO"}, f"Removed the format override of {counted(freed, 'object')}")


class VERTPACK_OT_fit(JobOperator):
    """Give each mesh the smallest encoding that is still safe, and compare the formats. It is saved with the file"""

    bl_idname = "vertpack.fit"
    bl_label = "Fit"
    bl_options = {"UNDO"}

    def job(self, context: Any) -> Job[None]:
        scene = context.scene
        yield from live.fit(scene)
        saved.save(scene, {"fit": True})
        self.switch_to("damage")


CLASSES = (VERTPACK_OT_choose_target, VERTPACK_OT_fit)
