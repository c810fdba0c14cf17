"""What earlier runs have finished. Each file has a record of its own, so a kill loses only the work in hand."""

import json
import sys
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from ..files import output
from .task import Outcome, Task, digest


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._digest = cache(digest)  # a library's files share textures
        self._blender = _blender_version()
        output.write(folder / ".vertpack" / ".gitignore", b"*\n")  # also finds an unwritable folder before any work

    def recall(self, name: str, task: Task) -> Outcome | None:
        """The earlier outcome, if nothing that went into it or came out of it has changed since."""
        with suppress(OSError, ValueError, KeyError, TypeError):  # a damaged record only costs the work again
            record = json.loads(self._record(name).read_bytes())
            if record["recipe"] == self._recipe(task) and all(
                self._digest(path) == known for path, known in record["digests"].items()
            ):
                return Outcome(record["status"], None, json.loads(self._document(name).read_bytes()))
        return None

    def note(self, name: str, task: Task, outcome: Outcome) -> None:
        """A failure leaves no record, so it is tried again."""
        self._record(name).unlink(missing_ok=True)
        if outcome.document is None:
            return
        document = self._document(name)
        output.write(document, json.dumps(outcome.document, indent=2).encode())
        digests = {**outcome.digests, str(document): digest(str(document))}
        record = {"recipe": self._recipe(task), "status": outcome.status, "digests": digests}
        output.write(self._record(name), json.dumps(record).encode())

    def _recipe(self, task: Task) -> Any:
        return json.loads(json.dumps([asdict(task), self._blender]))  # as it reads back: with lists for tuples

    def _document(self, name: str) -> Path:
        return self._folder / f"{name}.json"

    def _record(self, name: str) -> Path:
        return self._folder / ".vertpack" / f"{name}.json"


def _blender_version() -> str | None:
    if "bpy" in sys.modules:
        return str(sys.modules["bpy"].app.version_string)
    return next((package.version for package in metadata.distributions(name="bpy")), None)
