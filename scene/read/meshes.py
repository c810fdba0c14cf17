"""One evaluated Blender mesh as a welded Mesh."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...encoding.topology import frames, mikktspace
from ...encoding.topology.weld import Rows, distinct, once_for_repeats, weld
from ...model.arrays import Floats, Ints
from ...model.mesh import Mesh
from ...model.messages import Notice, counted, listed
from ..bulk import read, read_positions
from ..rigs import read_skin
from . import layers


@dataclass(frozen=True)
class Geometry:
    mesh: Mesh | None  # None where there are no faces
    notices: tuple[Notice, ...]
    morphed: Mesh | None = None  # with its shape keys as morph targets, once that has been asked for


def read_geometry(evaluated: Any, name: str, attributes: Collection[str], armature: Any = None) -> Geometry:
    """`attributes` are the user's own that are wanted. With an `armature`, its weights are read too."""
    try:
        data = evaluated.to_mesh()  # a copy: ours to change, and complete in Edit Mode
        if not data.polygons:
            return Geometry(None, (Notice("no-faces", name, "has no faces, so nothing of it is packed"),))
        return _read(data, evaluated, name, attributes, armature)
    finally:
        evaluated.to_mesh_clear()


def _read(data: Any, evaluated: Any, name: str, attributes: Collection[str], armature: Any) -> Geometry:
    positions = read_positions(data)
    vertex_count = len(positions)
    corner_vertices = read(data.attributes[".corner_vert"].data, "value", np.int32)
    if not np.isfinite(positions).all():
        layers.require_finite(positions[corner_vertices], "position", name, corner_vertices)
    triangles = read(data.loop_triangles, "loops", np.uint32, 3).view(np.int32)
    normals = read(data.corner_normals, "vector", np.float32, 3)
    materials = _triangle_materials(data, len(evaluated.material_slots))
    wanted = [attribute for attribute in attributes if attribute in data.attributes]
    uvs, colors, custom = (
        {layer: layers.read_layer(data, layer, name, corner_vertices) for layer in names}
        for names in (layers.uv_names(data), layers.color_names(data), wanted)
    )
    skin = read_skin(data, evaluated, armature) if armature else None
    unread = tuple(attribute for attribute in layers.custom_names(data) if attribute not in wanted)
    notices = list(_left_out(data, name, corner_vertices, unread))

    tangents = None
    if uvs:
        uv_map, uv = next(iter(uvs.items()))
        corners, vertex_of, tangents = weld_with_tangents(
            data, uv_map, positions, corner_vertices, normals, uv, triangles
        )
    else:
        corners, vertex_of = weld(corner_vertices, [positions], [normals])

    further: list[Rows] = [*list(uvs.values())[1:], *colors.values(), *custom.values()]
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
    )
    return Geometry(mesh, (*notices, *_made_up(mesh, replaced)))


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


def _made_up(mesh: Mesh, replaced_normals: int) -> Iterator[Notice]:
    if replaced_normals:
        normals = counted(replaced_normals, "normal")
        yield Notice("zero-normals", mesh.name, f"{normals} without a direction replaced by the face's")
    if not mesh.uvs:
        yield Notice("no-uvs", mesh.name, "has no UV map, so its tangents are arbitrary")
    elif (mesh.uv[1:] == mesh.uv[:-1]).all():
        uv_map = next(iter(mesh.uvs))
        yield Notice("collapsed-uvs", mesh.name, f'UV map "{uv_map}" lies on one point, so its tangents are arbitrary')


# Past this Blender sums tangents in threads, in no fixed order, and an export would not repeat byte for byte.
_MOST_FACES = 10_000


def weld_with_tangents(
    mesh: Any, uv_map: str, positions: Floats, corner_vertices: Ints, normals: Floats, uv: Floats, triangles: Ints
) -> tuple[Ints, Ints, Floats]:
    """As `weld`, by position, normal, UV and tangent; and the (V, 4) tangents with their bitangent signs."""
    sizes = _face_sizes(mesh, len(triangles))
    if len(sizes) <= _MOST_FACES and sizes.max() <= 4:  # Blender refuses n-gons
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
