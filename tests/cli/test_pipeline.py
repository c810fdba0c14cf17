"""Budgets, baselines and spreadsheets, as a build uses them."""

import csv
import json
import math

import bpy
import pytest
from batches import put
from builders import add_cube, add_rock, link
from rigs import add_camera, limb
from support import vertpack_here

from vertpack import api
from vertpack.files.settings import settings_text
from vertpack.reports.baseline import changes_since, changes_text, read_baseline
from vertpack.reports.tables import objects_table
from vertpack.scene.settings import saved


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    return path


def test_refit_budgets_judge_totals_and_groups_by_their_rules():
    for name in ("Hero", "Extra", "Guard"):
        limb(name)
    add_camera()
    rules = (api.Rule("Hero", {"max_stale_error_m": 0.001}), api.Rule("Guard Body", {"max_stale_error_px": 0.01}))
    settings = api.Settings().updated(max_cost_ratio=0.2, max_peak_cost_ratio=0.34).with_rules(rules)
    simulation = api.simulate(settings=settings)
    found = {(excess.object, excess.budget): excess.value for excess in simulation.over_budget}
    assert set(found) == {
        (None, "max_cost_ratio"),
        ("Hero Body", "max_stale_error_m"),
        ("Guard Body", "max_stale_error_px"),
    }
    assert math.isclose(found[None, "max_cost_ratio"], 0.25, abs_tol=0.02)  # far away: every fourth frame
    fresh = api.reschedule(simulation, settings.updated(policy="every-frame"))
    assert [excess.message for excess in fresh.over_budget] == [
        "Total: 1 is over max-cost-ratio of 0.2",
        "Total: 1 is over max-peak-cost-ratio of 0.34",
    ]


@pytest.mark.once
def test_simulate_fails_a_build_and_flags_beat_the_file_which_beats_the_blend(tmp_path):
    limb()
    add_camera()
    registered = hasattr(bpy.types.Scene, "vertpack")
    if not registered:
        saved.register()
    saved.save(bpy.context.scene, {"max_cost_ratio": 0.01, "max_peak_cost_ratio": 0.01, "max_stale_error_m": 0.001})
    file = save(tmp_path / "a.blend")
    if not registered:
        saved.unregister()
    put(
        tmp_path / "vertpack.toml",
        'max-cost-ratio = "2%"\nmax-peak-cost-ratio = 0.02\n[objects.Rgi]\nown-avatar = true',
    )

    result = vertpack_here("simulate", file, "--json", "--max-cost-ratio", "3%")
    document = json.loads(result.stdout)
    assert result.returncode == 1
    limits = {excess["budget"]: excess["limit"] for excess in document["over_budget"]}
    assert limits == {"max_cost_ratio": 0.03, "max_peak_cost_ratio": 0.02, "max_stale_error_m": 0.001}
    message = 'the rule for "Rgi" matches no object; did you mean "Rig"?'
    assert {"code": "unmatched-rule", "object": None, "message": message} in document["warnings"]

    old = put(tmp_path / "old.json", result.stdout)
    flags = ("--policy", "every-frame", "--max-cost-ratio", "off", "--max-peak-cost-ratio", "1", "--baseline", old)
    result = vertpack_here("simulate", file, *flags)
    worse, better = result.stdout.split("Worse than the baseline")[1].split("Better than the baseline")
    assert result.returncode == 0
    assert "Total: cost ratio" in worse
    assert "Rig Body: staleness 3 -> 0" in better


