"""The results on show, and the jobs that bring them up to date. Each scene has its own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from ..analysis.report import FormatFigures
from ..analysis.settings import Settings
from ..analysis.verify import Analysis, verify
from ..gltf.packing import GLTF
from ..model.asset import Asset
from ..model.job import Job, Progress, as_step, few_collections, run
from ..model.messages import InputError, Notice
from ..model.options.view import ALL_BITS, WhatIf
from ..scene.lookup import names_in_scope, selected_uids
from ..scene.settings.saved import saved_settings
from ..targets.formats import FORMATS
from .controls import chosen, controls, is_only_simulated, list_rows

if TYPE_CHECKING:
    from ..analysis.shipped.judging import ShippedFile
    from ..jobs.fitting import Saved
    from ..jobs.session import Session
    from ..refit.statistics import Simulation
    from ..refit.tuning import Tuning
    from ..targets.smallest import Saving
    from ..views.close_up.shots import Shot
    from ..views.picking import Picked


@dataclass
class Results:
    session: Session
    selection: set[int]
    wants_analysis: bool = False
    analysis: Analysis | None = None
    shown: Analysis | None = None  # the same, unless a what-if is on
    inputs: object = None  # what `analysis` was made from
    shipped: tuple[Path, ShippedFile] | None = None  # the file that is judged, in place of a packing
    picked: Picked | None = None
    shot: Shot | None = None  # of the problem that was last shown
    fits: Mapping[str, FormatFigures] | None = None  # each format, fitted
    fitted_from: object = None
    earlier_fits: Mapping[str, FormatFigures] | None = None  # `fits`, once a change has put them out of date
    savings: Mapping[Saving, bool] = field(default_factory=dict)  # that the target can take, and whether each is on
    saved: Mapping[str, Saved] = field(default_factory=dict)  # by option, when the fit was made
    saved_for: str = ""  # the target then
    is_fit_current: bool = False
    simulation: Simulation | None = None
    scheduled_with: Settings | None = None
    timing: object = None  # the scene's, when it was sampled
    outdated: bool = False  # the animation has been edited since
    tuning: Tuning | None = None

    def forget_clips(self) -> None:
        """They have been edited, and so has all that was worked out from them."""
        self.session.forget_clips()
        self.inputs = self.fitted_from = None


@dataclass
class Live:
    by_scene: dict[int, Results] = field(default_factory=dict)  # by its session_uid
    revision: int = 0  # rises whenever the picture must be put together again
    progress: Progress | None = None
    message: str | None = None  # why the results could not be brought up to date, or drawn
    updating: Job[None] | None = None  # in the background
    shown_scenes: set[int] = field(default_factory=set)  # in the windows, when a view was last drawn
    _paused: list[None] = field(default_factory=list)

    @property
    def results(self) -> Results | None:
        return self.results_of(bpy.context.scene)

    def results_of(self, scene: Any) -> Results | None:
        return self.by_scene.get(scene.session_uid)

    def analysis_of(self, scene: Any) -> Analysis | None:
        results = self.results_of(scene)
        return results.analysis if results else None

    def simulation_of(self, scene: Any) -> Simulation | None:
        results = self.results_of(scene)
        return results.simulation if results else None

    def tuned(self, scene: Any) -> Mapping[str, Any]:
        """The best settings that Tune found."""
        results = self.results_of(scene)
        if not (results and results.tuning and results.tuning.best):
            raise InputError("There are no tuned settings: press Tune first")
        return results.tuning.best.values

    def begin(self, scene: Any) -> Results:
        from ..jobs.session import Session

        if not (results := self.results_of(scene)):
            self.by_scene[scene.session_uid] = results = Results(Session(), selected_uids(scene))
        return results

    def clear(self) -> None:
        self.interrupt()
        self.by_scene, self.message = {}, None
        self.changed()

    def changed(self) -> None:
        self.revision += 1
        redraw()

    def interrupt(self) -> None:
        if self.updating and not self.updating.gi_running:  # type: ignore[attr-defined]
            self.updating.close()
            self.updating = self.progress = None

    @property
    def is_paused(self) -> bool:
        return bool(self._paused)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """No background work while an operator's job runs."""
        self.interrupt()
        self._paused.append(None)
        try:
            with few_collections():
                yield
        finally:
            self._paused.pop()
            self.progress = None
            redraw()

    def analyze(self, scene: Any, shipped: Path | None = None) -> Job[None]:
        """From the start, with the objects that are selected now. A `shipped` file stays as long as the results."""
        from ..jobs.shipped import read_shipped

        results = self.results_of(scene)
        path = shipped or (results and results.shipped and results.shipped[0])
        file = (path, (yield from read_shipped(path))) if path else None
        results = self.begin(scene)
        before, results.shipped = results.shipped, file
        results.selection, results.inputs = selected_uids(scene), None
        results.session.forget()
        try:
            yield from self._reanalyze(scene, results, saved_settings(scene))
        except BaseException:  # stopped or refused, so what is on show is still of the earlier one
            results.shipped = before
            raise
        results.wants_analysis = True

    def fit(self, scene: Any, values: Mapping[str, Any] = {"fit": True}) -> Job[None]:
        """With these settings changed. In every format to choose from, for a renderer of the user's own."""
        from ..jobs import fitting

        results, settings = self.begin(scene), saved_settings(scene).updated(**values)
        session, names, target = results.session, names_in_scope(scene, results.selection), settings.pack.target
        meshes = yield from session.read_meshes(scene, settings, names)
        fits = results.earlier_fits = None
        if target.file != GLTF.file:
            fits = yield from fitting.in_every_format(session, scene, settings, names)
        saving = fitting.what_each_saves(session, scene, settings, names)
        results.saved = yield from as_step(saving, fitting.step("Measuring each saving", len(FORMATS)))
        results.fits, results.fitted_from, results.saved_for = fits, fitting.fitted_from(meshes, settings), target.name
        results.is_fit_current = True
        yield from as_step(
            self._reanalyze(scene, results, settings), fitting.step("Checking the fit", len(FORMATS) + 1)
        )
        results.wants_analysis = True

    def current(self, scene: Any) -> Analysis:
        """The analysis, brought up to date at once: for whatever acts on the user's vertices by their numbers."""
        results = self.begin(scene)
        with self.paused():
            run(self._reanalyze(scene, results, saved_settings(scene)))
        assert results.analysis
        return results.analysis

    def simulate(self, scene: Any) -> Job[None]:
        from ..jobs.simulation import simulate_job

        results, settings = self.begin(scene), saved_settings(scene)
        results.simulation = yield from simulate_job(scene, settings)
        results.scheduled_with, results.timing = settings, _timing(scene, settings)
        results.outdated, results.tuning = False, None
        self.changed()

    def update(self, scene: Any, results: Results) -> Job[None]:
        """Redo whatever the scene's changes have made wrong, and no more."""
        try:
            settings = saved_settings(scene)
            yield from self._reschedule(scene, results, settings)
            if results.wants_analysis:
                yield from self._reanalyze(scene, results, settings)
        except InputError as error:
            results.analysis = results.shown = results.inputs = None
            self.message = str(error)
            self.changed()

    def _reanalyze(self, scene: Any, results: Results, settings: Settings) -> Job[None]:
        from ..jobs.fitting import fitted_from
        from ..jobs.shipped import judge_read

        session, names, compare = results.session, names_in_scope(scene, results.selection), controls().compare
        bits = chosen(WhatIf) if controls().what_if else ALL_BITS
        if only_drawn := is_only_simulated(scene):  # these would take minutes. Ray LODs are made to suit the clips
            animations = settings.clips.animations and settings.refit.ray_lods
            settings = settings.updated(fit=False, smallest=False, keep_safe=False, animations=animations)
        asset = yield from session.read_edited(scene, settings, names)
        inputs = (_fingerprint(asset), _in_the_file(scene, asset, settings), settings, compare, bits, only_drawn)
        if inputs == results.inputs:
            return
        if results.shipped:
            analysis = yield from judge_read(session, scene, asset, results.shipped[1], settings, names)
            yield from self._show(results, analysis, ALL_BITS)
            results.inputs = inputs
            return
        results.savings = settings.savings
        if results.is_fit_current and results.fitted_from != fitted_from(asset, settings):
            results.fits, results.earlier_fits, results.is_fit_current = None, results.fits, False
        # Playing them can take seconds, so all else is shown meanwhile.
        if session.lacks_clips(asset) and settings.clips.animations:
            still = yield from session.read_rest(scene, asset, settings.updated(animations=False), names)
            waiting = Notice("clips-not-played", None, "the characters' clips are still being played")
            early = yield from verify(replace(still, notices=(*still.notices, waiting)), settings, session.packer)
            yield from self._show(results, early, bits)
        asset = yield from session.read_rest(scene, asset, settings, names, compare)
        if only_drawn:  # so it needs no advice
            analysis = yield from verify(asset, settings, session.packer)
        else:
            analysis = yield from session.analyze_read(scene, asset, settings, compare)
        yield from self._show(results, analysis, bits)
        session.sweep()
        results.inputs = inputs

    def _show(self, results: Results, analysis: Analysis, bits: WhatIf) -> Job[None]:
        shown = analysis
        if bits != ALL_BITS:
            shown = yield from verify(analysis.asset, analysis.settings, results.session.packer, bits)
        results.analysis, results.shown, self.message = analysis, shown, None
        if results.picked and all(part.packed.mesh is not results.picked.mesh for part in shown.parts):
            results.picked = None
        list_rows([figures.name for figures in analysis.report.objects])
        self.changed()

    def _reschedule(self, scene: Any, results: Results, settings: Settings) -> Job[None]:
        from ..jobs.ray_levels import lacks_levels
        from ..jobs.simulation import facts_job, reschedule_job

        if not results.simulation:
            return
        results.outdated |= _timing(scene, settings) != results.timing
        facts = results.simulation.facts
        if settings != results.scheduled_with and settings.refit.rate_hz == facts.motion.rate_hz:
            if lacks_levels(facts.motion, settings):
                facts = yield from facts_job(scene, facts.motion, settings)
            for exact in (False, True):  # bounds come at once; true errors take longer
                results.simulation = yield from reschedule_job(facts, settings, exact=exact)
                self.changed()
            results.scheduled_with = settings


