"""Evaluated Blender meshes as welded ones."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...encoding.topology.corners import Corners, Welded, weld_meshes
from ...model.mesh import Mesh, Usage
from ...model.messages import Notice, counted
from .corners import read_corners


@dataclass(frozen=True)
class Geometry:
    name: str  # of the object that it was read from
    mesh: Mesh | None  # None where there are no faces
    notices: tuple[Notice, ...]
    morphed: Mesh | None = None  # with its shape keys as morph targets, once that has been asked for
    usage: Usage = field(default_factory=Usage)  # that it was read for


class Unwelded(NamedTuple):
    """It holds nothing of Blender's."""

    name: str
    corners: Corners | None
    notices: list[Notice]
    usage: Usage


_UNUSED = Usage()


def read_geometry(
    evaluated: Any, name: str, attributes: Collection[str], armature: Any = None, usage: Usage = _UNUSED
) -> Geometry:
    """`attributes` are the user's own that are wanted. With an `armature`, its weights are read too."""
    return welded([read_unwelded(evaluated, name, attributes, armature, usage)])[0]


def read_unwelded(evaluated: Any, name: str, attributes: Collection[str], armature: Any, usage: Usage) -> Unwelded:
    return Unwelded(name, *read_corners(evaluated, name, attributes, armature, usage), usage)


def welded(read: Sequence[Unwelded]) -> list[Geometry]:
    """Small meshes take far less time together."""
    meshes, geometries = iter(weld_meshes([own.corners for own in read if own.corners])), []
    for name, corners, notices, usage in read:
        own = next(meshes) if corners else None
        made_up = _made_up(own, corners.tangent_map) if own and corners else ()
        geometries.append(Geometry(name, own.mesh if own else None, (*notices, *made_up), usage=usage))
    return geometries


def _made_up(own: Welded, uv_map: str) -> Iterator[Notice]:
    mesh, replaced_normals = own
    if replaced_normals:
        normals = counted(replaced_normals, "normal")
        yield Notice("zero-normals", mesh.name, f"{normals} without a direction replaced by the face's")
    if not mesh.uvs:
        yield Notice("no-uvs", mesh.name, "has no UV map, so its tangents are arbitrary")
    elif (mesh.uvs[uv_map][1:] == mesh.uvs[uv_map][:-1]).all():
        yield Notice("collapsed-uvs", mesh.name, f'UV map "{uv_map}" lies on one point, so its tangents are arbitrary')
