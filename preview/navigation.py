"""Moving the user's view."""

from typing import Any

from mathutils import Vector

from ..model.arrays import Floats
from ..model.messages import InputError
from .controls import controls
from .live import live

_SENSOR_MM = 72  # a viewport's lens is for this width


def look_at(context: Any, position_m: Floats, distance_m: float, facing: Floats) -> None:
    """See a point from the direction `facing`, in the middle of what nothing covers."""
    from .overlay import clear_centre

    areas = [context.area, *(context.screen.areas if context.screen else ())]
    if not (area := next((area for area in areas if area and area.type == "VIEW_3D"), None)):
        raise InputError("There is no 3D view to show it in")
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
