"""A .glb plays nodes, bones and shape keys. Whatever else changes over time must be named."""

import bpy
import pytest
from builders import add_cube, add_rock, link
from rigs import key, limb

from vertpack import api


def nodes_that_shift(obj, by):
    tree = bpy.data.node_groups.new("Shift", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    start, shift, end = map(tree.nodes.new, ("NodeGroupInput", "GeometryNodeSetPosition", "NodeGroupOutput"))
    tree.links.new(start.outputs[0], shift.inputs["Geometry"])
    tree.links.new(shift.outputs[0], end.inputs[0])
    tree.links.new(tree.nodes.new(by).outputs[0], shift.inputs["Offset"])
    obj.modifiers.new("Shift", "NODES").node_group = tree
    return tree


def keyed_setting():
    key(add_rock().modifiers.new("Push", "DISPLACE"), "strength", {1: 0, 100: 1})


def setting_that_blinks_between_the_sampled_frames():
    key(add_rock().modifiers.new("Push", "DISPLACE"), "show_viewport", {1: False, 3: True, 5: False})


def keyed_setting_on_a_skinned_mesh():
    key(limb()[1].modifiers.new("Push", "DISPLACE"), "strength", {1: 0, 9: 1})


def nodes_that_read_the_time():
    nodes_that_shift(add_rock(), "GeometryNodeInputSceneTime")


def nodes_with_a_keyed_value():
    tree = nodes_that_shift(add_rock(), "ShaderNodeValue")
    key(tree.nodes["Value"].outputs[0], "default_value", {1: 0, 100: 1})


def nodes_that_simulate():
    tree = nodes_that_shift(add_rock(), "ShaderNodeValue")
    tree.nodes.new("GeometryNodeSimulationInput").pair_with_output(tree.nodes.new("GeometryNodeSimulationOutput"))


def moving_past_a_target():
    target, rock = add_cube(), add_rock()
    rock.modifiers.new("Wrap", "SHRINKWRAP").target = target
    key(rock, "location", {1: (0, 0, 0), 100: (5, 0, 0)})


def keyed_text():
    key(link("Title", bpy.data.curves.new("Title", "FONT")).data, "extrude", {1: 0.1, 100: 1})
    bpy.data.curves["Title"].body = "A"


def keyed_visibility():
    key(add_rock(), "hide_viewport", {1: False, 3: True})


def falling():
    add_cube()
    bpy.ops.rigidbody.object_add()


def still_nodes_on_a_moving_object():
    nodes_that_shift(rock := add_rock(), "ShaderNodeValue")
    key(rock, "location", {1: (0, 0, 0), 100: (5, 0, 0)})


def cutter_that_rides_along():
    rock = add_rock()
    rock.modifiers.new("Wrap", "SHRINKWRAP").target = cutter = add_cube(size=0.5)
    cutter.parent = rock
    key(rock, "location", {1: (0, 0, 0), 100: (5, 0, 0)})


def played_keys_and_bones_under_a_modifier():
    rig, body = limb()
    body.parent = rig
    body.modifiers.new("Smooth", "SUBSURF")
    body.shape_key_add(name="Basis")
    (bulge := body.shape_key_add(name="Bulge")).data[0].co.x += 1
    key(bulge, "value", {1: 0, 9: 1})


FROZEN = [
    *(keyed_setting, setting_that_blinks_between_the_sampled_frames, keyed_setting_on_a_skinned_mesh),
    *(nodes_that_read_the_time, nodes_with_a_keyed_value, nodes_that_simulate),
    *(moving_past_a_target, keyed_text, falling),
]
PLAYED = [still_nodes_on_a_moving_object, cutter_that_rides_along, played_keys_and_bones_under_a_modifier]
PLAYED += [keyed_visibility]


@pytest.mark.parametrize("build", FROZEN + PLAYED)
def test_what_is_frozen_is_named_and_nothing_else(build, tmp_path):
    build()
    bpy.context.scene.frame_set(1)
    warnings = api.export(tmp_path / "a.glb").warnings
    frozen = [notice for notice in warnings if notice.code == "motion-left-out" and "is skinned" not in notice.message]
    assert len(frozen) == (build in FROZEN)
