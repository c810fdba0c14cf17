"""Cameras and lamps, out to both kinds of file and back."""

import math

import bpy
import numpy as np
import pytest
from builders import add_camera, add_cube, codes, link
from consumers import three_optics, validator_errors
from glbs import File, rewrite
from rigs import key
from vpacks import GOLDEN_OPTICS

from vertpack import api
from vertpack.files.vpack.reader import read_vpack
from vertpack.reports.listing import listing_json, listing_text

LIGHTS = "KHR_lights_punctual"


def add_lamp(kind, location=(1, 2, 3), **settings):
    lamp = link(kind, bpy.data.lights.new(kind, kind), location=location, rotation_euler=(0.3, 0.5, 0.7))
    for name, value in settings.items():
        setattr(lamp.data, name, value)
    return lamp


def stage():
    cube = add_cube()
    camera = add_camera((0, -6, 1), (1.4, 0, 0.2), lens=35, clip_start=0.25, clip_end=80)
    key(camera, "location", {1: (0, -6, 1), 9: (3, -5, 2)})
    link("Prop", cube.data, parent=camera, location=(0.5, 0, -2))
    add_camera((0, 0, 9), type="ORTHO", ortho_scale=7)
    add_lamp("POINT", energy=40, color=(1, 0.5, 0.25), use_custom_distance=True, cutoff_distance=12).parent = cube
    add_lamp("SPOT", (2, 0, 3), energy=300, spot_size=1.1, spot_blend=0.3)
    add_lamp("SUN", (3, 0, 3), energy=2.5)
    bpy.context.scene.frame_set(1)


def values(path):
    """Every number of the file's cameras and lamps, by their nodes' names."""
    document, found = File(path).json, {}
    for node in document["nodes"]:
        if "camera" in node:
            camera = document["cameras"][node["camera"]]
            own = camera[camera["type"]]
        elif light := node.get("extensions", {}).get(LIGHTS):
            light = document["extensions"][LIGHTS]["lights"][light["light"]]
            own = {light["type"]: light["intensity"], "range": light.get("range", 0), **light.get("spot", {})}
            own |= dict(zip("rgb", light["color"], strict=True))
        else:
            continue
        found |= {(node["name"], name): value for name, value in own.items()}
    return found


def matrices(frame=1):
    """Of the cameras and lamps that Blender shows."""
    bpy.context.scene.frame_set(frame)
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    return in_order(np.array(own.matrix_world) for own in instances if own.object.type in ("CAMERA", "LIGHT"))


def in_order(found):
    return np.array(sorted(found, key=lambda matrix: matrix[:3, 3].round(3).tolist()))


@pytest.mark.parametrize("resolution", [(1920, 1080), (600, 1000)])
def test_the_values_are_those_of_blenders_exporter(tmp_path, resolution):
    stage()
    bpy.context.scene.render.resolution_x, bpy.context.scene.render.resolution_y = resolution
    bpy.ops.export_scene.gltf(filepath=str(theirs := tmp_path / "theirs.glb"), export_cameras=True, export_lights=True)
    assert api.export(ours := tmp_path / "ours.glb").verdict == "safe"
    assert len(values(theirs)) == 25
    assert values(ours) == pytest.approx(values(theirs), rel=1e-5)
    assert LIGHTS not in File(ours).json["extensionsRequired"]


def test_three_js_has_them_where_blender_does(tmp_path):
    stage()
    street = bpy.data.collections.new("Street lamp")
    street.objects.link(lamp := add_lamp("SPOT", spot_size=math.pi, spot_blend=0))
    bpy.context.scene.collection.objects.unlink(lamp)
    for x in (10, 20):
        link("Post", None, instance_type="COLLECTION", instance_collection=street, location=(x, 0, 0))
    [clip] = api.export(path := tmp_path / "a.glb").animations
    assert validator_errors(path) == {}
    for frame, shown in zip((1, 9), three_optics(path, [(None, 0), (clip, 10)]), strict=True):
        assert len(shown) == 7
        assert in_order(own["matrix"] for own in shown) == pytest.approx(matrices(frame), abs=1e-5)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    for kind, name in (("PerspectiveCamera", "Camera"), ("OrthographicCamera", "Camera.001")):
        [projection] = (own["projection"] for own in shown if own["type"] == kind)
        expected = bpy.data.objects[name].calc_matrix_camera(depsgraph, x=1920, y=1080)
        assert pytest.approx(np.array(expected), abs=1e-5) == np.reshape(projection, (4, 4)).T


