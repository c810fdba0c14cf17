"""Cameras and lamps: a record for each node that is one."""

from collections.abc import Sequence

import numpy as np

from ....model.animation.hierarchy import Node
from ....model.optics import LAMP_KINDS, Lamp, Lens
from ..layout import Vpack
from ..sections import Sections
from ..storage import require


def write(sections: Sections, nodes: Sequence[Node]) -> None:
    for number, node in enumerate(nodes):
        if not (own := node.source.optics):
            continue
        common = number, sections.name(own.name), sections.properties(own.properties)
        if isinstance(own, Lens):
            sections.row("cameras", *common, own.orthographic, own.height, own.aspect, own.near_m, own.far_m)
        else:
            light = LAMP_KINDS.index(own.kind), own.color, own.intensity, own.range_m
            sections.row("lamps", *common, *light, own.inner_angle, own.outer_angle, own.size_m)


def check(content: Vpack) -> None:
    for section in ("cameras", "lamps"):
        nodes = content[section]["node"].astype(np.int64)
        in_order = (nodes < len(content["nodes"])) & (np.diff(nodes, prepend=-1) > 0)
        require(in_order, "the node of a camera or lamp is out of range or order")
    require(content["cameras"]["height"] > 0, "a camera sees nothing")
    require(content["lamps"]["kind"] < len(LAMP_KINDS), "a lamp's kind is unknown")


def read(content: Vpack) -> dict[int, Lens | Lamp]:
    """By node."""
    found: dict[int, Lens | Lamp] = {}
    for camera in content["cameras"]:
        node, _, _, orthographic, height, aspect, near, far = camera.item()
        name, properties = content.name(camera), content.properties(camera)
        found[node] = Lens(name, bool(orthographic), height, aspect, near, far, properties)
    for lamp in content["lamps"]:
        node, _, _, kind, color, intensity, reach, inner, outer, size = lamp.item()
        name, properties = content.name(lamp), content.properties(lamp)
        color, size = tuple(color.tolist()), tuple(size.tolist())
        found[node] = Lamp(name, LAMP_KINDS[kind], color, intensity, reach, inner, outer, size, properties)
    return found
