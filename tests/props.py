"""Small scenes that move, and what Blender shows of them. Each builder leaves one action playing, named "Move"."""

import bpy
import numpy as np
from rigs import add, drive, key, limb

from vertpack.model.arrays import length, transformed


def cube(name, **placement):
    bpy.ops.mesh.primitive_cube_add(**placement)
    bpy.context.object.name = name
    return bpy.context.object


def _named(player):
    player.animation_data.action.name = "Move"
    bpy.context.scene.frame_end = 9
    bpy.context.scene.frame_set(4)


def knight():
    """A limb with a socket on a bone, and a sword in the socket."""
    rig, _ = limb(location=(1, 2, 0))
    socket, sword = add("Socket", location=(0.2, 0.1, 0)), cube("Sword", size=0.2, location=(0, 0.3, 0))
    socket.parent, socket.parent_type, socket.parent_bone, sword.parent = rig, "BONE", "upper", socket
    _named(rig)


def door():
    """It turns under a wall that is scaled unevenly, so its matrix to that wall shears."""
    wall, leaf = cube("Wall"), cube("Door", size=0.9, location=(0.3, 0, 0))
    wall.scale = (4, 0.2, 3)
    leaf.parent, leaf.matrix_parent_inverse = wall, wall.matrix_basis.inverted()
    key(leaf, "rotation_euler", {1: (0, 0, 0), 9: (0, 0, 1.2)})
    _named(leaf)


def squashed():
    """A bone that does not inherit its parent's uneven scale."""
    rig, _ = limb(bend=0.8)
    rig.data.bones["upper"].inherit_scale = "NONE"
    key(rig.pose.bones["lower"], "scale", {1: (1, 1, 1), 9: (1.5, 0.6, 1.5)})
    _named(rig)


def growing():
    """A rig that is saved where it has no size."""
    rig, _ = limb()
    key(rig, "scale", {4: (0, 0, 0), 9: (1, 1, 1)})
    _named(rig)


def face():
    """Two shape keys, one of them half on and one animated past 1."""
    bpy.ops.mesh.primitive_monkey_add(location=(0, 0, 1))
    obj = bpy.context.object
    obj.name = "Face"
    obj.data.shade_smooth()
    obj.shape_key_add(name="Basis")
    jaw, brow = (obj.shape_key_add(name=name, from_mix=False) for name in ("Jaw", "Brow"))
    for vertex in obj.data.vertices:
        jaw.data[vertex.index].co.z -= 0.4 * (vertex.co.z < -0.4)
        brow.data[vertex.index].co.y -= max(vertex.co.z, 0) ** 2 / 3
    brow.value, jaw.slider_max = 0.5, 2
    key(jaw, "value", {1: 0, 9: 1.5})
    _named(obj.data.shape_keys)


def village():
    """Two instances of a collection in which a sail turns."""
    mill, sail = cube("Mill"), cube("Sail", size=0.5, location=(0, 2, 1))
    sail.parent = mill
    key(sail, "rotation_euler", {1: (0, 0, 0), 5: (0, 1, 0), 9: (0, 2, 0)})
    collection = bpy.data.collections.new("Mill")
    collection.instance_offset = (0, 0, -1)
    for obj in (mill, sail):
        obj.users_collection[0].objects.unlink(obj)
        collection.objects.link(obj)
    for x in (-5, 5):
        instancer = add("Plot", location=(x, 0, 0))
        instancer.instance_type, instancer.instance_collection, instancer.scale.x = "COLLECTION", collection, x / 5
    _named(sail)


SCENES = (knight, door, squashed, growing, face, village)


def everything():
    """Something for each section of a .vpack, in the clips "Move" and "Swing". Golden files hold it: keep it so."""
    door()
    bpy.data.actions["Move"].name = "Swing"
    knight()
    objects = bpy.data.objects
    for name in ("Rig Body", "Sword"):
        objects[name].shape_key_add(name="Basis")
        bulge = objects[name].shape_key_add(name="Bulge")
        bulge.data[5].co.x += 0.3
        drive(bulge, "value", -1, objects["Rig"])
        bulge.slider_max = 2
    lower = add("Wall_LOD1", bpy.data.meshes.new("Wall_LOD1"))
    lower.data.from_pydata([(-1, 0, -1), (1, 0, -1), (0, 0, 1)], [], [(0, 1, 2)])
    lower.scale, lower.hide_viewport = objects["Wall"].scale, True
    steel = bpy.data.materials.new("Steel")
    steel.use_nodes = True
    steel.node_tree.nodes.new("ShaderNodeTexImage").image = bpy.data.images.new("Rust", 4, 4)
    objects["Sword"].data.materials.append(steel)
    bpy.context.scene["chapter"], objects["Socket"]["holds"], steel["rings"] = 3, "épée", True
    bpy.context.scene.frame_set(4)


def play(clip):
    """As an artist would, by choosing its action."""
    for player in (*bpy.data.objects, *bpy.data.shape_keys):
        for track in player.animation_data.nla_tracks if player.animation_data else ():
            if track.name == clip:
                player.animation_data.action = track.strips[0].action
                if bpy.app.version >= (4, 4):
                    player.animation_data.action_slot = track.strips[0].action_slot


def shown(frame=None):
    """(N, 3) all the vertices that Blender draws, in metres."""
    scene = bpy.context.scene
    scene.frame_set(scene.frame_current if frame is None else frame)
    points = [
        transformed(np.array(each.matrix_world), np.array([vertex.co for vertex in each.object.data.vertices]))
        for each in scene.view_layers[0].depsgraph.object_instances
        if each.object.type == "MESH"
    ]
    return np.concatenate(points) * scene.unit_settings.scale_length


def apart(a, b):
    """The furthest that a point of either set lies from the nearest of the other."""
    distances = length(a[:, None] - b)
    return max(distances.min(axis=0).max(), distances.min(axis=1).max())
