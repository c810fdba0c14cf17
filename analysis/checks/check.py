"""What a check is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from ...encoding.format import Attribute
from ...encoding.parts import PackedPart
from ...model.animation.clips import Moment
from ...model.arrays import Floats, length, product
from ...model.asset import Asset, Part
from ...model.units import LENGTH, TRIANGLES, Unit
from .findings import Errors, Judged

PIXEL_M = 2 / 3**0.5 / 1080  # at a distance of one metre, on a screen of 1080 lines that spans 60 degrees
FIT_SHARE = 0.5  # of a default limit, which is what a fit spends: an asset has many errors, and they add up
_BATCH = 1 << 18  # vertices, of all the instances that are measured together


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
    # What an eye could notice on a bare, glossy or textured surface, from a pixel's size at the closest view, or None.
    noticeable: Callable[[float], float | None]
    # Where that depends on the material or on what is in sight: the limit at each vertex, from that size too.
    on_surface: Callable[[PackedPart, Errors, Asset, float], Judged] | None = None
    note: Callable[[PackedPart, Errors], str] | None = None  # of what is `noticeable`, but not on this surface
    may_be_data: bool = False  # for a shader in the engine. A fit then keeps to `noticeable` on every surface
    # A finding for each of the parts, which are those of one level of detail.
    measure: Callable[[Sequence[PackedPart], Asset], Iterable[Finding]]
    reads: tuple[Attribute, ...] = get_args(Attribute)  # a fit runs it only when one of these changes
    fit_share: float = FIT_SHARE  # of its default limit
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

    def seen(self, packed: PackedPart, errors: Errors, asset: Asset, pixel_m: float) -> Judged | None:
        """Beside what an eye could notice on this part."""
        return self.on_surface(packed, errors, asset, pixel_m) if self.on_surface else self.evenly(errors, pixel_m)

    def evenly(self, errors: Errors, pixel_m: float) -> Judged | None:
        """Beside what is `noticeable`, whatever the surface."""
        if (limit := self.noticeable(pixel_m)) is None:
            return None
        return Judged(errors, fading=limit) if self.unit is LENGTH else Judged(errors, fixed=limit)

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
    return worst_instance(ceilings, lambda some: length(product(vectors, linear[some])))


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
