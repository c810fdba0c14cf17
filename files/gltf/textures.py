"""The textures of a document's materials, and the transforms that undo the scaling of integer UVs."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...encoding.indexed.gltf_uvs import UNIT, UvSet
from .container import Glb, Json

_TRANSFORM = "KHR_texture_transform"


def textures_of(glb: Glb, material: int | None) -> list[Json]:
    def within(value: Any) -> Iterator[Json]:
        for key, inner in value.items() if isinstance(value, dict) else ():
            yield from [inner] if key.endswith("Texture") else within(inner)

    return [] if material is None else list(within(glb.json["materials"][material]))


def uv_index(info: Json) -> int:
    """Blender 5.2 writes -1 for a mesh without UVs."""
    return max(info.get("extensions", {}).get(_TRANSFORM, {}).get("texCoord", info.get("texCoord", 0)), 0)


def fit_to_uvs(glb: Glb, material: int | None, uvs: tuple[UvSet, ...]) -> None:
    """Make the material's textures read UVs that are stored in this way. Once for each material."""
    for info in textures_of(glb, material):
        if info.get("texCoord", 0) < 0:
            del info["texCoord"]
        if (box := uvs[uv_index(info)].box) not in (None, UNIT):
            # `low + (high - low) * uv` goes before whatever transform the texture has.
            low, high = np.reshape(box, (2, 2))
            own = info.setdefault("extensions", {}).setdefault(_TRANSFORM, {})
            cos, sin = math.cos(own.get("rotation", 0)), math.sin(own.get("rotation", 0))
            moved = np.array([[cos, sin], [-sin, cos]]) @ (low * own.get("scale", 1))
            own.update(
                offset=(moved + own.get("offset", 0)).tolist(), scale=((high - low) * own.get("scale", 1)).tolist()
            )
            glb.require(_TRANSFORM)
