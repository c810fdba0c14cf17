"""What to pack for, and making it as small as is safe."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty

from ..model.job import Job
from ..model.messages import counted
from ..preview.live import live
from ..scene.settings import by_target, saved
from ..targets.table import all_targets, target_named
from .base import JobOperator, Operator


class VERTPACK_OT_choose_target(Operator):
    """The engine or format to pack every object for"""

    bl_idname = "vertpack.choose_target"
    bl_label = "Pack For"
    bl_options = {"UNDO", "INTERNAL"}

    target: EnumProperty(name="Target", items=[(own.name, own.label, own.help) for own in all_targets()])  # type: ignore[valid-type]
    with_fixes: BoolProperty(  # type: ignore[valid-type]
        name="With Fixes", description="Bring back the fixes made for this target", default=True, options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return target_named(properties.target).help

    def act(self, context: Any) -> None:
        set_aside, restored = by_target.choose(context.scene, target_named(self.target), self.with_fixes)
        if restored:
            self.report({"INFO"}, f"Brought back the fixes of {counted(restored, 'object')}")
        elif set_aside:
            self.report({"INFO"}, f"Set aside the fixes of {counted(set_aside, 'object')}, for the earlier target")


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
