"""`vertpack.toml`: options at the top, and `[objects."PATTERN"]` tables for the objects whose names match."""

import difflib
import json
import os
import re
import tomllib
import unicodedata
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ..analysis.settings import GROUPS, OPTIONS, PER_OBJECT, Rule, Settings
from ..model.messages import InputError, Notice
from ..model.options.option import Option

FILE_NAME = "vertpack.toml"
_BY_KEY = {option.key: option for option in OPTIONS.values()}


def nearest_file(asset: Path) -> Path | None:
    """The one in the asset's folder, or else in the nearest folder above it."""
    # Without "..", or the folders that the path only passes through would count as above it.
    folders = Path(os.path.normpath(asset.absolute())).parents
    return next((file for folder in folders if (file := folder / FILE_NAME).is_file()), None)


def read_settings(path: Path, base: Settings) -> Settings:
    """`base`, with whatever the file sets."""
    try:
        document = _document(path.read_text(encoding="utf-8-sig"))
        rules = [_rule(pattern, table, path.parent) for pattern, table in _tables(document.pop("objects", {}))]
        settings = base.updated(**_values(document, None, path.parent)).with_rules(rules)
        _ = settings.variants  # checks each rule's values against the others
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return settings


def unmatched_rules(settings: Settings, names: Collection[str]) -> list[Notice]:
    """Such a rule is often a misspelt name, and its budget would then never fail."""
    notices = []
    for pattern, only in {rule.pattern: rule.name for rule in settings.rules}.items():
        if not (only in names if only else any(fnmatchcase(name, pattern) for name in names)):
            close = "".join(f'; did you mean "{name}"?' for name in difflib.get_close_matches(pattern, names, n=1))
            notices.append(Notice("unmatched-rule", None, f'the rule for "{pattern}" matches no object{close}'))
    return notices


def settings_text(settings: Settings) -> str:
    """The options that are not at their defaults, every refit option, and the rules."""
    values = {
        option.name: value
        for name, group in GROUPS.items()
        for option in group.declared()
        if (value := getattr(getattr(settings, name), option.name)) != option.default
        or (name == "refit" and value is not None)
    }
    lines, repeats = setting_lines(values), len({rule.pattern for rule in settings.rules}) < len(settings.rules)
    for rule in settings.rules:
        heading = f"[[objects]]\nname = {_quoted(rule.pattern)}" if repeats else rule_heading(rule.pattern)
        lines += ["", heading, *setting_lines(rule.values)]
    return "\n".join([*lines, ""])


def rule_heading(pattern: str) -> str:
    return f"[objects.{_quoted(pattern)}]"


def _document(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
        if pasted := re.search("[\xa0\u2018\u2019\u201c\u201d\u201e]", line):
            hint = f". It has a {unicodedata.name(pasted[0]).lower()}, as word processors write: type a plain one"
        else:
            hint = '. Words and values with units need quotes: "0.5mm"' if re.match(r'[^"]*=[^"]*$', line) else ""
        raise InputError(f"is not valid TOML: {error}: `{line.strip()}`{hint}") from None


def _tables(objects: Any) -> list[tuple[str, dict[str, Any]]]:
    """A pattern can be the key of only one table, so where one comes twice they are all `[[objects]]` with a name."""
    if isinstance(objects, dict) and all(isinstance(table, dict) for table in objects.values()):
        return list(objects.items())
    if isinstance(objects, list) and all(
        isinstance(table, dict) and isinstance(table.get("name"), str) for table in objects
    ):
        return [(table.pop("name"), table) for table in objects]
    raise InputError('objects: write each rule as a table, such as [objects."Chair*"]')


def _rule(pattern: str, table: Mapping[str, Any], folder: Path) -> Rule:
    try:
        return Rule(pattern, _values(table, pattern, folder))
    except InputError as error:
        raise InputError(f'in [objects."{pattern}"]: {error}') from None


def _values(table: Mapping[str, Any], pattern: str | None, folder: Path) -> dict[str, Any]:
    values = {}
    for key, value in table.items():
        option = _option(key, value)
        if pattern is not None and option.name not in PER_OBJECT:
            raise InputError(f"{key} holds for the whole scene: move it above the first rule")
        if option.name in values:
            raise InputError(f"{option.key} is set twice")
        text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        values[option.name] = option.parse(text, folder)
    return values


def _option(key: str, value: Any) -> Option:
    if option := _BY_KEY.get(spelled := key.lower().replace("_", "-")):
        return option
    if isinstance(value, dict):
        raise InputError(f'unknown table "{key}": options go at the top, rules under [objects."Cube.001"]')
    close = difflib.get_close_matches(spelled, _BY_KEY, n=1)
    raise InputError(f'unknown key "{key}"' + (f"; did you mean {close[0]}?" if close else ""))


def setting_lines(values: Mapping[str, Any]) -> list[str]:
    def written(option: Option, value: Any) -> str:
        text = option.text(value)
        return text if isinstance(value, int | float) and " " not in text else _quoted(text)

    return [f"{OPTIONS[name].key} = {written(OPTIONS[name], value)}" for name, value in values.items()]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # a JSON string is a TOML one
