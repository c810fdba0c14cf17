"""Copying the MIT code for engines out of the add-on."""

import re
from pathlib import Path

from . import hlsl, output

_SDK = Path(__file__).parents[1] / "sdk"
_ALSO_IN_HLSL = [f"decode_{part}.glsl" for part in ("types", "vertex20", "cluster", "dense", "flex")]


def write_decoders(folder: Path) -> list[Path]:
    """Headers and decode shaders go side by side, and the player into a folder of its own. Returns what it wrote."""
    names = {path: Path(path.name) for path in (*_SDK.iterdir(), *(_SDK / "shaders").iterdir())}
    names |= {path: path.relative_to(_SDK) for part in ("*", "shaders/**/*") for path in (_SDK / "player").glob(part)}
    contents = {name: _joined(source) for source, name in names.items() if source.is_file()}
    for name in map(Path, _ALSO_IN_HLSL):
        contents[name.with_suffix(".hlsli")] = hlsl.from_glsl(contents[name].decode()).encode()
    for name, content in contents.items():
        output.write(folder / name, content)
    return sorted(folder / name for name in contents)


def _joined(source: Path) -> bytes:
    """With the parts of a header in place of their includes, so that an engine needs only that one file."""

    def part(include: re.Match[bytes]) -> bytes:
        _licence, _, text = (_SDK / include[1].decode()).read_bytes().partition(b"\n")
        return text

    return re.sub(rb'#include "(\w+/\w+\.h)"', part, source.read_bytes())
