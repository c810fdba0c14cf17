"""Putting the advice for a report together."""

from collections.abc import Sequence

from ...model.asset import Asset
from ...model.job import Job
from ..measuring import MeasuredPart
from ..plan import Packer
from ..settings import Settings
from ..totals import TOTALS
from ..verdict import NOT_HELD, SIZE, Problem
from .edits import advise_edits
from .fixes import advise_fixes
from .reasons import advise_reasons
from .words import Advice


def advise(
    parts: Sequence[MeasuredPart], problems: Sequence[Problem], asset: Asset, settings: Settings, packer: Packer
) -> Job[list[Advice]]:
    """Worst first. Every problem gets a fix, an edit of the mesh, or the reason why it has neither."""
    # What is not held says in its own message what to do, and the totals have advice of their own.
    problems = [problem for problem in problems if problem.check not in (NOT_HELD, *TOTALS)]
    if not problems:
        return []
    edits, left = yield from advise_edits(parts, problems, asset, settings, packer)
    fixes, lasting = yield from advise_fixes(parts, problems, left, asset, settings, packer)
    reasons = advise_reasons(parts, _unanswered(left, edits, fixes), lasting, asset)
    ranks = {(problem.object, problem.check): rank for rank, problem in enumerate(problems)}
    return sorted(
        sorted([*edits, *fixes, *reasons], key=lambda advice: advice.after),  # of two for one problem, the better
        key=lambda advice: min(ranks.get((name, advice.measure), len(ranks)) for name in advice.objects),
    )


def _unanswered(problems: Sequence[Problem], edits: Sequence[Advice], fixes: Sequence[Advice]) -> list[Problem]:
    """An object gets one fix at a time, which says what it leaves. The next analysis then advises on that."""
    edited = {(name, advice.measure) for advice in edits for name in advice.objects}
    fixed: set[str | None] = {name for advice in fixes for name in advice.objects}
    if any(advice.measure == SIZE for advice in fixes):
        fixed.add(None)
    return [own for own in problems if own.object not in fixed and (own.object, own.check) not in edited]
