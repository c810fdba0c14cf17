"""What packing, checking and exporting need to know of a material."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .animation.hierarchy import Properties
from .arrays import Floats
from .finish import Finish
from .images import StoredImage
from .mesh import Mesh

ASSUMED_TEXELS = (2048, 2048)  # the size of the image on a UV map that no texture uses


@dataclass(frozen=True)
class Texture:
    image: str  # the image's name
    uv_transform: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)  # two rows of a 2D affine matrix
    size: tuple[int, int] = ASSUMED_TEXELS
    tiling: tuple[float, float] = (1.0, 1.0)  # how often the image repeats in one unit of UV
    uv_map: str = ""  # empty for the render map
    closest: bool = False  # whether it is sampled without filtering
    stored: StoredImage | None = None  # what a .glb will have in the image's place, if that differs

    def uses(self, mesh: Mesh, uv_map: str) -> bool:
        return uv_map in mesh.uvs and uv_map == mesh.uv_map_for(self.uv_map)


@dataclass(frozen=True, eq=False)
class Blur:
    """A texture on one mesh, which has lost detail that shows."""

    source: Texture
    packed: Texture
    texels: Floats  # (T,) how long one of those is on each triangle, in the mesh's units. 0 where it is not sampled


@dataclass(frozen=True)
class Material:
    name: str = ""
    color: tuple[float, ...] = (0.8, 0.8, 0.8)  # linear; multiplies the base colour texture
    base_color: Texture | None = None
    normal_map: Texture | None = None
    normal_strength: float = 1.0
    textures: tuple[Texture, ...] = ()  # every image that it samples
    layers: frozenset[str] = frozenset()  # the UV maps, colours and attributes that it reads; "" is the render colour
    needs_tangents: bool = False  # for a normal map, or for anisotropy
    finish: Finish = field(default_factory=Finish)

    @property
    def palette(self) -> Texture | None:
        """Its base colour's image, if that is its only one and lies plainly on a UV map."""
        own = self.base_color
        is_plain = own and self.textures == (own,) and own.uv_transform == Texture.uv_transform and self.finish.is_plain
        return own if is_plain else None

    def shows_color(self, mesh: Mesh, layer: str) -> bool:
        """Where there is no material, a glTF viewer draws the render colour."""
        reads_render_color = "" in self.layers or not self.name
        return layer in self.layers or (reads_render_color and layer == next(iter(mesh.colors)))

    def texels_per_uv(self, mesh: Mesh, uv_map: str) -> tuple[float, ...]:
        """The unit of UV error: along u and v, the texels of the finest texture on that map."""
        sizes = (np.multiply(t.size, t.tiling).tolist() for t in self.textures if t.uses(mesh, uv_map))
        return tuple(max(sizes, key=math.prod, default=ASSUMED_TEXELS))


@dataclass(frozen=True)
class MaterialBinding:
    """What Blender's glTF exporter makes of one material slot of a mesh, or of one UDIM tile of it."""

    slot: int
    tile: tuple[int, int] | None  # None unless the material has tiles
    uv_shifts: tuple[tuple[int, int], ...]  # for each UV set, what brings the tile to the first
    textured: frozenset[int]  # the UV sets that its textures use
    colors: tuple[tuple[int | None, int | None], ...]  # the mesh's layers that give RGB and alpha; None gives ones
    turned: bool = False  # whether it, or a variant of it, rotates a texture


class Image(NamedTuple):
    """One use of an image in a material."""

    name: str
    file: str  # without its folders
    input: str  # of the material's Principled BSDF, such as "Base Color"; empty if it feeds none


@dataclass(frozen=True)
class MaterialDetails:
    images: tuple[Image, ...] = ()
    properties: Properties = field(default_factory=dict)
    sampled: frozenset[str] = frozenset()  # the names of the images that lead to its output
