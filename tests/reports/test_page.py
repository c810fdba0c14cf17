"""The HTML report, in a real browser."""

import base64
import io
import re
import shutil
import tomllib
from dataclasses import replace
from itertools import pairwise

import bpy
import numpy as np
import pytest
from batches import batch, needed, put
from builders import add_cube, add_mesh, add_rock, link
from damages import uncured
from rigs import add_camera, limb
from support import unavailable, vertpack, vertpack_here

from vertpack import api
from vertpack.files.settings import read_settings
from vertpack.jobs import pages
from vertpack.model.messages import Notice
from vertpack.model.units import LENGTH, PIXELS
from vertpack.reports.batch import entry_of
from vertpack.reports.html import page as html
from vertpack.reports.html.batch import batch_page

HOSTILE = "<b>=1+1</b><img src=x onerror=alert(1)>\"'&amp;"
_QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or unavailable("no chromium on PATH")
    with needed("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET.split())


@pytest.fixture
def visit(browser):
    """Opens a file offline. It must ask for nothing else and log no complaint."""
    page, trouble = browser.new_page(offline=True), []
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(str(what)))
    yield lambda path: page.goto(path.as_uri()) and page
    page.close()
    assert not trouble


def column(page, index):
    return page.locator(f":is(#objects, #files) tbody td:nth-child({index})").all_inner_texts()


def pixels(image):
    data = base64.b64decode(image.get_attribute("src").partition(",")[2])
    return np.array(needed("PIL.Image").open(io.BytesIO(data)))


def shown(element):
    return np.array(needed("PIL.Image").open(io.BytesIO(element.screenshot())).convert("RGB")).astype(int)


@pytest.mark.once
def test_a_report(tmp_path, visit, gpu_context):
    add_rock("Hill", 500)
    add_rock(HOSTILE, 1, location=(0, 0, 300))
    add_cube("Crate", location=(0, 0, 400))
    for index in range(12):
        bare = add_mesh(f"Bare {index}", np.eye(3) + 2 * index, [(0, 1, 2)])
        bare.data.attributes.new("wind", "FLOAT", "POINT")  # which is left out, with a warning
    settings = uncured(max_position_error_m=1e-3)
    report = api.write_report_html(tmp_path / "a.html", settings=settings, title=HOSTILE)
    page = visit(tmp_path / "a.html")

    assert page.inner_text("h1") == HOSTILE
    assert page.inner_text(".alert.verdict h3").startswith("Over budget. Hill: vertices move by up to ")
    assert page.locator("#objects td.over").all_inner_texts()[0] == "Over budget"
    assert page.locator("#objects tr:has(td.over)").count() == 1
    assert page.locator("#checks tbody tr").first.inner_text().split("	")[3:] == ["1 mm", "your budget", "Hill"]
    assert page.locator("figcaption .over").first.inner_text().endswith("over its limit of 1 mm")
    assert report.advice
    assert all(advice.message in page.text_content("#advice") for advice in report.advice)
    assert all(f"Bare {index}" in page.text_content("#warnings") for index in range(12))
    assert "Indices" in page.inner_text("#memory")

    assert page.locator("#worst-objects figcaption b").first.inner_text() == "Hill"
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    top = pixels(page.locator("#worst-objects img").first)[:260].astype(int)  # above the legend
    assert (top[..., 0] > 1.8 * top[..., 1]).mean() > 0.1  # orange, as all that is over its limit

    # The bars, and the vertices without error, are all the vertices.
    position = page.locator("#errors .grid > div").first
    bars = [int(title.split()[0]) for title in position.locator("rect title").all_text_contents()]
    assert sum(bars) + int(re.search(r"(\d+) exact", position.inner_text())[1]) == 2 * 144 + 24 + 12 * 3

    page.click("#objects th:has-text('Triangles')")
    assert column(page, 4)[:4] == ["242", "242", "12", "1"]
    page.click("#objects th:has-text('Source')")
    page.click("#objects th:has-text('Source')")
    assert column(page, 6)[-4:] == ["156 B", "1.3 kB", "9.82 kB", "9.82 kB"]
    for _ in range(2):
        page.click("#objects th:has-text('UV')")
        assert page.locator("#objects tbody tr").last.inner_text().startswith("Bare")  # which have no UVs
    page.click("#objects th:has-text('Object')")
    assert column(page, 1)[:4] == [HOSTILE, "Bare 0", "Bare 1", "Bare 2"]

    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.evaluate("document.querySelector('#objects .sortable').scrollLeft = 400")
    assert 0 < page.locator("#objects td").first.bounding_box()["x"] < 30
    assert max(bar.bounding_box()["width"] for bar in page.locator(".bars i").all()) > 250


