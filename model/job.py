"""Long work as generators, so that one implementation serves scripts and a window that must stay responsive."""

import gc
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
# A full garbage collection walks all that a job has made so far: with thousands of objects, a fifth of its time.
_FULL_COLLECTION_AFTER = 300  # smaller ones, where Python has 10


@dataclass(frozen=True)
class Progress:
    """`done` of `total` steps of the current `task` are finished."""

    task: str
    done: int
    total: int

    @property
    def text(self) -> str:
        return f"{self.task} {self.done / self.total:.0%}" if self.total > 1 else self.task


# Yields between steps and returns the result. Closing it cancels the work.
Job = Generator[Progress, None, T]
OnProgress = Callable[[Progress], None]


def as_step(job: Job[T], progress: Progress) -> Job[T]:
    """As one step of a larger task, of which the job's own progress says nothing."""
    with closing(job):
        try:
            while True:
                next(job)
                yield progress
        except StopIteration as finished:
            result: T = finished.value
            return result


def run(job: Job[T], on_progress: OnProgress | None = None) -> T:
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, max(old, _FULL_COLLECTION_AFTER))
    try:
        while True:
            progress = next(job)
            if on_progress:
                on_progress(progress)
    except StopIteration as finished:
        return finished.value
    finally:
        gc.set_threshold(young, middle, old)
        job.close()
