"""Reading a .vpack file and checking all of it. decoders/vpack.h accepts exactly the same files.

No count is believed until it has been held against the file's size, and no two records may own the same elements,
so time and memory stay in proportion to that size.
"""

import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ...encoding import runs
from ...encoding.cluster.dxr2 import compressed1
from ...encoding.cluster.format import MAX_EXPONENT, MIN_EXPONENT, Clusters
from ...encoding.indexed.slots import MAX_VERTICES
from ...encoding.indexed.vertex20 import Vertex20
from ...model.arrays import Ints, Records
from ...model.messages import InputError
from . import layout
from .layout import NONE, SECTIONS, Vpack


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
    _require(zlib.crc32(memoryview(data)[layout.CHECKED_FROM :]) == header["checksum"], "its checksum does not match")
    _require(header["axes"] < len(layout.AXES), "its axes are unknown")
    _require(layout.all_finite(header) and header["metres_per_unit"] > 0, "its unit is not a length")
    # Through its shortest text, so that a float32 of 0.01 is 0.01 again.
    content = Vpack(list(layout.AXES)[header["axes"]], float(str(header["metres_per_unit"])), _sections(data, header))
    _check_tables(content)
    _check_references(content)
    for mesh in content["meshes"]:
        _check_mesh(content, mesh)
    return content


def _require(holds: Any, otherwise: str) -> None:
    if not np.all(holds):
        raise InputError(f"the file is damaged: {otherwise}")


def _header(start: bytes, size: int) -> Any:
    if not start.startswith(layout.MAGIC):
        raise InputError("not a .vpack file")
    if len(start) < layout.HEADER.itemsize:
        raise InputError("the file is cut short inside its header")
    header = np.frombuffer(start, layout.HEADER, 1)[0]
    version, expected = int(header["version"]), int(header["file_bytes"])
    if version > layout.VERSION:
        raise InputError(
            f"the file is of version {version} and needs a newer VertPack; this one reads {layout.VERSION}"
        )
    _require(version > 0, "its version is 0")
    if size < expected:
        raise InputError(f"the file is cut short: it has {size:,} of its {expected:,} bytes")
    _require(size == expected, f"it has {size:,} bytes instead of {expected:,}")
    return header


def _sections(data: bytes, header: Any) -> dict[str, Records]:
    """Sections after those of version 1 are a later writer's additions, and are passed over."""
    end = layout.HEADER.itemsize + int(header["section_count"]) * layout.SECTION.itemsize
    _require(header["section_count"] >= len(SECTIONS) and end <= len(data), "its count of sections is wrong")
    directory = np.frombuffer(data, layout.SECTION, len(SECTIONS), layout.HEADER.itemsize).tolist()
    sections = {}
    for (name, dtype), (offset, count, stride) in zip(SECTIONS.items(), directory, strict=True):
        _require(stride == dtype.itemsize, f"its {name} have the wrong size")
        _require(offset >= end and offset % layout.ALIGNMENT == 0, f"its {name} are misplaced")
        end = offset + count * stride
        _require(end <= len(data), f"its {name} reach past its end")
        sections[name] = np.frombuffer(data, dtype, count, offset)
    return sections


def _tile(firsts: Ints, counts: Ints, total: int) -> bool:
    """Whether the runs lie end to end and cover `total` elements."""
    counts = counts.astype(np.int64)
    return bool((firsts == runs.starts(counts)).all() and counts.sum() == total)


def _check_tables(content: Vpack) -> None:
    strings = content["strings"]
    _require(len(strings) and strings[-1] == 0, "its last name has no end")
    lengths = np.diff(np.flatnonzero(strings == 0), prepend=-1) - 1
    _require(lengths <= layout.MAX_NAME_BYTES, "a name is too long")
    for section, records in content.sections.items():
        _require(layout.all_finite(records), f"its {section} hold a NaN or an infinity")
        for name in layout.fields_of(records.dtype, layout.SPAN):
            spans = records[name]
            _require(_tile(spans["first"], spans["count"], len(content[name])), f"its {name} are not all accounted for")
        if "name" in (records.dtype.names or ()):
            at = records["name"].astype(np.int64)
            _require(at < len(strings), f"one of its {section} has no name")
            _require(strings[at - 1] == 0, f"one of its {section} has only the end of a name")


def _check_references(content: Vpack) -> None:
    objects, levels, meshes = content["objects"], content["levels"], content["meshes"]
    skins, skeletons = content["skins"], content["skeletons"]
    _require((objects["levels"]["count"] > 0) & (objects["instances"]["count"] > 0), "an object draws nothing")
    _require(objects["levels"]["count"] <= layout.MAX_LEVELS, "an object has too many levels")
    owners = np.repeat(np.arange(len(objects)), objects["instances"]["count"])
    _require(content["instances"]["object"] == owners, "an instance names the wrong object")
    _require(content["bindings"] < len(content["materials"]), "a material is missing")

    joint_counts = skeletons["joints"]["count"]
    _require(joint_counts, "a skeleton has no joints")
    parents = content["joints"]["parent"]
    own = np.arange(len(parents)) - np.repeat(skeletons["joints"]["first"], joint_counts)
    _require((parents == NONE) | (parents < own), "a joint comes before its parent")
    _require(skins["skeleton"] < len(skeletons), "a skeleton is missing")
    _require(skins["inverse_binds"]["count"] == joint_counts[skins["skeleton"]], "a skin does not fit its skeleton")

    _require(levels["mesh"] < len(meshes), "a mesh is missing")
    _require(levels["bindings"]["count"] >= meshes["material_count"][levels["mesh"]], "a level lacks materials")
    needed, skinned = meshes["joint_count"][levels["mesh"]], levels["skin"] != NONE
    _require(((needed > 0) == skinned) & (~skinned | (levels["skin"] < len(skins))), "a skin is missing")
    _require(skins["inverse_binds"]["count"][levels["skin"][skinned]] >= needed[skinned], "a skin lacks joints")


