"""Giving lower levels of detail to the parts that have none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..analysis.settings import Settings
from ..model.animation.clips import bone_motions, key_poses
from ..model.asset import Asset, Part
from ..model.job import Job
from ..model.mesh import Mesh
from ..model.options.memory import MOST_LEVELS
from ..surface.simplify import Goal
from .fewer_triangles import simplified_parts, with_mesh

_FEWEST_TRIANGLES = 32  # a level any smaller saves less than its tables cost, and has lost its shape


def make_levels(asset: Asset, settings: Settings, only: Sequence[Part] | None = None) -> Job[Asset]:
    if not any(level_count(variant, is_skinned=True) for variant in settings.variants):
        return asset
    lacking = (part for part in (asset.parts if only is None else only) if not part.lower)
    goals = {part: _goals(part, settings.for_object(*part.names)) for part in lacking}
    made = yield from simplified_parts(_in_key_poses(asset), goals)
    lower = {part: tuple(_levels(part, meshes, asset)) for part, meshes in made.items()}
    return replace(asset, parts=tuple(replace(own, lower=lower[own]) if lower.get(own) else own for own in asset.parts))


def level_count(settings: Settings, is_skinned: bool) -> int:
    """How many are made for a mesh that has none."""
    return settings.memory.generated_levels or (MOST_LEVELS - 1 if is_skinned and settings.refit.uses_levels else 0)


def _in_key_poses(asset: Asset) -> Asset:
    """So a simulation can make the very same levels without finding all the keys of a crowd's clips."""
    if not any(clip.is_scene or len(clip.frames) > len(clip.first_keys) for clip in asset.clips):
        return asset
    clips = tuple(key_poses(asset.clips))
    return replace(asset, clips=clips, bone_motions=bone_motions(asset.nodes, clips))


def _goals(part: Part, settings: Settings) -> tuple[Goal, ...]:
    steps = range(1, 1 + level_count(settings, is_skinned=part.rig is not None))
    counts = (len(part.mesh.triangles) * settings.memory.level_ratio**step for step in steps)
    return tuple(Goal(triangles=round(count)) for count in counts if count >= _FEWEST_TRIANGLES)


def _levels(part: Part, meshes: Sequence[Mesh], asset: Asset) -> Iterator[Part]:
    """As long as each has fewer triangles than the one before."""
    for step, (mesh, finer) in enumerate(zip(meshes, (part.mesh, *meshes), strict=False), 1):
        if len(mesh.triangles) >= len(finer.triangles):
            return
        level = with_mesh(part, mesh, f"{part.mesh.name}_LOD{step}", asset.cache)
        yield replace(level, key=(part.key, step), level=step)
