"""What a check has found, and that beside its limit at each vertex."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...model.arrays import Bools, Floats, Ints
from ...model.messages import Notice


class Counted(NamedTuple):
    """Some source triangles, worst first."""

    triangles: Ints
    instances: Ints  # of each, or ALL
    spots: Floats  # (N, 3) the worst point of each, in the mesh's own space
    differs: Bools  # whether it looks different there from what takes its place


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
    counted: Counted | None = None  # those triangles
    slits: Floats | None = None  # (V,) for cracks: how much of each is an opening through the surface
    at_junction: Bools | None = None  # (V,) for cracks: those that have opened at a T-junction
    partly: Notice | None = None  # why the check stopped early
    partners: Mapping[Hashable, float] = field(default_factory=dict)  # by a part's key: the figure where they meet
    misses: Floats | None = None  # (V, 3) in the mesh's space: where a played file had each vertex then, from Blender's

    @cached_property
    def figure(self) -> float:
        """What is held against the limit."""
        return float(self.values.max()) if self.count is None else self.count


@dataclass(frozen=True, eq=False)
class Judged:
    """A vertex is over its limit where its error is above both `fixed` and `fading`. Each is one number, or (V,)."""

    errors: Errors  # those that count: under a budget all, and otherwise those that can be in sight
    fixed: Floats | float = 0.0  # from any distance
    fading: Floats | float = 0.0  # from the closest view. It grows in step with the distance
    budget: str | None = None  # the option that set it, if the user did

    @cached_property
    def limits(self) -> Floats | float:
        return np.maximum(self.fixed, self.fading)

    @property
    def is_even(self) -> bool:
        """Whether it has one limit for all vertices."""
        return not np.ndim(self.limits)

    @property
    def ratios(self) -> Floats:
        """(V,) each error in multiples of its limit, which must not be 0."""
        return self.errors.values / self.limits

    @cached_property
    def vertex(self) -> int:
        """The decoded vertex that is furthest over its limit, or nearest to it, in the instance of `errors`."""
        if self.errors.vertex is not None:
            return self.errors.vertex
        return int((self.errors.values if self.is_even else self.ratios).argmax())

    @cached_property
    def value(self) -> float:
        """The error at that vertex, or the count."""
        return self.errors.figure if self.is_even else float(self.errors.values[self.vertex])

    @cached_property
    def limit(self) -> float:
        """At that vertex."""
        return float(self.limits if self.is_even else np.take(self.limits, self.vertex))

    @property
    def is_over(self) -> bool:
        return self.value > self.limit

    @property
    def severity(self) -> tuple[float, float]:
        """For finding the worst: how many times its limit the value is, and the value."""
        if self.limit:
            return self.value / self.limit, self.value
        return math.inf if self.value else 0, self.value

    @property
    def over(self) -> Bools:
        """(V,) the vertices that are over their limits. Of a count that is over, the corners of all its triangles."""
        if self.errors.count is None:
            return self.errors.values > self.limits
        return (self.errors.values > 0) & self.is_over

    @cached_property
    def safe_from(self) -> float:
        """In closest views: the distance from which nothing is over its limit. Infinite if distance does not help."""
        if self.is_even:
            if self.value <= float(self.fixed):
                return 0.0
            return self.value / float(self.fading) if self.fading else math.inf
        showing = self.errors.values > self.fixed
        fading = np.broadcast_to(self.fading, showing.shape)[showing]
        return float((self.errors.values[showing] / fading).max(initial=0)) if fading.all() else math.inf

    def seen_from(self, closest_views: float) -> "Judged":
        """By somebody who comes no nearer than so many times the closest view."""
        return replace(self, fixed=np.maximum(self.fixed, closest_views * self.fading)) if closest_views > 1 else self

    def allowing(self, error: float) -> "Judged":
        """With no limit under this."""
        return replace(self, fixed=np.maximum(self.fixed, error)) if error else self


def common_limit(judged: Iterable[Judged]) -> float | None:
    """The limit, if it is the same at every vertex of all these."""
    ends = {float(end) for own in judged for end in (np.min(own.limits), np.max(own.limits))}
    return ends.pop() if len(ends) == 1 else None
