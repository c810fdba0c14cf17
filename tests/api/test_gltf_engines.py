"""Written files in other people's programs, compared in pose with Blender."""

import bpy
import numpy as np
import pytest
from consumers import three_draws, validator_errors
from glbs import Drawn, File, assert_alike, assert_same_triangles, drawn, triangulate
from gltf_scenes import squashed_limb, swinging_door
from rigs import key, limb
from support import CHAIR, asset

from vertpack import api

pytestmark = pytest.mark.once


def face():
    _, body = limb(bend=0)
    triangulate(body)
    body.modifiers["Triangles"].quad_method = "FIXED"  # or the key would have it cut otherwise
    body.shape_key_add(name="Basis")
    (bulge := body.shape_key_add(name="Bulge")).data[19].co.x += 0.5
    key(bulge, "value", {1: 0, 9: 1})


def fox():
    api.open_file(asset("rigged/Fox.glb"))


def playing():
    """The name of the one clip that the viewport plays."""
    blocks = (*bpy.data.objects, *bpy.data.shape_keys)
    [action] = {block.animation_data.action for block in blocks if block.animation_data} - {None}
    return action.name


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("build", [swinging_door, squashed_limb, face, fox])
def test_three_js_plays_it_as_blender_does(build, compress, tmp_path):
    build()
    result = api.export(path := tmp_path / "a.glb", options=api.GltfOptions(compress=compress))
    assert (result.playback.max_distance_m < 2e-5 * np.ptp(drawn().positions) + 5e-5, validator_errors(path)) == (
        True,
        {},
    )
    frames = (4, 9)
    moments = [(playing(), frame / bpy.context.scene.render.fps) for frame in frames]
    for frame, (positions, _) in zip(frames, three_draws(path, moments), strict=True):
        assert_same_triangles(drawn(frame), positions, result.totals.max_posed_error_m)


def test_three_js_turns_the_chairs_wood_as_blender_does(tmp_path):
    api.open_file(asset(CHAIR))
    bpy.data.batch_remove([obj for obj in bpy.data.objects if "wood" not in obj.name])
    result = api.export(path := tmp_path / "a.glb", options=api.GltfOptions(compress=True))
    [(positions, uvs)], source = three_draws(path, [(None, 0)]), drawn()
    back = Drawn(positions, np.ones_like(positions), uvs, np.full(len(uvs), source.materials[0]))
    assert_alike(source, back, result.totals.max_position_error_m, 180, 5e-4)
    assert File(path).json["extensionsRequired"] == [
        "EXT_meshopt_compression",
        "KHR_mesh_quantization",
        "KHR_texture_transform",
    ]
