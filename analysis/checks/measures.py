"""The error measures of a packed part, vertex by vertex, in the world."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...model.arrays import Bools, Floats, length, transformed
from ...model.camera import Camera
from ...model.skin import Pose
from ...model.units import DEGREES, LENGTH, PIXELS, TEXELS, Unit
from ..plan import PackedPart


@dataclass(frozen=True)
class Measure:
    key: str  # in the JSON; a report's `max_<key>` is its worst, and the budget of that name its limit
    label: str
    unit: Unit


POSITION = Measure("position_error_m", "Position", LENGTH)
SCREEN = Measure("screen_error_px", "On Screen", PIXELS)
POSED = Measure("posed_error_m", "Posed", LENGTH)
NORMAL = Measure("normal_error_deg", "Normal", DEGREES)
TANGENT = Measure("tangent_error_deg", "Tangent", DEGREES)
UV = Measure("uv_error_texels", "UV", TEXELS)
CRACK = Measure("crack_m", "Crack", LENGTH)
MEASURES = {measure.key: measure for measure in (POSITION, SCREEN, POSED, NORMAL, TANGENT, UV, CRACK)}


@dataclass(frozen=True, eq=False)
class Errors:
    """One measure on one part."""

    values: Floats  # (V,) by decoded vertex
    instance: int = 0  # where the worst of them is
    frame: float | None = None  # when it is
    among: Bools | None = None  # (V,) the vertices that the measure applies to, if not all


def measure(packed: PackedPart, camera: Camera | None, poses: Sequence[Pose]) -> dict[Measure, Errors]:
    """The measures that apply to this part alone: all but cracks."""
    mesh = packed.mesh
    measured = {
        POSITION: position_errors(packed),
        SCREEN: camera and _screen_errors(packed, camera),
        POSED: posed_errors(packed, poses),
        NORMAL: Errors(mesh.normal_deg),
        TANGENT: None if mesh.tangent_deg is None else Errors(mesh.tangent_deg),
        UV: uv_errors(packed),
    }
    return {name: errors for name, errors in measured.items() if errors}


def position_errors(packed: PackedPart) -> Errors:
    return _in_world(packed, packed.mesh.displacement)


def uv_errors(packed: PackedPart) -> Errors | None:
    mesh = packed.mesh
    if mesh.uv_displacement is None:
        return None
    sizes = np.array([material.texels_per_uv for material in packed.part.materials], np.float32)
    if len(sizes) > 1:
        materials = np.empty(len(mesh.positions), np.int32)
        materials[mesh.decoded.triangles] = mesh.decoded.materials[:, None]
        sizes = sizes.take(materials, axis=0)
    return Errors(length(mesh.uv_displacement * sizes))


def _in_world(packed: PackedPart, displacement: Floats) -> Errors:
    matrices = packed.part.matrices
    ceilings = packed.part.stretch * length(displacement).max()
    return _worst_instance(ceilings, lambda instance: length(displacement @ matrices[instance, :3, :3].T))


def _screen_errors(packed: PackedPart, camera: Camera) -> Errors:
    """The size of each error at its distance from the camera, whichever way it points and the camera looks."""
    part, mesh = packed.part, packed.mesh

    def pixels(instance: int) -> Floats:
        matrix = part.matrices[instance]
        distances = length(transformed(matrix, mesh.positions) - camera.position)
        return length(mesh.displacement @ matrix[:3, :3].T) * camera.pixels_per_metre(distances)

    if len(part.matrices) == 1:
        return Errors(pixels(0))
    nearest = length(part.matrices[:, :3, 3] - camera.position) - part.stretch * length(mesh.positions).max()
    return _worst_instance(part.stretch * length(mesh.displacement).max() * camera.pixels_per_metre(nearest), pixels)


def posed_errors(packed: PackedPart, poses: Sequence[Pose]) -> Errors | None:
    decoded = packed.mesh.decoded
    if not (poses and decoded.skin):
        return None
    vertices = packed.mesh.original(packed.part.mesh.blender_vertices)
    by_pose = [
        _in_world(packed, decoded.skin.deform(decoded.positions, p.palette) - p.positions[vertices]) for p in poses
    ]
    worst = int(np.argmax([errors.values.max() for errors in by_pose]))
    return Errors(np.max([errors.values for errors in by_pose], axis=0), by_pose[worst].instance, poses[worst].frame)


def _worst_instance(ceilings: Floats, values_of: Callable[[int], Floats]) -> Errors:
    """Measure the instances whose `ceilings` could still beat the worst found so far: in a scatter, a handful."""
    first, *others = np.argsort(-ceilings, kind="stable").tolist()
    worst = Errors(values_of(first), first)
    for instance in others:
        if ceilings[instance] <= worst.values.max() * (1 + 1e-6):
            break
        if (values := values_of(instance)).max() > worst.values.max():
            worst = Errors(values, instance)
    return worst