@pytest.mark.parametrize("through", [".glb", ".vpack"])
def test_an_imported_files_values_come_back(tmp_path, through):
    """Blender's importer drops ranges and aspect ratios. Names need not tell cameras or lamps apart."""
    stage()
    add_camera((5, 5, 5)).parent = bpy.data.objects["SUN"]
    bpy.ops.export_scene.gltf(filepath=str(source := tmp_path / "in.glb"), export_cameras=True, export_lights=True)

    def edit(document):
        first, second = (camera["perspective"] for camera in document["cameras"] if "perspective" in camera)
        first["aspectRatio"] = 1.25
        del second["aspectRatio"], second["zfar"]
        next(camera for camera in document["cameras"] if "orthographic" in camera)["orthographic"]["ymag"] = 5
        for own in (*document["cameras"], *document["extensions"][LIGHTS]["lights"]):
            del own["name"]

    rewrite(source, edit)
    api.open_file(source)
    expected = matrices()
    api.export(between := tmp_path / f"between{through}")
    api.open_file(between)
    assert matrices() == pytest.approx(expected, abs=1e-5)
    api.export(back := tmp_path / "back.glb")
    assert values(back).keys() == values(source).keys()
    assert values(back) == pytest.approx(values(source), rel=1e-5)


def test_a_vpack_keeps_an_area_lamp_and_lists_it(tmp_path):
    stage()
    add_lamp("AREA", energy=50, shape="RECTANGLE", size=2, size_y=0.5, spread=2).scale = (3, 1, 1)
    api.export(path := tmp_path / "a.vpack", options=api.VpackOptions(axes="y-up", units="centimetres"))
    text = listing_text(listing_json(read_vpack(path), 0))
    assert "SUN: directional, 1707.5 lux" in text
    assert "Camera.001: orthographic, 3.938 m high" in text
    area = api.open_file(path).objects["AREA"].data
    assert (area.type, area.energy, area.size, area.size_y, area.spread) == pytest.approx(("AREA", 50, 2, 0.5, 2))


def test_the_golden_file_opens_whole(tmp_path):
    """It holds `stage`: keep that as it is."""
    stage()
    expected = matrices()
    bpy.ops.export_scene.gltf(filepath=str(theirs := tmp_path / "theirs.glb"), export_cameras=True, export_lights=True)
    api.open_file(GOLDEN_OPTICS)
    assert matrices() == pytest.approx(expected, abs=1e-5)
    bpy.ops.export_scene.gltf(filepath=str(back := tmp_path / "back.glb"), export_cameras=True, export_lights=True)
    wanted = {
        name: value for name, value in values(theirs).items() if name[1] not in ("xmag", "ymag")
    }  # it ignores fit
    assert {name: values(back)[name] for name in wanted} == pytest.approx(wanted, rel=1e-5)


@pytest.mark.once
@pytest.mark.parametrize("spread", [math.pi, 1.5])
def test_an_area_lamp_becomes_a_spot_that_cycles_finds_as_bright(tmp_path, spread):
    def brightness():
        scene = bpy.context.scene
        scene.camera = scene.objects["Camera"]
        scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 32, False
        scene.render.resolution_x = scene.render.resolution_y = 4
        scene.render.image_settings.file_format, scene.render.filepath = "OPEN_EXR", str(tmp_path / "a.exr")
        bpy.ops.render.render(write_still=True)
        return np.mean(bpy.data.images.load(scene.render.filepath).pixels[:][::4])

    add_cube()
    add_camera((0, 0, 2), lens=500)
    add_lamp("AREA", (0, 0, 5), energy=100, size=0.1, spread=spread).rotation_euler = (0, 0, 0)
    bpy.context.scene.world = None
    expected = brightness()
    result = api.export(path := tmp_path / "a.glb")
    assert (result.verdict, codes(result.warnings)) == ("safe", {"area-lamp-as-spot"})
    assert api.open_file(path).objects["AREA"].data.type == "SPOT"
    assert expected > 0.1
    assert brightness() == pytest.approx(expected, rel=0.05)


def test_a_unit_scale_keeps_the_light_on_a_surface(tmp_path):
    stage()
    api.export(path := tmp_path / "a.glb")
    before = values(path)
    bpy.context.scene.unit_settings.scale_length = 0.5
    api.export(path)
    ratios = {name: value / before[name] for name, value in values(path).items() if value != before[name]}
    lengths = [("POINT", "range"), ("Camera", "znear"), ("Camera", "zfar")]
    lengths += [("Camera.001", name) for name in ("xmag", "ymag", "znear", "zfar")]
    assert ratios == pytest.approx(dict.fromkeys(lengths, 0.5) | {("POINT", "point"): 0.25, ("SPOT", "spot"): 0.25})


def test_what_is_hidden_or_not_chosen_is_left_out(tmp_path):
    stage()
    bpy.data.objects["Camera"].hide_viewport = bpy.data.objects["SUN"].hide_render = True
    api.export(path := tmp_path / "a.glb")
    assert {name for name, _ in values(path)} == {"Camera.001", "POINT", "SPOT"}
    api.export(path, objects=["Cube", "SPOT"])
    assert {name for name, _ in values(path)} == {"SPOT"}
