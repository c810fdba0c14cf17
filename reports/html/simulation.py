"""What a page says about refits."""

import math
from collections.abc import Iterator

import numpy as np

from ...model.arrays import Ints
from ...model.messages import counted
from ...model.options.refit import RefitBudgets
from ...model.units import HERTZ, LENGTH, MILLISECONDS, NUMBER, PIXELS
from ...refit.outcome import Outcome
from ...refit.statistics import GroupStatistics, Simulation
from ...refit.tuning import Tuning
from ..simulation import times_source
from . import page
from .charts import peaks, time_chart
from .page import Cell, Html, tag

_FRESH, _STALEST, _HIDDEN = np.array([(222, 236, 247), (8, 58, 120), (160, 160, 160)])


def simulation_top(simulation: Simulation, tuning: Tuning | None) -> Html:
    """Whether it passes, and the main figures."""
    totals = simulation.totals
    if not totals.groups:
        return tag("p", "Nothing to refit: no visible mesh is deformed by an armature.", class_="card")
    excesses = sorted(simulation.over_budget, key=lambda over: -over.value / over.limit if over.limit else -math.inf)
    lag = f"rays see a character up to {PIXELS.show(totals.max_error_px)} behind"
    sentence = f"The {simulation.options.policy} policy skips {1 - (totals.cost_ratio or 0):.0%} of the work, and {lag}"
    if failed := tuning is not None and tuning.best is None:
        sentence = f"Tuning failed: no setting keeps to the limit. {sentence}"
    elif excesses:
        sentence = f"Over budget. {sentence}"
    details = page.bullets([over.message for over in excesses]) or page.aside(
        "" if failed else "No budget is exceeded."
    )
    return page.joined([page.verdict(sentence, not (failed or excesses), details), _tiles(simulation)])


def _tiles(simulation: Simulation) -> Html:
    totals, options = simulation.totals, simulation.options
    played = f"in {counted(totals.frames, 'frame')} at {HERTZ.show(options.rate_hz)}"
    every_ms, own_ms = totals.estimated_every_frame_ms or 0, totals.estimated_ms or 0
    times = (
        f"a frame: {MILLISECONDS.show(own_ms)} in place of {MILLISECONDS.show(every_ms)}, for {times_source(totals)}"
    )
    again = f"{NUMBER.show(totals.extra_skinned_vertices_per_frame)} vertices"
    worst = ""
    if totals.worst_frame is not None:
        frame = simulation.motion.scene_frames[totals.worst_frame]
        worst = f"{simulation.worst_avatar}, in frame {frame:.6g} of the scene"
    return page.tiles(
        (
            "Work",
            f"{totals.cost_ratio or 0:.0%}",
            f"of refitting everything; {totals.peak_cost_ratio or 0:.0%} at most",
        ),
        ("Time saved, estimated", MILLISECONDS.show(every_ms - own_ms), times),
        ("Worst lag", PIXELS.show(totals.max_error_px), worst),
        ("Characters", f"{totals.avatars:,}", f"with {counted(totals.groups, 'skinned mesh', 'skinned meshes')}"),
        *([("Extra skinning", again, "a frame, for the lead")] if totals.extra_skinning_ratio else []),
        ("Longest wait", counted(totals.max_staleness_frames, "frame"), played),
    )


def simulation_sections(simulation: Simulation, budgets: RefitBudgets) -> Iterator[Html]:
    if not simulation.groups:
        return
    yield page.section("Refits over time", page.grid(list(_charts(simulation, budgets)), "wide"))
    yield page.section(
        "Staleness",
        _strips(simulation),
        note="How many frames each character's shadows and reflections lag behind it, from first frame to last, "
        "and its worst error on screen. Where frames or meshes share a column, the stalest shows.",
    )
    yield page.section("Meshes", _groups(simulation), note="Click a heading to sort.")


def _charts(simulation: Simulation, budgets: RefitBudgets) -> Iterator[Html]:
    frames = simulation.frames
    assert frames.max_error_px is not None
    shown = slice(min(1, simulation.totals.frames - 1), None)  # the first frame builds everything, as in the totals
    times, errors = frames.scene_frame[shown], frames.max_error_px[shown]
    load = time_chart(times, frames.cost_ratio[shown], NUMBER, 1, budgets.max_peak_cost_ratio, "load")
    error = time_chart(times, errors, PIXELS, float(errors.max()) or 1, budgets.max_stale_error_px, "error")
    yield tag("div", tag("h3", "Work"), tag("small", "Share of the triangles refitted; 1 is everything"), load)
    yield tag("div", tag("h3", "Lag"), tag("small", "How far behind rays see the worst character, on screen"), error)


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
    headers = ["Mesh", "Character", "Triangles", "Share of frames refitted", "Longest wait", "Worst lag", "On screen"]
    return page.sortable(headers, map(row, worst_first))