@pytest.mark.once
def test_a_stray_vertex_a_shared_mesh_and_a_pass(tmp_path, visit, gpu_context):
    rock = add_rock()
    link("Twin", rock.data, location=(3, 0, 0))
    api.write_report_html(tmp_path / "a.html")
    page = visit(tmp_path / "a.html")
    assert page.inner_text(".good.verdict h3") == "Safe from 1 m away"
    assert set(page.locator("#checks td:nth-child(2)").all_inner_texts()) == {"Passes"}
    assert "could notice from 1 m away" in page.inner_text("#checks .note")
    assert "as Rock" in column(page, 6)

    rock.data.vertices[0].co.x = 4000
    settings = uncured().with_rules([api.Rule("Twin", {"closest_view_m": 5})])
    report = api.write_report_html(tmp_path / "a.html", settings=settings)
    page = visit(tmp_path / "a.html")
    assert "in multiples of its limit at each place" in page.inner_text("#errors")
    top = pixels(page.locator("#worst-objects img").first)[:260].astype(int)
    assert (top[..., 0] > 1.8 * top[..., 1]).mean() > 0.05  # the rock, not a speck
    assert page.locator("#close-ups figcaption b").all_inner_texts() == [problem.message for problem in report.problems]
    for pair in page.locator("#close-ups .pair").all():
        assert pair.locator("span").all_inner_texts() == ["Source", "Packed"]
        source, packed = (pixels(image).astype(int) for image in pair.locator("img").all())
        assert (np.abs(source - packed).max(axis=2) > 50).mean() > 0.01


@pytest.mark.once
def test_the_worst_problem_leads_and_none_is_said_twice(tmp_path, visit):
    for index in range(11):
        add_rock(f"Rock {index:02}", 100 * 1.5**index, location=(0, 0, 30000 * index))
    api.write_report_html(tmp_path / "a.html", settings=uncured(max_position_error_m=1e-4))
    page = visit(tmp_path / "a.html")
    assert page.inner_text(".verdict h3").startswith("Over budget. Rock 10: ")
    assert page.locator(".verdict > ul b").all_inner_texts() == [f"Rock {index:02}: " for index in range(9, 1, -1)]
    assert page.locator(".verdict details b").all_text_contents()[:2] == ["Rock 01: ", "Rock 00: "]


@pytest.mark.once
def test_what_fails_is_among_the_checks_and_its_fix_can_be_copied(tmp_path, visit):
    rock = add_rock()
    for index in range(4):
        link(f"Twin {index}", rock.data, location=(3 + 3 * index, 0, 0))
    settings = uncured(max_object_bytes=3000, max_bytes=1e6)
    report = api.write_report_html(tmp_path / "a.html", settings=settings)
    page = visit(tmp_path / "a.html")
    assert page.locator(".verdict summary").count() == 0
    assert page.inner_text("#checks tbody tr >> nth=0").startswith("Object Size")
    assert page.locator("#checks td.over").count() == 1
    assert "Passes" in page.inner_text("#checks tr:has-text('Total Size')")
    assert not any(cell in ("0", "0 B") for index in (4, 5, 6) for cell in column(page, index))
    fixes = [tomllib.loads(text) for text in page.locator("#advice pre").all_inner_texts()]
    assert [tuple(fix["objects"]) for fix in fixes] == [own.objects for own in report.advice if own.fix] != []
    (tmp_path / "vertpack.toml").write_text(page.inner_text("#advice pre >> nth=0"))
    fixed = api.analyze(settings=read_settings(tmp_path / "vertpack.toml", settings))
    assert fixed.totals.packed_bytes == report.advice[0].after < report.totals.packed_bytes


@pytest.mark.once
def test_a_fitted_page_has_a_row_for_each_mesh_and_says_what_the_fit_saved(tmp_path, visit):
    link("Copy", add_rock("Rock").data, location=(3, 0, 0))
    add_rock("Stone", 0.3, location=(6, 0, 0))
    usual, fitted = (api.Settings().updated(format="flex", fit=fit) for fit in (False, True))
    report = api.write_report_html(tmp_path / "a.html", settings=fitted)
    assert report.totals.packed_bytes < report.unfitted_bytes == api.analyze(settings=usual).totals.packed_bytes
    page = visit(tmp_path / "a.html")
    assert re.search(r"-\d+% by the fit", page.inner_text(".tiles"))
    names = page.locator("#fit tbody td:nth-child(1)").all_inner_texts()
    assert names == [own.name for own in report.objects if own.packed_bytes]


