"""One self-contained page, to send to someone who has no Blender."""

import os
from collections.abc import Collection
from dataclasses import replace

import bpy
from bpy.types import Scene

from ..analysis.report import Report
from ..analysis.settings import Settings
from ..jobs.pages import page_job
from ..jobs.session import Session
from ..model.job import OnProgress, run
from ..refit.budgets import over_refit_budgets
from ..refit.statistics import Simulation
from ..scene.files import user_path
from ..scene.settings.saved import saved_settings

_Path = str | os.PathLike[str]


def write_report_html(
    path: _Path,
    scene: Scene | None = None,
    settings: Settings | None = None,
    *,
    objects: Collection[str] | None = None,
    compare: bool = False,
    memory: bool = False,
    title: str | None = None,
    on_progress: OnProgress | None = None,
) -> Report:
    """Do what `analyze` does, and write the result as a page too. Without a GPU that has no pictures."""
    scene = scene or bpy.context.scene
    settings = settings or saved_settings(scene)
    analysis = run(Session().analyze(scene, settings, objects, compare, memory), on_progress)
    run(page_job(user_path(path), title, settings, analysis=analysis), on_progress)
    return analysis.report


def write_simulation_html(
    path: _Path, simulation: Simulation, settings: Settings | None = None, *, title: str | None = None
) -> None:
    """Write a simulation as a page. It is held against the budgets of `settings`, which its charts show."""
    settings = settings or Settings()
    excesses = dict.fromkeys((*simulation.over_budget, *over_refit_budgets(simulation, settings)))
    run(page_job(user_path(path), title, settings, simulation=replace(simulation, over_budget=tuple(excesses))))
