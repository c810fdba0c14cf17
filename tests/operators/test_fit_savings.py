"""The savings that the sidebar's Fit lists."""

import bpy
import pytest
from builders import add_material, add_rock

from vertpack import api
from vertpack.preview.live import live
from vertpack.scene.settings import saved


@pytest.fixture(autouse=True)
def rocks(enabled):
    stone = add_material(add_rock("Rock"), "Stone", (64, 64))
    add_rock("Pebble", 0.3, location=(2, 0, 0)).data.materials.append(stone)
    bpy.ops.vertpack.choose_target(target="gltf")


def file_bytes(path):
    api.export(path := path / "a.glb")
    return path.stat().st_size


def ticks():
    live.current(bpy.context.scene)
    return {saving.option: is_on for saving, is_on in live.results.savings.items()}


def test_the_savings_add_up_to_what_the_file_has_lost(tmp_path):
    before = file_bytes(tmp_path)
    bpy.ops.vertpack.fit(smallest=True)
    figures = live.results.saved
    assert ticks() == dict.fromkeys(figures, True)
    assert live.results.is_fit_current
    assert sum(own.file_bytes for own in figures.values()) == before - file_bytes(tmp_path) > before / 3
    assert figures["merge_static"].draw_calls == 1
    bpy.ops.vertpack.unfit()
    assert file_bytes(tmp_path) == before


def test_the_row_of_gltf_is_what_choosing_it_gives_where_a_flat_normal_map_goes_with_its_tangents():
    tree = add_material(add_rock("Plate", location=(0, 0, 9)), "Flat").node_tree
    image, normal = tree.nodes.new("ShaderNodeTexImage"), tree.nodes.new("ShaderNodeNormalMap")
    image.image = bpy.data.images.new("Flat", 8, 8, is_data=True)
    image.image.pixels = [0.5, 0.5, 1, 1] * 64
    tree.links.new(image.outputs["Color"], normal.inputs["Color"])
    tree.links.new(normal.outputs["Normal"], tree.nodes["Principled BSDF"].inputs["Normal"])
    bpy.ops.vertpack.choose_target(target="flex")
    bpy.ops.vertpack.fit(smallest=True)
    row = live.results.fits["gltf"]
    bpy.ops.vertpack.choose_target(target="gltf")
    assert row.totals == live.current(bpy.context.scene).report.totals.of_meshes


@pytest.mark.parametrize("option", ["compress", "fit"])
def test_an_unticked_saving_stays_off_until_it_is_ticked_again(option, tmp_path):
    bpy.ops.vertpack.fit(smallest=True)
    smallest = file_bytes(tmp_path)
    bpy.ops.vertpack.toggle_saving(option=option)
    assert (ticks()[option], live.results.is_fit_current) == (False, False)
    bpy.ops.vertpack.fit(smallest=True)
    assert [name for name, is_on in ticks().items() if not is_on] == [option]
    assert file_bytes(tmp_path) > smallest
    bpy.ops.vertpack.toggle_saving(option=option)
    assert file_bytes(tmp_path) == smallest


def test_a_scripts_fit_only_chooses_the_bits():
    bpy.ops.vertpack.fit()
    assert [name for name, is_on in ticks().items() if is_on] == ["fit"]
    bpy.ops.vertpack.toggle_saving(option="compress")
    assert saved.saved_settings(bpy.context.scene).pack.compress
