"""What a page says about refits."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from ...analysis.verdict import headline, incomplete
from ...model.arrays import Ints
from ...model.messages import counted
from ...model.options.refit import RefitBudgets
from ...model.units import BYTES, HERTZ, LENGTH, MILLISECONDS, NUMBER, PIXELS, Unit
from ...refit.level_statistics import LevelStatistics
from ...refit.outcome import Outcome
from ...refit.statistics import GroupStatistics, Simulation
from ...refit.tuning import Trial, Tuning
from ..simulation import distinct_trials, times_source, trial_flags
from . import page
from .charts import peaks, time_chart
from .page import Cell, Html, tag

_FRESH, _STALEST, _HIDDEN = np.array([(222, 236, 247), (8, 58, 120), (160, 160, 160)])
_PERCENT = Unit("%", "40%", {})
_REFIT = (
    "A refit brings a character's ray-tracing copy up to its pose. Skipping one saves work, "
    "and leaves the character's shadows and reflections behind."
)


def simulation_top(simulation: Simulation, tuning: Tuning | None, budgets: RefitBudgets) -> Html:
    """Whether it passes, and the main figures."""
    totals, missing = simulation.totals, incomplete(simulation.warnings)
    if not totals.groups:
        nothing = "Nothing to refit: no visible mesh is deformed by an armature."
        return page.verdict(headline(*missing), False, page.aside(nothing)) if missing else page.verdict(nothing, None)
    excesses = sorted(simulation.over_budget, key=lambda over: -over.value / over.limit if over.limit else -math.inf)
    failures = [
        *([headline(*missing)] if missing else []),
        *(["Tuning failed: no setting keeps to the limit"] if tuning and not tuning.best else []),
        *(["Over budget"] if excesses else []),
    ]
    outcome = (
        f"The {simulation.options.policy} policy skips {1 - (totals.cost_ratio or 0):.0%} of the refit work, "
        f"and shadows and reflections {'are off' if simulation.levels else 'lag'} "
        f"by up to {PIXELS.show(totals.max_error_px)}"
    )
    details = [_tuned(tuning) if tuning else "", page.bullets([over.message for over in excesses])]
    if failures:
        top = page.verdict(". ".join(failures), False, *details, tag("p", f"{outcome}."), page.aside(_REFIT))
    else:
        top = page.verdict(outcome, True if tuning or budgets != RefitBudgets() else None, *details, page.aside(_REFIT))
    return page.joined([top, _tiles(simulation), _trials(tuning) if tuning else ""])


def _tuned(tuning: Tuning) -> Html:
    if tuning.best:
        return tag("p", "Tuning chose ", tag("code", trial_flags(tuning.best)), ", which keeps to its limit.")
    cheapest = min(tuning.trials, key=lambda trial: (trial.cost_ratio, trial.max_error_px))
    return tag(
        "p",
        f"The cheapest setting tried does {cheapest.cost_ratio:.0%} of the work, and lags by "
        f"{PIXELS.show(cheapest.max_error_px)}. The other figures are of the settings from before tuning.",
    )


def _trials(tuning: Tuning) -> Html:
    def row(trial: Trial) -> list[Cell]:
        result = "Chosen" if trial == tuning.best else "Passes" if trial.within_limit else "Over"
        return [
            Cell(trial_flags(trial)),
            Cell(result, over=not trial.within_limit),
            *map(_share, (trial.cost_ratio, trial.peak_cost_ratio)),
            page.number(trial.max_error_px, PIXELS),
        ]

    trials = sorted(distinct_trials(tuning), key=lambda trial: (trial != tuning.best, trial.cost_ratio))
    table = page.sortable(["Settings tried", "Result", "Work", "Peak work", "Worst lag"], map(row, trials))
    return page.section("Tuning", table)


def _share(ratio: float | None) -> Cell:
    return Cell("-" if ratio is None else f"{ratio:.0%}", ratio)


def _tiles(simulation: Simulation) -> Html:
    totals, options = simulation.totals, simulation.options
    played = f"in {counted(totals.frames, 'frame')} at {HERTZ.show(options.rate_hz)}"
    every_ms, own_ms = totals.estimated_every_frame_ms or 0, totals.estimated_ms or 0
    times = (
        f"a frame: {MILLISECONDS.show(own_ms)} in place of {MILLISECONDS.show(every_ms)}, for {times_source(totals)}"
    )
    again = f"{NUMBER.show(totals.extra_skinned_vertices_per_frame)} vertices"
    cause, worst = "the LODs that rays see" if simulation.levels else "the lead", ""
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
        *([("Extra skinning", again, f"a frame, for {cause}")] if totals.extra_skinning_ratio else []),
        *_ray_tiles(simulation),
        ("Longest wait", counted(totals.max_staleness_frames, "frame"), played),
    )


def _ray_tiles(simulation: Simulation) -> Iterator[tuple[str, str, str]]:
    totals = simulation.totals
    finest = f", and {BYTES.show(totals.finest_blas_bytes)} at full detail" if simulation.levels else ""
    yield (
        "BLAS memory, estimated",
        BYTES.show(totals.blas_bytes),
        f"{BYTES.show(totals.peak_blas_bytes)} at most{finest}",
    )
    if totals.snapshot_bytes:
        yield "Snapshot memory", BYTES.show(totals.snapshot_bytes), f"{BYTES.show(totals.peak_snapshot_bytes)} at most"
    if totals.max_seam_px is not None:
        yield "Widest seam", PIXELS.show(totals.max_seam_px), "between two meshes of one character"


def _levels(simulation: Simulation) -> Html:
    def row(of: LevelStatistics) -> list[Cell]:
        counts = (page.number(count, NUMBER) for count in (of.level, of.triangles, of.groups_per_frame))
        lengths = (page.number(length, LENGTH) for length in (of.max_distance_m, of.ray_bias_m))
        return [Cell(page.breakable(of.mesh)), *counts, *lengths]

    builds = simulation.frames.builds
    note = (
        "Rays see distant characters at a lower level of detail (LOD). To keep a character from shadowing itself, "
        "start rays off its surface by the ray bias. A change of LOD builds the mesh's ray-tracing copy anew. "
        f"That happened {counted(int(builds.sum()), 'time')}, and counts as work."
    )
    headers = ["Mesh", "LOD", "Triangles", "In use, on average", "Distance from LOD 0", "Ray bias"]
    return page.section("Ray LODs", page.sortable(headers, map(row, simulation.levels)), note=note)


def simulation_sections(simulation: Simulation, budgets: RefitBudgets) -> Iterator[Html]:
    if not simulation.groups:
        return
    yield page.section("Refit budgets", _budgets(simulation, budgets))
    yield page.section("Refits over time", page.grid(list(_charts(simulation, budgets)), "wide"))
    if simulation.levels:
        yield _levels(simulation)
    yield page.section(
        "Staleness",
        _strips(simulation),
        note="How many frames each character's shadows and reflections lag behind it, from first frame to last, "
        "and its worst error on screen. Where frames or meshes share a column, the stalest shows.",
    )
    yield page.section("Meshes", _groups(simulation), note="Click a heading to sort.")


def _budgets(simulation: Simulation, budgets: RefitBudgets) -> Html:
    """The whole scene's. A rule may give a mesh another limit, so the excesses say what passes."""
    totals, over = simulation.totals, {excess.budget for excess in simulation.over_budget}
    figures: dict[str, tuple[str, float | None, Callable[[float | None], str]]] = {
        "max_cost_ratio": ("Work", totals.cost_ratio, lambda ratio: _share(ratio).content),
        "max_peak_cost_ratio": ("Peak work", totals.peak_cost_ratio, lambda ratio: _share(ratio).content),
        "max_stale_error_m": ("Worst lag", totals.max_error_m, LENGTH.show),
        "max_stale_error_px": ("Worst lag on screen", totals.max_error_px, PIXELS.show),
    }
    rows = [
        [
            Cell(label),
            Cell("Over" if key in over else "Passes", over=key in over),
            Cell(show(value)),
            Cell("each mesh's own" if limit is None else show(limit)),
        ]
        for key, (label, value, show) in figures.items()
        if (limit := getattr(budgets, key)) is not None or key in over
    ]
    if not rows:
        return page.aside("None is set for the whole scene. A budget such as max-stale-error-px limits the lag.")
    return page.sortable(["Budget", "Result", "Figure", "Limit"], rows)


