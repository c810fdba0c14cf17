"""An accepted problem is listed and fails nothing, until it gets clearly worse."""

import csv
import json
import re

import bpy
import pytest
from builders import add_rock, link
from damages import uncured, uncured_report
from support import vertpack_here

from vertpack import api
from vertpack.analysis.accept_entries import parse
from vertpack.analysis.checks import CHECKS
from vertpack.model.messages import InputError


def accepting(pattern, *entries, **options):
    return uncured(**options).with_rules([api.Rule(pattern, {"accept": entries})])


def found(problems):
    return sorted((problem.object, problem.check) for problem in problems)


def add_hair(name="Hair"):
    curves = bpy.data.hair_curves.new(name)
    curves.add_curves([4])
    return link(name, curves)


def test_it_holds_for_that_object_and_check_until_it_is_clearly_worse():
    field = add_rock("Field", size=400)
    [problem] = uncured_report().problems
    settings = accepting("Field", problem.accept)
    report = api.analyze(settings=settings)
    assert (report.verdict, report.objects[0].verdict, report.problems, report.advice) == ("safe", "safe", (), ())
    assert report.verdict_message == "Safe from 1 m away; 1 problem is accepted"
    assert (report.accepted[0].value, report.safe_from_m <= 1) == (problem.value, True)
    field.scale = (1.4,) * 3
    assert api.analyze(settings=settings).verdict == "safe"
    field.scale = (1.6,) * 3
    report = api.analyze(settings=settings)
    assert (report.verdict, report.accepted) == ("visible", ())
    assert f"clearly worse than the accepted {problem.accept}" in report.verdict_message
    assert api.analyze(settings=accepting("Field", "position")).verdict == "safe"
    for other in (accepting("Field", "crack"), accepting("Meadow", "position")):
        assert found(api.analyze(settings=other).problems) == [("Field", "position_error_m")]


@pytest.mark.parametrize(("suffix", "format"), [(".vpack", "vertex20"), (".glb", "gltf")])
def test_an_export_agrees_and_has_the_same_bytes(tmp_path, suffix, format):
    add_rock("Field", size=400)
    add_hair()
    plain = api.export(tmp_path / f"a{suffix}", settings=uncured(format=format, strict=True))
    assert {problem.check for problem in plain.problems} >= {"position_error_m", "not_held"}
    rules = [api.Rule(problem.object, {"accept": (problem.accept,)}) for problem in plain.problems]
    settings = uncured(format=format, strict=True).with_rules(rules)
    result = api.export(tmp_path / f"b{suffix}", settings=settings)
    assert (result.verdict, found(result.accepted)) == ("safe", found(plain.problems))
    assert result.accepted == api.analyze(settings=settings).accepted
    assert (tmp_path / f"a{suffix}").read_bytes() == (tmp_path / f"b{suffix}").read_bytes()


def test_a_new_cause_that_no_file_can_hold_is_not_accepted_with_an_old_one():
    rock = add_rock()

    def add_checker(name):
        material = bpy.data.materials.new(name)
        material.use_nodes = True
        tree = material.node_tree
        tree.links.new(tree.nodes.new("ShaderNodeTexChecker").outputs[0], tree.nodes["Principled BSDF"].inputs[0])
        rock.data.materials.append(material)
        rock.data.polygons[len(rock.data.materials)].material_index = len(rock.data.materials) - 1

    add_checker("One")
    [problem] = uncured_report().problems
    assert api.analyze(settings=accepting("Rock", problem.accept)).verdict == "safe"
    assert api.analyze(settings=accepting("Rock", "not-a-mesh")).verdict == "visible"
    add_checker("Two")
    assert api.analyze(settings=accepting("Rock", problem.accept)).verdict == "visible"
    assert len(api.analyze(settings=accepting("Rock", "not-held")).accepted) == 2


