"""Small rigged characters, built in Blender."""

import bpy
import numpy as np

from vertpack.model.job import run
from vertpack.scene.animation.crowd.motion import sample_motion


def add(name, data=None, location=(0, 0, 0)):
    obj = bpy.data.objects.new(name, data)
    obj.location = location
    bpy.context.scene.collection.objects.link(obj)
    return obj


def key(owner, path, by_frame):
    for frame, value in by_frame.items():
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)


def limb(name="Rig", location=(0, 0, 0), bend=1.5):
    """A 2 m column on the bones "lower" and "upper", which bends in frames 1 to 9. Returns armature and mesh object."""
    bpy.context.scene.frame_end = 9
    rig = add(name, bpy.data.armatures.new(name), location)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    lower, upper = (rig.data.edit_bones.new(bone) for bone in ("lower", "upper"))
    lower.tail, upper.head, upper.tail, upper.parent = (0, 0, 1), (0, 0, 1), (0, 0, 2), lower
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.pose.bones["upper"].rotation_mode = "XYZ"
    if bend:
        key(rig.pose.bones["upper"], "rotation_euler", {1: (0, 0, 0), 9: (bend, 0, 0)})

    mesh = bpy.data.meshes.new(f"{name} Body")
    points = [(x, y, z / 2) for z in range(5) for x, y in [(0.1, 0.1), (-0.1, 0.1), (-0.1, -0.1), (0.1, -0.1)]]
    faces = [(z + i, z + (i + 1) % 4, z + 4 + (i + 1) % 4, z + 4 + i) for z in range(0, 16, 4) for i in range(4)]
    mesh.from_pydata(points, [], faces)
    body = add(mesh.name, mesh)
    body.parent = rig
    body.modifiers.new("Armature", "ARMATURE").object = rig
    groups = [body.vertex_groups.new(name=bone) for bone in ("lower", "upper")]
    for vertex, (_, _, z) in enumerate(points):
        for group, weight in zip(groups, (1 - z / 2, z / 2), strict=True):
            group.add([vertex], weight, "REPLACE")
    return rig, body


def reach_for(rig):
    """Make the limb follow a moving empty by IK."""
    target = add("Target")
    key(target, "location", {1: (0.3, 0, 1.8), 9: (1, 0.5, 1)})
    rig.pose.bones["upper"].constraints.new("IK").target = target
    return target


def drive(owner, path, index, rig):
    """Make a property follow the limb's bend."""
    variable = owner.driver_add(path, index).driver.variables.new()
    variable.id_data.animation_data.drivers[-1].driver.type = "SUM"
    variable.targets[0].id, variable.targets[0].data_path = rig, 'pose.bones["upper"].rotation_euler[0]'


def add_camera(name="Camera", location=(0, -50, 1)):
    camera = bpy.context.scene.camera = add(name, bpy.data.cameras.new(name), location)
    camera.rotation_euler.x = np.pi / 2
    return camera


def sampled(scene=None, rate_hz=60.0, armature=None):
    return run(sample_motion(scene or bpy.context.scene, rate_hz, armature))


def shown_vertices(scene, frame, name):
    """For each instance that the object draws, Blender's own deformed vertices and its matrix."""
    scene.frame_set(int(frame), subframe=frame % 1)
    return [
        (np.array([vertex.co for vertex in instance.object.data.vertices]), np.array(instance.matrix_world))
        for instance in scene.view_layers[0].depsgraph.object_instances
        if instance.object.type == "MESH" and (instance.parent or instance.object).name == name
    ]


def assert_as_blender_shows(motion, scene=None, frames=(0, 7, 18)):
    scene = scene or bpy.context.scene
    for group in motion.groups:
        for frame in frames:
            matrix, mesh = group.matrices[frame], group.mesh
            ours = mesh.skin.deform(mesh.positions, group.palette(frame)) @ matrix[:3, :3].T + matrix[:3, 3]
            gaps = [
                np.abs(
                    (points @ m[:3, :3].T + m[:3, 3])[mesh.blender_vertices] * scene.unit_settings.scale_length - ours
                ).max()
                for points, m in shown_vertices(scene, motion.scene_frames[frame], group.object)
            ]
            assert min(gaps) < 1e-4
