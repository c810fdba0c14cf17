"""The sections that describe the scene. Every one may be empty, and the first readers of version 1 pass them over."""

from typing import Any

import numpy as np

from ....encoding.codecs.morph_offsets import OFFSET
from ....model.animation.bones import BONE
from ..storage import SPAN

AT_NODE = 1  # an instance's flag
# A node's pose is 16 numbers, and a track sets one part of it. A further path is the weight of a morph target.
POSE = {"translation": slice(0, 3), "rotation": slice(3, 7), "scale": slice(7, 10), "shear": slice(10, 16)}
PATHS = (*POSE, "weight")
WIDTHS = (*(part.stop - part.start for part in POSE.values()), 1)

EXTENDS = {
    "instance_details": "instances",
    "level_details": "levels",
    "material_details": "materials",
    "mesh_details": "meshes",
}

SECTIONS: dict[str, np.dtype[Any]] = {
    "properties": np.dtype("u1"),
    "scenes": np.dtype([("name", "<u4"), ("properties", "<u4")]),
    "nodes": np.dtype(
        [("pose", "<f4", 16), ("name", "<u4"), ("parent", "<u4"), ("skeleton", "<u4"), ("properties", "<u4")]
    ),
    "instance_details": np.dtype([("node", "<u4"), ("armature", "<u4"), ("placement", "<u4")]),
    "level_details": np.dtype([("distance", "<f4"), ("bounds_min", "<f4", 3), ("bounds_max", "<f4", 3)]),
    "material_details": np.dtype([("properties", "<u4"), ("images", SPAN)]),
    "images": np.dtype([("name", "<u4"), ("file", "<u4"), ("input", "<u4")]),
    "mesh_details": np.dtype([("properties", "<u4"), ("morph_targets", SPAN), ("bones", SPAN)]),
    "bones": BONE,
    "morph_targets": np.dtype(
        [("name", "<u4"), ("weight", "<f4"), ("applied", "<f4"), ("step", "<f4"), ("morph_offsets", SPAN)]
    ),
    "morph_offsets": OFFSET,
    "clips": np.dtype(
        [
            ("name", "<u4"),
            ("properties", "<u4"),
            ("first_frame", "<f4"),
            ("frames_per_second", "<f4"),
            ("times", SPAN),
            ("tracks", SPAN),
        ]
    ),
    "times": np.dtype("<f4"),
    "tracks": np.dtype([("node", "<u4"), ("path", "<u4"), ("name", "<u4"), ("stepped", "<u4"), ("values", SPAN)]),
    "values": np.dtype("<f4"),
}

_AT_NODE = [("node", "<u4"), ("name", "<u4"), ("properties", "<u4")]
# In the directory these follow the sections of the formats of version 2.
OPTICS_SECTIONS: dict[str, np.dtype[Any]] = {
    "cameras": np.dtype(
        [
            *_AT_NODE,
            ("orthographic", "<u4"),
            ("height", "<f4"),
            ("aspect", "<f4"),
            ("clip_near", "<f4"),
            ("clip_far", "<f4"),
        ]
    ),
    "lamps": np.dtype(
        [
            *_AT_NODE,
            ("kind", "<u4"),
            ("color", "<f4", 3),
            ("intensity", "<f4"),
            ("range", "<f4"),
            ("inner_angle", "<f4"),
            ("outer_angle", "<f4"),
            ("size", "<f4", 2),
        ]
    ),
}
