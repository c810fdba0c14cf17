"""The generated scenes that are measured. Each replaces whatever is open."""

from itertools import pairwise, product
from pathlib import Path
from typing import Any

import bmesh
import bpy
import numpy as np

from .. import api
from ..scene import files
from ..scene.bulk import read_positions


def large_mesh(levels: int = 5, copies: int = 1) -> Any:
    """Suzanne, subdivided and displaced: 1,007,616 triangles at level 5. `copies` stand side by side in one mesh."""
    files.start_empty()
    bpy.ops.mesh.primitive_monkey_add()
    bpy.ops.object.shade_smooth()
    suzanne: Any = bpy.context.object
    suzanne.modifiers.new("Subdivide", "SUBSURF").levels = levels
    if copies > 1:
        suzanne.modifiers.new("Array", "ARRAY").count = copies
    displace = suzanne.modifiers.new("Displace", "DISPLACE")
    displace.texture, displace.strength = bpy.data.textures.new("Clouds", "CLOUDS"), 0.05
    bpy.ops.object.convert(target="MESH")  # or Blender's glTF exporter would be timed evaluating them again
    return bpy.context.scene


def many_objects(count: int = 2000) -> Any:
    """Smooth pebbles of 80 triangles with UVs, no two alike."""
    scene = files.start_empty()
    sphere, pattern = bmesh.new(), bpy.data.meshes.new("Pebble")
    sphere.loops.layers.uv.new()
    bmesh.ops.create_icosphere(sphere, subdivisions=2, radius=0.3, calc_uvs=True)
    sphere.to_mesh(pattern)
    pattern.shade_smooth()
    positions, rng = read_positions(pattern), np.random.default_rng(0)
    for index in range(count):
        mesh: Any = pattern.copy()
        mesh.vertices.foreach_set("co", (positions * rng.uniform(0.8, 1.2, (len(positions), 1))).ravel())
        pebble = bpy.data.objects.new(f"Pebble {index}", mesh)
        pebble.location = (*divmod(index, 50), 0)
        scene.collection.objects.link(pebble)
    return scene


def planks(count: int = 400) -> Any:
    """Boxes of three colours and no two alike, laid level in a heap. Many a face lies just over that of another."""
    scene = files.start_empty()
    cube, pattern, rng = bmesh.new(), bpy.data.meshes.new("Plank"), np.random.default_rng(2)
    cube.loops.layers.uv.new()
    bmesh.ops.create_cube(cube, size=1, calc_uvs=True)
    cube.to_mesh(pattern)
    woods, positions = [bpy.data.materials.new(f"Wood {index}") for index in range(3)], read_positions(pattern)
    for index in range(count):
        mesh: Any = pattern.copy()
        shape = positions * rng.uniform((1, 0.1, 0.03), (3, 0.3, 0.08)) + rng.normal(0, 0.0005, positions.shape)
        mesh.vertices.foreach_set("co", shape.ravel())
        mesh.materials.append(woods[index % 3])
        plank: Any = bpy.data.objects.new(f"Plank {index}", mesh)
        plank.location = rng.uniform(0, (0.2 * count**0.5, 0.2 * count**0.5, 0.3))
        plank.rotation_euler.z = rng.uniform(0, np.pi)
        scene.collection.objects.link(plank)
    return scene


def terrain(side: int = 20) -> Any:
    """Rolling ground in tiles of 72 triangles, each a mesh of another size that shares its edges with the next."""
    scene = files.start_empty()
    cuts = list(pairwise(np.random.default_rng(5).uniform(2, 5, side + 1).cumsum()))
    quads = np.arange(49).reshape(7, 7)[:-1, :-1].reshape(-1, 1) + np.array([0, 7, 8, 1])
    for across, along in product(cuts, cuts):
        x, y = (own.ravel() for own in np.meshgrid(np.linspace(*across, 7), np.linspace(*along, 7), indexing="ij"))
        mesh: Any = bpy.data.meshes.new("Tile")
        mesh.from_pydata(np.column_stack([x, y, np.sin(0.4 * x) * np.cos(0.3 * y)]).tolist(), [], quads.tolist())
        mesh.shade_smooth()
        scene.collection.objects.link(bpy.data.objects.new("Tile", mesh))
    return scene


