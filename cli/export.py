"""`vertpack export`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from .. import api
from ..jobs.exporting import options_for
from ..model.messages import InputError
from ..model.options.memory import MemoryOptions
from ..model.units import BYTES
from ..reports.export import gltf_text
from ..reports.listing import VpackResult, export_text
from ..reports.table import paragraphs, printable
from .arguments import FILE_OPTIONS, Parser, file_options
from .source import add_scope, add_source, open_source, usage_warnings
from .terminal import Status, Terminal


def add_arguments(parser: Parser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help="the .vpack or .glb to write")
    add_source(parser)
    add_scope(parser)
    parser.add_options("packing", api.PackOptions)
    parser.add_options("levels of detail and sharing", MemoryOptions)
    for suffix, group in FILE_OPTIONS.items():
        parser.add_options(suffix, group)
    parser.add_options("budgets", api.Budgets)


def run(arguments: Namespace, terminal: Terminal) -> Status:
    path = arguments.output
    options = options_for(path)(**file_options(arguments, path.suffix.lower()))
    if path.resolve() == arguments.file.resolve():
        raise InputError(f"{path}: is the file to read, so it cannot be written too")
    scene, settings = open_source(arguments)
    result = api.export(
        path, scene, settings, options=options, objects=arguments.objects, on_progress=terminal.progress
    )
    result = replace(result, warnings=(*usage_warnings(arguments, scene, settings), *result.warnings))
    details = export_text(result) if isinstance(result, VpackResult) else gltf_text(result)
    text = paragraphs(f"Wrote {printable(str(path))}, {BYTES.show(result.file_bytes)}", details)
    terminal.result(text, {"schema": 1, "files": [str(path)], **api.to_json(result)})
    return Status.OVER_BUDGET if result.over_budget else Status.DONE
