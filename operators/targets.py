"""What to pack for, and making it as small as is safe."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bpy.props import EnumProperty

from ..encoding.flex.engines import ENGINES
from ..encoding.flex.text import words_of
from ..model.job import Job
from ..model.messages import counted
from ..preview.live import live
from ..scene.settings import saved
from ..targets.formats import FORMATS
from .base import JobOperator, Operator


@dataclass(frozen=True)
class Target:
    """An engine or a format."""

    name: str
    label: str
    help: str
    file: str  # the kind that is exported for it
    values: Mapping[str, Any]  # the settings that choose it


TARGETS = {
    name: Target(name, own.label, own.help, own.file, {"format": name, "layout": ""}) for name, own in FORMATS.items()
} | {
    name: Target(name, own.label, f"As {own.label} packs what it imports", ".glb", {"format": "flex", "layout": name})
    for name, own in ENGINES.items()
}


def target_of(settings: Any) -> Target:
    """From `scene.vertpack`."""
    words = words_of(settings.layout)
    return TARGETS[next((word for word in words if word in ENGINES), "flex" if words else settings.format)]


class VERTPACK_OT_choose_target(Operator):
    """The engine or format to pack every object for"""

    bl_idname = "vertpack.choose_target"
    bl_label = "Pack For"
    bl_options = {"UNDO", "INTERNAL"}

    target: EnumProperty(name="Target", items=[(own.name, own.label, own.help) for own in TARGETS.values()])  # type: ignore[valid-type]

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return TARGETS[properties.target].help

    def act(self, context: Any) -> None:
        values = TARGETS[self.target].values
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
