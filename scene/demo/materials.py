"""Plain materials, and textured ones whose tiling images are painted in numpy."""

from typing import Any

import bpy
import numpy as np

from ...encoding.codecs.srgb import to_linear
from .shapes import Floats

SIZE = 512
U, V = np.meshgrid(*2 * [(np.arange(SIZE) + 0.5) / SIZE])


def plain(name: str, colour: str) -> bpy.types.Material:
    """A material of one colour, given as sRGB hex digits."""
    linear = (*to_linear(_rgb(colour)), 1)
    material = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0, 0):
        material.use_nodes = True
    material.diffuse_color = linear
    shader = _shader(material.node_tree)
    shader.inputs["Base Color"].default_value = linear
    shader.inputs["Roughness"].default_value = 0.8
    return material


def mottled(name: str, dark: str, light: str) -> bpy.types.Material:
    """Stone, grass or leaves, according to the colours."""
    height = 0.6 * _noise(1, 5, 5) + 0.4 * _noise(2, 22, 22)
    return _textured(name, _mix(dark, light, height), 0.012 * height)


def bricks() -> bpy.types.Material:
    """Eight courses of four bricks."""
    across, up = U * 4 + np.floor(V * 8) / 2, V * 8
    face = np.minimum(_groove(across, 0.06), _groove(up, 0.12))
    tone = np.random.default_rng(3).random((8, 4))[up.astype(int), across.astype(int) % 4]
    grain = _noise(4, 25, 25)
    colour = _mix("a8503a", "e39566", 0.7 * tone + 0.3 * grain)
    return _textured("Bricks", np.where(face[..., None] > 0.6, colour, _rgb("dcc9a8")), 0.012 * face + 0.004 * grain)


def planks() -> bpy.types.Material:
    """Six upright boards."""
    face, grain = _groove(U * 6, 0.07), _noise(5, 50, 3)
    tone = np.random.default_rng(6).random(6)[(U * 6).astype(int)]
    colour = _mix("94592c", "e6b272", 0.35 * tone + 0.65 * grain) * (0.45 + 0.55 * face[..., None])
    return _textured("Planks", colour, 0.01 * face + 0.002 * grain)


def glaze() -> bpy.types.Material:
    """Blue and white pottery with raised waves and dots."""
    waves = np.cos(2 * np.pi * (V * 5 + 0.13 * np.sin(2 * np.pi * U * 2))) - 0.55
    dots = 1 - np.hypot((U * 4 % 1 - 0.5) * 6, ((V * 5 + 0.13 * np.sin(2 * np.pi * U * 2)) % 1 - 0.5) * 9)
    pattern = np.clip(np.maximum(waves, dots) * 4, 0, 1)
    return _textured("Glaze", _mix("2456a8", "f4f1e6", pattern), 0.004 * pattern)


def _rgb(colour: str) -> Floats:
    return np.frombuffer(bytes.fromhex(colour), np.uint8) / np.float64(255)


def _mix(dark: str, light: str, share: Floats) -> Floats:
    return _rgb(dark) + (_rgb(light) - _rgb(dark)) * share[..., None]


def _groove(position: Floats, width: float) -> Floats:
    """0 at whole numbers, rising to 1 at `width` from them."""
    return np.clip(np.abs(position - np.rint(position)) / width, 0, 1, dtype=np.float64)


def _noise(seed: int, cycles_u: float, cycles_v: float) -> Floats:
    """Noise from 0 to 1, blurred in the frequency domain so that it tiles."""
    frequency = np.fft.fftfreq(SIZE, 1 / SIZE)
    blur = np.exp(-((frequency / cycles_u) ** 2) - (frequency[:, None] / cycles_v) ** 2)
    noise: Floats = np.fft.ifft2(np.fft.fft2(np.random.default_rng(seed).random((SIZE, SIZE))) * blur).real
    return (noise - noise.min()) / float(np.ptp(noise))


def _shader(tree: Any) -> Any:
    # Default node names follow the interface language.
    return next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")


def _textured(name: str, srgb: Floats, height: Floats) -> bpy.types.Material:
    """A material from colours (SIZE, SIZE, 3) and relief (SIZE, SIZE), the latter in widths of the image."""
    slopes = [(np.roll(height, 1, axis) - np.roll(height, -1, axis)) * SIZE / 2 for axis in (1, 0)]
    normals = np.dstack([*slopes, np.ones_like(height)])
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)

    material = plain(name, (srgb.mean((0, 1)) * 255).astype(np.uint8).tobytes().hex())
    tree: Any = material.node_tree
    shader = _shader(tree)
    colour, relief = tree.nodes.new("ShaderNodeTexImage"), tree.nodes.new("ShaderNodeTexImage")
    normal_map = tree.nodes.new("ShaderNodeNormalMap")
    colour.image = _image(f"{name} Color", srgb, is_data=False)
    relief.image = _image(f"{name} Normal", normals / 2 + 0.5, is_data=True)
    colour.location, relief.location, normal_map.location = (-700, 300), (-700, 0), (-400, 0)
    tree.links.new(colour.outputs["Color"], shader.inputs["Base Color"])
    tree.links.new(relief.outputs["Color"], normal_map.inputs["Color"])
    tree.links.new(normal_map.outputs["Normal"], shader.inputs["Normal"])
    return material


def _image(name: str, rgb: Floats, *, is_data: bool) -> bpy.types.Image:
    image: Any = bpy.data.images.new(name, SIZE, SIZE, is_data=is_data)
    image.pixels.foreach_set(np.dstack([rgb, np.ones((SIZE, SIZE))]).astype(np.float32).ravel())
    image.pack()
    return image
