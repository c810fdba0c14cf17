"""Scenes whose motion glTF's nodes cannot hold as it is."""

from builders import add_cube, add_mesh
from glbs import triangulate
from rigs import key, limb


def swinging_door():
    wall = add_cube("Wall", size=1)
    wall.scale = (4, 0.2, 3)
    door = add_mesh("Door", [(0, 0, 0), (0.9, 0, 0), (0.9, 0, 2), (0, 0, 2)], [(0, 1, 2, 3)], parent=wall)
    door.matrix_parent_inverse = wall.matrix_basis.inverted()
    key(door, "rotation_euler", {1: (0, 0, 0), 9: (0, 0, 1.2)})


def squashed_limb(inherit="NONE"):
    rig, body = limb(bend=0.8)
    triangulate(body)
    key(rig.pose.bones["lower"], "scale", {1: (1, 1, 1), 9: (1.5, 0.6, 1.5)})
    rig.data.bones["upper"].inherit_scale = inherit
