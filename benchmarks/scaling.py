"""Ten times the input, against the usual size. Each is one run, in a process of its own."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ..model.units import BYTES, figure
from . import scenes
from .alone import alone
from .measuring import Inputs, Row


def rows(inputs: Inputs) -> Iterator[Row]:
    packing = ("export", "analyze")
    cases: dict[str, tuple[Callable[[int], object], tuple[str, ...]]] = {
        "triangles": (lambda times: scenes.large_mesh(copies=times), packing),
        "triangles, from 63,000": (lambda times: scenes.large_mesh(levels=3, copies=times), ("lods",)),
        "objects": (lambda times: scenes.many_objects(2000 * times), packing),
        "instances": (lambda times: scenes.scatter(2000 * times), packing),
        "avatars": (lambda times: scenes.party(inputs.character, avatars=65 * times), ("simulate",)),
        "frames": (lambda times: scenes.party(inputs.character, lengths=times), ("simulate",)),
    }
    for what, (build, jobs) in cases.items():
        yield from grown(what, build, jobs, inputs.folder)


def grown(what: str, build: Callable[[int], object], jobs: tuple[str, ...], folder: Path) -> Iterator[Row]:
    """`build` makes the scene with so many times `what`."""
    build(1)
    usual = alone(folder, *jobs)
    build(10)
    for job, (time, peak), (more_time, more_peak) in zip(jobs, usual, alone(folder, *jobs), strict=True):
        yield {
            "Ten times the": f"{what}, `{job}`",
            "Time": f"{time} to {more_time}",
            "Times as long": more_time.over(time),
            "Peak memory": f"{BYTES.show(peak)} to {BYTES.show(more_peak)}",
            "Times as much": figure(more_peak / peak),
        }