def hair(cards: int = 300, segments: int = 6) -> Any:
    """One mesh of strips that fall from a head and cross each other. More of them make it thicker, and no larger."""
    files.start_empty()
    rng, along = np.random.default_rng(0), np.linspace(0, 1, segments + 1)[:, None]
    around, down, lift, sway, twist = rng.uniform(
        (0, 0.1, 0, -0.4, -0.5), (2 * np.pi, 1.2, 0.03, 0.4, 0.5), (cards, 5)
    ).T
    polar, azimuth = np.minimum(down + 1.4 * along, np.pi / 2), around + sway * along
    outward = np.stack([np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)], axis=-1)
    middle = (0.1 + lift * along)[..., None] * outward
    middle[..., 2] -= 0.2 * np.maximum(down + 1.4 * along - np.pi / 2, 0)
    across = np.stack([-np.sin(azimuth), np.cos(azimuth), 0 * azimuth], axis=-1) + (twist * along)[..., None] * outward
    vertices = np.stack([middle - 0.008 * across, middle + 0.008 * across], axis=2).swapaxes(0, 1)
    firsts = np.arange(cards)[:, None] * 2 * (segments + 1) + 2 * np.arange(segments)
    mesh: Any = bpy.data.meshes.new("Hair")
    mesh.from_pydata(vertices.reshape(-1, 3).tolist(), [], (firsts.reshape(-1, 1) + np.array([0, 2, 3, 1])).tolist())
    mesh.shade_smooth()
    mesh.uv_layers.new()
    scene: Any = bpy.context.scene
    scene.collection.objects.link(bpy.data.objects.new("Hair", mesh))
    return scene


def flickering_road(side: int = 100) -> Any:
    """Rolling ground of 300 m, and a smaller copy of its middle a millimetre above it, which 16 bits sink into it."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    for quads, lift_m in ((side, 0), (side // 2, 1e-3)):
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=quads, y_subdivisions=quads, size=300 * quads / side)
        layer: Any = bpy.context.object
        x, y, _ = read_positions(layer.data).T
        heights = 0.4 * x + 20 * np.sin(x / 30) * np.cos(y / 40) + lift_m
        layer.data.vertices.foreach_set("co", np.column_stack([x, y, heights]).ravel())
        layer.data.materials.append(bpy.data.materials.new("Layer"))
    return bpy.context.scene


def large_images(folder: Path, materials: int = 5, side: int = 4096) -> Any:
    """Pebbles, each with images of its own for colour, roughness, metal and emission."""
    scene = many_objects(materials)
    image: Any = bpy.data.images.new("Pattern", side, side)
    image.generated_type, image.file_format = "COLOR_GRID", "JPEG"
    image.save(filepath=str(first := folder / "pattern.jpg"))
    for number, pebble in enumerate(scene.objects):
        material: Any = bpy.data.materials.new(pebble.name)
        material.use_nodes = True
        tree = material.node_tree
        for name in ("Base Color", "Roughness", "Metallic", "Emission Color"):
            (path := folder / f"{name} {number}.jpg").write_bytes(first.read_bytes())
            node = tree.nodes.new("ShaderNodeTexImage")
            node.image = bpy.data.images.load(str(path))
            tree.links.new(node.outputs["Color"], tree.nodes["Principled BSDF"].inputs[name])
        pebble.data.materials.append(material)
    bpy.data.images.remove(image)
    return scene


def scatter(count: int = 2000) -> Any:
    """Instances of one pebble, half sunk into rolling ground that grows with their number."""
    scene = many_objects(1)
    [pebble] = scene.objects
    side = round(count**0.5)
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=side - 1, y_subdivisions=side - 1, size=side - 1)
    ground: Any = bpy.context.object
    positions = read_positions(ground.data)
    positions[:, 2] = np.random.default_rng(0).normal(0, 0.1, len(positions))
    ground.data.vertices.foreach_set("co", positions.ravel())
    pebble.parent, ground.instance_type, ground.use_instance_vertices_rotation = ground, "VERTS", True
    return scene


def party(character: Path | None, avatars: int = 65, lengths: int = 1) -> Any:
    """The reference party, as the only scene, playing for `lengths` times its 600 frames."""
    source: Any = api.open_file(character) if character else files.start_with(api.build_demo_scene)
    armature = next(obj.name for obj in source.objects if obj.type == "ARMATURE")
    crowd: Any = api.build_crowd(source, count=avatars, armature=armature)
    bpy.data.scenes.remove(source)
    crowd.frame_end *= lengths
    for obj in crowd.objects:
        if obj.type == "ARMATURE":
            obj.animation_data.nla_tracks[0].strips[0].repeat *= lengths
    return crowd
