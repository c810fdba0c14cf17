"""The memory account as text."""

from ..analysis.memory.account import Memory, Savings, Switch
from ..model.units import BYTES, LENGTH, figure
from .table import paragraphs, printable, table

CATEGORIES = {
    "vertices": "Vertices",
    "indices": "Indices",
    "weights": "Weights",
    "tables": "Tables",
    "preskin": "Pre-skin buffers",
    "snapshot": "BLAS snapshots",
    "ray_tracing_estimate": "BLAS, estimated",
    "video": "Video memory",
    "cpu_mirror": "CPU mirror (RAM)",
}
SWITCHES = {
    "weights": "8 B weights",
    "merge": "Merge identical",
    "levels": "Levels of detail",
    "streaming": "Streamed levels",
    "blas": "Lower BLAS",
}
_ERRORS = {"weights": "posed error", "blas": "from the drawn surface"}


def memory_text(memory: Memory) -> str:
    *parts, video, mirror = (
        [label, *(BYTES.show(getattr(footprint, key)) for footprint in (memory.before_bytes, memory.after_bytes))]
        for key, label in CATEGORIES.items()
    )
    lines = [
        table(["Memory", "Before", "After"], [*parts, [], video, mirror]),
        f"The BLAS estimate takes {figure(memory.blas_bytes_per_triangle)} B a triangle.",
    ]
    if memory.mean_video_bytes is not None:
        lines.append(f"After is the peak along the camera's path; the mean is {BYTES.show(memory.mean_video_bytes)}.")
    return paragraphs("\n".join(lines), _savings(memory.savings) if memory.savings else "")


def price(switch: Switch) -> str:
    """What the switch costs in accuracy, if anything."""
    if switch.max_error_m is None:
        return ""
    return f"{LENGTH.show(switch.max_error_m)} {_ERRORS[switch.name]} ({switch.worst_object})"


def _savings(savings: Savings) -> str:
    rows = [
        [SWITCHES[s.name], "on" if s.on else "off", *map(BYTES.show, (s.saved_alone_bytes, s.saved_together_bytes))]
        for s in savings.switches
    ]
    lines = [
        table(["Switch", "Now", "Saves alone", "Saves together"], rows),
        f"Video memory is {BYTES.show(savings.none_bytes)} with none and {BYTES.show(savings.all_bytes)} with all.",
        *(printable(f"{SWITCHES[s.name]}: up to {price(s)}.") for s in savings.switches if price(s)),
    ]
    if savings.resident_bytes is not None:
        peak, mean = map(BYTES.show, (savings.streamed_peak_bytes, savings.streamed_mean_bytes))
        streamed = f"streamed, {peak} at the peak and {mean} on average"
        if savings.streamed_peak_bytes is None:
            streamed = "streaming needs a camera"
        lines.append(f"All levels resident, {BYTES.show(savings.resident_bytes)}; {streamed}.")
    return "\n".join(lines)
