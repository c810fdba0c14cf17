"""Analysing a scene, again and again: only what has changed is read, packed and measured anew."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from ..analysis.advice import advise
from ..analysis.comparison import baselines_of, compared
from ..analysis.memory.account import account
from ..analysis.plan import Packer
from ..analysis.report import Analysis, Report, analyze_asset
from ..analysis.settings import Settings
from ..analysis.verdict import incomplete
from ..model.animation.skin import Clip, Pose
from ..model.asset import Asset
from ..model.cache import Cache
from ..model.job import Job
from ..model.messages import IncompleteError, InputError, Notice, listed
from ..scene.animation.crowd.paths import sample_path
from ..scene.animation.linearity import posed_error_notices
from ..scene.animation.poses import sample_clips, sample_poses
from ..scene.gltf.bindings import MaterialBinder
from ..scene.read.asset import Known, read_asset
from ..targets.formats import FORMATS
from .levels import Levels
from .savings import try_switches


class Session:
    def __init__(self) -> None:
        self.packer, self._cache = Packer(), Cache()
        self._levels, self._binder = Levels(), MaterialBinder()
        self._known: Known = {}
        self._earlier: Analysis | None = None
        self._attributes: set[str] = set()
        self._poses: dict[tuple[str, bytes], list[Pose]] = {}
        self._clips: dict[tuple[str, bytes], list[Clip]] = {}

    def forget(self, object_uids: Collection[int] | None = None) -> None:
        """The geometry of these objects, or of all, must be read again. If it proves the same it is not repacked."""
        for key in [key for key in self._known if object_uids is None or key.object_uid in object_uids]:
            del self._known[key]
        if object_uids is None:
            self._poses, self._clips, self._binder = {}, {}, MaterialBinder()

    def read(
        self, scene: Any, settings: Settings, names: Collection[str] | None = None, compare: bool = False
    ) -> Job[Asset]:
        """All that the formats of these `settings` need; or to `compare` them, all that any format does."""
        if isinstance(names, str) or not all(isinstance(name, str) for name in names or ()):
            raise InputError('objects: give a list of names, such as ["Cube"]')
        if unknown := sorted(set(names or ()) - {obj.name_full for obj in scene.objects}):
            raise InputError(f"the scene has no object named {listed(unknown)}")
        choices = {variant.pack for variant in settings.variants}
        attributes = {name for options in choices for name in options.channels.values()}
        if attributes != self._attributes:
            self._attributes = attributes
            self.forget()
        formats = FORMATS.values() if compare else [FORMATS[options.format] for options in choices]
        asset = yield from read_asset(
            scene, names, sorted(attributes), self._known, morphs=True, renderable_only=settings.pack.renderable_only
        )
        asset = yield from self._levels.generate(scene, replace(asset, cache=self._cache), settings)
        return self._binder.bound(scene, asset) if any(chosen.binds_materials for chosen in formats) else asset

    def posed(self, scene: Any, asset: Asset) -> Job[Asset]:
        """With its characters as Blender deforms them over the scene's frames."""
        rigs = {(part.rig.object, part.mesh.digest): part.rig for part in asset.parts if part.rig}
        sampled = yield from sample_poses(scene, [rig for key, rig in rigs.items() if key not in self._poses])
        self._poses = {key: self._poses[key] if key in self._poses else sampled[key[0]] for key in rigs}
        poses = {name: of_object for (name, _), of_object in self._poses.items()}
        return replace(asset, poses=poses, notices=(*asset.notices, *posed_error_notices(asset.parts, poses)))

    def lacks_clips(self, asset: Asset) -> bool:
        """Whether `animated` would have to play them, which can take seconds."""
        return not _skeletons(asset) <= self._clips.keys()

    def animated(self, scene: Any, asset: Asset) -> Job[Asset]:
        """`posed`, and with all of its characters' clips."""
        asset, keys = (yield from self.posed(scene, asset)), _skeletons(asset)
        sampled = yield from sample_clips(scene, sorted(name for name, _ in keys - self._clips.keys()))
        self._clips = {key: self._clips[key] if key in self._clips else sampled[key[0]] for key in keys}
        return replace(asset, clips={name: clips for (name, _), clips in self._clips.items()})

    def analyze(
        self,
        scene: Any,
        settings: Settings,
        names: Collection[str] | None = None,
        compare: bool = False,
        memory: bool = False,
    ) -> Job[Analysis]:
        """`compare` adds the other formats, and `memory` what each memory switch would save."""
        asset = yield from self.read(scene, settings, names, compare)
        return (yield from self.analyze_read(scene, asset, settings, compare, memory))

    def analyze_read(
        self, scene: Any, asset: Asset, settings: Settings, compare: bool = False, memory: bool = False
    ) -> Job[Analysis]:
        """`analyze`, for an `asset` that has just been read."""
        asset = yield from self.animated(scene, asset)
        self._earlier = analysis = yield from analyze_asset(asset, settings, self.packer, earlier=self._earlier)
        report = analysis.report
        if formats := FORMATS if compare else baselines_of(report):
            report = yield from compared(analysis, formats, self.packer)
        advice = yield from advise(analysis.parts, report.problems, asset, settings, self.packer)
        report = yield from _with_memory(scene, analysis, replace(report, advice=tuple(advice)))
        if memory and report.memory:
            savings = yield from try_switches(scene, asset, settings, self.packer, self._levels)
            report = replace(report, memory=replace(report.memory, savings=savings))
        return replace(analysis, report=report)


def require_exportable(asset: Asset, settings: Settings, verb: str) -> None:
    """Before the work. A scene is often empty because its library is missing, so that is named."""
    require_complete(asset.notices, settings)
    if not asset.parts:
        cause = f". {verdict.message}" if (verdict := incomplete(asset.notices)) else ""
        raise InputError(f"there is nothing to {verb}: no visible object has faces{cause}")


def require_complete(notices: Iterable[Notice], settings: Settings) -> None:
    """Before an export is written."""
    if settings.verdict.strict and (verdict := incomplete(notices)):
        raise IncompleteError(f"nothing was written, since the export would be incomplete. {verdict.message}")


def _skeletons(asset: Asset) -> set[tuple[str, bytes]]:
    return {(part.rig.armature, part.rig.rest.tobytes()) for part in asset.parts if part.rig}


def _with_memory(scene: Any, analysis: Analysis, report: Report) -> Job[Report]:
    settings, parts = analysis.settings, [part.packed for part in analysis.parts]
    detailed = {packed.part.object for packed in parts if packed.lower}
    path, notices = None, []
    if settings.memory.stream_levels and detailed and not (path := (yield from sample_path(scene, detailed))):
        notices.append(Notice("no-camera-path", None, "the scene has no camera, so all levels count as resident"))
    if (settings.memory.stream_levels or settings.memory.blas_level) and not detailed:
        message = "no mesh has lower levels to stream or trace: name some _LOD1 and so on, or set generated-levels"
        notices.append(Notice("no-levels", None, message))
    return replace(report, memory=account(parts, settings, path)).warned(*notices)
