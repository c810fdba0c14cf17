"""What a mesh's materials ask of it: which UV maps they sample, whose tangents they need, and whether they blend."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from ...model.materials import Material
from ...model.mesh import Usage
from ..node_trees import shader_tree, used_nodes
from .materials import texture_of

_THRESHOLDS = ("ROUND", "GREATER_THAN", "LESS_THAN")


class UsageReader:
    """It looks at each material once, so it is good until the scene changes."""

    def __init__(self, material_of: Callable[[Any], Material]) -> None:
        self._material_of = material_of
        self._nodes_of = cache(lambda material: used_nodes(shader_tree(material)))
        self._known: dict[tuple[tuple[int, Any], ...], Usage] = {}

    def read(self, assigned: Iterable[tuple[int, Any]]) -> Usage:
        """Of these material slots and their materials. A shared mesh may have several in one slot."""
        pairs = tuple(dict.fromkeys((slot, material) for slot, material in assigned if material))
        if pairs not in self._known:
            self._known[pairs] = self._read(pairs)
        return self._known[pairs]

    def _read(self, pairs: Iterable[tuple[int, Any]]) -> Usage:
        materials = [(slot, self._material_of(material)) for slot, material in pairs]
        nodes = [(slot, self._nodes_of(material)) for slot, material in pairs]
        textures = [(slot, own.base_color) for slot, own in materials]
        textures += [(slot, texture) for slot, own in materials for texture in own.textures]
        return Usage(
            sampled=tuple(dict.fromkeys((slot, texture.uv_map) for slot, texture in textures if texture)),
            tangents=tuple(dict.fromkeys((slot, name) for slot, own in nodes for name in _tangent_maps(own))),
            blended=frozenset(slot for slot, own in nodes if any(map(_blends, own))),
        )


def _tangent_maps(nodes: list[Any]) -> Iterator[str]:
    """A Normal Map node that names no UV map goes by that of its image, as glTF does."""
    for node in nodes:
        if node.type == "NORMAL_MAP" and node.space == "TANGENT" and node.inputs["Color"].is_linked:
            texture = texture_of(node.inputs["Color"])
            yield node.uv_map or (texture.uv_map if texture else "")
    yield from (node.uv_map for node in nodes if node.type == "TANGENT" and node.direction_type == "UV_MAP")


def _blends(node: Any) -> bool:
    if node.type == "BSDF_PRINCIPLED":
        alpha = node.inputs["Alpha"]
        return not _is_cut_out(alpha) if alpha.is_linked else bool(alpha.default_value < 1)
    if node.type == "BSDF_TRANSPARENT":
        mixers = (link.to_node for link in node.outputs[0].links)
        return not all(mixer.type == "MIX_SHADER" and _is_cut_out(mixer.inputs[0]) for mixer in mixers)
    return False


def _is_cut_out(alpha: Any) -> bool:
    """Whether it is only ever 0 or 1: a threshold, or one minus a threshold."""
    node = alpha.links[0].from_node if alpha.is_linked else None
    if not node or node.type != "MATH":
        return False
    if node.operation == "SUBTRACT":
        return not node.inputs[0].is_linked and node.inputs[0].default_value == 1 and _is_cut_out(node.inputs[1])
    return node.operation in _THRESHOLDS
