"""How an option is declared. Flags, panel properties and the settings file are all made from these declarations."""

import inspect
import math
import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from itertools import count
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from ..messages import InputError
from ..units import NUMBER, Unit

T = TypeVar("T", bound=type)


class Described(Protocol):
    """An entry of a table that gives an option its choices, such as a format or a view mode."""

    @property
    def label(self) -> str: ...

    @property
    def help(self) -> str: ...


@dataclass(frozen=True, eq=False)
class Option:
    name: str  # the dataclass field
    default: Any
    label: str
    help: str
    unit: Unit = NUMBER
    range: tuple[float, float] = (0, math.inf)
    choices: Mapping[Any, str | Described] | None = None  # append only: a .blend stores the position
    suggested: Any = None  # where the default is None, a typical value; it also gives the type
    is_path: bool = False  # of a file; empty for none
    is_usual: bool = False  # whether `suggested` is used where it is None, and does not show
    positions: Mapping[Any, int] = field(default_factory=dict)  # of choices that a .blend stores out of their turn
    was_required: bool = False  # a release had no None for it, so a .blend that stores a value means that value
    # Where it applies. An empty tuple is everywhere.
    formats: tuple[str, ...] = ()
    policies: tuple[str, ...] = ()
    file: str | None = None  # the suffixes of the only kinds of exported file that take it, in words
    per_object: bool = False  # whether a rule may set it

    @property
    def key(self) -> str:
        """Its name as a flag and in the settings file, where the value carries the unit."""
        return re.sub(r"_(m|deg|texels|hz|(?<=error_)levels)$", "", self.name).replace("_", "-")

    @property
    def example(self) -> Any:
        return self.suggested if self.default is None else self.default

    @property
    def meanings(self) -> dict[Any, str]:
        """What each choice means."""
        return {value: said if isinstance(said, str) else said.help for value, said in (self.choices or {}).items()}

    @property
    def stored_positions(self) -> dict[Any, int]:
        """What a .blend stores for each choice."""
        in_turn = count()
        return {own: self.positions[own] if own in self.positions else next(in_turn) for own in self.choices or ()}

    def has_effect(self, formats: Collection[str], policy: str) -> bool:
        """Under one of these `formats`, and this refit `policy`."""
        in_format = not self.formats or any(name in formats for name in self.formats)
        return in_format and (not self.policies or policy in self.policies)

    def parse(self, text: str, folder: Path = Path()) -> Any:
        """The value that a person means by `text`. A relative path starts in `folder`."""
        if self.is_path:
            return text.strip() and os.path.normpath(folder.absolute() / Path(text.strip()).expanduser())
        try:
            value = self._parse(text.strip())
        except InputError as error:
            raise InputError(f"{self.key}: {error}") from None
        self.check(value)
        return value

    def text(self, value: Any) -> str:
        """`value` as `parse` reads it."""
        if isinstance(value, tuple):
            return ", ".join(map(str, value))
        if value is None or isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, float) and value.is_integer():  # every digit of a size in bytes
            return f"{value:.0f} {self.unit.symbol}".strip()
        return f"{value:.7g} {self.unit.symbol}".strip() if isinstance(value, float) else str(value)

    def check(self, value: Any) -> None:
        if value is None and self.default is None:
            return
        if self.choices is not None:
            if value not in list(self.choices):
                raise InputError(f'{self.key}: "{value}" is not one of {", ".join(map(str, self.choices))}')
        elif isinstance(self.example, tuple):
            if not isinstance(value, tuple) or (self.example and len(value) != len(self.example)):
                raise InputError(f"{self.key}: needs values like {self.text(self.example) or 'a, b'}")
            for item in value:
                self._check_one(item, type(self.example[0]) if self.example else str)
        else:
            self._check_one(value, type(self.example))

    def _check_one(self, value: Any, kind: type) -> None:
        accepted, noun = {int: (Integral, "a whole number"), float: (Real, "a number")}.get(kind, (kind, kind.__name__))
        if not isinstance(value, accepted):
            raise InputError(f"{self.key}: {value!r} is not {noun}")
        low, high = self.range
        if kind in (int, float) and not (math.isfinite(number := float(str(value))) and low <= number <= high):
            limits = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
            raise InputError(f"{self.key}: {number:g} is out of range: {limits} {self.unit.symbol}".strip())

    def _parse(self, text: str) -> Any:
        # Not "": an unset variable must not lift a budget.
        unset = ("none", "off", "auto") if self.is_usual else ("none", "off")
        if self.default is None and text.lower() in unset:
            return None
        if self.choices is not None:
            return {str(choice): choice for choice in self.choices}.get(text.lower().replace("_", "-"), text)
        if isinstance(self.example, str):
            return text
        if self.example == ():
            return tuple(item.strip() for item in text.split(",") if item.strip())
        if isinstance(self.example, tuple):
            return tuple(
                self._number(item, self.example[0])
                for item in re.split(r"\s*[,xX\N{MULTIPLICATION SIGN}]\s*|\s+", text)
            )
        if isinstance(self.example, bool):
            return {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}.get(
                text.lower(), text
            )
        return self._number(text, self.example)

    def _number(self, text: str, like: float) -> float:
        number = self.unit.parse(text)
        is_whole = math.isfinite(number) and abs(number - round(number)) < 1e-6
        return round(number) if isinstance(like, int) and is_whole else number


def option(default: Any, label: str, help: str, **more: Any) -> Any:
    """A dataclass field that is an Option; `more` are Option's further fields."""
    return field(default=default, metadata={"label": label, "help": help, **more})


def with_fields(made: Mapping[str, Any]) -> Callable[[T], T]:
    """Put under `@dataclass`: fields that are made from a table, which come before those that are written out."""

    def add(cls: T) -> T:
        cls.__annotations__ = dict.fromkeys(made, float | None) | inspect.get_annotations(cls)
        for name, declared in made.items():
            setattr(cls, name, declared)
        return cls

    return add


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options, checked when it is made."""

    scope: ClassVar[Mapping[str, Any]] = {}  # where its options apply, unless one says otherwise

    def __post_init__(self) -> None:
        for declared in self.declared():
            declared.check(getattr(self, declared.name))

    @classmethod
    @cache
    def declared(cls) -> tuple[Option, ...]:
        return tuple(Option(f.name, f.default, **{**cls.scope, **f.metadata}) for f in fields(cls))
