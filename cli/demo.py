"""`vertpack demo`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from .. import api
from ..files import output
from ..jobs.pages import page_job
from ..jobs.session import Session
from ..model.job import run as run_job
from ..reports.report import report_text
from ..reports.simulation import simulation_text
from ..reports.table import paragraphs, section
from ..scene import files
from ..scene.gpu_context import has_gpu_context
from .arguments import Parser
from .terminal import Status, Terminal

_FITTED = {"format": "dense", "fit": True}
# Each has the options of its view, and any settings of its own.
_PICTURES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "shaded": ({}, {}),
    "damage": ({"mode": "damage"}, {}),
    "fitted": ({}, _FITTED),
    "position-error": ({"mode": "position-error"}, {}),
    "uv-error": ({"mode": "uv-error"}, {}),
    "cracks": ({"mode": "cracks"}, {}),
    "split": ({"mode": "split", "exaggeration": 10}, {}),
    "clusters": ({"mode": "clusters"}, {"format": "cluster"}),
    "importance": ({"mode": "importance"}, {}),
}


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default="vertpack-demo", metavar="DIR", help="default: %(default)s"
    )


def run(arguments: Namespace, terminal: Terminal) -> Status:
    blend, page, *packed = written = [arguments.output / f"demo.{kind}" for kind in ("blend", "html", "vpack", "glb")]
    scene = files.start_with(api.build_demo_scene)
    with output.replacing(blend) as temporary:
        files.save_copy(temporary)

    settings = api.saved_settings(scene)
    analysis = run_job(Session().analyze(scene, settings, compare=True), terminal.progress)
    report, simulation = analysis.report, api.simulate(scene, on_progress=terminal.progress)
    run_job(page_job(page, blend.name, settings, analysis=analysis, simulation=simulation), terminal.progress)
    for path in packed:
        api.export(path, scene, on_progress=terminal.progress)
    if has_gpu_context():
        for done, (name, keywords) in enumerate(_PICTURES.items()):
            terminal.progress(api.Progress("Drawing", done, len(_PICTURES)))
            written.append(arguments.output / f"{name}.png")
            api.render(written[-1], scene, framing=api.Framing(size=(1280, 720)), **keywords)
    else:
        terminal.say("vertpack: there is no GPU or software driver, so the demo has no pictures")

    names = [str(path) for path in written]
    terminal.result(
        paragraphs(report_text(report), simulation_text(simulation), section("Wrote", names)),
        {"schema": 1, "files": names, "report": api.to_json(report), "simulation": api.to_json(simulation)},
    )
    return Status.DONE
