"""The overrides that belong to one target: an object's format and layout, and whatever Fix has given it.

While another target is chosen they are set aside in the object's `fixes`, as JSON: target -> option -> text.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from ...analysis.settings import PER_OBJECT
from ...targets.table import Target, target_of
from .properties import get_value
from .saved import overridden, override, own_objects, save


def apply_fix(scene: Any, objects: Iterable[Any], values: Mapping[str, Any]) -> None:
    objects, target = list(objects), target_of(scene.vertpack).name
    override(objects, values)
    for obj in objects:
        fixes = _fixes(obj)
        fixes[target] = fixes.get(target, {}) | _texts(obj, values)
        obj.vertpack.fixes = json.dumps(fixes)


def choose(scene: Any, target: Target, with_fixes: bool = True) -> tuple[int, int]:
    """Gives the number of objects whose overrides were set aside, and of those that got theirs back."""
    before, set_aside, restored = target_of(scene.vertpack).name, 0, 0
    save(scene, target.values)
    for obj in own_objects(scene).values():
        if not (obj.is_editable and obj.is_property_set("vertpack")):
            continue
        fixes = _fixes(obj)
        fixes[before] = _texts(obj, (*target.values, *fixes.get(before, ())))
        for name in fixes[before]:
            setattr(obj.vertpack, f"override_{name}", False)
        returning = fixes.get(target.name, {}) if with_fixes else {}
        override([obj], {name: PER_OBJECT[name].parse(text) for name, text in returning.items()})
        obj.vertpack.fixes = json.dumps({name: texts for name, texts in fixes.items() if texts})
        set_aside += bool(fixes[before] and not returning)
        restored += bool(returning)
    return set_aside, restored


def _fixes(obj: Any) -> dict[str, dict[str, str]]:
    return dict(json.loads(obj.vertpack.fixes or "{}"))


def _texts(obj: Any, names: Iterable[str]) -> dict[str, str]:
    """Of those that it overrides now: the artist may have changed or removed one."""
    wanted = set(names)
    return {own.name: own.text(get_value(obj.vertpack, own)) for own in overridden(obj) if own.name in wanted}
