"""Which nodes of a shader or Geometry Nodes tree have any effect on its result."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import bpy


class Socket(NamedTuple):
    """An input or an output, in one use of its tree."""

    socket: Any
    groups: tuple[Any, ...]  # the group nodes that it lies inside, the outermost first

    @property
    def node(self) -> Any:
        return self.socket.node

    @property
    def inputs(self) -> list["Socket"]:
        """Those that its node has in its present mode."""
        return [Socket(own, self.groups) for own in self.node.inputs if own.enabled]

    def input(self, name: str) -> "Socket":
        return Socket(self.node.inputs[name], self.groups)


def source_of(socket: Socket) -> Socket | None:
    """The output that feeds an input, through reroutes, groups and muted nodes. None if the input is a plain value."""
    while socket.socket.is_linked:
        link = socket.socket.links[0]
        if link.is_muted or not link.is_valid:
            break
        if not (link.from_node.mute or link.from_node.type in ("REROUTE", "GROUP", "GROUP_INPUT")):
            return Socket(link.from_socket, socket.groups)
        behind = _inputs_behind(link.from_socket, socket.groups)
        if not behind:
            break
        socket = behind[0]
    return None


def shader_tree(material: Any) -> Any:
    """None if the material does without nodes, which it can before Blender 5."""
    return material.node_tree if material and (bpy.app.version >= (5, 0) or material.use_nodes) else None


def used_nodes(tree: Any) -> list[Any]:
    """Those that lead to the tree's output, inside its groups too. Muted ones are passed through."""
    return list(dict.fromkeys(socket.node for socket in _used_outputs(tree) if not socket.node.mute))


def used_inputs(tree: Any) -> set[str]:
    """The identifiers of those of the tree's own inputs that lead to its output."""
    own = (socket for socket in _used_outputs(tree) if socket.id_data == tree)
    return {socket.identifier for socket in own if socket.node.type == "GROUP_INPUT"}


def unlinked_values(node: Any) -> Iterator[Any]:
    """What is set on the node itself: its image, font or group, and the values of its inputs without a link."""
    yield from (getattr(node, name, None) for name in ("image", "font", "node_tree"))
    yield from (getattr(socket, "default_value", None) for socket in node.inputs if not socket.is_linked)


def _used_outputs(tree: Any) -> list[Any]:
    sources_in, found = cache(_sources), []
    waiting: list[Socket] = [Socket(socket, ()) for node in _sinks(tree) for socket in node.inputs] if tree else []
    seen = set(waiting)
    while waiting:
        socket, groups = waiting.pop()
        for source in sources_in(socket.id_data).get(socket, ()):
            found.append(source)
            further = [each for each in _inputs_behind(source, groups) if each not in seen]
            seen.update(further)
            waiting += further
    return found


def _sources(tree: Any) -> dict[Any, list[Any]]:
    sources = defaultdict(list)
    for link in tree.links:
        if not link.is_muted and link.to_socket.enabled:
            sources[link.to_socket].append(link.from_socket)
    return sources


def _sinks(tree: Any) -> list[Any]:
    """A group without outputs counts, since that is how a material gives glTF its occlusion."""
    if tree.type != "SHADER":
        return _group_outputs(tree)
    outputs = (tree.get_output_node(target) for target in ("EEVEE", "CYCLES"))
    groups = (node for node in tree.nodes if node.type == "GROUP" and not node.outputs and not node.mute)
    return [*filter(None, outputs), *groups]


def _group_outputs(tree: Any) -> list[Any]:
    """The active one, or none in the empty group that stands for one of a missing library."""
    return [node for node in tree.nodes if node.type == "GROUP_OUTPUT" and node.is_active_output] if tree else []


def _inputs_behind(output: Any, groups: tuple[Any, ...]) -> list[Socket]:
    node = output.node
    if node.mute:
        return [Socket(link.from_socket, groups) for link in node.internal_links if link.to_socket == output]
    if node.type == "GROUP" and (ends := _group_outputs(node.node_tree)):
        return [Socket(socket, (*groups, node)) for socket in ends[0].inputs if socket.identifier == output.identifier]
    if node.type == "GROUP_INPUT" and groups:
        return [Socket(socket, groups[:-1]) for socket in groups[-1].inputs if socket.identifier == output.identifier]
    # What goes into a simulation or repeat zone can reach its end without a link.
    starts = [other for other in node.id_data.nodes if _ends_at(other, node)] if "_OUTPUT" in node.type else []
    return [Socket(socket, groups) for each in (node, *starts) for socket in each.inputs]


def _ends_at(start: Any, end: Any) -> bool:
    return bool(getattr(start, "paired_output", None) == end)
