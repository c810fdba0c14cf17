"""All that a job can be told, and how that differs from object to object."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

from ..encoding.options import Budgets, PackOptions
from ..model.messages import InputError
from ..model.options.memory import MemoryOptions
from ..model.options.option import Option, Options
from ..model.options.refit import AvatarOptions, RefitBudgets, RefitOptions

GROUPS: dict[str, type[Options]] = {
    "pack": PackOptions,
    "budgets": Budgets,
    "memory": MemoryOptions,
    "refit": RefitOptions,
    "refit_budgets": RefitBudgets,
    "avatar": AvatarOptions,
}
OPTIONS: dict[str, Option] = {option.name: option for group in GROUPS.values() for option in group.declared()}
PER_OBJECT: dict[str, Option] = {name: option for name, option in OPTIONS.items() if option.per_object}


@dataclass(frozen=True)
class Rule:
    """Other `values`, by option name, for the objects whose name matches the shell-style `pattern`."""

    pattern: str
    values: Mapping[str, Any]

    def __post_init__(self) -> None:
        _require_known(self.values, PER_OBJECT, "cannot be set for single objects")


@dataclass(frozen=True, kw_only=True)
class Settings:
    pack: PackOptions = field(default_factory=PackOptions)
    budgets: Budgets = field(default_factory=Budgets)
    memory: MemoryOptions = field(default_factory=MemoryOptions)
    refit: RefitOptions = field(default_factory=RefitOptions)
    refit_budgets: RefitBudgets = field(default_factory=RefitBudgets)
    avatar: AvatarOptions = field(default_factory=AvatarOptions)
    rules: tuple[Rule, ...] = ()  # a later one wins

    def updated(self, **values: Any) -> "Settings":
        """With these options set for every object, whatever the rules said."""
        _require_known(values, OPTIONS, "is not an option")
        rules = (Rule(rule.pattern, {n: v for n, v in rule.values.items() if n not in values}) for rule in self.rules)
        groups: dict[str, Any] = {
            name: replace(getattr(self, name), **changes)
            for name, group in GROUPS.items()
            if (changes := {o.name: values[o.name] for o in group.declared() if o.name in values})
        }
        return replace(self, rules=tuple(rule for rule in rules if rule.values), **groups)

    def with_rules(self, rules: Iterable[Rule]) -> "Settings":
        return replace(self, rules=(*self.rules, *rules))

    def for_object(self, name: str) -> "Settings":
        values = {n: v for rule in self.rules if fnmatchcase(name, rule.pattern) for n, v in rule.values.items()}
        return replace(self, rules=()).updated(**values) if values else self


def _require_known(values: Mapping[str, Any], known: Mapping[str, Option], complaint: str) -> None:
    for name in values:
        if name not in known:
            raise InputError(f"{name} {complaint}")
