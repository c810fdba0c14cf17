"""Cameras, and lamps as the extension KHR_lights_punctual has them."""

import math

import numpy as np

from ..model.animation.hierarchy import Node
from ..model.optics import Lamp, Lens
from .container import Json, add, shortest, use_extension

_LIGHTS = "KHR_lights_punctual"


def write_optics(document: Json, nodes: list[Json], of_asset: tuple[Node, ...]) -> None:
    """Gives the first `nodes`, which are the asset's, their cameras and lamps."""
    numbers: dict[str, int] = {}  # objects that share their data share them in the file too
    for node, optics in zip(nodes, (each.source.optics for each in of_asset), strict=False):
        if optics and (key := repr(optics)) not in numbers:
            numbers[key] = _add(document, optics)
        if isinstance(optics, Lens):
            node["camera"] = numbers[key]
        elif optics:
            node.setdefault("extensions", {})[_LIGHTS] = {"light": numbers[key]}


def _add(document: Json, optics: Lens | Lamp) -> int:
    common = {"name": optics.name} | ({"extras": optics.properties} if optics.properties else {})
    if isinstance(optics, Lens):
        return add(document, "cameras", common | _camera(optics))
    use_extension(document, _LIGHTS, required=False)
    return add(document.setdefault("extensions", {}).setdefault(_LIGHTS, {}), "lights", common | _light(optics))


def _camera(lens: Lens) -> Json:
    if lens.orthographic:
        kind, view = "orthographic", {"xmag": lens.height * lens.aspect / 2, "ymag": lens.height / 2}
    else:
        kind, view = "perspective", {"yfov": lens.height, "aspectRatio": lens.aspect}
    view |= {"znear": lens.near_m, "zfar": lens.far_m}
    return {"type": kind, kind: {name: _short(value) for name, value in view.items() if value}}


def _light(lamp: Lamp) -> Json:
    """glTF has no area lamp. A spot that fades from its axis outwards is the nearest."""
    light: Json = {
        "type": "spot" if lamp.kind == "area" else lamp.kind,
        "color": [_short(channel) for channel in lamp.color],
        "intensity": _short(max(lamp.intensity, 0)),
    }
    if lamp.range_m:
        light["range"] = _short(lamp.range_m)
    if light["type"] == "spot":
        # The outer angle must lie above the inner one, and a float32 of a right angle lies above the limit.
        outer = min(_short(max(lamp.outer_angle, 1e-3)), math.pi / 2)
        light["spot"] = {"innerConeAngle": _short(min(lamp.inner_angle, outer * (1 - 1e-6))), "outerConeAngle": outer}
    return light


def _short(value: float) -> float:
    return float(shortest(np.array([value]))[0])
