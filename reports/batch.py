"""The summary of a batch, as text, JSON, CSV and a page."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..model.messages import counted
from ..model.units import BYTES, LENGTH, NUMBER, TEXELS, change
from .html import page
from .html.page import Cell, tag
from .table import csv_text, paragraphs, printable, section, table

_COLUMNS = {
    "triangles": ("Triangles", NUMBER),
    "source_bytes": ("Source", BYTES),
    "packed_bytes": ("Packed", BYTES),
    "max_position_error_m": ("Position", LENGTH),
    "max_uv_error_texels": ("UV", TEXELS),
}


@dataclass(frozen=True)
class Entry:
    """One file. Field names are the JSON keys."""

    name: str
    status: str
    message: str | None  # why it failed
    unchanged: bool  # so this is an earlier run's result
    elapsed_s: float | None
    totals: Mapping[str, Any] | None
    over_budget: Sequence[Mapping[str, Any]]
    warnings: Sequence[Mapping[str, Any]]

    def figure(self, key: str) -> Any:
        return (self.totals or {}).get(key)


def entry_of(
    name: str, status: str, message: str | None, document: Mapping[str, Any] | None, elapsed_s: float | None
) -> Entry:
    of = (document or {}).get
    return Entry(
        name, status, message, elapsed_s is None, elapsed_s, of("totals"), of("over_budget", ()), of("warnings", ())
    )


def batch_json(entries: Sequence[Entry]) -> dict[str, Any]:
    return {"schema": 1, "files": [asdict(entry) for entry in entries], "totals": _totals(entries)}


def batch_text(entries: Sequence[Entry], folder: Path) -> str:
    totals = _totals(entries)
    columns = {key: column for key, column in _COLUMNS.items() if totals[key] is not None}
    rows = [
        [entry.name, *(unit.show(entry.figure(key)) for key, (_, unit) in columns.items()), entry.status]
        for entry in entries
    ]
    total = ["Total", *(unit.show(totals[key]) for key, (_, unit) in columns.items()), ""]
    return paragraphs(
        table(["File", *(label for label, _ in columns.values()), "Status"], [*rows, [], total]),
        section("Over budget", _excesses(entries)),
        section("Failed", _failures(entries)),
        f"{_counts(totals)}. Each file's results are in {printable(str(folder))}",
    )


def batch_csv(entries: Sequence[Entry]) -> str:
    figures = {key: value for entry in entries for key, value in (entry.totals or {}).items() if value is not None}
    keys = [key for key, value in figures.items() if isinstance(value, int | float)]
    rows = ([e.name, e.status, *map(e.figure, keys), len(e.warnings), e.message] for e in entries)
    return csv_text(["name", "status", *keys, "warnings", "message"], rows)


def batch_page(entries: Sequence[Entry], linked: bool) -> bytes:
    """`linked`: each file that was read has a page of its own beside this one."""
    totals = _totals(entries)
    columns = {key: column for key, column in _COLUMNS.items() if totals[key] is not None}

    def row(entry: Entry) -> list[Cell]:
        link = quote(f"{entry.name}.html", errors="surrogateescape")
        return [
            Cell(tag("a", entry.name, href=link) if linked and entry.totals else entry.name),
            Cell(entry.status, over=entry.status != "done"),
            *(page.number(entry.figure(key), unit) for key, (_, unit) in columns.items()),
            page.number(len(entry.warnings), NUMBER),
        ]

    before, after = totals["source_bytes"], totals["packed_bytes"]
    tiles = page.tiles(
        ("Files", f"{len(entries):,}", f"{totals['over_budget']:,} over budget, {totals['failed']:,} failed"),
        ("Packed", BYTES.show(after), f"{change(before, after)} from {BYTES.show(before)}" if before else ""),
        ("Triangles", NUMBER.show(totals["triangles"]), ""),
    )
    headers = ["File", "Status", *(label for label, _ in columns.values()), "Warnings"]
    return page.document(
        "Asset library",
        [
            tiles,
            page.alert("Failed", _failures(entries)),
            page.alert("Over budget", _excesses(entries)),
            page.section("Files", page.sortable(headers, map(row, entries))),
        ],
    )


def _totals(entries: Sequence[Entry]) -> dict[str, Any]:
    def combined(key: str) -> Any:
        figures = [figure for entry in entries if (figure := entry.figure(key)) is not None]
        return (max if key.startswith("max_") else sum)(figures) if figures else None

    return {
        "files": len(entries),
        "done": sum(entry.status == "done" for entry in entries),
        "over_budget": sum(entry.status == "over-budget" for entry in entries),
        "failed": sum(entry.totals is None for entry in entries),
        "unchanged": sum(entry.unchanged for entry in entries),
        **{key: combined(key) for key in _COLUMNS},
    }


def _counts(totals: Mapping[str, Any]) -> str:
    counts = (f"{totals[key]:,} {key.replace('_', ' ')}" for key in ("done", "over_budget", "failed"))
    return f"{counted(totals['files'], 'file')}: {', '.join(counts)} ({totals['unchanged']:,} unchanged)"


def _excesses(entries: Sequence[Entry]) -> list[str]:
    return [f"{entry.name}: {excess['message']}" for entry in entries for excess in entry.over_budget]


def _failures(entries: Sequence[Entry]) -> list[str]:
    return [f"{entry.name}: {entry.message}" for entry in entries if entry.message]
