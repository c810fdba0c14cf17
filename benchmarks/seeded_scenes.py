"""Random scenes that grow by a factor, and keep their density as they do. Each replaces whatever is open."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..model.arrays import Floats
from ..scene import files
from ..scene.bulk import read_positions
from . import scenes

_SEED = 28
_QUADS, _QUAD_M = 100, 0.01
_TEXELS = 512


def ground(times: int) -> None:
    """One smooth mesh with UVs, of 20,000 triangles for each metre of its length."""
    files.start_empty()
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=_QUADS * times, y_subdivisions=_QUADS, size=_QUADS * _QUAD_M)
    bpy.ops.object.shade_smooth()
    obj: Any = bpy.context.object
    positions, rng = read_positions(obj.data) * np.array([times, 1, 1], np.float32), np.random.default_rng(_SEED)
    for wave in rng.normal(0, 10, (12, 2)):
        positions[:, 2] += 0.5 / (20 + wave @ wave) * np.sin(positions[:, :2] @ wave + rng.uniform(0, 7))
    obj.data.vertices.foreach_set("co", positions.ravel())


def stones(times: int) -> None:
    """200 distinct meshes, turned and scattered, in eight materials."""
    scene, rng = scenes.many_objects(200 * times), np.random.default_rng(_SEED)
    materials = [_material(f"Stone {number}") for number in range(8)]
    for material in materials:
        material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (*rng.random(3), 1)
    for stone in scene.objects:
        stone.location, stone.rotation_euler = np.add(stone.location, rng.uniform(-0.1, 0.1, 3)), rng.uniform(0, 7, 3)
        stone.data.materials.append(materials[rng.integers(len(materials))])


def paintings(times: int, folder: Path) -> None:
    """Two squares, each with a PNG of its own."""
    files.start_empty()
    rng = np.random.default_rng(_SEED)
    for number in range(2 * times):
        image: Any = bpy.data.images.new(f"Painting {number}", _TEXELS, _TEXELS)
        image.pixels.foreach_set(_blotches(rng).ravel())
        image.filepath_raw = str(folder / f"{image.name}.png")
        image.save()
        tree = (material := _material(image.name)).node_tree
        node = tree.nodes.new("ShaderNodeTexImage")
        node.image = image
        tree.links.new(node.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
        bpy.ops.mesh.primitive_plane_add(size=1, location=(2 * number, 0, 0))
        square: Any = bpy.context.object
        square.data.materials.append(material)


def _material(name: str) -> Any:
    material: Any = bpy.data.materials.new(name)
    if not material.node_tree:
        material.use_nodes = True
    return material


def _blotches(rng: np.random.Generator) -> Floats:
    """(H, W, 4) with detail of every size, as a photograph has."""
    frequency = np.hypot(np.fft.fftfreq(_TEXELS)[:, None], np.fft.rfftfreq(_TEXELS)) + 0.01
    field = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(_TEXELS, _TEXELS))) / frequency)
    colors = rng.uniform(0.3, 0.7, 3) + 0.1 * field[..., None] / field.std()
    return np.dstack([colors, np.ones_like(field)]).clip(0, 1).astype(np.float32)
