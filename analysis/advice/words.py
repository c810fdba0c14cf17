"""A piece of advice, and the phrases that it is made of."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...encoding.parts import PackedPart
from ...model.arrays import bounds
from ...model.units import BYTES, LENGTH, Unit, figure
from ..checks import CHECKS
from ..checks.cracks import CRACK
from ..checks.position import POSITION
from ..checks.uv import UV
from ..verdict import LEFT_OUT, SIZE, Problem

_CODES = {POSITION.key: "too-large", UV.key: "wide-uvs", CRACK.key: "crack"}


@dataclass(frozen=True)
class Advice:
    code: str
    objects: tuple[str, ...]
    message: str
    measure: str  # the `check` of the problem, which gives the unit of `before` and `after`
    before: float
    after: float
    fix: Mapping[str, Any] | None = None  # option values to give `objects`; None where no setting helps


def code_of(check: str) -> str:
    return _CODES.get(check) or (check.rpartition("_")[0] if check in CHECKS else check).replace("_", "-")


def cause(problem: Problem, packed: PackedPart) -> str:
    """What follows the object's name."""
    mesh = packed.part.mesh
    if problem.check == POSITION.key:
        low, high = mesh.box
        return (
            f"spans {LENGTH.show((high - low).max() * packed.part.most_stretch)}, and its grid is too coarse for that"
        )
    if problem.check == UV.key and (ends := bounds(mesh.uv))[1].max() - ends[0].min() > 1:
        return f"UVs run from {figure(ends[0].min())} to {figure(ends[1].max())}"
    if problem.check == SIZE:
        return "is over its size budget" if problem.object else "all objects together are over their size budget"
    return symptom(problem)


def symptom(problem: Problem) -> str:
    """Its message, without the object's name."""
    return problem.message.removeprefix(problem.object or "").lstrip(",: ")


def effect(check: str, before: float, after: float) -> str:
    """What follows the remedy."""
    if check == LEFT_OUT:
        return "holds more of that" if after else "holds that"
    if check == SIZE:
        return f"takes the size {gain(BYTES, before, after)}"
    return f"takes {noun_of(check)} {gain(CHECKS[check].unit, before, after)}"


def noun_of(check: str) -> str:
    if check in CHECKS:
        return check.rpartition("_")[0].replace("_", " ").replace("uv", "UV")
    return "size" if check == SIZE else "missing data"


def gain(unit: Unit, before: float, after: float) -> str:
    return f"from {unit.show(before)} to {unit.show(after)}"
