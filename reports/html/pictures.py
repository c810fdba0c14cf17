"""The pictures on a page: close-ups of the problems, and heat maps of the worst objects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...analysis.checks import CHECKS
from ...analysis.checks.check import Check
from ...analysis.report import Report
from ...analysis.secondlife.weight import DownloadLevel
from ...analysis.verdict import Problem
from ...model.arrays import Ints
from ...model.messages import counted
from . import page
from .page import Html, tag

_NO_GPU = "There are no pictures: the machine that wrote this report has no GPU or software driver."


@dataclass(frozen=True, eq=False)
class HeatMap:
    name: str
    check: Check
    value: float
    limit: float | None
    pixels: Ints  # (height, width, 3) uint8


@dataclass(frozen=True, eq=False)
class CloseUp:
    problem: Problem
    caption: str
    pictures: tuple[Ints, Ints]  # of the source and of the packed mesh


@dataclass(frozen=True, eq=False)
class Pictures:
    close_ups: Sequence[CloseUp]
    heat_maps: Sequence[HeatMap]
    levels: Mapping[DownloadLevel, Ints] = field(default_factory=dict)  # Second Life's, each beside its source


def heat_maps_section(pictures: Pictures | None) -> Html:
    return page.section(
        "Worst objects",
        page.grid([_figure(heat_map) for heat_map in pictures.heat_maps], "small") if pictures else page.aside(_NO_GPU),
        note="The largest error of each has a white dot. In a heat map, dark purple "
        "is no error, yellow is nearly at the limit, and orange is over it."
        if pictures
        else "",
    )


def _figure(heat_map: HeatMap) -> Html:
    what = f"{heat_map.check.label}: {heat_map.check.unit.show(heat_map.value)}"
    over = heat_map.limit is not None and heat_map.value > heat_map.limit
    if heat_map.limit is not None:
        what += f", {'over' if over else 'within'} its limit of {heat_map.check.unit.show(heat_map.limit)}"
    caption = tag(
        "figcaption", tag("b", page.breakable(heat_map.name)), tag("small", what, class_="over" if over else None)
    )
    return tag("figure", page.image(heat_map.pixels, f"Heat map of {heat_map.name}"), caption)


def close_ups_section(close_ups: Sequence[CloseUp], report: Report) -> Html:
    note = "The worst place of each problem, in a light that shows it. The ticks mark the same point in both pictures."
    if more := sum(problem.check in CHECKS for problem in report.problems) - len(close_ups):
        note += f" For {counted(more, 'more problem')}, use the sidebar in Blender."
    after = "Shipped" if report.shipped else "Packed"
    return page.section("Close-ups", page.grid([_pair(own, after) for own in close_ups], "pairs"), note=note)


def _pair(close_up: CloseUp, after: str) -> Html:
    sides = (
        tag("div", page.image(pixels, f"{side}: {close_up.problem.object}"), tag("span", side))
        for side, pixels in zip(("Source", after), close_up.pictures, strict=True)
    )
    caption = tag("figcaption", tag("b", close_up.problem.message), tag("small", f"{close_up.caption}."))
    return tag("figure", tag("div", *sides, class_="pair"), caption)
