"""Listing the images that a .vpack names. It does not hold them, but the GPU must."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

import numpy as np

from ...model.arrays import Ints
from ...model.asset import Asset, Part
from ...model.images import ImageFigures, video_bytes
from ...model.materials import Texture
from ...model.mesh import Mesh
from .listing import Surface, largest_first, texels_per_m


def with_named_images(asset: Asset) -> Asset:
    users: dict[Hashable, list[Part]] = {}
    for part in (part for part in asset.parts if any(material.textures for material in part.materials)):
        users.setdefault((part.mesh, part.materials), []).append(part)
    surfaces: dict[str, list[Surface]] = {}
    textures: dict[str, Texture] = {}
    inputs: dict[str, dict[str, None]] = {}
    for parts in users.values():
        mesh = parts[0].mesh
        for slot in mesh.material_slots:
            material = parts[0].materials[slot]
            details = asset.materials.get(material.name)
            for texture in (own for own in material.textures if details and own.image in details.sampled):
                uv_map, matrix = mesh.uv_map_for(texture.uv_map), np.reshape(texture.uv_transform, (2, 3))
                uvs = mesh.uvs.get(uv_map, mesh.uv)
                surface = Surface((slot, uv_map), parts, partial(_triangles_in, mesh, slot), uvs, matrix)
                surfaces.setdefault(texture.image, []).append(surface)
                textures[texture.image] = texture
            for image in details.images if details else ():
                inputs.setdefault(image.name, {}).update(
                    {image.input.lower().replace("color", "colour"): None} if image.input else {}
                )
    images = (
        ImageFigures(
            name=name,
            used_for=tuple(inputs.get(name, ())),
            source_size=texture.size,
            size=texture.size,
            source_bytes=None,
            stored_bytes=0,
            source_video_bytes=video_bytes(texture.size),
            video_bytes=video_bytes(texture.size),
            texels_per_m=texels_per_m(surfaces[name], texture.size, asset.cache),
            format=None,
            quality=None,
            chosen="only named in the file",
        )
        for name, texture in textures.items()
    )
    return replace(asset, images=largest_first(images))


def _triangles_in(mesh: Mesh, slot: int) -> Ints:
    return np.flatnonzero(mesh.materials == slot)
