"""Copying the MIT code for engines out of the add-on."""

import re
from pathlib import Path

from . import output

_SDK = Path(__file__).parents[1] / "sdk"


def write_decoders(folder: Path) -> list[Path]:
    """Headers and decode shaders go side by side, and the player into a folder of its own. Returns what it wrote."""
    names = {path: Path(path.name) for path in (*_SDK.iterdir(), *(_SDK / "shaders").iterdir())}
    names |= {path: path.relative_to(_SDK) for part in ("*", "shaders/**/*") for path in (_SDK / "player").glob(part)}
    sources = {folder / name: source for source, name in names.items() if source.is_file()}
    for path, source in sources.items():
        output.write(path, _joined(source))
    return sorted(sources)


def _joined(source: Path) -> bytes:
    """With the parts of a header in place of their includes, so that an engine needs only that one file."""

    def part(include: re.Match[bytes]) -> bytes:
        _licence, _, text = (_SDK / include[1].decode()).read_bytes().partition(b"\n")
        return text

    return re.sub(rb'#include "(\w+/\w+\.h)"', part, source.read_bytes())
