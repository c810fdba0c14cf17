"""`vertpack inspect`. It must run without Blender, so it does not go through the API."""

from argparse import Namespace
from pathlib import Path

from ..files.vpack.reader import read_vpack
from ..reports.listing import listing_json, listing_text
from .arguments import Parser
from .terminal import Status, Terminal


def add_arguments(parser: Parser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE.vpack", help="the file to verify and list")


def run(arguments: Namespace, terminal: Terminal) -> Status:
    listing = listing_json(read_vpack(arguments.file), arguments.file.stat().st_size)
    terminal.result(listing_text(listing), listing)
    return Status.DONE
