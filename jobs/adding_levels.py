"""Making the levels of detail real objects of the scene."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..analysis.settings import Settings
from ..analysis.verify import verify
from ..model.asset import Asset
from ..model.job import Job, Progress
from ..model.messages import InputError, Notice
from ..scene.lookup import objects_by_name
from ..scene.write.editing import leave_edit_mode
from ..scene.write.levels import LevelWriter, is_as_made, why_not
from ..transforms.make_levels import level_count
from .session import Session


@dataclass(frozen=True)
class AddedLods:
    groups: Mapping[str, tuple[str, ...]]  # by the name of each group: those of its levels, the finest first
    warnings: tuple[Notice, ...]  # of the meshes that were left as they are


def add_levels_job(scene: Any, settings: Settings, names: Collection[str] | None, session: Session) -> Job[AddedLods]:
    """The scene changes in the last step, or not at all."""
    leave_edit_mode()
    session.forget()
    settings = settings.updated(merge_static=False)  # which would give the levels other materials
    asset = yield from session.read_meshes(scene, settings, names)
    asset, replaced = _without_made_levels(asset, settings)
    asset = yield from session.read_rest(scene, asset, settings, names)
    analysis = yield from verify(asset, settings, session.packer, file=".vpack")  # which holds every level
    if not (detailed := [part for part in analysis.parts if part.lower]):
        raise InputError("no mesh has levels of detail: set Make Levels (generated-levels), or name some X_LOD1")
    yield Progress("Making objects", 0, 1)

    objects, meshes = objects_by_name(), Counter(part.object for part in asset.parts)
    chosen, warnings = [], []
    for measured in detailed:
        part = measured.packed.part
        several = "it draws several meshes. Use Apply > Make Instances Real" if meshes[part.object] > 1 else None
        if why := several or why_not(part, replaced.get(part.object, ()), objects):
            warnings.append(Notice("lods-not-added", part.object, f"it got no LOD objects, since {why}"))
        else:
            chosen.append(measured)
    if not chosen:
        raise InputError(f"{warnings[0].object}: {warnings[0].message}")

    writer = LevelWriter(scene)
    yield from writer.prepare([own.packed.part for own in chosen])
    writer.remove([name for own in chosen for name in replaced.get(own.packed.part.object, ())])
    families = [writer.add(own.packed.part, [level.lod.switch_distance_m for level in own.levels]) for own in chosen]
    writer.hide([obj for levels in families for obj in levels[1:]])
    groups = {levels[0].parent.name: tuple(obj.name for obj in levels) for levels in families}
    return AddedLods(groups, tuple(dict.fromkeys(warnings)))


def _without_made_levels(asset: Asset, settings: Settings) -> tuple[Asset, dict[str, list[str]]]:
    """Those of an earlier run are made anew, from the mesh and the settings as they are now. Also gives their names."""
    objects = objects_by_name()
    replaced = {
        part.object: [level.object for level in part.lower]
        for part in asset.parts
        if part.lower and level_count(settings.for_object(*part.names), part.rig is not None)
        if all(is_as_made(objects[level.object]) for level in part.lower)
    }
    parts = (replace(part, lower=()) if part.object in replaced else part for part in asset.parts)
    return replace(asset, parts=tuple(parts)), replaced
