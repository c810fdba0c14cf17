"""`vertpack render`."""

from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path

from .. import api
from ..model.options.memory import MemoryOptions
from ..model.units import figure
from ..reports.table import paragraphs, printable, warnings_text
from .arguments import Parser, given
from .source import add_scope, add_source, open_source, usage_warnings
from .terminal import Status, Terminal


def add_arguments(parser: Parser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.png", help="the picture to write")
    add_source(parser)
    add_scope(parser)
    parser.add_options("picture", api.ViewOptions, api.Framing)
    parser.add_options("packing", api.PackOptions)
    parser.add_options("what-if (never exported)", api.WhatIf)
    parser.add_options("budgets, for --scale budget", api.Budgets)
    parser.add_options("refits", api.RefitOptions)
    parser.add_options("levels of detail, for the ray modes", MemoryOptions)


def run(arguments: Namespace, terminal: Terminal) -> Status:
    scene, settings = open_source(arguments)
    rendering = api.render(
        arguments.output,
        scene,
        settings,
        view=api.ViewOptions(**given(arguments, api.ViewOptions)),
        what_if=api.WhatIf(**given(arguments, api.WhatIf)),
        framing=api.Framing(**given(arguments, api.Framing)),
        objects=arguments.objects,
        on_progress=terminal.progress,
    )
    rendering = replace(rendering, warnings=(*usage_warnings(arguments, scene, settings), *rendering.warnings))
    share = rendering.differing_pixel_share
    differing = "" if share is None else f"; {figure(100 * share)}% of its pixels differ from the baseline"
    text = paragraphs(f"Wrote {printable(str(arguments.output))}{differing}", warnings_text(rendering.warnings))
    terminal.result(text, asdict(rendering))
    return Status.DONE
