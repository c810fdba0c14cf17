"""Giving a sampled crowd the levels of detail that an export of its scene would have."""

from dataclasses import replace
from typing import Any

from ..analysis.departures import departures_of
from ..analysis.settings import Settings
from ..model.animation.crowd import Group, Level, Motion
from ..model.asset import Asset, Part
from ..model.job import Job
from ..model.messages import Notice, listed
from ..refit.level_distances import with_levels
from ..scene.read.color_ranges import with_color_ranges
from ..transforms.make_levels import level_count, make_levels
from .session import Session

_NO_LEVELS = "no-ray-levels"


def lacks_levels(motion: Motion, settings: Settings) -> bool:
    """Whether these `settings` trace against levels, and other ones than it has."""
    return settings.refit.uses_levels and motion.levels_made_with != _level_settings(motion, settings)


def with_ray_levels(scene: Any, motion: Motion, settings: Settings) -> Job[Motion]:
    """`motion` is that of `scene`."""
    names = [(group.object, group.rig.object) for group in motion.groups]
    asset = (yield from _asset_with_levels(scene, set(names), settings)) if names else None
    parts = {_names(part): part for part in asset.parts} if asset else {}
    lower = []
    for group, name in zip(motion.groups, names, strict=True):
        levels = [level for level in parts[name].lower if _fits(level, group)] if name in parts else []
        distances = [0.0] * len(levels)
        if asset and levels and group.reshaped.any():  # only the clips tell what its shape keys do
            distances = [
                own.distance for own in (yield from departures_of([(own, parts[name]) for own in levels], asset))
            ]
        lower.append(tuple(Level(level.mesh, distance) for level, distance in zip(levels, distances, strict=True)))

    notices = [own for own in motion.notices if own.code != _NO_LEVELS]
    if names and not any(lower):
        meshes = listed(sorted({group.mesh.name for group in motion.groups}))
        notices.append(Notice(_NO_LEVELS, None, f"rays see full detail, since no LOD could be made of {meshes}"))
    motion = yield from with_levels(motion, lower)
    return replace(motion, notices=tuple(notices), levels_made_with=_level_settings(motion, settings))


def _asset_with_levels(scene: Any, wanted: set[tuple[str, str]], settings: Settings) -> Job[Asset]:
    """The whole scene is read, since what a mesh touches decides its levels too."""
    settings = settings.updated(format="vertex20").for_file(".vpack")
    session = Session(refines_clips=any(own.pack.simplify for own in settings.variants))  # that heeds every key
    asset = yield from session.read(scene, settings.updated(generated_levels=0, ray_lods=False))
    characters = [part for part in asset.parts if _names(part) in wanted]
    return (yield from make_levels(with_color_ranges(asset), settings, characters))


def _fits(level: Part, group: Group) -> bool:
    """In the sidebar, the skeleton may have been edited since its poses were sampled."""
    return bool(level.mesh.skin and level.rig and level.rig.bones == group.rig.bones)


def _names(part: Part) -> tuple[str, str]:
    return part.object, part.rig.object if part.rig else ""


def _level_settings(motion: Motion, settings: Settings) -> object:
    each = (settings.for_object(group.object, group.rig.object) for group in motion.groups)
    return settings.clips, tuple((level_count(own, is_skinned=True), own.memory.level_ratio) for own in each)
