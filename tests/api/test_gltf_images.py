"""An image that needs no change keeps its bytes, and any other still shows what Blender does."""

import bpy
import numpy as np
import pytest
from consumers import validator_errors
from glbs import File
from shaders import Graph, image_file, import_material

from vertpack import api


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.glb"


def stored(path, *keys):
    """The bytes of the image that the first material has under these keys."""
    file = File(path)
    info = file.json["materials"][0]
    for key in keys:
        info = info[key]
    texture = file.json["textures"][info["index"]]
    image = file.json["images"][texture.get("extensions", {}).get("EXT_texture_webp", texture)["source"]]
    view = file.json["bufferViews"][image["bufferView"]]
    return file.buffer[view.get("byteOffset", 0) :][: view["byteLength"]]


def pixels(content, folder):
    (file := folder / "read.png").write_bytes(content)
    return np.reshape(bpy.data.images.load(str(file)).pixels[:], (-1, 4))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_an_imported_files_images_keep_their_bytes(tmp_path, path, suffix):
    files = [image_file(tmp_path / f"{seed}{suffix}", seed) for seed in range(4)]
    pbr = {"baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 1}}
    others = {"occlusionTexture": {"index": 2}, "normalTexture": {"index": 3}, "emissiveTexture": {"index": 0}}
    material = {"pbrMetallicRoughness": pbr, "alphaMode": "BLEND", "emissiveFactor": [1, 1, 1], **others}
    import_material(tmp_path, material, files)
    api.export(path)
    for keys, infos in ((["pbrMetallicRoughness"], pbr), ([], others)):
        for name, info in infos.items():
            assert stored(path, *keys, name) == files[info["index"]].read_bytes(), name
    document = File(path).json
    assert len(document["images"]) == 4
    assert ("EXT_texture_webp" in document["extensionsRequired"]) == (suffix == ".webp")
    assert validator_errors(path) == {}


def test_a_file_that_is_loaded_twice_is_stored_once(tmp_path, path):
    graph, file = Graph(), image_file(tmp_path / "bark.png")
    graph.image(file, "Base Color")
    graph.image(file, "Roughness").image.pack()
    before = set(bpy.data.images)
    api.export(path)
    assert [image["name"] for image in File(path).json["images"]] == ["bark"]
    assert stored(path, "pbrMetallicRoughness", "metallicRoughnessTexture") == file.read_bytes()
    assert set(bpy.data.images) == before


@pytest.mark.parametrize("metallic", ["constant", "image"])
def test_roughness_and_metallic_are_combined_where_they_must_be(tmp_path, path, metallic):
    graph = Graph()
    color, rough, metal = (image_file(tmp_path / f"{seed}.jpg", seed, grey=True) for seed in range(3))
    graph.image(color, "Base Color")
    graph.image(rough, "Roughness")
    graph.shader.inputs["Metallic"].default_value = 0.5
    if metallic == "image":
        graph.image(metal, "Metallic")
    api.export(path)
    both = pixels(stored(path, "pbrMetallicRoughness", "metallicRoughnessTexture"), tmp_path)
    assert both[:, 1] == pytest.approx(pixels(rough.read_bytes(), tmp_path)[:, 1])
    assert both[:, 2] == pytest.approx(pixels(metal.read_bytes(), tmp_path)[:, 2] if metallic == "image" else 1)
    assert stored(path, "pbrMetallicRoughness", "baseColorTexture") == color.read_bytes()


@pytest.mark.parametrize("change", ["channel", "painted", "format"])
def test_an_image_that_needs_a_change_gets_it(tmp_path, path, change):
    graph, file = Graph(), image_file(tmp_path / ("a.tga" if change == "format" else "a.png"))
    channel = 0 if change == "channel" else 1
    image = graph.image(file, graph.add("SeparateColor", "Roughness", channel).inputs[0]).image
    if change == "painted":
        image.pixels[:4] = (1, 1, 1, 1)
    expected = np.reshape(image.pixels[:], (-1, 4))[:, channel]
    api.export(path)
    content = stored(path, "pbrMetallicRoughness", "metallicRoughnessTexture")
    assert content.startswith(b"\x89PNG")
    assert pixels(content, tmp_path)[:, 1] == pytest.approx(expected)


def test_anisotropy_is_worked_out_from_the_real_image(tmp_path, path):
    graph, file = Graph(), image_file(tmp_path / "a.png", grey=True)
    graph.image(file, "Anisotropic")
    graph.add("Tangent", "Tangent", direction_type="UV_MAP")
    api.export(path)
    content = stored(path, "extensions", "KHR_materials_anisotropy", "anisotropyTexture")
    assert len(pixels(content, tmp_path)) == 32 * 32
