"""Packing every part of a scene by its own settings, and each distinct mesh only once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..encoding.cluster import format
from ..encoding.codecs.grid import shared_step
from ..encoding.indexed import vertex20
from ..encoding.options import ALL_BITS, PackOptions, WhatIf
from ..model.arrays import bounds
from ..model.job import Job, Progress
from ..model.mesh import Mesh
from ..model.messages import Notice
from ..model.stage import Part
from .deviation import PackedMesh
from .settings import Settings

_NOTABLE_LOSS = 8  # times coarser than a mesh's own grid


class Recipe(NamedTuple):
    """All that decides a mesh's packed bytes. The precision in `options` is in the mesh's own units."""

    options: PackOptions
    shared_step: float | None = None
    bits: WhatIf = ALL_BITS


@dataclass(frozen=True, eq=False)
class PackedPart:
    part: Part
    mesh: PackedMesh
    recipe: Recipe
    lower: tuple["PackedPart", ...] = ()  # `part.lower`, packed
    merged_with: Mesh | None = None  # the first mesh of equal content, where those are stored once

    @property
    def levels(self) -> tuple["PackedPart", ...]:
        return (self, *self.lower)

    @property
    def storage(self) -> tuple[Mesh, Recipe]:
        """Equal for parts that an engine would draw from the same buffers."""
        return self.merged_with or self.part.mesh, self.recipe


class Packer:
    """Packs a mesh unless it has already packed one of the same content in the same way."""

    def __init__(self) -> None:
        self._packed: dict[tuple[bytes, Recipe], PackedMesh] = {}
        self._used: set[tuple[bytes, Recipe]] = set()

    def pack(self, mesh: Mesh, recipe: Recipe) -> PackedMesh:
        key = (mesh.digest, recipe)
        if key not in self._packed:
            if recipe.options.format == "cluster":
                self._packed[key] = PackedMesh(mesh, format.encode(mesh, recipe.options, recipe.bits))
            else:
                self._packed[key] = PackedMesh(mesh, vertex20.encode(mesh, *recipe))
        self._used.add(key)
        return self._packed[key]

    def sweep(self) -> None:
        """Forget what has not been asked for since the last sweep."""
        self._packed, self._used = {key: self._packed[key] for key in self._used}, set()


def pack_parts(
    parts: Sequence[Part], settings: Settings, packer: Packer, bits: WhatIf = ALL_BITS
) -> Job[list[PackedPart]]:
    levels = [level for part in parts for level in part.levels]
    firsts = _first_alike([level.mesh for level in levels]) if settings.memory.merge_identical else {}
    packed: dict[Part, PackedPart] = {}
    for level, recipe in zip(levels, _recipes(levels, firsts, settings, bits), strict=True):
        yield Progress("Packing", len(packed), len(levels))
        first = firsts.get(level.mesh)
        packed[level] = PackedPart(level, packer.pack(first or level.mesh, recipe), recipe, (), first)
    return [replace(packed[part], lower=tuple(packed[level] for level in part.lower)) for part in parts]


def packing_notices(parts: Sequence[PackedPart]) -> Iterator[Notice]:
    parts = [level for packed in parts for level in packed.levels]
    for packed in parts:
        yield from (replace(notice, object=packed.part.mesh.name) for notice in packed.mesh.encoded.notices)

    extents = {p.part.mesh: _extent(p.part.mesh) for p in parts if p.recipe.shared_step}
    largest = max(extents, key=extents.__getitem__, default=None)
    for mesh, extent in extents.items():
        if largest and extent and (loss := extents[largest] / extent) >= _NOTABLE_LOSS:
            message = (
                f'the shared grid must span "{largest.name}", so it is at least {loss:,.0f} times coarser than its own'
            )
            yield Notice("shared-grid-loss", mesh.name, message)

    wanted = {name for packed in parts for name in packed.recipe.options.channels.values()}
    for name in sorted(wanted - {name for packed in parts for name in packed.part.mesh.attributes}):
        yield Notice("attribute-not-found", None, f'no mesh has an attribute "{name}"')


def _first_alike(meshes: Sequence[Mesh]) -> dict[Mesh, Mesh]:
    firsts: dict[bytes, Mesh] = {}
    return {mesh: firsts.setdefault(mesh.digest, mesh) for mesh in meshes}


def _recipes(parts: Sequence[Part], firsts: Mapping[Mesh, Mesh], settings: Settings, bits: WhatIf) -> Iterator[Recipe]:
    chosen = [settings.for_object(part.object).pack for part in parts]
    sharing = [o.format == "vertex20" and o.grid == "shared" and not o.box for o in chosen]
    shared = {part.mesh for part, shares in zip(parts, sharing, strict=True) if shares}
    step = shared_step([mesh.positions for mesh in shared], bits.position_bits) if shared else None
    scales: dict[Mesh, float] = {}
    stored = [firsts.get(part.mesh, part.mesh) for part in parts]
    for part, mesh, options in zip(parts, stored, chosen, strict=True):
        if options.format == "cluster":
            scales[mesh] = max(scales.get(mesh, 0), float(part.stretch.max()))

    for mesh, wanted, shares in zip(stored, chosen, sharing, strict=True):
        # Where the size of weights has no effect, changing it must not make a new recipe.
        has_weights = mesh.skin and wanted.format == "vertex20"
        options = wanted if has_weights or wanted.weight_bytes == 16 else replace(wanted, weight_bytes=16)
        if options.format == "cluster":
            # Rounded, so that the float noise of turning an object does not make it a new recipe.
            precision = options.precision_m / (float(f"{scales[mesh]:.5g}") or 1)
            yield Recipe(replace(options, precision_m=float(np.clip(precision, 1e-9, 1e3))), None, bits)
        else:
            yield Recipe(options, step if shares else None, bits)


def _extent(mesh: Mesh) -> float:
    low, high = bounds(mesh.positions)
    return float((high - low).max())
