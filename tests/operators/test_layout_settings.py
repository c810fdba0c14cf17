"""A layout in the sidebar, the .blend and the settings file."""

import bpy
import pytest
from builders import add_rock

from vertpack import api
from vertpack.files.settings import settings_text
from vertpack.model.messages import InputError
from vertpack.targets.table import target_of


def test_choosing_an_engine_sets_its_layout_and_a_format_clears_it():
    scene = bpy.context.scene
    for name, packing in (("godot", ("flex", "godot")), ("vertex20", ("vertex20", ""))):
        bpy.ops.vertpack.choose_target(target=name)
        chosen = api.saved_settings(scene).pack
        assert (target_of(scene.vertpack).name, (chosen.format, chosen.layout)) == (name, packing)


def test_a_layout_is_kept_by_a_blend_and_by_a_settings_file(tmp_path):
    text, rock = "position=float32 / uv=half", add_rock()
    bpy.context.scene.vertpack.layout = "unreal"
    rock.vertpack.layout, rock.vertpack.override_layout = text, True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    saved = api.saved_settings(api.open_file(tmp_path / "a.blend"))
    (tmp_path / "vertpack.toml").write_text(settings_text(saved))
    for settings in (saved, api.read_settings(tmp_path / "vertpack.toml")):
        assert (settings.pack.format, settings.pack.layout) == ("flex", "unreal")
        assert settings.for_object("Rock").pack.layout == text
    (tmp_path / "vertpack.toml").write_text('layout = "uv=halve"')
    with pytest.raises(InputError, match=r'vertpack\.toml: layout: uv cannot be "halve"\. The choices are constant'):
        api.read_settings(tmp_path / "vertpack.toml")
