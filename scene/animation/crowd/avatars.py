"""Finding the skinned objects of a scene, including those that only appear later."""

from collections.abc import Iterator
from typing import Any

from ....model.messages import InputError, listed
from ...lookup import depsgraph_of, view_layer_of
from ...read.survey import survey
from ...rigs import armature_of


def shown_objects(scene: Any) -> list[Any]:
    """Those that the viewport shows, or may show at another frame."""
    layer = view_layer_of(scene)
    objects = dict.fromkeys(_in_shown_collections(layer.layer_collection))
    return [obj for obj in objects if _may_show(obj) and not obj.hide_get(view_layer=layer)]


def skinned_by_owner(scene: Any) -> dict[Any, list[Any]]:
    """The skinned objects that each object draws: itself, or what it instances."""
    depsgraph = depsgraph_of(scene)
    found = {obj: dict.fromkeys(_skinned_in(obj, ())) for obj in shown_objects(scene)}
    for use in survey(depsgraph, None):  # what particles and Geometry Nodes instance shows only once evaluated
        if use.armature:
            found.setdefault(use.owner, {})[use.source] = None
    return {owner: list(sources) for owner, sources in found.items() if sources}


def find_armature(scene: Any, name: str | None) -> Any:
    """The armature of that name, or the only one that deforms a mesh."""
    deforming = (armature_of(source) for sources in skinned_by_owner(scene).values() for source in sources)
    armatures = {armature.name_full: armature for armature in deforming}
    if not armatures:
        raise InputError("no visible mesh is deformed by an armature")
    if name is None and len(armatures) == 1:
        return next(iter(armatures.values()))
    if name not in armatures:
        problem = "choose an armature" if name is None else f'no armature "{name}" deforms a visible mesh'
        raise InputError(f"{problem}; the scene has {listed(sorted(armatures))}")
    return armatures[name]


def _in_shown_collections(layer_collection: Any) -> Iterator[Any]:
    if not (layer_collection.exclude or layer_collection.hide_viewport or layer_collection.collection.hide_viewport):
        yield from layer_collection.collection.objects
        for child in layer_collection.children:
            yield from _in_shown_collections(child)


def _may_show(obj: Any) -> bool:
    return not obj.hide_viewport or obj.animation_data is not None


def _skinned_in(obj: Any, within: tuple[Any, ...]) -> Iterator[Any]:
    if armature_of(obj):
        yield obj
    if obj.instance_type == "COLLECTION" and obj.instance_collection not in (None, *within):
        for member in filter(_may_show, obj.instance_collection.all_objects):
            yield from _skinned_in(member, (*within, obj.instance_collection))
