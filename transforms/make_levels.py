"""Giving lower levels of detail to the parts that have none."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ..analysis.settings import Settings
from ..model.asset import Asset, Part
from ..model.cache import Cache
from ..model.job import Job, Progress
from ..model.mesh import Mesh
from ..model.options.memory import MemoryOptions
from ..scene.write.surfaces import decimated

_FEWEST_TRIANGLES = 32  # a level any smaller saves less than its tables cost, and has lost its shape


def make_levels(asset: Asset, settings: Settings) -> Job[Asset]:
    if not any(variant.memory.generated_levels for variant in settings.variants):
        return asset
    parts: list[Part] = []
    for part in asset.parts:
        lower = []
        for level in () if part.lower else _levels(part, settings.for_object(*part.names).memory, asset.cache):
            lower.append(level)
            yield Progress("Decimating", len(parts), len(asset.parts))
        parts.append(replace(part, lower=tuple(lower)) if lower else part)
    return replace(asset, parts=tuple(parts))


def _levels(part: Part, options: MemoryOptions, cache: Cache) -> Iterator[Part]:
    mesh, triangles = part.mesh, len(part.mesh.triangles)
    for step in range(1, 1 + options.generated_levels):
        if (ratio := options.level_ratio**step) * len(mesh.triangles) < _FEWEST_TRIANGLES:
            return
        level: Mesh | None = cache.get(("decimated", mesh.digest, ratio), partial(decimated, mesh, ratio))
        if not level or len(level.triangles) >= triangles:
            return
        name, triangles = f"{mesh.name}_LOD{step}", len(level.triangles)
        # Separate sources get separate levels, even if their content is equal.
        named: Mesh = cache.get(("level", level.digest, name), partial(replace, level, name=name))
        yield replace(part, mesh=named, key=(part.key, step), level=step, morphed=None)