def _charts(simulation: Simulation, budgets: RefitBudgets) -> Iterator[Html]:
    frames = simulation.frames
    assert frames.max_error_px is not None
    shown = slice(min(1, simulation.totals.frames - 1), None)  # the first frame builds everything, as in the totals
    times, errors = frames.scene_frame[shown], frames.max_error_px[shown]
    peak = budgets.max_peak_cost_ratio
    work = 100 * frames.cost_ratio[shown]
    load = time_chart(times, work, _PERCENT, max(float(work.max()), 100), peak and 100 * peak, "load")
    error = time_chart(times, errors, PIXELS, float(errors.max()) or 1, budgets.max_stale_error_px, "error")
    yield tag("div", tag("h3", "Work"), tag("small", "Share of the triangles refitted in each frame"), load)
    yield tag("div", tag("h3", "Lag"), tag("small", "How far the worst character's shadow is behind, on screen"), error)


def _strips(simulation: Simulation) -> Html:
    def color(ages: Ints) -> Ints:
        return (_FRESH + (_STALEST - _FRESH) * ages[..., None] / oldest).round()

    schedule, oldest = simulation.schedule, max(simulation.totals.max_staleness_frames, 1)
    columns = peaks(np.where(schedule.outcomes == Outcome.HIDDEN, -1, schedule.staleness))
    members: dict[str, list[int]] = {}
    for index, group in sorted(enumerate(simulation.groups), key=lambda pair: -(pair[1].max_error_px or 0)):
        members.setdefault(group.avatar, []).append(index)

    first, last = simulation.frames.scene_frame[[0, -1]]
    ticks = (tag("small", f"scene frame {frame:,.0f}") for frame in (first, (first + last) / 2, last))
    cells = [tag("span"), tag("div", *ticks, class_="axis"), tag("small")]  # on top, since a crowd has many rows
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
            Cell(page.breakable(of.name)),
            Cell(of.avatar),
            page.number(of.max_error_px, PIXELS, (of.name, "max_stale_error_px") in over),
            page.number(of.max_error_m, LENGTH, (of.name, "max_stale_error_m") in over),
            Cell(counted(of.max_staleness_frames, "frame"), of.max_staleness_frames),
            _share(of.cost_ratio),
            page.number(of.triangles, NUMBER),
        ]

    worst_first = sorted(simulation.groups, key=lambda group: -(group.max_error_px or 0))
    headers = ["Mesh", "Character", "Worst lag", "In the world", "Longest wait", "Work", "Triangles"]
    return page.sortable(headers, map(row, worst_first))
