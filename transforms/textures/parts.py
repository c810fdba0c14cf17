"""Telling each part what has become of its images, for the packer, the preview and the check on blur."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...analysis.settings import Settings
from ...gltf.materials import textures_of, uv_index
from ...gltf.textures.uses import Use
from ...model.asset import Part
from ...model.images import ImageFile, StoredImage
from ...model.material_table import MaterialTable
from ...model.materials import Blur, Material, Texture
from .needs import pixel_of


def with_blurs(parts: Sequence[Part], blurred: Iterable[tuple[Use, ImageFile]], settings: Settings) -> list[Part]:
    """Beside each use is the image that is stored for it."""
    blurs: dict[Part, list[Blur]] = {}
    for use, stored in sorted(blurred, key=lambda pair: not pair[0].slot.is_srgb):  # a close-up prefers a colour
        blur = _blur(use, stored, settings)
        for part in use.parts:
            blurs.setdefault(part, []).append(blur)
    return [replace(part, blurs=tuple(blurs[part])) if part in blurs else part for part in parts]


def with_stored_images(part: Part, table: MaterialTable, new: Mapping[ImageFile, ImageFile]) -> Part:
    """`table` has the source's images, and `new` those that take their places."""

    def stored(texture: Texture | None, info: Mapping[str, int] | None, is_srgb: bool) -> Texture | None:
        image = new.get(table.textures[info["index"]].image) if texture and info else None
        return replace(texture, stored=StoredImage(image, is_srgb)) if texture and image else texture

    bindings, materials = [], list[Material](part.materials)
    for binding, assigned in zip(part.material_bindings, table.assigned[part.key], strict=True):
        written = {} if assigned.material is None else table.materials[assigned.material]
        # A UV set may be rescaled only while a texture is left to undo that.
        bindings.append(replace(binding, textured=binding.textured & set(map(uv_index, textures_of(written)))))
        own = materials[binding.slot]
        materials[binding.slot] = replace(
            own,
            base_color=stored(own.base_color, written.get("pbrMetallicRoughness", {}).get("baseColorTexture"), True),
            normal_map=stored(own.normal_map, written.get("normalTexture"), False),
        )
    lower = tuple(with_stored_images(level, table, new) for level in part.lower)
    return replace(part, material_bindings=tuple(bindings), materials=tuple(materials), lower=lower)


def _blur(use: Use, stored: ImageFile, settings: Settings) -> Blur:
    density, mesh = use.density(), use.parts[0].mesh
    low, high = mesh.box
    least = (
        np.maximum(density.least, density.sparsest(pixel_of(use, settings))) * max(stored.size) / max(use.image.size)
    )
    lengths = np.zeros(len(mesh.triangles), np.float32)
    lengths[use.triangles()] = 1 / np.maximum(least, 1 / ((high - low).max() or 1))  # a texel covers at most all of it
    across, down = use.matrix.tolist()
    upwards = (-down[0], -down[1], 1 - down[2])  # as Blender has its images
    uv_map = dict(enumerate(mesh.uvs)).get(uv_index(use.slot.info), "")
    source = Texture(use.image.name, (*across, *upwards), use.image.size, uv_map=uv_map, stored=StoredImage(use.image))
    return Blur(source, replace(source, size=stored.size, stored=StoredImage(stored)), lengths)
