"""Each target keeps its own fixes."""

import bpy
from builders import add_material, add_rock

from vertpack import api
from vertpack.preview.live import live
from vertpack.scene.settings import saved


def overrides():
    return {rule.pattern: rule.values for rule in saved.saved_settings(bpy.context.scene).rules}


def verdict():
    return live.current(bpy.context.scene).report.verdict


def test_fixes_come_back_with_their_target_and_stay_out_of_the_others(tmp_path):
    wall = add_rock("Wall")
    add_material(wall, image_size=(2048, 2048))
    for corner in wall.data.uv_layers[0].uv:
        corner.vector *= 40.3
    saved.save(bpy.context.scene, {"keep_safe": False, "max_normal_error_deg": 0.05, "max_uv_error_texels": 0.25})
    saved.override([wall], own := {"reorder": True})
    fixed = {}
    for target in ("unreal", "gltf", "vertex20"):
        bpy.ops.vertpack.choose_target(target=target)
        assert (overrides(), verdict() != "safe") == ({"Wall": own}, True)
        for _ in range(2):  # one fix at a time
            bpy.ops.vertpack.apply_all_advice()
        assert verdict() == "safe"
        fixed[target] = overrides()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), copy=True)
    api.open_file(tmp_path / "a.blend")
    for target in ("unreal", "unreal", "vertex20", "gltf"):
        bpy.ops.vertpack.choose_target(target=target)
        assert (overrides(), verdict()) == (fixed[target], "safe")


def test_a_fix_that_was_removed_stays_removed():
    field = add_rock("Field", size=400)
    saved.save(bpy.context.scene, {"format": "vertex20", "keep_safe": False})
    bpy.ops.vertpack.analyze()
    bpy.ops.vertpack.apply_advice(index=0)
    assert verdict() == "safe"
    for option in saved.overridden(field):
        setattr(field.vertpack, f"override_{option.name}", False)
    for target in ("gltf", "vertex20"):
        bpy.ops.vertpack.choose_target(target=target)
    assert overrides() == {}
