"""The records of a flex mesh, as docs/formats/flex.md specifies them."""

import numpy as np

MAX_INFLUENCES = 8
UV_MAPS, COLORS = tuple(f"uv{index}" for index in range(4)), ("color0", "color1")
ATTRIBUTES = tuple(f"attribute{index}" for index in range(16))
LAYERS = {"uvs": UV_MAPS, "colors": COLORS, "attributes": ATTRIBUTES}  # by the field of a Mesh that has them
JOINTS, WEIGHTS = ("joints0", "joints1"), ("weights0", "weights1")  # of four influences each
# In the order of their codes.
SEMANTICS = ("position", "normal", "tangent", *UV_MAPS, *COLORS, *JOINTS, *WEIGHTS, *ATTRIBUTES)
NO_GRID = 255

FIELD = np.dtype(
    [
        ("semantic", "u1"),
        ("kind", "u1"),
        ("components", "u1"),
        ("grid", "u1"),
        ("bits", "u1", 4),
        ("first_word", "<u4"),
        ("stride_words", "<u2"),
        ("first_bit", "<u2"),
    ]
)
SLOT = np.dtype([(name, "<u4") for name in ("material", "vertex_offset", "vertex_count", "first_index", "index_count")])
GRID = np.dtype([("offset", "<f4"), ("scale", "<f4")])
MORPH = np.dtype([("first_delta", "<u4"), ("delta_count", "<u4"), ("position_scale", "<f4"), ("normal_scale", "<f4")])
DELTA = np.dtype([("vertex", "<u4"), ("position", "<i2", 3), ("normal", "<i2", 3)])


def role_of(semantic: str) -> str:
    """What all UV maps have in common, say: "uv"."""
    return semantic.rstrip("0123456789")
