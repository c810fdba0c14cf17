"""What engines find in a .glb's document, and that it has whatever Blender's own exporter would write."""

import json
import struct
from collections import Counter

import bpy
import numpy as np
import pytest
from builders import add_cube, add_material, add_rock, codes
from glbs import File, assert_survives, triangulate
from mathutils import Matrix
from rigs import key, limb
from support import ASSETS, CHAIR, sample_asset

from vertpack import api
from vertpack.scene.files import SUFFIXES

EMPTY = ("32_weights_influence_9.blend", "38_pointcloud_GN.blend")
THEIRS_FAILS = ("01_morphed_cube_no_uv.blend", "33_udim.blend")  # on a missing library, and on missing tiles
NAMES = [path.relative_to(ASSETS).as_posix() for path in sorted(ASSETS.rglob("*")) if path.suffix in SUFFIXES]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.glb"


def test_the_node_with_the_mesh_has_the_objects_name_and_the_pivot_stays(path):
    add_rock("Wall-col", size=40, location=(1, 2, 3))
    api.export(path)
    pivot, carrier = File(path).json["nodes"]
    assert pivot == {"name": "Wall-col", "translation": [1, 3, -2], "children": [1]}
    assert (carrier["name"], carrier["mesh"]) == ("Wall-col", 0)


def test_a_node_is_added_only_for_a_far_pivot_a_child_or_a_clip(path):
    add_rock("Wall").rotation_euler.z = 0.5
    add_rock("Mirrored", size=3).scale = (-1, 2, 3)
    add_rock("Door", location=(9, 0, 0))
    add_rock("Moon", location=(0, 9, 0)).data.transform(Matrix.Translation((5, 0, 0)))
    bpy.context.scene.collection.objects.link(socket := bpy.data.objects.new("Socket", None))
    socket.parent = add_rock("Tower", size=9)
    wheel = add_rock("Wheel", size=27)
    for frame in (1, 5):
        wheel.rotation_euler.x = frame / 10
        wheel.keyframe_insert("rotation_euler", frame=frame)
    bpy.context.scene.frame_set(1)
    assert_survives(path)
    nodes = Counter(node["name"] for node in File(path).json["nodes"])
    assert nodes == {"Wall": 1, "Mirrored": 1, "Socket": 1, "Door": 1, "Moon": 2, "Tower": 2, "Wheel": 2}


def test_objects_come_back_one_for_one_and_with_their_pivots(path):
    add_rock("Statue", location=(-5, 0, 0)).data.transform(Matrix.Translation((0, 0, 0.4)))
    door = add_cube("Door", size=2)
    door.data.transform(Matrix.Translation((1, 0, 1)))
    door.location, door.rotation_euler.z = (4, 5, 6), 0.5
    bpy.context.scene.collection.objects.link(arm := bpy.data.objects.new("Arm", None))
    add_rock("Sword", location=(0, 3, 0)).parent = arm
    for frame in (1, 5):
        arm.rotation_euler.x = frame - 1
        arm.keyframe_insert("rotation_euler", frame=frame)
    bpy.context.scene.frame_set(1)
    pivots = {own.name: own.matrix_world.translation[:] for own in bpy.data.objects}
    assert_survives(path, frames=(3, 5))
    bpy.context.scene.frame_set(1)
    back = {own.name: pytest.approx(own.matrix_world.translation[:], abs=1e-6) for own in bpy.data.objects}
    assert back == pivots


def test_a_copy_at_the_origin_shares_its_mesh_with_one_elsewhere(path):
    bpy.context.scene.collection.objects.link(copy := add_rock().copy())
    copy.location.x = 5
    assert_survives(path)
    assert (len(File(path).json["nodes"]), len(File(path).json["meshes"])) == (2, 1)


def test_thinning_a_clip_heeds_the_far_end_of_what_it_carries(path):
    bpy.context.scene.collection.objects.link(arm := bpy.data.objects.new("Arm", None))
    add_rock("Lantern", location=(0, 30, 0)).parent = arm
    for frame in (1, 40):
        arm.rotation_euler.x = frame / 400
        arm.keyframe_insert("rotation_euler", frame=frame)
    result = api.export(path, settings=api.Settings().updated(max_posed_error_m=0.002))
    assert len(File(path).json["nodes"]) == 2
    assert 0 < result.playback.max_distance_m <= 0.002


def test_glass_keeps_its_thickness_on_a_gem_and_on_a_pane(path):
    glass = add_material(add_cube("Gem", size=0.05))
    add_cube("Pane", size=4).data.materials.append(glass)
    glass.node_tree.nodes["Principled BSDF"].inputs["Transmission Weight"].default_value = 1
    group = bpy.data.node_groups.new("glTF Material Output", "ShaderNodeTree")
    for name in ("Occlusion", "Thickness"):
        group.interface.new_socket(name, socket_type="NodeSocketFloat")
    group.nodes.new("NodeGroupOutput")
    (node := glass.node_tree.nodes.new("ShaderNodeGroup")).node_tree = group
    node.inputs["Thickness"].default_value = 0.05
    api.export(path)
    file = File(path)
    carriers = [node for node in file.json["nodes"] if "mesh" in node]
    assigned = [file.json["materials"][file.primitives[node["mesh"]]["material"]] for node in carriers]
    factors = [material["extensions"]["KHR_materials_volume"]["thicknessFactor"] for material in assigned]
    assert np.multiply(factors, [node["scale"][0] for node in carriers]) == pytest.approx([0.05, 0.05])


