"""What `report` and `simulate` share: a baseline to compare with, and a page to write."""

from argparse import Namespace
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..analysis.settings import Settings
from ..jobs.pages import page_job
from ..model.job import run
from ..model.messages import InputError
from ..reports.baseline import changes_since, changes_text, read_baseline
from ..reports.table import paragraphs
from .arguments import Parser, text_file
from .terminal import Terminal


def add_outputs(parser: Parser) -> None:
    parser.add_argument("--html", type=text_file, metavar="OUT.html", help="write a self-contained page to send round")
    parser.add_argument("--baseline", type=Path, metavar="OLD.json", help="show what has changed since this --json")
    parser.set_defaults(name_in_library=None)  # a batch sets it


class Outputs:
    """Made before the work, so that a bad argument costs none of it. `others` are the command's further outputs."""

    def __init__(self, arguments: Namespace, *others: Path | None) -> None:
        self._arguments = arguments
        taken = {arguments.baseline.resolve(): "the baseline"} if arguments.baseline else {}
        for path in filter(None, (arguments.html, *others)):
            if use := taken.get(path.resolve()):
                raise InputError(f"{path}: is {use}, so it cannot be written too")
            taken[path.resolve()] = "another output"
        self._baseline = arguments.baseline and read_baseline(arguments.baseline, arguments.command)

    def finish(
        self, terminal: Terminal, settings: Settings, text: str, document: Mapping[str, Any], **results: Any
    ) -> None:
        """`results` are those for the page."""
        changes = changes_since(self._baseline, document, self._arguments.command) if self._baseline else None
        if path := self._arguments.html:
            title, name = self._arguments.file.name, self._arguments.name_in_library
            run(page_job(path, title, settings, changes=changes, name_in_library=name, **results), terminal.progress)
        terminal.result(
            paragraphs(text, changes_text(changes) if changes else ""),
            {**document, "baseline": changes and asdict(changes)},
        )
