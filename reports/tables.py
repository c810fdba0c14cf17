"""A report's tables, built once. Text, CSV and the page only render them."""

import glob
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from ..analysis.advice.words import Advice
from ..analysis.checks import CHECKS
from ..analysis.checks.position import POSITION
from ..analysis.figures import Figures, ObjectFigures
from ..analysis.memory.account import Memory, Savings, Switch
from ..analysis.report import FormatFigures, Report
from ..analysis.spread import Place
from ..analysis.verdict import SIZE, Note, Problem
from ..encoding.parts import Fitted
from ..files.settings import rule_heading, setting_lines
from ..model.messages import counted
from ..model.units import BYTES, DEGREES, DISTANCE, LENGTH, NUMBER, TRIANGLES, figure
from .table import Column, Table

_ALL = "All"
_MESH_CATEGORIES = {
    "textures": "Textures",
    "vertices": "Vertices",
    "indices": "Indices",
    "weights": "Weights",
    "tables": "Tables",
}
_RENDERER_CATEGORIES = {
    "preskin": "Pre-skin buffers",
    "snapshot": "BLAS snapshots",
    "ray_tracing_estimate": "BLAS, estimated",
    "video": "All, with BLAS",
    "cpu_mirror": "CPU mirror (RAM)",
}
SWITCHES = {
    "weights": "8 B weights",
    "merge": "Merge identical",
    "levels": "Levels of detail",
    "streaming": "Streamed levels",
    "blas": "Lower BLAS",
    "preskin": "20 B pre-skin",
}
_PRICES = {"weights": "posed error", "blas": "from the drawn surface"}
_NUMBERS = tuple(field.name for field in fields(ObjectFigures) if field.type in (int, int | None, float | None))


def objects_table(report: Report) -> Table:
    """Every number of each object, under its JSON key. Those with a label are the ones that people are shown."""
    totals = report.totals
    shown = {
        "triangles": ("Triangles", NUMBER),
        "packed_vertices": ("Vertices", NUMBER),
        "source_bytes": ("Source", BYTES),
        "packed_bytes": ("Packed", BYTES),
    }
    if totals.download_weight is not None:
        shown["download_weight"] = "Weight", NUMBER
    if report.shipped:  # the vertices that were measured are the scene's, not the file's
        shown = {key: shown[key] for key in ("triangles", "source_bytes")} | {"packed_bytes": ("Shipped", BYTES)}
    for key, check in CHECKS.items():
        if totals.errors[key] and (check.unit is not TRIANGLES or totals.of(check)):
            shown[check.figure] = check.label, NUMBER if check.unit is TRIANGLES else check.unit
    shown |= {
        f"{kind}_triangles": (kind.title(), NUMBER)
        for kind in ("collapsed", "flipped")
        if getattr(totals, f"{kind}_triangles")
    }
    columns = (
        *(Column("name", "Object"), Column("format"), Column("shares_geometry_with")),
        *(Column(key, *shown.get(key, ())) for key in _NUMBERS),
        *(Column("over_budget"), Column("verdict", "Verdict"), Column("accepted")),
    )
    exceeded: dict[str | None, list[str]] = {}
    for excess in report.over_budget:
        exceeded.setdefault(excess.object, []).append(excess.budget)
    accepted: dict[str | None, list[str]] = {}
    for problem in report.accepted:
        accepted.setdefault(problem.object, []).append(problem.check)
    rows = [
        vars(of) | {"over_budget": " ".join(exceeded.get(of.name, ())), "accepted": " ".join(accepted.get(of.name, ()))}
        for of in report.objects
    ]
    failing = {
        (p.object, CHECKS[p.check].figure if p.check in CHECKS else SIZE if p.check == SIZE else "verdict")
        for p in report.problems
    }
    shared = {
        (of.name, key): f"as {of.shares_geometry_with}" if key == "packed_bytes" else "shared"
        for of in report.objects
        if of.shares_geometry_with and not of.packed_bytes
        for key in ("packed_vertices", "source_bytes", "packed_bytes")
    }
    return Table(columns, rows, vars(totals) | {"name": "Total", "verdict": report.verdict}, failing, shared)


def lods_table(objects: Sequence[ObjectFigures]) -> Table:
    """A row for each level of the objects that have several. One that only repeats another's geometry has none."""
    rows = [
        {"name": of.name, "level": level, **vars(lod)}
        for of in objects
        if of.lods[1:] and of.packed_bytes and not of.download_levels  # Second Life has distances of its own
        for level, lod in enumerate(of.lods)
    ]
    columns = (
        Column("name", "Levels of detail"),
        Column("level", "LOD", NUMBER),
        Column("triangles", "Triangles", NUMBER),
        Column("packed_bytes", "Packed", BYTES),
        Column("max_distance_m", "Error", LENGTH),
        Column("switch_distance_m", "Use from", DISTANCE),
    )
    return Table(columns, rows)


def errors_table(totals: Figures) -> Table:
    """Its cells are text, since each row has a unit of its own."""
    rows = []
    for key, check in CHECKS.items():
        if (spread := totals.errors[key]) and check.unit is not TRIANGLES:
            figures = {name: check.unit.show(getattr(spread, name)) for name in ("max", "p99", "rms")}
            rows.append({"check": check.label, **figures, "worst": where(spread.worst) if spread.worst else ""})
        elif spread and spread.worst:
            count = check.unit.show(totals.of(check))
            rows.append({"check": check.label, "max": count, "p99": "", "rms": "", "worst": where(spread.worst)})
    labels = {"check": "Error", "max": "Maximum", "p99": "99%", "rms": "RMS", "worst": "Worst at"}
    return Table(tuple(Column(*pair) for pair in labels.items()), rows)


