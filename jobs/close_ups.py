"""A close-up of each problem that has a place."""

from collections.abc import Sequence
from itertools import zip_longest

from ..analysis.checks import CHECKS
from ..analysis.report import Report
from ..analysis.verdict import Problem
from ..analysis.verify import Analysis
from ..gpu_draw.pairs import PairOnGpu
from ..model.job import Job, Progress, as_step, run
from ..reports.html.pictures import CloseUp
from ..scene.gpu_context import has_gpu_context
from ..scene.images.gpu_textures import gpu_texture
from ..views.close_up.shots import Shot, shot_of

_MOST = 100  # on one page. A pair adds about 150 kB to it
_SIZE = (400, 360)


def choose_shot(analysis: Analysis, name: str | None, check: str) -> Job[Shot | None]:
    return shot_of(analysis, name, check, gpu_texture if has_gpu_context() else None)


def worst_shot(analysis: Analysis) -> Shot | None:
    """Of the worst problem that has a place."""
    shots = (run(choose_shot(analysis, problem.object, problem.check)) for problem in analysis.report.problems)
    return next(filter(None, shots), None)


def close_ups(analysis: Analysis) -> Job[list[CloseUp]]:
    problems, drawn = _pictured(analysis.report), []
    for done, problem in enumerate(problems):
        yield (progress := Progress("Drawing close-ups", done, len(problems)))
        if shot := (yield from as_step(choose_shot(analysis, problem.object, problem.check), progress)):
            pictures = PairOnGpu(shot.pair(analysis), gpu_texture).pictures(shot.aim, _SIZE, ticks=True)
            drawn.append(CloseUp(problem, shot.caption, pictures))
    return drawn


def _pictured(report: Report) -> Sequence[Problem]:
    """Worst first. Where there are too many the checks take turns, so that each kind of damage has its picture."""
    by_check = ([problem for problem in report.problems if problem.check == key] for key in CHECKS)
    chosen = [problem for turn in zip_longest(*by_check) for problem in turn if problem][:_MOST]
    return [problem for problem in report.problems if problem in chosen]