@pytest.mark.once
def test_the_figure_that_fails_comes_first_and_figures_sort_as_numbers(tmp_path, visit):
    add_rock()
    api.write_report_html(tmp_path / "a.html", settings=uncured(max_normal_error_deg=1e-5))
    page = visit(tmp_path / "a.html")
    assert "Normal, over its limit" in page.inner_text(".tiles")
    assert page.locator("#objects th").all_inner_texts()[:3] == ["Object", "Verdict", "Normal"]

    rows = [[html.Cell(text)] for text in ("0.43 mm", "0.279 mm", "12 mm", "2 mm")]
    (tmp_path / "b.html").write_bytes(html.document("Steps", [html.sortable(["Step"], rows)]))
    visit(tmp_path / "b.html").click("th")
    assert page.locator("td").all_inner_texts() == ["0.279 mm", "0.43 mm", "2 mm", "12 mm"]


@pytest.mark.once
def test_data_that_is_left_out_is_a_failing_check(tmp_path, visit):
    material = bpy.data.materials.new("Baked")
    material.use_nodes = True
    nodes = material.node_tree.nodes
    for uv_map, socket in (("UVMap", "Base Color"), ("Light", "Roughness")):
        (uv := nodes.new("ShaderNodeUVMap")).uv_map = uv_map
        (texture := nodes.new("ShaderNodeTexImage")).image = bpy.data.images.new(uv_map, 4, 4)
        material.node_tree.links.new(uv.outputs[0], texture.inputs["Vector"])
        material.node_tree.links.new(texture.outputs["Color"], nodes["Principled BSDF"].inputs[socket])
    for index in range(5):
        mesh = add_cube(f"Crate {index}", location=(3 * index, 0, 0)).data
        mesh.uv_layers.new(name="Light")
        mesh.materials.append(material)
    api.write_report_html(tmp_path / "a.html", settings=uncured())
    page = visit(tmp_path / "a.html")
    assert (page.locator(".verdict li").count(), page.inner_text(".verdict summary")) == (1, "1 more object")
    assert page.inner_text("#checks tr:has(.over)").startswith("Left Out")


@pytest.mark.once
@pytest.mark.parametrize(
    ("budget", "label", "unit"), [("max_screen_error_px", "On Screen", PIXELS), ("max_posed_error_m", "Posed", LENGTH)]
)
def test_a_caption_has_the_figure_that_fails(tmp_path, visit, gpu_context, budget, label, unit):
    limb("Arm")
    add_camera()
    report = api.write_report_html(tmp_path / "a.html", settings=uncured(**{budget: 0}))
    page = visit(tmp_path / "a.html")
    caption = page.locator("#worst-objects figcaption small").first
    assert caption.inner_text().startswith(f"{label}: {unit.show(getattr(report.totals, budget))}, over its limit")
    assert caption.evaluate("caption => getComputedStyle(caption).color") == "rgb(179, 38, 30)"
    for chart in page.locator("#errors svg").all():
        boxes = [text.bounding_box() for text in chart.locator("text:not(.over)").all()]
        assert all(left["x"] + left["width"] < right["x"] for left, right in pairwise(boxes))


@pytest.mark.once
def test_a_simulation(tmp_path, visit):
    limb("Far")
    limb(HOSTILE, (0, -45, 0))
    add_camera()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), copy=True)
    result = vertpack("simulate", tmp_path / "a.blend", "--html", tmp_path / "a.html", "--max-stale-error", "1mm")
    assert result.returncode == 1
    page = visit(tmp_path / "a.html")
    assert page.inner_text(".alert li").startswith("Far Body: ")
    assert page.inner_text(".alert li") in result.stdout
    assert re.search(r"Far, in frame [\d.]+ of the scene", page.inner_text(".tiles"))
    assert re.search(r"Time saved, estimated\s+[\d.]+ ms", page.inner_text(".tiles"))
    assert page.inner_text("#refit-budgets tbody tr").split("\t")[1::2] == ["Over", "1 mm"]
    assert page.locator("#refits-over-time polyline").count() == 2
    assert page.locator(".strips > span").all_inner_texts()[1:] == ["Far", HOSTILE]  # the worst first
    assert page.inner_text(".strips .axis").startswith("scene frame 1")
    worst = re.search(r"Far, in frame ([\d.]+)", page.inner_text(".tiles"))[1]
    assert page.locator("#refits-over-time text.worst").all_text_contents()[-1] == f"worst, in frame {worst}"
    far, near = (pixels(image)[0, :, 0] for image in page.locator(".strips img").all())
    assert len(near) == 23  # 9 frames at 24 a second
    assert (near[8:16] == near[0]).all()  # refitted in every frame while it moves
    assert len(set(far)) == 4
    assert far[4:].tolist()[:4] == far[8:].tolist()[:4]
    for scheme in ("dark", "light"):  # what is stale stands out from the card, and what is fresh does not
        page.emulate_media(color_scheme=scheme)
        card = shown(page.locator("#staleness .card"))[5, 50]
        fresh, *_, stalest = (np.abs(shown(key)[5, 5] - card).sum() for key in page.locator("#staleness .key").all())
        assert stalest > 3 * fresh

    limits = ("--tune-error", "0.001", "--tune-cost", "1%")
    vertpack_here("simulate", tmp_path / "a.blend", "--html", tmp_path / "b.html", *limits)
    assert visit(tmp_path / "b.html").inner_text(".alert h3").startswith("Tuning failed")
    assert re.search(r"cheapest setting tried does \d+% of the work", page.inner_text(".alert"))
    assert set(page.locator("#tuning td:nth-child(2)").all_inner_texts()) == {"Over"}

    vertpack_here("simulate", tmp_path / "a.blend", "--html", tmp_path / "c.html", "--tune-error", "1")
    chosen = visit(tmp_path / "c.html").inner_text(".good.verdict code")
    assert page.inner_text("#tuning tbody tr").split("\t")[:2] == [chosen, "Chosen"]


