"""The summary of a batch, as text, JSON and CSV."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ..analysis.checks import CHECKS
from ..analysis.totals import TOTALS
from ..analysis.verdict import INCOMPLETE_VERDICT, LABELS, OVER_BUDGET, SAFE, SIZE, VISIBLE
from ..model.messages import Notice, counted
from ..model.units import BYTES, LENGTH, NUMBER, TEXELS, Unit
from .table import csv_text, paragraphs, printable, section, some, table, warning_lines

NOT_OPENED = "not-opened"  # the status of a model that Blender has no importer for
_COLUMNS = {
    "file_bytes": ("File Size", BYTES),
    "texture_bytes": ("Texture Memory", BYTES),
    "draw_calls": ("Draw Calls", NUMBER),
    "triangles": ("Triangles", NUMBER),
    "source_bytes": ("Source", BYTES),
    "packed_bytes": ("Packed", BYTES),
    "max_position_error_m": ("Position", LENGTH),
    "max_uv_error_texels": ("UV", TEXELS),
}
_IN_A_COUNT = {
    SAFE: "safe",
    VISIBLE: "with visible damage",
    OVER_BUDGET: "over budget",
    INCOMPLETE_VERDICT: "incomplete",
}
_FAILURES = {
    "bad-input": "It could not be used",
    "timed-out": "It took too long",
    "crashed": "Blender crashed",
    "fault": "VertPack has a fault",
    NOT_OPENED: "Blender has no importer",
}
_WARNINGS_OF_A_FILE = 3  # in the text


@dataclass(frozen=True)
class Entry:
    """One file. Field names are the JSON keys."""

    name: str
    status: str
    message: str | None  # why it failed
    unchanged: bool  # so this is an earlier run's result
    elapsed_s: float | None
    verdict: str | None  # None where it failed, or nothing asked for the checks
    verdict_message: str | None
    worst_problem: Mapping[str, Any] | None
    accepted: Sequence[Mapping[str, Any]]
    settings_file: str | None
    totals: Mapping[str, Any] | None
    over_budget: Sequence[Mapping[str, Any]]
    warnings: Sequence[Mapping[str, Any]]

    def figure(self, key: str) -> Any:
        return (self.totals or {}).get(key)

    @property
    def worst(self) -> str:
        """What fails most, with its figure; or why it has no verdict."""
        if not (problem := self.worst_problem):
            return _FAILURES.get(self.status, "")
        if check := CHECKS.get(problem["check"]):
            return f"{check.label}: {check.unit.show(problem['value'])}"
        if whole := TOTALS.get(problem["check"]):
            return f"{whole.label}: {whole.unit.show(problem['value'])}"
        return f"Size: {BYTES.show(problem['value'])}" if problem["check"] == SIZE else "Something is left out"

    @property
    def why_unjudged(self) -> str:
        """For one without a verdict."""
        if self.status == NOT_OPENED:
            return "not opened"
        return "not checked" if self.totals else "failed"


def entry_of(
    name: str,
    settings_file: str | None,
    status: str,
    message: str | None,
    document: Mapping[str, Any] | None,
    elapsed_s: float | None,
) -> Entry:
    of = (document or {}).get
    return Entry(
        name=name,
        status=status,
        message=message,
        unchanged=elapsed_s is None,
        elapsed_s=elapsed_s,
        # An export that --strict has refused has no document.
        verdict=INCOMPLETE_VERDICT if status == INCOMPLETE_VERDICT else of("verdict"),
        verdict_message=of("verdict_message", message if status == INCOMPLETE_VERDICT else None),
        worst_problem=next(iter(of("problems") or ()), None),
        accepted=of("accepted", ()),
        settings_file=settings_file,
        totals=of("totals"),
        over_budget=of("over_budget", ()),
        warnings=of("warnings", ()),
    )


def not_opened(name: str) -> Entry:
    message = "Blender has no importer for this kind of file. Export it as FBX or glTF"
    return replace(entry_of(name, None, NOT_OPENED, message, None, None), unchanged=False)


def batch_json(entries: Sequence[Entry]) -> dict[str, Any]:
    return {"schema": 1, "files": [asdict(entry) for entry in entries], "totals": totals_of(entries)}


def batch_text(entries: Sequence[Entry], folder: Path) -> str:
    totals = totals_of(entries)
    columns = columns_of(totals)

    def row(entry: Entry) -> list[str]:
        figures = (unit.show(entry.figure(key)) for key, (_, unit) in columns.items())
        return [entry.name, entry.verdict or entry.why_unjudged, entry.worst, *figures, f"{len(entry.warnings):,}"]

    headers = ["File", "Verdict", "Worst problem", *(label for label, _ in columns.values()), "Warnings"]
    total = [
        "Total",
        "",
        "",
        *(unit.show(totals[key]) for key, (_, unit) in columns.items()),
        f"{totals['warnings']:,}",
    ]
    return paragraphs(
        batch_headline(entries, totals),
        table(headers, [*map(row, entries), [], total]),
        section("Accepted", accepted_lines(entries)),
        section("Warnings", warnings_by_file(entries, _WARNINGS_OF_A_FILE)),
        *(
            section(title, (f"{entry.name}: {said}" for entry, said in found))
            for title, found in reversed(troubles_of(entries).items())
        ),
        section("Settings files", settings_file_lines(entries)),
        f"{_counts(totals)}. Each file's results are in {printable(str(folder))}",
    )


def batch_csv(entries: Sequence[Entry]) -> str:
    figures = {key: value for entry in entries for key, value in (entry.totals or {}).items() if value is not None}
    keys = [key for key, value in figures.items() if isinstance(value, int | float)]

    def row(entry: Entry) -> list[Any]:
        codes = " ".join(sorted({warning["code"] for warning in entry.warnings}))
        judged = [entry.verdict, entry.verdict_message, codes, entry.settings_file, len(entry.accepted)]
        return [entry.name, entry.status, *map(entry.figure, keys), len(entry.warnings), entry.message, *judged]

    further = ["verdict", "verdict_message", "warning_codes", "settings_file", "accepted"]
    return csv_text(["name", "status", *keys, "warnings", "message", *further], map(row, entries))


def totals_of(entries: Sequence[Entry]) -> dict[str, Any]:
    def combined(key: str) -> Any:
        figures = [figure for entry in entries if (figure := entry.figure(key)) is not None]
        return (max if key.startswith("max_") else sum)(figures) if figures else None

    verdicts = Counter(entry.verdict for entry in entries)
    return {
        "files": len(entries),
        "done": sum(entry.status == "done" for entry in entries),
        "over_budget": sum(entry.status == "over-budget" for entry in entries),
        "failed": sum(entry.totals is None and entry.status != NOT_OPENED for entry in entries),
        "not_opened": sum(entry.status == NOT_OPENED for entry in entries),
        "failed_by_strict": sum(
            entry.status in (VISIBLE, INCOMPLETE_VERDICT) and bool(entry.totals) for entry in entries
        ),
        "unchanged": sum(entry.unchanged for entry in entries),
        "verdicts": {verdict: verdicts[verdict] for verdict in LABELS},
        "warnings": sum(len(entry.warnings) for entry in entries),
        "files_with_warnings": sum(bool(entry.warnings) for entry in entries),
        **{key: combined(key) for key in _COLUMNS},
    }


def columns_of(totals: Mapping[str, Any]) -> dict[str, tuple[str, Unit]]:
    """The label and unit of each figure that some file has."""
    return {key: column for key, column in _COLUMNS.items() if totals[key] is not None}


def batch_headline(entries: Sequence[Entry], totals: Mapping[str, Any]) -> str:
    counts = [f"{count:,} {_IN_A_COUNT[verdict]}" for verdict, count in totals["verdicts"].items() if count]
    # A file that --strict has refused has no totals either, but it has a verdict.
    unjudged = Counter(entry.why_unjudged for entry in entries if not entry.verdict)
    counts += [f"{count:,} {what}" for what, count in sorted(unjudged.items())]
    warnings = f"{counted(totals['warnings'], 'warning')} in {counted(totals['files_with_warnings'], 'file')}"
    return f"{', '.join(counts)}; {warnings if totals['warnings'] else 'no warnings'}"


def _counts(totals: Mapping[str, Any]) -> str:
    counts = [f"{totals[key]:,} {key.replace('_', ' ')}" for key in ("done", "over_budget", "failed")]
    counts += [f"{totals[key]:,} {key.replace('_', ' ')}" for key in ("failed_by_strict", "not_opened") if totals[key]]
    return f"{counted(totals['files'], 'file')}: {', '.join(counts)} ({totals['unchanged']:,} unchanged)"


def troubles_of(entries: Sequence[Entry]) -> dict[str, list[tuple[Entry, str | None]]]:
    """What there is to say of which file, under each title. Titles and files are worst first."""

    def judged(verdict: str) -> list[tuple[Entry, str | None]]:
        return [(entry, entry.verdict_message) for entry in worst_first if entry.verdict == verdict]

    worst_first = sorted(entries, key=lambda entry: -times_over(entry.worst_problem))
    excesses = sorted(((e, over) for e in entries for over in e.over_budget), key=lambda pair: -times_over(pair[1]))
    unjudged = [(entry, entry.message) for entry in entries if entry.message and not entry.verdict]
    return {
        "Failed": [(entry, message) for entry, message in unjudged if entry.status != NOT_OPENED],
        LABELS[INCOMPLETE_VERDICT]: judged(INCOMPLETE_VERDICT),
        LABELS[OVER_BUDGET]: [(entry, over["message"]) for entry, over in excesses],
        LABELS[VISIBLE]: judged(VISIBLE),
        "Not opened": [(entry, message) for entry, message in unjudged if entry.status == NOT_OPENED],
    }


def times_over(problem: Mapping[str, Any] | None) -> float:
    if not problem:
        return 0
    return problem["value"] / problem["limit"] if problem["limit"] else math.inf


def accepted_lines(entries: Sequence[Entry]) -> list[str]:
    return [f"{entry.name}: {problem['message']}" for entry in entries for problem in entry.accepted]


def warnings_by_file(entries: Sequence[Entry], most: int | None = None) -> list[str]:
    """Up to the `most` of each file."""
    found = []
    for entry in entries:
        lines = warning_lines(Notice(**warning) for warning in entry.warnings)
        if most and lines[most + 1 :]:
            lines[most:] = [f"and {len(lines) - most:,} more, in {entry.name}.json"]
        found += [f"{entry.name}: {line}" for line in lines]
    return found


def settings_file_lines(entries: Sequence[Entry]) -> list[str]:
    names: dict[str | None, list[str]] = {}
    for entry in (entry for entry in entries if entry.status != NOT_OPENED):
        names.setdefault(entry.settings_file, []).append(entry.name)
    return [f"{file or 'None'} was read for {some(of_file)}" for file, of_file in names.items()]
