"""One evaluated Blender mesh as a welded Mesh."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...encoding.topology import frames, mikktspace
from ...encoding.topology.weld import Rows, distinct, once_for_repeats, weld
from ...model.arrays import Floats, Ints
from ...model.mesh import Mesh, Usage
from ...model.messages import Notice, counted, listed
from ..bulk import read, read_positions
from ..rigs import read_skin
from . import layers


@dataclass(frozen=True)
class Geometry:
    mesh: Mesh | None  # None where there are no faces
    notices: tuple[Notice, ...]
    morphed: Mesh | None = None  # with its shape keys as morph targets, once that has been asked for
    usage: Usage = field(default_factory=Usage)  # that it was read for


_UNUSED = Usage()


def read_geometry(
    evaluated: Any, name: str, attributes: Collection[str], armature: Any = None, usage: Usage = _UNUSED
) -> Geometry:
    """`attributes` are the user's own that are wanted. With an `armature`, its weights are read too."""
    try:
        data = evaluated.to_mesh()  # a copy: ours to change, and complete in Edit Mode
        if not data.polygons:
            return Geometry(None, (Notice("no-faces", name, "has no faces, so nothing of it is packed"),), usage=usage)
        return _read(data, evaluated, name, attributes, armature, usage)
    finally:
        evaluated.to_mesh_clear()


def _read(data: Any, evaluated: Any, name: str, attributes: Collection[str], armature: Any, asked: Usage) -> Geometry:
    positions = read_positions(data)
    vertex_count = len(positions)
    corner_vertices = read(data.attributes[".corner_vert"].data, "value", np.int32)
    if not np.isfinite(positions).all():
        layers.require_finite(positions[corner_vertices], "position", name, corner_vertices)
    triangles = read(data.loop_triangles, "loops", np.uint32, 3).view(np.int32)
    normals = read(data.corner_normals, "vector", np.float32, 3)
    materials = _triangle_materials(data, len(evaluated.material_slots))
    usage = _on_faces(asked, materials)
    wanted = [attribute for attribute in attributes if attribute in data.attributes]
    uvs, colors, custom = (
        {layer: layers.read_layer(data, layer, name, corner_vertices) for layer in names}
        for names in (layers.uv_names(data, (own for _, own in usage.sampled)), layers.color_names(data), wanted)
    )
    uvs = {layer: np.ascontiguousarray(values[:, :2]) for layer, values in uvs.items()}
    skin = read_skin(data, evaluated, armature) if armature else None
    unread = tuple(attribute for attribute in layers.custom_names(data) if attribute not in (*wanted, *uvs))
    notices = list(_left_out(data, name, corner_vertices, unread))

    render_map = layers.render_uv_name(data) or next(iter(uvs), "")
    needed = [(slot, own if own in uvs else render_map) for slot, own in usage.tangents if uvs]
    tangent_maps, tangents = dict(reversed(needed)), None  # of each slot its first
    if uvs:
        sampled, first = {own if own in uvs else render_map for _, own in usage.sampled}, next(iter(uvs))
        usual = first if first in sampled and render_map not in sampled else render_map
        uv_map = next(iter(tangent_maps.values()), usual)
        surface = _Surface(data, positions, corner_vertices, normals, triangles)
        corners, vertex_of, tangents = _weld_by_material(surface, uvs, uv_map, tangent_maps, materials)
    else:
        uv_map = ""
        corners, vertex_of = weld(corner_vertices, [positions], [normals])

    further: list[Rows] = [*(uvs[own] for own in uvs if own != uv_map), *colors.values(), *custom.values()]
    if skin:
        further.append(distinct([skin.joints, skin.weights])[1].take(corner_vertices)[:, None])
    if further:
        corners, finer = weld(vertex_of, [np.arange(len(corners), dtype=np.int32)[:, None]], further)
        tangents, vertex_of = None if tangents is None else tangents.take(vertex_of.take(corners), axis=0), finer

    def welded(by_name: dict[str, Floats]) -> dict[str, Floats]:
        return {layer: values.take(corners, axis=0) for layer, values in by_name.items()}

    vertices = corner_vertices.take(corners)
    positions, indices = positions.take(vertices, axis=0), vertex_of.take(triangles)
    normals, replaced = frames.unit_normals(normals.take(corners, axis=0), positions, indices)
    if tangents is None:
        tangents = once_for_repeats(frames.arbitrary_tangents, normals)
    else:
        tangents[:, :3] = frames.unit_tangents(tangents[:, :3], normals)
        tangents[:, 3] = np.where(tangents[:, 3] < 0, -1, 1)
    mesh = Mesh(
        name=name,
        positions=positions,
        normals=normals,
        tangents=tangents,
        triangles=indices,
        materials=materials,
        uvs=welded(uvs),
        colors=welded(colors),
        attributes=welded(custom),
        skin=skin.take(vertices) if skin else None,
        corner_vertices=corner_vertices.take(triangles),
        blender_vertex_count=vertex_count,
        unread=unread,
        render_uv_map=render_map,
        usage=usage,
    )
    notices += [*_made_up(mesh, replaced, uv_map), *_other_tangents(name, needed, tangent_maps)]
    return Geometry(mesh, tuple(notices), usage=asked)


def _on_faces(usage: Usage, materials: Ints) -> Usage:
    slots = set(np.flatnonzero(np.bincount(materials)).tolist())
    sampled, tangents = (tuple(pair for pair in own if pair[0] in slots) for own in (usage.sampled, usage.tangents))
    return Usage(sampled, tangents, usage.blended & slots)


