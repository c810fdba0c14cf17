"""Small Blender scenes for the tests."""

import bpy
import numpy as np

from vertpack import api
from vertpack.model.job import run
from vertpack.scene.read.asset import read_asset


def link(name, data, **properties):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    for key, value in properties.items():
        setattr(obj, key, value)
    return obj


def add_mesh(name, vertices, faces, uvs=None, **properties):
    """`uvs` are by vertex."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(
        np.asarray(vertices, float).tolist(), [], [list(map(int, face)) for face in faces], shade_flat=False
    )
    if uvs is not None:
        corners = [loop.vertex_index for loop in mesh.loops]
        mesh.uv_layers.new().uv.foreach_set("vector", np.asarray(uvs, np.float32)[corners].ravel())
    return link(name, mesh, **properties)


def add_sheet(name, xs, ys, height=lambda x, y: 0 * x, **properties):
    """Quads between these coordinates, with UVs from 0 to 1."""
    x, y = (axis.ravel() for axis in np.meshgrid(xs, ys, indexing="ij"))
    index = np.arange(len(x)).reshape(len(xs), len(ys))
    faces = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], axis=-1).reshape(-1, 4)
    uvs = np.column_stack([(x - x.min()) / np.ptp(x), (y - y.min()) / np.ptp(y)])
    return add_mesh(name, np.column_stack([x, y, height(x, y)]), faces, uvs, **properties)


def add_rock(name="Rock", size=1.0, **properties):
    """A bumpy sheet whose vertices lie on no lattice."""
    steps = size * (np.linspace(0, 1, 12) ** 1.3 - 0.5)
    return add_sheet(
        name, steps, steps, lambda x, y: 0.2 * size * np.sin(7 * x / size) * np.cos(5 * y / size), **properties
    )


def add_cube(name="Cube", **keywords):
    bpy.ops.mesh.primitive_cube_add(**keywords)
    bpy.context.object.name = name
    return bpy.context.object


def add_camera(location, rotation=(0, 0, 0), **settings):
    camera = link("Camera", bpy.data.cameras.new("Camera"), location=location, rotation_euler=rotation)
    for key, value in settings.items():
        setattr(camera.data, key, value)
    bpy.context.scene.camera = camera
    return camera


def add_material(obj, name="Material", image_size=None, color=None):
    material = bpy.data.materials.new(name)
    if not material.node_tree:
        material.use_nodes = True
    shader = material.node_tree.nodes["Principled BSDF"].inputs["Base Color"]
    if color:
        shader.default_value = (*color, 1)
    if image_size:
        node = material.node_tree.nodes.new("ShaderNodeTexImage")
        node.image = bpy.data.images.new(name, *image_size)
        material.node_tree.links.new(node.outputs["Color"], shader)
    obj.data.materials.append(material)
    return material


def add_armature(obj, bones, weights):
    """`bones` unparented bones named by number; `weights` is (vertices, bones). Each bone is posed differently."""
    armature = link("Armature", bpy.data.armatures.new("Armature"))
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for index in range(bones):
        bone = armature.data.edit_bones.new(str(index))
        bone.head, bone.tail = (index / bones, 0, 0), (index / bones, 0, 1)
    bpy.ops.object.mode_set(mode="OBJECT")
    for index, column in enumerate(np.transpose(weights)):
        group = obj.vertex_groups.new(name=str(index))
        for vertex in np.flatnonzero(column):
            group.add([int(vertex)], float(column[vertex]), "REPLACE")
        pose = armature.pose.bones[str(index)]
        pose.location, pose.rotation_quaternion = (
            (np.sin(index), np.cos(3 * index), 0),
            (1, 0.3 * np.sin(index), 0.2, 0),
        )
    obj.modifiers.new("Armature", "ARMATURE").object = armature
    return armature


def asset(**keywords):
    return run(read_asset(bpy.context.scene, **keywords))


def only_mesh():
    [part] = asset().parts
    return part.mesh


def report(**options):
    return api.analyze(settings=api.Settings().updated(**options))


def figures(result, name):
    return next(entry for entry in result.objects if entry.name == name)


def codes(notices):
    return {notice.code for notice in notices}


def deformed(obj):
    """(V, 3) Blender's own result, in the object's space."""
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([vertex.co for vertex in evaluated.data.vertices])
