"""Each level of detail (LOD) with its error, and the distance from which that is too small to see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from ..encoding.parts import PackedPart
from ..model.materials import Material
from ..model.mesh import Mesh
from .checks.check import PIXEL_M
from .settings import Settings


@dataclass(frozen=True)
class Lod:
    """Its errors are from the scene's most detailed mesh, in the largest instance. Field names are the JSON keys."""

    triangles: int
    max_distance_m: float  # between the two surfaces, as packed and in any pose
    switch_distance_m: float  # from the camera to the nearest point of the mesh. It never falls from level to level
    packed_bytes: int
    # What leaving out triangles has done, apart from packing, on 99% of the area:
    normal_drift_deg: float = 0
    uv_drift_texels: float = 0
    color_drift_levels: float = 0


def lods_of(drawn: PackedPart, settings: Settings, posed_m: Mapping[PackedPart, float] | None = None) -> list[Lod]:
    """Of all its levels. `posed_m` is how far packing moves their vertices in any pose, if that has been measured."""
    stretch, switch_m, lods = drawn.part.most_stretch, 0.0, []
    pixels = _pixels_m(drawn, settings)
    for packed in drawn.levels:
        departure = packed.part.departure
        distance_m = error_m = max(packed.mesh.largest_displacement * stretch, (posed_m or {}).get(packed, 0))
        if departure:
            distance_m, error_m = distance_m + departure.distance * stretch, error_m + departure.error * stretch
        if packed is not drawn:
            switch_m = max(switch_m, error_m / pixels)
        drifts: tuple[float, ...] = ()
        if departure and (drift := departure.drift):
            drifts = drift.normal_deg, drift.uv * _texels(drawn.part.mesh, drawn.part.materials), drift.color_levels
        lods.append(Lod(len(packed.part.mesh.triangles), distance_m, switch_m, packed.mesh.packed.sizes.total, *drifts))
    return lods


def nearest_m(drawn: PackedPart, settings: Settings) -> list[float]:
    """For each level, the least that its switch distance can be, however finely it is packed. The first has 0."""
    errors = (level.part.departure.error if level.part.departure else 0 for level in drawn.lower)
    scale = drawn.part.most_stretch / _pixels_m(drawn, settings)
    return [scale * error for error in accumulate(errors, max, initial=0.0)]


def _pixels_m(drawn: PackedPart, settings: Settings) -> float:
    """The error that a level may have, from one metre."""
    return PIXEL_M * settings.for_object(*drawn.part.names).memory.lod_error_px


def of_several(parts: Sequence[Sequence[Lod]]) -> tuple[Lod, ...]:
    """The levels of an object that draws several meshes. One that has fewer levels stays at its last."""
    levels = []
    for level in range(max(map(len, parts))):
        rows = [vars(lods[min(level, len(lods) - 1)]) for lods in parts]
        joined = {
            key: (sum if key in ("triangles", "packed_bytes") else max)(row[key] for row in rows) for key in rows[0]
        }
        levels.append(Lod(**joined))
    return tuple(levels)


def distance_between(drawn: PackedPart, level: PackedPart) -> float:
    """A bound on that of two decoded levels of one part, in the mesh's own units."""
    if level is drawn:
        return 0
    departed = sum(own.part.departure.distance for own in (drawn, level) if own.part.departure)
    return departed + drawn.mesh.largest_displacement + level.mesh.largest_displacement


def _texels(mesh: Mesh, materials: Sequence[Material]) -> float:
    """In one unit of UV, of the finest texture."""
    return max((max(own.texels_per_uv(mesh, name)) for own in materials for name in mesh.sampled_uv_maps), default=0)
