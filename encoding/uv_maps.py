"""Telling a mesh's UV maps apart: those that a format keeps, and those that it must not round."""

import math
from dataclasses import replace

import numpy as np

from ..model.materials import ASSUMED_TEXELS
from ..model.mesh import Mesh, cached_on_mesh
from .format import Request

UV_BUDGET = "max_uv_error_texels"  # with it, the user has said how far any map may be rounded
_BARE_STEP = 0.25 * math.sqrt(2) / max(ASSUMED_TEXELS)  # it moves a UV by a quarter of a texel at the most
_FLAT_SHARE = 0.25  # of the triangles. An unwrapping leaves next to none without area


def with_room_for(mesh: Mesh, room: int) -> Mesh:
    """With the maps that matter most in the first so many places, in Blender's order."""
    if len(mesh.uvs) <= 1:
        return mesh
    kept = set(mesh.ranked_uv_maps[:room])
    order = tuple(sorted(mesh.uvs, key=lambda name: name not in kept))
    return mesh if order == tuple(mesh.uvs) else _in_order(mesh, order)


@cached_on_mesh
def _in_order(mesh: Mesh, order: tuple[str, ...]) -> Mesh:
    return replace(mesh, uvs={name: mesh.uvs[name] for name in order}, render_uv_map=mesh.uv_map_for(""))


def is_left_alone(request: Request, uv_map: str) -> bool:
    """Whether a fit must not round it further than usual: without an image or a budget, any limit would be a guess."""
    return uv_map in request.part.mesh.unsampled_uv_maps and UV_BUDGET not in request.options.named


def coarsest_step(request: Request) -> float:
    """That a fit may try on the other maps. Where a mesh has no image yet, its UVs must still be good for one."""
    is_limited = request.part.mesh.sampled_uv_maps or UV_BUDGET in request.options.named
    return math.inf if is_limited else _BARE_STEP


@cached_on_mesh
def data_maps(mesh: Mesh) -> frozenset[str]:
    """Those that no image samples and that cannot be a lightmap. They hold numbers for a shader, such as indices."""
    return frozenset(name for name in mesh.unsampled_uv_maps if _is_data(mesh, name))


def _is_data(mesh: Mesh, name: str) -> bool:
    return holds_indices(mesh, name) or bool(np.abs(mesh.uvs[name] - 0.5).max() > 0.501)


def holds_indices(mesh: Mesh, name: str) -> bool:
    """Whether a UV map is no unwrapping, but gives each vertex or piece a number."""
    uv = mesh.uvs[name]
    if (uv == uv[0]).all():
        return False
    a, b, c = uv.take(mesh.triangles.T, axis=0)
    u, v = b - a, c - a
    flat = u[:, 0] * v[:, 1] == u[:, 1] * v[:, 0]
    return bool(flat.mean() > _FLAT_SHARE)
