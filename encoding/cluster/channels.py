"""What travels in the UV, colour and skinning channels of the cluster format."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.mesh import Mesh
from ...model.messages import InputError, Notice, counted
from ..packed import Layer

CHANNELS = ("uv0", "uv1", "uv2", "color0", "color1", "color2")
MAX_CHANNELS = 3  # of each kind
INFLUENCES = 4  # in one skinning attribute


@dataclass(frozen=True, eq=False)
class Channels:
    """Each channel as the uint32 words that are stored for the mesh's V vertices."""

    uvs: list[Ints]  # (V, 2) each
    colors: list[Ints]  # (V, 1) each
    skins: list[Ints]  # (V, 8) each
    layers: dict[str, Layer]  # by channel
    notices: list[Notice]


def fill(mesh: Mesh, mapping: Mapping[str, str]) -> Channels:
    """`mapping` names, by channel, the attribute that travels in it."""
    uvs = [values for _, values in _layers(mesh, "uv", mesh.uvs, 2, mapping)]
    colors = _layers(mesh, "color", mesh.colors, 4, mapping)
    layers = {f"uv{index}": Layer("uvs", name, 2) for index, name in enumerate(list(mesh.uvs)[:MAX_CHANNELS])}
    layers |= {f"color{index}": Layer("colors", name, 4) for index, name in enumerate(list(mesh.colors)[:MAX_CHANNELS])}
    layers |= {channel: Layer("attributes", name, mesh.attributes[name].shape[1]) for channel, name in mapping.items()}
    notices = []
    rgba = []
    for name, values in colors:
        codes = np.rint(values.astype(np.float64) * 255)
        if outside := int((~((codes >= 0) & (codes <= 255))).any(axis=1).sum()):
            where = counted(outside, "vertex", "vertices")
            message = f'"{name}" is outside 0 to 1 at {where}, and was clamped to fit a colour channel'
            notices.append(Notice("colors-clamped", mesh.name, message))
        rgba.append(np.fmin(np.fmax(codes, 0), 255).astype(np.uint8, order="C").view("<u4"))
    return Channels([values.view("<u4") for values in uvs], rgba, _skins(mesh), layers, notices)


def _layers(
    mesh: Mesh, kind: str, own: Mapping[str, Floats], width: int, mapping: Mapping[str, str]
) -> list[tuple[str, Floats]]:
    """The name and the (V, width) values of each channel of one kind, up to the last that is used."""
    layers = dict(enumerate(list(own.items())[:MAX_CHANNELS]))
    for index in range(MAX_CHANNELS):
        if (name := mapping.get(channel := f"{kind}{index}")) is None:
            continue
        values, refusal = mesh.attributes[name], f'"{name}" cannot travel in {channel} of "{mesh.name}"'
        if index in layers:
            raise InputError(f'{refusal}: "{layers[index][0]}" is already there')
        if values.shape[1] > width:
            raise InputError(f"{refusal}: it has {values.shape[1]} components and a UV channel holds {width}")
        layers[index] = name, np.pad(values, ((0, 0), (0, width - values.shape[1])))
    gap = "", np.zeros((len(mesh.positions), width), np.float32)
    return [layers.get(index, gap) for index in range(max(layers, default=-1) + 1)]


def _skins(mesh: Mesh) -> list[Ints]:
    if mesh.skin is None:
        return []
    count = min(-(-mesh.skin.influences // INFLUENCES), MAX_CHANNELS)
    skin = mesh.skin.strongest(count * INFLUENCES)
    joints, weights = skin.joints.astype("<u4"), skin.weights.astype("<f4").view("<u4")
    return [np.hstack(pair) for pair in zip(np.hsplit(joints, count), np.hsplit(weights, count), strict=True)]
