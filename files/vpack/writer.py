"""Packed parts to the sections of a .vpack file, and those to its bytes."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...encoding import runs
from ...encoding.parts import PackedPart
from ...model.arrays import Floats, Records
from ...model.asset import Asset
from ...model.materials import Material
from ...model.options.export import VpackOptions
from .. import output
from . import layout, skeletons
from .formats import STORAGES
from .layout import NONE, SECTIONS, Vpack
from .scene import bounds, details
from .sections import Sections, as_stored
from .storage import SPAN

# The sections that have a record for each mesh, with their spans into its channels and its buffers.
_MESH_SPANS = {
    section: layout.fields_of(SECTIONS[section], SPAN)
    for section in ("meshes", *(f"{storage.name}_meshes" for storage in STORAGES if storage.version > 1))
}


def assemble(
    parts: Sequence[PackedPart],
    options: VpackOptions,
    asset: Asset | None = None,
    distances: Mapping[PackedPart, float] | None = None,
    switch_distances: Mapping[PackedPart, float] | None = None,
    through_clips: bool = True,
) -> Vpack:
    """Each part becomes an object. Without its `asset` the file has no nodes, clips, images or properties.

    `distances` say how far each lower level of detail lies from the drawn one, and `switch_distances` from where it
    takes its place. Both are in the mesh's units. Bounds `through_clips` take long to find, and change no size.
    """
    builder, metres = _Builder(asset), layout.METRES[options.units]
    from_metres = layout.from_blender(options.axes, metres)
    sections, levels = builder.sections, [(level, drawn) for drawn in parts for level in drawn.levels]
    with np.errstate(over="ignore", invalid="ignore"):  # refused when the sections are finished
        builder.add_objects(parts, from_metres)
        _add_meshes(sections, [level for level, _ in builder.meshes], options)
        details.write_meshes(sections, builder.meshes, asset)
        if asset:
            details.write_scene(sections, parts, builder.materials, asset, from_metres)
        content = Vpack(options.axes, metres, sections.finished())
        records = np.zeros(len(levels), SECTIONS["level_details"])
        records["distance"] = [(distances or {}).get(level, 0) for level, _ in levels]
        boxes = bounds.through_clips(content, [own for own, _ in levels]) if through_clips else bounds.at_rest(content)
        records["bounds_min"], records["bounds_max"] = boxes[:, 0], boxes[:, 1]
        switches = np.zeros(len(levels), SECTIONS["level_switches"])
        switches["switch_distance"] = [(switch_distances or {}).get(level, 0) for level, _ in levels]
    added = {name: as_stored(name, own) for name, own in (("level_details", records), ("level_switches", switches))}
    return Vpack(options.axes, metres, {**content.sections, **added})


def file_size(content: Vpack) -> int:
    return _laid_out(content)[2]


def _laid_out(content: Vpack) -> tuple[Records, list[Any], int]:
    """The directory, all that follows the header, and the file's size."""
    last = max(index for index, name in enumerate(SECTIONS) if len(content.sections[name]))
    directory = np.zeros(max(last + 1, layout.REQUIRED_SECTIONS), layout.SECTION)
    chunks: list[Any] = [directory]
    end = layout.HEADER.itemsize + directory.nbytes
    for index, name in enumerate(list(SECTIONS)[: len(directory)]):
        records, padding = content.sections[name], -end % layout.ALIGNMENT
        directory[index] = end + padding, len(records), records.itemsize
        chunks += [bytes(padding), records]
        end += padding + records.nbytes
    return directory, chunks, end


def write_vpack(path: Path, content: Vpack) -> int:
    """Returns the file's size."""
    directory, chunks, end = _laid_out(content)
    header = np.zeros(1, layout.HEADER)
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


