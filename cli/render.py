"""`vertpack render`."""

from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path

from .. import api
from ..analysis.budgets import VerdictOptions
from ..analysis.verdict import incomplete
from ..model.options.export import ClipOptions
from ..model.options.memory import MemoryOptions
from ..model.units import figure
from ..reports.table import paragraphs, printable, warnings_text
from .arguments import Parser, given
from .source import add_scope, add_source, open_source, status_of, usage_warnings
from .terminal import Status, Terminal


def add_arguments(parser: Parser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.png", help="the picture to write")
    add_source(parser)
    add_scope(parser)
    parser.add_options("picture", api.ViewOptions, api.Framing)
    parser.add_options("what-if (never exported)", api.WhatIf)  # first, since --normal-bits is the what-if here
    parser.add_options("packing", api.PackOptions)
    parser.add_options("clips", ClipOptions)
    parser.add_options("limits, for the damage mode and --scale budget", VerdictOptions, api.Budgets)
    parser.add_options("refits", api.RefitOptions)
    parser.add_options("levels of detail, for the ray modes", MemoryOptions)


def run(arguments: Namespace, terminal: Terminal) -> Status:
    what_if = api.WhatIf(**given(arguments, api.WhatIf))
    normal_bits = vars(arguments).pop("normal_bits", None)
    scene, settings = open_source(arguments)
    if normal_bits:  # glTF has room for 8 or for 16
        settings = settings.updated(normal_bits=8 if normal_bits <= 8 else 16)
    rendering = api.render(
        arguments.output,
        scene,
        settings,
        view=api.ViewOptions(**given(arguments, api.ViewOptions)),
        what_if=what_if,
        framing=api.Framing(**given(arguments, api.Framing)),
        objects=arguments.objects,
        on_progress=terminal.progress,
    )
    rendering = replace(rendering, warnings=(*usage_warnings(arguments, scene, settings), *rendering.warnings))
    share = rendering.differing_pixel_share
    differing = "" if share is None else f"; {figure(100 * share)}% of its pixels differ from the baseline"
    text = paragraphs(f"Wrote {printable(str(arguments.output))}{differing}", warnings_text(rendering.warnings))
    terminal.result(text, asdict(rendering))
    return status_of((verdict := incomplete(rendering.warnings)) and verdict.name, (), settings)
