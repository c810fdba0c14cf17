"""The .glb container: a JSON document, and the buffer that its accessors point into."""

import json
import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...encoding.indexed.buffers import Submesh
from ...encoding.indexed.gltf import sparse_rows
from ...model.arrays import Floats, Ints, bounds
from ...model.messages import InputError

Json = dict[str, Any]

_HEADER = struct.Struct("<4sII")
_CHUNK = struct.Struct("<I4s")
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_COMPONENT_CODES = {np.dtype(name): code for code, name in _COMPONENTS.items()}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_TYPES = {width: name for name, width in _WIDTHS.items()}
_VERTICES, _INDICES = 34962, 34963


def padded(size: int) -> int:
    return -(-size // 4) * 4


def as_floats(values: NDArray[Any]) -> Floats:
    """Normalised integers as a GPU fetches them."""
    return values if values.dtype.kind == "f" else values / np.float32(np.iinfo(values.dtype).max)


@dataclass(eq=False)
class Glb:
    json: Json
    buffer: bytearray = field(default_factory=bytearray)

    @classmethod
    def parse(cls, content: bytes) -> "Glb":
        start = _HEADER.size + _CHUNK.size
        end = start + _CHUNK.unpack_from(content, _HEADER.size)[0]
        return cls(json.loads(content[start:end]), bytearray(content[end + _CHUNK.size :]))

    def content(self) -> bytes:
        document = {key: value for key, value in self.json.items() if value != []}  # glTF allows no empty list
        document["buffers"] = [{"byteLength": len(self.buffer)}]
        text = json.dumps(document, separators=(",", ":"), sort_keys=True, allow_nan=False).encode()
        text = text.ljust(padded(len(text)))
        size = _HEADER.size + 2 * _CHUNK.size + len(text) + len(self.buffer)
        if size >= 2**32:
            raise InputError("a .glb holds at most 4 GiB; export fewer objects at a time")
        head = _HEADER.pack(b"glTF", 2, size) + _CHUNK.pack(len(text), b"JSON")
        return b"".join([head, text, _CHUNK.pack(len(self.buffer), b"BIN\0"), self.buffer])

    def view(self, index: int) -> bytes:
        view = self.json["bufferViews"][index]
        return bytes(memoryview(self.buffer)[view.get("byteOffset", 0) :][: view["byteLength"]])

    def read(self, index: int) -> NDArray[Any]:
        """(count, width) from an accessor as Blender writes them: neither interleaved nor sparse."""
        accessor = self.json["accessors"][index]
        shape = accessor["count"], _WIDTHS[accessor["type"]]
        dtype = _COMPONENTS[accessor["componentType"]]
        return np.ndarray(shape, dtype, self.view(accessor["bufferView"]), accessor.get("byteOffset", 0))

    def require(self, extension: str) -> None:
        for key in ("extensionsUsed", "extensionsRequired"):
            self.json[key] = sorted({*self.json.get(key, ()), extension})

    def add(self, kind: str, item: Json) -> int:
        items = self.json.setdefault(kind, [])
        items.append(item)
        return len(items) - 1

    def add_view(self, content: bytes, **more: int) -> int:
        offset = len(self.buffer)
        self.buffer += content.ljust(padded(len(content)), b"\0")
        return self.add("bufferViews", {"buffer": 0, "byteOffset": offset, "byteLength": len(content), **more})

    def add_array(self, values: NDArray[Any], *, bounded: bool = False) -> int:
        return self._add_accessor(values, bounded, bufferView=self.add_view(values.tobytes()))

    def add_indices(self, indices: Ints) -> int:
        view = self.add_view(indices.tobytes(), target=_INDICES)
        return self._add_accessor(indices.reshape(-1, 1), False, bufferView=view)

    def add_vertices(self, primitive: Submesh) -> dict[str, int]:
        """Its streams as they are, and by semantic the accessors that its layout calls for."""
        accessors = {}
        for stream in primitive.streams:
            view = self.add_view(stream.tobytes(), byteStride=stream.itemsize, target=_VERTICES)
            for name, (_, offset, *_) in (stream.dtype.fields or {}).items():
                more = {"normalized": True} if primitive.layout.by_semantic[name].codec.normalized else {}
                codes, bounded = primitive.codes(name), name == "position"
                accessors[name] = self._add_accessor(codes, bounded, bufferView=view, byteOffset=offset, **more)
        return accessors

    def add_offsets(self, offsets: Floats) -> int:
        """A morph target's (V, 3), sparse where that is smaller."""
        rows = sparse_rows(offsets)
        if rows is None:
            return self._add_accessor(offsets, True, bufferView=self.add_view(offsets.tobytes(), target=_VERTICES))
        indices = {"bufferView": self.add_view(rows.tobytes()), "componentType": _COMPONENT_CODES[rows.dtype]}
        values = {"bufferView": self.add_view(offsets[rows].tobytes())}
        return self._add_accessor(offsets, True, sparse={"count": len(rows), "indices": indices, "values": values})

    def _add_accessor(self, values: NDArray[Any], bounded: bool, **more: Any) -> int:
        if bounded:
            more["min"], more["max"] = (limit.astype(values.dtype).tolist() for limit in bounds(values))
        form = {"componentType": _COMPONENT_CODES[values.dtype], "type": _TYPES[values.shape[1]]}
        return self.add("accessors", {**form, "count": len(values), **more})
