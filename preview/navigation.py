"""Moving the user's view."""

from dataclasses import replace
from typing import Any

import bpy
from mathutils import Vector

from ..gpu_draw.pair import Aim
from ..model.arrays import Floats
from ..model.messages import InputError
from .controls import controls
from .live import live

_SENSOR_MM = 72  # a viewport's lens is for this width
_RADII, _NEAREST_M = 4, 0.1  # how far the view stands from a close-up, which is what another mode then shows


def look_at(context: Any, position_m: Floats, distance_m: float, facing: Floats) -> float:
    """See a point from the direction `facing`, in the middle of what nothing covers. Returns a pixel's length there."""
    from .overlay import clear_centre

    area = _view_area(context)
    space = area.spaces.active
    metres, view = context.scene.unit_settings.scale_length, space.region_3d
    if view.view_perspective == "CAMERA":
        view.view_perspective = "PERSP"
    view.view_distance = max(distance_m / metres, 5 * space.clip_start)
    view.view_rotation = Vector(facing.tolist()).to_track_quat("Z", "Y")
    has_chart = bool(live.simulation_of(context.scene)) and controls().chart != "NONE"
    per_pixel = view.view_distance * _SENSOR_MM / space.lens / max(area.width, area.height)
    aside = view.view_rotation @ Vector((*clear_centre(context, area, has_chart), 0)) * per_pixel
    view.view_location = Vector((position_m / metres).tolist()) - aside
    return float(per_pixel * metres)


def take_aim(context: Any, aim: Aim) -> Aim:
    """Turn the view as a close-up is aimed. Returns that aim with the zoom at which it fills its panes."""
    from .overlay import panes

    pixel_m = look_at(context, aim.spot_m, max(_RADII * aim.radius_m, _NEAREST_M), aim.back)
    _, width, height = panes(_view_area(context))
    return replace(aim, zoom=max(min(width, height), 1) * pixel_m / (2 * aim.radius_m))


def frame_all(window: Any) -> None:
    """In each of its 3D views that does not look through a camera."""
    for area in (area for area in window.screen.areas if area.type == "VIEW_3D"):
        if area.spaces.active.region_3d.view_perspective != "CAMERA":
            region = next(region for region in area.regions if region.type == "WINDOW")
            context: Any = bpy.context
            with context.temp_override(window=window, area=area, region=region):
                bpy.ops.view3d.view_all()


def _view_area(context: Any) -> Any:
    areas = [context.area, *(context.screen.areas if context.screen else ())]
    if not (area := next((area for area in areas if area and area.type == "VIEW_3D"), None)):
        raise InputError("There is no 3D view to show it in")
    return area
