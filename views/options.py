"""What a preview or a rendered picture shows: a mode, and its options."""

from dataclasses import dataclass

from ..model.options.option import Options, option
from .mode_options import ModeOptions
from .modes import MODES


@dataclass(frozen=True, kw_only=True)
class _ModeChoice(Options):
    mode: str = option("shaded", "Mode", "What the picture shows", choices=MODES)


@dataclass(frozen=True, kw_only=True)
class ViewOptions(ModeOptions, _ModeChoice):  # the last base's fields come first, in the help too
    @property
    def has_split_line(self) -> bool:
        controls = MODES[self.mode].controls
        return "split" in controls or ("ab" in controls and self.ab == "split")
