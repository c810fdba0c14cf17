"""Putting the advice for a report together."""

from collections.abc import Sequence

from ...model.asset import Asset
from ...model.job import Job
from ..measuring import MeasuredPart
from ..plan import Packer
from ..settings import Settings
from ..verdict import NOT_HELD, Problem
from .edits import advise_edits
from .fixes import advise_fixes
from .words import Advice


def advise(
    parts: Sequence[MeasuredPart], problems: Sequence[Problem], asset: Asset, settings: Settings, packer: Packer
) -> Job[list[Advice]]:
    """Worst first. A problem that editing the mesh would cure gets that advice alone."""
    problems = [problem for problem in problems if problem.check != NOT_HELD]  # its own message says what to do
    edits, left = yield from advise_edits(parts, problems, asset, settings, packer)
    fixes = yield from advise_fixes(parts, problems, left, asset, settings, packer)
    ranks = {(problem.object, problem.check): rank for rank, problem in enumerate(problems)}
    return sorted(
        sorted([*edits, *fixes], key=lambda advice: advice.after),  # of two for one problem, the better
        key=lambda advice: min(ranks.get((name, advice.measure), len(ranks)) for name in advice.objects),
    )
