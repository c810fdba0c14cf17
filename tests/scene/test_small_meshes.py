"""Small meshes are welded, packed and written many at a time. Each must come out as it does alone."""

import bpy
import numpy as np
import pytest
from builders import add_cube, add_material, add_mesh, add_rock

from vertpack import api
from vertpack.encoding.indexed import slots, vertex20
from vertpack.model.job import run
from vertpack.model.options.view import WhatIf
from vertpack.scene.read.asset import read_asset


def add_kit(with_sliver):
    """Among them equal meshes, which must not be welded to each other."""
    for index in range(3):
        add_cube(f"Cube {index}")
        add_rock(f"Rock {index}").data.vertices[index].co *= 1.5
        painted = add_cube(f"Painted {index}").data
        colors = painted.color_attributes.new("Paint", "FLOAT_COLOR", "CORNER")
        colors.data.foreach_set("color", np.random.default_rng(index).integers(2, size=4 * 24).astype(np.float32))
        painted.uv_layers.new(name="Second")
        add_mesh(f"Bare {index}", [(0, 0, 0), (1, 0, 0), (1, 1, index), (0, 1, 0), (9, 9, 9)], [(0, 1, 2, 3)])
    two = add_cube("Two materials")
    add_material(two), add_material(two)
    two.data.polygons[2].material_index = 1
    if with_sliver:
        add_mesh("Sliver", [(0, 0, 0), (1, 0, 0), (2, 0, 0)], [(0, 1, 2)]).data.shade_smooth()


@pytest.mark.parametrize("with_sliver", [False, True])
def test_a_mesh_is_read_among_others_as_it_is_alone(with_sliver):
    add_kit(with_sliver)
    together = run(read_asset(bpy.context.scene))
    alone = [run(read_asset(bpy.context.scene, [part.object])) for part in together.parts]
    assert [part.mesh.digest for part in together.parts] == [own.parts[0].mesh.digest for own in alone]
    assert set(together.notices) == {notice for own in alone for notice in own.notices}


@pytest.mark.parametrize(("grid", "step"), [("mesh", None), ("slot", None), ("shared", 2.0**-12)])
@pytest.mark.parametrize("reorder", [False, True])
def test_a_mesh_is_packed_among_others_as_it_is_alone_and_cut(grid, step, reorder, monkeypatch):
    add_kit(False)
    meshes = [part.mesh for part in run(read_asset(bpy.context.scene)).parts]
    spec = vertex20.Spec(grid, step, None, None, None, reorder, WhatIf())
    together = vertex20.encode_together(meshes, spec)
    monkeypatch.setattr(slots, "whole", lambda *_: None)
    for mesh, ours in zip(meshes, together, strict=True):
        alone = vertex20.encode(mesh, spec)
        for name in ("slots", "vertices", "indices"):
            assert getattr(ours.packed, name).tobytes() == getattr(alone.packed, name).tobytes()
        assert np.abs(ours.packed.decode().positions - mesh.positions[ours.source_vertices]).max() < 2e-4


def test_an_unchecked_file_is_the_checked_one(tmp_path):
    add_kit(False)
    settings = api.Settings().updated(format="vertex20", keep_safe=False)
    api.export(tmp_path / "unchecked.vpack", settings=settings)
    api.export(tmp_path / "checked.vpack", settings=settings.updated(max_position_error_m=1))
    assert (tmp_path / "unchecked.vpack").read_bytes() == (tmp_path / "checked.vpack").read_bytes()
