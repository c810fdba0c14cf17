import json

import bpy
import numpy as np
import pytest
from builders import add_camera, add_cube, add_material, add_sheet, link
from rigs import key, limb
from support import CHAIR, sample_asset, vertpack_here

from vertpack import api
from vertpack.gpu_draw import offscreen
from vertpack.jobs.rendering import render_job
from vertpack.model.job import run
from vertpack.views.modes import MODES

pytestmark = pytest.mark.usefixtures("gpu_context")
formats = pytest.mark.parametrize("packed_format", ["vertex20", "cluster"])
SIZE = 160  # 40 pixels a metre
FAR = {"rate_hz": 24.0, "near_m": 0.0, "far_m": 0.0, "large_share": 100.0, "pose_move_m": 0.0, "pose_turn_deg": 0.0}


@pytest.fixture(autouse=True)
def from_above(empty_scene, monkeypatch):
    monkeypatch.setattr(offscreen, "draw_legend", lambda *_: None)  # it would cover most of so small a picture
    add_camera((0, 0, 10), type="ORTHO", ortho_scale=4)


def picture(mode, settings=None, bits=None, **view):
    """Its pixels, and the share that differ."""
    settings = api.Settings().updated(**settings or {})
    options, framing = api.ViewOptions(mode=mode, **view), api.Framing(size=(SIZE, SIZE))
    drawn = run(render_job(bpy.context.scene, settings, options, bits or api.WhatIf(), framing, None))
    return drawn.pixels.astype(int), drawn.differing_share


def at(pixels, x, y):
    return pixels[int(SIZE / 2 - 40 * y), int(SIZE / 2 + 40 * x)]


def differing(a, b):
    return (np.abs(a - b).max(axis=2) > 4).mean()


def add_sun(tilt_deg, energy=1):
    """Its light travels towards -X."""
    sun = link("Sun", bpy.data.lights.new("Sun", "SUN"), rotation_euler=(0, np.radians(tilt_deg), 0))
    sun.data.energy = energy


def add_block(color, location, size=1.0):
    add_material(add_cube(size=size, location=location), color=color)


@formats
@pytest.mark.parametrize("mode", ["shadow", "ray-shadow"])
@pytest.mark.parametrize("ground_m", [2, 500])
def test_a_shadow_falls_where_the_brightest_sun_throws_it(packed_format, mode, ground_m):
    add_sheet("Ground", [-ground_m, ground_m], [-ground_m, ground_m])
    add_sheet("Roof", [0.5, 1.5], [0, 1], location=(0, 0, 2))
    add_sun(-30, energy=0.5)
    add_sun(45)
    red = picture(mode, {"format": packed_format})[0][..., 0]
    rows, columns = np.nonzero(red < (red.min() + red.max()) / 2)
    bias_px = 1 if mode == "shadow" else 0  # a shadow map is looked up two texels off the surface
    edges = (rows.min(), rows.max() + 1, columns.min(), columns.max() + 1)
    assert edges == pytest.approx((40, 80, 20, 60), abs=bias_px)  # 2 m further along -X
    assert len(rows) >= 40 * (40 - bias_px)
    assert np.ptp(red[90:]) <= 1  # no surface shadows itself


@pytest.mark.parametrize("mode", ["shadow", "ray-shadow"])
def test_the_floor_catches_the_default_sun(mode):
    add_cube(size=1, location=(0, 0, 5.5))
    pixels = picture(mode)[0]
    assert at(pixels, 0.8, 0.8)[0] < 0.7 * at(pixels, -0.8, -0.8)[0]
    pixels = picture(mode, floor=False)[0]
    assert (at(pixels, 0.8, 0.8) == at(pixels, -0.8, -0.8)).all()


@formats
def test_a_mirror_shows_a_texture_that_the_camera_cannot_see(packed_format):
    add_sheet("Ground", [-9, 9], [-9, 9])
    add_material(add_sheet("Ceiling", [-2, 2], [-2, 2], location=(0, 0, 11)), image_size=(2, 1))
    bpy.data.images["Material"].pixels = (1, 0, 0, 1, 0, 1, 0, 1)
    pixels = picture("ray-reflection", {"format": packed_format})[0]
    left, right = at(pixels, -1, 0), at(pixels, 1, 0)
    assert left[0] > left[1] + 8
    assert right[1] > right[0] + 8


@formats
@pytest.mark.parametrize("source", ["cursor", "object", "option"])
def test_the_ball_mirrors_what_stands_around_the_probe(packed_format, source):
    centre = np.array([0.5, -0.5, 3])
    # Each side's colour, and where on a ball of radius 0.8 m a camera above sees it.
    sides = {
        (1, 0, 0): (1, 0, 0),
        (-1, 0, 0): (0, 1, 1),
        (0, 1, 0): (0, 1, 0),
        (0, -1, 0): (1, 0, 1),
        (0, 0, 1): (1, 1, 0),
    }
    for way, color in sides.items():
        add_block(color, centre + 12 * np.array(way), size=6)
    if source == "cursor":
        bpy.context.scene.cursor.location = centre
    else:
        link("Probe", bpy.data.lightprobes.new("Probe", "SPHERE"), location=centre if source == "object" else (9, 9, 9))
    position = tuple(centre.tolist()) if source == "option" else None
    pixels = picture("probe", {"format": packed_format}, probe_position=position)[0]
    for way, color in sides.items():
        seen = at(pixels, *(centre + 0.8 * np.sqrt(0.5) * np.array(way))[:2])
        assert (seen > seen.max() / 2).tolist() == list(map(bool, color))


