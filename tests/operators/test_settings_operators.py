import bpy
import pytest
from builders import add_cube
from rigs import limb

from vertpack.analysis.settings import Settings
from vertpack.scene.settings import saved


def settings():
    return saved.saved_settings(bpy.context.scene)


def test_a_preset_replaces_the_one_before_and_leaves_the_refit_settings():
    saved.save(bpy.context.scene, {"policy": "budget"})
    bpy.ops.vertpack.apply_preset(preset="Environment")
    bpy.ops.vertpack.apply_preset(preset="Modular Kit")
    assert settings() == Settings().updated(policy="budget", grid="shared", max_crack_m=0.0)


def test_an_override_goes_to_the_selection_and_starts_at_the_scenes_value():
    add_cube("Plain")
    add_cube("Hero")
    saved.save(bpy.context.scene, {"grid": "slot"})
    bpy.ops.vertpack.override(option="grid")
    saved.save(bpy.context.scene, {"grid": "shared"})
    assert [settings().for_object(name).pack.grid for name in ("Hero", "Plain")] == ["slot", "shared"]


def test_an_override_on_the_wrong_kind_of_object_is_refused():
    add_cube()
    with pytest.raises(RuntimeError, match="a character's armature or mesh"):
        bpy.ops.vertpack.override(option="own_avatar")
    bpy.ops.object.select_all(action="DESELECT")
    bpy.context.view_layer.objects.active = limb()[0]
    with pytest.raises(RuntimeError, match="not an armature"):
        bpy.ops.vertpack.override(option="grid")


def test_settings_come_back_from_their_file_with_the_overrides(tmp_path):
    hero, path = add_cube("Hero [1]*"), str(tmp_path / "vertpack.toml")
    saved.save(bpy.context.scene, {"max_position_error_m": 5e-4, "policy": "bounded"})
    saved.override([hero], {"format": "cluster"})
    before = settings()
    bpy.ops.vertpack.export_settings(filepath=path)
    bpy.context.scene.property_unset("vertpack")
    hero.property_unset("vertpack")
    assert settings() == Settings()
    bpy.ops.vertpack.import_settings(filepath=path)
    assert settings() == before


def test_a_file_with_a_mistake_changes_nothing(tmp_path):
    (tmp_path / "a.toml").write_text('grid = "shared"\nformt = "cluster"\n')
    with pytest.raises(RuntimeError, match="formt"):
        bpy.ops.vertpack.import_settings(filepath=str(tmp_path / "a.toml"))
    assert settings() == Settings()


def test_a_length_says_that_scripts_give_it_in_millimetres():
    group = bpy.context.scene.vertpack
    group.use_max_position_error_m, group.max_position_error_m = True, 2
    assert "millimetres" in group.bl_rna.properties["max_position_error_m"].description
    assert saved.saved_settings(bpy.context.scene).budgets.max_position_error_m == 0.002
