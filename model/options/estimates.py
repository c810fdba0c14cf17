"""Where the figures that depend on a graphics card come from."""

from dataclasses import dataclass

from .option import Options, option


@dataclass(frozen=True, kw_only=True)
class EstimateOptions(Options):
    hardware: str = option(
        "",
        "Hardware File",
        "A file from the player's --calibrate, from which refit times and BLAS bytes are estimated for your graphics "
        "card. Without one, they are those of an NVIDIA H100",
        is_path=True,
    )