def _check_mesh(content: Vpack, mesh: Any) -> None:
    _require(mesh["format"] < len(layout.FORMATS), "a mesh's format is unknown")
    packed = content.packed(mesh)
    foreign = layout.VERTEX20_BUFFERS if isinstance(packed, Clusters) else layout.CLUSTER_BUFFERS
    _require(not any(mesh[name]["count"] for name in foreign), "a mesh has buffers of the other format")
    if isinstance(packed, Clusters):
        _check_clusters(mesh, packed)
        _check_dxr2(packed, content.of(mesh, "dxr2_offsets"), content.of(mesh, "dxr2_data"))
        stored = [*range(packed.fields.uv_channels), *range(3, 3 + packed.fields.color_channels)]
    else:
        _check_slots(mesh, packed)
        _check_weights(mesh, packed)
        stored = [0]
    previous = -1
    for _, channel, components, custom in content.of(mesh, "channels").tolist():
        width = 2 if channel < 3 else 4
        fits = 1 <= components <= width if custom else components == width
        _require(channel > previous and channel in stored and fits, "a mesh names a channel that it does not have")
        previous = channel


def _check_slots(mesh: Any, packed: Vertex20) -> None:
    slots = packed.slots
    vertices, indices = slots["vertex_count"], slots["index_count"]
    _require(
        len(slots)
        and _tile(slots["vertex_offset"], vertices, len(packed.vertices))
        and _tile(slots["first_index"], indices, len(packed.indices))
        and _tile(slots["joint_offset"], slots["joint_count"], len(packed.joint_table)),
        "a mesh's slots do not cover its buffers",
    )
    _require((vertices <= MAX_VERTICES) & (indices > 0) & (indices % 3 == 0), "a slot's counts are impossible")
    _check_counts(mesh, len(packed.vertices), len(packed.indices) // 3, slots["material"])
    _require(np.maximum.reduceat(packed.indices, slots["first_index"]) < vertices, "an index is out of range")


def _check_weights(mesh: Any, packed: Vertex20) -> None:
    wide, narrow = int(mesh["weights16"]["count"]), int(mesh["weights8"]["count"])
    expected = len(packed.vertices) if mesh["joint_count"] else 0
    _require(sorted((wide, narrow)) == [0, expected], "a mesh's weights do not match its vertices")
    _require(narrow or not len(packed.joint_table), "a mesh has a joint table and no use for it")
    _require(packed.joint_table < mesh["joint_count"], "a joint is out of range")
    if packed.weights is not None:
        limits = packed.slots["joint_count"] if narrow else mesh["joint_count"]
        greatest = np.maximum.reduceat(packed.weights["joints"], packed.slots["vertex_offset"]).max(axis=1)
        _require(greatest < limits, "a joint is out of range")


def _check_clusters(mesh: Any, packed: Clusters) -> None:
    headers, ranges = packed.headers, packed.ranges
    covered = _tile(ranges["first_cluster"], ranges["cluster_count"], len(headers))
    _require(len(headers) and covered, "a mesh's ranges do not cover its clusters")
    common = headers["words"] & np.array([3 << 30, 3 << 30, 255 << 24, 3], np.uint32)
    _require(common == common[0], "a mesh's clusters differ in their channels or exponent")
    fields = packed.fields
    _require(MIN_EXPONENT <= fields.exponent <= MAX_EXPONENT, "an exponent is out of range")
    _require(_tile(headers["data_offset"], fields.blocks, len(packed.data) // 2), "clusters do not cover their data")
    _check_counts(mesh, fields.vertex_counts.sum(), fields.triangle_counts.sum(), ranges["material"])
    _require(bool(fields.skin_attributes) == bool(mesh["joint_count"]), "a mesh's weights do not match its vertices")
    with np.errstate(all="ignore"):  # only the integers are looked at
        decoded = packed.decode()
    ends = np.repeat(np.cumsum(fields.vertex_counts), fields.triangle_counts)
    _require(decoded.triangles < ends[:, None], "an index is out of range")
    if decoded.skin:
        _require(decoded.skin.joints.view(np.uint32) < mesh["joint_count"], "a joint is out of range")


def _check_counts(mesh: Any, vertices: int, triangles: int, materials: Ints) -> None:
    _require(mesh["vertex_count"] == vertices and mesh["triangle_count"] == triangles, "a mesh's counts are wrong")
    _require(materials < mesh["material_count"], "a material is missing")


def _check_dxr2(packed: Clusters, offsets: Ints, words: Ints) -> None:
    if len(offsets) or len(words):
        expected, edges = compressed1(packed)
        same = np.array_equal(words, expected) and np.array_equal(offsets, edges[:-1])
        _require(same, "a mesh's DXR2 blocks differ from its clusters")
