"""`vertpack batch`. This process never imports bpy."""

import os
import signal
from argparse import SUPPRESS, Namespace
from contextlib import closing
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

from ..analysis.budgets import Budgets, VerdictOptions
from ..analysis.settings import OPTIONS, Settings
from ..batch.ledger import Ledger
from ..batch.library import find_assets, is_foreign
from ..batch.on_this_machine import on_this_machine
from ..batch.task import Task
from ..files import output
from ..files.settings import read_settings
from ..model.hardware import read_hardware
from ..model.job import Progress
from ..model.messages import InputError, counted
from ..model.options.batch import BatchOptions
from ..model.options.estimates import EstimateOptions
from ..model.options.export import ClipOptions, VpackOptions
from ..model.options.memory import MemoryOptions
from ..reports.baseline import changes_since, changes_text, read_baseline
from ..reports.batch import (
    NOT_OPENED,
    Entry,
    batch_csv,
    batch_json,
    batch_text,
    entry_of,
    not_opened,
)
from ..reports.html.batch import INDEX, batch_page
from ..reports.table import paragraphs, printable
from ..targets.options import PackOptions
from .arguments import Parser, given, refuse_other_files, text_file
from .settings_file import settings_file
from .terminal import Status, Terminal

_SETTINGS = (PackOptions, MemoryOptions, EstimateOptions, VerdictOptions, Budgets, VpackOptions, ClipOptions)
_STATUSES = {
    "done": Status.DONE,
    NOT_OPENED: Status.DONE,
    "over-budget": Status.OVER_BUDGET,
    "visible": Status.OVER_BUDGET,
    "fault": Status.FAULT,
}
_USUAL_JOBS = 8  # each is a Blender with a whole scene in memory


def add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="files, and folders to search")
    add("-o", "--output", type=Path, default="vertpack-batch", metavar="DIR", help="default: %(default)s")
    add(
        "--exclude",
        action="append",
        default=[],
        metavar="PATTERN",
        help="leave out files or folders, such as wip or '*.fbx'",
    )
    add("--html", action="store_true", help="also write a page for each file, and index.html")
    add("--csv", type=text_file, metavar="OUT.csv", help="write the summary, a row for each file")
    add("--baseline", type=Path, metavar="OLD.json", help="show what has changed since this --json")
    parser.set_defaults(scheduler=None)
    if find_spec("..batch.on_dask", __package__):
        add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, whose workers see the same paths")
    add("--settings", type=Path, metavar="FILE.toml", help="default: the nearest vertpack.toml to each file")
    add("--run-scripts", action="store_true", help="let each .blend run its own scripts and Python drivers")
    add("--task", type=Path, help=SUPPRESS)
    parser.add_options("batch", BatchOptions)
    parser.add_options("packing", PackOptions, MemoryOptions, EstimateOptions)
    parser.add_options("limits, for each file", VerdictOptions, Budgets)
    parser.add_options("clips", ClipOptions)
    parser.add_options("with --export vpack", VpackOptions)


def run(arguments: Namespace, terminal: Terminal) -> Status:
    if arguments.task:
        from .batch_task import run_task

        return run_task(arguments.task, terminal)

    options, folder = BatchOptions(**given(arguments, BatchOptions)), arguments.output.resolve()
    _check(arguments, options)
    baseline = read_baseline(arguments.baseline, "batch") if arguments.baseline else None
    assets = find_assets(arguments.paths, arguments.exclude, folder)
    tasks = {
        name: _task(name, file, folder, arguments, options) for name, file in assets.items() if not is_foreign(file)
    }
    entries = _work(tasks, Ledger(folder), options, arguments.scheduler, terminal)
    entries += [not_opened(name) for name in assets if name not in tasks]

    document = batch_json(entries)
    changes = changes_since(baseline, document, "batch") if baseline else None
    if arguments.csv:
        output.write_csv(arguments.csv, batch_csv(entries))
    if arguments.html:
        output.write(folder / INDEX, batch_page(entries, changes))
    text = paragraphs(batch_text(entries, arguments.output), changes_text(changes) if changes else "")
    terminal.result(text, {**document, "baseline": changes and asdict(changes)})
    return max(_STATUSES.get(entry.status, Status.BAD_INPUT) for entry in entries)


def _check(arguments: Namespace, options: BatchOptions) -> None:
    """What would fail for every file is refused once."""
    settings = read_settings(arguments.settings, Settings()) if arguments.settings else Settings()
    read_hardware(settings.updated(**given(arguments, *_SETTINGS)).estimates.hardware)
    refuse_other_files(arguments, OPTIONS.values(), options.export and f".{options.export}")
    if arguments.scheduler and options.jobs:
        raise InputError("--jobs is for this machine; on Dask, each thread of a worker takes one file at a time")


def _task(name: str, file: Path, folder: Path, arguments: Namespace, options: BatchOptions) -> Task:
    settings = settings_file(arguments, file)
    return Task(
        name,
        str(file),
        {**given(arguments, *_SETTINGS), "run_scripts": arguments.run_scripts},
        settings=str(settings.absolute()) if settings else None,
        export=f"{folder / name}.{options.export}" if options.export else None,
        page=f"{folder / name}.html" if arguments.html else None,
    )


def _work(
    tasks: dict[str, Task], ledger: Ledger, options: BatchOptions, scheduler: str | None, terminal: Terminal
) -> list[Entry]:
    # Ctrl-C, and the SIGTERM that cancels a CI job, must unwind so that the children are ended too.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)

    entries: dict[str, Entry] = {}
    for done, (name, task) in enumerate({} if options.force else tasks.items()):
        terminal.progress(Progress("Looking for changes", done, len(tasks)))
        if earlier := ledger.recall(name, task):
            entries[name] = entry_of(name, task.settings, earlier.status, None, earlier.document, None)
    pending = {name: task for name, task in tasks.items() if name not in entries}
    terminal.say(f"{counted(len(tasks), 'file')}: {len(entries):,} unchanged, {len(pending):,} to do")

    if scheduler and pending:
        from ..batch.on_dask import on_dask

        outcomes = on_dask(pending, options.timeout, scheduler, terminal.say)
    else:
        outcomes = on_this_machine(pending, options.timeout, options.jobs or min(os.cpu_count() or 1, _USUAL_JOBS))
    with closing(outcomes):
        for done, (name, outcome) in enumerate(outcomes, 1):
            ledger.note(name, tasks[name], outcome)
            entries[name] = entry_of(
                name, tasks[name].settings, outcome.status, outcome.message, outcome.document, outcome.elapsed_s
            )
            terminal.say(f"[{done}/{len(pending)}] {printable(name)}: {entries[name].verdict or outcome.status}")
    return [entries[name] for name in tasks]
