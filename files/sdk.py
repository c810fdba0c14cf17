"""Copying the MIT code for engines out of the add-on."""

from pathlib import Path

from . import output

_SDK = Path(__file__).parents[1] / "sdk"


def write_decoders(folder: Path) -> list[Path]:
    """Returns the files that it wrote."""
    sources = [path for path in (*_SDK.iterdir(), *(_SDK / "shaders").iterdir()) if path.is_file()]
    for source in sources:
        output.write(folder / source.name, source.read_bytes())
    return sorted(folder / source.name for source in sources)
