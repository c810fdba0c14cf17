"""A file's sections while they are being written."""

import json
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from ...model.animation.hierarchy import Properties
from ...model.arrays import Records
from ...model.messages import InputError
from . import layout
from .layout import SECTIONS

Span = tuple[int, int]


class Sections:
    """They only grow at their ends, which is what makes spans lie end to end. Each takes arrays or rows, not both."""

    def __init__(self) -> None:
        self.counts = dict.fromkeys(SECTIONS, 0)
        self._chunks: dict[str, list[Any]] = {name: [] for name in SECTIONS}
        self._rows: dict[str, list[Any]] = {name: [] for name in SECTIONS}  # numpy converts them faster all at once
        self._stored: dict[Hashable, int] = {}
        self.name("")

    def array(self, section: str, elements: Records) -> Span:
        self._chunks[section].append(np.ascontiguousarray(elements, SECTIONS[section]).view(np.uint8))
        return self._grown(section, len(elements))

    def rows(self, section: str, rows: Sequence[Any]) -> Span:
        self._rows[section] += rows
        return self._grown(section, len(rows))

    def row(self, section: str, *values: Any) -> int:
        return self.rows(section, [values])[0]

    def nothing(self, section: str) -> Span:
        return self.counts[section], 0

    def once(self, add: Callable[[], int], *key: Hashable) -> int:
        if key not in self._stored:
            self._stored[key] = add()
        return self._stored[key]

    def name(self, text: str) -> int:
        return self._text("strings", text.encode(errors="replace")[: layout.MAX_NAME_BYTES])

    def properties(self, values: Properties) -> int:
        if not values:
            return 0
        self._text("properties", b"")
        text = json.dumps(values, ensure_ascii=False, separators=(",", ":"))
        return self._text("properties", text.encode(errors="replace"))

    def finished(self) -> dict[str, Records]:
        return {name: as_stored(name, self._joined(name)) for name in SECTIONS}

    def _joined(self, section: str) -> Records:
        """A large mesh that is alone in its section is not copied."""
        if rows := self._rows[section]:
            return np.array(rows, SECTIONS[section])
        chunks = self._chunks[section]
        return np.frombuffer(chunks[0] if len(chunks) == 1 else b"".join(chunks), SECTIONS[section])

    def _text(self, section: str, text: bytes) -> int:
        if (section, text) not in self._stored:
            self._chunks[section].append(text + b"\0")
            self._stored[section, text] = self._grown(section, len(text) + 1)[0]
        return self._stored[section, text]

    def _grown(self, section: str, count: int) -> Span:
        self.counts[section] += count
        return self.counts[section] - count, count


def as_stored(section: str, records: Records) -> Records:
    """An extension that holds only zeros is left out."""
    if not layout.all_finite(records):
        what = section.replace("_", " ")
        raise InputError(f"the scene's {what} hold a number that is NaN or too large for a 32-bit float")
    return records[:0] if section in layout.EXTENDS and not records.view(np.uint8).any() else records