def test_an_objects_budgets_can_be_accepted_but_not_the_total():
    add_rock()
    budgets = {"max_object_bytes": 100, "max_position_error_m": 1e-7}
    entries = [problem.accept for problem in uncured_report(**budgets).problems]
    report = api.analyze(settings=accepting("Rock", *entries, **budgets))
    assert (report.verdict, report.over_budget, len(report.accepted)) == ("safe", (), 2)
    assert uncured_report(max_bytes=100, accept=("packed-bytes",)).verdict == "over-budget"


def test_one_mesh_of_an_instanced_collection_does_not_excuse_another():
    kit = bpy.data.collections.new("Kit")
    for obj in (add_rock("Hill", size=800), add_rock("Field", size=400, location=(2000, 0, 0))):
        bpy.context.scene.collection.objects.unlink(obj)
        kit.objects.link(obj)
    link("Land", None, instance_type="COLLECTION", instance_collection=kit)
    assert api.analyze(settings=accepting("Hill", "position")).verdict == "visible"
    assert api.analyze(settings=accepting("Land", "position")).verdict == "safe"


def test_entries_add_up_and_a_flag_keeps_those_of_the_rules():
    rules = [api.Rule("*", {"accept": ("crack",)}), api.Rule("Wall", {"accept": ("uv=3",)})]
    settings = api.Settings().with_rules(rules).updated(accept=("fighting",))
    assert settings.for_object("Wall").verdict.accept == ("fighting", "crack", "uv=3")
    assert settings.for_object("Door").verdict.accept == ("fighting", "crack")


def test_a_check_goes_by_each_name_that_users_see():
    assert {parse(name).kind for name in ("uv", "UV", "uv_error_texels", "uv-error")} == {"uv"}
    kinds = [{parse(name).kind for name in (key, check.label, check.mode)} for key, check in CHECKS.items()]
    assert len(set().union(*kinds)) == len(CHECKS) == sum(map(len, kinds))
    assert parse(" Crack = 2 cm ") == ("crack", 0.02)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('"figting"', "did you mean fighting?"),
        ('"crack=2"', "needs a unit"),
        ('"normal=0,5"', '"5" is no check'),
        ('"uv=-1"', "cannot be negative"),
        ('"not-held=1"', "has no size"),
        ("true", "the choices are position,"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(tmp_path, text, said):
    (tmp_path / "a.toml").write_text(f"[objects.Wall]\naccept = {text}\n")
    with pytest.raises(InputError, match=re.escape(said)):
        api.read_settings(tmp_path / "a.toml")


@pytest.mark.once
def test_following_the_reports_own_words_passes_a_build_and_every_output_lists_it(tmp_path):
    add_rock("Field [1]", size=400)
    blend, flags = tmp_path / "a.blend", ("--format", "vertex20", "--no-keep-safe", "--strict")
    bpy.ops.wm.save_as_mainfile(filepath=str(blend), copy=True)
    failed = vertpack_here("report", blend, *flags)
    line, heading = re.search(r"put (.*) under (.*) in vertpack.toml", failed.stdout).groups()
    (tmp_path / "vertpack.toml").write_text(f"{heading}\n{line}\n")
    passed = vertpack_here("report", blend, *flags, "--csv", tmp_path / "a.csv", "--html", tmp_path / "a.html")
    exported = vertpack_here("export", blend, *flags, "-o", tmp_path / "a.vpack")
    batch = vertpack_here("batch", blend, *flags, "-o", tmp_path / "out")
    assert [run.returncode for run in (failed, passed, exported, batch)] == [1, 0, 0, 0]
    for run in (passed, exported, batch):
        assert re.search(r"Accepted:?\n.*Field \[1\]: .*\(accepted as position=", run.stdout)
    [row] = [
        row for row in csv.DictReader((tmp_path / "a.csv").open(encoding="utf-8-sig")) if row["name"] == "Field [1]"
    ]
    assert (row["verdict"], row["accepted"]) == ("safe", "position_error_m")
    page = (tmp_path / "a.html").read_text()
    assert ("(accepted as position=" in page, ">Accepted</td>" in page, ">Over</td>" in page) == (True, True, False)
    assert json.loads(vertpack_here("report", blend, *flags, "--json").stdout)["accepted"][0]["object"] == "Field [1]"
