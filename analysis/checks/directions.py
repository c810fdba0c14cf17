"""How far normals and tangents have turned in the world, where an uneven scale can magnify that many times."""

from dataclasses import replace

import numpy as np

from ...encoding.parts import PackedPart
from ...model.arrays import Floats, angle_deg, normalized
from ...model.asset import Asset, Part
from ...model.units import DEGREES
from ...surface.appearance import OF_TANGENT
from .check import Check, each, worst_instance
from .findings import Errors, Judged
from .gloss import MIRROR_DEG, TANGENT_DEG, blur_deg, curvature_deg, tangent_blur_deg
from .surface import NEGLIGIBLE, least_around

_FLAT = 1e6  # an instance that is this many times wider than thick has no directions of its own


def _normals(packed: PackedPart, _asset: Asset) -> Errors:
    mesh = packed.mesh
    return _turned(packed.part, mesh.decoded.normals, mesh.original(mesh.source.normals), inverse=True)


def _tangents(packed: PackedPart, _asset: Asset) -> Errors | None:
    mesh = packed.mesh
    if mesh.decoded.tangents is None or mesh.source.tangents is None:
        return None
    return _turned(packed.part, mesh.decoded.tangents[:, :3], mesh.original(mesh.source.tangents)[:, :3], inverse=False)


def _turned(part: Part, decoded: Floats, source: Floats, inverse: bool) -> Errors:
    """Normals go through an instance's `inverse` transpose, tangents through its own matrix."""
    own = angle_deg(decoded, source)
    most, least = part.scales[:, 0], part.scales[:, 2]
    uneven = (most > least * (1 + 1e-5)) & (most < least * _FLAT)
    if not uneven.any():
        return Errors(own)
    linear = np.where(uneven[:, None, None], part.matrices[:, :3, :3], np.eye(3))
    linear = np.linalg.inv(linear) if inverse else linear.swapaxes(1, 2)
    ceilings = own.max() * np.divide(most, least, out=np.ones_like(most), where=uneven)
    return worst_instance(ceilings, lambda some: angle_deg(*(normalized(v @ linear[some]) for v in (decoded, source))))


def _in_reflections(packed: PackedPart, errors: Errors, _asset: Asset, pixel_m: float) -> Judged:
    """Roughness hides a turn. So does a curve on which the normal turns as far within one pixel anyway."""
    part, mesh = packed.part, packed.mesh
    blur = least_around(mesh, blur_deg(mesh.source, part.materials))
    if errors.figure <= NEGLIGIBLE * np.min(blur):
        return Judged(errors, blur)
    return Judged(errors, blur, least_around(mesh, curvature_deg(mesh.source)) * (pixel_m / part.most_stretch))


def _under_normal_maps(packed: PackedPart, errors: Errors, asset: Asset, pixel_m: float) -> Judged:
    uses = np.array([material.needs_tangents for material in packed.part.materials], np.float32)
    used = least_around(packed.mesh, -uses.take(packed.mesh.source.materials)) < 0
    normals = _in_reflections(packed, replace(errors, values=errors.values * used), asset, pixel_m)
    return Judged(normals.errors, tangent_blur_deg(normals.fixed), normals.fading / OF_TANGENT)


NORMAL: Check = Check(
    key="normal_error_deg",
    label="Normal",
    unit=DEGREES,
    mode="normal-error",
    help="How far each normal has turned",
    symptom="normals turn by up to {}",
    budget_help="The largest normal error allowed",
    suggested=0.01,
    noticeable=lambda _: MIRROR_DEG,
    on_surface=_in_reflections,
    note=lambda _, errors: f"{NORMAL.said(errors.figure)}, which would show on a flat mirror",
    measure=each(_normals),
    reads=("normal",),
)
TANGENT: Check = Check(
    key="tangent_error_deg",
    label="Tangent",
    unit=DEGREES,
    mode="tangent-error",
    help="How far each tangent has turned",
    symptom="tangents turn by up to {}",
    budget_help="The largest tangent error allowed",
    suggested=0.01,
    noticeable=lambda _: TANGENT_DEG,
    on_surface=_under_normal_maps,
    note=lambda _, errors: f"{TANGENT.said(errors.figure)}, which would show on a mirror with a normal map",
    measure=each(_tangents),
    reads=("tangent",),
)
