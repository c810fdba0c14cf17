"""The entries of the `accept` option: a kind of problem, such as `crack`, or one with its size, `crack=1.2mm`."""

import difflib
import re
from collections.abc import Iterable
from typing import NamedTuple

from ..model.messages import CANNOT_HOLD, InputError
from ..model.units import BYTES, LENGTH, NUMBER, Unit
from .checks import CHECKS

ALL_NOT_HELD = "not-held"  # whatever the cause
SHAPE_KEY_GAP = "shape-key-gap"  # the one such cause that has a length
_CLEARLY_WORSE = 1.5  # times the accepted size. Rounding alone changes a worst error by less when a mesh is edited


class Entry(NamedTuple):
    kind: str
    size: float | None  # None for any

    @property
    def unit(self) -> Unit:
        return _units()[self.kind]

    @property
    def text(self) -> str:
        """As `parse` reads it, to three digits."""
        if self.size is None:
            return self.kind
        size, symbol = (self.size * 1e3, "mm") if self.unit is LENGTH else (self.size, "")
        return f"{self.kind}={size:.0f}{symbol}" if size >= 100 else f"{self.kind}={size:.3g}{symbol}"

    def is_for(self, kind: str) -> bool:
        return self.kind == kind or (self.kind == ALL_NOT_HELD and kind in (*CANNOT_HOLD, SHAPE_KEY_GAP))

    def allows(self, size: float) -> bool:
        """Where causes are counted, one more is clearly worse."""
        return self.size is None or size <= self.size * (1 if self.unit is NUMBER else _CLEARLY_WORSE)


def kind_of(check: str) -> str:
    """The short name of a problem's `check`."""
    if check in CHECKS:
        check = check.rpartition("_")[0].removesuffix("_error")
    return check.replace("_", "-")


def parse(text: str) -> Entry:
    name, has_size, size = (piece.strip() for piece in text.partition("="))
    spellings = _spellings()
    if not (kind := spellings.get(_plain(name))):
        close = difflib.get_close_matches(_plain(name), spellings, n=1)
        hint = f"did you mean {spellings[close[0]]}?" if close else f"the choices are {', '.join(_units())}"
        raise InputError(f'accept: "{name}" is no check, nor a check with its size such as crack=1.2mm; {hint}')
    if not has_size:
        return Entry(kind, None)
    if kind == ALL_NOT_HELD:
        raise InputError(f"accept: {kind} has no size. Name one of its causes, such as not-a-mesh=1")
    try:
        value = _units()[kind].parse(size)
    except InputError as error:
        raise InputError(f"accept: {kind}: {error}") from None
    if value < 0:
        raise InputError(f"accept: {kind}: a size cannot be negative")
    return Entry(kind, value)


def entry_for(kind: str, texts: Iterable[str]) -> Entry | None:
    """The last of these entries that is for this kind of problem."""
    return next((entry for entry in map(parse, reversed(list(texts))) if entry.is_for(kind)), None)


def _units() -> dict[str, Unit]:
    """Of each kind's size."""
    measured = {kind_of(key): check.unit for key, check in CHECKS.items()}
    causes = dict.fromkeys(("left-out", ALL_NOT_HELD, *sorted(CANNOT_HOLD)), NUMBER)
    return {**measured, "packed-bytes": BYTES, **causes, SHAPE_KEY_GAP: LENGTH}


def _spellings() -> dict[str, str]:
    """A check goes by its JSON key, its label and its view mode too."""
    others = {_plain(name): kind_of(key) for key, own in CHECKS.items() for name in (key, own.label, own.mode)}
    return others | {kind: kind for kind in _units()}


def _plain(name: str) -> str:
    return re.sub(r"[\s_]+", "-", name.lower())
