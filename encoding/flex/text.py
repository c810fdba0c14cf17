"""A layout as people write it: `position=float32 / normal=snorm8, uv=half`, or `unreal, full-precision-uvs`."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from typing import NamedTuple

from ...model.messages import InputError
from .codecs import CODECS
from .records import ATTRIBUTES, COLORS, MAX_INFLUENCES, UV_MAPS, role_of

NONE = "none"
_OPTIONAL = ("tangent", "uv", "color", "attribute")
_KEYS = (*CODECS, "influences", *UV_MAPS, *COLORS, *ATTRIBUTES)
_SPELLINGS = {"colour": "color", "float16": "half"}


class Pin(NamedTuple):
    codec: str
    stream: int


@dataclass(frozen=True)
class Pins:
    fields: Mapping[str, Pin] = field(default_factory=dict)  # by semantic or role, in the order of the text
    last_stream: int = 0
    influences: int | None = None

    def key_of(self, semantic: str) -> str | None:
        """`uv1` goes before `uv`."""
        return next((key for key in (semantic, role_of(semantic)) if key in self.fields), None)


def words_of(text: str) -> list[str]:
    text = re.sub(r"\s*[=:]\s*", "=", text.lower().replace("_", "-"))
    return re.findall(r"[/|]|[^\s,;/|]+", re.sub("|".join(_SPELLINGS), lambda found: _SPELLINGS[found[0]], text))


@cache
def parse_pins(text: str) -> Pins:
    given: dict[str, Pin] = {}
    stream = 0
    for word in words_of(text):
        if word in "/|":
            stream += 1
            continue
        key, _, codec = word.partition("=")
        if key not in _KEYS:
            raise InputError(f'layout: "{key}" is not a field. The fields are {_in_brief(_KEYS)}')
        if key in given:
            raise InputError(f"layout: {key} is given twice")
        if codec not in (choices := _choices(role_of(key))):
            fault = f'cannot be "{codec}"' if codec else "needs a value after an equals sign"
            raise InputError(f"layout: {key} {fault}. The choices are {_in_brief(choices)}")
        given[key] = Pin(codec, stream)
    influences = given.pop("influences", None)
    return Pins(given, stream, int(influences.codec) if influences else None)


def _choices(role: str) -> list[str]:
    if role == "influences":
        return [str(count + 1) for count in range(MAX_INFLUENCES)]
    return [*CODECS[role], *[NONE] * (role in _OPTIONAL)]


def _in_brief(names: Iterable[str]) -> str:
    """With a run such as oct4, oct5... as "oct4 to oct16"."""
    runs = ([*run] for _, run in groupby(names, role_of))
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)
