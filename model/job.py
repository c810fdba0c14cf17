"""Long work as generators, so that one implementation serves scripts and a window that must stay responsive."""

import gc
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
_FULL_COLLECTION_AFTER = 300  # smaller garbage collections, where Python has 10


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


@contextmanager
def few_collections() -> Iterator[None]:
    """A full garbage collection walks all that a job has made: with thousands of objects, a fifth of its time."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, max(old, _FULL_COLLECTION_AFTER))
    try:
        yield
    finally:
        if old < _FULL_COLLECTION_AFTER:  # or another job has raised it, which may have ended first
            gc.set_threshold(young, middle, old)


def run(job: Job[T], on_progress: OnProgress | None = None) -> T:
    with few_collections(), closing(job):
        try:
            while True:
                progress = next(job)
                if on_progress:
                    on_progress(progress)
        except StopIteration as finished:
            result: T = finished.value
            return result