@pytest.mark.once
def test_report_says_what_grew(tmp_path):
    rock, _ = add_rock(), add_cube("Crate")
    old = tmp_path / "old.json"
    old.write_text(json.dumps(api.to_json(api.analyze())), "utf-16")  # as PowerShell's `>` writes it
    same = changes_since(read_baseline(old, "report"), api.to_json(api.analyze()), "report")
    assert changes_text(same) == "Nothing has changed since the baseline."

    rock.scale = (2, 2, 2)
    bpy.data.objects["Crate"].name = "Box"
    add_cube("Barrel", location=(5, 0, 0))
    result = vertpack_here("report", save(tmp_path / "a.blend"), "--baseline", old, "--json")
    changes = json.loads(result.stdout)["baseline"]
    assert (result.returncode, set(changes["added"]), changes["removed"]) == (0, {"Box", "Barrel"}, ["Crate"])
    worse = {(change["object"], change["figure"]): change for change in changes["worse"]}
    assert [figure for name, figure in worse if name] == ["max_position_error_m"]
    assert worse["Rock", "max_position_error_m"]["message"].endswith("(+100.0%)")
    assert worse[None, "triangles"]["after"] - worse[None, "triangles"]["before"] == 12


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ('{"totals": {}\n"objects": []}', "is not JSON: .* line 2"),
        ("[]", "is not what `vertpack report --json` prints"),
        ('{"totals": {}, "groups": []}', "is not what"),
        ('{"totals": {"triangles": "9"}, "objects": []}', "is not what"),
    ],
)
def test_a_foreign_baseline_is_refused(tmp_path, text, cause):
    with pytest.raises(api.InputError, match=f"old.json: {cause}"):
        read_baseline(put(tmp_path / "old.json", text), "report")


@pytest.mark.once
def test_an_export_warns_of_a_misspelt_rule_but_not_of_one_for_an_instanced_object(tmp_path):
    kit, rock = bpy.data.collections.new("Kit"), add_rock()
    kit.objects.link(rock)
    bpy.context.scene.collection.objects.unlink(rock)
    link("Prop", None, instance_type="COLLECTION", instance_collection=kit)
    put(tmp_path / "vertpack.toml", "[objects.Rock]\nmax-stale-error = 0\n[objects.Porp]\nmax-crack = 0")
    result = vertpack_here("export", save(tmp_path / "a.blend"), "-o", tmp_path / "a.vpack", "--json")
    messages = [warning["message"] for warning in json.loads(result.stdout)["warnings"]]
    assert messages == ['the rule for "Porp" matches no object; did you mean "Prop"?']


def test_names_stay_text_in_a_spreadsheet():
    add_cube("=1+1")
    add_rock('<b>=1+1, "é"')
    report = api.analyze(settings=api.Settings().updated(max_object_bytes=1000))
    rows = {row["name"]: row for row in csv.DictReader(objects_table(report).csv().splitlines())}
    assert {name: (row["triangles"], row["over_budget"]) for name, row in rows.items()} == {
        "'=1+1": ("12", ""),
        '<b>=1+1, "é"': ("242", "max_object_bytes"),
    }
    assert (rows["'=1+1"]["source_bytes"], rows["'=1+1"]["max_posed_error_m"]) == (str(24 * 48 + 36 * 4), "")


def test_a_settings_file_as_people_type_and_save_it(tmp_path):
    text = 'Max_Bytes = "1 GiB"\nmax-crack = "0.5\xa0millimeters"\n'
    text += 'resolution = "1280 \xd7 720"\n[objects."Héros"]\ngrid = "Slot"'
    (tmp_path / "a.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    settings = api.read_settings(tmp_path / "a.toml")
    assert (settings.budgets.max_bytes, settings.budgets.max_crack_m) == (2**30, 0.0005)
    assert (settings.refit.resolution, settings.for_object("Héros").pack.grid) == ((1280, 720), "slot")
    assert api.read_settings(put(tmp_path / "b.toml", settings_text(settings))) == settings


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("grid = 'slot'\nmax-bytes = 20MB\n", r"line 2.*`max-bytes = 20MB`.*need quotes"),
        ('grid =\xa0"slot"', "no-break space"),
        ("grid = \u201cslot\u201d", "left double quotation mark"),
        ("[objects.A]\n[objects.A]", r"twice.*`\[objects.A\]`$"),
        ('max-bytes = ""', 'max-bytes: "" is not a number'),
        ("[objects.Rock]\nprecision = 0.5", r'in \[objects."Rock"\]: precision: "0.5" needs a unit'),
    ],
)
def test_a_mistake_in_a_settings_file_is_named(tmp_path, text, complaint):
    with pytest.raises(api.InputError, match=complaint):
        api.read_settings(put(tmp_path / "a.toml", text))


def test_a_size_budget_holds_for_an_object_that_shares_its_mesh():
    link("Twin", add_cube().data)
    report = api.analyze(settings=api.Settings().with_rules([api.Rule("Twin", {"max_object_bytes": 500})]))
    [excess] = report.over_budget
    assert excess.object == "Twin"
    assert excess.value == report.totals.packed_bytes > 24 * 20 + 36 * 2
