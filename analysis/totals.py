"""The figures of the whole asset: its file, its video memory and its draw calls. Field names are the JSON keys."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

from ..encoding.parts import PackedPart
from ..model.asset import Asset
from ..model.units import BYTES, NUMBER, Unit
from .figures import Figures
from .measuring import MeasuredPart
from .settings import Settings


@dataclass(frozen=True, kw_only=True)
class ContentBytes:
    """What the bytes of an exported file are. They sum to its size."""

    geometry: int
    morphs: int
    textures: int
    clips: int
    other: int  # nodes, materials, names and headers

    @property
    def total(self) -> int:
        return sum(vars(self).values())


@dataclass(frozen=True, kw_only=True)
class Whole:
    """What is not known is None."""

    file_kind: str | None = None  # its suffix
    file_bytes: int | None = None
    file_bytes_by_content: ContentBytes | None = None
    video_bytes: int | None = None  # the packed meshes and the textures
    texture_bytes: int | None = None  # on the GPU, with mipmaps
    draw_calls: int | None = None


@dataclass(frozen=True, kw_only=True)
class Totals(Whole, Figures):
    """Those of all objects together, and those that only the whole has."""

    @property
    def of_meshes(self) -> Figures:
        return Figures(**{own.name: getattr(self, own.name) for own in fields(Figures)})


class Total(NamedTuple):
    """One that has a budget."""

    label: str
    unit: Unit
    symptom: str  # with {} for the figure


# By the key of the figure, which is also the `check` of a problem. The budget is that key after "max_".
TOTALS = {
    "file_bytes": Total("File Size", BYTES, "The file takes {}"),
    "texture_bytes": Total("Texture Memory", BYTES, "The textures take {} of video memory"),
    "triangles": Total("Triangles", NUMBER, "There are {} triangles"),
    "draw_calls": Total("Draw Calls", NUMBER, "There are {} draw calls"),
    "download_weight": Total("Download Weight", NUMBER, "The download weight is about {}"),
}

# The writer of a .vpack lies above this package, so a job brings it. None where it would refuse these parts.
VpackSizer = Callable[[Sequence[MeasuredPart], Asset, Settings], ContentBytes | None]


def whole_of(asset: Asset, file: str, sizes: ContentBytes | None, mesh_bytes: int, draw_calls: int) -> Whole:
    return Whole(
        file_kind=file,
        file_bytes=sizes.total if sizes else None,
        file_bytes_by_content=sizes,
        video_bytes=mesh_bytes + asset.texture_bytes,
        texture_bytes=asset.texture_bytes,
        draw_calls=draw_calls,
    )


def vpack_draw_calls(parts: Sequence[PackedPart]) -> int:
    """One for each submesh, or for each material of a mesh in clusters. It draws all the instances of its object."""
    return sum(
        len(own.part.mesh.material_slots) if own.format.clustered else len(own.mesh.packed.piece_vertices)
        for own in parts
    )
