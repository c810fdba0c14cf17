"""A report says what its user needs: warnings to act on, in the target's name, and only the memory that applies."""

import json
import re

import bpy
import numpy as np
import pytest
from builders import add_material, add_mesh, add_rock, codes, report
from rigs import limb

from vertpack import api
from vertpack.model.messages import CANNOT_HOLD, INCOMPLETE, ROUTINE, Notice
from vertpack.model.units import BYTES
from vertpack.reports.report import report_text
from vertpack.reports.simulation import simulation_text
from vertpack.reports.table import warning_lines

pytestmark = pytest.mark.once
OF_A_RENDERER = ("BLAS", "Pre-skin", "H100", "CPU mirror")


@pytest.mark.parametrize(("file", "options"), [("a.glb", {}), ("a.vpack", {}), ("a.vpack", {"keep_safe": False})])
def test_routine_remarks_are_notes_in_a_report_and_in_an_export(tmp_path, file, options):
    for name in ("Bare", "Barer"):
        add_mesh(name, np.eye(3) + len(name), [(0, 1, 2)])
    for result in (report(**options), api.export(tmp_path / file, settings=api.Settings().updated(**options))):
        document = json.loads(json.dumps(api.to_json(result)))
        remarks = [(own["code"], own["object"], own["check"]) for own in document["notes"] if own["code"]]
        assert (document["warnings"], sorted(remarks)) == ([], [("no-uvs", "Bare", None), ("no-uvs", "Barer", None)])
    [line] = [line for line in report_text(report()).splitlines() if "has no UV map" in line]
    assert line.endswith("(and 1 more object)")


def test_routine_remarks_are_notes_in_a_simulation(tmp_path):
    limb()
    bpy.data.texts.new("rig_ui.py").use_module = True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    api.open_file(tmp_path / "a.blend")
    simulation = api.simulate()
    assert [own["code"] for own in api.to_json(simulation)["notes"]] == ["scripts-skipped"]
    assert not codes((*simulation.warnings, *api.tune(simulation, api.Settings(), max_error_px=1).warnings)) & ROUTINE
    api.write_simulation_html(tmp_path / "a.html", simulation)
    for shown in (simulation_text(simulation), (tmp_path / "a.html").read_text()):
        assert "drivers did not run" in shown.partition("Notes")[2]


def test_a_compressed_fit_tells_what_it_saved_in_the_file(tmp_path):
    image = add_material(add_rock(), image_size=(64, 64)).node_tree.nodes["Image Texture"].image
    image.pixels = np.repeat(np.linspace(0, 1, 64 * 64) ** 3 + np.random.default_rng(1).random(64 * 64) / 99, 4)
    plain, small = (
        api.export(
            tmp_path / "a.glb", settings=api.Settings().updated(smallest=smallest, smallest_without=("simplify",))
        )
        for smallest in (False, True)
    )
    before, after = plain.file_bytes_by_content, small.file_bytes_by_content
    text = report_text(report(format="gltf", smallest=True, smallest_without=("simplify",)))
    assert f"with the usual bits to {BYTES.show(after.geometry)} (-" in text
    assert re.search(r"The images go from [\d.]+ k?B to [\d.]+ k?B \(-", text)
    assert after.textures < before.textures


def test_nothing_that_decides_a_verdict_is_routine():
    assert not ROUTINE & (INCOMPLETE | CANNOT_HOLD)


def test_warnings_that_differ_only_in_their_figures_are_one_line():
    said = [
        ("Hull", "1 vertex is 0.5 mm off"),
        ("Mast", "1,200 vertices is 2 m off"),
        ("Mast", "7 vertices is 3 m off"),
        ("Oar", 'left out: "UV.001"'),
        ("Keel", 'left out: "UV.002"'),
        ("Sail", 'left out: "UV.001"'),
        (None, "takes 3 MB"),
        (None, "takes 4 MB"),
    ]
    assert warning_lines(Notice("any", *each) for each in said) == [
        "Hull, Mast: 1 vertex is 0.5 mm off (the figures are those of Hull)",
        "Mast: 7 vertices is 3 m off",
        'Oar, Sail: left out: "UV.001"',
        'Keel: left out: "UV.002"',
        "takes 3 MB",
        "takes 4 MB",
    ]


def test_a_loss_is_told_in_the_targets_name():
    mesh = add_rock().data
    for name in ("Paint", "Dirt"):
        mesh.color_attributes.new(name, "BYTE_COLOR", "POINT")
    for options, message in (
        ({"layout": "unreal"}, 'Unreal keeps 1 colour attribute; left out: "Dirt"'),
        ({"format": "vertex20"}, 'Vertex20 holds no colours; left out: "Paint", "Dirt"'),
    ):
        assert [own.message for own in report(**options).warnings if own.code == "colors-left-out"] == [message]


@pytest.mark.parametrize(
    ("options", "asked", "shown"),
    [
        ({"format": "gltf"}, False, False),
        ({"layout": "unreal"}, False, False),
        ({"format": "gltf"}, True, True),
        ({"format": "gltf", "preskin_bytes": 20}, False, True),
        ({"format": "vertex20"}, False, True),
    ],
)
def test_ray_tracing_is_shown_for_a_renderer_or_when_asked_for(options, asked, shown):
    limb()
    bpy.context.view_layer.update()
    result = api.analyze(settings=api.Settings().updated(**options), memory=asked)
    text = report_text(result)
    assert [word in text for word in OF_A_RENDERER] == [shown] * len(OF_A_RENDERER)
    assert result.memory.after_bytes.ray_tracing_estimate > 0
    assert not codes(result.warnings) & ROUTINE
