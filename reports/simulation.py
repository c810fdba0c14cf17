"""A refit simulation or a tuning as text, JSON and CSV."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, fields
from typing import Any

from ..analysis.settings import OPTIONS
from ..model.messages import counted
from ..model.units import BYTES, HERTZ, LENGTH, MILLISECONDS, NUMBER, PIXELS
from ..refit.outcome import REASON_LABELS, REASONS
from ..refit.statistics import GroupStatistics, Simulation, SimulationTotals
from ..refit.tuning import Trial, Tuning
from .report import notes_text
from .table import csv_text, paragraphs, printable, section, table, warnings_text

_LISTED_GROUPS, _LISTED_LEVELS = 20, 32
_LEVEL_HEADERS = ("Mesh", "LOD", "Triangles", "Groups", "Distance", "Ray bias")
_HEADERS = ("Group", "Triangles", "Refits", "Cadence skips", "Pose skips", "Staleness", "Cost", "Error", "On screen")


def simulation_text(simulation: Simulation) -> str:
    """The worst groups, then the totals. Refits and skips are a frame; staleness and errors are the greatest."""
    totals, options = simulation.totals, simulation.options
    policy = f"{options.policy} with ray LODs" if options.uses_levels else options.policy
    title = (
        f"{policy}: {counted(totals.groups, 'group')} on {counted(totals.avatars, 'avatar')}, "
        f"{counted(totals.frames, 'frame')} at {HERTZ.show(options.rate_hz)}"
    )
    if not totals.groups:
        return paragraphs(title, notes_text(simulation.notes), warnings_text(simulation.warnings))
    worst = sorted(simulation.groups, key=lambda group: -(group.max_error_px or group.max_bound_px or 0))
    rows = [_row(group.name, group) for group in worst[:_LISTED_GROUPS]]
    if unlisted := len(worst) - len(rows):
        rows.append([f"and {unlisted:,} more", *[""] * (len(_HEADERS) - 1)])
    groups = table(_HEADERS, [*rows, [], _row("Total", totals)])
    return paragraphs(
        title,
        groups,
        _levels_table(simulation),
        section("Totals", _summary(simulation)),
        notes_text(simulation.notes),
        warnings_text(simulation.warnings),
        section("Over budget", (excess.message for excess in simulation.over_budget)),
    )


def simulation_json(simulation: Simulation) -> dict[str, Any]:
    return {
        "schema": simulation.schema,
        "options": asdict(simulation.options),
        "totals": asdict(simulation.totals),
        "groups": [asdict(group) for group in simulation.groups],
        "levels": [asdict(level) for level in simulation.levels],
        "frames": _frames(simulation),
        "over_budget": [asdict(excess) for excess in simulation.over_budget],
        "notes": [asdict(note) for note in simulation.notes],
        "warnings": [asdict(notice) for notice in simulation.warnings],
    }


def frames_csv(simulation: Simulation) -> str:
    rows = [_flat(frame) for frame in _frames(simulation)]
    return csv_text(list(rows[0]), (list(row.values()) for row in rows))


def groups_csv(simulation: Simulation) -> str:
    headers = list(_flat(dict.fromkeys(["name", "avatar", *(field.name for field in fields(GroupStatistics))])))
    rows = (_flat(asdict(group)) for group in simulation.groups)
    return csv_text(headers, ([row[header] for header in headers] for row in rows))


def tuning_text(tuning: Tuning) -> str:
    """Cost against error for each policy, then the best."""
    rows = map(_trial_row, distinct_trials(tuning))
    trials_text = table(("Settings", "Cost", "Peak", "Error", "Within limit"), rows)
    best = f"Best: {trial_flags(tuning.best)}" if tuning.best else "No setting keeps to the limit."
    return paragraphs(trials_text, best, warnings_text(tuning.warnings))


def distinct_trials(tuning: Tuning) -> Iterator[Trial]:
    """The search crowds around the limit. Of a policy's trials that cost about the same, one, within it if possible."""
    for policy in dict.fromkeys(trial.policy for trial in tuning.trials):
        trials = sorted((t for t in tuning.trials if t.policy == policy), key=lambda t: _precedence(t, tuning))
        distinct = {round(trial.cost_ratio * 20): trial for trial in reversed(trials)}
        yield from (distinct[cost] for cost in sorted(distinct))


def tuning_json(tuning: Tuning) -> dict[str, Any]:
    return {
        "schema": tuning.schema,
        "best": tuning.best and asdict(tuning.best),
        "trials": [asdict(trial) for trial in tuning.trials],
        "warnings": [asdict(notice) for notice in tuning.warnings],
    }


