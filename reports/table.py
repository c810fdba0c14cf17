"""Tables, for a terminal and for a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence

from ..model.messages import Notice

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def printable(text: str) -> str:
    """A name from a user's file, with nothing in it that a terminal would act on."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The first column is aligned left, the others right. An empty row draws a rule."""
    cells = [list(headers), [], *([printable(cell) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in cells if row) for column in range(len(headers))]

    def line(row: list[str]) -> str:
        first, *others = row or ["-" * width for width in widths]
        return "  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]).rstrip()

    return "\n".join(map(line, cells))


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def section(title: str, lines: Iterable[str]) -> str:
    """Nothing at all where there are no lines."""
    body = [f"  {printable(line)}" for line in lines]
    return "\n".join([title, *body]) if body else ""


def warnings_text(notices: Iterable[Notice]) -> str:
    return section("Warnings", warning_lines(notices))


def warning_lines(notices: Iterable[Notice]) -> list[str]:
    """A warning that many objects have is given once."""
    objects: dict[str, list[str]] = {}
    for notice in notices:
        objects.setdefault(notice.message, []).extend([notice.object] if notice.object else [])

    return [f"{some(names)}: {message}" if names else message for message, names in objects.items()]


def csv_text(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    out = io.StringIO()
    csv.writer(out).writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in row]
        for row in (headers, *rows)
    )
    return out.getvalue()
