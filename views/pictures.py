"""From results to a picture, for the viewport and for `render` alike."""

from dataclasses import replace

from ..analysis.report import Analysis
from ..analysis.settings import Settings
from ..encoding.options import Budgets
from ..gpu_draw.picture import Legend, Picture
from ..model.lights import Lights
from ..model.options.view import LIGHTING_MODES, REFIT_MODES, ViewOptions
from ..refit.statistics import Simulation
from .lighting import lighting_picture
from .packing import Placements, packing_picture
from .refits import refit_picture


def picture_of(
    analysis: Analysis,
    placements: Placements,
    options: ViewOptions,
    budgets: Budgets,
    simulation: Simulation | None,
    scene_frame: float,
    lighting: tuple[Lights, Settings] | None = None,
) -> Picture:
    """The lighting modes also need `lighting`."""
    if options.mode in LIGHTING_MODES:
        assert lighting
        return lighting_picture(analysis, placements, options, *lighting, simulation, scene_frame)
    if options.mode not in REFIT_MODES:
        return packing_picture(analysis, placements, options, budgets)
    if simulation and simulation.groups:
        return refit_picture(analysis, placements, options, simulation, scene_frame)
    advice = "The scene has no skinned mesh" if simulation else "Press Simulate to see this mode"
    return replace(packing_picture(analysis, placements, ViewOptions(), budgets), legend=Legend(advice))
