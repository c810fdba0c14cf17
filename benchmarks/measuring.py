"""What every benchmark needs: its scenes, and a clock."""

import gc
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from .. import api
from ..model.units import figure
from . import scenes

Row = dict[str, str]  # by heading


@dataclass(frozen=True)
class Inputs:
    meshes: list[Path]
    character: Path | None
    runs: int
    folder: Path  # for what the cases write

    def scenes(self, many_objects: bool = False) -> Iterator[tuple[str, Any]]:
        """Each is open and evaluated until the next is asked for."""
        yield "large mesh", _evaluated(scenes.large_mesh())
        for path in self.meshes:
            yield path.name, _evaluated(api.open_file(path))
        if many_objects:
            yield "2,000 objects", _evaluated(scenes.many_objects())


class Time(NamedTuple):
    cpu_s: float  # of all threads together
    wall_s: float

    def __str__(self) -> str:
        return f"{figure(self.cpu_s)} s" if self.cpu_s >= 1 else f"{figure(1000 * self.cpu_s)} ms"

    def over(self, other: "Time") -> str:
        """The ratio of CPU times, and in brackets that on the wall clock."""
        return f"{figure(self.cpu_s / other.cpu_s)} ({figure(self.wall_s / other.wall_s)})"


def timed(case: Callable[[], object]) -> Time:
    gc.collect()  # so that no case pays for the garbage of another
    cpu, wall = time.process_time(), time.perf_counter()
    case()
    return Time(time.process_time() - cpu, time.perf_counter() - wall)


def medians(runs: int, *cases: Callable[[], object]) -> list[Time]:
    """The cases take turns, so that a busy machine slows them alike."""
    rounds = [[timed(case) for case in cases] for _ in range(runs)]
    return [Time(*map(statistics.median, zip(*times, strict=True))) for times in zip(*rounds, strict=True)]


def _evaluated(scene: Any) -> Any:
    bpy.context.evaluated_depsgraph_get()
    return scene