def test_all_meshes_of_an_armature_share_one_skin_wherever_they_stand(path):
    _, body = limb()
    triangulate(body)
    for name, placement in {
        "Moved": {"location": (3, 0.1, 0)},
        "Turned": {"rotation_euler": (0.3, 0, 1), "scale": (2, 2, 2)},
    }.items():
        bpy.context.scene.collection.objects.link(other := body.copy())
        other.name, other.data = name, body.data.copy()
        for setting, value in placement.items():
            setattr(other, setting, value)
    bpy.context.scene.frame_set(1)
    assert_survives(path, (9,))
    assert len(File(path).json["skins"]) == 1


def test_custom_properties_become_extras(path):
    rig, body = limb()
    material, scene = add_material(body), bpy.context.scene
    owners = {
        "nodes": body,
        "meshes": body.data,
        "materials": material,
        "scenes": scene,
        "animations": rig.animation_data.action,
    }
    for kind, owner in owners.items():
        owner["kind"] = kind
    rig.pose.bones["upper"]["mixed"] = {"<b>": [1.5, 2], "target": body, "nan": float("nan"), "on": True}
    api.export(path)
    document = File(path).json
    for kind in owners:
        assert {"kind": kind} in [item.get("extras") for item in document[kind]]
    bone = next(node for node in document["nodes"] if node["name"] == "upper")
    assert bone["extras"] == {"mixed": {"<b>": [1.5, 2], "target": "Rig Body", "nan": "nan", "on": True}}


@pytest.mark.parametrize("compress", [False, True])
def test_the_bytes_by_content_are_what_each_adds(path, compress):
    def sizes():
        result = api.export(path, options=api.GltfOptions(compress=compress))
        assert sum(vars(result.file_bytes_by_content).values()) == path.stat().st_size
        return Counter(vars(result.file_bytes_by_content))

    def shape_key():
        rock.shape_key_add(name="Basis")
        rock.shape_key_add(name="Key").data.foreach_set("co", np.random.default_rng(0).random(144 * 3))

    def texture():
        add_material(rock, image_size=(32, 32))
        bpy.data.images[0].pixels = np.random.default_rng(0).random(4096)

    rock = add_rock()
    before = sizes()
    steps = {
        "morphs": shape_key,
        "textures": texture,
        "clips": lambda: key(rock, "location", {1: (0, 0, 0), 200: (5, 1, 2)}),
    }
    for content, add in steps.items():
        add()
        after = sizes()
        assert (before[content], after[content] > 0.7 * (after - before).total()) == (0, True)
        before = after


def facts(path):
    """All that a document holds by name, whatever its numbering."""
    content = path.read_bytes()
    document = json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])
    nodes, materials = document["nodes"], [each["name"] for each in document.get("materials", ())]

    def keys(value, above=()):
        for name, inner in value.items() if isinstance(value, dict) else ():
            yield from ((*above, name), *keys(inner, (*above, name)))

    def beneath(node):
        return [name for child in node.get("children", ()) for name in (nodes[child]["name"], *beneath(nodes[child]))]

    found = {("extension", name) for name in document.get("extensionsUsed", ())}
    # Blender's exporter merges occlusion into roughness, and joins their names.
    found |= {("image", name) for image in document.get("images", ()) for name in image["name"].split("-")}
    found |= {("material", each["name"], *key) for each in document.get("materials", ()) for key in keys(each)}
    variants = document.get("extensions", {}).get("KHR_materials_variants", {}).get("variants")
    for node in nodes:
        name, mesh = node["name"], document["meshes"][node["mesh"]] if "mesh" in node else {}
        found |= {("node", name), *(("node", name, "above", below) for below in beneath(node))}
        found |= {("node", name, "extra", key) for key in node.get("extras", ())}
        found |= {("morph", name, target) for target in mesh.get("extras", {}).get("targetNames", ())}
        found |= (
            {("joint", name, nodes[joint]["name"]) for joint in document["skins"][node["skin"]]["joints"]}
            if "skin" in node
            else set()
        )
        for primitive in mesh.get("primitives", ()):
            found |= {("attribute", name, attribute) for attribute in primitive["attributes"]}
            found |= {("wears", name, materials[primitive["material"]])} if "material" in primitive else set()
            for mapping in primitive.get("extensions", {}).get("KHR_materials_variants", {}).get("mappings", ()):
                found |= {
                    ("variant", name, variants[each]["name"], materials[mapping["material"]])
                    for each in mapping["variants"]
                }
    for clip in document.get("animations", ()):
        found |= {
            ("channel", clip["name"], nodes[each["target"]["node"]]["name"], each["target"]["path"])
            for each in clip["channels"]
        }
    return found


@pytest.mark.outside
@pytest.mark.parametrize("name", [name for name in NAMES if not name.endswith(EMPTY + THEIRS_FAILS)] or [CHAIR])
def test_whatever_blenders_exporter_keeps_is_kept_or_named(name, path):
    api.open_file(sample_asset(name))
    # Blender's exporter takes a quarter of a second for each.
    bpy.data.batch_remove(sorted(bpy.data.actions, key=lambda action: np.ptp(action.frame_range))[2:])
    warnings = api.export(path, settings=api.Settings().updated(allow_incomplete=True)).warnings
    theirs, everything = path.with_name("b.glb"), {"export_extras": True, "export_apply": True}
    everything["export_optimize_animation_keep_anim_armature"] = False  # or it sets bones that a clip leaves alone
    bpy.ops.export_scene.gltf(filepath=str(theirs), use_visible=True, use_active_scene=True, **everything)
    missing = facts(theirs) - facts(path)
    if "textures-left-out" in codes(warnings):
        missing = {fact for fact in missing if fact[0] not in ("image", "material")}
    unpacked = {notice.object for notice in warnings if notice.code in ("no-faces", "not-a-mesh")}
    assert not {fact for fact in missing if not unpacked.intersection(fact)}
