"""One level of detail as the uploader stores it: binary LLSD under zlib, with a map for each material."""

import struct
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...encoding.codecs.codec import UNORM16
from ...encoding.flex.engines.secondlife import Box, truncated
from ...encoding.topology.weld import distinct
from ...model.animation.skin import Skin
from ...model.arrays import Floats, Ints, bounds
from ...model.mesh import Mesh, cached_on_mesh

_INFLUENCES, _NO_MORE_JOINTS = 4, 0xFF


def compressed_bytes(mesh: Mesh, box: Box) -> int:
    """`box` is that of the highest level."""
    known, key = _known_sizes(mesh), box.to_cube.astype(np.float32).tobytes()
    if key not in known:
        known[key] = len(zlib.compress(block(mesh, box), 9))
    return known[key]


def block(mesh: Mesh, box: Box) -> bytes:
    """Before compression."""
    positions = box.in_cube(mesh.positions)
    low, high = bounds(positions)
    codes = {"Position": truncated(positions, low, high), "Normal": box.normal_codes(mesh.normals)}
    faces = []
    for vertices, triangles in by_material(mesh).values():
        uvs = _uploaded_uvs(mesh)[vertices]
        face = {name: _shorts(own[vertices]) for name, own in codes.items()} | {
            "PositionDomain": _domain(low, high),
            "TexCoord0": _shorts(truncated(uvs, *bounds(uvs))),
            "TexCoord0Domain": _domain(*bounds(uvs)),
            "TriangleList": _shorts(triangles),
        }
        faces.append(face | ({"Weights": _weights(mesh.skin.take(vertices))} if mesh.skin else {}))
    return _llsd(faces)


@cached_on_mesh
def by_material(mesh: Mesh) -> dict[int, tuple[Ints, Ints]]:
    """The vertices that stay apart without tangents and further layers, in their order of use; and the triangles."""
    kept, merged = distinct([mesh.positions, mesh.normals, _uploaded_uvs(mesh)])
    faces = {}
    for slot in mesh.material_slots:
        corners = merged[mesh.triangles[mesh.materials == slot]].reshape(-1, 1)
        firsts, numbers = distinct([corners])
        faces[slot] = kept[corners[firsts, 0]], numbers.reshape(-1, 3)
    return faces


@cached_on_mesh
def _known_sizes(_: Mesh) -> dict[bytes, int]:
    """By how the mesh is turned and scaled into the cube, since many objects may share it."""
    return {}


def _uploaded_uvs(mesh: Mesh) -> Floats:
    return next(iter(mesh.uvs.values()), mesh.uv)


def _shorts(codes: Any) -> bytes:
    return bytes(codes.astype("<u2").tobytes())


def _domain(low: Floats, high: Floats) -> dict[str, list[float]]:
    return {"Min": low.astype(np.float32).tolist(), "Max": high.astype(np.float32).tolist()}


def _weights(skin: Skin) -> bytes:
    """For each vertex a byte and a short for each joint, and an end mark if there are fewer than four."""
    kept = skin.strongest(_INFLUENCES)
    records = np.zeros(kept.joints.shape, [("joint", "u1"), ("weight", "<u2")])
    records["joint"] = np.where(kept.weights > 0, kept.joints, _NO_MORE_JOINTS)
    records["weight"] = UNORM16.encode(kept.weights, truncated=True)
    rows, counts = records.view(np.uint8), np.count_nonzero(kept.weights, axis=1, keepdims=True)
    return rows[np.arange(rows.shape[1]) <= records.itemsize * counts].tobytes()


def _llsd(value: Any) -> bytes:
    def counted(marker: bytes, items: Any) -> bytes:
        return marker + struct.pack(">I", len(items))

    if isinstance(value, Mapping):
        entries = (counted(b"k", key) + key.encode() + _llsd(value[key]) for key in sorted(value))
        return b"".join([counted(b"{", value), *entries, b"}"])
    if isinstance(value, list):
        return b"".join([counted(b"[", value), *map(_llsd, value), b"]"])
    return counted(b"b", value) + value if isinstance(value, bytes) else b"r" + struct.pack(">d", value)
