"""What `textures`, a fit and `max-texture-size` do to a .glb's images."""

import bpy
import numpy as np
import pytest
from builders import codes, link
from consumers import validator_errors
from glbs import File
from textured import CONTRAST, Panel, export, flat, photo, saved, stored_files, stored_pixels

from vertpack import api
from vertpack.jobs.session import Session
from vertpack.model.images import ImageFile
from vertpack.model.job import run

PIXEL_M = 2 * np.tan(np.radians(30)) / 1080  # from one metre


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.glb"


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def bumps(contrast=4):
    pixels = photo(contrast=contrast)
    across, up = pixels[..., 0] - 140 + 128, pixels[..., 0].T - 140 + 128
    return np.dstack([across, up, np.full((128, 128, 2), 255)])


def quality(path, **options):
    [image] = export(path, textures="webp", **options).images
    return image.quality or 100


@pytest.mark.parametrize("kind", ["webp", "jpeg"])
def test_a_photograph_becomes_much_smaller_and_stays_close(tmp_path, path, kind):
    Panel(tmp_path).image(source := photo())
    before = set(bpy.data.images)
    result = export(path, textures=kind)
    [image], [content], [pixels] = result.images, stored_files(path), stored_pixels(path)
    assert (result.verdict, image.format, image.stored_bytes) == ("safe", kind, len(content))
    assert len(content) < (tmp_path / "Panel Base Color.png").stat().st_size / 3
    assert 1 < rms((pixels - source)[..., :3]) < CONTRAST / 3
    assert File(path).json["images"][0]["mimeType"] == f"image/{kind}"
    assert ("EXT_texture_webp" in File(path).json["extensionsRequired"]) == (kind == "webp")
    assert validator_errors(path) == {}
    assert set(bpy.data.images) == before


@pytest.mark.parametrize("kind", ["webp", "jpeg"])
def test_an_image_never_becomes_larger(tmp_path, path, kind):
    node = Panel(tmp_path).image(photo(), file="a.webp")
    saved(tmp_path / "a.webp", photo(), quality=11)
    node.image.reload()
    export(path, textures=kind)
    assert len(stored_files(path)[0]) <= (tmp_path / "a.webp").stat().st_size


def test_only_the_texels_that_are_used_count(tmp_path, path):
    """Coloured specks on a plain ground, which no lossy file holds, fill the top of the image."""
    pixels, panel = photo(), Panel(tmp_path)
    pixels[80:120, :, :3], pixels[80:120:8, ::8, :3] = (0, 0, 255), (255, 0, 0)
    panel.image(pixels)
    assert quality(path) == 100
    panel.scale_uvs((1, 0.5), (0, -3))
    assert quality(path) < 95
    panel.scale_uvs(1, (0, 0.5))
    assert quality(path) == 100


def test_quality_goes_by_what_an_image_is_for(tmp_path, path):
    found = {}
    for into, roughness in (("Base Color", 0.5), ("Roughness", 0.5), ("Normal", 0.9), ("Normal", 0.05)):
        bpy.ops.wm.read_homefile(use_empty=True)
        panel = Panel(tmp_path)
        panel.shader.inputs["Roughness"].default_value = roughness
        panel.image(bumps() if into == "Normal" else photo(contrast=10), into)
        found[into, roughness] = quality(path)
    assert found["Roughness", 0.5] < found["Base Color", 0.5]
    assert found["Normal", 0.9] < found["Normal", 0.05]


def test_a_distant_image_needs_less_quality(tmp_path, path):
    Panel(tmp_path).image(photo(contrast=10))
    assert quality(path, closest_view_m=40) < quality(path)


@pytest.mark.parametrize("kind", ["webp", "jpeg"])
def test_a_cut_out_keeps_its_outline(tmp_path, path, kind):
    pixels, panel = photo(), Panel(tmp_path)
    pixels[..., 3] = photo(seed=1)[..., 1]
    rounded = panel.through("Math", panel.image(pixels).outputs["Alpha"])
    rounded.node.operation = "ROUND"
    panel.tree.links.new(rounded, panel.shader.inputs["Alpha"])
    [image] = export(path, textures=kind).images
    assert File(path).json["materials"][0]["alphaMode"] == "MASK"
    assert image.format == {"webp": "webp", "jpeg": "png"}[kind]
    assert np.array_equal(stored_pixels(path)[0][..., 3] > 127, pixels[..., 3] > 127)


def test_colour_under_an_alpha_that_nothing_reads_is_kept(tmp_path, path):
    pixels = photo()
    pixels[:64, :, 3] = 0
    Panel(tmp_path).image(pixels)
    export(path, textures="webp")
    assert rms((stored_pixels(path)[0] - pixels)[..., :3]) < CONTRAST / 3