def _fingerprint(asset: Asset) -> object:
    """All of an asset that a report depends on. Poses are not part of it: they are sampled on Analyze."""
    return [part.fingerprint for part in asset.parts], asset.notices, asset.camera and asset.camera.digest


def _in_the_file(scene: Any, asset: Asset, settings: Settings) -> object:
    """What else decides the size of the file: objects without meshes, and materials."""
    from ..scene.gltf.material_table import materials_state

    is_glb = settings.pack.target.file == GLTF.file
    return scene.objects.keys(), asset.materials, is_glb and materials_state(asset)


def _timing(scene: Any, settings: Settings) -> object:
    render = scene.render
    cuts = [(marker.frame, marker.camera.session_uid) for marker in scene.timeline_markers if marker.camera]
    output = (render.resolution_x, render.resolution_y, render.resolution_percentage, scene.unit_settings.scale_length)
    camera = cuts or (scene.camera and scene.camera.session_uid)
    return scene.frame_start, scene.frame_end, render.fps, render.fps_base, settings.refit.rate_hz, camera, output


def redraw(sidebars_only: bool = False) -> None:
    """Progress needs the sidebars only: drawing a heavy scene after each step can take longer than the work."""
    manager: Any = bpy.context.window_manager
    areas = (area for window in (manager.windows if manager else ()) for area in window.screen.areas)
    for region in (region for area in areas if area.type == "VIEW_3D" for region in area.regions):
        if region.type == "UI" or not sidebars_only:
            region.tag_redraw()


live = Live()
