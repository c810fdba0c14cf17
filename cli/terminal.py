"""The command's two streams. Standard output gets the result and nothing else."""

import errno
import json
import os
import re
import sys
import tempfile
import time
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import Any, TextIO

from ..model.job import Progress
from ..model.messages import InputError
from ..reports.table import paragraphs, printable

_CHATTER = re.compile(
    r"\| INFO|^Info:|Draco mesh compression is |Read blend: |^EGL Error \(0x3009\)|^\s*$"
    r"|^FBX version: |^(\w+ import of|Timer) .* took "
    r"|has no primitives and will be omitted"  # of a .glb's copies; what is really left out has a warning of ours
)
_READER_HAS_LEFT = (errno.EPIPE, errno.EINVAL)  # as `head` does; the second is how Windows says so
_QUIET_S = 1.0  # work shorter than this shows no progress


class Status(IntEnum):
    DONE = 0
    OVER_BUDGET = 1
    BAD_INPUT = 2
    FAULT = 3
    INTERRUPTED = 130


class Terminal:
    """Blender logs to descriptors 1 and 2, from C. That is held back, so that bad input is met with just one line."""

    def __init__(self, verbose: bool) -> None:
        self.as_json = False
        self.document: Any = None  # of the result, once there is one
        sys.stdout.flush()
        self._out, self._err = _stream(os.dup(1)), _stream(os.dup(2))
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the process)
        for descriptor in (1, 2):
            os.dup2((self._err if verbose else self._log).fileno(), descriptor)
        # On Windows, the old streams would go on writing to a console that their descriptors no longer lead to.
        self._pythons_log = sys.stdout = sys.stderr = _stream(os.dup(1))
        self._next_progress = time.monotonic() + _QUIET_S
        self._footer: tuple[str, dict[str, Any]] = "", {}  # what every result ends with, in text and in JSON
        self._width = 0  # of the progress line that is showing

    def progress(self, progress: Progress) -> None:
        if time.monotonic() < self._next_progress:
            return
        line = progress.text
        if self._err.isatty():
            print(line.ljust(self._width), end="\r", file=self._err, flush=True)
            self._width, self._next_progress = len(line), time.monotonic() + 0.1
        else:
            self.say(line)
            self._next_progress = time.monotonic() + 3

    def say(self, line: str) -> None:
        self._clear()
        with suppress(OSError):  # there is nowhere left to complain
            print(line, file=self._err, flush=True)

    def release_log(self) -> None:
        """Pass on what Blender has had to say, less its running commentary."""
        with suppress(ValueError):  # a file's script has closed it
            self._pythons_log.flush()
        self._log.seek(0)
        for line in dict.fromkeys(self._log.read().decode(errors="replace").splitlines()):
            if not _CHATTER.search(line):
                self.say(line)

    def note_settings_file(self, path: Path | None) -> None:
        line = f"Settings were read from {printable(str(path))}" if path else "No settings file was read"
        self._footer = line, {"settings_file": path and str(path.absolute())}

    def result(self, text: str, document: Any) -> None:
        line, keys = self._footer
        self.document = {**document, **keys}
        self.release_log()
        self.show(json.dumps(self.document, indent=2, allow_nan=False) if self.as_json else paragraphs(text, line))

    def show(self, text: str) -> None:
        self._clear()
        try:
            print(text, file=self._out, flush=True)
        except OSError as error:
            if error.errno not in _READER_HAS_LEFT:
                raise InputError(f"standard output cannot be written: {error.strerror}") from None

    def _clear(self) -> None:
        if self._width:
            print(" " * self._width, end="\r", file=self._err, flush=True)
            self._width = 0


def _stream(descriptor: int) -> TextIO:
    """A file or a pipe gets UTF-8, whatever the system's code page."""
    encoding = None if os.isatty(descriptor) else "utf-8"
    return os.fdopen(descriptor, "w", buffering=1, encoding=encoding, errors="backslashreplace")
