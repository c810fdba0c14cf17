"""Where everything stands, with the camera and the sun."""

from collections.abc import Iterator
from typing import cast

import bpy
import numpy as np

from . import clips, figure, ground, materials, props
from .rig import build_armature
from .shapes import add_object

# Name, clip, place and heading. The last two stand in the middle and far bands of the refit cadence.
CAST = [
    ("Dancer", "Dance", (0, 0, 0), 0),
    ("Onlooker", "Idle", (-1.75, 4.6, 0), 25),
    ("Walker", "Walk", (5.05, 18, 0), -25),
    ("Straggler", "Walk", (11.3, 39, 0), -15),
]
GUESTS = 28


def build_demo_scene() -> bpy.types.Scene:
    """Build a new scene, "VertPack Demo". Existing data and the current scene are left as they are."""
    scene = bpy.data.scenes.new("VertPack Demo")
    scene.frame_start, scene.frame_end, scene.render.fps = 1, 120, 30
    scene.render.resolution_x, scene.render.resolution_y = 1920, 1080
    _add_cast(scene)
    _add_garden(scene)
    _add_props(scene)
    _add_camera_and_light(scene)
    scene.view_layers[0].update()
    return scene


def _add_cast(scene: bpy.types.Scene) -> None:
    armature, body, hat = build_armature(scene), figure.build_body(), figure.build_hat()
    actions = clips.build_actions(armature)
    for name, clip, place, heading_deg in (*CAST, *_guests()):
        rig = add_object(scene, name, armature, place, heading_deg)
        figure.binding(scene, rig, body, hat)
        clips.play(rig, actions[clip])


def _guests() -> Iterator[tuple[str, str, tuple[float, float, float], float]]:
    """A crowd on the lawn beyond the wall, far enough away for refits to be skipped."""
    for index in range(GUESTS):
        distance, bearing = 20 + 28 * index / GUESTS, np.radians(50 * (0.618034 * index % 1) - 22)
        place = (distance * np.sin(bearing), distance * np.cos(bearing), -0.025)
        yield f"Guest {index + 1}", ("Dance", "Idle", "Walk")[index % 3], place, 47 * index


def _add_garden(scene: bpy.types.Scene) -> None:
    brick, stone = materials.bricks(), materials.mottled("Limestone", "c4b79f", "f7efdc")
    add_object(scene, "Ground", ground.build_ground())
    add_object(scene, "Arch", props.build_arch(stone), (3.3, 9, 0), scale=0.87)
    long, short = (
        props.build_wall("Wall Long", 7, 1.45, brick, stone),
        props.build_wall("Wall Short", 4, 1.1, brick, stone),
    )
    add_object(scene, "Wall Long", long, (-9, 9, 0))
    add_object(scene, "Wall Short", short, (-2, 9, 0))
    add_object(scene, "Wall East", long, (4.6, 9, 0))

    tree, rng = props.build_tree(), np.random.default_rng(11)
    near = [(-5, 13), (-2.2, 21), (-9, 24), (10.5, 14), (14.5, 27), (4.5, 36), (20, 42), (-13, 44), (-4, 52)]
    far_y = rng.uniform(60, 150, 20)
    x, y = np.vstack([near, np.column_stack([far_y * np.linspace(-0.45, 0.7, 20), far_y])]).T
    for place in np.column_stack([x, y, ground.height_m(x, y)]).tolist():
        add_object(scene, "Tree", tree, place, rng.uniform(0, 360), rng.uniform(0.9, 1.3))


def _add_props(scene: bpy.types.Scene) -> None:
    wood = materials.planks()
    crate, barrel, vase = props.build_crate(wood), props.build_barrel(wood), props.build_vase()
    for mesh, place, heading_deg, scale in [
        (crate, (2.75, 1.2, 0), 25, 1.1),
        (crate, (3.3, 1.9, 0), 5, 1.1),
        (crate, (3, 1.55, 0.66), 50, 0.85),
        (crate, (-2.9, 3.3, 0), 20, 1),
        (barrel, (-1.95, 1.7, 0), 0, 1),
        (barrel, (4.3, 4.2, 0), 40, 1),
        (vase, (1.95, 0.75, 0), 0, 1),
        (vase, (-1.35, 0.7, 0), 30, 0.6),
        (props.build_bunting(), (-2.2, 9.7, 0), 0, 1.2),
    ]:
        add_object(scene, mesh.name, mesh, place, heading_deg, scale)


def _add_camera_and_light(scene: bpy.types.Scene) -> None:
    lens = bpy.data.cameras.new("Demo Camera")
    lens.lens, lens.clip_end = 35, 500
    scene.camera = add_object(scene, lens.name, lens, (0, -4.1, 1.35))
    scene.camera.rotation_euler = np.radians([85, 0, -5]).tolist()

    sun = cast(bpy.types.SunLight, bpy.data.lights.new("Demo Sun", "SUN"))
    sun.energy, sun.color = 3, (1, 0.95, 0.86)
    add_object(scene, sun.name, sun, (0, 0, 6)).rotation_euler = np.radians([52, 0, -32]).tolist()
    probe = bpy.data.lightprobes.new("Demo Probe", "SPHERE")
    probe.show_influence = False  # its circles would cross the whole view
    add_object(scene, "Demo Probe", probe, (1.25, -0.4, 1.3))
    scene.world = bpy.data.worlds.new("Demo Sky")
    scene.world.color = (0.25, 0.36, 0.55)
    scene.view_settings.view_transform = "Standard"  # type: ignore[union-attr]