def fit_table(objects: Sequence[ObjectFigures]) -> Table:
    """A row for each level. A mesh that several objects share is under the one that its bytes count for."""
    rows = []
    for of in (of for of in objects if of.packed_bytes):
        for level, lod in enumerate(of.lods):
            if words := dict.fromkeys(_held(fitted) for fitted in of.fit if fitted.level == level):
                name = of.name + f", LOD {level}" * bool(level)
                rows.append({"name": name, "packed_bytes": lod.packed_bytes, "encodings": "; ".join(words)})
    columns = (
        Column("name", "Fit"),
        Column("packed_bytes", "Packed", BYTES),
        Column("encodings", "Chosen (held there by)", is_prose=True),
    )
    return Table(columns, rows)


def _held(fitted: Fitted) -> str:
    return f"{fitted.encoding} ({CHECKS[fitted.held_by].label})" if fitted.held_by else fitted.encoding


def comparison_table(formats: Mapping[str, FormatFigures]) -> Table:
    def row(name: str, alike: Sequence[Figures]) -> dict[str, Any]:
        sizes = {own: figures.packed_bytes for own, figures in zip(formats, alike, strict=True)}
        return {
            "name": name,
            **sizes,
            **{f"{own} error": f.of(POSITION) for own, f in zip(formats, alike, strict=True)},
        }

    columns = (
        Column("name", "Formats compared"),
        *(Column(name, name, BYTES) for name in formats),
        *(Column(f"{name} error", f"{name} error", LENGTH) for name in formats),
    )
    objects = zip(*(of.objects for of in formats.values()), strict=True)
    rows = [row(alike[0].name, alike) for alike in objects if alike[0].packed_bytes]
    return Table(columns, rows, row("Total", [of.totals for of in formats.values()]))


def switches_table(savings: Savings) -> Table:
    columns = (
        *(Column("name", "Switch"), Column("on", "Now")),
        *(Column("saved_alone_bytes", "Saves alone", BYTES), Column("saved_together_bytes", "Saves together", BYTES)),
        Column("price", "Costs up to"),
    )
    rows = [
        vars(of) | {"name": SWITCHES[of.name], "on": "on" if of.on else "off", "price": price(of)}
        for of in savings.switches
    ]
    return Table(columns, rows)


def memory_rows(memory: Memory) -> dict[str, tuple[int, int]]:
    """Bytes before and after, by label. An engine's user gets only what the file decides."""
    before, after = vars(memory.before_bytes), vars(memory.after_bytes)
    categories = _MESH_CATEGORIES | (_RENDERER_CATEGORIES if memory.of_renderer else {})
    rows = {label: (before[key], after[key]) for key, label in categories.items() if before[key] or after[key]}
    if not memory.of_renderer:
        rows[_ALL] = sum(before[key] for key in categories), sum(after[key] for key in categories)
    return rows


def is_sum(label: str) -> bool:
    """Whether that row of `memory_rows` is the sum of those above it."""
    return label.startswith(_ALL)


def memory_notes(memory: Memory) -> list[str]:
    """What the estimate rests on, and what a packed pre-skin buffer costs."""
    if not memory.of_renderer:
        return []
    source = f"measurements of the {memory.card}" if memory.card else "your own figure"
    notes = [f"The BLAS estimate takes {figure(memory.blas_bytes_per_triangle)} B a triangle, from {source}."]
    if memory.preskin_error_deg is not None:
        turn = DEGREES.show(memory.preskin_error_deg)
        notes.append(f"Packed pre-skin buffers turn normals and tangents by up to {turn}.")
    return notes


def price(switch: Switch) -> str:
    """What the switch costs in accuracy, if anything."""
    if switch.max_error_deg is not None:
        return f"{DEGREES.show(switch.max_error_deg)} on normals and tangents ({switch.worst_object})"
    if switch.max_error_m is None:
        return ""
    return f"{LENGTH.show(switch.max_error_m)} {_PRICES[switch.name]} ({switch.worst_object})"


def where(place: Place) -> str:
    level, clip = f", LOD {place.level}" * bool(place.level), f', "{place.clip}"' * bool(place.clip)
    return f"{place.object}{level}, vertex {place.vertex}{clip}" + (
        "" if place.frame is None else f", frame {place.frame:g}"
    )


def fix_lines(advice: Advice) -> list[str]:
    """As a settings file takes them."""
    return setting_lines(advice.fix or {})


def fix_to_paste(advice: Advice) -> str:
    """Under the heading of each object that it is for."""
    if not advice.objects:
        return "\n".join(fix_lines(advice))
    return "\n\n".join("\n".join([rule_heading(glob.escape(name)), *fix_lines(advice)]) for name in advice.objects)


def how_to_accept(problems: Sequence[Problem]) -> str:
    """The worst of them that an object has."""
    for problem in problems:
        if problem.object and problem.accept:
            [line], heading = setting_lines({"accept": (problem.accept,)}), rule_heading(glob.escape(problem.object))
            return f"To accept the worst problem as it is, put {line} under {heading} in vertpack.toml."
    return ""


def notes_in_short(notes: Sequence[Note]) -> list[str]:
    """The largest of each check, and the first of each routine remark. The JSON has them all."""
    by_kind: dict[str | None, list[Note]] = {}
    for note in notes:
        by_kind.setdefault(note.check or note.code, []).append(note)
    lines = []
    for first, *alike in by_kind.values():
        others = {note.object for note in alike} - {first.object}
        lines.append(first.message + (f" (and {counted(len(others), 'more object')})" if others else ""))
    return lines


def what_is_modelled(importers: Sequence[str]) -> str:
    """Nothing without an engine's layout."""
    return f"This models {', and for some objects '.join(importers)}." if importers else ""
