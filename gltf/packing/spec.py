"""Deciding how each mesh of a .glb is stored.

A position's grid goes into a node's transform, which normals pass through too: one step must serve all three axes.
For a skinned mesh it goes into the inverse bind matrices, so the meshes of one armature need one grid to share a skin.
The meshes of a join need one too, which spans them all, and so do the levels of detail of a mesh.
A small mesh without such company has its grid about its pivot, if it has one, so that its own node can decode it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...encoding.codecs.grid import Grid
from ...encoding.codecs.texels import Palette, plan_palettes
from ...encoding.format import Request
from ...encoding.indexed import shared_grid
from ...model.arrays import Floats, bounds, product
from ...model.asset import Join, Part
from ...model.materials import MaterialBinding
from ...model.messages import Notice
from ...model.options.view import WhatIf
from .levels import agreed_precisions, drawn_levels
from .precision import INTEGER_BITS, Precision, in_one_layout, is_integer, precision_of
from .uvs import UvSet, plan_uvs

Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
SIGNED_CODES = 2**15 - 1  # to each side of a pivot
_MOST_REACH = 16  # metres from a pivot, at which rounding is still under half a pixel from 1 m


class Lattice(NamedTuple):
    """Where positions lie, in the axes that are stored."""

    origin: tuple[float, ...]
    step: float
    anchored: bool
    signed: bool = False  # whether its codes go both ways from the mesh's origin

    @property
    def grid(self) -> Grid:
        return Grid(np.array(self.origin, np.float32), np.full(3, self.step, np.float32), self.anchored)


@dataclass(frozen=True)
class Spec:
    material_bindings: tuple[MaterialBinding, ...]
    uvs: tuple[tuple[UvSet, ...], ...]  # by binding
    palettes: tuple[Palette, ...]
    baked: tuple[float, ...] | None  # a (3, 3) matrix that is applied to the vertices before they are stored
    lattice: Lattice | None  # None for floats
    float_step: float  # that those are rounded as if to; 0 for exact ones
    precision: Precision
    skinned: bool
    reorder: bool
    bits: WhatIf


def from_mesh(baked: tuple[float, ...] | None) -> Floats:
    """(3, 3) from a mesh's own axes to those that are stored."""
    return Y_UP @ np.reshape(baked or np.eye(3), (3, 3))


def plan(requests: Sequence[Request], bits: WhatIf) -> tuple[list[Spec], list[Notice]]:
    drawn = drawn_levels(requests)
    precisions = agreed_precisions(requests, drawn, _precisions(requests))
    uvs, notices = plan_uvs(requests, precisions, bits.uv_bits)
    groups: dict[object, list[int]] = {}
    for index, (part, *_) in enumerate(requests):
        shared_by = part.rig.armature if part.rig and not part.scattered else part.join or drawn[index]
        groups.setdefault(shared_by, []).append(index)
    members = [
        [_Member(requests[index], precisions[index], len(group) > 1) for index in group] for group in groups.values()
    ]
    sharing = [replace(own[0].mesh, positions=_box(own)) for own in members if any(member.shares for member in own)]
    shared_step, losses = shared_grid.plan_step(sharing, bits.position_bits)

    # By mesh, so that its users go on sharing it. One that only stands at the scene's origin keeps the finer grid.
    pivoted = {part.mesh.digest for part, *_ in requests if part.moves or part.matrices[:, :3, 3].any()}
    palettes, specs = plan_palettes(request.part for request in requests), {}
    for group, own in zip(groups.values(), members, strict=True):
        step = shared_step if any(member.shares for member in own) else None
        for index, member, lattice in zip(group, own, _lattices(own, step, bits.position_bits), strict=True):
            part, options, _ = requests[index]
            if options.grid == "slot":
                message = "glTF has one grid for each mesh, so grid = slot has no effect"
                notices.append(Notice("settings-not-used", None, message))
            if part.rig and part.scattered:
                message = (
                    f'its instances of "{part.rig.object}" are written in bind pose. Use Apply > Make Instances Real'
                )
                notices.append(Notice("skin-left-out", part.object, message))
            if part.mesh.digest in pivoted and len(group) == 1 and not step and bits.position_bits >= INTEGER_BITS:
                lattice = _about_pivot(requests[index], member) or lattice
            skinned = bool(part.mesh.skin) and not part.scattered
            float_step = 0 if lattice else member.step
            precision = precisions[index].of_fields(part.mesh, skinned)
            specs[index] = Spec(
                part.material_bindings,
                uvs[index],
                palettes[part.mesh],
                member.baked,
                lattice,
                float_step,
                precision,
                skinned,
                options.reorder,
                bits,
            )
    return [specs[index] for index in range(len(requests))], notices + losses


