"""meshoptimizer's native library, a peer. On Debian: `apt install libmeshoptimizer-dev`."""

import ctypes
import ctypes.util
from ctypes import c_char_p, c_float, c_int, c_size_t, c_uint, c_void_p
from functools import cache
from typing import Any

import numpy as np

from ..encoding.topology.clustering import LIMIT
from ..gltf.buffers import MESHOPT
from ..gltf.container import Glb
from ..model.arrays import Floats, Ints

_MESHLET = np.dtype([(name, "u4") for name in ("vertex_offset", "triangle_offset", "vertex_count", "triangle_count")])
_DECODERS = {
    "ATTRIBUTES": "decodeVertexBuffer",
    "TRIANGLES": "decodeIndexBuffer",
    "OCTAHEDRAL": "decodeFilterOct",
    "QUATERNION": "decodeFilterQuat",
    "EXPONENTIAL": "decodeFilterExp",
}


class _CacheStatistics(ctypes.Structure):
    _fields_ = (("vertices_transformed", c_uint), ("warps", c_uint), ("acmr", c_float), ("atvr", c_float))


@cache
def _function(name: str, returns: Any, *takes: Any) -> Any:
    path = ctypes.util.find_library("meshoptimizer")
    if path is None:
        raise SystemExit("meshoptimizer's library is not installed (Debian: libmeshoptimizer-dev)")
    return ctypes.CFUNCTYPE(returns, *takes)((f"meshopt_{name}", ctypes.CDLL(path)))


def build_meshlets(positions: Floats, triangles: Ints) -> Ints:
    """At the cluster format's limits, without cone weight: each meshlet's vertex count."""
    positions, triangles = np.ascontiguousarray(positions, np.float32), np.ascontiguousarray(triangles, np.int32)
    most = _function("buildMeshletsBound", c_size_t, *[c_size_t] * 3)(triangles.size, LIMIT, LIMIT)
    meshlets, vertices = np.empty(most, _MESHLET), np.empty(most * LIMIT, np.uint32)
    indices = np.empty(most * LIMIT * 3, np.uint8)
    buffers = (array.ctypes.data for array in (meshlets, vertices, indices, triangles))
    build = _function("buildMeshlets", c_size_t, *[c_void_p] * 4, c_size_t, c_void_p, *[c_size_t] * 4, c_float)
    count = build(*buffers, triangles.size, positions.ctypes.data, len(positions), 12, LIMIT, LIMIT, 0)
    return meshlets["vertex_count"][:count].astype(np.int64)


def cache_misses(triangles: Ints) -> int:
    """By `analyzeVertexCache`, with a cache, a warp and a primitive group of 32."""
    triangles = np.ascontiguousarray(triangles, np.int32)
    analyze = _function("analyzeVertexCache", _CacheStatistics, c_void_p, c_size_t, c_size_t, *[c_uint] * 3)
    return analyze(triangles.ctypes.data, triangles.size, int(triangles.max()) + 1, 32, 32, 32).vertices_transformed


def optimize_vertex_cache(triangles: Ints) -> Ints:
    triangles = np.ascontiguousarray(triangles, np.int32)
    ordered = np.empty_like(triangles)
    optimize = _function("optimizeVertexCache", None, c_void_p, c_void_p, c_size_t, c_size_t)
    optimize(ordered.ctypes.data, triangles.ctypes.data, triangles.size, int(triangles.max()) + 1)
    return ordered


def decompressed(glb: Glb) -> bytes:
    """The buffer that a file's compressed views fill."""
    buffer = np.zeros(glb.json["buffers"][1]["byteLength"], np.uint8)
    for view in glb.json["bufferViews"]:
        if stored := view.get("extensions", {}).get(MESHOPT):
            source = glb.buffers[0][stored.get("byteOffset", 0) :][: stored["byteLength"]]
            target = buffer[view.get("byteOffset", 0) :].ctypes.data, stored["count"], stored["byteStride"]
            if _function(_DECODERS[stored["mode"]], c_int, c_void_p, c_size_t, c_size_t, c_char_p, c_size_t)(
                *target, source, len(source)
            ):
                raise SystemExit("meshoptimizer cannot decode the file")
            if "filter" in stored:
                _function(_DECODERS[stored["filter"]], None, c_void_p, c_size_t, c_size_t)(*target)
    return buffer.tobytes()