def _ray_figures(simulation: Simulation) -> Iterator[tuple[str, str]]:
    """What there is to say of builds, memory and seams, each with its label."""
    totals = simulation.totals
    blas = f"{BYTES.show(totals.blas_bytes)}, peak {BYTES.show(totals.peak_blas_bytes)}"
    if simulation.levels:
        yield "Builds", f"{simulation.frames.builds.sum():,}, at most {simulation.frames.builds.max():,} in a frame"
        blas += f", against {BYTES.show(totals.finest_blas_bytes)} at full detail"
    yield "BLAS (estimate)", blas
    yield "Snapshots", f"{BYTES.show(totals.snapshot_bytes)}, peak {BYTES.show(totals.peak_snapshot_bytes)}"
    if totals.max_seam_px is not None:
        yield "Widest seam", f"{PIXELS.show(totals.max_seam_px)}, {LENGTH.show(totals.max_seam_m)}"


def _levels_table(simulation: Simulation) -> str:
    rows = [
        [
            own.mesh,
            *map(NUMBER.show, (own.level, own.triangles, own.groups_per_frame)),
            *map(LENGTH.show, (own.max_distance_m, own.ray_bias_m)),
        ]
        for own in simulation.levels
    ]
    if (unlisted := len(rows) - _LISTED_LEVELS) > 0:
        rows[_LISTED_LEVELS:] = [[f"and {unlisted:,} more", *[""] * (len(_LEVEL_HEADERS) - 1)]]
    return table(_LEVEL_HEADERS, rows) if rows else ""


def _extra_skinning(totals: SimulationTotals) -> str:
    vertices, share = totals.extra_skinned_vertices_per_frame, totals.extra_skinning_ratio or 0
    return f"{NUMBER.show(vertices)} vertices a frame, {NUMBER.show(100 * share)}% of those visible"


def _row(name: str, figures: GroupStatistics | SimulationTotals) -> list[str]:
    rates = (figures.refits_per_frame, figures.skipped_by_cadence_per_frame, figures.skipped_by_pose_per_frame)
    return [
        name,
        f"{figures.triangles:,}",
        *map(NUMBER.show, (*rates, figures.max_staleness_frames, figures.cost_ratio)),
        LENGTH.show(figures.max_error_m),
        _pixels(figures),
    ]


def _pixels(figures: GroupStatistics | SimulationTotals) -> str:
    if figures.max_error_px is None:
        return f"at most {PIXELS.show(figures.max_bound_px)}"
    return PIXELS.show(figures.max_error_px)


def times_source(totals: SimulationTotals) -> str:
    return totals.card or "your engine's own time"


def _summary(simulation: Simulation) -> list[str]:
    totals = simulation.totals
    worst = _pixels(totals)
    if totals.worst_frame is not None:
        worst += f", {totals.worst_group} at scene frame {simulation.frames.scene_frame[totals.worst_frame]:g}"
    reasons = "; ".join(f"{REASON_LABELS[key].lower()}: {count:,}" for key, count in totals.refits_by_reason.items())
    spent, baseline = map(MILLISECONDS.show, (totals.estimated_ms, totals.estimated_every_frame_ms))
    return [
        f"Cost ratio:       {NUMBER.show(totals.cost_ratio)}, peak {NUMBER.show(totals.peak_cost_ratio)}",
        f"Time (estimate):  {spent} a frame, against {baseline} for refitting everything",
        f"Estimated for:    {printable(times_source(totals))}",
        *([f"Extra skinning:   {_extra_skinning(totals)}"] if totals.extra_skinning_ratio else []),
        *(f"{label + ':':18}{text}" for label, text in _ray_figures(simulation)),
        f"Worst error:      {worst}",
        f"Refits by reason: {reasons or 'none'}",
    ]


def _frames(simulation: Simulation) -> list[dict[str, Any]]:
    count, columns = simulation.totals.frames, dict(vars(simulation.frames))
    reasons = {reason: counts.tolist() for reason, counts in columns.pop("refits_by_reason").items()}
    lists = {name: [None] * count if values is None else values.tolist() for name, values in columns.items()}
    return [
        {
            "frame": frame,
            **{name: values[frame] for name, values in lists.items()},
            "refits_by_reason": {reason: counts[frame] for reason, counts in reasons.items() if counts[frame]},
        }
        for frame in range(count)
    ]


def _flat(entry: Mapping[str, Any]) -> dict[str, Any]:
    """With a column for each reason."""
    row = dict(entry)
    if isinstance(by_level := row.get("frames_by_level"), tuple):
        row["frames_by_level"] = " ".join(map(str, by_level))
    reasons = row.pop("refits_by_reason") or {}
    return row | {f"refits_{reason.key}": reasons.get(reason.key, 0) for reason in REASONS}


def _precedence(trial: Trial, tuning: Tuning) -> tuple[bool, bool, float]:
    return trial != tuning.best, not trial.within_limit, trial.cost_ratio


def _trial_row(trial: Trial) -> list[str]:
    costs = map(NUMBER.show, (trial.cost_ratio, trial.peak_cost_ratio))
    return [trial_flags(trial), *costs, PIXELS.show(trial.max_error_px), "yes" if trial.within_limit else "no"]


def trial_flags(trial: Trial) -> str:
    return " ".join(f"--{OPTIONS[name].key} {value}" for name, value in trial.values.items())
