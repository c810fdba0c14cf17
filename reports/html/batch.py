"""The page of a batch, which links to each file's own."""

from collections.abc import Sequence
from urllib.parse import quote

from ...analysis.verdict import LABELS, SAFE
from ...model.units import BYTES, NUMBER, change
from ..baseline import Changes
from ..batch import (
    Entry,
    accepted_lines,
    batch_headline,
    columns_of,
    settings_file_lines,
    times_over,
    totals_of,
    troubles_of,
    warnings_by_file,
)
from . import page
from .page import Cell, Html, tag

INDEX, _TITLE = "index.html", "Asset library"


def batch_page(entries: Sequence[Entry], changes: Changes | None = None) -> bytes:
    """Each file that was read has a page of its own beside this one."""
    totals = totals_of(entries)
    columns = columns_of(totals)

    def named(entry: Entry) -> Html:
        name, link = page.breakable(entry.name), quote(f"{entry.name}.html", errors="surrogateescape")
        return tag("a", name, href=link) if entry.totals else name

    def judged(entry: Entry) -> Cell:
        if entry.verdict:
            return page.verdict_cell(entry.verdict)
        return Cell(entry.why_unjudged.capitalize(), 0 if entry.totals else len(LABELS), over=not entry.totals)

    def row(entry: Entry) -> list[Cell]:
        return [
            Cell(named(entry)),
            judged(entry),
            Cell(entry.worst, over=bool(entry.worst)),
            *(page.number(entry.figure(key), unit) for key, (_, unit) in columns.items()),
            page.number(len(entry.warnings), NUMBER),
        ]

    before, after = totals["source_bytes"], totals["packed_bytes"]
    tiles = page.tiles(
        ("Files", f"{len(entries):,}", f"{totals['verdicts'][SAFE]:,} safe"),
        ("All files", BYTES.show(totals["file_bytes"]), "as they are exported"),
        ("Texture memory", BYTES.show(totals["texture_bytes"]), "with mipmaps"),
        ("Packed meshes", BYTES.show(after), f"{change(before, after)} from {BYTES.show(before)}" if before else ""),
        ("Triangles", NUMBER.show(totals["triangles"]), ""),
    )
    headers = ["File", "Verdict", "Worst problem", *(label for label, _ in columns.values()), "Warnings"]
    troubles = {
        title: [page.joined([named(entry), f": {said}"]) for entry, said in found]
        for title, found in troubles_of(entries).items()
    }
    all_safe = totals["verdicts"][SAFE] == len(entries)
    worst_first = sorted(entries, key=lambda entry: (-(judged(entry).value or 0), -times_over(entry.worst_problem)))
    return page.document(
        _TITLE,
        [
            page.verdict(batch_headline(entries, totals), False if any(troubles.values()) else all_safe or None),
            tiles,
            *(page.alert(title, lines) for title, lines in troubles.items()),
            page.since_baseline(changes),
            page.section("Files", page.sortable(headers, map(row, worst_first))),
            page.section("Accepted", page.card(page.bullets(accepted_lines(entries)))),
            page.section("Warnings", page.card(page.bullets(warnings_by_file(entries)))),
            page.section("Settings files", page.card(page.bullets(settings_file_lines(entries)))),
        ],
    )


def way_back(name: str) -> Html:
    """For the page of the file with this name: its folders, and a link to the library's page."""
    index = "../" * name.count("/") + INDEX
    return tag("nav", tag("a", _TITLE, href=index), *(f" / {step}" for step in name.split("/")), class_="note")
