"""Which settings file a command reads. It always says so: a file that is not found would switch its budgets off."""

import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from ..files.settings import FILE_NAME, nearest_file
from ..model.messages import Notice


def settings_file(arguments: Namespace, asset: Path) -> Path | None:
    return arguments.settings or nearest_file(asset)


def misnamed_files(asset: Path) -> Iterator[Path]:
    """Those nearer than any settings file, and nearly named as one: editors add `.txt`, and Windows hides it."""
    for folder in Path(os.path.normpath(asset.absolute())).parents:
        if (folder / FILE_NAME).is_file():
            return
        for path in sorted(folder.glob("*.[Tt]*")):
            stem, *suffixes = path.name.lower().strip(". ").split(".")
            if stem == "vertpack" and set(suffixes) <= {"toml", "txt", "tml"}:
                yield path


def misnamed_notices(arguments: Namespace) -> Iterator[Notice]:
    if settings_file(arguments, arguments.file) == nearest_file(arguments.file):
        for path in misnamed_files(arguments.file):
            yield Notice("settings-file-misnamed", None, f'"{path}" is not read: name it exactly {FILE_NAME}')
