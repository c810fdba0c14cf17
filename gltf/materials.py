"""The materials that Blender's exporter wrote, fitted to the way that each mesh is stored."""

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .buffers import BufferWriter
from .container import Glb, Json, add, as_text, shortest, use_extension
from .packing.uvs import UvSet

_TRANSFORM, _VARIANTS, _VOLUME = "KHR_texture_transform", "KHR_materials_variants", "KHR_materials_volume"
WEBP = "EXT_texture_webp"
_TAKEN = ("extensionsUsed", "textures", "samplers", "images")


class Assigned(NamedTuple):
    """The materials of one primitive, by the exporter's numbers."""

    material: int | None
    variants: tuple[tuple[str, int], ...] = ()  # the name of each material variant, and its material


@dataclass(frozen=True, eq=False)
class MaterialTable:
    glb: Glb  # with the materials' own names
    variants: tuple[str, ...]  # the scene's material variants, in order
    assigned: Mapping[Any, tuple[Assigned, ...]]  # by the key of a part, and then by its material_bindings


class Materials:
    """A material is written more than once only if its meshes need different UV transforms or thicknesses."""

    def __init__(self, material_table: MaterialTable, buffers: BufferWriter) -> None:
        self._material_table, self._document = material_table, buffers.document
        self._numbers: dict[bytes, int] = {}
        self._fitted: dict[tuple[object, ...], int] = {}
        self._document |= copy.deepcopy(
            {key: material_table.glb.json[key] for key in _TAKEN if key in material_table.glb.json}
        )
        if WEBP in self._document.get("extensionsUsed", ()):  # such a texture has no other image
            use_extension(self._document, WEBP)
        for image in self._document.get("images", ()):
            image["bufferView"] = buffers.image(material_table.glb.view(image["bufferView"]))

    def of_primitive(self, assigned: Assigned, uvs: Sequence[UvSet], node_scale: float) -> Json:
        """`node_scale` is what the decoding of positions adds to the scale of its node."""
        found: Json = (
            {} if assigned.material is None else {"material": self._number(assigned.material, uvs, node_scale)}
        )
        mappings: dict[int, list[int]] = {}
        for name, material in assigned.variants:
            mappings.setdefault(self._number(material, uvs, node_scale), []).append(
                self._material_table.variants.index(name)
            )
        if mappings:
            listed = [{"material": material, "variants": variants} for material, variants in mappings.items()]
            found["extensions"] = {_VARIANTS: {"mappings": listed}}
            names = [{"name": name} for name in self._material_table.variants]
            self._document.setdefault("extensions", {})[_VARIANTS] = {"variants": names}
            use_extension(self._document, _VARIANTS, required=False)
        return found

    def _number(self, index: int, uvs: Sequence[UvSet], node_scale: float) -> int:
        given = self._material_table.glb.json["materials"][index]
        thickness = given.get("extensions", {}).get(_VOLUME, {}).get("thicknessFactor")
        if (key := (index, *uvs, thickness and node_scale)) not in self._fitted:
            material = copy.deepcopy(given)
            if thickness:  # it is measured in the node's own space
                material["extensions"][_VOLUME]["thicknessFactor"] = thickness / node_scale
            for info in textures_of(material):
                self._fit(info, uvs)
            material = _shortened(material)
            if (text := as_text(material)) not in self._numbers:
                self._numbers[text] = add(self._document, "materials", material)
            self._fitted[key] = self._numbers[text]
        return self._fitted[key]

    def _fit(self, info: Json, uvs: Sequence[UvSet]) -> None:
        """Put what decodes the UVs before whatever transform the texture has."""
        if info.get("texCoord", 0) < 0:
            del info["texCoord"]
        if decoding := uvs[uv_index(info)].decoding:
            offset, scale = decoding
            own = info.setdefault("extensions", {}).setdefault(_TRANSFORM, {})
            cos, sin = math.cos(own.get("rotation", 0)), math.sin(own.get("rotation", 0))
            moved = np.array([[cos, sin], [-sin, cos]]) @ (offset * own.get("scale", 1))
            own.update(offset=(moved + own.get("offset", 0)).tolist(), scale=(scale * own.get("scale", 1)).tolist())
            use_extension(self._document, _TRANSFORM)


def textures_of(material: Any) -> Iterator[Json]:
    for key, inner in material.items() if isinstance(material, dict) else ():
        if key != "extras":
            yield from [inner] if key.endswith("Texture") else textures_of(inner)


def uv_index(info: Json) -> int:
    """Blender 5.2 writes -1 for a mesh without UVs."""
    return max(info.get("extensions", {}).get(_TRANSFORM, {}).get("texCoord", info.get("texCoord", 0)), 0)


def _shortened(value: Any) -> Any:
    """The exporter writes each float32 with seventeen digits."""
    if isinstance(value, dict):
        return {key: inner if key == "extras" else _shortened(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_shortened(inner) for inner in value]
    return float(shortest(np.array([value]))[0]) if isinstance(value, float) else value
