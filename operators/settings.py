"""Presets, settings files and per-object overrides."""

from pathlib import Path
from typing import Any

import bpy
from bl_operators.presets import AddPresetBase
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..analysis.budgets import Budgets
from ..analysis.settings import PER_OBJECT, Settings
from ..model.messages import InputError
from ..model.options.refit import AvatarOptions
from ..preview.live import live
from ..scene.rigs import character_of
from ..scene.settings import saved
from ..scene.settings.properties import get_value
from ..targets.options import PackOptions
from .base import Operator

PRESET_FOLDER = "vertpack"
_PRESET_OPTIONS = (*PackOptions.declared(), *Budgets.declared())
BUILT_IN_PRESETS: dict[str, tuple[str, dict[str, Any]]] = {
    "Default": ("The usual bits wherever they are safe, with no budgets", {}),
    "Character": (
        "Tight budgets for what is seen up close, on one grid so that its parts stay closed",
        {"grid": "shared", "max_position_error_m": 1e-4, "max_posed_error_m": 5e-4, "max_uv_error_texels": 0.25},
    ),
    "Modular Kit": ("One grid for all pieces, and no cracks allowed", {"grid": "shared", "max_crack_m": 0.0}),
    "Environment": (
        "Clusters, whose precision does not depend on a mesh's size",
        {"format": "cluster", "precision_m": 1e-3, "max_position_error_m": 1e-3},
    ),
}


class VERTPACK_OT_apply_preset(Operator):
    bl_idname = "vertpack.apply_preset"
    bl_label = "Apply Preset"
    bl_options = {"UNDO", "INTERNAL"}

    preset: EnumProperty(name="Preset", items=[(name, name, why) for name, (why, _) in BUILT_IN_PRESETS.items()])  # type: ignore[valid-type]

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return BUILT_IN_PRESETS[properties.preset][0]

    def act(self, context: Any) -> None:
        saved.save(context.scene, {o.name: o.default for o in _PRESET_OPTIONS} | BUILT_IN_PRESETS[self.preset][1])


class VERTPACK_OT_add_preset(AddPresetBase, bpy.types.Operator):  # type: ignore[misc]
    """Keep the packing settings and budgets as a preset, or remove one"""

    bl_idname = "vertpack.add_preset"
    bl_label = "Add Preset"
    preset_menu = "VERTPACK_PT_presets"
    preset_subdir = PRESET_FOLDER
    # Whole paths: on Python 3.13, Blender 4.3 loses the names that `preset_defines` gives.
    preset_values = (
        *(f"bpy.context.scene.vertpack.{option.name}" for option in _PRESET_OPTIONS),
        *(f"bpy.context.scene.vertpack.use_{option.name}" for option in _PRESET_OPTIONS if option.default is None),
    )


class VERTPACK_OT_override(Operator):
    """Give the selected objects their own value for a setting"""

    bl_idname = "vertpack.override"
    bl_label = "Add Override"
    bl_options = {"UNDO"}

    option: EnumProperty(name="Setting", items=[(o.name, o.label, o.help) for o in PER_OBJECT.values()])  # type: ignore[valid-type]

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return f"{PER_OBJECT[properties.option].help}. For the selected objects alone"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None

    def act(self, context: Any) -> None:
        option = PER_OBJECT[self.option]
        value = get_value(context.scene.vertpack, option) if option in saved.SCENE_OPTIONS else None
        value = option.example if value is None else value
        objects = {context.object, *context.selected_objects}
        if option in AvatarOptions.declared():
            objects, needed = {character_of(obj) for obj in objects} - {None}, "a character's armature or mesh"
        else:
            objects, needed = {obj for obj in objects if obj.type != "ARMATURE"}, "a mesh, not an armature"
        if not objects:
            raise InputError(f"{option.label} is set on {needed}")
        saved.override(objects, {option.name: value is False or value})  # a switch is added to be turned on


class VERTPACK_OT_export_settings(Operator, ExportHelper):  # type: ignore[misc]
    """Write the scene's settings and overrides as a file for the command line"""

    bl_idname = "vertpack.export_settings"
    bl_label = "Export Settings"
    filename_ext = ".toml"

    filepath: StringProperty(name="File Path", subtype="FILE_PATH")  # type: ignore[valid-type]
    filter_glob: StringProperty(default="*.toml", options={"HIDDEN"})  # type: ignore[valid-type]
    tuned: BoolProperty(name="Tuned", description="With the best that Tune found", options={"HIDDEN", "SKIP_SAVE"})  # type: ignore[valid-type]

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Write the scene's settings, with these in place of its own, as a file" if properties.tuned else ""

    def invoke(self, context: Any, event: Any) -> Any:
        self.filepath = self.filepath or str(Path(bpy.data.filepath).parent / "vertpack.toml")
        return ExportHelper.invoke(self, context, event)

    def act(self, context: Any) -> None:
        from ..files import output
        from ..files.settings import settings_text

        settings, path = saved.saved_settings(context.scene), Path(bpy.path.abspath(self.filepath))
        if self.tuned:
            settings = settings.updated(**live.tuned(context.scene))
        output.write(path, settings_text(settings).encode())
        self.report({"INFO"}, f"Wrote {path}")


class VERTPACK_OT_import_settings(Operator, ImportHelper):  # type: ignore[misc]
    """Take the scene's settings, and overrides for the objects that match its rules, from a settings file"""

    bl_idname = "vertpack.import_settings"
    bl_label = "Import Settings"
    bl_options = {"UNDO"}

    filter_glob: StringProperty(default="*.toml", options={"HIDDEN"})  # type: ignore[valid-type]

    def act(self, context: Any) -> None:
        from ..files.settings import read_settings

        saved.save_all(context.scene, read_settings(Path(bpy.path.abspath(self.filepath)), Settings()))  # type: ignore[attr-defined]


CLASSES = (
    VERTPACK_OT_apply_preset,
    VERTPACK_OT_add_preset,
    VERTPACK_OT_override,
    VERTPACK_OT_export_settings,
    VERTPACK_OT_import_settings,
)
