"""Finding the parts of a material's node graph that are more than glTF's images and factors.

What passes is what Blender's glTF exporter understands, which includes all that its importer builds.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..node_trees import Socket, source_of

_CONSTANTS = {"RGB", "VALUE"}
_VERTEX_COLORS = {"VERTEX_COLOR", "ATTRIBUTE"}
_CLIPPING = {"ROUND", "LESS_THAN", "GREATER_THAN"}
# The inputs of the Principled BSDF that glTF has a texture for. It has at most a factor for any other.
_TEXTURED = {
    *("Base Color", "Metallic", "Roughness", "Alpha", "Emission Color", "Transmission Weight"),
    *("Specular IOR Level", "Specular Tint", "Coat Weight", "Coat Roughness", "Sheen Tint", "Sheen Roughness"),
}
# glTF stores these otherwise than Blender takes them, so arithmetic stands between an image and the input.
_COMPUTED = {"Anisotropic", "Anisotropic Rotation", "Tangent", "Thin Film Thickness"}
_ARITHMETIC = {"MATH", "VECT_MATH", "MIX", "SEPXYZ", "SEPARATE_COLOR", "TANGENT", *_CONSTANTS}
# By the start of an input's name: the input that must not be zero for it to show.
_WEIGHTS = {
    "Subsurface": "Subsurface Weight",
    "Coat": "Coat Weight",
    "Sheen": "Sheen Weight",
    "Emission": "Emission Strength",
    "Anisotropic": "Anisotropic",
    "Tangent": "Anisotropic",
    "Thin Film": "Thin Film Thickness",
}


class Lost(NamedTuple):
    node: str
    input: str  # that it feeds, of a shader or of the material's output


def lost_nodes(tree: Any) -> list[Lost]:
    """For each input that shows, the first nodes on the way from it that no file can express."""
    output = tree and (tree.get_output_node("EEVEE") or tree.get_output_node("CYCLES"))
    if not output:
        return []
    lost = list(_of_surface(Socket(output.inputs["Surface"], ())))
    if (volume := source_of(Socket(output.inputs["Volume"], ()))) and volume.node.type != "VOLUME_ABSORPTION":
        lost.append(Lost(volume.node.name, "Volume"))
    if displacement := source_of(Socket(output.inputs["Displacement"], ())):
        lost.append(Lost(displacement.node.name, "Displacement"))
    return list(dict.fromkeys(lost))


def _of_surface(socket: Socket, unlit: bool = False) -> Iterator[Lost]:
    if not (source := source_of(socket)):
        return
    node = source.node
    if node.type == "BSDF_PRINCIPLED":
        for own in source.inputs:
            if own.socket.is_linked and _shows(own.socket):
                yield from _of_input(own, own.socket.name)
    elif node.type in ("EMISSION", "BACKGROUND"):
        is_glow = node.type == "EMISSION" and not unlit
        yield from _of_input(source.input("Color"), "Emission Color" if is_glow else "Base Color")
        yield from _of_input(source.input("Strength"), "Emission Strength")
    elif node.type in ("MIX_SHADER", "ADD_SHADER"):
        yield from _of_two_shaders(source)
    elif source.socket.type != "SHADER":  # a colour by itself is an unlit material
        yield from _of_input(socket, "Base Color")
    else:
        yield Lost(node.name, "Surface")


def _of_two_shaders(mix: Socket) -> Iterator[Lost]:
    """One of them may be transparent, which is alpha, or be added as emission."""
    *factor, first, second = mix.inputs
    kinds = {own: source.node.type for own in (first, second) if (source := source_of(own))}
    shaders = [own for own, kind in kinds.items() if kind != "BSDF_TRANSPARENT"]
    adds_emission = not factor and sorted(kinds.values()) == ["BSDF_PRINCIPLED", "EMISSION"]
    if len(shaders) > 1 and not adds_emission:
        yield Lost(mix.node.name, "Surface")
        return
    share = source_of(factor[0]) if factor else None
    unlit = bool(share and share.node.type == "LIGHT_PATH")  # emission that only the camera sees
    if share and not unlit:
        yield from _of_input(factor[0], "Alpha")
    for shader in shaders:
        yield from _of_surface(shader, unlit)


def _shows(socket: Any) -> bool:
    weights = (socket.node.inputs[name] for start, name in _WEIGHTS.items() if socket.name.startswith(start))
    return all(weight.is_linked or weight.default_value for weight in weights)


def _of_input(socket: Socket, name: str) -> Iterator[Lost]:
    if name in _COMPUTED:
        nodes = _beyond_arithmetic(socket)
    elif name.endswith("Normal"):
        nodes = _beyond_a_normal_map(socket)
    else:
        nodes = _beyond_a_product(socket, name)
    return (Lost(node.name, name) for node in nodes)


def _beyond_a_product(socket: Socket, name: str) -> Iterator[Any]:
    """Of constants, one image and, for colour and alpha, one layer of vertex colours."""
    may_have_image, may_have_colors = name in _TEXTURED, name in ("Base Color", "Alpha")
    for factor in _factors(socket, name):
        if factor.node.type == "TEX_IMAGE" and may_have_image:
            may_have_image = False
            yield from _beyond_an_image(factor)
        elif factor.node.type in _VERTEX_COLORS and may_have_colors:
            may_have_colors = False
        elif factor.node.type not in _CONSTANTS:
            yield factor.node


def _factors(socket: Socket, name: str) -> Iterator[Socket]:
    if not (source := source_of(socket)):
        return
    if _multiplies(source) or source.node.type == "SEPARATE_COLOR" or (name == "Alpha" and _clips(source)):
        for own in source.inputs:
            yield from _factors(own, name)
    else:
        yield source


def _multiplies(source: Socket) -> bool:
    node = source.node
    if node.type in ("MIX", "MIX_RGB"):
        share = source.inputs[0].socket
        return node.blend_type == "MULTIPLY" and not share.is_linked and share.default_value == 1
    return node.type in ("MATH", "VECT_MATH") and node.operation == "MULTIPLY"


def _clips(source: Socket) -> bool:
    """A comparison, or one minus a comparison."""
    if source.node.type != "MATH":
        return False
    if source.node.operation == "SUBTRACT":
        return bool((inner := source_of(source.inputs[1])) and _clips(inner))
    return source.node.operation in _CLIPPING


def _beyond_a_normal_map(socket: Socket) -> Iterator[Any]:
    if not (source := source_of(socket)) or (source.node.type, source.socket.name) == ("NEW_GEOMETRY", "Normal"):
        return
    if source.node.type == "NORMAL_MAP" and source.node.space == "TANGENT":
        yield from _beyond_a_product(source.input("Strength"), "Strength")
        if color := source_of(source.input("Color")):
            yield from _beyond_an_image(color)
    else:
        yield source.node


def _beyond_arithmetic(socket: Socket) -> Iterator[Any]:
    if not (source := source_of(socket)):
        return
    if source.node.type in _ARITHMETIC:
        for own in source.inputs:
            yield from _beyond_arithmetic(own)
    else:
        yield from _beyond_an_image(source)


def _beyond_an_image(source: Socket) -> Iterator[Any]:
    """One that stands still, and lies flat on a UV map."""
    node = source.node
    is_flat = node.type == "TEX_IMAGE" and node.projection == "FLAT"
    if not is_flat or (node.image and node.image.source in ("MOVIE", "SEQUENCE")):
        yield node
    elif node.image:
        yield from _beyond_uvs(source.input("Vector"))


def _beyond_uvs(socket: Socket) -> Iterator[Any]:
    """The importer takes UVs apart where a texture wraps otherwise along U than along V."""
    if not (source := source_of(socket)):
        return
    node = source.node
    wraps = node.type in ("SEPXYZ", "COMBXYZ") or (node.type == "MATH" and node.operation in ("WRAP", "PINGPONG"))
    if wraps or node.type == "MAPPING":
        for own in source.inputs:
            yield from _beyond_uvs(own)
    elif node.type not in ("UVMAP", "ATTRIBUTE", *_CONSTANTS) and source.socket.name != "UV":
        yield node
