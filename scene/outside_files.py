"""The files and folders, outside the .blend, that geometry is made from: caches, bakes, fonts and height maps."""

import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from .node_trees import unlinked_values, used_inputs, used_nodes

_MDD_HEADER = struct.Struct(">2i")  # frames, points; then a time for each frame
_PC2_HEADER = struct.Struct("<12s2i2fi")  # signature, version, points, start, rate, frames

_Named = Iterator[tuple[str, str, Any]]  # kind, Blender's path, and the datablock that it is relative to


class OutsideFile(NamedTuple):
    kind: str
    path: Path
    object: str | None  # None where any number of objects may use it

    def is_there(self) -> bool:
        return any(path.is_file() for path in self.path.rglob("*")) if self.path.is_dir() else self.path.is_file()

    def is_cut_short(self) -> bool:
        """Told only for a Mesh Cache modifier's file, whose header gives its size."""
        if self.kind not in ("MDD cache", "PC2 cache") or not self.path.is_file():
            return False
        with self.path.open("rb") as file:
            header = file.read(_PC2_HEADER.size).ljust(_PC2_HEADER.size, b"\0")
        if self.kind == "MDD cache":
            frames, points = _MDD_HEADER.unpack_from(header)
            size = _MDD_HEADER.size + frames * (4 + 12 * points)
        else:
            _, _, points, _, _, frames = _PC2_HEADER.unpack(header)
            size = _PC2_HEADER.size + frames * 12 * points
        return self.path.stat().st_size < size


def outside_files(datablocks: Iterable[Any]) -> list[OutsideFile]:
    found = []
    for data in (data for data in datablocks if data.id_type != "MESH"):  # which are many, and name none
        name = data.name_full if isinstance(data, bpy.types.Object) else None
        for kind, path, owner in _named_by(data):
            if path:
                found.append(OutsideFile(kind, Path(bpy.path.abspath(path, library=owner.library)), name))
    return list(dict.fromkeys(found))


def modifier_inputs(modifier: Any, kinds: tuple[type, ...]) -> list[Any]:
    """The datablocks of these `kinds` that a Geometry Nodes modifier is given, and that its tree uses."""
    if hasattr(modifier, "properties"):
        inputs = getattr(modifier.properties, "inputs", None)
        keys = inputs.bl_rna.properties.keys() if inputs else ()
        values = {key: getattr(getattr(inputs, key), "value", None) for key in keys}
    else:  # before Blender 5.2 they are its custom properties
        values = dict(modifier.items())
    given = {key: value for key, value in values.items() if isinstance(value, kinds)}
    used = used_inputs(modifier.node_group) if given else set()
    return [value for key, value in given.items() if key in used]


def _named_by(data: Any) -> _Named:
    match data:
        case bpy.types.Object():
            for modifier in data.modifiers:
                if modifier.show_viewport:
                    yield from _of_modifier(modifier, data)
            if data.type == "FONT":
                yield from _of_text(data.data)
        case bpy.types.GeometryNodeTree():
            yield from _of_nodes(data)
        case bpy.types.CacheFile():
            shown: Iterator[Any] = (layer for layer in data.layers if not layer.hide_layer)
            yield from (("Alembic or USD cache", each.filepath, data) for each in (data, *shown))
        case bpy.types.Volume():
            yield from _of_datablock(data)
        case bpy.types.Scene() if data.rigidbody_world and data.rigidbody_world.enabled:
            yield from _of_point_cache(data.rigidbody_world.point_cache, data)


def _of_modifier(modifier: Any, obj: Any) -> _Named:
    match modifier.type:
        case "MESH_CACHE":
            yield f"{modifier.cache_format} cache", modifier.filepath, obj
        case "MULTIRES" if modifier.is_external:
            yield "Multiresolution file", modifier.filepath, obj.data
        case "OCEAN" if modifier.is_cached:
            yield "ocean bake", modifier.filepath, obj
        case "FLUID" if modifier.fluid_type == "DOMAIN" and modifier.domain_settings.has_cache_baked_any:
            yield "fluid bake", modifier.domain_settings.cache_directory, obj
        case "CLOTH" | "SOFT_BODY":
            yield from _of_point_cache(modifier.point_cache, obj)
        case "PARTICLE_SYSTEM":
            yield from _of_point_cache(modifier.particle_system.point_cache, obj)
        case "NODES":
            yield from _of_node_bakes(modifier, obj)
            for value in modifier_inputs(modifier, (bpy.types.Image, bpy.types.VectorFont)):
                yield from _of_datablock(value)
    for name in ("texture", "mask_texture"):  # of Displace, Wave, Warp and the modifiers of weights
        if (texture := getattr(modifier, name, None)) and texture.type == "IMAGE":
            yield from _of_datablock(texture.image)


def _of_point_cache(cache: Any, owner: Any) -> _Named:
    if cache.use_external:
        yield "physics bake", cache.filepath, owner
    elif cache.is_baked and cache.use_disk_cache:
        blend = owner.library.filepath if owner.library else bpy.data.filepath
        yield "physics bake", f"//blendcache_{Path(blend).stem}", owner


def _of_node_bakes(modifier: Any, obj: Any) -> _Named:
    """Python is not told what is baked. But Blender gives a bake its folder only on baking it to disk."""
    for bake in modifier.bakes:
        if (modifier.bake_target if bake.bake_target == "INHERIT" else bake.bake_target) == "DISK":
            yield "Geometry Nodes bake", bake.directory if bake.use_custom_path else modifier.bake_directory, obj


def _of_nodes(tree: Any) -> _Named:
    for node in used_nodes(tree):
        for value in unlinked_values(node):
            yield from _of_datablock(value)
        for socket in node.inputs:
            if socket.bl_idname == "NodeSocketStringFilePath" and not socket.is_linked:  # of an Import node
                yield "imported file", socket.default_value, node.id_data


def _of_text(text: Any) -> _Named:
    styles = {(letter.use_bold, letter.use_italic) for letter in text.body_format}
    for bold, italic in sorted(styles):
        yield from _of_datablock(getattr(text, "font" + "_bold" * bold + "_italic" * italic))


def _of_datablock(data: Any) -> _Named:
    """A font, image or volume, unless it is packed into the .blend."""
    match data:
        case bpy.types.VectorFont() if not data.packed_file and data.filepath != "<builtin>":
            yield "font", data.filepath, data
        case bpy.types.Image() if not data.packed_file and data.source in ("FILE", "MOVIE", "SEQUENCE"):
            yield "image", data.filepath, data
        case bpy.types.Volume() if not data.packed_file:
            yield "volume", data.filepath, data
