"""What a page says about refits."""

from collections.abc import Iterator

import numpy as np

from ...model.arrays import Ints
from ...model.messages import counted
from ...model.options.refit import RefitBudgets
from ...model.units import HERTZ, LENGTH, MILLISECONDS, NUMBER, PIXELS
from ...refit.outcome import Outcome
from ...refit.statistics import GroupStatistics, Simulation
from ..simulation import times_source
from . import page
from .charts import peaks, time_chart
from .page import Cell, Html, tag

_FRESH, _STALEST, _HIDDEN = np.array([(222, 236, 247), (8, 58, 120), (160, 160, 160)])


def simulation_tiles(simulation: Simulation) -> Html:
    totals, options = simulation.totals, simulation.options
    if not totals.groups:
        return tag("p", "Nothing to refit: no visible mesh is deformed by an armature.", class_="card")
    played = f"in {counted(totals.frames, 'frame')} at {HERTZ.show(options.rate_hz)}"
    baseline = f"a frame; {MILLISECONDS.show(totals.estimated_every_frame_ms)} to refit all; for {times_source(totals)}"
    again = f"{NUMBER.show(totals.extra_skinned_vertices_per_frame)} vertices"
    return page.tiles(
        (
            f"Cost ratio, {options.policy}",
            NUMBER.show(totals.cost_ratio),
            f"peak {NUMBER.show(totals.peak_cost_ratio)}",
        ),
        ("Avatars", f"{totals.avatars:,}", f"with {counted(totals.groups, 'skinned mesh', 'skinned meshes')}"),
        ("Estimated time", MILLISECONDS.show(totals.estimated_ms), baseline),
        *([("Extra skinning", again, "a frame, for the lead")] if totals.extra_skinning_ratio else []),
        ("Worst stale error", PIXELS.show(totals.max_error_px), totals.worst_group or ""),
        ("Most behind", counted(totals.max_staleness_frames, "frame"), played),
    )


def simulation_sections(simulation: Simulation, budgets: RefitBudgets) -> Iterator[Html]:
    if not simulation.groups:
        return
    yield page.section("Refits over time", page.grid(list(_charts(simulation, budgets)), "wide"))
    yield page.section(
        "Staleness",
        _strips(simulation),
        note="How many frames each avatar's shadows and reflections lag behind it, from the first frame to the last, "
        "and its worst error on screen. Where frames or groups share a column, the stalest shows.",
    )
    yield page.section("Groups", _groups(simulation), note="A group is one skinned mesh. Click a heading to sort.")


def _charts(simulation: Simulation, budgets: RefitBudgets) -> Iterator[Html]:
    frames = simulation.frames
    assert frames.max_error_px is not None
    shown = slice(min(1, simulation.totals.frames - 1), None)  # the first frame builds everything, as in the totals
    times, errors = frames.scene_frame[shown], frames.max_error_px[shown]
    load = time_chart(times, frames.cost_ratio[shown], NUMBER, 1, budgets.max_peak_cost_ratio, "load")
    error = time_chart(times, errors, PIXELS, float(errors.max()) or 1, budgets.max_stale_error_px, "error")
    yield tag("div", tag("h3", "Load"), tag("small", "Share of the triangles refitted; 1 is everything"), load)
    yield tag("div", tag("h3", "Error"), tag("small", "The worst stale error on screen"), error)


def _strips(simulation: Simulation) -> Html:
    def color(ages: Ints) -> Ints:
        return (_FRESH + (_STALEST - _FRESH) * ages[..., None] / oldest).round()

    schedule, oldest = simulation.schedule, max(simulation.totals.max_staleness_frames, 1)
    columns = peaks(np.where(schedule.outcomes == Outcome.HIDDEN, -1, schedule.staleness))
    members: dict[str, list[int]] = {}
    for index, group in enumerate(simulation.groups):
        members.setdefault(group.avatar, []).append(index)
    cells = []
    for name, groups in members.items():
        ages = columns[:, groups].max(axis=1)
        pixels = np.where(ages[:, None] < 0, _HIDDEN, color(ages)).astype(np.uint8)
        worst = max(simulation.groups[index].max_error_px or 0 for index in groups)
        cells += [tag("span", name), page.image(pixels[None], f"Staleness of {name}"), tag("small", PIXELS.show(worst))]

    steps = np.unique(np.linspace(0, oldest, 6).round()).astype(int)
    colors = {f"{age} behind" if age else "Refitted": rgb for age, rgb in zip(steps, color(steps), strict=True)}
    colors |= {"Hidden": _HIDDEN} if (columns < 0).any() else {}
    key = page.key({label: "rgb({:.0f} {:.0f} {:.0f})".format(*rgb) for label, rgb in colors.items()})
    return page.card(key, tag("div", *cells, class_="strips"))


def _groups(simulation: Simulation) -> Html:
    over = {(excess.object, excess.budget) for excess in simulation.over_budget}

    def row(of: GroupStatistics) -> list[Cell]:
        return [
            Cell(of.name),
            Cell(of.avatar),
            *(page.number(value, NUMBER) for value in (of.triangles, of.cost_ratio, of.max_staleness_frames)),
            page.number(of.max_error_m, LENGTH, (of.name, "max_stale_error_m") in over),
            page.number(of.max_error_px, PIXELS, (of.name, "max_stale_error_px") in over),
        ]

    worst_first = sorted(simulation.groups, key=lambda group: -(group.max_error_px or 0))
    headers = ["Group", "Avatar", "Triangles", "Cost ratio", "Most frames behind", "Stale error", "On screen"]
    return page.sortable(headers, map(row, worst_first))
