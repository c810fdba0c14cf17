"""A .vpack, played by vpack.h, beside what Blender shows."""

from pathlib import Path

import bpy
import numpy as np
import props
import pytest
from rigs import limb
from support import ROOT, sample_asset
from toolchain import STRICT, tool

from vertpack import api
from vertpack.files.vpack import layout
from vertpack.files.vpack.reader import read_vpack
from vertpack.model.arrays import transformed


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    program = tmp_path_factory.mktemp("c") / "play"
    tool("gcc", "-std=c99", *STRICT, f"-I{ROOT / 'sdk'}", Path(__file__).with_name("play.c"), "-o", program, "-lm")

    def played(path, clip, seconds):
        """For each time, the nodes' (N, 4, 4) world matrices and the (V, 3) vertices."""
        rows = np.frombuffer(tool(program, path, clip, *seconds), "f4").reshape(len(seconds), -1)
        matrices, points = np.hsplit(rows, [12 * len(read_vpack(path)["nodes"])])
        return zip(layout.square(matrices.reshape(len(rows), -1, 3, 4)), points.reshape(len(rows), -1, 3), strict=True)

    return played


@pytest.mark.parametrize("packed_format", ["vertex20", "cluster"])
@pytest.mark.parametrize("build", props.SCENES)
def test_the_file_plays_as_blender_does(play, tmp_path, build, packed_format):
    build()
    path, settings = tmp_path / "a.vpack", api.Settings().updated(format=packed_format, precision_m=2e-5)
    api.export(path, settings=settings, options=api.VpackOptions(axes="y-up-left", units="centimetres"))
    start = int(read_vpack(path)["clips"]["first_frame"][0])
    frames = [None, *range(start, 10)]
    moments = [*play(path, "", [0]), *play(path, "Move", [(frame - start) / 24 for frame in frames[1:]])]
    for frame, (_, points) in zip(frames, moments, strict=True):
        x, y, z = props.shown(frame).T
        assert props.apart(points / 100, np.column_stack([-x, z, -y])) < 2e-4


def test_a_socket_is_where_blender_has_it(play, tmp_path):
    props.knight()
    api.export(tmp_path / "a.vpack")
    content = read_vpack(tmp_path / "a.vpack")
    [(worlds, _)] = play(tmp_path / "a.vpack", "Move", [99])
    bpy.context.scene.frame_set(9)
    socket = [*map(content.name, content["nodes"])].index("Socket")
    np.testing.assert_allclose(worlds[socket], bpy.data.objects["Socket"].matrix_world, atol=2e-6)


def whirling():
    """Most of a half turn from each frame to the next, so that it swings far out between its keys."""
    rig, _ = limb(bend=0)
    for frame in range(1, 5):
        rig.pose.bones["upper"].rotation_euler.x = 2.8 * (frame - 1)
        rig.pose.bones["upper"].keyframe_insert("rotation_euler", frame=frame)


def fox():
    api.open_file(sample_asset("rigged/Fox.glb"))


@pytest.mark.parametrize("build", [whirling, props.squashed, props.face, fox])
def test_bounds_hold_between_the_keys_too_and_are_not_much_larger(play, tmp_path, build):
    build()
    api.export(path := tmp_path / "a.vpack", settings=api.Settings().updated(format="vertex20"))
    content = read_vpack(path)
    [instance], [level] = content["instances"], content["levels"]
    seen = []
    for clip in content["clips"]:
        for worlds, points in play(path, content.name(clip), np.linspace(0, content.of(clip, "times")[-1], 97)):
            to_mesh = np.linalg.inv(worlds[instance["node"]])
            if level["skin"] != layout.NONE:
                to_mesh = content["skins"]["skeleton_to_mesh"][0] @ np.linalg.inv(worlds[instance["armature"]])
            seen.append(transformed(to_mesh, points))
    low, high = np.min(seen, axis=(0, 1)), np.max(seen, axis=(0, 1))
    assert (level["bounds_min"] <= low).all()
    assert (level["bounds_max"] >= high).all()
    assert (level["bounds_max"] - level["bounds_min"] < 1.5 * (high - low)).all()
