"""The generated scenes that are measured. Each replaces whatever is open."""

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
    bpy.ops.wm.read_factory_settings(use_empty=True)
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
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene: Any = bpy.context.scene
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
