"""From face corners, as Blender has them, to meshes of distinct vertices with valid frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...model.animation.skin import Skin
from ...model.arrays import Floats, Ints
from ...model.mesh import Mesh, Usage
from .. import runs
from . import frames, mikktspace
from .weld import Rows, distinct, once_for_repeats, weld

_SMALL = 2048  # corners, up to which the time of a mesh is that of calling numpy


@dataclass(eq=False, kw_only=True)
class Corners:
    """What has no remark is by corner, or else as in a `Mesh`."""

    name: str
    positions: Floats  # by vertex
    corner_vertices: Ints
    normals: Floats
    triangles: Ints  # (T, 3) of corners
    materials: Ints
    face_sizes: Ints | None  # None without UVs
    uvs: Mapping[str, Floats]
    colors: Mapping[str, Floats]
    attributes: Mapping[str, Floats]
    skin: Skin | None  # by vertex
    tangents: Mapping[str, Floats]  # with their signs, by UV map, as far as Blender has made them
    tangent_map: str  # the UV map that gives the tangents
    tangent_maps: Mapping[int, str]  # by material slot, where its material names one
    unread: tuple[str, ...]
    render_uv_map: str
    usage: Usage
    owners: Ints | None = None  # by vertex, where it is several meshes in one


class Welded(NamedTuple):
    mesh: Mesh
    replaced_normals: int  # that had no direction


class _Arrays(NamedTuple):
    positions: Floats
    normals: Floats
    tangents: Floats
    layers: list[dict[str, Floats]]  # UV maps, colours and attributes
    skin: Skin | None
    triangles: Ints
    corner_vertices: Ints


def weld_meshes(meshes: Sequence[Corners]) -> list[Welded]:
    """Small ones with the same layers are welded as one, which gives each what it would get alone."""
    groups: dict[object, list[Corners]] = {}
    for own in meshes:
        layers = tuple(own.uvs), tuple(own.colors), own.tangent_map
        groups.setdefault(layers if _can_join(own) else own, []).append(own)
    welded: dict[Corners, Welded] = {}
    for group in groups.values():
        welded.update(zip(group, (group[1:] and _together(group)) or map(_alone, group), strict=True))
    return [welded[own] for own in meshes]


def _can_join(own: Corners) -> bool:
    has_its_tangents = not own.uvs or [*own.tangents] == [own.tangent_map]
    has_one_set = all(name == own.tangent_map for name in own.tangent_maps.values())
    return len(own.normals) <= _SMALL and has_its_tangents and has_one_set and not (own.skin or own.attributes)


def _alone(own: Corners) -> Welded:
    arrays, replaced = _arrays(own)
    return Welded(_mesh(own, arrays), replaced)


def _together(group: Sequence[Corners]) -> list[Welded]:
    """Nothing if a normal had to be replaced, since that is counted for each mesh."""
    counts = np.array([(len(own.positions), len(own.normals), len(own.triangles)) for own in group]).T
    (vertex_counts, corner_counts, triangle_counts), first = counts, group[0]

    def shifts(by: Ints, lengths: Ints) -> Ints:
        return runs.starts(by).astype(np.int32).repeat(lengths)

    def joined(name: str) -> Any:
        each = [getattr(own, name) for own in group]
        if isinstance(each[0], dict):
            return {layer: np.concatenate([own[layer] for own in each]) for layer in each[0]}
        return np.concatenate(each)

    whole = replace(
        first,
        **{name: joined(name) for name in ("positions", "normals", "uvs", "colors", "tangents")},
        corner_vertices=joined("corner_vertices") + shifts(vertex_counts, corner_counts),
        triangles=joined("triangles") + shifts(corner_counts, triangle_counts)[:, None],
        owners=runs.owners(vertex_counts).astype(np.int32),
    )
    arrays, replaced = _arrays(whole)
    if replaced:
        return []
    # Vertices are numbered as their corners come, so those of one mesh follow one another.
    firsts = np.minimum.reduceat(arrays.triangles.ravel(), 3 * runs.starts(triangle_counts))
    triangles = arrays.triangles - firsts.repeat(triangle_counts)[:, None]
    corner_vertices = arrays.corner_vertices - shifts(vertex_counts, triangle_counts)[:, None]
    arrays = arrays._replace(triangles=triangles, corner_vertices=corner_vertices)
    vertices = pairwise([*firsts.tolist(), len(arrays.positions)])
    faces = pairwise([0, *triangle_counts.cumsum().tolist()])
    return [
        Welded(_mesh(own, arrays, slice(*its_vertices), slice(*its_faces)), 0)
        for own, its_vertices, its_faces in zip(group, vertices, faces, strict=True)
    ]


def _mesh(own: Corners, arrays: _Arrays, vertices: slice = slice(None), triangles: slice = slice(None)) -> Mesh:
    uvs, colors, attributes = ({name: values[vertices] for name, values in each.items()} for each in arrays.layers)
    return Mesh(
        name=own.name,
        positions=arrays.positions[vertices],
        normals=arrays.normals[vertices],
        tangents=arrays.tangents[vertices],
        triangles=arrays.triangles[triangles],
        materials=own.materials,
        uvs=uvs,
        colors=colors,
        attributes=attributes,
        skin=arrays.skin,
        corner_vertices=arrays.corner_vertices[triangles],
        blender_vertex_count=len(own.positions),
        unread=own.unread,
        render_uv_map=own.render_uv_map,
        usage=own.usage,
    )


def _arrays(own: Corners) -> tuple[_Arrays, int]:
    """And how many normals had no direction."""
    tangents = None
    if own.uvs:
        corners, vertex_of, tangents = _weld_by_material(own)
    else:
        corners, vertex_of = _weld(own, [own.normals])

    further: list[Rows] = [values for name, values in own.uvs.items() if name != own.tangent_map]
    further += [*own.colors.values(), *own.attributes.values()]
    if own.skin:
        further.append(distinct([own.skin.joints, own.skin.weights])[1].take(own.corner_vertices)[:, None])
    if further:
        corners, finer = weld(vertex_of, [np.arange(len(corners), dtype=np.int32)[:, None]], further)
        tangents, vertex_of = None if tangents is None else tangents.take(vertex_of.take(corners), axis=0), finer

    vertices = own.corner_vertices.take(corners)
    positions, indices = own.positions.take(vertices, axis=0), vertex_of.take(own.triangles)
    normals, replaced = frames.unit_normals(own.normals.take(corners, axis=0), positions, indices)
    if tangents is None:
        tangents = once_for_repeats(frames.arbitrary_tangents, normals)
    else:
        tangents[:, :3] = frames.unit_tangents(tangents[:, :3], normals)
        tangents[:, 3] = np.where(tangents[:, 3] < 0, -1, 1)
    by_corner = own.uvs, own.colors, own.attributes
    layers = [{name: values.take(corners, axis=0) for name, values in each.items()} for each in by_corner]
    skin = own.skin.take(vertices) if own.skin else None
    return _Arrays(
        positions, normals, tangents, layers, skin, indices, own.corner_vertices.take(own.triangles)
    ), replaced


def _weld(own: Corners, per_corner: Sequence[Rows]) -> tuple[Ints, Ints]:
    per_vertex: list[Rows] = [own.positions] if own.owners is None else [own.positions, own.owners[:, None]]
    return weld(own.corner_vertices, per_vertex, per_corner)


def _weld_by_material(own: Corners) -> tuple[Ints, Ints, Floats]:
    """As `_weld_with_tangents`, but the faces of some slots get the tangents of another map."""
    corners, vertex_of, tangents = _weld_with_tangents(own, own.tangent_map)
    if not (others := set(own.tangent_maps.values()) - {own.tangent_map}):
        return corners, vertex_of, tangents
    by_corner = tangents.take(vertex_of, axis=0)
    for other in others:
        chosen = own.triangles[
            np.isin(own.materials, [slot for slot, name in own.tangent_maps.items() if name == other])
        ]
        _, vertex_of, tangents = _weld_with_tangents(own, other)
        by_corner[chosen] = tangents[vertex_of[chosen]]
    corners, vertex_of = _weld(own, [own.normals, own.uvs[own.tangent_map], by_corner])
    return corners, vertex_of, by_corner.take(corners, axis=0)


def _weld_with_tangents(own: Corners, uv_map: str) -> tuple[Ints, Ints, Floats]:
    """As `weld`, by position, normal, UV and tangent; and the (V, 4) tangents with their bitangent signs."""
    normals, uv = own.normals, own.uvs[uv_map]
    if uv_map in own.tangents:
        corners, vertex_of = _weld(own, [normals, uv, own.tangents[uv_map]])
        return corners, vertex_of, own.tangents[uv_map].take(corners, axis=0)

    assert own.face_sizes is not None
    corners, vertex_of = _weld(own, [normals, uv])
    positions = own.positions.take(own.corner_vertices.take(corners), axis=0)
    vertices = positions, normals.take(corners, axis=0), uv.take(corners, axis=0)
    with np.errstate(all="ignore"):  # normals can be NaN; the frames are mended later
        tangents, origins, vertex_of = mikktspace.tangents(*vertices, vertex_of, own.face_sizes, own.triangles)
    return corners.take(origins), vertex_of, tangents