@pytest.mark.once
@formats
@pytest.mark.parametrize("mode", ["shadow", "probe"])
def test_packed_pictures_match_those_of_the_source(packed_format, mode):
    """The tolerance: under 0.5% of the pixels differ by more than 4 levels of 255."""
    api.open_file(sample_asset(CHAIR))
    settings, view = {"format": packed_format}, {"probe_position": (0.2, -0.5, 0.4)}
    source, share = picture(mode, settings, ab="baseline", **view)
    packed, _ = picture(mode, settings, **view)
    assert differing(source, packed) < 0.005
    assert share < 0.005

    coarse_source, share = picture(mode, settings, api.WhatIf(position_bits=7), ab="baseline", **view)
    assert share > 0.02
    assert differing(source, coarse_source) < 0.005  # the baseline owes nothing to the packed bytes


@pytest.mark.parametrize("mode", ["ray-shadow", "ray-reflection"])
def test_the_share_is_that_of_the_two_pictures(mode):
    limb()
    add_sun(45)
    bpy.context.scene.frame_set(6)
    lagging = FAR | {"max_staleness": 20, "far_period": 21}
    (stale, share), (fresh, none) = picture(mode, lagging), picture(mode, FAR | {"policy": "every-frame"})
    assert none == 0
    assert share > 0.002
    assert share == pytest.approx(differing(stale, fresh), rel=0.05)
    assert (picture(mode, lagging, ab="baseline")[0] == fresh).all()
    split = picture(mode, lagging, ab="split", split=0.4)[0]
    assert (split[:, :62] == fresh[:, :62]).all()
    assert (split[:, 66:] == stale[:, 66:]).all()
    assert (np.ptp(picture(mode, lagging, ab="difference")[0], axis=2) > 50).mean() == pytest.approx(share)


def test_past_the_simulated_frames_the_current_pose_is_drawn_and_traced():
    limb()
    add_sun(45)
    bpy.context.scene.frame_set(9)
    expected, _ = picture("ray-shadow", FAR | {"policy": "every-frame"})
    bpy.context.scene.frame_end = 4
    pixels, share = picture("ray-shadow", FAR | {"max_staleness": 20, "far_period": 21})
    assert (differing(pixels, expected), share) == (0, 0)


@pytest.mark.parametrize("mode", [name for name, mode in MODES.items() if mode.lit])
def test_objects_and_a_sun_scaled_to_nothing_change_nothing(mode):
    cube = add_cube(size=1)
    add_sun(0)
    bpy.data.objects["Sun"].scale = (0, 0, 0)
    link("Gone", cube.data, scale=(0, 0, 0))
    with_them = picture(mode)[0]
    bpy.data.batch_remove([bpy.data.objects["Sun"], bpy.data.objects["Gone"]])
    assert differing(with_them, picture(mode)[0]) == 0


def test_rays_see_the_level_that_the_blas_is_built_from():
    add_sheet("Ground", [-2, 2], [-2, 2])
    add_sheet("Roof_LOD0", [0.5, 1, 1.5], [0, 1], location=(0, 0, 2))
    add_sheet("Roof_LOD1", [0.5, 1], [0, 1], location=(0, 0, 2))
    add_sun(45)
    full, lower = (picture("ray-shadow", {"blas_level": level})[0][..., 0] for level in (0, 1))
    assert at(lower, -1.25, 0.5) == at(full, -1.25, 0.5) == at(full, -0.75, 0.5) < 0.7 * at(lower, -0.75, 0.5)


@pytest.mark.once
def test_the_command_prints_the_share(tmp_path):
    rig, _ = limb()
    key(rig, "location", {1: (0, 0, 0), 9: (0.5, 0, 0)})
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "limb.blend"))
    lag = ["--policy", "budget", "--budget", "0", "--max-staleness", "99"]
    view = ["--mode", "ray-shadow", "--frame", "6", "--size", "96x96", "--blas-level", "0"]
    result = vertpack_here("render", tmp_path / "limb.blend", "-o", tmp_path / "out.png", "--json", *view, *lag)
    assert 0.002 < json.loads(result.stdout)["differing_pixel_share"] < 0.2


@pytest.mark.once
def test_a_probe_that_sees_textured_ground_edge_on_is_not_filtered_anisotropically(gpu_context, tmp_path, demo_blend):
    """With that filtering, this one capture takes llvmpipe 22 six minutes."""
    assert bpy.context.preferences.system.anisotropic_filter == "FILTER_0"
    view = ["--mode", "probe", "--probe-position", "1.25,-0.4,1.3", "--object", "Ground", "--size", "64x36"]
    assert vertpack_here("render", demo_blend, "-o", tmp_path / "out.png", *view).returncode == 0
    assert bpy.context.preferences.system.anisotropic_filter == "FILTER_0"