class _Builder:
    """Of the objects, and all that they draw."""

    def __init__(self, asset: Asset | None) -> None:
        self._asset = asset
        self.sections = Sections()
        self.meshes: list[tuple[PackedPart, PackedPart]] = []  # the first level that has each, and that level's part
        self.materials: list[str] = []

    def add_objects(self, parts: Sequence[PackedPart], to_file: Floats) -> None:
        sections, counts = self.sections, [len(packed.part.matrices) for packed in parts]
        matrices = np.concatenate([packed.part.matrices for packed in parts])
        matrices[np.repeat([packed.part.is_hidden for packed in parts], counts), :3, :3] = 0
        instances = np.zeros(len(matrices), layout.INSTANCE)
        instances["transform"], instances["object"] = to_file[:3] @ matrices, np.repeat(np.arange(len(parts)), counts)
        instances["flags"] = np.where(np.linalg.det(matrices) < 0, layout.MIRRORED, 0)
        sections.array("instances", instances)
        for packed, first, count in zip(parts, runs.starts(np.array(counts)).tolist(), counts, strict=True):
            levels = sections.rows("levels", [self._level(level, packed) for level in packed.levels])
            sections.row("objects", sections.name(packed.part.object), levels, (first, count))

    def _level(self, level: PackedPart, drawn: PackedPart) -> tuple[Any, ...]:
        sections, part, skin = self.sections, level.part, NONE
        keys = (part.morphed.digest, *part.weights.items()) if part.morphed else ()
        mesh = sections.once(lambda: self._mesh(level, drawn), "mesh", level.storage, *keys)
        if part.rig:
            at_rest = self._asset.placements[drawn.part.key].to_armature if self._asset else None
            skin = sections.once(lambda: skeletons.write_skin(sections, part, at_rest), "skin", part.rig.object)
        return sections.name(part.object), mesh, skin, sections.rows("bindings", [*map(self._material, part.materials)])

    def _material(self, material: Material) -> int:
        def add() -> int:
            self.materials.append(material.name)
            return self.sections.row("materials", name, material.color)

        name = self.sections.name(material.name)
        return self.sections.once(add, "material", name)

    def _mesh(self, level: PackedPart, drawn: PackedPart) -> int:
        """Its record and its buffers are added later, with all the others."""
        sections, source = self.sections, level.part.mesh
        layers = sorted((layout.CHANNELS.index(channel), layer) for channel, layer in level.mesh.encoded.layers.items())
        channels = [(sections.name(name), at, width, kind == "attributes") for at, (kind, name, width) in layers]
        sections.rows("channels", channels)
        render = "uvs", source.uv_map_for("")
        sections.rows("channel_details", [(at > 0 and layer[:2] == render,) for at, layer in layers])
        sections.name(source.name)
        self.meshes.append((level, drawn))
        return len(self.meshes) - 1


def _add_meshes(sections: Sections, levels: Sequence[PackedPart], options: VpackOptions) -> None:
    """Their records and their buffers."""
    tables = {name: np.zeros(len(levels), SECTIONS[name]) for name in _MESH_SPANS}
    meshes, sources = tables["meshes"], [level.part.mesh for level in levels]
    meshes["name"] = [sections.name(source.name) for source in sources]
    meshes["format"] = [layout.FORMATS.index(level.format.name) for level in levels]
    meshes["triangle_count"] = [len(source.triangles) for source in sources]
    meshes["material_count"] = [source.material_slots[-1] + 1 for source in sources]
    meshes["joint_count"] = [source.skin.joints.max() + 1 if source.skin else 0 for source in sources]
    meshes["vertex_count"] = [len(level.mesh.encoded.source_vertices) for level in levels]
    counts = {section: [0] * len(levels) for names in _MESH_SPANS.values() for section in names}
    counts["channels"] = [len(level.mesh.encoded.layers) for level in levels]
    for index, (level, code) in enumerate(zip(levels, meshes["format"].tolist(), strict=True)):
        for section, elements in STORAGES[code].buffers(level.mesh.packed, options).items():
            counts[section][index] = sections.array(section, elements)[1]
    for code in np.unique(meshes["format"]).tolist():
        own = np.flatnonzero(meshes["format"] == code)
        boxes = STORAGES[code].boxes([levels[index].mesh.packed for index in own.tolist()])
        meshes["box_min"][own], meshes["box_max"][own] = boxes
    for name, records in tables.items():
        for section in _MESH_SPANS[name]:
            spans = records[section]
            spans["count"] = counts[section]
            spans["first"] = runs.starts(spans["count"])
        sections.array(name, records)
