"""How glTF's UVs are stored.

Integer UVs reach from 0 to 1. Any other range needs `KHR_texture_transform`, which only a texture can carry; and all
meshes under one material must then agree on it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...encoding.codecs.grid import Grid
from ...encoding.format import Request
from ...encoding.uv_maps import data_maps
from ...model.arrays import Floats, Ints, bounds
from ...model.materials import MaterialBinding
from ...model.mesh import Mesh
from ...model.messages import Notice
from ...model.units import TEXELS
from .precision import Precision

Box = tuple[float, ...]  # least u, v, then greatest, with glTF's V, which runs down the image
UNIT: Box = (0.0, 0.0, 1.0, 1.0)
_CODES = 65535
_HALF_STEP = 0.5 / _CODES
_DOWN = np.array([1.0, -1.0])


@dataclass(frozen=True)
class UvSet:
    shift: tuple[int, int]  # that brings a UDIM tile to the first
    box: Box | None  # what the codes span; None for floats
    codes: int  # the largest
    step: float = 0  # that floats are rounded as if to; 0 for exact ones

    @property
    def grid(self) -> Grid:
        """From what is stored to Blender's UVs."""
        low, high = np.reshape(self.box or UNIT, (2, 2))
        scale = (high - low) / (self.codes if self.box else 1)
        return Grid(((low - self.shift) * _DOWN + (0, 1)).astype(np.float32), (scale * _DOWN).astype(np.float32))

    @property
    def decoding(self) -> tuple[Floats, Floats] | None:
        """The offset and scale that a texture must apply to what a GPU fetches, if any."""
        if not self.box or (self.box, self.codes) == (UNIT, _CODES):
            return None
        low, high = np.reshape(self.box, (2, 2))
        return low, (high - low) * _CODES / self.codes


def uv_values(mesh: Mesh, index: int) -> Floats:
    """(V, 2) of a UV set. A texture needs UVs even where the mesh has none."""
    maps = list(mesh.uvs.values())
    return maps[index] if index < len(maps) else mesh.uv


def tiles_of(mesh: Mesh) -> Ints:
    """(T, 2) the UDIM tile of each triangle."""
    return np.clip(np.floor(mesh.uv[mesh.triangles].mean(axis=1)), 0, (9, 99)).astype(np.int64)


def binding_of_triangles(mesh: Mesh, material_bindings: Sequence[MaterialBinding]) -> Ints:
    """(T,) into `material_bindings`."""
    by_slot = np.zeros(int(mesh.materials.max()) + 1, np.int32)
    by_slot[[binding.slot for binding in material_bindings]] = np.arange(len(material_bindings))
    chosen = by_slot[mesh.materials]
    if tiled := [(index, binding) for index, binding in enumerate(material_bindings) if binding.tile is not None]:
        tiles = tiles_of(mesh)
        for index, binding in tiled:
            chosen[(mesh.materials == binding.slot) & (tiles == binding.tile).all(axis=1)] = index
    return chosen


def plan_uvs(
    requests: Sequence[Request], precisions: Sequence[Precision], bits: int
) -> tuple[list[tuple[tuple[UvSet, ...], ...]], list[Notice]]:
    """By request, binding and UV set."""
    users: dict[object, list[_Use]] = {}
    uses: list[list[list[_Use]]] = []
    for request, precision in zip(requests, precisions, strict=True):
        part = request.part
        chosen = binding_of_triangles(part.mesh, part.material_bindings)
        uses.append([])
        for number, binding in enumerate(part.material_bindings):
            corners = part.mesh.triangles[chosen == number].ravel()
            uses[-1].append(
                [_Use(request, precision, binding, index, corners) for index in range(len(binding.uv_shifts))]
            )
            material = part.materials[binding.slot].name, max(binding.uv_shifts, key=any, default=())
            for use in uses[-1][-1]:
                users.setdefault((material, use.index, use.textured), []).append(use)
    notices = [notice for alike in users.values() for notice in _choose_boxes(alike)]
    sets = [
        tuple(
            tuple(UvSet(use.shift, use.box, min(use.codes, 2**bits - 1), use.step or 0) for use in of_binding)
            for of_binding in own
        )
        for own in uses
    ]
    return sets, notices


def _step_texels(mesh: Mesh, uv_map: str, precision: Precision) -> float | None:
    if uv_map not in mesh.unsampled_uv_maps:
        return precision.uv_step_texels
    step = precision.unsampled_uv_step_texels
    return 0 if step is None and uv_map in data_maps(mesh) else step


class _Use:
    """One UV set of one mesh under one material."""

    def __init__(
        self, request: Request, precision: Precision, binding: MaterialBinding, index: int, corners: Ints
    ) -> None:
        part, maps = request.part, list(request.part.mesh.uvs)
        self.object, self.precision_texels = part.object, request.options.uv_precision_texels
        self.index, self.shift, self.textured = index, binding.uv_shifts[index], index in binding.textured
        name = maps[index] if index < len(maps) else ""
        self.texels = part.materials[binding.slot].texels_per_uv(part.mesh, name)
        step_texels = _step_texels(part.mesh, name, precision)
        ends = np.array(bounds(uv_values(part.mesh, index).take(corners, axis=0))) * _DOWN + (0, 1) + self.shift
        self.low, self.high = ends.min(axis=0), ends.max(axis=0)
        self.fits = bool(self.low.min() >= -_HALF_STEP and self.high.max() <= 1 + _HALF_STEP)
        self.turned, self.step = binding.turned, step_texels and step_texels / max(self.texels)
        self.box: Box | None = None
        self.codes = _CODES

    def is_fine(self, extent: Floats | float) -> bool:
        return math.hypot(*(np.multiply(extent, self.texels) * _HALF_STEP)) <= self.precision_texels


def _choose_boxes(uses: Sequence[_Use]) -> list[Notice]:
    """For the uses of one UV set of one material."""
    low, high = np.min([use.low for use in uses], axis=0), np.max([use.high for use in uses], axis=0)
    extent = np.where(high > low, high - low, 1)  # a transform without extent cannot be inverted
    steps = [use.step for use in uses if use.step]
    # three.js scales after it has rotated, where glTF scales first. Those agree only if the scale is even.
    if steps or any(use.turned for use in uses):
        extent[:] = np.max(high - low) or 1
    codes = math.ceil(extent[0] / min(steps)) if len(steps) == len(uses) else _CODES
    if steps:
        rescaled = uses[0].textured and extent[0] / min(steps) <= _CODES
    else:
        rescaled = uses[0].textured and not all(use.fits for use in uses) and all(use.is_fine(extent) for use in uses)
    notices = []
    for use in uses:
        name = f"TEXCOORD_{use.index}"
        if use.step == 0:
            continue
        if rescaled:
            use.box, use.codes, use.step = (*low.tolist(), *(low + extent).tolist()), codes, None
            message = f"{name} is rescaled to 0..1, and KHR_texture_transform on its textures undoes that"
            notices.append(Notice("uvs-rescaled", use.object, message))
        elif use.step:
            continue
        elif use.fits and use.is_fine(1):
            use.box = UNIT
        else:
            too_coarse = f"16 bits could be more than {TEXELS.show(use.precision_texels)} off"
            why = too_coarse if use.textured or use.fits else "it leaves 0..1, and no texture can carry a transform"
            notices.append(Notice("uvs-kept-float", use.object, f"{name} is kept as floats: {why}"))
    return notices