def _precisions(requests: Sequence[Request]) -> list[Precision]:
    precisions = [precision_of(request) for request in requests]
    joins: dict[Join, list[int]] = {}
    for index, (part, *_) in enumerate(requests):
        if part.join:
            joins.setdefault(part.join, []).append(index)
    for members in joins.values():
        for index, precision in zip(members, in_one_layout([precisions[index] for index in members]), strict=True):
            precisions[index] = precision
    return precisions


class _Member:
    """A mesh among those that share a grid."""

    def __init__(self, request: Request, precision: Precision, in_company: bool) -> None:
        part = request.part
        self.mesh, self.shares, self.bits = part.mesh, request.options.grid == "shared", precision.position_bits
        self.baked = _baked(part, in_company)
        points = np.reshape(part.join.box, (2, 3)) if part.join and part.join.box else part.mesh.positions
        self.box = np.array(bounds(product(points, from_mesh(self.baked).T.astype(np.float32))))
        # From its own size, so that it is as fine whether or not the mesh is turned to share a skin.
        size = (np.ptp(bounds(points), axis=0).max() or 1) * np.linalg.norm(from_mesh(self.baked), -2)
        self.step = float(size / (2**self.bits - 1)) if self.bits else 0.0
        self.shift = np.zeros(3)  # to the armature's origin
        if in_company and part.binding:
            self.shift = Y_UP @ _rounded(part.binding.mesh_to_armature[:3, 3], np.ptp(self.box, axis=0).max() or 1)


def _box(members: Sequence[_Member]) -> Floats:
    return np.array(bounds(np.concatenate([member.box + member.shift for member in members])))


def _lattices(members: Sequence[_Member], shared_step: float | None, most_bits: int) -> list[Lattice | None]:
    low, high = _box(members)
    # The finest that any of them asks for, as far as the codes reach.
    step = max(min(member.step for member in members), ((high - low).max() or 1) / (2**most_bits - 1))
    if shared_step:
        low, step = np.rint(low / shared_step) * shared_step, shared_step
    return [
        Lattice(tuple((low - member.shift).tolist()), float(step), bool(shared_step) and not member.shift.any())
        if is_integer(member.bits)
        else None
        for member in members
    ]


def _about_pivot(request: Request, member: _Member) -> Lattice | None:
    """Where that costs at most one of the usual bits. A search's own choice of bits stands."""
    part, reach = request.part, float(np.abs(member.box).max())
    if part.rig or part.join or part.mesh.morphs or "position_bits" in request.choice:
        return None
    if not 0 < reach <= min(np.ptp(member.box, axis=0).max() * 1.001, _MOST_REACH):
        return None
    return Lattice((0.0, 0.0, 0.0), reach / SIGNED_CODES, anchored=False, signed=True)


def _baked(part: Part, in_company: bool) -> tuple[float, ...] | None:
    """What turns or scales a mesh against its armature, if it is to share a skin, or if that is uneven or mirrors.

    In an inverse bind matrix, those two would bend the normals or turn the faces inside out.
    """
    if not part.binding or part.scattered:
        return None
    linear = part.binding.mesh_to_armature[:3, :3]
    most, _, least = np.linalg.svd(linear, compute_uv=False)
    is_even = np.linalg.det(linear) > 0 and most < least * (1 + 1e-5)
    if least <= 1e-6 * most or (is_even and not in_company):
        return None
    rounded = _rounded(linear, least)
    return None if np.array_equal(rounded, np.eye(3)) else tuple(rounded.ravel().tolist())


def _rounded(values: Floats, size: float) -> Floats:
    """So that the float noise of a moving character makes no new spec."""
    unit = 2.0 ** np.floor(np.log2(size)) / 2**18
    return np.rint(values / unit) * unit
