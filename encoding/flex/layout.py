"""Which fields a mesh's vertex has, the codec of each, and where each lies."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ...model.mesh import Mesh
from ...model.messages import InputError
from ..codecs.codec import Field, Kind
from ..uv_maps import data_maps
from .codecs import CODECS, is_plain
from .engines import engine_of, pins_of
from .records import JOINTS, LAYERS, MAX_INFLUENCES, UV_MAPS, WEIGHTS, role_of
from .text import NONE, Pin, Pins

_DEFAULTS = {"position": "snorm16", "normal": "oct16", "tangent": "angle16", "uv": "unorm16", "attribute": "float32"}
_WIDTHS = {"position": 3, "normal": 3, "tangent": 4, "uv": 2, "color": 4, "attribute": 4}
_SEARCHED = {"position": "snorm", "normal": "oct", "tangent": "angle", "uv": "unorm", "color": "srgb"}


def layer_names(mesh: Mesh) -> dict[str, tuple[str, str]]:
    """By semantic: the field of the Mesh that has each layer, and its name."""
    pairs = ((kind, zip(semantics, getattr(mesh, kind), strict=False)) for kind, semantics in LAYERS.items())
    return {semantic: (kind, name) for kind, named in pairs for semantic, name in named}


def uv_room(mesh: Mesh, layout: str) -> int:
    """How many UV maps come before the first that the layout leaves out."""
    pins = pins_of(layout, mesh)
    keys = map(pins.key_of, UV_MAPS)
    return next((at for at, key in enumerate(keys) if key and pins.fields[key].codec == NONE), len(UV_MAPS))


def open_codecs(mesh: Mesh, layout: str) -> dict[str, tuple[str, ...]]:
    """What a search may choose for each field that `layout` leaves open, from coarse to fine."""
    pins, found = pins_of(layout, mesh), dict[str, tuple[str, ...]]()
    for semantic in _semantics(mesh, layout):
        role = role_of(semantic)
        if role in _SEARCHED and not pins.key_of(semantic):
            encodings = [name for name in CODECS[role] if role_of(name) in ("constant", _SEARCHED[role])]
            default = _default(mesh, semantic)
            # No check sees what a colour loses above white.
            found[semantic] = {"constant": (default,), "half": (default, "float32")}.get(
                default, (*encodings, "float32")
            )
    if mesh.skin and "weights" not in pins.fields:
        found["weights"] = (*(f"implied{bits}" for bits in range(8, 17)), "float32")
    return found


def lay_out(mesh: Mesh, layout: str, chosen: Mapping[str, str]) -> tuple[Field, ...]:
    """`chosen` are some of the `open_codecs`.

    The position comes first, unless the layout names it. Then come the fields that it names, in its order. The rest
    follow in its last stream: first those that are packed tightly, then those that fill whole words.
    """
    pins = pins_of(layout, mesh)
    order = list(pins.fields)

    def rank(field: Field) -> int:
        if key := pins.key_of(field.semantic):
            return order.index(key)
        return -1 if field.semantic == "position" else len(order) + _fills_words(field)

    fields = [*_fields(mesh, layout, pins, chosen), *_skin_fields(mesh, pins, chosen)]
    placed: list[Field] = []
    for field in sorted(fields, key=rank):
        beside = sorted((f for f in placed if f.stream == field.stream and any(f.bits)), key=lambda f: f.first_bit)
        ends = [0, *(other.end_bit for other in beside)]
        if _fills_words(field) or (is_plain(field.codec) and pins.key_of(field.semantic)):
            first = max(ends) + -max(ends) % 32
        else:
            gaps = (end for end, later in zip(ends, beside, strict=False) if later.first_bit - end >= sum(field.bits))
            first = next(gaps, max(ends))
        placed.append(replace(field, first_bit=first))
    return tuple(placed)


def _fills_words(field: Field) -> bool:
    return is_plain(field.codec) and sum(field.bits) % 32 == 0


def _semantics(mesh: Mesh, layout: str) -> list[str]:
    """But for the skin. A layer that a studio's layout names is there even where the mesh has none to fill it."""
    own = ["position", "normal", *["tangent"] * (mesh.tangents is not None), *layer_names(mesh)]
    named = [] if engine_of(layout) else [key for key in pins_of(layout, mesh).fields if key != role_of(key)]
    return list(dict.fromkeys(own + named))


def _default(mesh: Mesh, semantic: str) -> str:
    if layer := layer_names(mesh).get(semantic):
        values = getattr(mesh, layer[0])[layer[1]]
        if (values == values[0]).all():
            return "constant"
        if layer[0] == "uvs" and layer[1] in data_maps(mesh):
            return "float32"
        if layer[0] == "colors":
            return "half" if np.abs(values - 0.5).max() > 0.501 else "srgb8"
    return _DEFAULTS[role_of(semantic)]


def _fields(mesh: Mesh, layout: str, pins: Pins, chosen: Mapping[str, str]) -> Iterator[Field]:
    layers = {semantic: getattr(mesh, kind)[name] for semantic, (kind, name) in layer_names(mesh).items()}
    for semantic in _semantics(mesh, layout):
        role, stream = role_of(semantic), 0 if semantic == "position" else pins.last_stream
        key = pins.key_of(semantic)
        pin = pins.fields[key] if key else Pin(chosen.get(semantic) or _default(mesh, semantic), stream)
        if pin.codec != NONE:
            codec, values = CODECS[role][pin.codec], layers.get(semantic)
            width = _WIDTHS[role] if values is None else values.shape[1]
            if codec.kind == Kind.SRGB and not is_plain(codec) and values is not None and (values[:, 3] == 1).all():
                width = 3
            yield Field(semantic, codec, width, pin.stream)


def _skin_fields(mesh: Mesh, pins: Pins, chosen: Mapping[str, str]) -> Iterator[Field]:
    if not mesh.skin:
        return
    count = pins.influences or min(mesh.skin.influences, MAX_INFLUENCES)
    usual = chosen.get("weights") or ("implied16" if count <= 2 else "unorm16")
    weights_pin = pins.fields.get("weights", Pin(usual, pins.fields.get("joints", Pin("", pins.last_stream)).stream))
    weights = CODECS["weights"][weights_pin.codec]
    if is_plain(weights) and not pins.influences:
        count += -count % 4
    needed = max(int(mesh.skin.joints.max()).bit_length(), 1)
    tight = "weights" in chosen and not is_plain(weights)
    joints_pin = pins.fields.get("joints", Pin(f"uint{needed if tight else needed + -needed % 8}", weights_pin.stream))
    joints = CODECS["joints"].get(joints_pin.codec)
    if not joints or joints.bits[0] < needed:
        raise InputError(f'"{mesh.name}" uses {mesh.skin.joints.max() + 1:,} joints: too many for {joints_pin.codec}')
    for group, first in enumerate(range(0, count, 4)):
        width = min(count - first, 4)
        yield Field(JOINTS[group], joints, width, joints_pin.stream)
        yield Field(WEIGHTS[group], weights, width, weights_pin.stream)
        weights = replace(weights, bits=weights.bits[-1:] * 4)  # no later weight is implied
