"""One-triangle objects that show the glTF exporter each material with a mesh's UV maps and colour layers."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import bpy
import numpy as np

from ...files.gltf.outline import SWATCH_COLOR_STEP, SWATCH_UV, Swatch
from ...model.arrays import Ints
from ...model.mesh import Mesh
from ...model.messages import Notice, listed
from ..read.materials import images_of
from .stand_ins import StandIns, has_clips


class Swatches:
    def __init__(self, stand_ins: StandIns) -> None:
        self._stand_ins = stand_ins
        self._tag = cache(self._build)
        self._copy = cache(self._copied)

    def of(self, mesh: Mesh, materials: Sequence[Any]) -> tuple[tuple[Swatch, ...], Ints]:
        """A swatch for each material slot in use, or for each UDIM tile of it, and (T,) which each triangle takes."""
        groups = mesh.materials.astype(np.int64) * 1000
        tiled = [slot for slot, material in enumerate(materials) if _is_tiled(self._copy(material))]
        if tiled:
            u, v = np.clip(np.floor(mesh.uv[mesh.triangles].mean(axis=1)), 0, (9, 99)).astype(np.int64).T
            groups += np.where(np.isin(mesh.materials, tiled), 10 * v + u, 0)
        present, triangle_swatches = np.unique(groups, return_inverse=True)
        swatches = []
        for group in present.tolist():
            slot, tile = group // 1000, (group % 10, group % 1000 // 10)
            swatches.append(Swatch(self._tag(materials[slot], tuple(mesh.uvs), tuple(mesh.colors), tile), slot, tile))
        return tuple(swatches), triangle_swatches

    def _build(self, material: Any, uvs: tuple[str, ...], colors: tuple[str, ...], tile: tuple[int, int]) -> str:
        data = self._stand_ins.own(bpy.data.meshes.new(""))
        data.from_pydata(np.eye(3).tolist(), [], [(0, 1, 2)])
        for name in uvs:
            data.uv_layers.new(name=name).uv.foreach_set("vector", np.tile(np.add(tile, SWATCH_UV), 3))
        for index, name in enumerate(colors):
            layer = data.color_attributes.new(name, "FLOAT_COLOR", "CORNER")
            layer.data.foreach_set("color", [(index + 1) * SWATCH_COLOR_STEP] * 12)
        if colors:
            data.color_attributes.render_color_index = data.color_attributes.active_color_index = 0
        if material:
            data.materials.append(self._copy(material))
        return self._stand_ins.link(bpy.data.objects.new("", data), "").name

    def _copied(self, block: Any) -> Any:
        """A material or node group as it is now, without the missing images and groups that the exporter raises on."""
        if block is None:
            return None
        copy = self._stand_ins.own(self._stand_ins.tag(block.copy(), block.name))
        tree = getattr(copy, "node_tree", copy)
        copy.animation_data_clear()
        if tree:
            tree.animation_data_clear()
            for node in list(tree.nodes):
                if _is_broken(node):
                    tree.nodes.remove(node)
                elif node.type == "GROUP":
                    node.node_tree = self._copy(node.node_tree)
        return copy


def left_out_of_materials(name: str, materials: Sequence[Any]) -> Iterator[Notice]:
    materials = [material for material in materials if material]
    images = {image for material in materials for image in images_of(material.node_tree)}
    if missing := sorted(image.name_full for image in images if _is_missing(image)):
        yield Notice("textures-left-out", name, f"images not found, so their textures are left out: {listed(missing)}")
    if animated := [m.name_full for m in materials if has_clips(m) or has_clips(m.node_tree)]:
        yield Notice("motion-left-out", name, f"animated materials are written as they are now: {listed(animated)}")


def _is_broken(node: Any) -> bool:
    if node.type == "GROUP":  # that of a missing library is empty
        return not node.node_tree or all(inner.type != "GROUP_OUTPUT" for inner in node.node_tree.nodes)
    return bool(node.type == "TEX_IMAGE" and node.image and _is_missing(node.image))


def _is_missing(image: Any) -> bool:
    return not image.size[0] or (image.source == "TILED" and not all(tile.size[0] for tile in image.tiles))


def _is_tiled(material: Any) -> bool:
    return bool(material) and any(image.source == "TILED" for image in images_of(material.node_tree))
