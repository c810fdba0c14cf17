"""Packed parts to the sections of a .vpack file, and those to its bytes."""

import zlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...analysis.packed import PackedPart
from ...model.arrays import Floats, Records
from ...model.messages import InputError
from ...model.options.export import VpackOptions
from ...model.skin import Binding, Rig
from ...model.stage import Material
from .. import output
from . import layout
from .formats import STORAGES
from .layout import NONE, RECORDS, SECTIONS, Vpack

_MESH_SPANS = layout.fields_of(RECORDS["meshes"], layout.SPAN)


def assemble(parts: Sequence[PackedPart], options: VpackOptions) -> Vpack:
    """Each part becomes an object."""
    builder = _Builder(options)
    with np.errstate(over="ignore"):  # refused below
        for part in parts:
            builder.add_object(part.levels)
    sections = _as_stored({name: np.frombuffer(data, RECORDS[name]) for name, data in builder.sections.items()})
    for name, records in sections.items():
        if not layout.all_finite(records):
            raise InputError(f"the scene's {name} hold a number that is NaN or too large for a 32-bit float")
    return Vpack(options.axes, layout.METRES[options.units], sections)


def write_vpack(path: Path, content: Vpack) -> int:
    """Returns the file's size."""
    last = max(index for index, name in enumerate(SECTIONS) if len(content.sections[name]))
    directory = np.zeros(max(last + 1, layout.REQUIRED_SECTIONS), layout.SECTION)
    header = np.zeros(1, layout.HEADER)
    chunks: list[Any] = [directory]
    end = header.nbytes + directory.nbytes
    for index, name in enumerate(list(SECTIONS)[: len(directory)]):
        records, padding = content.sections[name], -end % layout.ALIGNMENT
        directory[index] = end + padding, len(records), records.itemsize
        chunks += [bytes(padding), records]
        end += padding + records.nbytes

    header["magic"], header["version"], header["file_bytes"] = list(layout.MAGIC), content.version, end
    header["section_count"], header["metres_per_unit"] = len(directory), content.metres_per_unit
    header["axes"] = list(layout.AXES).index(content.axes)
    checksum = zlib.crc32(header.tobytes()[layout.CHECKED_FROM :])
    for chunk in chunks:
        checksum = zlib.crc32(chunk, checksum)
    header["checksum"] = checksum
    with output.replacing(path) as temporary, temporary.open("wb") as file:
        file.writelines([header.tobytes(), *chunks])
    return end


def _as_stored(whole: Mapping[str, Records]) -> dict[str, Records]:
    """With the extensions' fields in sections of their own."""
    sections = {}
    for name, dtype in SECTIONS.items():
        records = whole[layout.EXTENDS.get(name, name)]
        if records.dtype != dtype:
            records = records[list(dtype.names or ())].astype(dtype)
        sections[name] = records[:0] if name in layout.EXTENDS and not records.view(np.uint8).any() else records
    return sections


class _Builder:
    """Sections that only grow at their ends, which is what makes spans lie end to end."""

    def __init__(self, options: VpackOptions) -> None:
        self._options = options
        self._to_file = layout.from_blender(options.axes, layout.METRES[options.units])[:3]
        self.sections = {name: bytearray() for name in RECORDS}
        self._counts = dict.fromkeys(RECORDS, 0)
        self._stored: dict[Hashable, int] = {}
        self._name("")

    def add_object(self, levels: Sequence[PackedPart]) -> None:
        part = levels[0].part
        instances = np.zeros(len(part.matrices), layout.INSTANCE)
        instances["transform"] = self._to_file @ part.matrices
        instances["object"] = self._counts["objects"]
        instances["flags"] = np.where(np.linalg.det(part.matrices) < 0, layout.MIRRORED, 0)
        rows = [self._level(level) for level in levels]
        self._row("objects", self._name(part.object), self._span("levels", rows), self._span("instances", instances))

    def _span(self, section: str, elements: Any) -> tuple[int, int]:
        first = self._counts[section]
        self.sections[section] += np.asarray(elements, RECORDS[section]).tobytes()
        self._counts[section] += len(elements)
        return first, len(elements)

    def _row(self, section: str, *values: Any) -> int:
        return self._span(section, [values])[0]

    def _once(self, add: Callable[[], int], *key: Hashable) -> int:
        if key not in self._stored:
            self._stored[key] = add()
        return self._stored[key]

    def _name(self, text: str) -> int:
        stored = text.encode(errors="replace")[: layout.MAX_NAME_BYTES] + b"\0"
        return self._once(lambda: self._span("strings", np.frombuffer(stored, np.uint8))[0], "name", stored)

    def _level(self, level: PackedPart) -> tuple[Any, ...]:
        part, rig, binding = level.part, level.part.rig, level.part.binding
        mesh = self._once(lambda: self._mesh(level), "mesh", level.storage)
        skin = self._once(lambda: self._skin(rig, binding), "skin", rig.object) if rig and binding else NONE
        return self._name(part.object), mesh, skin, self._span("bindings", [*map(self._material, part.materials)])

    def _material(self, material: Material) -> int:
        name = self._name(material.name)
        return self._once(lambda: self._row("materials", name, material.color), "material", name)

    def _skin(self, rig: Rig, binding: Binding) -> int:
        skeleton = self._once(lambda: self._skeleton(rig, binding), "skeleton", rig.armature)
        inverse_binds = (np.linalg.pinv(_with_identity(rig.rest)) @ binding.mesh_to_armature)[:, :3].astype("<f4")
        span = self._span("inverse_binds", inverse_binds.ravel().view(layout.INVERSE_BIND))
        return self._row("skins", np.linalg.pinv(binding.mesh_to_armature)[:3], skeleton, span, 0)

    def _skeleton(self, rig: Rig, binding: Binding) -> int:
        """One joint more than the rig has bones: the one that holds unweighted vertices still."""
        joints = np.zeros(len(rig.bones) + 1, layout.JOINT)
        joints["rest"], joints["pose"] = _with_identity(rig.rest)[:, :3], _with_identity(binding.pose)[:, :3]
        joints["name"][:-1], joints["length"][:-1] = [*map(self._name, rig.bones)], binding.lengths
        joints["parent"] = np.append(rig.parents, -1).astype(np.uint32)
        return self._row("skeletons", self._name(rig.armature), self._span("joints", joints))

    def _mesh(self, level: PackedPart) -> int:
        source, packed = level.part.mesh, level.mesh.packed
        code = layout.FORMATS.index(level.format.name)
        storage = STORAGES[code]
        channels = [
            (self._name(layer.name), number, layer.components, layer.kind == "attributes")
            for number, channel in enumerate(layout.CHANNELS)
            if (layer := level.mesh.encoded.layers.get(channel))
        ]
        buffers = {"channels": channels, **storage.buffers(packed, self._options)}
        spans = (
            self._span(name, buffers[name]) if name in buffers else (self._counts[name], 0) for name in _MESH_SPANS
        )
        return self._row(
            "meshes",
            self._name(source.name),
            code,
            packed.piece_vertices.sum(),
            len(source.triangles),
            source.materials.max() + 1,
            source.skin.joints.max() + 1 if source.skin else 0,
            *storage.box(packed),
            *spans,
        )


def _with_identity(matrices: Floats) -> Floats:
    return np.concatenate([matrices, np.eye(4)[None]])
