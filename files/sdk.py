"""Copying the MIT code for engines out of the add-on."""

import re
from pathlib import Path

from . import output

_SDK = Path(__file__).parents[1] / "sdk"


def write_decoders(folder: Path) -> list[Path]:
    """Returns the files that it wrote."""
    sources = [path for path in (*_SDK.iterdir(), *(_SDK / "shaders").iterdir()) if path.is_file()]
    for source in sources:
        output.write(folder / source.name, _joined(source))
    return sorted(folder / source.name for source in sources)


def _joined(source: Path) -> bytes:
    """With the parts of a header in place of their includes, so that an engine needs only that one file."""

    def part(include: re.Match[bytes]) -> bytes:
        _licence, _, text = (_SDK / include[1].decode()).read_bytes().partition(b"\n")
        return text

    return re.sub(rb'#include "(\w+/\w+\.h)"', part, source.read_bytes())
