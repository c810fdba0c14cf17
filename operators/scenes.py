"""Operators that add a scene."""

from typing import Any

from bpy.props import IntProperty, StringProperty

from ..model.limits import MOST_AVATARS
from ..model.messages import InputError
from ..model.units import DISTANCE
from ..scene.animation.actions import clips_of
from ..scene.animation.crowd.motion import LARGEST_AVATAR_M
from ..scene.rigs import character_of
from ..scene.settings import saved
from ..scene.write import crowd, editing
from .base import Operator

_ZOOM = 20  # the camera's frame then about fills what the sidebar leaves of the view


def _character(context: Any) -> Any:
    """The armature that is active, or that deforms the active object; else the scene's only one."""
    if armature := character_of(context.object):
        return armature
    armatures = [obj for obj in context.scene.objects if obj.type == "ARMATURE"]
    return armatures[0] if len(armatures) == 1 else None


def _size_remark(context: Any) -> tuple[str, ...]:
    """The lines of a warning, if the character is too large for a crowd that stands in metres."""
    armature, metres = _character(context), context.scene.unit_settings.scale_length
    meshes = (obj for obj in context.scene.objects if obj.type == "MESH" and character_of(obj) == armature)
    size_m = metres * max((max(obj.dimensions) for obj in meshes), default=0)
    lines = (f"This character is {DISTANCE.show(size_m)} across, so its", "copies will overlap. Scale it down first.")
    return lines if size_m > LARGEST_AVATAR_M else ()


def _clip(role: str) -> Any:
    def names(_operator: Any, context: Any, _text: str) -> list[str]:
        return list(clips_of(_character(context)))

    return StringProperty(name=role.title(), description=f"The clip that stands for the party's {role}", search=names)


class VERTPACK_OT_build_crowd(Operator):
    """Lay the active character out as a party, from 3 to 60 m from the camera, in a new scene"""

    bl_idname = "vertpack.build_crowd"
    bl_label = "Build Crowd"
    bl_options = {"UNDO"}

    count: IntProperty(  # type: ignore[valid-type]
        name="Characters", description="How many", default=crowd.PARTY_SIZE, min=1, max=MOST_AVATARS
    )
    dance: _clip("dance")  # type: ignore[valid-type]
    idle: _clip("idle")  # type: ignore[valid-type]
    walk: _clip("walk")  # type: ignore[valid-type]

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a character's armature or mesh")
        return _character(context) is not None

    def invoke(self, context: Any, event: Any) -> Any:
        try:
            clips = crowd.guessed_clips(_character(context))
        except InputError as error:
            return self.refuse(error)
        for index, role in enumerate(crowd.ROLES):
            setattr(self, role, clips[index % len(clips)])
        return context.window_manager.invoke_props_dialog(self, confirm_text="Build")

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        for name in ("count", *crowd.ROLES):
            layout.prop(self, name)
        column = layout.column(align=True)
        column.alert = True
        for index, line in enumerate(_size_remark(context)):
            column.label(text=line, icon="BLANK1" if index else "ERROR")

    def act(self, context: Any) -> None:
        editing.leave_edit_mode()
        settings = saved.saved_settings(context.scene)
        clips = [clip for role in crowd.ROLES if (clip := getattr(self, role))]
        party: Any = crowd.build_crowd(
            context.scene, _character(context).name_full, clips, self.count, settings.refit.rate_hz
        )
        saved.save_all(party, settings)
        party.vertpack.crowd_of = context.scene
        if remark := _size_remark(context):
            self.report({"WARNING"}, " ".join(remark))
        for obj in party.objects:
            obj.select_set(False, view_layer=party.view_layers[0])  # copies of a selected character
            if obj.type in ("ARMATURE", "EMPTY"):  # their shapes would bury the crowd
                obj.hide_set(not obj.instance_collection, view_layer=party.view_layers[0])
        _show(context, party)


class VERTPACK_OT_demo(Operator):
    """Add a scene to try everything on, and switch to it"""

    bl_idname = "vertpack.demo"
    bl_label = "Add Demo Scene"
    bl_options = {"UNDO"}

    def act(self, context: Any) -> None:
        from ..scene.demo import build_demo_scene

        editing.leave_edit_mode()
        _show(context, build_demo_scene())


def _show(context: Any, scene: Any) -> None:
    if context.window:
        context.window.scene = scene
    if context.area and context.area.type == "VIEW_3D":
        view = context.space_data.region_3d
        view.view_perspective, view.view_camera_zoom, view.view_camera_offset = "CAMERA", _ZOOM, (0.06, 0)


CLASSES = (VERTPACK_OT_build_crowd, VERTPACK_OT_demo)
