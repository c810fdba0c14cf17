"""Quantities as people type and read them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from .messages import InputError, counted

_QUANTITY = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([^\d\s.,]*)")

_SPELT_OUT = {
    **{
        f"{word}metre": f"{letter}m"
        for word, letter in {"micro": "u", "milli": "m", "centi": "c", "": "", "kilo": "k"}.items()
    },
    **{f"{word}byte": f"{word[:1]}b" for word in ("", "kilo", "mega", "giga")},
    "degree": "deg",
    "second": "s",
    "minute": "min",
}


@dataclass(frozen=True)
class Unit:
    """`factors` turn each suffix that may be typed into the base unit. Without "" a bare number is ambiguous."""

    symbol: str
    example: str
    factors: Mapping[str, float] = field(hash=False)

    def parse(self, text: str) -> float:
        match = _QUANTITY.fullmatch(text.strip().casefold())
        if not match:
            hint = ", with a point for decimals and no thousands separator" if "," in text else ""
            raise InputError(f'"{text}" is not a number such as {self.example}{hint}')
        number, suffix = float(match[1]), _SPELT_OUT.get(match[2].removesuffix("s").replace("meter", "metre"), match[2])
        if suffix in self.factors:
            return number * self.factors[suffix]
        if suffix:
            raise InputError(f'"{text}" has an unknown unit; write it like {self.example}')
        if number:
            raise InputError(f'"{text}" needs a unit, as in {self.example}')
        return 0.0

    def show(self, value: float | None) -> str:
        if value is None:
            return "-"
        if self is TRIANGLES:
            return counted(round(value), "triangle")
        if self is BYTES:
            return _scaled(value, {"GB": 1e9, "MB": 1e6, "kB": 1e3, "B": 1})
        if self is LENGTH:
            return _scaled(value, {"m": 1, "mm": 1e-3})
        return f"{figure(value)}{'' if self is DEGREES else ' '}{self.symbol}".strip()


def figure(value: float) -> str:
    """Three significant digits and no exponent. Under a millionth, in any unit shown, there is only float rounding."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    rounded = f"{value:.3g}" if abs(value) >= 1e-4 else f"{value:.2g}"
    return "<0.000001" if 0 < abs(float(rounded)) < 1e-6 else f"{Decimal(rounded):f}"


def change(before: int, after: int) -> str:
    if not before:
        return "-"
    percent = round(100 * (after / before - 1))
    return f"{percent:+d}%" if percent else "0%"


def _scaled(value: float, sizes: Mapping[str, float]) -> str:
    symbol = next((symbol for symbol, size in sizes.items() if abs(value) >= size), list(sizes)[-1])
    return f"{figure(value / sizes[symbol])} {symbol}"


_METRES = {"um": 1e-6, "µm".casefold(): 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3, "in": 0.0254, "ft": 0.3048}
_BYTES = {"kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 2.0**10, "mib": 2.0**20, "gib": 2.0**30}

LENGTH = Unit("m", "0.5mm", _METRES)  # shown in millimetres, stored in metres: a bare number could mean either
DISTANCE = Unit("m", "20m", {"": 1, **_METRES})
BYTES = Unit("B", "20MB", {"": 1, "b": 1, **_BYTES})
DEGREES = Unit("°", "0.5deg", {"": 1, "deg": 1, "°": 1})
PIXELS = Unit("px", "1px", {"": 1, "px": 1, "pixel": 1, "pixels": 1})
TEXELS = Unit("texels", "0.5", {"": 1, "texel": 1, "texels": 1})
SHARE = Unit("", "0.4 or 40%", {"": 1, "%": 0.01})
HERTZ = Unit("Hz", "60", {"": 1, "hz": 1, "fps": 1})
MILLISECONDS = Unit("ms", "2.04ms", {"": 1, "ms": 1, "us": 1e-3, "µs".casefold(): 1e-3})
SECONDS = Unit("s", "90s or 10min", {"": 1, "s": 1, "min": 60, "h": 3600})
LEVELS = Unit("levels", "1", {"": 1, "level": 1, "levels": 1})  # of 8-bit sRGB
TRIANGLES = Unit("triangles", "0", {"": 1, "triangle": 1, "triangles": 1})
NUMBER = Unit("", "4", {"": 1})
