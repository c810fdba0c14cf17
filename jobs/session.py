"""Analysing a scene, again and again: only what has changed is read and packed anew."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from ..analysis.advice import advise
from ..analysis.comparison import compared
from ..analysis.memory.account import account
from ..analysis.plan import Packer
from ..analysis.report import Analysis, Report, analyze_stage
from ..analysis.settings import Settings
from ..encoding.options import ALL_BITS, WhatIf
from ..model.job import Job
from ..model.messages import InputError, Notice, listed
from ..model.skin import Pose
from ..model.stage import Stage
from ..scene.animate.linearity import posed_error_notices
from ..scene.animate.paths import sample_path
from ..scene.animate.poses import sample_poses
from ..scene.read.stage import Known, read_stage
from .levels import Levels
from .savings import try_switches


class Session:
    def __init__(self) -> None:
        self.packer = Packer()
        self._levels = Levels()
        self._known: Known = {}
        self._attributes: set[str] = set()
        self._poses: dict[tuple[str, bytes], list[Pose]] = {}

    def forget(self, object_uids: Collection[int] | None = None) -> None:
        """The geometry of these objects, or of all, must be read again. If it proves the same it is not repacked."""
        for key in [key for key in self._known if object_uids is None or key.object_uid in object_uids]:
            del self._known[key]
        if object_uids is None:
            self._poses.clear()

    def read(self, scene: Any, settings: Settings, names: Collection[str] | None = None) -> Job[Stage]:
        if isinstance(names, str) or not all(isinstance(name, str) for name in names or ()):
            raise InputError('objects: give a list of names, such as ["Cube"]')
        if unknown := sorted(set(names or ()) - {obj.name_full for obj in scene.objects}):
            raise InputError(f"the scene has no object named {listed(unknown)}")
        choices = (settings.pack, *(settings.updated(**rule.values).pack for rule in settings.rules))
        attributes = {name for options in choices for name in options.channels.values()}
        if attributes != self._attributes:
            self._attributes = attributes
            self.forget()
        stage = yield from read_stage(scene, names, sorted(attributes), self._known)
        return (yield from self._levels.generate(scene, stage, settings))

    def measure(self, stage: Stage, settings: Settings, bits: WhatIf = ALL_BITS) -> Job[Analysis]:
        """All that a picture needs: no posed error, advice or comparison."""
        return (yield from analyze_stage(stage, {}, settings, self.packer, bits))

    def analyze(
        self,
        scene: Any,
        settings: Settings,
        names: Collection[str] | None = None,
        compare: bool = False,
        memory: bool = False,
    ) -> Job[Analysis]:
        """`compare` adds the other format, and `memory` what each memory switch would save."""
        stage = yield from self.read(scene, settings, names)
        rigs = {(part.rig.object, part.mesh.digest): part.rig for part in stage.parts if part.rig}
        sampled = yield from sample_poses(scene, [rig for key, rig in rigs.items() if key not in self._poses])
        self._poses = {key: self._poses[key] if key in self._poses else sampled[key[0]] for key in rigs}
        poses = {name: of_object for (name, _), of_object in self._poses.items()}

        analysis = yield from analyze_stage(stage, poses, settings, self.packer)
        report = analysis.report
        if compare or any(figures.format == "cluster" for figures in report.objects):
            report = yield from compared(analysis, poses, settings, self.packer)
        advice = yield from advise(analysis.parts, settings, self.packer)
        warnings = tuple(dict.fromkeys((*report.warnings, *posed_error_notices(stage.parts, poses))))
        report = replace(report, advice=tuple(advice), warnings=warnings)
        report = yield from self._with_memory(scene, analysis, report, settings)
        if memory and report.memory:
            savings = yield from try_switches(scene, stage, poses, settings, self.packer, self._levels)
            report = replace(report, memory=replace(report.memory, savings=savings))
        return replace(analysis, report=report)

    def _with_memory(self, scene: Any, analysis: Analysis, report: Report, settings: Settings) -> Job[Report]:
        detailed = {part.object for part in analysis.stage.parts if part.lower}
        path, notices = None, []
        if settings.memory.stream_levels and detailed and not (path := (yield from sample_path(scene, detailed))):
            notices.append(Notice("no-camera-path", None, "the scene has no camera, so all levels count as resident"))
        if (settings.memory.stream_levels or settings.memory.blas_level) and not detailed:
            message = "no mesh has lower levels to stream or trace: name some _LOD1 and so on, or set generated-levels"
            notices.append(Notice("no-levels", None, message))
        memory = account([part.packed for part in analysis.parts], settings, path)
        return replace(report, memory=memory, warnings=(*report.warnings, *notices))
