"""Reading a .vpack file and checking all of it. vpack.h accepts exactly the same files.

No count is believed until it has been held against the file's size, and no two records may own the same elements,
so time and memory stay in proportion to that size.
"""

import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ...model.arrays import Records
from ...model.messages import InputError
from . import layout
from .formats import STORAGES
from .layout import NONE, SECTIONS, Vpack
from .scene import details
from .storage import SPAN, require, tile


def read_vpack(path: Path) -> Vpack:
    try:
        with path.open("rb") as file:
            _header(file.read(layout.HEADER.itemsize), path.stat().st_size)  # before a large foreign file is loaded
            file.seek(0)
            return parse(file.read())
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse(data: bytes) -> Vpack:
    """The arrays are views of `data`."""
    header = _header(data, len(data))
    require(zlib.crc32(memoryview(data)[layout.CHECKED_FROM :]) == header["checksum"], "its checksum does not match")
    require(header["axes"] < len(layout.AXES), "its axes are unknown")
    require(layout.all_finite(header) and header["metres_per_unit"] > 0, "its unit is not a length")
    # Through its shortest text, so that a float32 of 0.01 is 0.01 again.
    content = Vpack(list(layout.AXES)[header["axes"]], float(str(header["metres_per_unit"])), _sections(data, header))
    _check_tables(content)
    _check_references(content)
    require(content["meshes"]["format"] < len(STORAGES), "a mesh's format is unknown")
    require(content.version == header["version"], "its version does not match its formats")
    for mesh in content["meshes"]:
        _check_mesh(content, mesh)
    details.check(content)
    return content


def _header(start: bytes, size: int) -> Any:
    if not start.startswith(layout.MAGIC):
        raise InputError("not a .vpack file")
    if len(start) < layout.HEADER.itemsize:
        raise InputError("the file is cut short inside its header")
    header = np.frombuffer(start, layout.HEADER, 1)[0]
    version, expected = int(header["version"]), int(header["file_bytes"])
    if version > layout.NEWEST_VERSION:
        raise InputError(
            f"the file is of version {version} and needs a newer VertPack; this one reads up to {layout.NEWEST_VERSION}"
        )
    require(version > 0, "its version is 0")
    if size < expected:
        raise InputError(f"the file is cut short: it has {size:,} of its {expected:,} bytes")
    require(size == expected, f"it has {size:,} bytes instead of {expected:,}")
    return header


def _sections(data: bytes, header: Any) -> dict[str, Records]:
    """Sections after those that are known are a later writer's additions, and are passed over."""
    end = layout.HEADER.itemsize + int(header["section_count"]) * layout.SECTION.itemsize
    require(header["section_count"] >= layout.REQUIRED_SECTIONS and end <= len(data), "its count of sections is wrong")
    known = min(int(header["section_count"]), len(SECTIONS))
    directory = np.frombuffer(data, layout.SECTION, known, layout.HEADER.itemsize).tolist()
    sections = {name: np.empty(0, dtype) for name, dtype in SECTIONS.items()}
    for (name, dtype), (offset, count, stride) in zip(SECTIONS.items(), directory, strict=False):
        require(stride == dtype.itemsize, f"its {name} have the wrong size")
        require(offset >= end and offset % layout.ALIGNMENT == 0, f"its {name} are misplaced")
        end = offset + count * stride
        require(end <= len(data), f"its {name} reach past its end")
        sections[name] = np.frombuffer(data, dtype, count, offset)
    for name, extended in layout.EXTENDS.items():
        require(len(sections[name]) in (0, len(sections[extended])), f"its {name} do not match its {extended}")
    return sections


def _check_tables(content: Vpack) -> None:
    strings = content["strings"]
    require(len(strings) and strings[-1] == 0, "its last name has no end")
    lengths = np.diff(np.flatnonzero(strings == 0), prepend=-1) - 1
    require(lengths <= layout.MAX_NAME_BYTES, "a name is too long")
    texts = content["properties"]
    require(not texts[-1:].any(), "its last properties have no end")
    for section, records in content.sections.items():
        require(layout.all_finite(records), f"its {section} hold a NaN or an infinity")
        for name in layout.fields_of(records.dtype, SPAN):
            spans = records[name]
            require(tile(spans["first"], spans["count"], len(content[name])), f"its {name} are not all accounted for")
        fields = records.dtype.names or ()
        if "properties" in fields:
            at = records["properties"][records["properties"] > 0]
            require((at < len(texts)).all() and not texts[at - 1].any(), "a record's properties are missing")
        for at in (records[name].astype(np.int64) for name in ("name", "file", "input") if name in fields):
            require(at < len(strings), f"one of its {section} has no name")
            require(strings[at - 1] == 0, f"one of its {section} has only the end of a name")


def _check_references(content: Vpack) -> None:
    objects, levels, meshes = content["objects"], content["levels"], content["meshes"]
    skins, skeletons = content["skins"], content["skeletons"]
    require((objects["levels"]["count"] > 0) & (objects["instances"]["count"] > 0), "an object draws nothing")
    require(objects["levels"]["count"] <= layout.MAX_LEVELS, "an object has too many levels")
    owners = np.repeat(np.arange(len(objects)), objects["instances"]["count"])
    require(content["instances"]["object"] == owners, "an instance names the wrong object")
    require(content["bindings"] < len(content["materials"]), "a material is missing")

    joint_counts = skeletons["joints"]["count"]
    require(joint_counts, "a skeleton has no joints")
    parents = content["joints"]["parent"]
    own = np.arange(len(parents)) - np.repeat(skeletons["joints"]["first"], joint_counts)
    require((parents == NONE) | (parents < own), "a joint comes before its parent")
    require(skins["skeleton"] < len(skeletons), "a skeleton is missing")
    require(skins["inverse_binds"]["count"] == joint_counts[skins["skeleton"]], "a skin does not fit its skeleton")

    require(levels["mesh"] < len(meshes), "a mesh is missing")
    require(levels["bindings"]["count"] >= meshes["material_count"][levels["mesh"]], "a level lacks materials")
    needed, skinned = meshes["joint_count"][levels["mesh"]], levels["skin"] != NONE
    require(((needed > 0) == skinned) & (~skinned | (levels["skin"] < len(skins))), "a skin is missing")
    require(skins["inverse_binds"]["count"][levels["skin"][skinned]] >= needed[skinned], "a skin lacks joints")


def _check_mesh(content: Vpack, mesh: Any) -> None:
    storage, buffers = layout.storage_of(mesh), content.buffers(mesh)
    foreign = (section for other in STORAGES if other is not storage for section in other.sections)
    require(not any(mesh[section]["count"] for section in foreign), "a mesh has buffers of another format")
    packed = storage.packed(buffers)
    storage.check(packed, buffers, mesh)
    if storage.morph_count:
        require(storage.morph_count(packed) == mesh["morph_targets"]["count"], "a mesh miscounts its morph targets")
    widths = {layout.CHANNELS.index(channel): width for channel, width in storage.channels(packed).items()}
    previous = -1
    for _, channel, components, custom, _ in content.of(mesh, "channels").tolist():
        fits = channel in widths and (1 <= components <= widths[channel] if custom else components == widths[channel])
        require(channel > previous and fits, "a mesh names a channel that it does not have")
        previous = channel
