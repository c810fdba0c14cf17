"""What the exporter made of each swatch, and how the UVs under its material can be stored.

Integer UVs reach from 0 to 1. Any other range needs `KHR_texture_transform`, which only a texture can carry.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...model.arrays import Floats, bounds
from ...model.mesh import Mesh
from ...model.messages import Notice
from ...model.units import TEXELS
from .container import Glb, Json, as_floats
from .nodes import flipped_v
from .outline import SWATCH_COLOR_STEP, SWATCH_UV, Piece, Swatch

TEXTURE_TRANSFORM = "KHR_texture_transform"
Box = tuple[float, float, float, float]  # least u, v, then greatest
_UNIT: Box = (0.0, 0.0, 1.0, 1.0)
_HALF_STEP = 0.5 / 65535


@dataclass(frozen=True)
class UvSet:
    shift: tuple[int, int]  # that brings a UDIM tile to the first
    box: Box | None = None  # what 16-bit codes span; None for floats

    def values(self, mesh: Mesh, index: int) -> Floats:
        """(V, 2) as glTF has them. A texture needs UVs even where the mesh has none."""
        maps = list(mesh.uvs.values()) or [mesh.uv]
        return flipped_v(maps[index] if index < len(maps) else maps[0]) + np.array(self.shift, np.float32)


@dataclass(frozen=True)
class Layout:
    """The attributes of the primitives under one swatch."""

    uvs: tuple[UvSet, ...]
    colors: tuple[tuple[int | None, int | None], ...]  # the mesh's layers that give RGB and alpha; None gives ones


@dataclass(frozen=True)
class Dress:
    material: int | None
    layout: Layout


def dress(glb: Glb, pieces: Sequence[Piece], precision_texels: float) -> tuple[list[list[Dress]], list[Notice]]:
    """By piece and swatch. Gives the textures of `glb` the transforms that this calls for."""
    for index in range(len(glb.json.get("materials", ()))):
        for info in _textures(glb, index):
            if info.get("texCoord", 0) < 0:  # as Blender 5.2 writes for a mesh without UVs
                del info["texCoord"]
    meshes = {node["name"]: node["mesh"] for node in glb.json["nodes"] if "mesh" in node}
    dresses = [
        [_read(glb, meshes.get(swatch.tag), swatch, piece.part.mesh) for swatch in piece.swatches] for piece in pieces
    ]
    users: dict[tuple[int | None, int], list[tuple[int, int]]] = {}
    for p, of_piece in enumerate(dresses):
        for s, worn in enumerate(of_piece):
            for index in range(len(worn.layout.uvs)):
                users.setdefault((worn.material, index), []).append((p, s))

    notices = []
    for (material, index), places in users.items():
        ranges = np.array([_range(pieces[p], s, dresses[p][s].layout.uvs[index], index) for p, s in places])
        inside = ((ranges >= -_HALF_STEP) & (ranges <= 1 + _HALF_STEP)).all(axis=1)
        textures = [info for info in _textures(glb, material) if _uv_index(info) == index]
        low, high = ranges[:, :2].min(axis=0), ranges[:, 2:].max(axis=0)
        high = np.where(high > low, high, low + 1)  # a transform without extent cannot be inverted
        texels = np.max([pieces[p].part.materials[pieces[p].swatches[s].slot].texels for p, s in places], axis=0)
        coarseness = math.hypot(*((high - low) * texels * _HALF_STEP))
        transformed = bool(textures) and not inside.all() and coarseness <= precision_texels
        for info in textures if transformed else ():
            _transform(info, low, high - low)
            glb.require(TEXTURE_TRANSFORM)

        for (p, s), fits in zip(places, inside.tolist(), strict=True):
            fine = math.hypot(*(texels * _HALF_STEP)) <= precision_texels
            box = (*low.tolist(), *high.tolist()) if transformed else _UNIT if fits and fine else None
            worn, name = dresses[p][s], pieces[p].part.object
            uvs = tuple(replace(uv, box=box) if i == index else uv for i, uv in enumerate(worn.layout.uvs))
            dresses[p][s] = replace(worn, layout=replace(worn.layout, uvs=uvs))
            if transformed:
                message = f"TEXCOORD_{index} is rescaled to 0..1, and {TEXTURE_TRANSFORM} on its textures undoes that"
                notices.append(Notice("uvs-rescaled", name, message))
            elif box is None:
                too_coarse = f"16 bits could be more than {TEXELS.show(precision_texels)} off"
                why = too_coarse if textures or fits else "it leaves 0..1, and no texture can carry a transform"
                notices.append(Notice("uvs-kept-float", name, f"TEXCOORD_{index} is kept as floats: {why}"))
    return dresses, notices


def _read(glb: Glb, mesh_index: int | None, swatch: Swatch, mesh: Mesh) -> Dress:
    primitive = {} if mesh_index is None else glb.json["meshes"][mesh_index]["primitives"][0]
    marks = {name: as_floats(glb.read(index))[0] for name, index in primitive.get("attributes", {}).items()}
    material = primitive.get("material")

    given = flipped_v(np.add(swatch.tile, SWATCH_UV))
    count = max([len(mesh.uvs), *(_uv_index(info) + 1 for info in _textures(glb, material))])
    shifts = (np.rint(marks.get(f"TEXCOORD_{index}", given) - given) for index in range(count))
    colors = (marks[name] for index in range(len(marks)) if (name := f"COLOR_{index}") in marks)

    def layer(mark: float) -> int | None:
        return None if mark == 1 else round(mark / SWATCH_COLOR_STEP) - 1

    sources = [(layer(float(color[0])), layer(float(color[3])) if len(color) == 4 else None) for color in colors]
    return Dress(material, Layout(tuple(UvSet((int(u), int(v))) for u, v in shifts), tuple(sources)))


def _range(piece: Piece, swatch: int, uv: UvSet, index: int) -> Floats:
    mesh = piece.part.mesh
    corners = mesh.triangles[piece.triangle_swatches == swatch].ravel()
    return np.concatenate(bounds(uv.values(mesh, index).take(corners, axis=0)))


def _textures(glb: Glb, material: int | None) -> list[Json]:
    def within(value: Any) -> Iterator[Json]:
        for key, inner in value.items() if isinstance(value, dict) else ():
            yield from [inner] if key.endswith("Texture") else within(inner)

    return [] if material is None else list(within(glb.json["materials"][material]))


def _uv_index(info: Json) -> int:
    return info.get("extensions", {}).get(TEXTURE_TRANSFORM, {}).get("texCoord", info.get("texCoord", 0))


def _transform(info: Json, offset: Floats, scale: Floats) -> None:
    """Put `offset + scale * uv` before whatever transform the texture has."""
    own = info.setdefault("extensions", {}).setdefault(TEXTURE_TRANSFORM, {})
    cos, sin = math.cos(own.get("rotation", 0)), math.sin(own.get("rotation", 0))
    moved = np.array([[cos, sin], [-sin, cos]]) @ (offset * own.get("scale", 1))
    own.update(offset=(moved + own.get("offset", 0)).tolist(), scale=(scale * own.get("scale", 1)).tolist())
