"""Saying which meshes differ from the usual encoding so as to be safe, and why."""

from collections.abc import Iterator, Mapping, Sequence

from ...encoding.format import Request
from ...encoding.parts import Fitted
from ...model.asset import Asset
from ...targets.formats import FORMATS
from ..checks.check import Check
from ..plan import Cure
from ..settings import Settings
from ..verdict import LEFT_OUT
from .limits import Place


def cures_of(
    asked: Sequence[Sequence[Request]],
    asset: Asset,
    settings: Settings,
    chosen: Mapping[Place, Sequence[Fitted]],
    faults: Mapping[Place, Mapping[Check, float]],
) -> Iterator[Cure]:
    """`chosen` is what each has been given to keep it safe, and `faults` the figures that it would have had."""
    for index, levels in enumerate(asked):
        for level, (part, options, _) in enumerate(levels):
            usual, own = settings.for_object(*part.names).pack.target.formats[0], FORMATS[options.format]
            encodings = tuple(each.encoding for each in chosen.get((index, level), ()))
            if own is usual and not encodings:
                continue
            figures = faults.get((index, level), {})
            checks, reasons = [], []
            if own is not usual and (lacks := usual.lacks(asset.parts[index].levels[level])):
                checks.append(LEFT_OUT)
                reasons.append(f"{usual.label} has no room for its {_joined(lacks)}")
            if figures and (encodings or not reasons):
                checks += [check.key for check in figures]
                reasons.append(f"otherwise {_joined([check.said(figure) for check, figure in figures.items()])}")
            if reasons:
                changes = encodings if own is usual else (f"the {own.label} format", *encodings)
                message = f"{part.label} has {_joined(changes)}: {'; '.join(reasons)}"
                yield Cure(part.object, part.mesh.name, level, own.name, encodings, tuple(checks), message)


def _joined(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if words[1:] else words[0]
