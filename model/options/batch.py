"""How a library of files is worked through."""

from dataclasses import dataclass

from ..units import SECONDS
from .option import Options, option


@dataclass(frozen=True, kw_only=True)
class BatchOptions(Options):
    export: str | None = option(
        None,
        "Export",
        "Export each file instead of reporting on it",
        choices={"vpack": "VertPack's own container", "glb": "Quantized glTF"},
        suggested="vpack",
    )
    jobs: int | None = option(
        None, "Jobs", "How many files at once, if not one for each core up to 8", range=(1, 1024), suggested=4
    )
    timeout: float = option(600.0, "Time Limit", "How long one file may take", unit=SECONDS, range=(0.1, 1e6))
    force: bool = option(False, "Force", "Redo the files that are unchanged too")
