"""In Blender 4.3, a scene that owns `bpy.context` is written to whenever the window is, even once it is freed."""

import bpy
from builders import add_cube
from rigs import limb

from vertpack import api
from vertpack.scene.files import open_file
from vertpack.scene.write import editing


def is_owned_by_a_scene():
    return bpy.context.id_data is not None


def as_another_add_on_might():
    assert bpy.context.layer_collection


def test_selecting_vertices_leaves_the_context_unowned():
    editing.edit_selected({add_cube(): [True] * 8})
    assert not is_owned_by_a_scene()


def test_a_glb_is_exported_from_an_unowned_context(tmp_path):
    add_cube()
    as_another_add_on_might()
    api.export(tmp_path / "a.glb")
    assert not is_owned_by_a_scene()


def test_a_rig_is_imported_into_an_unowned_context(tmp_path):
    limb()
    api.export(tmp_path / "a.glb")
    as_another_add_on_might()
    open_file(tmp_path / "a.glb")
    assert not is_owned_by_a_scene()