@pytest.mark.once
def test_a_simulation_is_green_only_against_a_limit_and_red_if_incomplete(tmp_path, visit):
    limb("Far")
    add_camera()
    simulation = api.simulate()
    api.write_simulation_html(tmp_path / "a.html", simulation)
    page = visit(tmp_path / "a.html")
    assert page.get_attribute(".verdict", "class") == "card verdict"
    assert "None is set" in page.inner_text("#refit-budgets")

    for most, kind in ((1, "card good verdict"), (0.01, "alert verdict")):
        api.write_simulation_html(tmp_path / "c.html", simulation, api.Settings().updated(max_cost_ratio=most))
        assert visit(tmp_path / "c.html").get_attribute(".verdict", "class") == kind

    missing = (Notice("scripts-not-run", "Far", "its drivers were not run"),)
    api.write_simulation_html(tmp_path / "b.html", replace(simulation, warnings=missing))
    assert visit(tmp_path / "b.html").inner_text(".alert h3") == "Incomplete. Far: its drivers were not run"


@pytest.mark.once
def test_a_batch_has_an_index(tmp_path, visit):
    put(tmp_path / "in" / "a #1" / "<i>&.obj")
    put(tmp_path / "in" / "empty.obj", "")
    batch(tmp_path / "in", "-o", tmp_path / "out", "--html", "--export", "vpack")
    page = visit(tmp_path / "out" / "index.html")
    assert page.inner_text(".alert li") == "empty.obj: the file is empty"
    assert (column(page, 2), column(page, 3)) == (["Failed", "Safe"], ["It could not be used", ""])
    assert page.inner_text(".alert.verdict").startswith("1 safe, 1 failed; ")
    page.click("tbody a")
    assert (page.inner_text("h1"), page.inner_text("nav")) == ("<i>&.obj", "Asset library / a #1 / <i>&.obj")
    assert (tmp_path / "out" / "a #1" / "<i>&.obj.vpack").exists()
    page.click("nav a")
    assert page.inner_text("h1") == "Asset library"


@pytest.mark.once
@pytest.mark.parametrize("verdict", ["visible", "over-budget"])
def test_an_index_has_the_worst_files_first(tmp_path, visit, verdict):
    def entry(number):
        problems = [{"check": "crack_m", "value": number, "limit": 0.5, "message": "it is off"}]
        document = {
            "verdict": verdict,
            "verdict_message": "it is off",
            "totals": {"triangles": 1},
            "problems": problems,
        }
        return entry_of(
            f"{number:02}.glb", None, "done", None, document | {"over_budget": problems * (verdict != "visible")}, 1
        )

    (tmp_path / "index.html").write_bytes(batch_page([entry(number) for number in range(1, 11)]))
    page, names = visit(tmp_path / "index.html"), [f"{number:02}.glb" for number in range(10, 0, -1)]
    assert page.locator(".alert li a").all_text_contents() == column(page, 1) == names
    assert column(page, 3)[0] == "Crack: 10 m"


def test_without_a_gpu_it_says_so(tmp_path, monkeypatch):
    add_rock()
    monkeypatch.setattr(pages, "has_gpu_context", lambda: False)
    api.write_report_html(tmp_path / "a.html", compare=True)
    text = (tmp_path / "a.html").read_text("utf-8")
    assert "There are no pictures" in text
    assert ("<img" in text, "<svg" in text, "Formats compared" in text) == (False, True, True)


def test_an_empty_scene(tmp_path):
    api.write_report_html(tmp_path / "a.html")
    api.write_simulation_html(tmp_path / "b.html", api.simulate())
    assert "Nothing to pack" in (tmp_path / "a.html").read_text("utf-8")
    assert "Nothing to refit" in (tmp_path / "b.html").read_text("utf-8")
