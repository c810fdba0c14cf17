"""Putting results on a page."""

from pathlib import Path

import bpy

from ..analysis.report import Report
from ..analysis.settings import Settings
from ..analysis.verify import Analysis
from ..files import output
from ..model.job import Job
from ..refit.statistics import Simulation
from ..refit.tuning import Tuning
from ..reports.baseline import Changes
from ..reports.html import page
from ..reports.html.batch import way_back
from ..reports.html.pictures import Pictures
from ..reports.html.report import notes_section, report_sections, report_top
from ..reports.html.simulation import simulation_sections, simulation_top
from ..scene.gpu_context import has_gpu_context
from .close_ups import close_ups
from .page_pictures import heat_maps, viewer_levels


def page_job(
    path: Path,
    title: str | None,
    settings: Settings,
    *,
    analysis: Analysis | None = None,
    simulation: Simulation | None = None,
    tuning: Tuning | None = None,
    changes: Changes | None = None,
    name_in_library: str | None = None,
) -> Job[None]:
    tiles: list[str] = []
    sections: list[str] = []
    if analysis:
        pictures = None
        if has_gpu_context():
            pictures = Pictures(
                (yield from close_ups(analysis)), (yield from heat_maps(analysis)), (yield from viewer_levels(analysis))
            )
        tiles.append(report_top(analysis.report))
        sections += report_sections(analysis, pictures)
    if simulation:
        tiles.append(simulation_top(simulation, tuning, settings.refit_budgets))
        sections += simulation_sections(simulation, settings.refit_budgets)
    results: list[Report | Simulation] = [result for result in (analysis and analysis.report, simulation) if result]
    body = [
        way_back(name_in_library) if name_in_library else "",
        *tiles,
        page.since_baseline(changes),
        *sections,
        page.warnings(notice for result in results for notice in result.warnings),
        notes_section(note for result in results for note in result.notes),
    ]
    output.write(path, page.document(title or Path(bpy.data.filepath).name or "Untitled", body))
