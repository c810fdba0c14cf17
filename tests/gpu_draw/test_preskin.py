"""The 20-byte pre-skin vertex: what the shader does to a posed mesh is what the report says."""

import bpy
import numpy as np
import pytest
from builders import add_armature, add_rock

from vertpack import api
from vertpack.gpu_draw import tables
from vertpack.gpu_draw.resident import Resident
from vertpack.jobs.session import Session
from vertpack.model.arrays import angle_deg
from vertpack.model.job import run

pytestmark = pytest.mark.usefixtures("gpu_context")


@pytest.fixture(autouse=True)
def crumpled(empty_scene):
    """Its normals point all ways, and some of its tangents are mirrored."""
    rock = add_rock()
    armature = add_armature(rock, 8, np.random.default_rng(1).dirichlet(np.full(8, 0.3), len(rock.data.vertices)))
    for index, bone in enumerate(armature.pose.bones):
        bone.rotation_quaternion = np.random.default_rng(index).normal(size=4)
    armature.pose.bones[0].scale = (-2, 1, 0.5)


@pytest.mark.parametrize("packed_format", ["vertex20", "cluster"])
def test_the_shader_turns_directions_by_the_reported_error_and_keeps_the_rest(packed_format):
    settings = api.Settings().updated(format=packed_format, preskin_bytes=20)
    analysis = run(Session().analyze(bpy.context.scene, settings))
    [packed] = [part.packed for part in analysis.parts]
    resident, count = Resident(packed.mesh), len(packed.mesh.positions)
    full, small = (
        tables.read(resident.vertices(packed.part.palette, preskin_bytes=size)).reshape(-1, 4)[: 3 * count]
        for size in (48, 20)
    )
    np.testing.assert_array_equal(small[0::3], full[0::3])
    np.testing.assert_array_equal(small[:, 3], full[:, 3])
    directions = full[:, :3].any(axis=1) & (np.arange(len(full)) % 3 > 0)
    np.testing.assert_allclose(small[:, :3], full[:, :3], atol=2e-4)
    turn = angle_deg(small[directions, :3], full[directions, :3]).max()
    assert turn == pytest.approx(analysis.report.memory.preskin_error_deg, rel=0.05)


def test_a_picture_is_drawn_through_it(tmp_path):
    pictures = []
    for size in (48, 20):
        settings, view = api.Settings().updated(preskin_bytes=size), api.ViewOptions(exaggeration=1e4)
        api.render(tmp_path / "a.png", settings=settings, view=view, framing=api.Framing(size=(400, 300)))
        pictures.append((tmp_path / "a.png").read_bytes())
    assert pictures[0] != pictures[1]
