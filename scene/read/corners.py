"""One evaluated Blender mesh as arrays, face corner by face corner."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ...encoding.topology.corners import Corners
from ...model.arrays import Floats, Ints
from ...model.mesh import Usage
from ...model.messages import Notice, counted, listed
from ..bulk import read, read_positions
from ..rigs import read_skin
from . import layers

# Past this Blender sums tangents in threads, in no fixed order, and an export would not repeat byte for byte.
_MOST_FACES = 10_000


def read_corners(
    evaluated: Any, name: str, attributes: Collection[str], armature: Any, usage: Usage
) -> tuple[Corners | None, list[Notice]]:
    """None where there are no faces."""
    try:
        data = evaluated.to_mesh()  # a copy: ours to change, and complete in Edit Mode
        if not data.polygons:
            return None, [Notice("no-faces", name, "has no faces, so nothing of it is packed")]
        return _read(data, evaluated, name, attributes, armature, usage)
    finally:
        evaluated.to_mesh_clear()


def _read(
    data: Any, evaluated: Any, name: str, attributes: Collection[str], armature: Any, asked: Usage
) -> tuple[Corners, list[Notice]]:
    positions, names = read_positions(data), data.attributes.keys()
    corner_vertices = read(data.attributes[".corner_vert"].data, "value", np.int32)
    if not np.isfinite(positions).all():
        layers.require_finite(positions[corner_vertices], "position", name, corner_vertices)
    triangles = read(data.loop_triangles, "loops", np.uint32, 3).view(np.int32)
    normals = read(data.corner_normals, "vector", np.float32, 3)
    materials: Ints = np.zeros(len(triangles), np.int32)
    if "material_index" in names:
        materials = _triangle_materials(data, len(evaluated.material_slots))
    usage = _on_faces(asked, materials) if asked.sampled or asked.tangents or asked.blended else asked

    def read_layers(chosen: Iterable[str]) -> dict[str, Floats]:
        return {layer: layers.read_layer(data, layer, name, corner_vertices) for layer in chosen}

    uvs = read_layers(layers.uv_names(data, [own for _, own in usage.sampled]))
    uvs = {layer: np.ascontiguousarray(values[:, :2]) for layer, values in uvs.items()}
    colors, custom = read_layers(layers.color_names(data)), read_layers(own for own in attributes if own in names)
    skin = read_skin(data, evaluated, armature) if armature else None
    unread = tuple(own for own in names if layers.is_custom(own) and own not in (*uvs, *colors, *custom))

    render_map = layers.render_uv_name(data) or next(iter(uvs), "")
    needed = [(slot, own if own in uvs else render_map) for slot, own in usage.tangents if uvs]
    by_slot = dict(reversed(needed))  # of each slot its first
    uv_map = next(iter(by_slot.values()), _usual_map(uvs, render_map, usage))
    sizes = _face_sizes(data, len(triangles)) if uvs else None
    # Blender refuses n-gons.
    by_blender = sizes is not None and len(sizes) <= _MOST_FACES and (len(sizes) == len(triangles) or sizes.max() <= 4)
    mapped = [own for own in dict.fromkeys([uv_map, *by_slot.values()]) if by_blender and own in data.uv_layers]
    corners = Corners(
        name=name,
        positions=positions,
        corner_vertices=corner_vertices,
        normals=normals,
        triangles=triangles,
        materials=materials,
        face_sizes=sizes,
        uvs=uvs,
        colors=colors,
        attributes=custom,
        skin=skin,
        tangents={own: _tangents(data, own, len(normals)) for own in mapped},
        tangent_map=uv_map,
        tangent_maps=by_slot,
        unread=unread,
        render_uv_map=render_map,
        usage=usage,
    )
    return corners, [*_left_out(corners), *_other_tangents(name, needed, by_slot)]


def _usual_map(uvs: Collection[str], render_map: str, usage: Usage) -> str:
    """The one that gives the tangents, unless a material asks for others."""
    sampled, first = {own if own in uvs else render_map for _, own in usage.sampled}, next(iter(uvs), "")
    return first if first in sampled and render_map not in sampled else render_map


def _tangents(data: Any, uv_map: str, count: int) -> Floats:
    data.calc_tangents(uvmap=uv_map)
    tangents = np.empty((count, 4), np.float32)
    tangents[:, :3] = read(data.loops, "tangent", np.float32, 3)
    tangents[:, 3] = read(data.loops, "bitangent_sign", np.float32)
    return tangents


def _on_faces(usage: Usage, materials: Ints) -> Usage:
    slots = set(np.flatnonzero(np.bincount(materials)).tolist())
    sampled, tangents = (tuple(pair for pair in own if pair[0] in slots) for own in (usage.sampled, usage.tangents))
    return Usage(sampled, tangents, usage.blended & slots)


def _triangle_materials(data: Any, slots: int) -> Ints:
    by_face = read(data.attributes["material_index"].data, "value", np.int32)
    faces = read(data.loop_triangle_polygons, "value", np.int32)
    return np.clip(by_face, 0, max(slots - 1, 0)).take(faces)  # Blender draws an index out of range this way


def _left_out(corners: Corners) -> Iterator[Notice]:
    used = np.zeros(len(corners.positions), bool)
    used[corners.corner_vertices] = True
    if loose := len(used) - np.count_nonzero(used):
        yield Notice("loose-geometry", corners.name, f"{counted(loose, 'vertex', 'vertices')} in no face left out")
    if corners.unread:
        message = f"attributes without a channel left out: {listed(corners.unread)}"
        yield Notice("attributes-left-out", corners.name, message)


def _other_tangents(name: str, needed: Iterable[tuple[int, str]], held: Mapping[int, str]) -> Iterator[Notice]:
    for slot, uv_map in needed:
        if uv_map != held[slot]:
            message = (
                f'material slot {slot + 1} needs the tangents of both "{held[slot]}" and "{uv_map}", and a file holds '
                "one set. Bake its normal maps to one UV map, or give each object a mesh of its own"
            )
            yield Notice("tangents-differ", name, message)


def _face_sizes(mesh: Any, triangle_count: int) -> Ints:
    if len(mesh.polygons) == triangle_count:  # which spares reading them one by one
        return np.full(triangle_count, 3, np.int32)
    edges = np.empty(len(mesh.polygons) + 1, np.int32)
    mesh.polygons.foreach_get("loop_start", edges[:-1])
    edges[-1] = len(mesh.loops)
    return edges[1:] - edges[:-1]
