"""Options as Blender properties. A .blend stores their names, units and order of choices: never change them."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import bpy
from bpy import props

from ...model.options.option import Option
from ...model.units import BYTES, DEGREES, LENGTH, SHARE, Unit

OnChange = Callable[[Any, Any], None]

# Unit -> what one of its base unit is stored as, and how Blender shows that. The camera unit is millimetres and,
# unlike Blender's length, is not multiplied by the scene's unit scale.
_STORED: dict[Unit, tuple[float, dict[str, Any]]] = {
    LENGTH: (1e3, {"unit": "CAMERA", "precision": 3, "step": 1}),
    DEGREES: (math.pi / 180, {"subtype": "ANGLE", "precision": 3, "step": 1}),
    BYTES: (1e-6, {}),
    SHARE: (100, {"subtype": "PERCENTAGE", "precision": 0, "soft_max": 100}),
}
_STORED_AS = {LENGTH: "millimetres", DEGREES: "radians", BYTES: "megabytes"}  # whatever a name's suffix says
_LARGEST = 2**31 - 1


def declarations(options: Iterable[Option], on_change: OnChange | None) -> dict[str, Any]:
    """A property for each option; one that may be None also gets a switch, `use_<name>`."""
    declared = {}
    for option in options:
        common: dict[str, Any] = {"name": _label(option), "description": _description(option), "options": set()}
        common |= {"update": on_change} if on_change else {}
        declared[option.name] = _declaration(option, common)
        if option.default is None:
            declared[f"use_{option.name}"] = props.BoolProperty(**common, **_switch_storage(option))
        if option.is_usual:
            declared[f"{option.name}_is_set"] = props.BoolProperty(options={"HIDDEN"})
    return declared


def get_value(group: Any, option: Option) -> Any:
    if option.default is None and not getattr(group, f"use_{option.name}"):
        return None
    return _value(group, option)


def _value(group: Any, option: Option) -> Any:
    stored = getattr(group, option.name)
    if option.is_path:
        return option.parse(stored and bpy.path.abspath(stored))
    if option.choices or option.example == ():
        return option.parse(stored)
    if isinstance(option.example, tuple):
        return tuple(stored)
    if isinstance(option.example, float):
        return float(f"{stored / _STORED.get(option.unit, (1,))[0]:.6g}")  # without the noise of float32
    return stored


def set_value(group: Any, option: Option, value: Any) -> None:
    if option.default is None:
        setattr(group, f"use_{option.name}", value is not None)
    if value is not None:
        setattr(group, option.name, _stored(option, value))


def _switch_storage(option: Option) -> dict[str, Any]:
    """Older files and scripts set some options without a switch, so for those it follows from the value.

    Presets have stored usual values too, so those count as set only where the switch has been turned on.
    """

    def is_used(group: Any) -> bool:
        if option.is_usual:
            return bool(getattr(group, f"{option.name}_is_set") or _value(group, option) != option.suggested)
        return bool(group.is_property_set(option.name))

    def use(group: Any, used: bool) -> None:
        if option.is_usual:
            setattr(group, f"{option.name}_is_set", used)
        if used:
            setattr(group, option.name, getattr(group, option.name))
        else:
            group.property_unset(option.name)

    return {"get": is_used, "set": use} if option.was_required or option.is_usual else {}


def _stored(option: Option, value: Any) -> Any:
    if option.choices or option.example == ():
        return option.text(value)
    return value * _STORED.get(option.unit, (1,))[0] if isinstance(option.example, float) else value


def _label(option: Option) -> str:
    symbol = "MB" if option.unit is BYTES else "" if option.unit in _STORED else option.unit.symbol
    return f"{option.label} ({symbol})" if symbol else option.label


def _description(option: Option) -> str:
    stored_as = _STORED_AS.get(option.unit)
    return f"{option.help}. A script gives this in {stored_as}" if stored_as else option.help


def _declaration(option: Option, common: dict[str, Any]) -> Any:
    example = option.example
    common = {**common, "default": _stored(option, example)}
    if option.choices:
        positions = option.stored_positions
        items = [(str(own), _title(option, own), meaning, positions[own]) for own, meaning in option.meanings.items()]
        return props.EnumProperty(items=items, **common)
    if option.is_path:
        relative = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()  # always so before
        return props.StringProperty(subtype="FILE_PATH", **common | {"options": relative})
    if example in ((), ""):
        return props.StringProperty(**common)
    if isinstance(example, bool):
        return props.BoolProperty(**common)

    scale, display = _STORED.get(option.unit, (1, {}))
    low, high = (min(max(limit * scale, -_LARGEST), _LARGEST) for limit in option.range)
    if isinstance(example, tuple):
        vector: Any = props.IntVectorProperty if isinstance(example[0], int) else props.FloatVectorProperty
        return vector(size=len(example), min=low, max=high, **common)
    if isinstance(example, int):
        return props.IntProperty(min=int(low), max=int(high), **common)
    return props.FloatProperty(min=low, max=high, **display, **common)


def _title(option: Option, choice: object) -> str:
    if label := getattr((option.choices or {})[choice], "label", None):
        return str(label)
    if isinstance(choice, int):
        return f"{choice} {option.name.rpartition('_')[2].title()}"  # weight_bytes, normal_bits
    return str(choice).replace("-", " ").title().replace("Uv", "UV")