@pytest.mark.parametrize("kind", ["webp", "jpeg"])
@pytest.mark.parametrize("why", ["Closest", "palette", "few colours"])
def test_palettes_and_closest_textures_stay_exact(tmp_path, path, kind, why):
    panel, pixels = Panel(tmp_path), photo()
    if why == "few colours":
        pixels = np.kron(photo(4), np.ones((32, 32, 1)))
    panel.image(pixels, interpolation="Closest" if why == "Closest" else "Linear")
    if why == "palette":
        panel.scale_uvs(0, (0.3, 0.3))
    [image] = export(path, textures=kind, fit=True).images
    assert np.array_equal(stored_pixels(path)[0], pixels)
    assert why in image.chosen


def test_the_cap_leaves_a_closest_texture_and_says_so(tmp_path, path):
    Panel(tmp_path).image(photo(), interpolation="Closest")
    result = export(path, max_texture_size=32)
    assert (stored_pixels(path)[0].shape, result.verdict) == ((128, 128, 4), "safe")
    assert "image-kept-exact" in codes(result.warnings)


@pytest.mark.parametrize(("texels_per_pixel", "side"), [(1.9, 128), (2.1, 64), (3.9, 64), (4.1, 32)])
def test_a_fit_drops_the_levels_that_cannot_be_sampled(tmp_path, path, texels_per_pixel, side):
    side_m = 128 * PIXEL_M / texels_per_pixel
    Panel(tmp_path, side_m).image(photo())
    result = export(path, fit=True)
    assert (stored_pixels(path)[0].shape, result.verdict) == ((side, side, 4), "safe")
    assert result.images[0].texels_per_m == pytest.approx(side / side_m)
    assert export(path).images[0].size == (128, 128)


@pytest.mark.parametrize("cause", ["larger copy", "stretched", "closer view", "not fitted", "turned off"])
def test_the_surface_that_needs_most_decides(tmp_path, path, cause):
    panel, settings = Panel(tmp_path, 128 * PIXEL_M / 4.1), api.Settings().updated(fit=True)
    panel.image(photo())
    copy = link("Copy", panel.object.data.copy(), location=(1, 0, 0))
    if cause == "larger copy":
        copy.scale = (4, 4, 4)
    if cause == "stretched":
        panel.scale_uvs((4, 0.25))
    rules = {"closer view": {"closest_view_m": 0.25}, "not fitted": {"fit": False}, "turned off": {"fit_images": False}}
    rule = rules.get(cause, {})
    assert api.export(path, settings=settings.with_rules([api.Rule("Copy", rule)])).images[0].size == (128, 128)


def test_a_tiled_image_counts_its_mapping(tmp_path, path):
    panel = Panel(tmp_path, 1)
    mapping = panel.through("Mapping", panel.tree.nodes.new("ShaderNodeUVMap").outputs[0])
    mapping.node.inputs["Scale"].default_value = (16, 16, 1)
    panel.tree.links.new(mapping, panel.image(photo()).inputs[0])
    [image] = export(path, fit=True).images
    assert (image.size, image.texels_per_m) == ((64, 64), pytest.approx(16 * 64))


@pytest.mark.parametrize(("into", "grey"), [("Base Color", 188), ("Roughness", 128)])
def test_a_level_is_the_mean_as_a_gpu_takes_it(tmp_path, path, into, grey):
    """Half of white's light is 188 in sRGB."""
    pixels = flat((255, 255, 255, 255), 64)
    pixels[::2, :, :3] = 0
    Panel(tmp_path, 0.02).image(pixels, into)
    export(path, fit=True)
    assert np.abs(stored_pixels(path)[0][..., 1] - grey).max() <= 1


def test_a_fit_makes_constant_images_factors(tmp_path, path):
    panel = Panel(tmp_path)
    panel.image(flat((255, 188, 0, 255)))
    panel.image(flat((0, 51, 0, 255)), "Roughness")
    panel.image(flat((128, 128, 255, 255)), "Normal")
    panel.scale_uvs(3)
    result = export(path, fit=True)
    file = File(path)
    [material] = file.json["materials"]
    assert not {"images", "textures", "samplers"} & file.json.keys()
    assert material["pbrMetallicRoughness"]["baseColorFactor"] == pytest.approx([1, 0.503, 0, 1], abs=1e-3)
    assert material["pbrMetallicRoughness"]["roughnessFactor"] == pytest.approx(0.2)
    assert [image.size for image in result.images] == [None] * 3
    assert np.ptp(file.codes(file.primitives[0]["attributes"]["TEXCOORD_0"])[:, 0]) == 3
    assert validator_errors(path) == {}


def test_a_constant_tilt_is_no_flat_normal_map(tmp_path, path):
    Panel(tmp_path).image(flat((160, 128, 250, 255)), "Normal")
    export(path, fit=True)
    assert "normalTexture" in File(path).json["materials"][0]


