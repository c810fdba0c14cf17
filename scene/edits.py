"""Reading only the objects that have been edited, where that gives what reading the whole scene would."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..model.asset import Asset, Part
from ..model.levels import family_name
from ..model.limits import MOST_TRIANGLES
from .animation.relations import by_name, with_carriers
from .animation.sampling import sample
from .animation.tree import read_sources
from .lookup import depsgraph_of
from .read.asset import matrices_m
from .read.cameras import read_camera
from .read.in_steps import Known
from .read.meshes import read_geometry
from .read.properties import custom_properties
from .read.survey import Use, use_of

# The modifiers that make no instances, and read no file.
_SELF_CONTAINED = {
    *("ARRAY", "BEVEL", "DECIMATE", "EDGE_SPLIT", "MIRROR"),
    *("SOLIDIFY", "SUBSURF", "TRIANGULATE", "WEIGHTED_NORMAL", "WELD"),
}


@dataclass(frozen=True, eq=False)
class Reading:
    """A scene as it was read."""

    state: object  # its `scene_state`
    known: Known  # a copy, so it still has the geometry that is edited afterwards
    meshes: Asset
    with_nodes: Asset | None = None  # the same, with its nodes and clips


def scene_state(scene: Any) -> object:
    """What else a reading depends on. Blender reports a change to any of it just as it reports a selection."""
    depsgraph = depsgraph_of(scene)
    camera = read_camera(scene.camera and scene.camera.evaluated_get(depsgraph), scene)
    objects = scene.objects.keys(), depsgraph.objects.keys(), len(depsgraph.object_instances)
    timing = scene.frame_start, scene.frame_end, scene.render.fps, scene.render.fps_base
    own = scene.name, scene.unit_settings.scale_length, custom_properties(scene)
    return objects, timing, own, camera and camera.digest


def read_edits(
    scene: Any,
    earlier: Reading,
    edited: Collection[str],
    reshaped: Collection[int],
    attributes: Collection[str],
    known: Known,
) -> Reading | None:
    """After edits to the objects of these names alone, of which some are `reshaped`. None if more must be read."""
    if scene_state(scene) != earlier.state:
        return None
    depsgraph, objects = depsgraph_of(scene), [scene.objects.get(name) for name in edited]
    changed: dict[Hashable, dict[str, Any]] = {}
    for obj in objects:
        if not (part := obj and _only_part(obj, earlier.meshes)):
            return None
        evaluated = obj.evaluated_get(depsgraph)
        use = use_of(part.key[0], evaluated, obj, None)  # type: ignore[index]
        use.matrices.append(evaluated.matrix_world)
        if use.identity != part.key:
            return None
        if obj.session_uid in reshaped and not _read_geometry(scene, use, evaluated, earlier, attributes, known):
            return None
        if use.key not in known:  # another object that has its mesh has been reshaped
            return None
        changed[part.key] = {"mesh": known[use.key].mesh, "matrices": matrices_m(use, earlier.meshes.metres_per_unit)}
    if len(known) != len(earlier.known):
        return None
    parts = {part: replace(part, **changed[part.key]) for part in earlier.meshes.parts if part.object in edited}
    with_nodes = earlier.with_nodes and _with_nodes(_with_parts(earlier.with_nodes, parts), objects, depsgraph, parts)
    return Reading(earlier.state, dict(known), _with_parts(earlier.meshes, parts), with_nodes)


def _only_part(obj: Any, asset: Asset) -> Part | None:
    """If it is a plain mesh that shows itself once, and that nothing animates."""
    name = obj.name_full
    is_plain = obj.type == "MESH" and obj.instance_type == "NONE" and not obj.data.shape_keys
    if not is_plain or any(modifier.type not in _SELF_CONTAINED for modifier in obj.modifiers):
        return None
    own = [part for part in asset.parts if part.object == name or name in part.inner]
    if len(own) != 1 or own[0].inner or own[0].lower or own[0].moves or len(own[0].matrices) != 1:
        return None
    return own[0]


def _read_geometry(
    scene: Any, use: Use, evaluated: Any, earlier: Reading, attributes: Collection[str], known: Known
) -> bool:
    """Whether it is the object's own, and changes no warning and no order of levels of detail."""
    obj, before = use.source, earlier.known[use.key]
    family, names = family_name(obj.name), scene.objects.keys()
    has_family = sum(family_name(name) == family for name in names if family in name) > 1
    users = sum(part.mesh is before.mesh for part in earlier.meshes.parts)
    if has_family or users != 1 or obj.data.users != 1 or use.key.object_uid != obj.session_uid:
        return False
    others = sum(len(own.mesh.triangles) for own in known.values() if own.mesh)
    if others + len(evaluated.data.loops) > MOST_TRIANGLES:  # it may be too large, which a whole reading tells
        return False
    now = known[use.key] = read_geometry(evaluated, obj.name_full, attributes, usage=before.usage)
    if not (now.mesh and before.mesh) or now.notices != before.notices:
        return False
    return now.mesh.material_slots == before.mesh.material_slots


def _with_parts(asset: Asset, parts: dict[Part, Part]) -> Asset:
    return replace(asset, parts=tuple(parts.get(part, part) for part in asset.parts))


def _with_nodes(asset: Asset, objects: list[Any], depsgraph: Any, parts: Collection[Part]) -> Asset | None:
    """With the nodes of these `objects` read again, if no more than their matrices have changed."""
    if not objects:
        return asset
    carried = by_name(with_carriers(objects))
    shown = sample(carried, {obj: obj for obj in carried}, [depsgraph], {})
    sources, nodes = read_sources(objects, shown, shown), list(asset.nodes)
    by_object = {part.object: asset.placements[part.key] for part in parts}
    for obj in objects:
        source, placed = sources[obj, None], by_object[obj.name_full]
        node = nodes[index := int(placed.nodes[0])]
        is_played = any(node.source in clip.tracks for clip in asset.clips)
        properties = source.properties, custom_properties(obj.data)
        if is_played or properties != (node.source.properties, placed.properties):
            return None
        if not np.allclose(placed.locals, np.eye(4), rtol=0, atol=1e-12):
            return None
        nodes[index] = node._replace(source=source)
    return replace(asset, nodes=tuple(nodes))
