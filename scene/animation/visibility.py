"""Objects that their animation hides and shows. A file does that by a scale of zero, which every engine plays."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..lookup import view_layer_of
from ..rigs import armature_of
from .actions import curves_for

_SWITCHES = ("hide_viewport", "hide_render")


def switches_of(obj: Any) -> tuple[str, ...]:
    """The properties by which its animation hides it."""
    return tuple(name for name in _SWITCHES if curves_for(obj, name)) if obj.animation_data else ()


def can_vanish(obj: Any) -> bool:
    """Whether a scale of zero takes from view all that hiding it would, and no more."""
    return obj.type not in ("ARMATURE", "CAMERA", "LIGHT") and not armature_of(obj)


def vanishing(objects: Iterable[Any]) -> dict[Any, tuple[str, ...]]:
    """Those that a clip can hide and show, with their switches."""
    return {obj: own for obj in objects if obj.animation_data and can_vanish(obj) and (own := switches_of(obj))}


def shown_later(scene: Any) -> list[Any]:
    """The objects that only their animation hides just now."""
    if not (hidden := [obj for obj in scene.objects if obj.hide_viewport and _is_ever_shown(obj)]):
        return []
    view_layer = view_layer_of(scene)
    shown = {obj for collection in _visible(view_layer.layer_collection) for obj in collection.objects}
    return [obj for obj in hidden if obj in shown and not obj.hide_get(view_layer=view_layer)]


def _is_ever_shown(obj: Any) -> bool:
    curves = curves_for(obj, "hide_viewport")
    return any(own.driver or own.modifiers or not all(key.co.y for key in own.keyframe_points) for own in curves)


def _visible(layer_collection: Any) -> Iterator[Any]:
    if not (layer_collection.exclude or layer_collection.hide_viewport or layer_collection.collection.hide_viewport):
        yield layer_collection.collection
        for child in layer_collection.children:
            yield from _visible(child)
