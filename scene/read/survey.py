"""What the viewport draws, where and how much of it, without reading any geometry."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from ...model.limits import MOST_INSTANCES, MOST_TRIANGLES, require_within
from ...model.messages import Notice
from ..animation.visibility import shown_later
from ..lookup import rendered_objects
from ..rigs import armature_of

_NOT_MESHES = {
    "POINTCLOUD": "a point cloud",
    "CURVES": "hair curves",
    "VOLUME": "a volume",
    "GREASEPENCIL": "Grease Pencil",
}
WITH_FACES = ("MESH", "CURVE", "SURFACE", "FONT")
OFFSTAGE = -1  # the ordinal of geometry that is read from a copy of its object, not from what the viewport draws


class Key(NamedTuple):
    """Names one geometry from one pass to the next, which Blender's pointers do not."""

    object_uid: int  # the first object found to draw it
    ordinal: int  # among that object's geometries: Geometry Nodes can make many


@dataclass(eq=False)
class Use:
    """One geometry as one object draws it. Holds original datablocks, so it is good until the scene changes."""

    identity: Hashable  # the same from one survey to the next
    key: Key
    owner: Any  # the object one would select
    source: Any  # the object that has the geometry: another one where `owner` instances it
    armature: Any
    materials: tuple[Any, ...]
    matrices: list[Any] = field(default_factory=list)
    inner: dict[str, None] = field(default_factory=dict)  # the names of the objects that `owner` instances for it
    triangles: int = 0  # by Blender's counts, so known before the geometry is read


def drawn(depsgraph: Any) -> Iterator[tuple[Key, Any, Any]]:
    """Each mesh instance, with its geometry's key and its armature. An instance is valid only until the next."""
    keys: dict[object, Key] = {}
    ordinals: dict[int, int] = {}
    for instance in depsgraph.object_instances:
        obj = instance.object
        # Curves, text and metaballs come once as themselves and once as a mesh.
        if obj.type != "MESH" or not instance.show_self:
            continue
        source = obj.original
        armature = armature_of(source)
        if armature and instance.is_instance and instance.parent.original == source:
            armature = None  # geometry that its nodes instance is not deformed
        identity = bind_identity(source, armature) if armature else (obj.data.as_pointer(), len(obj.material_slots))
        if identity not in keys:
            uid = source.session_uid
            ordinals[uid] = ordinals.get(uid, -1) + 1
            keys[identity] = Key(uid, ordinals[uid])
        yield keys[identity], instance, armature


def survey(depsgraph: Any, names: Collection[str] | None) -> list[Use]:
    """The uses by the objects with these `names`, or by all."""
    uses: dict[Hashable, Use] = {}
    for key, instance, armature in drawn(depsgraph):
        owner = owner_of(instance)
        if names is None or owner.name_full in names:
            found = use_of(key, instance.object, owner, armature)
            if (use := uses.setdefault(found.identity, found)) is found:
                data = instance.object.data
                use.triangles = len(data.loops) - 2 * len(data.polygons)
            use.matrices.append(instance.matrix_world.copy())
            if found.source != owner:
                use.inner[found.source.name_full] = None
    return list(uses.values())


def use_of(key: Key, evaluated: Any, owner: Any, armature: Any) -> Use:
    """Without any instance yet."""
    source = evaluated.original
    materials = tuple(slot.material and slot.material.original for slot in evaluated.material_slots)
    uids = (data and data.session_uid for data in (owner, armature and source, *materials))
    return Use((key, source.hide_render, *uids), key, owner, source, armature, materials)


def hidden_uses(scene: Any, depsgraph: Any, names: Collection[str] | None) -> list[Use]:
    """Of the objects that only their animation hides just now. The viewport draws nothing of them."""
    uses = []
    for obj in shown_later(scene):
        if obj.type in WITH_FACES and (names is None or obj.name_full in names):
            key, materials = Key(obj.session_uid, OFFSTAGE), tuple(slot.material for slot in obj.material_slots)
            matrices = [obj.evaluated_get(depsgraph).matrix_world.copy()]
            uses.append(Use((key, obj.session_uid), key, obj, obj, armature_of(obj), materials, matrices))
    return uses


def not_meshes(depsgraph: Any, names: Collection[str] | None) -> list[Notice]:
    kinds = ((owner_of(i).name_full, kind) for i in depsgraph.object_instances if (kind := _besides_a_mesh(i.object)))
    return [
        Notice("not-a-mesh", name, f"draws {kind}, which no file can hold. Convert that to a mesh, or hide it")
        for name, kind in dict.fromkeys(kinds)
        if names is None or name in names
    ]


def renderable(scene: Any, uses: Iterable[Use]) -> list[Use]:
    """What nodes or particles scatter is rendered even though its original is not."""
    rendered = cache(rendered_objects)

    def shows(obj: Any, source: Any) -> bool:
        collection = obj.instance_collection if obj.instance_type == "COLLECTION" else None
        return obj == source or bool(collection and any(shows(inner, source) for inner in rendered(collection)))

    return [
        use
        for use in uses
        if use.owner in rendered(scene.collection) and (shows(use.owner, use.source) or is_scattered(use))
    ]


def is_scattered(use: Use) -> bool:
    """Whether nodes or particles place it, where otherwise it is an object, or one in an instanced collection."""
    return not holds(use.owner, use.source)


def holds(owner: Any, source: Any) -> bool:
    """Whether `owner` is that object, or instances a collection that has it."""
    collection = owner.instance_collection if owner.instance_type == "COLLECTION" else None
    return owner == source or bool(collection and any(holds(inner, source) for inner in collection.all_objects))


def _besides_a_mesh(obj: Any) -> str | None:
    for system in obj.particle_systems:
        if system.settings.type == "HAIR" and system.settings.render_type == "PATH":
            return "particle hair"
    return _NOT_MESHES.get(obj.type)


def owner_of(instance: Any) -> Any:
    return (instance.parent if instance.is_instance else instance.object).original


def bind_identity(source: Any, armature: Any) -> object:
    """Skinned objects are evaluated one by one, but share a bind mesh where only the armature deforms it."""
    if any(modifier.type != "ARMATURE" for modifier in source.modifiers):
        return source
    return source.data, armature and armature.data


_FEWER_INSTANCES = "hide some instancers, or split the scene"


def require_few_instances(depsgraph: Any) -> None:
    """Nested collections multiply, and Blender lists every instance just to count them: so those are summed first."""

    @cache
    def within(collection: Any) -> int:
        return sum(1 + made_by(obj) for obj in collection.all_objects if not obj.hide_viewport)

    def made_by(obj: Any) -> int:
        return within(obj.instance_collection) if obj.instance_type == "COLLECTION" and obj.instance_collection else 0

    nested = sum(made_by(obj.original) for obj in depsgraph.objects)
    require_within(MOST_INSTANCES, nested, "instances", _FEWER_INSTANCES)
    require_within(MOST_INSTANCES, len(depsgraph.object_instances), "instances", _FEWER_INSTANCES)


def require_few_triangles(uses: Iterable[Use]) -> None:
    by_key = {use.key: use for use in uses}
    largest = max(by_key.values(), key=lambda use: use.triangles, default=None)
    if largest:
        remedy = f'choose fewer objects, or simplify "{largest.source.name_full}", which has {largest.triangles:,}'
        require_within(MOST_TRIANGLES, sum(use.triangles for use in by_key.values()), "triangles", remedy)
