import bpy
from rigs import add_camera, limb

from vertpack.scene.settings import saved


def test_the_page_has_the_analysis_and_the_simulation_under_the_latest_settings(gpu_context, tmp_path):
    limb()
    add_camera()
    bpy.ops.vertpack.simulate()
    saved.save(bpy.context.scene, {"policy": "every-frame", "max_cost_ratio": 0.5})
    assert bpy.ops.vertpack.html_report(filepath=str(tmp_path / "a.html")) == {"FINISHED"}
    text = (tmp_path / "a.html").read_text("utf-8")
    for expected in ("Heat map of Rig Body", "Staleness of Rig", "Total: 1 is over max-cost-ratio of 0.5"):
        assert expected in text
