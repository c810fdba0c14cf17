"""Dragging the split line, and scrubbing on the chart. The preview draws both; these only take the mouse."""

import math
from typing import Any

import bpy

from ..preview.controls import chosen, controls
from ..preview.live import live
from ..views.options import ViewOptions

_GRIP = 8  # interface units either side of the line


class _Handle(bpy.types.Gizmo):
    def is_under(self, context: Any, pixel: tuple[int, int]) -> bool:
        raise NotImplementedError

    def drag(self, context: Any, pixel: tuple[int, int]) -> None:
        raise NotImplementedError

    def draw(self, context: Any) -> None:
        pass

    def test_select(self, context: Any, location: Any) -> int:
        return 0 if self.is_under(context, location) else -1

    def invoke(self, context: Any, event: Any) -> Any:
        return self.modal(context, event, set())

    def modal(self, context: Any, event: Any, tweak: Any) -> Any:
        self.drag(context, (event.mouse_region_x, event.mouse_region_y))
        return {"RUNNING_MODAL"}


class VERTPACK_GT_split(_Handle):
    bl_idname = "VERTPACK_GT_split"

    def is_under(self, context: Any, pixel: tuple[int, int]) -> bool:
        distance = abs(pixel[0] - controls().split / 100 * context.region.width)
        return (
            controls().preview
            and chosen(ViewOptions).has_split_line
            and distance <= _GRIP * context.preferences.system.ui_scale
        )

    def drag(self, context: Any, pixel: tuple[int, int]) -> None:
        controls().split = 100 * pixel[0] / context.region.width


class VERTPACK_GT_timeline(_Handle):
    bl_idname = "VERTPACK_GT_timeline"

    def is_under(self, context: Any, pixel: tuple[int, int]) -> bool:
        from ..preview.overlay import timeline_share

        simulation = live.simulation_of(context.scene)
        return bool(
            simulation and simulation.groups and controls().chart == "TIMELINE" and timeline_share(context, pixel)[1]
        )

    def drag(self, context: Any, pixel: tuple[int, int]) -> None:
        from ..preview.overlay import timeline_share

        if simulation := live.simulation_of(context.scene):
            frames = simulation.motion.scene_frames
            frame = float(frames[round(timeline_share(context, pixel)[0] * (len(frames) - 1))])
            context.scene.frame_set(math.floor(frame), subframe=frame % 1)


class VERTPACK_GGT_handles(bpy.types.GizmoGroup):
    bl_label = "VertPack Handles"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return live.results_of(context.scene) is not None

    def setup(self, context: Any) -> None:
        for handle in (VERTPACK_GT_split, VERTPACK_GT_timeline):
            self.gizmos.new(handle.bl_idname)


CLASSES = (VERTPACK_GT_split, VERTPACK_GT_timeline, VERTPACK_GGT_handles)