def _triangle_materials(data: Any, slots: int) -> Ints:
    if "material_index" not in data.attributes:
        return np.zeros(len(data.loop_triangles), np.int32)
    by_face = read(data.attributes["material_index"].data, "value", np.int32)
    faces = read(data.loop_triangle_polygons, "value", np.int32)
    return np.clip(by_face, 0, max(slots - 1, 0)).take(faces)  # Blender draws an index out of range this way


def _left_out(data: Any, name: str, corner_vertices: Ints, unread: Collection[str]) -> Iterator[Notice]:
    used = np.zeros(len(data.vertices), bool)
    used[corner_vertices] = True
    if loose := len(used) - np.count_nonzero(used):
        yield Notice("loose-geometry", name, f"{counted(loose, 'vertex', 'vertices')} in no face left out")
    if unread:
        yield Notice("attributes-left-out", name, f"attributes without a channel left out: {listed(unread)}")


def _made_up(mesh: Mesh, replaced_normals: int, uv_map: str) -> Iterator[Notice]:
    if replaced_normals:
        normals = counted(replaced_normals, "normal")
        yield Notice("zero-normals", mesh.name, f"{normals} without a direction replaced by the face's")
    if not mesh.uvs:
        yield Notice("no-uvs", mesh.name, "has no UV map, so its tangents are arbitrary")
    elif (mesh.uvs[uv_map][1:] == mesh.uvs[uv_map][:-1]).all():
        yield Notice("collapsed-uvs", mesh.name, f'UV map "{uv_map}" lies on one point, so its tangents are arbitrary')


def _other_tangents(name: str, needed: Iterable[tuple[int, str]], held: Mapping[int, str]) -> Iterator[Notice]:
    for slot, uv_map in needed:
        if uv_map != held[slot]:
            message = (
                f'material slot {slot + 1} needs the tangents of both "{held[slot]}" and "{uv_map}", and a file holds '
                "one set. Bake its normal maps to one UV map, or give each object a mesh of its own"
            )
            yield Notice("tangents-differ", name, message)


# Past this Blender sums tangents in threads, in no fixed order, and an export would not repeat byte for byte.
_MOST_FACES = 10_000


class _Surface(NamedTuple):
    mesh: Any  # Blender's
    positions: Floats  # by vertex
    corner_vertices: Ints
    normals: Floats  # by corner
    triangles: Ints  # of corners


def _weld_by_material(
    surface: _Surface, uvs: Mapping[str, Floats], uv_map: str, by_slot: Mapping[int, str], materials: Ints
) -> tuple[Ints, Ints, Floats]:
    """As `_weld_with_tangents` for `uv_map`, but the faces of some slots get the tangents of another map."""
    corners, vertex_of, tangents = _weld_with_tangents(surface, uv_map, uvs[uv_map])
    if not (others := set(by_slot.values()) - {uv_map}):
        return corners, vertex_of, tangents
    by_corner = tangents.take(vertex_of, axis=0)
    for other in others:
        own = surface.triangles[np.isin(materials, [slot for slot in by_slot if by_slot[slot] == other])]
        _, vertex_of, tangents = _weld_with_tangents(surface, other, uvs[other])
        by_corner[own] = tangents[vertex_of[own]]
    corners, vertex_of = weld(surface.corner_vertices, [surface.positions], [surface.normals, uvs[uv_map], by_corner])
    return corners, vertex_of, by_corner.take(corners, axis=0)


def _weld_with_tangents(surface: _Surface, uv_map: str, uv: Floats) -> tuple[Ints, Ints, Floats]:
    """As `weld`, by position, normal, UV and tangent; and the (V, 4) tangents with their bitangent signs."""
    mesh, positions, corner_vertices, normals, triangles = surface
    sizes = _face_sizes(mesh, len(triangles))
    if len(sizes) <= _MOST_FACES and sizes.max() <= 4 and uv_map in mesh.uv_layers:  # Blender refuses n-gons
        mesh.calc_tangents(uvmap=uv_map)
        tangents = np.empty((len(normals), 4), np.float32)
        tangents[:, :3] = read(mesh.loops, "tangent", np.float32, 3)
        tangents[:, 3] = read(mesh.loops, "bitangent_sign", np.float32)
        corners, vertex_of = weld(corner_vertices, [positions], [normals, uv, tangents])
        return corners, vertex_of, tangents.take(corners, axis=0)

    corners, vertex_of = weld(corner_vertices, [positions], [normals, uv])
    distinct = positions.take(corner_vertices.take(corners), axis=0), normals.take(corners, axis=0), uv.take(corners, 0)
    with np.errstate(all="ignore"):  # normals can be NaN; the frames are mended later
        tangents, origins, vertex_of = mikktspace.tangents(*distinct, vertex_of, sizes, triangles)
    return corners.take(origins), vertex_of, tangents


def _face_sizes(mesh: Any, triangle_count: int) -> Ints:
    if len(mesh.polygons) == triangle_count:  # which spares reading them one by one
        return np.full(triangle_count, 3, np.int32)
    edges = np.empty(len(mesh.polygons) + 1, np.int32)
    mesh.polygons.foreach_get("loop_start", edges[:-1])
    edges[-1] = len(mesh.loops)
    return edges[1:] - edges[:-1]
