"""What no file can hold makes the verdict visible, and nothing else does."""

import bpy
import pytest
from builders import add_camera, link
from glbs import File
from rigs import key
from shaders import Graph, image_file, import_material

from vertpack import api


def checker(graph):
    graph.add("TexChecker", "Base Color")


def noise_in_a_group(graph):
    group = bpy.data.node_groups.new("Wear", "ShaderNodeTree")
    group.interface.new_socket("Wear", in_out="OUTPUT", socket_type="NodeSocketFloat")
    group.links.new(group.nodes.new("ShaderNodeTexNoise").outputs[0], group.nodes.new("NodeGroupOutput").inputs[0])
    graph.add("Group", "Roughness", node_tree=group)


def picture(graph, into):
    return graph.add("TexImage", into, image=bpy.data.images.new("Picture", 4, 4))


def ramp(graph):
    picture(graph, graph.add("ValToRGB", "Base Color").inputs[0])


def two_images(graph):
    product = graph.add("Math", "Roughness", operation="MULTIPLY")
    picture(graph, product.inputs[0])
    picture(graph, product.inputs[1])


def projected(graph):
    graph.add("TexCoord", picture(graph, "Base Color").inputs["Vector"], "Object")


def bump(graph):
    picture(graph, graph.add("Bump", "Normal").inputs["Height"])


def glass(graph):
    graph.add("BsdfGlass", graph.tree.nodes["Material Output"].inputs["Surface"])


def pulsing(graph):
    key(graph.shader.inputs["Roughness"], "default_value", {1: 0, 9: 1})


def scrolling(graph):
    mapping = graph.add("Mapping", picture(graph, "Base Color").inputs["Vector"])
    graph.add("TexCoord", mapping.inputs["Vector"], "UV")
    mapping.inputs["Location"].driver_add("default_value", 0).driver.expression = "frame / 10"


def hair(_graph):
    curves = bpy.data.hair_curves.new("Hair")
    curves.add_curves([4])
    link("Hair", curves)


def zoom(_graph):
    key(add_camera((0, 0, 5)).data, "lens", {1: 20, 9: 80})


def flicker(_graph):
    key(link("Lamp", bpy.data.lights.new("Lamp", "POINT")).data, "energy", {1: 0, 9: 80})


def panorama(_graph):
    add_camera((0, 0, 5), type="PANO")


def scattered_lamps(graph):
    graph.object.instance_type = "VERTS"
    link("Lamp", bpy.data.lights.new("Lamp", "POINT"), parent=graph.object)


LOST = {
    checker: ('"Checker Texture" into Base Color', "Bake"),
    noise_in_a_group: ('"Noise Texture" into Roughness', "Bake"),
    ramp: ('"Color Ramp" into Base Color', "Bake"),
    two_images: ('"Image Texture.001" into Roughness', "Bake"),
    projected: ('"Texture Coordinate" into Base Color', "Bake"),
    bump: ('"Bump" into Normal', "Bake"),
    glass: ('"Glass BSDF" into Surface', "Principled"),
    pulsing: ('"Principled BSDF"', "animate it in the engine"),
    scrolling: ('"Mapping"', "animate it in the engine"),
    hair: ("hair curves", "Convert"),
    zoom: ("Focal Length", "animate it in the engine"),
    flicker: ("Power", "animate it in the engine"),
    panorama: ("panoramic", "Perspective"),
    scattered_lamps: ('scatters "Lamp"', "Make Instances Real"),
}


@pytest.mark.parametrize("build", LOST)
def test_the_verdict_is_visible_with_the_cause_and_a_remedy(tmp_path, build):
    build(Graph())
    for result in (api.analyze(), api.export(tmp_path / "a.vpack"), api.export(tmp_path / "a.glb")):
        [problem] = result.problems
        assert (result.verdict, problem.check) == ("visible", "not_held")
        assert [words for words in LOST[build] if words not in problem.message] == []


def test_blenders_exporter_does_lose_a_checker(tmp_path):
    checker(Graph())
    bpy.ops.export_scene.gltf(filepath=str(path := tmp_path / "a.glb"))
    assert "textures" not in File(path).json


def test_what_does_not_show_is_no_loss():
    graph = Graph()
    graph.add("TexChecker", "Coat Roughness")  # of a coat without weight
    graph.add("TexNoise", "Metallic").mute = True
    picture(graph, (invert := graph.add("Invert", "Base Color")).inputs["Color"])
    invert.mute = True
    key(graph.tree.nodes.new("ShaderNodeTexWave").inputs["Scale"], "default_value", {1: 0, 9: 1})
    key(graph.shader.inputs["Roughness"], "default_value", {1: 0.5, 9: 0.5})
    graph.object.data.materials.append(unused := graph.object.data.materials[0].copy())
    unused.node_tree.nodes["Noise Texture"].mute = False
    add_camera((0, 0, 5), type="PANO").hide_viewport = True
    assert api.analyze().verdict == "safe"


def test_animation_that_is_not_asked_for_is_no_loss():
    pulsing(Graph())
    assert api.analyze(settings=api.Settings().updated(animations=False)).verdict == "safe"


def textured(*names, **factors):
    moved = {"KHR_texture_transform": {"offset": [0.1, 0.2], "rotation": 0.3}}
    return {f"{name}Texture": {"index": i % 2, "extensions": moved} for i, name in enumerate(names)} | factors


PBR = textured("baseColor", "metallicRoughness", baseColorFactor=[0.5] * 4, metallicFactor=0.5, roughnessFactor=0.5)
EXTENSIONS = {
    "clearcoat": textured("clearcoat", "clearcoatRoughness", "clearcoatNormal", clearcoatFactor=0.5),
    "sheen": textured("sheenColor", "sheenRoughness", sheenColorFactor=[0.5] * 3, sheenRoughnessFactor=0.5),
    "specular": textured("specular", "specularColor", specularFactor=0.7, specularColorFactor=[0.5] * 3),
    "transmission": textured("transmission", transmissionFactor=0.5),
    "volume": textured("thickness", thicknessFactor=0.5, attenuationDistance=2),
    "anisotropy": textured("anisotropy", anisotropyStrength=0.5, anisotropyRotation=1),
    "iridescence": textured("iridescence", "iridescenceThickness", iridescenceFactor=0.5),
    "emissive_strength": {"emissiveStrength": 3},
}


@pytest.mark.parametrize("alpha", ["OPAQUE", "MASK", "BLEND"])
@pytest.mark.parametrize("extensions", [EXTENSIONS, {"unlit": {}}], ids=["lit", "unlit"])
def test_all_that_blenders_importer_builds_is_held(tmp_path, alpha, extensions):
    material = textured("normal", "occlusion", "emissive", emissiveFactor=[1, 0.5, 0], alphaMode=alpha)
    material["occlusionTexture"]["strength"] = material["normalTexture"]["scale"] = 0.5
    material["extensions"] = {f"KHR_materials_{name}": values for name, values in extensions.items()}
    files = [image_file(tmp_path / f"{seed}.png", seed) for seed in range(2)]
    import_material(tmp_path, material | {"pbrMetallicRoughness": PBR}, files)
    assert len(bpy.data.materials[0].node_tree.nodes) > 10
    assert api.analyze().problems == ()