def test_a_fit_stores_equal_images_once(tmp_path, path):
    Panel(tmp_path, name="A").image(photo())
    Panel(tmp_path, name="B", location=(2, 0, 0)).image(photo(), file="b.webp").image.name = "b"
    saved(tmp_path / "b.webp", photo(), quality=100)
    assert len(export(path).images) == len(stored_files(path)) == 2
    chosen = [image.chosen for image in export(path, fit=True).images]
    assert (len(stored_files(path)), chosen[1]) == (1, 'left out: it equals "A Base Color"')


def test_the_verdict_says_from_where_a_cap_is_safe(tmp_path, path):
    Panel(tmp_path, 0.5).image(photo((128, 96)))
    result = export(path, max_texture_size=40)
    assert stored_pixels(path)[0].shape == (24, 32, 4)
    assert [(own.check, own.value) for own in result.problems] == [("texture_blur_m", pytest.approx(0.5 / 24))]
    assert (result.verdict, result.verdict_message.split("; ")[-1]) == ("visible", "safe from 20 m away")
    assert export(path, max_texture_size=40, closest_view_m=20).verdict == "safe"
    assert export(path, max_texture_size=40, closest_view_m=19).verdict == "visible"


def test_a_cap_that_takes_no_detail_is_safe(tmp_path, path):
    ramp = np.linspace(60, 180, 128)
    Panel(tmp_path).image(np.dstack(np.broadcast_arrays(ramp, ramp[:, None], 90, 255)).round())
    assert export(path, max_texture_size=64).verdict == "safe"


def test_an_engine_gets_jpeg(tmp_path, path):
    Panel(tmp_path).image(photo())
    result = export(path, textures="webp", layout="unreal")
    assert (result.images[0].format, File(path).json.get("extensionsRequired")) == ("jpeg", None)
    assert "settings-not-used" in codes(result.warnings)


def test_a_large_image_is_searched_on_a_sample_and_judged_whole(tmp_path, path):
    pixels, panel = photo(768), Panel(tmp_path)
    node = panel.image(pixels)
    assert quality(path) < 95
    pixels[400:416, 384:400, :3], pixels[400:416:8, 384:400:8, :3] = (0, 0, 255), (255, 0, 0)
    pixels[400:416:2, 384:400, :3] = (0, 60, 0)
    saved(tmp_path / "Panel Base Color.png", pixels)
    node.image.reload()
    assert quality(path) == 100


def test_an_image_is_worked_on_once(tmp_path):
    """Whatever the number of its users, and not again after an edit elsewhere."""
    panel, session = Panel(tmp_path), Session()
    panel.image(photo())
    copy = link("Copy", panel.object.data.copy(), location=(2, 0, 0))

    def stored():
        analysis = run(session.analyze(bpy.context.scene, api.Settings().updated(format="gltf", textures="webp")))
        session.sweep()
        [image] = analysis.played.glb.images
        return image

    first = stored()
    copy.location.x = 3
    panel.shader.inputs["Metallic"].default_value = 1
    assert stored() is first


@pytest.mark.parametrize(("name", "level"), [("a.png", 90), ("a.jpg", 90), ("a.webp", 90), ("a.webp", 100)])
@pytest.mark.parametrize("alpha", [255, 99])
def test_a_size_is_read_from_the_header(tmp_path, name, level, alpha):
    pixels = photo((300, 18))
    pixels[..., 3] = alpha
    assert ImageFile("", saved(tmp_path / name, pixels, level).read_bytes()).size == (300, 18)


def test_fewer_texels_never_cost_more_bytes(tmp_path, path):
    """Half the size of a coarse JPEG would be safe only in a larger file."""
    pixels = np.dstack([*(photo(seed=seed, contrast=60)[..., 0] for seed in range(3)), np.full((128, 128), 255)])
    node = Panel(tmp_path, 128 * PIXEL_M / 2.1).image(pixels, file="a.jpg")
    size = saved(tmp_path / "a.jpg", pixels, quality=11).stat().st_size
    node.image.reload()
    [fitted], capped = export(path, fit=True).images, export(path, max_texture_size=64)
    assert (fitted.size, fitted.stored_bytes) == ((128, 128), size)
    assert (capped.images[0].size, capped.images[0].stored_bytes < size) == ((64, 64), True)


def test_the_cap_says_when_it_makes_a_file_larger(tmp_path, path):
    """Stripes repeat from row to row, until an odd height is halved."""
    pixels = flat((0, 0, 0, 255), 255)
    pixels[::2, :, :3] = np.random.default_rng(0).integers(2, size=(255, 3)) * 255
    Panel(tmp_path).image(pixels)
    result = export(path, max_texture_size=128)
    assert stored_pixels(path)[0].shape[0] <= 128
    assert len(stored_files(path)[0]) > (tmp_path / "Panel Base Color.png").stat().st_size
    assert "image-grew" in codes(result.warnings)
    assert "image-grew" not in codes(export(path, max_texture_size=16).warnings)
