"""What a check is, and what it finds."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from ...encoding.format import Attribute
from ...encoding.parts import PackedPart
from ...model.animation.clips import Moment
from ...model.arrays import Bools, Floats, length
from ...model.asset import Asset, Part
from ...model.messages import Notice
from ...model.units import TRIANGLES, Unit

_BATCH = 1 << 18  # vertices, of all the instances that are measured together


@dataclass(frozen=True, eq=False)
class Errors:
    """What one check found on one part."""

    values: Floats  # (V,) by decoded vertex. A check that counts triangles gives 1 at their corners
    instance: int = 0  # where the worst of them is
    frame: float | None = None  # when it is
    clip: str | None = None  # the clip that has that frame, if it is not the scene's
    among: Bools | None = None  # (V,) the vertices that the check applies to, if not all
    count: int | None = None  # of triangles, in all instances
    vertex: int | None = None  # the worst, where the values cannot tell
    marks_m: Floats | None = None  # (N, 3) places in the world to mark, worst first
    partly: Notice | None = None  # why the check stopped early
    partners: Mapping[Hashable, float] = field(default_factory=dict)  # by a part's key: the figure where they meet

    @cached_property
    def figure(self) -> float:
        """What is held against the limit."""
        return float(self.values.max()) if self.count is None else self.count


@dataclass(frozen=True)
class Skipped:
    """The check applies to this part, but could not be made."""

    reason: str


Finding = Errors | Skipped | None  # None where the check does not apply


@dataclass(frozen=True, eq=False, kw_only=True)
class Check:
    key: str  # in the JSON, ending in its unit
    label: str
    unit: Unit  # with TRIANGLES it counts, and figures are summed. Otherwise the largest is the figure
    mode: str  # the view mode that shows it
    help: str  # of that mode
    symptom: str  # a problem in a sentence, with {} for the figure
    budget_help: str
    suggested: float  # a typical budget
    # What an eye could notice, from the length that can just be seen from the closest view. None for no such limit.
    noticeable: Callable[[float], float | None]
    # A finding for each of the parts, which are those of one level of detail.
    measure: Callable[[Sequence[PackedPart], Asset], Iterable[Finding]]
    reads: tuple[Attribute, ...] = get_args(Attribute)  # a fit runs it only when one of these changes
    domain: Literal["vertex", "triangle", "pair"] = "vertex"  # "pair": a part's finding depends on the other parts

    def run(self, parts: Sequence[PackedPart], asset: Asset) -> Iterator[Finding]:
        """`measure`, with each part at its present size and at the largest that a clip gives it."""
        if self.domain == "pair" and any(packed.part.growths for packed in parts):
            largest = [next(iter(_grown(packed).items()), (None, packed)) for packed in parts]
            grown = self.measure([packed for _, packed in largest], asset)
            for now, (moment, _), then in zip(self.measure(parts, asset), largest, grown, strict=True):
                yield worse(now, _at(moment, then))
            return
        for packed, found in zip(parts, self.measure(parts, asset), strict=True):
            for moment, placed in _grown(packed).items():
                [then] = self.measure([placed], asset)
                found = worse(found, _at(moment, then))
            yield found

    def said(self, figure: float) -> str:
        """Its symptom, with this figure."""
        return self.symptom.format(self.unit.show(figure))

    @property
    def budget(self) -> str:
        """The option that limits it."""
        return f"max_{self.key}"

    @property
    def figure(self) -> str:
        """Its key among a report's figures."""
        return self.key if self.unit is TRIANGLES else self.budget


def worse(first: Finding, later: Finding) -> Finding:
    if isinstance(first, Errors) and not (isinstance(later, Errors) and later.figure > first.figure):
        return first
    return later


def worst_of(found: Sequence[Errors]) -> Errors:
    """The one with the largest figure, with each vertex at the worst that any has for it."""
    return replace(max(found, key=lambda errors: errors.figure), values=np.max([own.values for own in found], axis=0))


def _grown(packed: PackedPart) -> dict[Moment, PackedPart]:
    return (
        {moment: replace(packed, part=part) for moment, part in packed.part.grown.items()}
        if packed.part.growths
        else {}
    )


def _at(moment: Moment | None, found: Finding) -> Finding:
    """Unless it has a moment of its own."""
    if moment and isinstance(found, Errors) and found.figure and not found.clip:
        return replace(found, clip=moment.clip, frame=moment.frame)
    return found


def each(
    measure: Callable[[PackedPart, Asset], Finding],
) -> Callable[[Sequence[PackedPart], Asset], Iterable[Finding]]:
    """For a check that looks at one part at a time."""
    return lambda parts, asset: (measure(packed, asset) for packed in parts)


def lengths_in_world(part: Part, vectors: Floats) -> Errors:
    """Of (V, 3) vectors in the mesh's own space, in the instance that makes one of them longest."""
    linear = part.matrices[:, :3, :3].swapaxes(1, 2)
    ceilings = part.stretch * (length(vectors).max() if len(linear) > 1 else 1)
    return worst_instance(ceilings, lambda some: length(vectors @ linear[some]))


def worst_instance(ceilings: Floats, values_of: Callable[[list[int]], Floats]) -> Errors:
    """Measure the instances whose `ceilings` could still beat the worst found so far: in a scatter, a handful.

    `values_of` gives the (N, V) values of N instances.
    """
    order = np.argsort(-ceilings, kind="stable").tolist()
    worst, done = Errors(values_of(order[:1])[0], order[0]), 1
    while done < len(order) and ceilings[order[done]] > worst.figure * (1 + 1e-6):
        some = order[done : done + max(min(done, _BATCH // len(worst.values)), 1)]
        values = values_of(some)
        if values[best := int(values.max(axis=1).argmax())].max() > worst.figure:
            worst = Errors(values[best].copy(), some[best])
        done += len(some)
    return worst
